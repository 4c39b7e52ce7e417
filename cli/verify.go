package cli

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/verify"
)

func init() {
	register[verifyCmd]("verify", "Check the atomics and the locks for correctness under stress.")
}

type verifyCmd struct {
	Time    *time.Duration `placeholder:"D" help:"How long to run (default: 30s); a part that has not seen enough takes up to four times its share. With --broken, the limit for each bug. With --explore, the limit for all (default: none)."`
	Seed    *decimal       `placeholder:"N" help:"Seed for the programs and the delays (default: random)."`
	CPUs    string         `name:"cpus" placeholder:"LIST" help:"Pin threads to these CPUs only, such as 0-17,72-89."`
	Sockets string         `placeholder:"LIST" help:"Pin threads to these sockets only."`
	Workers *decimal       `placeholder:"N" help:"Use this many workers in every round on the atomics and the locks (default: a mix of sizes up to twice the CPUs)."`
	Broken  bool           `xor:"mode" help:"Show that the stress catches the deliberate bugs."`
	Explore bool           `xor:"mode" help:"Try every schedule of small programs, on the real code and on the deliberate bugs."`
	Replay  *string        `xor:"mode" placeholder:"SCHEDULE" help:"Run one schedule that --explore printed, step by step."`
	JSON    bool           `name:"json" help:"Write the report as JSON."`
}

func (*verifyCmd) Help() string {
	return `Tortures every strategy, the lock and the buffer state, across sockets and oversubscribed, on threads and on goroutines. It exits 3 if an invariant breaks, and 4 if something could not be checked, as on one CPU or when a deliberate bug goes unseen. A pass means that no violation was seen, not that none exists.

Examples:

  atomstress verify                 half a minute of everything
  atomstress verify --time 30m      a soak for a new server
  atomstress verify --broken        can this machine's stress see a bug?
  atomstress verify --explore       every interleaving of two workers`
}

func (c *verifyCmd) Run(a *app) error {
	if err := c.checkFlags(); err != nil {
		return err
	}
	out := a.stdout
	if c.JSON {
		out = io.Discard
	}
	report, err := c.verify(a, out)
	if err != nil {
		return err
	}
	if fmt.Fprint(out, report.Conclusion()); c.JSON {
		if err := writeJSON(a.stdout, report); err != nil {
			return err
		}
	}
	switch {
	case report.Violation != "":
		return exitError{code: exitViolation}
	case !report.Passed:
		return exitError{code: exitCannotJudge}
	}
	return nil
}

func (c *verifyCmd) checkFlags() error {
	switch stress := c.Seed != nil || c.Workers != nil || c.CPUs != "" || c.Sockets != ""; {
	case c.Replay != nil && (stress || c.Time != nil):
		return errors.New("--replay runs one fixed schedule, so leave out --time, --seed, --workers, --cpus and --sockets")
	case c.Explore && stress:
		return errors.New("--explore runs fixed programs under every schedule and pins nothing, so leave out --seed, --workers, --cpus and --sockets")
	case c.Time != nil && *c.Time <= 0:
		return fmt.Errorf("--time is %v; give a positive duration, such as 30s", *c.Time)
	}
	return nil
}

func (c *verifyCmd) timeOr(usual time.Duration) time.Duration {
	if c.Time != nil {
		return *c.Time
	}
	return usual
}

func (c *verifyCmd) verify(a *app, out io.Writer) (*verify.Report, error) {
	if c.Replay != nil {
		report, err := verify.Replay(*c.Replay, out)
		if err != nil {
			return nil, fmt.Errorf("--replay: %w", err)
		}
		return report, nil
	}
	if c.Explore {
		fmt.Fprintln(a.stderr, "exploring schedules; this takes up to a minute")
		return verify.Explore(a.ctx, c.timeOr(0), out)
	}
	config, err := c.configure(a)
	if err != nil {
		return nil, err
	}
	if c.Broken {
		return verify.Broken(a.ctx, config, out)
	}
	report, err := verify.Stress(a.ctx, config, out, a.stderr)
	if err == nil && report.Violation != "" {
		report.Again = c.again(config)
	}
	return report, err
}

func (c *verifyCmd) configure(a *app) (config verify.Config, err error) {
	m, err := a.readTopology("", c.CPUs, c.Sockets)
	if err != nil {
		return config, err
	}
	if config, err = verify.ConfigFor(m); err != nil {
		return config, err
	}
	if len(config.CPUs) == 0 && c.CPUs+c.Sockets != "" {
		return config, errors.New("threads cannot be pinned on this system, so leave out --cpus and --sockets")
	}
	// The seed is small enough to survive a JSON reader that knows only doubles.
	config.Time, config.Seed = c.timeOr(30*time.Second), uint64(rand.Uint32())
	if c.Seed != nil {
		config.Seed = uint64(*c.Seed)
	}
	if c.Workers != nil {
		if *c.Workers < 2 || uint64(*c.Workers) > uint64(config.MaxWorkers) {
			return config, fmt.Errorf("--workers is %d; give from 2 to %d, which is what this machine's limit on threads allows", *c.Workers, config.MaxWorkers)
		}
		config.Workers = int(*c.Workers)
	}
	fmt.Fprintf(a.stderr, "%s; seed %d\n", machine.Using(machine.Describe("", m)), config.Seed)
	return config, nil
}

// again returns the command that repeats a stress.
func (c *verifyCmd) again(config verify.Config) string {
	command := fmt.Sprintf("atomstress verify --time %v --seed %d", config.Time, config.Seed)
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
