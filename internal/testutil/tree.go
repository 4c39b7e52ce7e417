package testutil

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/sys"
)

// SysfsTree is the sysfs of an imaginary machine. It maps the names of files to their text.
type SysfsTree map[string]string

// SysfsServer describes a regular machine, numbered as Intel's are: one thread of
// every core, socket by socket, and then the siblings. Core ids start again on
// each socket.
type SysfsServer struct {
	Sockets, Cores, Threads int
	// Nodes and Caches are counted in each socket, and divide Cores. Either may be zero.
	Nodes, Caches int
}

// Tree returns the server's files.
func (s SysfsServer) Tree() SysfsTree {
	cores := s.Sockets * s.Cores
	// span lists the CPUs of the aligned run of size cores that holds core.
	span := func(core, size int) string {
		var ranges []string
		for thread := range s.Threads {
			first := thread*cores + core/size*size
			ranges = append(ranges, fmt.Sprintf("%d-%d", first, first+size-1))
		}
		return strings.Join(ranges, ",")
	}
	tree := SysfsTree{sys.CPUDir + "/online": span(0, cores)}
	for cpu := range cores * s.Threads {
		core := cpu % cores
		tree[sys.CPUFile(cpu, "topology/physical_package_id")] = fmt.Sprint(core / s.Cores)
		tree[sys.CPUFile(cpu, "topology/core_id")] = fmt.Sprint(core % s.Cores)
		tree[sys.CPUFile(cpu, "topology/thread_siblings_list")] = span(core, 1)
		if s.Caches > 0 {
			tree[sys.CPUFile(cpu, "cache/index3/level")] = "3"
			tree[sys.CPUFile(cpu, "cache/index3/shared_cpu_list")] = span(core, s.Cores/s.Caches)
		}
	}
	for node := range s.Sockets * s.Nodes {
		tree.Node(node, span(node*s.Cores/s.Nodes, s.Cores/s.Nodes), true, "")
	}
	return tree
}

// Node adds or replaces a NUMA node.
func (t SysfsTree) Node(id int, cpus string, memory bool, distances string) SysfsTree {
	dir, size := fmt.Sprintf("%s/node%d/", sys.NodeDir, id), 0
	if memory {
		size = 1 << 20
	}
	t[dir+"cpulist"], t[dir+"distance"] = cpus, distances
	t[dir+"meminfo"] = fmt.Sprintf("\nNode %d MemTotal:  %d kB", id, size)
	return t
}

// With adds or replaces files.
func (t SysfsTree) With(files SysfsTree) SysfsTree {
	maps.Copy(t, files)
	return t
}

// Write saves the tree in a directory that lasts for the test.
func (t SysfsTree) Write(tb testing.TB) string {
	tb.Helper()
	root := tb.TempDir()
	t.WriteIn(tb, root)
	return root
}

// WriteIn saves the tree under root.
func (t SysfsTree) WriteIn(tb testing.TB, root string) {
	tb.Helper()
	for name, text := range t {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text+"\n"), 0o666); err != nil {
			tb.Fatal(err)
		}
	}
}

// Mask writes a set in the kernel's mask syntax, size bits long.
func Mask(size int, ids ...int) string {
	words := make([]uint32, (size+31)/32)
	for _, id := range ids {
		words[len(words)-1-id/32] |= 1 << (id % 32)
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprintf("%08x", words), "[]"), " ", ",")
}
