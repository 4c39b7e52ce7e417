package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

const (
	// MaxSeries is the most series that a plan may come to.
	MaxSeries = 100_000
	// MinRuns is the fewest runs for a point, unless the user asks for fewer: below
	// six, an interval is mostly doubt about its own width.
	MinRuns = 6
	// LongestSweep keeps a result within the limit on its size.
	LongestSweep = 24 * time.Hour
	// MinSlice and MaxSlice bound a slice that the user chooses.
	MinSlice, MaxSlice = time.Millisecond, time.Hour

	defaultPlace = "cores"
)

// Resolve checks p, fills in its defaults, and works out its worker counts for
// m, of whose CPUs a quota lets it keep cpuBudget busy. Counts that p already
// has are kept.
func Resolve(p *results.Plan, c Catalog, m *machine.Machine, cpuBudget int) error {
	p.Experiments, p.Boundaries = slices.Clone(p.Experiments), nil
	var places []string
	for i := range p.Experiments {
		e := &p.Experiments[i]
		s, err := c.Find(e.Scenario)
		if err != nil {
			return err
		}
		if err := resolveVariants(e, s, m); err != nil {
			return err
		}
		if err := resolveWorkload(e, s); err != nil {
			return err
		}
		if err := resolveLoads(e, s, cpuBudget); err != nil {
			return err
		}
		if err := resolveAxes(e, s, m, cpuBudget); err != nil {
			return err
		}
		places = append(places, e.Places...)
	}
	shareVariants(p.Experiments)
	p.Boundaries = boundaries(m, distinct(places))
	return checkSize(*p)
}

func checkSize(p results.Plan) error {
	series := 0.0
	for _, e := range p.Experiments {
		size := float64(cmp.Or(p.Runs, MinRuns)) * float64(len(e.Variants)+1) * float64(len(e.Counts)*len(e.Places)*len(e.Mems))
		for _, values := range e.Axes() {
			size *= float64(len(values))
		}
		series += size
	}
	if series > MaxSeries {
		return fmt.Errorf("the plan has %.0f series (points x variants x runs) and the limit is %d: use fewer worker counts, values or runs", series, MaxSeries)
	}
	return nil
}

// shareVariants gives experiments that have a curve in common the variants of
// both, since a point is measured only once.
func shareVariants(experiments []results.Experiment) {
	for grown := true; grown; {
		grown = false
		for j := range experiments {
			for i := range j {
				a, b := &experiments[i], &experiments[j]
				both := distinct(slices.Concat(a.Variants, b.Variants))
				if len(both) > min(len(a.Variants), len(b.Variants)) && shareCurve(*a, *b) {
					a.Variants, b.Variants, grown = both, both, true
				}
			}
		}
	}
}

func shareCurve(a, b results.Experiment) bool {
	meet := func(these, those []string) bool {
		return slices.ContainsFunc(these, func(value string) bool { return slices.Contains(those, value) })
	}
	for name := range a.Params {
		if !meet(a.Params[name], b.Params[name]) {
			return false
		}
	}
	return a.Scenario == b.Scenario && a.Sched == b.Sched && meet(a.Places, b.Places) && meet(a.Mems, b.Mems)
}

func resolveVariants(e *results.Experiment, s scenarios.Scenario, m *machine.Machine) error {
	if len(e.Variants) == 0 {
		e.Variants = s.Defaults
	}
	e.Variants = distinct(e.Variants)
	for _, typed := range e.Variants {
		setting, err := ParseVariant(s, typed)
		if err != nil {
			return err
		}
		if setting.Place != "" {
			_, err = m.Place(setting.Place, 1)
		}
		if err == nil {
			_, err = SharedNodes(m, setting.Mem, m.CPUs[0].ID)
		}
		if err != nil {
			return fmt.Errorf("variant %q: %w", typed, err)
		}
	}
	return nil
}

func resolveWorkload(e *results.Experiment, s scenarios.Scenario) error {
	e.Yardstick, e.Unit = s.Yardstick.Name, s.Unit
	if err := allKnown(s.Name+" parameter", slices.Sorted(maps.Keys(e.Params)), ParamNames(s)); err != nil {
		return err
	}
	params := map[string][]string{}
	for _, p := range s.Params {
		items := e.Params[p.Name]
		if len(items) == 0 {
			items = []string{p.Default}
		}
		var err error
		if params[p.Name], err = Values(p, items); err != nil {
			return fmt.Errorf("%s: %w", s.Name, err)
		}
	}
	e.Params = params
	return nil
}

func resolveAxes(e *results.Experiment, s scenarios.Scenario, m *machine.Machine, cpuBudget int) (err error) {
	if err := resolveModel(e, s); err != nil {
		return err
	}
	if e.Places = distinct(e.Places); len(e.Places) == 0 {
		e.Places = []string{defaultPlace}
	}
	for _, place := range e.Places {
		if _, err := m.Place(place, 1); err != nil {
			return err
		}
	}
	if e.Mems = distinct(e.Mems); len(e.Mems) == 0 {
		e.Mems = []string{memLocal}
	}
	for _, mem := range e.Mems {
		if _, err := SharedNodes(m, mem, m.CPUs[0].ID); err != nil {
			return err
		}
	}
	e.Workers = cmp.Or(e.Workers, s.Workers)
	switch {
	case len(e.Counts) > 0:
		if slices.Min(e.Counts) < 1 || slices.Max(e.Counts) > maxWorkers {
			return fmt.Errorf("the plan has a worker count outside the limit of 1 to %d", maxWorkers)
		}
	case e.Workers == "":
		e.Counts = defaultCounts(cpuBudget, mostCounts, edges(m, e.Places))
	default:
		e.Counts, err = parseWorkers(e.Workers, unitsOf(m))
	}
	if err == nil && slices.Max(e.Counts) < len(s.Roles) {
		return fmt.Errorf("%s has %d roles, and needs a worker for each: give more --workers", s.Name, len(s.Roles))
	}
	return err
}

func boundaries(m *machine.Machine, places []string) []results.Boundary {
	var all []results.Boundary
	for _, place := range places {
		for _, b := range m.Boundaries(place) {
			all = append(all, results.Boundary{Place: place, Workers: b.Workers, Name: b.Name})
		}
	}
	return all
}
