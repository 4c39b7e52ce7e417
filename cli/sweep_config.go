package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	"go.uber.org/automaxprocs/maxprocs"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/plan"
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

func (c *sweepCmd) configureFrom(a *app, stored *results.Result) (config sweep.Config, err error) {
	offered, err := plan.NewCatalog(a.extra...)
	if err != nil {
		return config, err
	}
	programs, err := c.withCommands(a, &offered, stored)
	if err != nil {
		return config, err
	}
	if stored != nil {
		offered.Update(stored)
	}
	config = sweep.Config{Scenarios: offered, Dir: c.Out, Force: c.Force, Against: c.Against, Patience: c.HangAfter}
	if c.Slice != nil {
		config.Slice = *c.Slice
	}
	if config.Machine, err = c.machine(a, stored); err != nil {
		return config, err
	}
	if config.Machine, err = a.withTiers(config.Machine, c.C2C, c.Sysroot, stored); err != nil {
		return config, err
	}
	facts := machine.Describe(c.Sysroot, config.Machine)
	if c.WholeMachine {
		if err := machine.Whole(facts); err != nil {
			return config, err
		}
	}
	if stored != nil && facts.SameClass(stored.Header.Machine) {
		config.Like = stored
	}
	cpus := cpuBudget(c.Sysroot, facts)
	p, err := c.plan(config, stored, cpus)
	if err != nil {
		return config, err
	}
	p.Programs = programs
	if err := plan.Resolve(&p, offered, config.Machine, cpus); err != nil {
		return config, err
	}
	config.Header = results.Header{Label: cmp.Or(c.Label, facts.Class), Machine: facts, Plan: p}
	if err := c.checkThreads(p, facts); err != nil {
		return config, err
	}
	if c.Resume != "" {
		return c.remainder(config, stored)
	}
	if c.Time != nil {
		config.Budget = *c.Time
	}
	err = config.SetBudget(config.Budget)
	return config, err
}

// machine applies --cpus and --sockets, or else a stored plan's, where they
// give the machine that it was measured on.
func (c *sweepCmd) machine(a *app, stored *results.Result) (*machine.Machine, error) {
	whole, err := machine.Read(c.Sysroot)
	if err != nil {
		return nil, err
	}
	if stored != nil && c.CPUs+c.Sockets == "" && stored.Header.Plan.CPUs+stored.Header.Plan.Sockets != "" {
		if part := storedPart(whole, c.Sysroot, stored.Header); part != nil {
			c.CPUs, c.Sockets = stored.Header.Plan.CPUs, stored.Header.Plan.Sockets
			return part, nil
		}
		a.warnf("the plan's --cpus and --sockets were for another machine, and are left out")
	}
	return whole.Restrict(c.CPUs, c.Sockets)
}

// storedPart returns the part of whole that h's --cpus and --sockets pick, or nil
// if that is not of the class that h was measured on.
func storedPart(whole *machine.Machine, sysroot string, h results.Header) *machine.Machine {
	part, err := whole.Restrict(h.Plan.CPUs, h.Plan.Sockets)
	if err != nil || !machine.Describe(sysroot, part).SameClass(h.Machine) {
		return nil
	}
	return part
}

func (c *sweepCmd) plan(config sweep.Config, stored *results.Result, cpus int) (p results.Plan, err error) {
	request := plan.Request{
		Presets: c.Preset, Scenarios: c.Scenarios,
		Overrides: plan.Overrides{Variants: c.Variants, Set: c.Set, Places: c.Place, Mems: c.Mem, Sched: c.Sched},
	}
	if c.Workers != nil {
		request.Workers = *c.Workers
	}
	if stored != nil {
		if request.Stored, err = plan.FromStored(stored.Header.Plan, config.Like != nil); err != nil {
			return p, err
		}
	}
	if p, err = request.Plan(config.Scenarios, config.Machine, cpus); err != nil {
		return p, err
	}
	p.CPUs, p.Sockets = c.CPUs, c.Sockets
	// Instrumented slices would tell nothing about the other build.
	p.NoProfile = p.NoProfile || c.NoProfile || c.Against != ""
	if c.Runs != nil {
		p.Runs, p.Precision = int(*c.Runs), 0
	}
	if c.Precision != nil {
		p.Runs, p.Precision = 0, float64(*c.Precision)
	}
	if c.Seed != nil {
		p.Seed = uint64(*c.Seed)
	} else if c.Resume == "" {
		p.Seed = uint64(rand.Uint32()) // Small enough for any reader of JSON.
	}
	return p, nil
}

// cpuBudget returns how many CPUs the container's quota lets a sweep keep busy.
func cpuBudget(sysroot string, facts results.Machine) int {
	budget := plan.CPUBudget(facts)
	if facts.Quota > 0 && sysroot == "" {
		// automaxprocs gives way to this variable, which the children do not inherit.
		os.Unsetenv("GOMAXPROCS")
		runtime.SetDefaultGOMAXPROCS()
		// It reads only the process's own cgroup, and a parent's may be tighter.
		if _, err := maxprocs.Set(); err == nil {
			budget = min(budget, runtime.GOMAXPROCS(0))
		}
	}
	return budget
}

func (c *sweepCmd) checkThreads(p results.Plan, facts results.Machine) error {
	builds := 1
	if c.Against != "" {
		builds = 2
	}
	for _, e := range p.Experiments {
		if need := builds * machine.ThreadsNeeded(slices.Max(e.Counts), facts.CPUs, e.Sched == plan.SchedKernel); facts.ThreadLimit > 0 && need > facts.ThreadLimit {
			return fmt.Errorf("%d workers need about %d threads and only %d more may be started: raise ulimit -u and the cgroup's pids.max, or use fewer workers or --sched go", slices.Max(e.Counts), need, facts.ThreadLimit)
		}
	}
	return nil
}

// remainder gives a resumed sweep the part of its time that it has not used.
func (c *sweepCmd) remainder(config sweep.Config, stored *results.Result) (sweep.Config, error) {
	config.Dir = c.Resume
	if info, err := os.Stat(c.Resume); err == nil && !info.IsDir() {
		if filepath.Base(c.Resume) != results.FileName {
			return config, fmt.Errorf("--resume takes a sweep's folder, and %s is not the %s of one", c.Resume, results.FileName)
		}
		config.Dir = filepath.Dir(c.Resume)
	}
	left, err := sweep.Remaining(config, stored)
	if config.Budget, config.Elastic = left, c.Time == nil; c.Time != nil {
		config.Budget = *c.Time
	}
	return config, err
}
