package sweep

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/atomstress/atomstress/internal/command"
	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/preset"
	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

// point is a point of the plan, with what it costs and how far it has got.
type point struct {
	results.Point
	key results.Key
	// variants ends with the reference workload, unless two sides of Go benchmarks are compared.
	variants []*variant
	roles    []string
	builds   int
	// load is the operations a second that its variants are offered, or zero to run them flat out.
	load float64
	// commandsOnly gives the reference workload one worker. Contention on one word is
	// nothing like a whole program's, and would only add its own noise.
	commandsOnly bool
	// busy lists the CPUs on which any variant runs.
	busy []int
	// period is how long the scheduler takes to run every worker once, if none
	// sleeps. It is zero if each has a CPU.
	period time.Duration

	// slice is the longest of the variants'. No budget cuts it below shortest.
	slice, shortest time.Duration
	// needed is what the scenario and its workers need of any variant's slice.
	needed time.Duration
	// fitted reports that the timings were found by a trial run or taken from an earlier result.
	fitted, profiled, placed bool
	// start is the time to start and finish a child, and drain the time that a
	// slice takes beyond its length, once a child has shown what they are.
	start, drain time.Duration
	// codeLayout is the last that its Go benchmarks ran in, and linking its share of the time for a new one.
	codeLayout int
	linking    time.Duration
	// leftOut says why the point was given up, if it was.
	leftOut string
	// lastShare is the time that the last run was given.
	lastShare time.Duration

	// runs counts those finished.
	runs, nextRun int
	stopper       stopper
	series        map[string][]results.Series
}

// variant is one variant at one point.
type variant struct {
	harness.Variant
	// workers is shared by the variants that share a child.
	workers *harness.PoolConfig
	timing  results.Timing
	// bound reports that its memory must be somewhere else than local.
	bound bool
	// shorter is the part of the point's slice that this variant does without.
	shorter float64

	// A workload has neither a command nor a benchmark.
	command   *commandVariant
	benchmark *benchmarkVariant
	tried     bool
}

// points lists the plan's points, each once.
func (c *Config) points() ([]*point, error) {
	if err := c.checkPrograms(); err != nil {
		return nil, err
	}
	if c.benchmarks != nil {
		return c.benchmarkPoints()
	}
	var all []*point
	seen := map[results.Key]bool{}
	machine := c.Header.Machine
	policy := sys.ReadSchedPolicy(sys.Root(c.root), machine.Kernel, cmp.Or(machine.TotalCPUs, len(c.machine.CPUs)))
	for _, e := range c.Header.Plan.Experiments {
		scenario, err := c.catalog.Find(e.Scenario)
		if err != nil {
			return nil, err
		}
		settings, err := settingsOf(scenario, e.Variants)
		if err != nil {
			return nil, err
		}
		needs := runtimeNeedsOf(scenario, slices.DeleteFunc(slices.Clone(settings), func(s plan.Setting) bool {
			return c.Header.Plan.Programs.Command(s.Variant.Name) != nil
		}))
		for _, at := range e.Points() {
			if seen[at.Key()] || at.Workers < len(scenario.Roles) {
				continue
			}
			seen[at.Key()] = true
			p := c.newPoint(at, scenario)
			if len(e.Arrivals) > 0 {
				p.load, _ = strconv.ParseFloat(at.Params[results.Arrivals], 64) // The plan has checked it.
			}
			for i, name := range append(slices.Clip(e.Variants), results.Yardstick) {
				params := maps.Collect(maps.All(at.Params))
				maps.Insert(params, maps.All(settings[i].Params))
				p.variants = append(p.variants, &variant{Variant: harness.Variant{Name: name, Base: plan.BaseName(name), Params: params}})
			}
			if err := c.placeWorkers(p, settings, needs, policy); err != nil {
				return nil, err
			}
			if err := c.checkThreads(p); err != nil {
				return nil, err
			}
			p.chooseSlice(max(scenario.MinSlice, preset.MinSlice(c.Header.Plan, e.Scenario)), c.Header.Plan.Slice)
			all = append(all, p)
		}
	}
	if c.like != nil && c.like.Header.Plan.Slice == c.Header.Plan.Slice {
		adoptTimings(all, c.like)
	}
	return all, nil
}

func (c *Config) newPoint(at results.Point, scenario scenarios.Scenario) *point {
	p := &point{
		Point: at, key: at.Key(), roles: dealRoles(scenario.Roles, at.Workers), builds: 1,
		profiled: c.Header.Plan.NoProfile, series: map[string][]results.Series{},
		commandsOnly: c.Header.Plan.Programs != nil && at.Scenario == command.Scenario,
	}
	if c.Against != "" {
		p.builds = 2
	}
	return p
}

// settingsOf reads the names of variants, and adds the reference workload.
func settingsOf(scenario scenarios.Scenario, names []string) ([]plan.Setting, error) {
	settings := make([]plan.Setting, len(names), len(names)+1)
	for i, name := range names {
		var err error
		if settings[i], err = plan.ParseVariant(scenario, name); err != nil {
			return nil, err
		}
	}
	return append(settings, plan.Setting{Variant: scenario.Yardstick}), nil
}

// chooseSlice makes it dwarf the time to start and stop the workers, and hold
// three scheduler periods, unless the user chose.
func (p *point) chooseSlice(least, chosen time.Duration) {
	const usual = 10 * time.Millisecond
	p.shortest = max(2*time.Millisecond, time.Duration(p.Workers/10)*time.Millisecond, min(3*p.period, shortestCut), least)
	if p.needed = p.shortest; p.load > 0 {
		p.shortest = max(p.shortest, harness.ShortestWindow)
	}
	if p.slice = max(usual, p.shortest, 3*p.period); chosen > 0 {
		p.slice, p.shortest = chosen, chosen
	}
}

// shareSlices sets each variant's slice. They keep their proportions when cut.
func (p *point) shareSlices(length func(*variant) time.Duration) {
	p.slice = length(slices.MaxFunc(p.workloads(), func(a, b *variant) int { return cmp.Compare(length(a), length(b)) }))
	for _, v := range p.workloads() {
		v.shorter = 1 - float64(length(v))/float64(p.slice)
	}
}

func (p *point) sliceOf(v *variant) time.Duration {
	least := min(p.slice, p.needed)
	switch {
	case p.loadOf(v) > 0: // All meet the same arrivals.
		return p.slice
	case p.load > 0:
		return least
	}
	return max(least, time.Duration((1-v.shorter)*float64(p.slice)).Round(time.Microsecond))
}

// adoptTimings gives points the timings that r has for all their variants.
// Figures that will be compared must share them.
func adoptTimings(points []*point, r *results.Result) {
	if r.Header.Tool.Harness != harness.Version {
		return
	}
	type cell struct {
		results.Key
		variant string
	}
	timings := map[cell]results.Timing{}
	for _, s := range r.Series {
		timings[cell{s.Key(), s.Variant}] = s.Timing
	}
	sound := func(t results.Timing) bool {
		return t.Slice > 0 && min(t.Lead, t.WarmUp, t.Cycle) >= 0 && max(t.Slice, t.Lead, t.WarmUp, t.Cycle) <= plan.LongestSweep
	}
	for _, p := range points {
		if slices.ContainsFunc(p.variants, func(v *variant) bool { return !sound(timings[cell{p.key, v.Name}]) }) {
			continue
		}
		for _, v := range p.variants {
			v.timing = timings[cell{p.key, v.Name}]
		}
		p.shareSlices(func(v *variant) time.Duration { return v.timing.Slice })
		p.shortest, p.fitted = p.slice, true
	}
}

func byKey(points []*point) map[results.Key]*point {
	index := make(map[results.Key]*point, len(points))
	for _, p := range points {
		index[p.key] = p
	}
	return index
}

// restore tells points how far an interrupted sweep got with them.
func restore(points []*point, r *results.Result) {
	index := byKey(points)
	for i, series := range r.Series {
		if p := index[series.Key()]; p != nil {
			p.count(r.Series[i : i+1])
			p.placed = true
		}
	}
	for _, profile := range r.Profiles {
		if p := index[profile.Key()]; p != nil {
			p.profiled = true
		}
	}
	adoptTimings(points, r)
}

// count takes note of one run's series.
func (p *point) count(series []results.Series) {
	for _, s := range series {
		p.nextRun = max(p.nextRun, s.Run+1)
		p.series[s.Variant] = append(p.series[s.Variant], s)
	}
	// The reference workload is written last, so a torn run does not count.
	p.runs = len(p.series[results.Yardstick])
	if len(p.workloads()) == 0 {
		p.runs = p.nextRun
	}
}

// narrow leaves only the named variants, until undo. One build keeps its reference
// workload, and two are each other's.
func (p *point) narrow(names []string) (undo func()) {
	all := p.variants
	p.variants = slices.DeleteFunc(slices.Clone(all), func(v *variant) bool {
		return len(names) > 0 && !slices.Contains(names, v.Name) && (v.Name != results.Yardstick || p.builds > 1)
	})
	return func() { p.variants = all }
}

// workloads is the variants that run in children, the reference workload among them.
func (p *point) workloads() []*variant {
	return slices.DeleteFunc(slices.Clone(p.variants), (*variant).isCommand)
}

// compared is the variants without the reference workload.
func (p *point) compared() []*variant {
	if n := len(p.variants); n > 0 && p.variants[n-1].Name == results.Yardstick {
		return p.variants[:n-1]
	}
	return p.variants
}
