package plan

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/preset"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

// Request is what a user asked to measure. The plan starts from Stored, or else
// from the presets, or else from the scenarios, which otherwise narrow it.
type Request struct {
	Stored             *results.Plan
	Presets, Scenarios []string
	Overrides
	// Runs and Precision replace the plan's, unless both are zero.
	Runs      int
	Precision float64
}

// Plan returns the resolved plan that r asks for on m, of whose CPUs a quota lets it
// keep cpuBudget busy.
func (r Request) Plan(c Catalog, m *machine.Machine, cpuBudget int) (p results.Plan, err error) {
	switch {
	case r.Stored != nil:
		p = *r.Stored
	case len(r.Presets) > 0:
		p, err = r.fromPresets(distinct(trimmed(r.Presets)), c, m, cpuBudget)
	case len(r.Scenarios) > 0:
		for _, name := range distinct(r.Scenarios) {
			p.Experiments = append(p.Experiments, results.Experiment{Scenario: name})
		}
	default:
		p, err = r.fromPresets([]string{preset.Default}, c, m, cpuBudget)
		p.Preset = ""
	}
	if err == nil {
		err = narrow(&p, r.Scenarios)
	}
	if err == nil {
		p.Experiments, err = r.apply(p.Experiments, c)
	}
	if r.Runs != 0 || r.Precision != 0 {
		p.Runs, p.Precision = r.Runs, r.Precision
	}
	if err == nil {
		err = Resolve(&p, c, m, cpuBudget)
	}
	if err != nil {
		return p, err
	}
	return p, cmp.Or(r.refuseKernel(p.Experiments, c), r.refuseIgnored(p.Experiments, c))
}

// fromPresets joins presets. Their times add up, if each has one.
func (r Request) fromPresets(names []string, c Catalog, m *machine.Machine, cpuBudget int) (results.Plan, error) {
	var known []string
	for _, named := range preset.All() {
		known = append(known, named.Name)
	}
	if err := allKnown("preset", names, known); err != nil {
		return results.Plan{}, err
	}
	p, timed := results.Plan{Preset: strings.Join(names, ","), NoProfile: true}, true
	for _, name := range names {
		named := preset.All()[slices.Index(known, name)]
		p.NoProfile, timed = p.NoProfile && named.NoProfile, timed && named.Seconds > 0
		p.Time += time.Duration(named.Seconds+len(m.CPUs)/8*named.SecondsPer8CPUs) * time.Second
		for _, e := range named.Experiments {
			if e.LeastNodes > len(homeNodes(m)) {
				continue
			}
			s, err := c.Find(e.Scenario)
			if err != nil {
				return p, err
			}
			if e.WithAdded {
				e.Variants = slices.Concat(e.Variants, addedVariants(s))
			}
			if e.CountsOn2CPUs > 0 {
				r.applyAxes(&e.Experiment)
				e.Counts = defaultCounts(cpuBudget, e.CountsOn2CPUs+max(0, cpuBudget-2), edges(m, e.Places))
			}
			// A program may have put a scenario of its own in a built-in's place.
			if name == preset.Default && !offersAll(s, e.Variants) {
				e.Variants = nil
			}
			p.Experiments = append(p.Experiments, e.Experiment)
		}
	}
	if !timed {
		p.Time = 0
	}
	return p, nil
}

// offersAll is false too if the program added variants, which it will want to see.
func offersAll(s scenarios.Scenario, variants []string) bool {
	return len(addedVariants(s)) == 0 && !slices.ContainsFunc(variants, func(v string) bool { return !Offers(s, v) })
}

// addedVariants lists those that the built-in scenario of s's name lacks, or has
// for another purpose.
func addedVariants(s scenarios.Scenario) (names []string) {
	builtin, _ := Catalog(scenarios.Builtin()).Find(s.Name)
	for _, v := range s.Variants {
		if ours, err := Variant(builtin, v.Name); err != nil || ours.Purpose != v.Purpose {
			names = append(names, v.Name)
		}
	}
	return names
}

// FromStored returns a result's plan, to be run again. On another machine class
// it keeps only what was asked for, such as "3cpus", and not what that came to.
func FromStored(p results.Plan, sameClass bool) (*results.Plan, error) {
	if len(p.Experiments) == 0 {
		return nil, errors.New("the result records no plan to run again: use one that atomstress sweep wrote")
	}
	if p.Runs < 0 || p.Precision < 0 || p.Calibration < 0 || p.Calibration > 1e5 || p.Slice != 0 && (p.Slice < MinSlice || p.Slice > MaxSlice) {
		return nil, errors.New("the result's plan has runs, a slice, a precision or a calibration out of range: use one that atomstress sweep wrote")
	}
	if !sameClass {
		p.Experiments, p.Calibration, p.Time = slices.Clone(p.Experiments), 0, 0
		for i := range p.Experiments {
			p.Experiments[i].Counts = nil
		}
	}
	return &p, nil
}

// narrow keeps only the named scenarios of p, if any are named.
func narrow(p *results.Plan, names []string) error {
	if len(names) == 0 {
		return nil
	}
	var planned []string
	for _, e := range p.Experiments {
		planned = append(planned, e.Scenario)
	}
	p.Experiments = slices.DeleteFunc(slices.Clone(p.Experiments), func(e results.Experiment) bool { return !slices.Contains(names, e.Scenario) })
	return allKnown("scenario of this plan", names, planned)
}
