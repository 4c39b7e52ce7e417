package machine

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/internal/sys"
)

// nodes returns the NUMA nodes and the node of each online CPU. It trusts the
// nodes' own sets: the links in the CPUs' directories can dangle or disagree.
func (r *reader) nodes() ([]Node, map[int]int) {
	ids := r.Numbered(sys.NodeDir, "node")
	if len(ids) == 0 {
		return nil, nil
	}
	allowed := r.allowed("Mems_allowed_list", "mems")
	withMemory, _ := r.list(sys.NodeDir + "/has_memory")
	var nodes []Node
	var disputed []int
	owner := make(map[int]int, len(r.online))
	for _, id := range ids {
		dir := fmt.Sprintf("%s/node%d/", sys.NodeDir, id)
		node := Node{ID: id, Allowed: allowed == nil || has(allowed, id), Distances: distances(r.Text(dir+"distance"), len(ids))}
		if total := sys.ReadValue(r.Text(dir+"meminfo"), fmt.Sprintf("Node %d MemTotal", id)); total != "" {
			node.Memory = strings.Fields(total)[0] != "0"
		} else {
			node.Memory = len(withMemory) == 0 || has(withMemory, id)
		}
		nodes = append(nodes, node)
		cpus, _ := r.set(dir+"cpumap", dir+"cpulist")
		for _, cpu := range cpus {
			if _, claimed := owner[cpu]; !claimed {
				owner[cpu] = id
			} else if has(r.online, cpu) {
				disputed = append(disputed, cpu)
			}
		}
	}
	if len(disputed) > 0 {
		r.warnf("several NUMA nodes claim CPUs %s: taking the lowest", sys.FormatList(disputed))
	}
	var orphans []int
	for _, cpu := range r.online {
		if _, claimed := owner[cpu]; !claimed {
			owner[cpu] = -1
			orphans = append(orphans, cpu)
		}
	}
	if len(orphans) > 0 {
		r.warnf("no online NUMA node claims CPUs %s, so their memory cannot be placed near them", sys.FormatList(orphans))
	}
	return nodes, owner
}

// distances parses one row of the matrix, or gives nil unless it has a number
// for each node.
func distances(text string, nodes int) []int {
	var row []int
	for field := range strings.FieldsSeq(text) {
		distance, err := strconv.Atoi(field)
		if err != nil {
			return nil
		}
		row = append(row, distance)
	}
	if len(row) != nodes {
		return nil
	}
	return row
}
