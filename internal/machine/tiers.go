package machine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/text"
)

// Tier divides CPUs into groups within which a cache line was measured to pass
// faster than between them.
type Tier struct {
	// Name is what a group is, such as "cache group". The CPUs of a "core" are
	// placed as sibling threads.
	Name string
	// NS is the one-way latency within a group.
	NS float64
	// Groups holds the ids of each group's CPUs.
	Groups [][]int
}

// WithTiers returns m with measured tiers, smallest groups first, which
// [Machine.Place] and [Machine.Boundaries] then follow in place of the kernel's
// cache groups, nodes and sockets. Each tier must hold every usable CPU.
func (m *Machine) WithTiers(tiers []Tier) (*Machine, error) {
	for _, tier := range tiers {
		if missing := without(m.IDs(), union(slices.Concat(tier.Groups...), nil)); len(missing) > 0 {
			return nil, fmt.Errorf("the measured groups leave out CPUs %s", sys.FormatList(missing))
		}
	}
	measured := *m
	measured.tiers = slices.Clone(tiers)
	return &measured, nil
}

// Tiers returns what [Machine.WithTiers] was given.
func (m *Machine) Tiers() []Tier { return slices.Clone(m.tiers) }

// level is one way to divide the CPUs, and what to call its parts.
type level struct {
	group func(CPU) int
	// label names the first so many groups.
	label func(groups int) string
}

// measuredLevels returns the tiers that divide the usable cores, smallest groups
// first. Groups are numbered as the kernel's order first meets them, so that
// where the kernel is right nothing moves.
func (m *Machine) measuredLevels() (levels []level) {
	order := m.kernelOrder()
	for _, tier := range m.tiers {
		index, numbers := tier.index(), map[int]int{}
		for _, c := range order {
			if _, seen := numbers[index[c.ID]]; !seen {
				numbers[index[c.ID]] = len(numbers)
			}
		}
		if tier.Name == "core" || len(numbers) < 2 {
			continue
		}
		levels = append(levels, level{
			func(c CPU) int { return numbers[index[c.ID]] },
			func(groups int) string {
				return fmt.Sprintf("%s (%.0f ns)", text.Count(groups, cmp.Or(tier.Name, "group")), tier.NS)
			},
		})
	}
	return levels
}

// placedCores numbers the cores: as measured, or else the kernel's, less any that
// the smallest measured groups cut in two.
func (m *Machine) placedCores() func(CPU) int {
	if len(m.tiers) == 0 {
		return coreOf
	}
	index := m.tiers[0].index()
	if m.tiers[0].Name == "core" {
		return func(c CPU) int { return index[c.ID] }
	}
	return func(c CPU) int { return c.Core*len(m.tiers[0].Groups) + index[c.ID] }
}

// index maps each CPU to its group.
func (t Tier) index() map[int]int {
	index := map[int]int{}
	for i, group := range t.Groups {
		for _, id := range group {
			index[id] = i
		}
	}
	return index
}
