package machine

import (
	"fmt"

	"github.com/atomstress/atomstress/internal/sys"
)

// partition divides the online CPUs into groups, numbered in the order of their
// lowest CPUs. It asks for the peers of only one CPU in each group, which keeps
// the work linear. A CPU whose peers are unknown gets -1.
func (r *reader) partition(peers func(cpu int) ([]int, bool)) map[int]int {
	groups := make(map[int]int, len(r.online))
	next := 0
	for _, cpu := range r.online {
		if _, done := groups[cpu]; done {
			continue
		}
		members, known := peers(cpu)
		if !known {
			groups[cpu] = -1
			continue
		}
		for _, member := range append(members, cpu) {
			if group, done := groups[member]; (!done || group < 0) && has(r.online, member) {
				groups[member] = next
			}
		}
		next++
	}
	return groups
}

// siblings reads a set from a CPU's topology directory, by its old name or its new.
func (r *reader) siblings(cpu int, names ...string) ([]int, bool) {
	for _, name := range names {
		mask := sys.CPUFile(cpu, "topology/"+name)
		if ids, ok := r.set(mask, mask+"_list"); ok {
			return ids, true
		}
	}
	return nil, false
}

// cores goes by sibling sets. Core ids repeat across sockets and even within
// one, and siblings may have different ids.
func (r *reader) cores() map[int]int {
	return r.partition(func(cpu int) ([]int, bool) {
		threads, _ := r.siblings(cpu, "thread_siblings", "core_cpus")
		return threads, true
	})
}

// caches groups CPUs by their highest level of data cache.
func (r *reader) caches() map[int]int {
	return r.partition(func(cpu int) ([]int, bool) {
		dir, level := r.lastCache(cpu)
		if level == 0 {
			return nil, false
		}
		return r.set(dir+"shared_cpu_map", dir+"shared_cpu_list")
	})
}

// lastCache returns the directory and the level of a CPU's highest data cache.
func (r *reader) lastCache(cpu int) (last string, highest int64) {
	for _, index := range r.Numbered(sys.CPUFile(cpu, "cache"), "index") {
		dir := sys.CPUFile(cpu, fmt.Sprintf("cache/index%d/", index))
		if level, _ := r.Int(dir + "level"); level > highest && r.Text(dir+"type") != "Instruction" {
			last, highest = dir, level
		}
	}
	return last, highest
}
