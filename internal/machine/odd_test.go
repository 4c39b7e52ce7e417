package machine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/sys"
)

// each gives every CPU a file, whose text is one of values in turn.
func each(file string, values ...string) tree {
	files := tree{}
	for cpu, value := range values {
		files[sys.CPUFile(cpu, file)] = value
	}
	return files
}

func allowing(cpus string) tree { return tree{"proc/self/status": "Cpus_allowed_list:\t" + cpus} }

func TestOddMachines(t *testing.T) {
	four := func(sockets, nodes, caches int) tree {
		return server{Sockets: sockets, Cores: 4 / sockets, Threads: 1, Nodes: nodes, Caches: caches}.Tree()
	}
	const arch, top = "proc/sys/kernel/arch", "cpufreq/cpuinfo_max_freq"
	arm, x86 := tree{arch: "aarch64"}, tree{arch: "x86_64"}
	lxcfs := tree{"proc/mounts": "lxcfs /sys/devices/system/cpu/online fuse.lxcfs rw 0 0"}
	oneID := func() tree {
		return four(1, 0, 0).With(each("topology/core_siblings_list", "0-1", "0-1", "2-3", "2-3"))
	}
	for name, c := range map[string]struct {
		tree          tree
		want, warning string
	}{
		"isolated":             {four(1, 0, 0).With(tree{sys.CPUDir + "/isolated": "2-9"}).With(allowing("0-1")), "0-1 of 4, 1 sockets, isolated 2-3", ""},
		"isolated at boot":     {four(1, 0, 0).With(tree{"proc/cmdline": "ro isolcpus=nohz,domain,1-N:1/2 quiet"}), "0-3 of 4, 1 sockets, isolated 1,3", ""},
		"only from interrupts": {four(1, 0, 0).With(tree{"proc/cmdline": "isolcpus=managed_irq,1-3"}), "0-3 of 4, 1 sockets", ""},
		"isolated partition":   {four(1, 0, 0).With(tree{"sys/fs/cgroup/cpuset.cpus.isolated": "3"}), "0-3 of 4, 1 sockets, isolated 3", ""},

		"lxcfs counts from 0":   {four(2, 0, 0).With(tree{onlineFile: "0-1"}).With(allowing("1-2")), "1-2 of 4, 2 sockets", "lxcfs"},
		"lxcfs by its mount":    {four(2, 0, 0).With(tree{onlineFile: "2-3"}).With(allowing("2-3")).With(lxcfs), "2-3 of 4, 1 sockets", "lxcfs"},
		"lxcfs by a CPU's file": {four(2, 0, 0).With(tree{onlineFile: "2-3"}).With(allowing("2-3")).With(each("online", "1", "1")), "2-3 of 4, 1 sockets", "lxcfs"},
		"lxcfs hides the rest":  {four(1, 0, 0).With(tree{sys.CPUDir + "/present": "0-63"}).With(lxcfs), "0-3 of 64, 1 sockets", "lxcfs"},
		"lxcfs with every CPU":  {four(1, 0, 0).With(lxcfs), "0-3 of 4, 1 sockets", ""},
		"really offline":        {four(1, 0, 0).With(tree{onlineFile: "2-3"}).With(allowing("0-127")).With(each("online", "0", "0")), "2-3 of 2, 1 sockets", ""},

		"clusters in one cache": {four(2, 0, 1).With(arm).With(each("cache/index3/shared_cpu_list", "0-3")), "0-3 of 4, 1 sockets", "as clusters"},
		"clusters of two kinds": {four(2, 0, 0).With(arm).With(each("cpu_capacity", "400", "400", "1024", "1024")), "0-3 of 4, 1 sockets, slow 0-1", "as clusters"},
		"clusters on two chips": {four(4, 0, 1).With(arm).With(each("cache/index3/shared_cpu_list", "0-1", "0-1", "2-3", "2-3")), "0-3 of 4, 2 sockets", "as clusters"},
		"clusters or sockets":   {four(2, 0, 0).With(arm), "0-3 of 4, 2 sockets", "may be clusters"},
		"Arm sockets":           {four(2, 0, 1).With(arm), "0-3 of 4, 2 sockets", ""},

		"an id repeats":        {oneID().With(tree{"proc/cpuinfo": "arch : IA-64"}), "0-3 of 4, 2 sockets", "separate sockets"},
		"an id repeats on x86": {oneID().With(x86), "0-3 of 4, 1 sockets", "dies of one socket"},
		"dies that say so":     {oneID().With(each("topology/die_id", "0", "0", "1", "1")), "0-3 of 4, 1 sockets", ""},

		"slow by frequency":  {four(1, 0, 0).With(each(top, "5000", "4900", "3800", "3800")), "0-3 of 4, 1 sockets, slow 2-3", "frequency alone"},
		"and equal capacity": {four(1, 0, 0).With(each(top, "3000", "3000", "5000", "5000")).With(each("cpu_capacity", "1024", "1024", "1024", "1024")), "0-3 of 4, 1 sockets, slow 0-1", "frequency alone"},
		"ranked cores":       {four(1, 0, 0).With(each(top, "5000", "4800", "4600", "4400")), "0-3 of 4, 1 sockets", ""},
		"one favoured core":  {four(1, 0, 0).With(each(top, "3500", "4000", "3500", "3500")), "0-3 of 4, 1 sockets", "one kind"},
	} {
		m := read(t, c.tree.Write(t))
		got := fmt.Sprintf("%s of %d, %d sockets", sys.FormatList(m.IDs()), m.OnlineCPUs, len(m.Sockets()))
		if slow := where(m, kindOf, 1); slow != "" {
			got += ", slow " + slow
		}
		if m.Isolated != nil {
			got += ", isolated " + sys.FormatList(m.Isolated)
		}
		equal(t, name, got, c.want)
		if warnings := strings.Join(m.Warnings, "\n"); !strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") {
			t.Errorf("%s: warnings %q, want %q", name, warnings, c.warning)
		}
		checkPlacements(t, m)
		if name == "isolated" {
			_, err := m.Restrict("0-3:2", "")
			failsWith(t, err, "taskset -c 0,2")
		}
	}
}

func TestDesign(t *testing.T) {
	for cpuinfo, want := range map[string]string{
		"cpu family : 25\nmodel : 1\nmodel name : x\nstepping : 2": "f25m1",
		"cpu family : 6\nmodel : 85\nstepping : 4":                 "f6m85skx",
		"cpu family : 6\nmodel : 85\nstepping : 7":                 "f6m85clx",
		"CPU variant : 0x3\nCPU revision : 1":                      "r3p1",
		"revision : 2.0 (pvr 0080 0200)":                           "pvr0080",
		"model name : x":                                           "",
	} {
		equal(t, cpuinfo, design(cpuinfo), want)
	}
}

func TestPlacementFollowsMeasuredTiers(t *testing.T) {
	// A guest that is told of 8 plain cores. Its siblings are 4 apart, and its cache groups are the even and the odd.
	m := read(t, server{Sockets: 1, Cores: 8, Threads: 1, Caches: 1}.Tree().Write(t))
	tiers := []Tier{
		{"core", 8, [][]int{{0, 4}, {1, 5}, {2, 6}, {3, 7}}},
		{"group", 25, [][]int{{0, 2, 4, 6}, {1, 3, 5, 7}}},
		{"machine", 100, [][]int{m.IDs()}},
	}
	measured, err := m.WithTiers(tiers)
	if err != nil {
		t.Fatal(err)
	}
	for placement, want := range map[string]string{
		"compact": "[0 4 2 6 1 5 3 7] [{4 1 group (25 ns)} {8 all threads}]",
		"cores":   "[0 2 1 3 4 6 5 7] [{2 1 group (25 ns)} {4 all cores} {8 all threads}]",
		"spread":  "[0 1 2 3 4 5 6 7] [{2 1 per group (25 ns)} {4 all cores} {8 all threads}]",
	} {
		equal(t, placement, fmt.Sprint(place(t, measured, placement, 8), measured.Boundaries(placement)), want)
	}
	equal(t, "the machine itself", fmt.Sprint(place(t, m, "compact", 3)), "[0 1 2]")
	_, err = m.WithTiers([]Tier{{"machine", 1, [][]int{{0, 1, 2, 3}}}})
	failsWith(t, err, "leave out CPUs 4-7")
}

func TestSocketsOutliveTiersThatMissThem(t *testing.T) {
	m, err := read(t, server{Sockets: 2, Cores: 12, Threads: 1}.Tree().Write(t)).WithTiers([]Tier{{"cache group", 23, [][]int{
		{0, 1}, {2, 3}, {4, 5}, {6, 7}, {8, 9}, {10, 11}, {12, 13}, {14, 15}, {16, 17}, {18, 19}, {20, 21}, {22, 23}}}})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "boundaries", fmt.Sprint(m.Boundaries("cores")), "[{2 1 cache group (23 ns)} {4 2 cache groups (23 ns)} {12 1 socket} {24 all cores}]")
	equal(t, "spread", fmt.Sprint(place(t, m, "spread", 4)), "[0 12 2 14]")
}
