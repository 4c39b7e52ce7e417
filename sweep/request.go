package sweep

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

// Request says what to measure. Its fields are written as the flags of atomstress
// sweep are, and have the same defaults.
type Request struct {
	Scenarios, Presets []string
	Variants           []string
	// Set holds settings such as "reads=0,90" or "spin=1..1000*10".
	Set []string
	// Workers is a list such as "1,2,cpus".
	Workers       string
	Places, Mems  []string
	Sched         string
	CPUs, Sockets string
	Time          time.Duration
	Runs          int
	NoProfile     bool
	Label         string
}

// Resolve turns a request into a sweep of this machine that lacks only a
// [Config.Dir]. The extra scenarios are offered beside the built-in ones.
func Resolve(r Request, extra ...scenarios.Scenario) (c Config, err error) {
	if r.Runs < 0 {
		return c, fmt.Errorf("%d runs are out of range: give 1 or more, or 0 for the default", r.Runs)
	}
	if c.Scenarios, err = plan.NewCatalog(extra...); err != nil {
		return c, err
	}
	whole, err := machine.Read("")
	if err != nil {
		return c, err
	}
	if c.Machine, err = whole.Restrict(r.CPUs, r.Sockets); err != nil {
		return c, err
	}
	facts := machine.Describe("", c.Machine)
	cpus := plan.CPUBudget(facts)
	p, err := plan.Request{
		Presets: r.Presets, Scenarios: r.Scenarios,
		Overrides: plan.Overrides{Variants: r.Variants, Set: r.Set, Workers: r.Workers, Places: r.Places, Mems: r.Mems, Sched: r.Sched},
	}.Plan(c.Scenarios, c.Machine, cpus)
	if err != nil {
		return c, err
	}
	p.CPUs, p.Sockets, p.Runs, p.NoProfile, p.Seed = r.CPUs, r.Sockets, r.Runs, p.NoProfile || r.NoProfile, uint64(rand.Uint32())
	if err := plan.Resolve(&p, c.Scenarios, c.Machine, cpus); err != nil {
		return c, err
	}
	c.Header = results.Header{Label: cmp.Or(r.Label, facts.Class), Machine: facts, Plan: p}
	err = c.SetBudget(r.Time)
	return c, err
}

// SetBudget gives the sweep so much time, or for zero its plan's own or else the
// default. It refuses a time in which the plan cannot be measured.
func (c *Config) SetBudget(budget time.Duration) error {
	durations, err := Estimate(*c)
	if err != nil {
		return err
	}
	p := &c.Header.Plan
	switch {
	case durations.Least > plan.LongestSweep:
		return fmt.Errorf("this plan needs at least %v and the limit is %v: use fewer points, variants or runs", durations.Least, plan.LongestSweep)
	case budget > plan.LongestSweep:
		return fmt.Errorf("--time %v is out of range: give at most %v", budget, plan.LongestSweep)
	case budget != 0 && budget < durations.Least:
		return fmt.Errorf("--time %v is too short: this plan needs at least --time %v, or fewer points, variants or runs", budget, durations.Least)
	case budget != 0:
		p.Time = budget
	case p.Time < durations.Least || p.Time > plan.LongestSweep:
		p.Time = min(durations.Default, plan.LongestSweep)
	}
	c.Budget, c.Elastic = p.Time, budget == 0
	return nil
}

// ServeIfChild returns at once, unless a sweep started this process to measure
// for it: then it does so, and exits. A program that runs sweeps without cli.Main
// calls it first in main, with the scenarios that it gives to [Resolve].
func ServeIfChild(extra ...scenarios.Scenario) {
	if len(os.Args) != 2 || os.Args[1] != harness.ChildArgument {
		return
	}
	offered, err := plan.NewCatalog(extra...)
	if err == nil {
		err = harness.Serve(offered)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "atomstress: %v\n", err)
		os.Exit(2)
	}
	os.Exit(0)
}
