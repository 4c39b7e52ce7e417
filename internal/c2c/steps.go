package c2c

import (
	"maps"
	"slices"
)

// The rule for a step: there is a latency such that the pairs within the groups
// are no slower, and the pairs between them are at least leastStep times slower,
// but for a share of strays. A gradient fails wherever it is cut, because
// neighbours across the cut are as near as those on one side of it.
const (
	leastStep = 1.2
	strays    = 0.1
)

// steps returns each division of the rows that meets the rule, smallest groups
// first. Each lies within the next, and the last is one group of all.
func (m *Matrix) steps() []partition {
	parent := make(partition, len(m.CPUs))
	found := []partition{parent}
	inParent := func() []float64 {
		times := m.times(func(i, j int) bool { return parent[i] == parent[j] })
		slices.Sort(times)
		return times
	}
	times := inParent()
	upTo := func(ns float64) int {
		n, _ := slices.BinarySearchFunc(times, ns, func(t, ns float64) int {
			if t <= ns {
				return -1
			}
			return 1
		})
		return n
	}
	// Going down, so that a fast stray between large groups cannot spoil the small.
	const fineness = 1.02
	ceiling := m.ceiling(parent)
	for near := upTo(ceiling); near > 0; {
		limit := times[near-1]
		// A pair just above the limit is a stray on either side, and they are cheap to count.
		justAbove := upTo(limit*leastStep) - near
		if near < len(times) && float64(justAbove) <= 3*strays*float64(near) && float64(justAbove) <= strays*float64(len(times)) {
			if p := m.split(parent, limit); m.isStep(p, parent, limit) {
				parent, found = p, append(found, p)
				times, ceiling = inParent(), m.ceiling(parent)
			}
		}
		near = upTo(min(limit/fineness, ceiling))
	}
	slices.Reverse(found)
	return found
}

// ceiling returns the latency above which every row has only strays within its
// group of parent. No step lies there, and a long tail would be slow to search.
func (m *Matrix) ceiling(parent partition) (ceiling float64) {
	for i, row := range m.NS {
		var times []float64
		for j, ns := range row {
			if ns > 0 && parent[i] == parent[j] {
				times = append(times, ns)
			}
		}
		if slices.Sort(times); len(times) > 0 {
			ceiling = max(ceiling, times[int((1-strays)*float64(len(times)))])
		}
	}
	return ceiling
}

// isStep applies the rule to p, among the pairs that share a group of parent.
func (m *Matrix) isStep(p, parent partition, limit float64) bool {
	var inside, slowInside, between, fastBetween float64
	for i, row := range m.NS {
		for j, ns := range row[:i] {
			switch {
			case ns == 0 || parent[i] != parent[j]:
			case p[i] == p[j]:
				if inside++; ns > limit {
					slowInside++
				}
			default:
				if between++; ns < limit*leastStep {
					fastBetween++
				}
			}
		}
	}
	// Far pairs can be countless, and must not hide the few that say "gradient".
	return inside > 0 && between > 0 && slowInside <= strays*inside && fastBetween <= strays*min(inside, between)
}

// split divides each group of parent so that, as far as can be, the pairs up to
// limit are together and the others apart. Each measured pair has a vote, so no
// single one decides. Rows move to the group that wants them most, then groups
// that want each other merge, until nothing changes.
func (m *Matrix) split(parent partition, limit float64) partition {
	vote := func(ns float64) int {
		switch {
		case ns == 0:
			return 0
		case ns <= limit:
			return 3
		}
		return -2 // A disturbance makes a pair slower, so slowness is the weaker evidence.
	}
	label, votes := singles(len(parent)), make([]int, len(parent))
	for _, family := range parent.groups() {
		// favourite returns the label that rows, which share one, would best take.
		favourite := func(rows []int, merging bool) int {
			for _, i := range rows {
				for _, j := range family {
					votes[label[j]] += vote(m.NS[i][j])
				}
			}
			best := label[rows[0]]
			if merging {
				votes[best] = 0
			}
			for _, j := range family {
				if votes[label[j]] > votes[best] {
					best = label[j]
				}
			}
			clear(votes)
			return best
		}
		// Every change gains votes, so this ends.
		for changed := true; changed; {
			changed = false
			members := map[int][]int{}
			for k, row := range family {
				best := favourite(family[k:k+1], false)
				changed, label[row] = changed || best != label[row], best
				members[best] = append(members[best], row)
			}
			for _, own := range slices.Sorted(maps.Keys(members)) {
				if best := favourite(members[own], true); best != own {
					for _, row := range members[own] {
						label[row] = best
					}
					changed, members[best] = true, append(members[best], members[own]...)
				}
			}
		}
	}
	return partitionBy(len(label), func(row int) int { return label[row] })
}
