package machine

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/testutil"
)

type (
	server = testutil.SysfsServer
	tree   = testutil.SysfsTree
)

const onlineFile = sys.CPUDir + "/online"

// outline gives a machine's main answers in a line.
func outline(m *Machine) string {
	var homes []int
	for _, c := range m.CPUs {
		homes = append(homes, m.HomeNode(c.ID))
	}
	return fmt.Sprintf("cpus %s, sockets %v, %d cores, nodes %v, memory %v, homes %v",
		sys.FormatList(m.IDs()), m.Sockets(), m.Cores(), m.cpuNodes(), m.MemoryNodes(), homes)
}

func TestAwkwardMachines(t *testing.T) {
	noNodes := func() tree { return server{Sockets: 2, Cores: 2, Threads: 1}.Tree() }
	twoNodes := func() tree { return server{Sockets: 2, Cores: 2, Threads: 1, Nodes: 1}.Tree() }
	const plain = "cpus 0-3, sockets [0 1], 4 cores, nodes [0 1], memory [0 1], homes [0 0 1 1]"
	for name, c := range map[string]struct {
		tree          tree
		want, warning string
	}{
		"core ids repeat across sockets": {tree: server{Sockets: 2, Cores: 4, Threads: 1, Nodes: 1}.Tree(),
			want: "cpus 0-7, sockets [0 1], 8 cores, nodes [0 1], memory [0 1], homes [0 0 0 0 1 1 1 1]"},
		"every other CPU online": {tree: server{Sockets: 2, Cores: 2, Threads: 2, Nodes: 1}.Tree().With(tree{onlineFile: "0,2,4,6"}),
			want: "cpus 0,2,4,6, sockets [0 1], 2 cores, nodes [0 1], memory [0 1], homes [0 1 0 1]"},
		"CPU 0 offline": {tree: twoNodes().With(tree{onlineFile: "1-3"}),
			want: "cpus 1-3, sockets [0 1], 3 cores, nodes [0 1], memory [0 1], homes [0 1 1]"},
		"offline by its own file": {tree: twoNodes().With(tree{onlineFile: "", sys.CPUFile(2, "online"): "0"}),
			want: "cpus 0-1,3, sockets [0 1], 3 cores, nodes [0 1], memory [0 1], homes [0 0 1]"},
		"sparse nodes": {tree: noNodes().Node(2, "0-1", true, "10 20").Node(250, "2-3", true, "20 10"),
			want: "cpus 0-3, sockets [0 1], 4 cores, nodes [2 250], memory [2 250], homes [2 2 250 250]"},
		"memory without CPUs": {tree: twoNodes().Node(2, "", true, ""),
			want: "cpus 0-3, sockets [0 1], 4 cores, nodes [0 1], memory [0 1 2], homes [0 0 1 1]"},
		"CPUs without memory": {tree: twoNodes().Node(1, "2-3", false, "21 10 12").Node(7, "", true, ""),
			want: "cpus 0-3, sockets [0 1], 4 cores, nodes [0 1], memory [0 7], homes [0 0 7 7]"},
		"no node directory": {tree: noNodes(),
			want: "cpus 0-3, sockets [0 1], 4 cores, nodes [0], memory [], homes [-1 -1 -1 -1]"},
		"several nodes to a socket": {tree: server{Sockets: 2, Cores: 2, Threads: 1, Nodes: 2}.Tree(),
			want: "cpus 0-3, sockets [0 1], 4 cores, nodes [0 1 2 3], memory [0 1 2 3], homes [0 1 2 3]"},
		"CPUs in no node": {tree: noNodes().Node(1, "2-3", true, ""), warning: "claims CPUs 0-1",
			want: "cpus 0-3, sockets [0 1], 4 cores, nodes [1], memory [1], homes [-1 -1 1 1]"},
		"CPUs in two nodes": {tree: twoNodes().Node(1, "0-3", true, ""), warning: "several NUMA nodes claim CPUs 0-1", want: plain},
		"no sysfs": {tree: tree{"proc/cpuinfo": "processor\t: 0\n\nprocessor\t: 1\n\nprocessor\t: 2"}, warning: "one flat socket",
			want: "cpus 0-2, sockets [0], 3 cores, nodes [0], memory [], homes [-1 -1 -1]"},
		"NUL, BOM and CRLF": {tree: twoNodes().With(tree{onlineFile: "\ufeff0-3\r", sys.NodeDir + "/node1/cpulist": "2-3\n\x00"}), want: plain},
		"a damaged list":    {tree: twoNodes().With(tree{onlineFile: "0-x"}), warning: "damaged", want: plain},
		"a mask outranks a list": {tree: twoNodes().With(tree{sys.NodeDir + "/node0/cpulist": "0-3", sys.NodeDir + "/node0/cpumap": "3"}),
			want: plain},
		"cgroup 2 cpuset, inherited": {tree: twoNodes().With(tree{"proc/self/cgroup": "0::/job/step", "proc/mounts": "none /cg cgroup2 rw 0 0",
			"cg/job/cpuset.cpus.effective": "2-3", "cg/job/cpuset.mems.effective": "0", "cg/cpuset.cpus.effective": "0-3"}),
			want: "cpus 2-3, sockets [1], 2 cores, nodes [1], memory [0], homes [0 0]"},
		"cgroup 1 cpuset": {tree: twoNodes().With(tree{"proc/self/cgroup": "4:cpuset:/job", "proc/mounts": "none /cg cgroup rw,cpuset 0 0",
			"cg/job/cpuset.cpus": "1-2"}),
			want: "cpus 1-2, sockets [0 1], 2 cores, nodes [0 1], memory [0 1], homes [0 1]"},
		"cpuset file system": {tree: twoNodes().With(tree{"proc/self/cpuset": "/job", "proc/mounts": "none /dev/cpuset cpuset rw 0 0",
			"dev/cpuset/job/cpus": "0,9", "dev/cpuset/job/mems": "1"}),
			want: "cpus 0, sockets [0], 1 cores, nodes [0], memory [1], homes [1]"},
	} {
		t.Run(name, func(t *testing.T) {
			m := read(t, c.tree.Write(t))
			equal(t, "machine", outline(m), c.want)
			if warnings := strings.Join(m.Warnings, "\n"); !strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") {
				t.Errorf("warnings %q, want %q", warnings, c.warning)
			}
			checkPlacements(t, m)
		})
	}
}

func TestMasksPast1024Bits(t *testing.T) {
	const cpus = 2048
	files := tree{}
	var halves [2][]int
	for cpu := range cpus {
		files[sys.CPUFile(cpu, "topology/core_cpus")] = testutil.Mask(cpus, cpu&^1, cpu|1)
		halves[cpu/1024] = append(halves[cpu/1024], cpu)
	}
	// Only the first CPU of a socket has its mask: to read each CPU's would be quadratic.
	for i, half := range halves {
		files[sys.CPUFile(half[0], "topology/package_cpus")] = testutil.Mask(cpus, half...)
		files[sys.CPUFile(half[1], "topology/package_cpus")] = "damaged, if it were read"
		files[fmt.Sprintf("%s/node%d/cpumap", sys.NodeDir, i)] = testutil.Mask(cpus, half...)
	}
	m := read(t, files.Write(t))
	last, _ := m.CPU(2047)
	equal(t, "last CPU", last, CPU{ID: 2047, Socket: 1, Core: 1023, Node: 1, Cache: -1})
	equal(t, "warnings", fmt.Sprint(m.Warnings), "[]")
	equal(t, "spread", fmt.Sprint(place(t, m, "spread", 4)), "[0 1024 2 1026]")
	checkPlacements(t, m)
}

func TestCoreKinds(t *testing.T) {
	capacities := tree{}
	for cpu, capacity := range []string{"446", "446", "1024", "997"} {
		capacities[sys.CPUFile(cpu, "cpu_capacity")] = capacity
	}
	for name, files := range map[string]tree{
		"Intel": {"sys/devices/cpu_atom/cpus": "0-1", "sys/devices/cpu_core/cpus": "2-3"}, "big.LITTLE": capacities,
	} {
		m := read(t, server{Sockets: 1, Cores: 4, Threads: 1}.Tree().With(files).Write(t))
		for _, placement := range []string{"compact", "cores", "spread"} {
			equal(t, name+" "+placement, fmt.Sprint(place(t, m, placement, 4)), "[2 3 0 1]")
		}
		equal(t, name+" boundaries", fmt.Sprint(m.Boundaries("cores")), "[{2 fast cores} {4 all cores}]")
		equal(t, name+" fast alone", m.MixesKinds([]int{2, 3}), false)
		equal(t, name+" both", m.MixesKinds([]int{2, 3, 0}), true)
	}
}

func TestArmModels(t *testing.T) {
	for want, files := range map[string]tree{
		"Arm Neoverse-N1":                 {sys.CPUFile(0, "regs/identification/midr_el1"): "0x00000000413fd0c1"},
		"Arm Cortex-A55 + Arm Cortex-A76": {"proc/cpuinfo": "CPU implementer\t: 0x41\nCPU part\t: 0xd05\n\nCPU implementer\t: 0x41\nCPU part\t: 0xd0b"},
		"Arm implementer 0x99 part 0x012": {"proc/cpuinfo": "CPU implementer\t: 0x99\nCPU part\t: 0x012"},
	} {
		equal(t, "model", read(t, files.Write(t)).Model, want)
	}
}

func TestEmptySysrootIsFlat(t *testing.T) {
	m := read(t, t.TempDir())
	if len(m.Sockets()) != 1 || !strings.Contains(strings.Join(m.Warnings, "\n"), "one flat socket") {
		t.Errorf("%s, warnings %q", outline(m), m.Warnings)
	}
}

func TestReadRefuses(t *testing.T) {
	for want, root := range map[string]string{
		"topo --capture":  filepath.Join(t.TempDir(), "absent"),
		"not a directory": filepath.Join(tree{"dump.tar": ""}.Write(t), "dump.tar"),
		"limit of 8192":   tree{onlineFile: "0-8192"}.Write(t),
		"allows none":     tree{onlineFile: "0-1", "sys/fs/cgroup/cpuset.cpus.effective": "5"}.Write(t),
	} {
		_, err := Read(root)
		failsWith(t, err, want)
	}
}

func failsWith(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}
