package c2c

import (
	"fmt"
	"math"
	"slices"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/results"
)

// FewestForGroups is how many CPUs it takes for one pair to be nearer than another.
const FewestForGroups = 3

// Map is a matrix and what it shows.
type Map struct {
	*Matrix
	// Tiers runs from the smallest groups to the whole machine. Each group lies
	// within one of the next tier.
	Tiers []Tier
	// Notes says, in sentences, what stands out and is no tier.
	Notes []string
	// Disagreements is where the tiers and sysfs differ.
	Disagreements []Disagreement

	// order holds the rows with each group in one piece, whether of a tier or not.
	order []int
}

// Tier is one level of groups. Its figures are over the measured pairs that
// share one of its groups and no smaller one.
type Tier struct {
	results.Tier
	// Guessed says that Name rests on the latency alone, not on sysfs.
	Guessed bool    `json:"name_guessed,omitempty"`
	Pairs   int     `json:"pairs"`
	Min     float64 `json:"min_ns"`
	Max     float64 `json:"max_ns"`

	rows partition
}

// Analyze finds the tiers from the latencies alone, and then holds them against
// sysfs if the matrix has it.
func (m *Matrix) Analyze() *Map {
	found := &Map{Matrix: m, order: singles(len(m.CPUs))}
	steps := found.levelLoners().steps()
	for _, p := range steps {
		slices.SortStableFunc(found.order, func(a, b int) int { return p[a] - p[b] })
	}
	tiers, partial := selectTiers(steps)
	below := singles(len(m.CPUs))
	for _, p := range tiers {
		// A step has a measured pair that joins two groups of the step below.
		times := m.times(func(i, j int) bool { return p[i] == p[j] && below[i] != below[j] })
		tier := Tier{Pairs: len(times), Min: tenths(slices.Min(times)), Max: tenths(slices.Max(times)), rows: p}
		tier.NS = tenths(median(times))
		for _, rows := range p.groups() {
			tier.Groups = append(tier.Groups, m.ids(rows))
		}
		slices.SortFunc(tier.Groups, slices.Compare)
		found.Tiers, below = append(found.Tiers, tier), p
	}
	for _, rows := range partial {
		found.notef("CPUs %s are nearer each other than like CPUs are elsewhere; that holds for too little of the machine to be a tier", sys.FormatList(m.ids(rows)))
	}
	found.compare()
	return found
}

func (m *Map) notef(format string, args ...any) {
	m.Notes = append(m.Notes, fmt.Sprintf(format, args...))
}

// selectTiers keeps the steps that describe the machine and not a corner of it.
// It also returns the large groups that only the other steps have.
func selectTiers(steps []partition) (tiers []partition, partial [][]int) {
	n := len(steps[0])
	// The size of each row's group in the last tier, and in the one before.
	last := singles(n).sizes()
	before := last
	for _, p := range steps {
		sizes := p.sizes()
		var grown []int
		for row := range n {
			if sizes[row] > last[row] {
				grown = append(grown, row)
			}
		}
		mostly := func(holds func(row int) bool) bool {
			return 3*len(slices.DeleteFunc(slices.Clone(grown), holds)) <= len(grown)
		}
		largest := p.groups()[p[slices.MaxFunc(grown, func(a, b int) int { return sizes[a] - sizes[b] })]]
		switch {
		// The last tier's slower groups, such as one slow pair of siblings.
		case len(largest) <= slices.Max(last) && mostly(func(row int) bool { return last[row] == before[row] }):
			tiers[len(tiers)-1], last = p, sizes
		// Two thirds of the machine, or else several groups of one kind of core.
		case 3*len(grown) >= 2*n, 4*len(grown) >= n && len(grown) > len(largest) && mostly(func(row int) bool { return last[row] == 1 }):
			tiers, before, last = append(tiers, p), last, sizes
		case 4*len(largest) >= n && !slices.ContainsFunc(partial, func(rows []int) bool { return slices.Equal(rows, largest) }):
			partial = append(partial, largest)
		}
	}
	return tiers, slices.DeleteFunc(partial, func(rows []int) bool {
		return slices.ContainsFunc(tiers, func(p partition) bool { return slices.Equal(p.groups()[p[rows[0]]], rows) })
	})
}

// levelLoners returns the matrix with the few CPUs that are slow to every other,
// near or far, scaled to the rest. One busy CPU would otherwise make a tier of
// all the others.
func (m *Map) levelLoners() *Matrix {
	const slower, fewestCPUs = 1.5, 5
	n := len(m.CPUs)
	// Each row's least latency and its quartiles.
	var profile [4][]float64
	for _, row := range m.NS {
		times := slices.DeleteFunc(slices.Clone(row), func(ns float64) bool { return ns == 0 })
		slices.Sort(times)
		for q := range profile {
			profile[q] = append(profile[q], times[len(times)*q/4])
		}
	}
	factors := map[int]float64{}
	var usual, ratios [len(profile)]float64
	for q := range profile {
		usual[q] = median(profile[q])
	}
	for row := range n {
		for q := range profile {
			ratios[q] = profile[q][row] / usual[q]
		}
		if slices.Min(ratios[:]) >= slower {
			factors[row] = median(ratios[:])
		}
	}
	if len(factors) == 0 || n < fewestCPUs || len(factors) > int(math.Ceil(strays*float64(n))) {
		return m.Matrix
	}
	levelled := newMatrix(m.CPUs)
	for i, row := range m.NS {
		for j, ns := range row {
			levelled.NS[i][j] = ns / max(1, factors[i], factors[j])
		}
		if factor, lone := factors[i]; lone {
			m.notef("CPU %d is about %.1f times slower to every other than is usual: it was disturbed or lies apart, so its group is uncertain", m.CPUs[i], factor)
		}
	}
	return levelled
}
