package sweep

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/results"
)

// warnings lists what is known, before it starts, to qualify c's sweep. Those that
// matter most come first, since a screen may have no room for all.
func (c *Config) warnings(points []*point) ([]string, error) {
	caveats, err := c.caveats()
	if err != nil {
		return nil, err
	}
	grave, lesser := machine.RankedWarnings(c.Header.Machine)
	warnings := slices.Concat(grave, caveats)
	for _, e := range c.Header.Plan.Experiments {
		if why := c.tooFewWorkers(e); why != "" {
			warnings = append(warnings, why)
		}
	}
	durations, err := Estimate(*c)
	if c.Budget < durations.Uncut && slices.ContainsFunc(points, func(p *point) bool { return !p.fitted && 2*p.period > shortestCut }) {
		warnings = append(warnings, fmt.Sprintf("the most oversubscribed points get slices shorter than three scheduler periods, so some of their workers may never run; --time %v avoids that", durations.Uncut))
	}
	if slices.ContainsFunc(points, func(p *point) bool { return c.machine.MixesKinds(p.busy) }) {
		warnings = append(warnings, "some points mix performance and efficiency cores, and are marked so; keep to one kind with --cpus")
	}
	floats := func(p *point) bool {
		return len(p.busy) > 1 && slices.ContainsFunc(p.variants, func(v *variant) bool { return !p.commandsOnly && len(v.workers.Pins) == 0 })
	}
	if warning := machine.Unpinned(c.machine, c.machine.IDs()); warning != "" && slices.ContainsFunc(points, floats) {
		warnings = append(warnings, warning)
	}
	warnings = slices.Concat(warnings, c.machine.Warnings, lesser)
	if debug := os.Getenv("GODEBUG"); debug != "" {
		warnings = append(warnings, "the workloads ran with GODEBUG="+debug)
	}
	return warnings, err
}

// caveats collects what the variants say of their own figures.
func (c *Config) caveats() (warnings []string, err error) {
	if c.benchmarks != nil {
		return nil, nil
	}
	for _, e := range c.Header.Plan.Experiments {
		scenario, err := c.catalog.Find(e.Scenario)
		if err != nil {
			return nil, err
		}
		for _, typed := range e.Variants {
			setting, err := plan.ParseVariant(scenario, typed)
			if err != nil {
				return nil, err
			}
			v, params := setting.Variant, maps.Collect(maps.All(e.Params))
			if v.Caveat == nil {
				continue
			}
			for name, value := range setting.Params {
				params[name] = []string{value}
			}
			caveat, err := v.Caveat(params)
			if err != nil {
				return nil, fmt.Errorf("%s variant %s: %w", e.Scenario, typed, err)
			}
			if warning := fmt.Sprintf("in %s, %s %s", e.Scenario, v.Name, caveat); caveat != "" && !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
	}
	return warnings, nil
}

// tooFewWorkers explains why some of e's points are left out, if they are.
func (c *Config) tooFewWorkers(e results.Experiment) string {
	if s, _ := c.catalog.Find(e.Scenario); slices.Min(e.Counts) < len(s.Roles) {
		return fmt.Sprintf("%s has %d roles, so its points with fewer workers are left out", e.Scenario, len(s.Roles))
	}
	return ""
}
