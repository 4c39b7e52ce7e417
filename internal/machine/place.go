package machine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/text"
)

// maxWorkers is the most workers that can be placed.
const maxWorkers = 8192

// placements returns the names that [Machine.Place] accepts.
func placements() []string { return []string{"compact", "cores", "spread", "none"} }

// Place returns the CPU of each worker. Past one worker to a CPU the order
// starts again. Faster cores come before slower ones.
//
//   - "compact" fills sibling threads, then a cache group, a node, a socket.
//   - "cores" takes one thread of each core, socket by socket, then the siblings.
//   - "spread" deals cores to the sockets in turn, then the siblings.
//   - "none" leaves the choice to the kernel, and gives nil.
//
// After [Machine.WithTiers], the largest measured groups stand for the sockets.
func (m *Machine) Place(placement string, workers int) ([]int, error) {
	if !slices.Contains(placements(), placement) {
		return nil, fmt.Errorf("unknown placement %q; choose from %s", placement, strings.Join(placements(), ", "))
	}
	if workers < 1 || workers > maxWorkers {
		return nil, fmt.Errorf("cannot place %d workers; choose from 1 to %d", workers, maxWorkers)
	}
	if placement == "none" {
		return nil, nil
	}
	order := m.order(placement)
	ids := make([]int, workers)
	for i := range ids {
		ids[i] = order[i%len(order)].ID
	}
	return ids, nil
}

// kernelOrder keeps together the CPUs that the kernel says are neighbours.
func (m *Machine) kernelOrder() []CPU {
	order := slices.Clone(m.CPUs)
	slices.SortStableFunc(order, func(a, b CPU) int {
		return cmp.Or(a.Kind-b.Kind, a.Socket-b.Socket, a.Node-b.Node, a.Cache-b.Cache, a.Core-b.Core)
	})
	return order
}

// ranks gives each CPU's rank among those before it in order that have its key.
func ranks[Key comparable](order []CPU, key func(CPU) Key) map[int]int {
	rank, seen := map[int]int{}, map[Key]int{}
	for _, c := range order {
		rank[c.ID] = seen[key(c)]
		seen[key(c)]++
	}
	return rank
}

func (m *Machine) order(placement string) []CPU {
	order, core, largest := m.kernelOrder(), m.placedCores(), socketOf
	if len(m.tiers) > 0 {
		sortBy := func(group func(CPU) int) {
			slices.SortStableFunc(order, func(a, b CPU) int { return cmp.Or(a.Kind-b.Kind, group(a)-group(b)) })
		}
		first := map[int]int{}
		for i, c := range slices.Backward(order) {
			first[core(c)] = i
		}
		sortBy(func(c CPU) int { return first[core(c)] })
		for _, l := range m.measuredLevels() {
			sortBy(l.group)
			largest = l.group
		}
	}
	if placement == "compact" {
		return order
	}
	// A CPU's thread is its place within its core, and its rank is its place among
	// the like threads of its largest group. Groups with one rank alternate
	// between the sockets.
	thread := ranks(order, core)
	var rank, lap map[int]int
	if placement == "spread" {
		rank = ranks(order, func(c CPU) [3]int { return [3]int{thread[c.ID], c.Kind, largest(c)} })
		lap = ranks(order, func(c CPU) [4]int { return [4]int{thread[c.ID], c.Kind, rank[c.ID], c.Socket} })
	}
	slices.SortStableFunc(order, func(a, b CPU) int {
		return cmp.Or(thread[a.ID]-thread[b.ID], a.Kind-b.Kind, rank[a.ID]-rank[b.ID], lap[a.ID]-lap[b.ID])
	})
	return order
}

// Boundary is a worker count at which a placement has just filled a part of
// the machine.
type Boundary struct {
	Workers int
	// Name is the part, such as "cache group", "2 sockets" or "all threads".
	Name string
}

// Boundaries returns a placement's boundaries in ascending order. Where several
// fall on one count, the largest part names it. The last is every usable CPU.
func (m *Machine) Boundaries(placement string) []Boundary {
	names := map[int]string{}
	order, cores := m.order(placement), len(distinct(m.CPUs, m.placedCores()))
	switch placement {
	case "compact":
		m.nameParts(names, order)
	case "cores":
		m.nameParts(names, order[:cores])
	case "spread":
		largest, name := socketOf, "1 per socket"
		if levels := m.measuredLevels(); len(levels) > 0 {
			largest, name = levels[len(levels)-1].group, "1 per"+strings.TrimPrefix(levels[len(levels)-1].label(1), "1")
		}
		if n := len(distinct(order, largest)); n > 1 && len(distinct(order[:n], largest)) == n {
			names[n] = name
		}
	}
	names[len(m.CPUs)] = "all threads"
	if placement != "compact" || cores == len(m.CPUs) {
		names[cores] = "all cores"
	}
	var boundaries []Boundary
	for _, workers := range slices.Sorted(maps.Keys(names)) {
		boundaries = append(boundaries, Boundary{workers, names[workers]})
	}
	return boundaries
}

// mostEdges is how many of the largest measured groups a curve has room to mark.
const mostEdges = 4

// nameParts names the counts at which order finishes its fastest cores, each of
// its largest groups, and the first group of each smaller size.
func (m *Machine) nameParts(names map[int]string, order []CPU) {
	nameFirst := func(name string, group func(CPU) int) {
		if n := filled(order, group)[1]; n > 1 && group(order[0]) >= 0 {
			names[n] = name
		}
	}
	if len(m.tiers) == 0 {
		nameFirst("cache group", cacheOf)
		nameFirst("1 node", nodeOf)
		nameFirst("fast cores", kindOf)
		for sockets, n := range filled(order, socketOf) {
			names[n] = text.Count(sockets, "socket")
		}
		return
	}
	nameFirst("fast cores", kindOf)
	levels := m.measuredLevels()
	for i, l := range levels {
		nameFirst(l.label(1), l.group)
		if i < len(levels)-1 {
			continue
		}
		// Sockets may be no measurable step. They are kept where they end with a group.
		edges := filled(order, l.group)
		for sockets, n := range filled(order, socketOf) {
			if slices.Contains(slices.Collect(maps.Values(edges)), n) {
				names[n] = text.Count(sockets, "socket")
			}
		}
		for groups, n := range edges {
			if groups <= 2 || len(edges) <= mostEdges {
				names[n] = l.label(groups)
			}
		}
	}
}

// filled maps a number of groups to the length of the prefix of order that is
// exactly that many whole groups, where there is such a prefix.
func filled(order []CPU, group func(CPU) int) map[int]int {
	end := map[int]int{}
	for i, c := range order {
		end[group(c)] = i + 1
	}
	lengths := map[int]int{}
	groups, reach := 0, 0
	for i, c := range order {
		reach = max(reach, end[group(c)])
		if end[group(c)] == i+1 {
			groups++
		}
		if reach == i+1 {
			lengths[groups] = i + 1
		}
	}
	return lengths
}
