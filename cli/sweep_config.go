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
	case c.Time != nil && *c.Time == 0:
		return errors.New("--time 0 is out of range: give more than 0, or leave it out")
	case c.Sysroot != "" && !c.DryRun:
		return errors.New("--sysroot describes another machine, which cannot be measured from here: add --dry-run")
	case c.Sysroot != "" && c.Resume != "":
		return errors.New("--resume finishes a sweep on the machine that began it: leave out --sysroot, or use --plan")
	case c.DryRun && (c.JSON || c.Markdown):
		return errors.New("--dry-run gives no verdict to print as --json or --markdown: leave one out")
	case c.Resume != "" && (c.Out != "" || c.Force):
		return errors.New("--resume adds to the sweep's own folder: leave out --out and --force, or use --plan")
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
	path := cmp.Or(c.Plan, c.Resume)
	if path == "" {
		return c.configureFrom(a, nil)
	}
	stored, err := results.ReadFile(path)
	if err != nil {
		return sweep.Config{}, err
	}
	return c.configureFrom(a, stored)
}

// configureFrom starts from the plan of stored, unless that is nil.
func (c *sweepCmd) configureFrom(a *app, stored *results.Result) (sweep.Config, error) {
	config, err := a.resolve(sweep.Request{
		Scenarios: c.Scenarios, Presets: c.Preset, Variants: c.Variants, Set: c.Set, Workers: c.Workers, Stored: stored, Resume: c.Resume,
		Places: c.Place, Mems: c.Mem, Sched: c.Sched, CPUs: c.CPUs, Sockets: c.Sockets, C2C: c.C2C, WholeMachine: c.WholeMachine, Sysroot: c.Sysroot,
		Time: valueOf(c.Time), Slice: c.Slice, HangAfter: c.HangAfter, Runs: int(min(c.Runs, math.MaxInt32)), Precision: float64(c.Precision),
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

func valueOf[T any](flag *T) (value T) {
	if flag != nil {
		value = *flag
	}
	return value
}
