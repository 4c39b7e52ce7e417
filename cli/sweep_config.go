package cli

import (
	"cmp"
	"errors"
	"math"

	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/sweep"
)

// validate refuses the flags that a [sweep.Request] knows nothing of.
func (c *sweepCmd) validate() error {
	switch {
	case c.Sysroot != "" && !c.DryRun:
		return errors.New("--sysroot describes another machine, which cannot be measured from here: add --dry-run")
	case c.Sysroot != "" && c.Resume != "":
		return errors.New("--resume finishes a sweep on the machine that began it: leave out --sysroot, or use --plan")
	case c.DryRun && (c.JSON || c.Markdown):
		return errors.New("--dry-run gives no verdict to print as --json or --markdown: leave one out")
	case c.Full && (c.JSON || c.Markdown):
		return errors.New("--full prints a table, which would spoil --json or --markdown: leave it out, and use atomstress export")
	case c.Resume != "" && (c.Out != "" || c.Force):
		return errors.New("--resume adds to the sweep's own folder: leave out --out and --force, or use --plan")
	case c.MaxP99 != 0 && c.Against != "":
		return errors.New("--against judges the tail against the other build's, and not against --max-p99: leave one out")
	case c.Force && c.Out == "":
		return errors.New("--force overwrites a result in --out: name that folder, or leave it out")
	}
	return nil
}

// configure turns the flags into a sweep, or refuses them.
func (c *sweepCmd) configure(a *app) (sweep.Config, error) {
	if err := c.validate(); err != nil {
		return sweep.Config{}, err
	}
	var stored *results.Result
	if path := cmp.Or(c.Plan, c.Resume); path != "" {
		var err error
		if stored, err = results.ReadFile(path); err != nil {
			return sweep.Config{}, err
		}
	}
	config, err := a.resolve(sweep.Request{
		Scenarios: c.Scenarios, Presets: c.Preset, Variants: c.Variants, Set: c.Set, Workers: c.Workers, Stored: stored, Resume: c.Resume,
		Arrivals: c.Arrivals, MaxP99: c.MaxP99,
		Places: c.Place, Mems: c.Mem, Sched: c.Sched, CPUs: c.CPUs, Sockets: c.Sockets, C2C: c.C2C, WholeMachine: c.WholeMachine, Sysroot: c.Sysroot,
		Time: c.Time, Slice: c.Slice, HangAfter: c.HangAfter, Runs: int(min(c.Runs, math.MaxInt32)), Precision: float64(c.Precision),
		Seed: (*uint64)(c.Seed), NoProfile: c.NoProfile, Label: c.Label, Against: c.Against, Commands: c.request(),
	})
	config.Dir, config.Force = cmp.Or(config.Dir, c.Out), c.Force
	return config, err
}

// resolve is [sweep.Resolve] for this program, with warnings on standard error.
func (a *app) resolve(r sweep.Request) (sweep.Config, error) {
	return sweep.Resolve(a.onThisComputer(r), a.extra...)
}

func (a *app) onThisComputer(r sweep.Request) sweep.Request {
	r.Simulator, r.Warn = a.simulator, func(warning string) { a.warnf("%s", text.Plain(warning)) }
	return r
}
