package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/command"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

// Request says what to measure. Its fields are written as the flags of atomstress
// sweep are, and their zero values are the flags' defaults.
type Request struct {
	Scenarios, Presets []string
	Variants           []string
	// Set holds settings such as "reads=0,90" or "spin=1..1000*10".
	Set []string
	// Workers is a list such as "1,2,cpus".
	Workers string
	// Arrivals holds loads such as "50k" or "100k..1M*2", and MaxP99 the response time
	// under which to find the highest of them.
	Arrivals []string
	MaxP99   time.Duration
	// Stored is a result whose plan is to be run again.
	Stored *results.Result
	// Resume is the folder that Stored was read from, if its sweep is to be finished.
	Resume string

	Places, Mems       []string
	Sched              string
	CPUs, Sockets, C2C string
	WholeMachine       bool
	// Sysroot is a saved machine to plan for. Its sweep cannot be started.
	Sysroot string

	Time, Slice, HangAfter time.Duration
	Runs                   int
	// Precision is a fraction, such as 0.01.
	Precision float64
	Seed      *uint64
	NoProfile bool
	Label     string
	// Against is the path of another build to interleave with this one.
	Against string

	// Commands makes variants of shell commands.
	Commands command.Request
	// Benchmarks, if set, is measured in place of any scenario. Against then only names its old side.
	Benchmarks Benchmarks
	// Warn, if set, receives the warnings of [Resolve] and of the sweep.
	Warn      func(text string)
	Simulator Simulator
}

// Resolve checks a request, and turns it into a sweep that is ready to [Start].
// The extra scenarios are offered beside the built-in ones.
func Resolve(r Request, extra ...scenarios.Scenario) (c Config, err error) {
	if err := r.Check(); err != nil {
		return c, err
	}
	c = Config{Against: r.Against, Warn: r.Warn, root: r.root(), patience: r.HangAfter, simulator: r.Simulator, benchmarks: r.Benchmarks, saved: r.Sysroot != ""}
	if c.catalog, err = plan.NewCatalog(extra...); err != nil {
		return c, err
	}
	if c.machine, err = r.readMachine(); err != nil {
		return c, err
	}
	facts := machine.Describe(r.root(), c.machine)
	if r.WholeMachine {
		if err := machine.Whole(facts); err != nil {
			return c, err
		}
	}
	if r.Stored != nil && facts.SameClass(r.Stored.Header.Machine) {
		c.like = r.Stored
	}
	c.Header = results.Header{Label: cmp.Or(r.Label, facts.Class), Machine: facts}
	if err := c.makePlan(r); err != nil {
		return c, err
	}
	if r.Resume != "" {
		err = c.resumeIn(r.Resume, r.Stored, r.Time)
	} else {
		err = c.SetBudget(r.Time)
	}
	return c, err
}

// Check refuses values that are wrong on any machine. [Resolve] calls it.
func (r *Request) Check() error {
	switch {
	case r.Time < 0 || r.Time > plan.LongestSweep:
		return fmt.Errorf("--time %v is out of range: give more than 0 and at most %v", r.Time, plan.LongestSweep)
	case r.Runs < 0 || r.Runs > plan.MaxSeries:
		return fmt.Errorf("--runs %d is out of range: give 1 or more, within the limit of %d series in a plan", r.Runs, plan.MaxSeries)
	case r.Slice != 0 && (r.Slice < plan.MinSlice || r.Slice > plan.MaxSlice):
		return fmt.Errorf("--slice %v is out of range: give 1ms to 1h", r.Slice)
	case r.HangAfter != 0 && r.HangAfter < 100*time.Millisecond:
		return fmt.Errorf("--hang-after %v is too short: give at least 100ms", r.HangAfter)
	case !(0 <= r.Precision && r.Precision < 1):
		return fmt.Errorf("--precision %v%% is out of range: give more than 0%% and less than 100%%", 100*r.Precision)
	case r.Runs != 0 && r.Precision != 0:
		return errors.New("--precision decides the number of runs: leave out --runs")
	case r.Stored != nil && r.Stored.Header.Plan.Benchmarks != nil && r.Benchmarks == nil:
		return errors.New("that result is of Go benchmarks: measure them again with atomstress bench --plan")
	case slices.ContainsFunc(r.Scenarios, func(name string) bool { return strings.HasPrefix(name, ".") || strings.Contains(name, "/") }):
		return fmt.Errorf("sweep takes scenarios, which atomstress list names; for the Go benchmarks of packages, run %s", text.Shell(append([]string{"atomstress", "bench"}, r.Scenarios...)...))
	case r.Stored != nil && len(r.Presets) > 0:
		return errors.New("a stored plan and a preset cannot both be run: choose one")
	case r.Resume != "" && (r.Stored == nil || r.changesPlan()):
		return errors.New("--resume finishes a sweep as it was planned, and takes only --time, its commands, --against and its flags, --whole-machine, --hang-after, --full and --no-plots; to change the plan, use --plan")
	}
	return nil
}

// changesPlan allows the values that go with commands, which must be given again.
func (r *Request) changesPlan() bool {
	return len(r.Set) > 0 && len(r.Commands.Command) == 0 || r.NoProfile ||
		len(r.Scenarios)+len(r.Variants)+len(r.Places)+len(r.Mems)+len(r.Arrivals) > 0 || r.Workers+r.Sched+r.CPUs+r.Sockets+r.C2C+r.Label != "" ||
		r.Slice != 0 || r.MaxP99 != 0 || r.Runs != 0 || r.Precision != 0 || r.Seed != nil
}

func (r *Request) warnf(format string, args ...any) {
	if r.Warn != nil {
		r.Warn(fmt.Sprintf(format, args...))
	}
}

func (c *Config) makePlan(r Request) (err error) {
	if c.benchmarks != nil {
		return c.planBenchmarks(r)
	}
	request := plan.Request{
		Presets: r.Presets, Scenarios: r.Scenarios, Runs: r.Runs, Precision: r.Precision,
		Overrides: plan.Overrides{Variants: r.Variants, Set: r.Set, Workers: r.Workers, Places: r.Places, Mems: r.Mems, Sched: r.Sched, Arrivals: r.Arrivals},
	}
	r.Commands.Limit = cmp.Or(r.Commands.Limit, r.HangAfter)
	programs, err := r.Commands.Join(&c.catalog, &request, r.Stored, r.Resume != "", r.Warn)
	if err != nil {
		return err
	}
	if r.Stored != nil {
		c.catalog.Update(r.Stored)
		if request.Stored, err = plan.FromStored(r.Stored.Header.Plan, c.like != nil); err != nil {
			return err
		}
	}
	cpus := cpuBudget(r.root(), c.Header.Machine)
	p, err := request.Plan(c.catalog, c.machine, cpus)
	if err != nil {
		return err
	}
	p.CPUs, p.Sockets, p.Slice, p.Programs = r.CPUs, r.Sockets, cmp.Or(r.Slice, p.Slice), programs
	// Instrumented slices would tell nothing about the other build, or about a command.
	p.NoProfile = p.NoProfile || r.NoProfile || r.Against != "" || programs != nil && request.Scenarios[0] == command.Scenario
	if err := planLoads(&p, r); err != nil {
		return err
	}
	if r.Seed != nil {
		p.Seed = *r.Seed
	} else if r.Resume == "" {
		p.Seed = c.newSeed()
	}
	c.Header.Plan = p
	c.explainModel(r)
	return nil
}

// explainModel warns if variants that the user chose, now or in a stored plan, moved
// an experiment from pinned threads to goroutines.
func (c *Config) explainModel(r Request) {
	for _, e := range c.Header.Plan.Experiments {
		s, _ := c.catalog.Find(e.Scenario)
		moved := len(r.Variants) > 0 && !s.GoScheduled
		if r.Stored != nil {
			moved = slices.ContainsFunc(r.Stored.Header.Plan.Experiments, func(was results.Experiment) bool {
				return was.Scenario == e.Scenario && was.Sched == plan.SchedKernel
			})
		}
		if names := plan.NeedGo(s, e.Variants); moved && r.Sched == "" && len(names) > 0 {
			r.warnf("%s runs under --sched go, since the Go scheduler is needed by %s", e.Scenario, text.List(names))
			return
		}
	}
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

// resumeIn has c finish the sweep at path in so much time, or for zero in the time
// that it has not used.
func (c *Config) resumeIn(path string, stored *results.Result, budget time.Duration) error {
	c.Dir, c.resumed = path, stored
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		if filepath.Base(path) != results.FileName {
			return fmt.Errorf("--resume takes a sweep's folder, and %s is not the %s of one", path, results.FileName)
		}
		c.Dir = filepath.Dir(path)
	}
	switch _, err := os.Stat(filepath.Join(c.Dir, OldFile)); {
	case err == nil && c.Against == "":
		return fmt.Errorf("%s is a sweep of two builds: give the same --against again", c.Dir)
	case err != nil && c.Against != "":
		return fmt.Errorf("%s is a sweep of one build: leave out --against, or start afresh with --plan", c.Dir)
	}
	left, err := c.unusedTime()
	c.Budget, c.Elastic = cmp.Or(budget, left), budget == 0
	return err
}
