package analysis

import (
	"fmt"
	"slices"

	"github.com/atomstress/atomstress/internal/text"
)

// costFindings says what a rate leaves out: allocations, its division among roles,
// and the CPU time and memory of commands.
func costFindings(curves []curveView) (found []Finding) {
	var costs remarks
	for _, c := range curves {
		for _, sentence := range []string{c.allocations(), c.roles(), c.commandCosts()} {
			if sentence != "" {
				costs.add(sentence, c, nil)
			}
		}
	}
	for _, cost := range costs {
		found = append(found, cost.finding(costTier, "."))
	}
	return found
}

// allocations names the variants that allocate, at the point where each does so most.
func (c curveView) allocations() string {
	const least = 0.01 // Fewer for each operation are the runtime's own.
	var phrases []string
	for _, variant := range c.Variants {
		most := 0.0
		for _, r := range c.readings(variant) {
			most = max(most, r.Metrics["allocs"])
		}
		if most >= least {
			phrases = append(phrases, fmt.Sprintf("%s (up to %s)", variant, text.SI(most)))
		}
	}
	if len(phrases) == 0 {
		return ""
	}
	return "each operation allocates under " + fewOf(phrases, "and", "variant")
}

// roles divides the best rate among the scenario's roles.
func (c curveView) roles() string {
	top, _ := c.fastest()
	if len(top.Roles) == 0 {
		return ""
	}
	var phrases []string
	for _, role := range top.Roles {
		phrase := fmt.Sprintf("%s %s/s", role.Name, text.SI(role.Throughput.Value))
		if role.P99 > 0 {
			phrase += " (p99 " + string(top.Latency) + " " + text.Nanoseconds(role.P99) + ")"
		}
		phrases = append(phrases, phrase)
	}
	return fmt.Sprintf("by role, %s with %s does %s", top.Variant, text.Count(top.workers, "worker"), text.List(phrases))
}

// commandCosts gives what each command took at the last point.
func (c curveView) commandCosts() string {
	last := c.Points[len(c.Points)-1]
	var phrases []string
	for _, m := range slices.DeleteFunc(slices.Clone(last.Variants), func(m Measurement) bool { return m.Metrics[PeakMemory] == 0 }) {
		phrases = append(phrases, fmt.Sprintf("%s and %s for %s", text.Nanoseconds(m.Metrics[CommandCPU]), text.Bytes(m.Metrics[PeakMemory]), m.Variant))
	}
	if len(phrases) == 0 {
		return ""
	}
	return fmt.Sprintf("at %s, CPU time and peak memory are %s", text.Count(last.Workers, "worker"), fewOf(phrases, "and", "command"))
}
