package machine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/results"
)

func TestClassTellsDesignsApartAndMeetsItsFormerName(t *testing.T) {
	epyc := func(family int) results.Machine {
		return describe(t, tuned().With(settingsTree{"proc/cpuinfo": fmt.Sprintf("vendor_id : AuthenticAMD\ncpu family : %d\nmodel : 1\nmodel name : AMD EPYC", family)}))
	}
	milan, turin, stored := epyc(25), epyc(26), results.Machine{Class: "amd64-amd-epyc-2s-2n-8cpu"}
	if milan.Class != "amd64-amd-epyc-f25m1-2s-2n-8cpu" || milan.SameClass(turin) || !milan.SameClass(stored) || !stored.SameClass(milan) || milan.SameClass(results.Machine{}) {
		t.Errorf("%s, formerly %s, and %s", milan.Class, milan.FormerClass, turin.Class)
	}

	clusters := describe(t, tuned().With(settingsTree{"proc/cpuinfo": "CPU implementer : 0x41\nCPU part : 0xd0b", sys.CPUFile(0, "cache/index3/shared_cpu_list"): "0-7"}))
	if got := clusters.Class + " " + clusters.FormerClass; got != "arm64-arm-cortex-a76-1s-2n-8cpu arm64-arm-cortex-a76-2s-2n-8cpu" {
		t.Errorf("clusters: %s", got)
	}

	hybrid := func(cpus string) results.Machine {
		return describe(t, tuned().With(settingsTree{"sys/devices/cpu_core/cpus": "0-1", "sys/devices/cpu_atom/cpus": "2-7", "proc/self/status": "Cpus_allowed_list: " + cpus}))
	}
	if fast, slow := hybrid("0-1"), hybrid("2-3"); fast.Class == slow.Class {
		t.Errorf("fast and slow cores are both %s", fast.Class)
	}
}

func TestHiddenCgroupHasAnUnknownQuota(t *testing.T) {
	for name, files := range map[string]settingsTree{
		"another subtree":     {"proc/self/cgroup": "4:cpu:/b", "proc/self/mountinfo": "7 5 0:3 /a /cg ro - cgroup cgroup rw,cpu", "cg/cpu.cfs_quota_us": "-1"},
		"above the namespace": {"proc/self/cgroup": "0::/../b"},
		"no such directory":   {"proc/mounts": "none /cg cgroup2 rw 0 0", "cg/cpu.max": "max 100000"},
		"nothing mounted":     {"proc/mounts": "none / ext4 rw 0 0"},
		"the other version":   {"proc/self/cgroup": "4:cpu:/b\n0::/", "proc/mounts": "none /cg cgroup2 rw 0 0", "cg/cgroup.procs": ""},
	} {
		root, saved := tuned().With(files).Write(t), t.TempDir()
		if err := Capture(saved, root, readTree(t, root)); err != nil {
			t.Fatal(err)
		}
		for _, root := range []string{root, saved} {
			if warnings := fmt.Sprint(Warnings(Describe(root, readTree(t, root)))); !strings.Contains(warnings, "quota is unknown") {
				t.Errorf("%s: warnings %s", name, warnings)
			}
		}
	}
}

func TestIsolatedCPUs(t *testing.T) {
	files := tuned().With(settingsTree{sys.CPUDir + "/isolated": "2-7"})
	m := readTree(t, files.Write(t))
	if f := Isolation(describe(t, files)); f.Status != Note || Unpinned(m, m.IDs()) == "" || Unpinned(m, []int{0, 1}) != "" {
		t.Errorf("with them: %+v", f)
	}
	housekeeping := describe(t, files.With(settingsTree{"proc/self/status": "Cpus_allowed_list: 0-1"}))
	if f := Isolation(housekeeping); f.Status != Warn || !strings.Contains(f.Fix, "taskset -c 2-7") || !strings.Contains(fmt.Sprint(Whole(housekeeping)), "isolated") {
		t.Errorf("without them: %+v", f)
	}
}

func TestWholeUnderSlurm(t *testing.T) {
	for _, c := range []struct {
		node, given string
		usable      int
		whole       bool
	}{
		{"CPUEfctv=60 CPUTot=64", "60", 60, true},
		{"CPUTot=64 CoreSpecCount=2 CPUSpecList=30-31,62-63", "60", 60, true},
		{"CPUEfctv=30 CPUTot=32", "30", 60, true}, // It counts cores.
		{"CPUEfctv=60 CPUTot=64", "60", 58, false},
		{"CPUEfctv=64 CPUTot=64", "8", 64, false}, // Nothing confines the job.
		{"", "60", 60, false},
	} {
		m := results.Machine{CPUs: c.usable, TotalCPUs: 64}
		m.JobCPUs, m.ReservedCPUs = slurmShare(c.node, c.given, 64)
		if err := Whole(m); (err == nil) != c.whole {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestThreadLimitCountsTheUsersOtherThreads(t *testing.T) {
	for _, c := range []struct {
		self settingsTree
		want int
	}{
		{settingsTree{"proc/self/status": "Uid:\t1000\t0"}, 70},
		{settingsTree{"proc/self/status": "Uid:\t0\t0", "proc/self/uid_map": "0 0 4294967295"}, 100000},
		{settingsTree{"proc/self/status": "Uid:\t0\t0", "proc/self/uid_map": "0 1000 1"}, 50},
		{settingsTree{"proc/self/status": "Uid:\t1000\t0\nCapEff:\t1000000"}, 100000},
	} {
		files := tuned().With(c.self).With(settingsTree{"proc/self/limits": "Max processes  100  200  processes",
			"proc/7/status": "Uid:\t1000\t1000\nThreads:\t30", "proc/8/status": "Uid:\t0\t1000\nThreads:\t50"})
		if got := describe(t, files).ThreadLimit; got != c.want {
			t.Errorf("%q: room for %d, want %d", c.self, got, c.want)
		}
	}
}
