package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/verify/atomicity"
	"github.com/atomstress/atomstress/internal/verify/model"
	"github.com/atomstress/atomstress/internal/verify/ordering"
	"github.com/atomstress/atomstress/internal/verify/rwstress"
	"github.com/atomstress/atomstress/internal/verify/stress"
)

func init() {
	register[verifyCmd]("verify", "Check the atomics and the locks for correctness under stress.")
}

type verifyCmd struct {
	Time    time.Duration `default:"30s" placeholder:"D" help:"How long to run (default: 30s). With --broken, the limit for each mutation."`
	Seed    *decimal      `placeholder:"N" help:"Seed for the programs and the delays (default: random)."`
	CPUs    string        `name:"cpus" placeholder:"LIST" help:"Pin threads to these CPUs only, such as 0-17,72-89."`
	Sockets string        `placeholder:"LIST" help:"Pin threads to these sockets only."`
	Workers *decimal      `placeholder:"N" help:"Use this many workers in every round on the atomics and the locks (default: a mix of sizes up to twice the CPUs)."`
	Broken  bool          `xor:"mode" help:"Show that the stress catches the deliberate bugs."`
	Explore bool          `xor:"mode" help:"Try every schedule of small programs, on the real code and on the deliberate bugs."`
	Replay  *string       `xor:"mode" placeholder:"SCHEDULE" help:"Run one schedule that --explore printed, step by step."`
	JSON    bool          `name:"json" help:"Write the report as JSON."`
}

func (*verifyCmd) Help() string {
	return `Tortures every strategy, the lock and the buffer state, across sockets and oversubscribed, on threads and on goroutines. It exits 3 if an invariant breaks, or if a deliberate bug escapes. A pass means that no violation was seen, not that none exists.

Examples:

  atomstress verify                 half a minute of everything
  atomstress verify --time 30m      a soak for a new server
  atomstress verify --broken        can this machine's stress see a bug?
  atomstress verify --explore       every interleaving of two workers`
}

func (c *verifyCmd) Run(a *app) error {
	if c.Time <= 0 {
		return fmt.Errorf("--time is %v; give a positive duration, such as 30s", c.Time)
	}
	switch {
	case c.Replay != nil:
		return c.replay(a)
	case c.Explore:
		fmt.Fprintln(a.stderr, "exploring schedules; this takes up to a minute")
		report, err := model.Run(a.ctx)
		if err != nil {
			return err
		}
		return c.conclude(a, verifyResult{Passed: report.Passed(), Explore: report}, report.WriteText)
	}

	config, err := c.configure(a)
	if err != nil {
		return err
	}
	if !c.Broken {
		return c.stress(a, config)
	}
	report, err := stress.Broken(a.ctx, config)
	if err != nil {
		return err
	}
	rw, err := rwstress.Broken(a.ctx, rwstress.Config{Time: c.Time, Seed: config.Seed})
	if err != nil {
		return err
	}
	result := verifyResult{Passed: report.Passed() && rw.Passed(), Seed: &config.Seed, Broken: report, BrokenRWMutex: rw}
	return c.conclude(a, result, func(w io.Writer) {
		report.WriteText(w)
		fmt.Fprintln(w)
		rw.WriteText(w)
	})
}

// verifyResult is the output of --json.
type verifyResult struct {
	Passed bool    `json:"passed"`
	Seed   *uint64 `json:"seed,omitempty"`
	// Again is the command that tries a failed stress again.
	Again    string               `json:"again,omitempty"`
	Locks    *stress.Report       `json:"locks,omitempty"`
	Atomics  *atomicity.Report    `json:"atomics,omitempty"`
	Ordering *ordering.Report     `json:"ordering,omitempty"`
	Broken   *stress.BrokenReport `json:"broken,omitempty"`
	Explore  *model.Report        `json:"explore,omitempty"`
	Replay   *model.Trace         `json:"replay,omitempty"`

	RWMutex       *rwstress.Report       `json:"rwmutex,omitempty"`
	BrokenRWMutex *rwstress.BrokenReport `json:"broken_rwmutex,omitempty"`
}

func (c *verifyCmd) configure(a *app) (stress.Config, error) {
	// The seed is small enough to survive a JSON reader that knows only doubles.
	config := stress.Config{Time: c.Time, Seed: uint64(rand.Uint32())}
	if c.Seed != nil {
		config.Seed = uint64(*c.Seed)
	}
	m, err := a.readTopology("", c.CPUs, c.Sockets)
	if err != nil {
		return config, err
	}
	if _, err := machine.Affinity(); !errors.Is(err, errors.ErrUnsupported) {
		if config.CPUs, err = m.Place("spread", len(m.CPUs)); err != nil {
			return config, err
		}
	}
	host := machine.Describe("", m)
	// Threads of the last team may linger while the next starts, and the runtime
	// has some of its own. It ends the program at 10,000.
	config.MaxWorkers = 3000
	if host.ThreadLimit > 0 {
		config.MaxWorkers = min(config.MaxWorkers, max(host.ThreadLimit/3, 1))
	}
	if c.Workers != nil {
		if *c.Workers < 2 || uint64(*c.Workers) > uint64(config.MaxWorkers) {
			return config, fmt.Errorf("--workers is %d; give from 2 to %d, which is what this machine's limit on threads allows", *c.Workers, config.MaxWorkers)
		}
		config.Workers = int(*c.Workers)
	}
	fmt.Fprintf(a.stderr, "%s; seed %d\n", machine.Using(host), config.Seed)
	return config, nil
}

// verifyPart is the report of one kind of stress.
type verifyPart interface {
	Violation() string
	WriteText(io.Writer)
}

func (c *verifyCmd) stress(a *app, config stress.Config) error {
	result := verifyResult{Seed: &config.Seed}
	workers := min(len(config.CPUs), config.MaxWorkers)
	stages := []struct {
		name  string
		share time.Duration
		run   func(time.Duration) (verifyPart, error)
	}{
		{"atomic operations", c.Time / 5, func(d time.Duration) (_ verifyPart, err error) {
			result.Atomics, err = atomicity.Run(a.ctx, atomicity.Config{Time: d, Seed: config.Seed, CPUs: config.CPUs, Workers: cmp.Or(config.Workers, workers)})
			return result.Atomics, err
		}},
		{"memory ordering", c.Time / 5, func(d time.Duration) (_ verifyPart, err error) {
			result.Ordering, err = ordering.Run(a.ctx, ordering.Config{Time: d, Seed: config.Seed, CPUs: config.CPUs, Workers: workers})
			return result.Ordering, err
		}},
		{"locks and buffers", c.Time / 2, func(d time.Duration) (_ verifyPart, err error) {
			config.Time = d
			result.Locks, err = stress.Run(a.ctx, config)
			return result.Locks, err
		}},
		{"lwlock.RWMutex", c.Time / 10, func(d time.Duration) (_ verifyPart, err error) {
			result.RWMutex, err = rwstress.Run(a.ctx, rwstress.Config{Time: d, Seed: config.Seed, Workers: config.Workers})
			return result.RWMutex, err
		}},
	}
	violation := ""
	for _, stage := range stages {
		fmt.Fprintf(a.stderr, "checking %s for %v\n", stage.name, stage.share)
		part, err := stage.run(stage.share)
		if err != nil {
			return err
		}
		if !c.JSON {
			part.WriteText(a.stdout)
			fmt.Fprintln(a.stdout)
		}
		if violation = part.Violation(); violation != "" {
			result.Again = c.again(config.Seed)
			break
		}
	}
	result.Passed = violation == ""
	return c.conclude(a, result, func(w io.Writer) {
		if result.Passed {
			fmt.Fprintf(w, "No violation was seen (seed %d).\n", config.Seed)
		} else {
			fmt.Fprintf(w, "VIOLATION\n%s\n\nThe same seed repeats the programs, though not the machine's timing:\n  %s\n", violation, result.Again)
		}
	})
}

func (c *verifyCmd) again(seed uint64) string {
	command := fmt.Sprintf("atomstress verify --time %v --seed %d", c.Time, seed)
	if c.Workers != nil {
		command += fmt.Sprintf(" --workers %d", *c.Workers)
	}
	if c.CPUs != "" {
		command += fmt.Sprintf(" --cpus %q", c.CPUs)
	}
	if c.Sockets != "" {
		command += fmt.Sprintf(" --sockets %q", c.Sockets)
	}
	return command
}

func (c *verifyCmd) replay(a *app) error {
	trace, err := model.Replay(*c.Replay)
	if err != nil {
		return fmt.Errorf("--replay: %w", err)
	}
	return c.conclude(a, verifyResult{Passed: trace.Violation == nil, Replay: trace}, func(w io.Writer) { fmt.Fprintln(w, trace) })
}

func (c *verifyCmd) conclude(a *app, result verifyResult, writeText func(io.Writer)) error {
	if c.JSON {
		if err := writeJSON(a.stdout, result); err != nil {
			return err
		}
	} else {
		writeText(a.stdout)
	}
	if !result.Passed {
		return exitError{code: exitViolation}
	}
	return nil
}
