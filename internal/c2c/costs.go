package c2c

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/machine"
)

// Operations names what is timed, each on a 32-bit word.
var Operations = [...]string{"load", "store", "exchange", "add", "or", "cas", "failed-cas", "load-cas"}

// State says where a cache line is when an operation asks for it.
type State string

const (
	Own      State = "own"      // the timed CPU wrote it last
	Shared   State = "shared"   // another CPU wrote it, and both have read it since
	Modified State = "modified" // another CPU wrote it, and has the only copy
	Memory   State = "memory"   // no cache has it
)

// local is the distance of the timed CPU's own cache and memory.
const local = "local"

// Costs is the latency of each operation by the state of the line and its distance.
type Costs struct {
	// CPU is the one that is timed.
	CPU int
	// Rows runs from the nearest distance to the farthest.
	Rows []CostRow
	// Rounds is how many undisturbed rounds each row should get.
	Rounds int

	machine *machine.Machine
}

// CostRow is one state at one distance.
type CostRow struct {
	State    State
	Distance string
	// Partners are the CPUs that prepare the lines, one in each round. Own and Memory need none.
	Partners []int
	// Node holds the lines. It is -1 if that is unknown.
	Node int
	// NS has each operation's median over the rounds, unless Missing says why not.
	NS      [len(Operations)]analysis.Estimate
	Missing error

	rounds    [len(Operations)][]float64
	disturbed int
}

// PlanCosts lists what there is to measure on m. Distances follow its measured
// tiers, if it has any.
func PlanCosts(m *machine.Machine) *Costs {
	const rounds, mostPartners = 201, 8
	// With CPUs offline or left out, only some have a partner at every distance.
	var timed machine.CPU
	var tiers map[reach][]int
	for i, cpu := range m.CPUs {
		if found := reachesFrom(m, cpu); i == 0 || cmp.Or(timed.Kind-cpu.Kind, len(found)-len(tiers)) > 0 {
			timed, tiers = cpu, found
		}
	}
	home := m.HomeNode(timed.ID)
	c := &Costs{CPU: timed.ID, Rounds: rounds, machine: m, Rows: []CostRow{{State: Own, Distance: local, Node: home}, {State: Memory, Distance: local, Node: home}}}
	reaches := slices.SortedFunc(maps.Keys(tiers), func(a, b reach) int { return cmp.Or(a.level-b.level, a.numa-b.numa, a.kind-b.kind) })
	nodes := []int{home, -1}
	for _, r := range reaches {
		name, all := r.name(m, reaches), tiers[r]
		partners := make([]int, min(len(all), mostPartners))
		for i := range partners {
			partners[i] = all[i*len(all)/len(partners)]
		}
		c.Rows = append(c.Rows, CostRow{State: Shared, Distance: name, Partners: partners, Node: home}, CostRow{State: Modified, Distance: name, Partners: partners, Node: home})
		// A CPU whose node has no usable memory says nothing of the distance to any.
		if i := slices.IndexFunc(all, func(id int) bool {
			cpu, _ := m.CPU(id)
			return m.HomeNode(id) == cpu.Node && !slices.Contains(nodes, cpu.Node)
		}); i >= 0 {
			nodes = append(nodes, m.HomeNode(all[i]))
			c.Rows = append(c.Rows, CostRow{State: Memory, Distance: name, Node: m.HomeNode(all[i])})
		}
	}
	return c
}

// TimeLimit is when Measure stops repeating disturbed rounds.
func (c *Costs) TimeLimit() time.Duration {
	return min(time.Duration(len(c.Rows))*12*time.Second, 270*time.Second)
}

// reach is how far one CPU is from another.
type reach struct {
	// level indexes the measured tiers, or else distances.
	level int
	// numa is the firmware's distance between their nodes, which tells one hop from two.
	numa int
	// kind is that of the other CPU.
	kind int
}

// reachesFrom sorts the other CPUs by their distance from one.
func reachesFrom(m *machine.Machine, from machine.CPU) map[reach][]int {
	numa := map[int]int{}
	for _, node := range m.Nodes {
		if node.ID == from.Node {
			for i, d := range node.Distances {
				numa[m.Nodes[i].ID] = d
			}
		}
	}
	levels := map[int]int{}
	for level, tier := range slices.Backward(m.Tiers()) {
		for _, group := range tier.Groups {
			if slices.Contains(group, from.ID) {
				for _, id := range group {
					levels[id] = level
				}
			}
		}
	}
	found := map[reach][]int{}
	for _, cpu := range m.CPUs {
		level, measured := levels[cpu.ID]
		if !measured {
			level = distance(from, cpu)
		}
		if r := (reach{level, numa[cpu.Node], cpu.Kind}); cpu.ID != from.ID {
			found[r] = append(found[r], cpu.ID)
		}
	}
	return found
}

// name says as much as tells r from the others.
func (r reach) name(m *machine.Machine, all []reach) (name string) {
	if tiers := m.Tiers(); len(tiers) > 0 {
		name = fmt.Sprintf("%s (%.0f ns)", tiers[r.level].Name, tiers[r.level].NS)
	} else {
		name = distances[r.level]
	}
	if slices.ContainsFunc(all, func(other reach) bool { return other.level == r.level && other.numa != r.numa }) {
		name += fmt.Sprintf(" (NUMA %d)", r.numa)
	}
	if slices.ContainsFunc(all, func(other reach) bool { return other.kind < r.kind }) {
		name += fmt.Sprintf(" (core kind %d)", r.kind)
	}
	return name
}
