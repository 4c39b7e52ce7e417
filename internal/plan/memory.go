package plan

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/atomstress/atomstress/internal/machine"
)

const (
	memLocal      = "local"
	memRemote     = "remote"
	memInterleave = "interleave"
)

// SharedNodes returns the nodes that a --mem value stands for, when the first
// worker is on firstCPU. It returns none on a machine without known nodes.
func SharedNodes(m *machine.Machine, mem string, firstCPU int) ([]int, error) {
	home := m.HomeNode(firstCPU)
	switch mem {
	case "", memLocal:
		if home < 0 {
			return nil, nil
		}
		return []int{home}, nil
	case memInterleave:
		// Nodes without a CPU are often slow memory, or a GPU's.
		return homeNodes(m), nil
	case memRemote:
		for _, node := range slices.Backward(homeNodes(m)) {
			if node != home {
				return []int{node}, nil
			}
		}
		for _, node := range m.MemoryNodes() {
			if node != home {
				return []int{node}, nil
			}
		}
		return nil, errors.New("--mem remote needs a second memory node, and this machine offers none: use --mem local")
	}
	node, err := strconv.Atoi(mem)
	if err != nil || strconv.Itoa(node) != mem || !slices.Contains(m.MemoryNodes(), node) {
		return nil, fmt.Errorf("--mem %q: choose local, remote, interleave, or a node whose memory this process may use: %v", mem, m.MemoryNodes())
	}
	return []int{node}, nil
}

// homeNodes lists the nodes on which the usable CPUs keep their memory.
func homeNodes(m *machine.Machine) []int {
	var nodes []int
	for _, cpu := range m.CPUs {
		if node := m.HomeNode(cpu.ID); node >= 0 && !slices.Contains(nodes, node) {
			nodes = append(nodes, node)
		}
	}
	slices.Sort(nodes)
	return nodes
}
