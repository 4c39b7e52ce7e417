package c2c

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/text"
)

// Disagreement is one difference between the measured tiers and sysfs.
type Disagreement struct {
	Text string `json:"text"`
	// Misleads says that placing workers by sysfs would cross a real step unawares.
	// Otherwise sysfs only draws a line where no step was found.
	Misleads bool `json:"misleads"`
}

// claim is one way in which sysfs divides the CPUs.
type claim struct {
	name string
	rows partition
}

// claims returns sysfs's divisions, each once and under its best name.
func (m *Matrix) claims() (claims []claim) {
	if m.Sysfs == nil {
		return nil
	}
	add := func(name string, field func(machine.CPU) int) {
		p := partitionBy(len(m.CPUs), func(row int) int { return field(m.Sysfs[row]) })
		if p.count() > 1 && p.count() < len(p) && !slices.ContainsFunc(claims, func(c claim) bool { return slices.Equal(c.rows, p) }) {
			claims = append(claims, claim{name, p})
		}
	}
	add("core", func(c machine.CPU) int { return c.Core })
	add("socket", func(c machine.CPU) int { return c.Socket })
	add("node", func(c machine.CPU) int { return c.Node })
	add("cache group", func(c machine.CPU) int { return c.Cache })
	return claims
}

// Threads of one core pass a line through its first cache. Separate cores have
// to go further, and are not known to do it this fast.
const (
	siblingNS   = 15
	mostThreads = 4
)

// compare names each tier after the part of sysfs that it matches, and lists
// what either has that the other lacks.
func (m *Map) compare() {
	claims, divided := m.claims(), m.Tiers[:len(m.Tiers)-1]
	m.Tiers[len(divided)].Name = "machine"
	disagree := func(misleads bool, format string, args ...any) {
		m.Disagreements = append(m.Disagreements, Disagreement{fmt.Sprintf(format, args...), misleads})
	}
	for i := range divided {
		tier := &divided[i]
		if len(claims) > 0 {
			differences := func(c claim) []int { return c.rows.differences(tier.rows) }
			best := slices.MinFunc(claims, func(a, b claim) int { return cmp.Compare(len(differences(a)), len(differences(b))) })
			// A later tier may match it exactly.
			taken := slices.ContainsFunc(divided[i+1:], func(t Tier) bool { return slices.Equal(t.rows, best.rows) })
			if rows := differences(best); 4*len(rows) <= len(m.CPUs) && !taken {
				tier.Name = best.name
				claims = slices.DeleteFunc(claims, func(c claim) bool { return c.name == best.name })
				if len(rows) > 0 {
					disagree(true, "the measured groups at %.0f ns are sysfs's %ss, except for CPUs %s", tier.NS, best.name, sys.FormatList(m.ids(rows)))
				}
				continue
			}
		}
		tier.Name = "group"
		if i == 0 && tier.NS < siblingNS && slices.Max(tier.rows.sizes()) <= mostThreads {
			tier.Name, tier.Guessed = "core", true
		}
		if m.Sysfs != nil {
			disagree(true, "sysfs does not show the %s measured at %.0f ns, such as CPUs %s", text.Count(len(tier.Groups), "group"), tier.NS, sys.FormatList(tier.Example()))
		}
	}
	for _, c := range claims {
		crossed := slices.IndexFunc(divided, func(t Tier) bool { return !c.rows.within(t.rows) && !t.rows.within(c.rows) })
		parts := text.Count(c.rows.count(), c.name)
		if crossed < 0 {
			disagree(false, "sysfs has %s, but the latency takes no clean step at their edges: %s", parts, m.contrast(c.rows))
			continue
		}
		a, b := c.rows.parted(divided[crossed].rows)
		disagree(true, "sysfs's %s cut across the groups measured at %.0f ns: it has CPUs %d and %d in one %s, and they are in different groups",
			parts, divided[crossed].NS, m.CPUs[a], m.CPUs[b], c.name)
	}
}

// contrast gives the latencies within the groups of p and between them, among
// the pairs of the first tier that holds each group whole.
func (m *Map) contrast(p partition) string {
	level := slices.IndexFunc(m.Tiers, func(t Tier) bool { return p.within(t.rows) })
	span := func(together bool) string {
		times := m.times(func(i, j int) bool { return m.level(i, j) == level && (p[i] == p[j]) == together })
		if len(times) == 0 {
			return "no measurement"
		}
		return fmt.Sprintf("%.0f to %.0f ns", slices.Min(times), slices.Max(times))
	}
	return span(true) + " within one, " + span(false) + " between them"
}

// level returns the first tier in which two rows share a group.
func (m *Map) level(i, j int) int {
	level := 0
	for m.Tiers[level].rows[i] != m.Tiers[level].rows[j] {
		level++
	}
	return level
}

// Example returns the first of the largest groups.
func (t Tier) Example() []int {
	return slices.MaxFunc(t.Groups, func(a, b []int) int { return len(a) - len(b) })
}
