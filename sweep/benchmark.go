package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/command"
	"github.com/atomstress/atomstress/internal/gotest"
	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/results"
)

// Benchmarks is a module's Go benchmarks: a [*gotest.Suite], or a simulated one.
type Benchmarks interface {
	Selection() results.Benchmarks
	List(gotest.Side) []gotest.Benchmark
	Tool(gotest.Side) results.Tool
	Layout(ctx context.Context, pkg string, after int, seed uint64) (int, error)
	Run(context.Context, gotest.Invocation) (gotest.Report, error)
}

// planBenchmarks gives each function an experiment for its parallel sub-benchmarks,
// and one with a single count of workers for the others.
func (c *Config) planBenchmarks(r Request) error {
	cpus := cpuBudget(r.root(), c.Header.Machine)
	// A scenario's plan checks the axes, and works out the counts.
	axes := func(workers string, places []string) (results.Plan, error) {
		p, err := plan.Request{
			Scenarios: []string{command.YardstickScenario}, Runs: r.Runs, Precision: r.Precision,
			Overrides: plan.Overrides{Workers: workers, Places: places},
		}.Plan(c.catalog, c.machine, cpus)
		if err == nil && workers == "" {
			e := &p.Experiments[0]
			e.Counts = slices.DeleteFunc(e.Counts, func(n int) bool { return n > cpus || r.Against != "" && n != 1 && n != cpus })
		}
		return p, err
	}
	p, err := axes(r.Workers, r.Places)
	if err != nil {
		return err
	}
	if r.Stored == nil {
		p.Experiments = c.benchmarkExperiments(p.Experiments[0], cpus)
	} else {
		stored, err := plan.FromStored(r.Stored.Header.Plan, c.like != nil)
		if err != nil {
			return err
		}
		p = *stored
		for i, e := range p.Experiments {
			if len(e.Counts) == 0 {
				here, err := axes(e.Workers, e.Places)
				if err != nil {
					return err
				}
				p.Experiments[i].Counts, p.Boundaries = here.Experiments[0].Counts, here.Boundaries
			}
		}
	}
	p.Benchmarks, p.NoProfile, p.Seed = new(c.benchmarks.Selection()), true, c.newSeed()
	if p.CPUs, p.Sockets, p.Slice = r.CPUs, r.Sockets, cmp.Or(r.Slice, p.Slice); r.Seed != nil {
		p.Seed = *r.Seed
	}
	c.Header.Plan = p
	return nil
}

func (c *Config) benchmarkExperiments(axes results.Experiment, cpus int) (all []results.Experiment) {
	type group struct {
		pkg, function string
		parallel      bool
	}
	fewest, at, allocating := slices.Min(axes.Counts), map[group]int{}, map[group]bool{}
	most := slices.Max(append(slices.DeleteFunc(slices.Clone(axes.Counts), func(n int) bool { return n > cpus }), fewest))
	for _, b := range c.benchmarks.List(gotest.New) {
		function, variant := b.Cell()
		g := group{b.Package, function, b.Parallel}
		if _, planned := at[g]; !planned {
			e := axes
			e.Scenario, e.Variants, e.Params, e.Sched, e.Unit = function, nil, map[string][]string{results.PackageParam: {b.Package}}, plan.SchedGo, ""
			at[g], all = len(all), append(all, e)
		}
		e := &all[at[g]]
		e.Variants, allocating[g] = append(e.Variants, variant), allocating[g] || b.Allocates
		switch {
		case b.Parallel:
		case allocating[g]: // Under go test, the garbage collector has the other processors.
			e.Workers, e.Counts = "cpus", []int{most}
		default:
			e.Workers, e.Counts = "1", []int{fewest}
		}
	}
	return all
}

// benchmarkPoints leaves out the benchmarks that a side lacks. Two sides need no
// reference workload.
func (c *Config) benchmarkPoints() (all []*point, err error) {
	type cell struct{ pkg, scenario, variant string }
	inOld, offered := map[gotest.ID]bool{}, map[cell]gotest.Benchmark{}
	for _, b := range c.benchmarks.List(gotest.Old) {
		inOld[b.ID] = true
	}
	for _, b := range c.benchmarks.List(gotest.New) {
		if scenario, variant := b.Cell(); c.Against == "" || inOld[b.ID] {
			offered[cell{b.Package, scenario, variant}] = b
		}
	}
	points := map[results.Key]*point{}
	for _, e := range c.Header.Plan.Experiments {
		for _, at := range e.Points() {
			for _, name := range e.Variants {
				b, found := offered[cell{at.Params[results.PackageParam], at.Scenario, name}]
				if !found {
					continue
				}
				if points[at.Key()] == nil {
					p, err := c.newBenchmarkPoint(at)
					if err != nil {
						return nil, err
					}
					points[p.key], all = p, append(all, p)
				}
				p := points[at.Key()]
				v := &variant{Variant: harness.Variant{Name: name}, benchmark: &benchmarkVariant{Benchmark: b}}
				v.setLength(cmp.Or(c.Header.Plan.Slice, shortestLength))
				p.variants = slices.Insert(p.variants, len(p.compared()), v)
			}
		}
	}
	shareLinking(all, func(string) time.Duration { return usualLinking })
	return all, nil
}

func (c *Config) newBenchmarkPoint(at results.Point) (*point, error) {
	p := &point{Point: at, key: at.Key(), builds: 2, commandsOnly: true, fitted: true, profiled: true, series: map[string][]results.Series{}}
	pool, busy, err := c.workersAt(p, at.Place, "local")
	p.busy, pool.Workers = busy, 1
	p.chooseSlice(0, 10*time.Millisecond)
	if c.Against == "" {
		p.builds, p.variants = 1, []*variant{{Variant: harness.Variant{Name: results.Yardstick, Base: results.Yardstick}, workers: &pool}}
	}
	return p, err
}

// usualLinking is the time to link a layout, until one has been linked.
const usualLinking = 400 * time.Millisecond

// shareLinking divides the time to link each package among its points.
func shareLinking(points []*point, linking func(pkg string) time.Duration) {
	sharing := map[string]time.Duration{}
	for _, p := range points {
		sharing[p.Params[results.PackageParam]]++
	}
	for _, p := range points {
		pkg := p.Params[results.PackageParam]
		p.linking = linking(pkg) / sharing[pkg]
	}
}

// benchmarkVariant is what a sweep keeps of a variant that is a Go benchmark.
type benchmarkVariant struct {
	gotest.Benchmark
	// timed counts the invocations whose mean length is the variant's slice.
	timed int
	// reported holds each side's figures in the run in hand, by unit.
	reported [2]map[string][]float64
}

// setLength sets v's -benchtime, and guesses what an invocation will then take.
func (v *variant) setLength(length time.Duration) {
	v.timing.BenchTime, v.timing.Slice, v.benchmark.timed = length, v.benchmark.Least+length*3/2, 0
}

// takeMetrics returns the mean of each figure that one side of v has reported since it
// was last called.
func (v *variant) takeMetrics(side gotest.Side) map[string]float64 {
	if v.benchmark == nil {
		return nil
	}
	means := map[string]float64{}
	for unit, values := range v.benchmark.reported[side] {
		for _, value := range values {
			means[unit] += value
		}
		means[unit] /= float64(len(values))
	}
	v.benchmark.reported[side] = nil
	return means
}

// nextLayout gives a point of benchmarks a layout of code that it has not met.
func (r *run) nextLayout() (err error) {
	if suite, p := r.config.benchmarks, r.point; suite != nil {
		p.codeLayout, err = suite.Layout(r.ctx, p.Params[results.PackageParam], p.codeLayout, r.config.Header.Plan.Seed)
	}
	return blameEnvironment(err)
}

// benchmarkInstance is one side of a benchmark. Its slice is one invocation.
type benchmarkInstance struct {
	*run
	variant *variant
	side    gotest.Side
}

func (in benchmarkInstance) Run(harness.Order) (harness.Outcome, error) {
	v, b := in.variant, in.variant.benchmark
	report, err := in.invoke(v.timing.BenchTime)
	if errors.Is(err, gotest.ErrSkipped) {
		err = &Shortfall{fmt.Errorf("%s ran at first, and now %w: leave it out with --skip", b.Name, err)}
	}
	if err != nil {
		return harness.Outcome{}, err
	}
	if b.reported[in.side] == nil {
		b.reported[in.side] = map[string][]float64{}
	}
	for unit, value := range report.Metrics {
		b.reported[in.side][unit] = append(b.reported[in.side][unit], value)
	}
	b.timed++
	v.timing.Slice += (report.Took - v.timing.Slice) / time.Duration(b.timed)
	return harness.Outcome{Ops: report.Ops, Total: report.Ops, Time: report.Time, Paused: report.Paused}, nil
}

// invoke is not cut off at the session's limit, since it may be about to prove hung.
func (in benchmarkInstance) invoke(length time.Duration) (gotest.Report, error) {
	if err := in.hear(harness.Pulse{}); err != nil {
		return gotest.Report{}, err
	}
	p := in.point
	report, err := in.config.benchmarks.Run(in.ctx, gotest.Invocation{
		ID: in.variant.benchmark.ID, Side: in.side, Layout: p.codeLayout, Workers: p.Workers, CPUs: p.busy, Length: length,
	})
	if failure, failed := errors.AsType[*gotest.Failure](err); failed {
		return report, &Violation{Report: failure.Report}
	}
	if err == nil && report.Paused {
		in.clock.paused += report.Took
		again, err := in.invoke(length)
		again.Paused = true // It ran far from its partner.
		return again, err
	}
	in.commandCPU, in.sliced = in.commandCPU+report.CPU, in.sliced+report.Took
	return report, err
}

// addBenchmarkBuilds has the results describe the test binaries, and not this program.
func (s *Session) addBenchmarkBuilds() {
	own := s.builds[0].offer.Tool
	if s.config.Against != "" {
		s.builds = append(s.builds, &build{name: s.config.Against, file: OldFile, offer: &harness.Offer{}, program: &program{close: func() {}}})
	}
	for side, b := range s.builds {
		b.offer.Tool = s.config.benchmarks.Tool(gotest.Side(side))
		b.offer.Tool.Version, b.offer.Tool.Harness, b.offer.Tool.Unavailable = own.Version, own.Harness, own.Unavailable
	}
}
