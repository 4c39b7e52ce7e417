package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/sweep"
)

// decimal is a whole number in which a leading zero does not mean octal.
type decimal uint64

func (d *decimal) UnmarshalText(value []byte) error {
	n, err := strconv.ParseUint(string(value), 10, 64)
	if err != nil {
		return fmt.Errorf("%q is not a whole number of at most 19 digits, without a sign", value)
	}
	*d = decimal(n)
	return nil
}

func (c *sweepCmd) validate() error {
	changesPlan := len(c.Scenarios)+len(c.Variants)+len(c.Place)+len(c.Mem) > 0 || len(c.Set) > 0 && len(c.Command) == 0 || c.CPUs+c.Sockets+c.C2C+c.Sched+c.Label+c.Out != "" ||
		c.Workers != nil || c.Slice != nil || c.Runs != nil || c.Seed != nil || c.Precision != nil || c.NoProfile || c.Force
	judges := c.JSON || c.Markdown || c.Absolute || c.OtherMachine || c.Unsure == "pass"
	switch {
	case c.Time != nil && (*c.Time <= 0 || *c.Time > plan.LongestSweep):
		return fmt.Errorf("--time %v is out of range: give more than 0 and at most %v", *c.Time, plan.LongestSweep)
	case c.Runs != nil && (*c.Runs < 1 || *c.Runs > plan.MaxSeries):
		return fmt.Errorf("--runs %d is out of range: give 1 or more, within the limit of %d series in a plan", *c.Runs, plan.MaxSeries)
	case c.Slice != nil && (*c.Slice < time.Millisecond || *c.Slice > time.Hour):
		return fmt.Errorf("--slice %v is out of range: give 1ms to 1h", *c.Slice)
	case c.HangAfter < 100*time.Millisecond:
		return fmt.Errorf("--hang-after %v is too short: give at least 100ms", c.HangAfter)
	case c.Workers != nil && *c.Workers == "":
		return errors.New("--workers is empty: give counts such as 1,2,8")
	case c.Runs != nil && c.Precision != nil:
		return errors.New("--precision decides the number of runs: leave out --runs")
	case c.Sysroot != "" && !c.DryRun:
		return errors.New("--sysroot describes another machine, which cannot be measured from here: add --dry-run")
	case c.Resume != "" && changesPlan:
		return errors.New("--resume finishes a sweep as it was planned, and takes only --time, its commands, --against and its flags, --whole-machine, --hang-after, --full and --no-plots; to change the plan, use --plan")
	case c.Against == "" && judges:
		return errors.New("--json, --markdown, --absolute, --unsure and --other-machine shape the verdict of --against; for a sweep's figures use atomstress export")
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
	offered, err := plan.NewCatalog(a.extra...)
	if err != nil {
		return sweep.Config{}, err
	}
	programs, err := c.withCommands(a, &offered, stored)
	if err != nil {
		return sweep.Config{}, err
	}
	config, err := a.resolve(sweep.Request{
		Scenarios: c.Scenarios, Presets: c.Preset, Variants: c.Variants, Set: c.Set, Workers: valueOf(c.Workers), Stored: stored, Resume: c.Resume,
		Places: c.Place, Mems: c.Mem, Sched: c.Sched, CPUs: c.CPUs, Sockets: c.Sockets, C2C: c.C2C, WholeMachine: c.WholeMachine, Sysroot: c.Sysroot,
		Time: valueOf(c.Time), Slice: valueOf(c.Slice), HangAfter: c.HangAfter, Runs: int(valueOf(c.Runs)), Precision: float64(valueOf(c.Precision)),
		Seed: (*uint64)(c.Seed), NoProfile: c.NoProfile, Label: c.Label, Against: c.Against, Programs: programs, Catalog: offered,
	})
	config.Dir, config.Force = cmp.Or(config.Dir, c.Out), c.Force
	return config, err
}

// resolve is [sweep.Resolve] for this program, with warnings on standard error.
func (a *app) resolve(r sweep.Request) (sweep.Config, error) {
	r.Simulator, r.Warn = a.simulator, func(warning string) { a.warnf("%s", text.Plain(warning)) }
	return sweep.Resolve(r, a.extra...)
}

func valueOf[T any](flag *T) (value T) {
	if flag != nil {
		value = *flag
	}
	return value
}
