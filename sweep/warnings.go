package sweep

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/plan"
)

// Warnings lists what is known, before it starts, to qualify c's sweep.
func Warnings(c Config) ([]string, error) {
	points, err := c.points()
	if err != nil {
		return nil, err
	}
	return c.warnings(points)
}

func (c *Config) warnings(points []*point) ([]string, error) {
	warnings := append(slices.Clone(c.machine.Warnings), machine.Warnings(c.Header.Machine)...)
	for _, e := range c.Header.Plan.Experiments {
		scenario, err := c.catalog.Find(e.Scenario)
		if err != nil {
			return nil, err
		}
		if roles := len(scenario.Roles); slices.ContainsFunc(e.Counts, func(workers int) bool { return workers < roles }) {
			warnings = append(warnings, fmt.Sprintf("%s has %d roles, so its points with fewer workers are left out", e.Scenario, roles))
		}
		var handedOff []string
		for _, typed := range e.Variants {
			setting, err := plan.ParseVariant(scenario, typed)
			if err != nil {
				continue // It is a command.
			}
			v, params := setting.Variant, maps.Collect(maps.All(e.Params))
			for name, value := range setting.Params {
				params[name] = []string{value}
			}
			if v.GoScheduled && e.Sched == plan.SchedKernel {
				handedOff = append(handedOff, typed)
			}
			if v.Caveat == nil {
				continue
			}
			caveat, err := v.Caveat(params)
			if err != nil {
				return nil, fmt.Errorf("%s variant %s: %w", e.Scenario, typed, err)
			}
			if warning := fmt.Sprintf("in %s, %s %s", e.Scenario, v.Name, caveat); caveat != "" && !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
		if len(handedOff) > 0 {
			warnings = append(warnings, fmt.Sprintf("in %s, parking through the Go scheduler costs %s a thread hand-off under --sched kernel; compare with --sched go", e.Scenario, strings.Join(handedOff, ", ")))
		}
	}
	if slices.ContainsFunc(points, func(p *point) bool { return c.machine.MixesKinds(p.busy) }) {
		warnings = append(warnings, "some points mix performance and efficiency cores, and are marked so; keep to one kind with --cpus")
	}
	floats := func(p *point) bool {
		return len(p.busy) > 1 && slices.ContainsFunc(p.variants, func(v *variant) bool { return len(v.workers.Seats) == 0 && !p.commandsOnly })
	}
	if warning := machine.Unpinned(c.machine, c.machine.IDs()); warning != "" && slices.ContainsFunc(points, floats) {
		warnings = append(warnings, warning)
	}
	if debug := os.Getenv("GODEBUG"); debug != "" {
		warnings = append(warnings, "the workloads ran with GODEBUG="+debug)
	}
	durations, err := Estimate(*c)
	if c.Budget < durations.Uncut && slices.ContainsFunc(points, func(p *point) bool { return !p.fitted && 2*p.period > shortestCut }) {
		warnings = append(warnings, fmt.Sprintf("the most oversubscribed points get shorter slices than three turns of the scheduler, so some of their workers may never run; --time %v avoids that", durations.Uncut))
	}
	return warnings, err
}
