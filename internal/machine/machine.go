package machine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/atomstress/atomstress/internal/sys"
)

// [Read] gives only what the process may use. Sockets, cache groups and cores
// are numbered from zero across the whole machine, because the kernel's own ids
// may be huge, repeated or missing; CPUs and nodes keep the kernel's numbers.

// Machine is the usable part of a computer.
type Machine struct {
	// Arch is the architecture as Go names it, and Model the processor's name.
	// Either is empty if a saved machine does not tell.
	Arch, Model string
	// Design tells apart processors that give the same Model, as they do under a
	// hypervisor: "f25m1" is x86 family 25, model 1. It is empty if unknown.
	Design string
	// CPUs holds the usable CPUs by ascending ID. There is at least one.
	CPUs []CPU
	// Nodes holds every NUMA node by ascending ID, with or without CPUs.
	// It is empty if the kernel knows of none.
	Nodes []Node
	// OnlineCPUs and OnlineSockets count the whole machine, usable or not.
	OnlineCPUs, OnlineSockets int
	// Isolated holds, usable or not, the online CPUs among which the kernel does
	// not balance threads. A process has them only if it is put there.
	Isolated []int
	// Warnings says, in sentences, what had to be guessed.
	Warnings []string

	tiers []Tier
}

// CPU is one hardware thread.
type CPU struct {
	ID, Socket, Core int
	// Node is -1 for a CPU that no node claims, and 0 on a kernel without NUMA.
	Node int
	// Cache numbers the group that shares a last-level cache, or is -1 if unknown.
	Cache int
	// Kind is 0 for the fastest cores, and counts up for each slower design.
	Kind int
}

// Node is one NUMA node.
type Node struct {
	ID int
	// Memory reports whether the node has any, and Allowed whether the
	// process's cpuset lets it allocate there.
	Memory, Allowed bool
	// Distances follows the order of [Machine.Nodes]. It is nil if unknown.
	// A node's distance to itself is 10.
	Distances []int
}

// CPU returns the CPU with an id, and whether it is usable.
func (m *Machine) CPU(id int) (CPU, bool) {
	i, ok := slices.BinarySearchFunc(m.CPUs, id, func(c CPU, id int) int { return cmp.Compare(c.ID, id) })
	if !ok {
		return CPU{}, false
	}
	return m.CPUs[i], true
}

// IDs returns the ids of the usable CPUs in ascending order.
func (m *Machine) IDs() []int { return distinct(m.CPUs, idOf) }

// Sockets returns the sockets that have a usable CPU, in ascending order.
func (m *Machine) Sockets() []int { return distinct(m.CPUs, socketOf) }

// Cores counts the cores that have a usable CPU.
func (m *Machine) Cores() int { return len(distinct(m.CPUs, coreOf)) }

// cpuNodes returns the nodes that have a usable CPU, in ascending order.
func (m *Machine) cpuNodes() []int { return distinct(m.CPUs, nodeOf) }

// MemoryNodes returns the nodes on which the process can allocate, in ascending order.
func (m *Machine) MemoryNodes() []int {
	var ids []int
	for _, node := range m.Nodes {
		if node.Memory && node.Allowed {
			ids = append(ids, node.ID)
		}
	}
	return ids
}

// HomeNode returns where a CPU's memory belongs: its own node, or else the
// nearest of [Machine.MemoryNodes]. It returns -1 if that is unknown.
func (m *Machine) HomeNode(cpu int) int {
	c, usable := m.CPU(cpu)
	i, listed := slices.BinarySearchFunc(m.Nodes, c.Node, func(n Node, id int) int { return cmp.Compare(n.ID, id) })
	if !usable || !listed {
		return -1
	}
	own := m.Nodes[i]
	if own.Memory && own.Allowed {
		return own.ID
	}
	home, nearest := -1, 0
	for j, distance := range own.Distances {
		if node := m.Nodes[j]; node.Memory && node.Allowed && (home < 0 || distance < nearest) {
			home, nearest = node.ID, distance
		}
	}
	if only := m.MemoryNodes(); len(only) == 1 {
		return only[0]
	}
	return home
}

// MixesKinds reports whether cpus holds both faster and slower cores.
func (m *Machine) MixesKinds(cpus []int) bool {
	kinds := map[int]bool{}
	for _, id := range cpus {
		if c, ok := m.CPU(id); ok {
			kinds[c.Kind] = true
		}
	}
	return len(kinds) > 1
}

// Restrict returns the part of m that is in both a list of CPUs and a list of
// sockets, such as "0-3,8" or "0-15:2". An empty list means all. To name a CPU or a socket
// that is not usable is an error.
func (m *Machine) Restrict(cpus, sockets string) (*Machine, error) {
	ids, err := choose("CPU", cpus, m.IDs())
	if slices.ContainsFunc(ids, func(id int) bool { _, usable := m.CPU(id); return !usable && has(m.Isolated, id) }) {
		return nil, fmt.Errorf("%w; CPUs %s are isolated, so start the program with: taskset -c %s", err, sys.FormatList(m.Isolated), sys.FormatList(ids))
	}
	if err != nil {
		return nil, err
	}
	chosenSockets, err := choose("socket", sockets, m.Sockets())
	if err != nil {
		return nil, err
	}
	part := *m
	part.CPUs = slices.DeleteFunc(slices.Clone(m.CPUs), func(c CPU) bool { return !has(ids, c.ID) || !has(chosenSockets, c.Socket) })
	if len(part.CPUs) == 0 {
		return nil, fmt.Errorf("none of CPUs %s is on socket %s; give only one of the two lists", cpus, sockets)
	}
	return &part, nil
}

// choose returns the members of a list even if it refuses some.
func choose(what, list string, usable []int) ([]int, error) {
	ids, err := sys.ParseList(list)
	if err != nil {
		return nil, fmt.Errorf("bad %s list: %w", what, err)
	}
	if len(ids) == 0 {
		return usable, nil
	}
	if refused := slices.DeleteFunc(slices.Clone(ids), func(id int) bool { return has(usable, id) }); len(refused) > 0 {
		return ids, fmt.Errorf("%s %s is absent, offline, or not allowed by this process's affinity mask or cpuset; choose from %s",
			what, sys.FormatList(refused), sys.FormatList(usable))
	}
	return ids, nil
}

func idOf(c CPU) int     { return c.ID }
func socketOf(c CPU) int { return c.Socket }
func coreOf(c CPU) int   { return c.Core }
func nodeOf(c CPU) int   { return c.Node }
func cacheOf(c CPU) int  { return c.Cache }
func kindOf(c CPU) int   { return c.Kind }

// distinct returns the known values of a field in ascending order.
func distinct(cpus []CPU, field func(CPU) int) []int {
	values := make([]int, 0, len(cpus))
	for _, c := range cpus {
		if value := field(c); value >= 0 {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// has reports whether an ascending list holds id.
func has(ids []int, id int) bool {
	_, found := slices.BinarySearch(ids, id)
	return found
}
