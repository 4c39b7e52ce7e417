package plan

import (
	"slices"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/results"
)

// mostCounts bounds the default worker counts of the largest machines.
const mostCounts = 28

// CPUBudget returns how many CPUs the machine's quota lets a sweep keep busy.
func CPUBudget(facts results.Machine) int {
	if facts.Quota == 0 {
		return facts.CPUs
	}
	return min(max(1, int(facts.Quota)), facts.CPUs)
}

// edges lists the worker counts after which the placements reach into a new part
// of the machine, the most telling first.
func edges(m *machine.Machine, places []string) []int {
	if len(places) == 0 {
		places = []string{defaultPlace}
	}
	counts := []int{m.Cores()}
	for _, b := range boundaries(m, places) {
		counts = append(counts, b.Workers)
	}
	for _, place := range places {
		order, _ := m.Place(place, min(len(m.CPUs), maxWorkers))
		reached := map[int]bool{}
		for i, id := range order {
			cpu, _ := m.CPU(id)
			if i > 0 && !reached[cpu.Node] {
				counts = append(counts, i)
			}
			reached[cpu.Node] = true
		}
	}
	return counts
}

// defaultCounts picks at most so many counts for a machine that can keep cpus
// busy. Each edge comes with the count just past it, where curves bend.
func defaultCounts(cpus, most int, edges []int) []int {
	const atLeast = 16
	wanted := []int{1, cpus, 3 * cpus}
	for _, edge := range edges {
		if edge <= cpus {
			wanted = append(wanted, edge, edge+1)
		}
	}
	wanted = append(wanted, max(3*cpus, atLeast), 2*cpus)
	for n := 2; n < max(cpus, atLeast); n *= 2 {
		// Next to another count, a power of two adds time and no knowledge.
		if !slices.ContainsFunc(wanted, func(m int) bool { return 8*m > 7*n-1 && 7*m < 8*n+1 }) {
			wanted = append(wanted, n)
		}
	}
	if cpus >= 8 {
		wanted = append(wanted, cpus*3/2, cpus*5/2)
	}
	var counts []int
	for _, n := range wanted {
		if n = min(n, maxWorkers); len(counts) < min(most, mostCounts) && !slices.Contains(counts, n) {
			counts = append(counts, n)
		}
	}
	slices.Sort(counts)
	return counts
}
