package machine

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

type settingsTree = testutil.SysfsTree

// tuned is a two-socket server of 8 CPUs with nothing wrong.
func tuned() settingsTree {
	return testutil.SysfsServer{Sockets: 2, Cores: 4, Threads: 1, Nodes: 1, Caches: 1}.Tree().With(settingsTree{
		"proc/cpuinfo":                   "vendor_id : GenuineIntel\nmodel name : Intel(R) Xeon(R) CPU  E7-8890 v3 @ 2.50GHz\nflags : fpu\nSerial : secret",
		"proc/loadavg":                   "0.02 0.5 0.5 1/300 999",
		"proc/stat":                      "cpu0 10 0 10 980 0 0 0 0 0 0",
		"proc/self/cgroup":               "0::/secret/job",
		"proc/sys/kernel/hostname":       "secret",
		"proc/sys/kernel/threads-max":    "100300",
		"proc/sys/kernel/numa_balancing": "0",
		clockDir + "current_clocksource": "tsc",
		sys.CPUDir + "/smt/active":       "0",
		sys.CPUFile(0, governorFile):     "performance",
		noTurboFile:                      "1",
	})
}

func readTree(t *testing.T, root string) *Machine {
	t.Helper()
	m, err := Read(root)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func describe(t *testing.T, files settingsTree) results.Machine {
	root := files.Write(t)
	return Describe(root, readTree(t, root))
}

func TestExamineFindsEachFaultAlone(t *testing.T) {
	for want, fault := range map[string]settingsTree{
		"": nil,
		"warning frequency governor: performance,powersave": {sys.CPUFile(5, governorFile): "powersave"},
		"note frequency boost: on":                          {noTurboFile: "0"},
		"note SMT: on":                                      {sys.CPUDir + "/smt/active": "1"},
		"warning CPU quota: 1 of 8 CPUs":                    {"sys/fs/cgroup/secret/job/cpu.max": "100000 100000"},
		"warning automatic NUMA balancing: on":              {"proc/sys/kernel/numa_balancing": "1"},
		"note virtualisation: kvm":                          {"proc/cpuinfo": "flags : fpu hypervisor", productFile: "KVM"},
		"warning clock source: hpet":                        {clockDir + "current_clocksource": "hpet"},
		"unknown clock source: ":                            {clockDir + "current_clocksource": ""},
		"warning thread limit: 20 more":                     {"sys/fs/cgroup/secret/pids.max": "30", "sys/fs/cgroup/secret/pids.current": "10"},
		"warning thread limit: 40 more":                     {"proc/self/limits": "Max processes   40   90   processes"},
		"warning other load: 3 running threads":             {"proc/loadavg": "3.50 1 1 4/300 999"},
		"warning throttling: 7 times so far":                {"sys/fs/cgroup/secret/cpu.stat": "nr_periods 9\nnr_throttled 7"},
		"warning stolen time: 10.00% since boot":            {"proc/stat": "cpu0 10 0 10 880 0 0 0 100 0 0"},
	} {
		root := tuned().With(fault).Write(t)
		findings, err := Examine(t.Context(), root, readTree(t, root))
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, f := range findings {
			if f.Status != OK {
				got += fmt.Sprintf("%s %s: %s", f.Status, f.Name, f.Value)
			}
			if f.Effect == "" || f.Fix == "" {
				t.Errorf("%s lacks an effect or a fix", f.Name)
			}
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestQuota(t *testing.T) {
	v1 := func(job string) settingsTree {
		return settingsTree{"proc/self/cgroup": "3:cpu,cpuacct:/job", "proc/mounts": "none /cg cgroup rw,cpu,cpuacct 0 0",
			"cg/cpu.cfs_quota_us": "-1", "cg/cpu.cfs_period_us": "100000", "cg/job/cpu.cfs_quota_us": job, "cg/job/cpu.cfs_period_us": "50000"}
	}
	v2 := func(parent, job string) settingsTree {
		return settingsTree{"sys/fs/cgroup/secret/cpu.max": parent, "sys/fs/cgroup/secret/job/cpu.max": job}
	}
	for _, c := range []struct {
		files settingsTree
		want  float64
		whole bool
	}{
		{v1("-1"), 0, true}, {v1("125000"), 2.5, false},
		{v2("max 100000", "max 100000"), 0, true}, {v2("800000 100000", "max 100000"), 8, true},
		{v2("100000 100000", "400000 100000"), 1, false}, {v2("400000 100000", "50000 100000"), 0.5, false},
		{v2("5 0", "junk"), 0, true},
	} {
		m := describe(t, tuned().With(c.files))
		if m.Quota != c.want || (Whole(m) == nil) != c.whole || (len(Warnings(m)) == 0) != c.whole {
			t.Errorf("%v: quota %v, Whole %v, warnings %q", c.files, m.Quota, Whole(m), Warnings(m))
		}
	}
}

func TestClassFollowsTheUsableCPUs(t *testing.T) {
	classes := map[string]string{}
	for _, cpus := range []string{"0-7", "0-3", "2-5", "1-4", "3-6"} {
		m := describe(t, tuned().With(settingsTree{"sys/fs/cgroup/cpuset.cpus.effective": cpus}))
		if other, seen := classes[m.Class]; seen {
			t.Errorf("CPUs %s and %s are both %s", cpus, other, m.Class)
		}
		classes[m.Class] = cpus
		if (Whole(m) == nil) != (cpus == "0-7") {
			t.Errorf("CPUs %s: Whole gives %v", cpus, Whole(m))
		}
		if want := "using 4 of 8 CPUs, 1 of 2 sockets"; cpus == "0-3" && Using(m) != want {
			t.Errorf("got %q, want %q", Using(m), want)
		}
	}
	if classes["amd64-intel-xeon-e7-8890-v3-2s-2n-8cpu"] != "0-7" {
		t.Errorf("classes %v", classes)
	}
	for model, want := range map[string]string{
		"Intel(R) Xeon(R) CPU @ 2.20GHz": "intel-xeon-2.20ghz", "AMD EPYC 7451 24-Core Processor": "amd-epyc-7451", "../<b>": "b", "": "unknown",
	} {
		if got := class(results.Machine{Model: model}); got != want+"-0s-0n-0cpu" {
			t.Errorf("%q gives %q", model, got)
		}
	}
}

func TestMeter(t *testing.T) {
	state := func(throttled, stolen0, stolen1 int, idle int) settingsTree {
		return settingsTree{"cg/cpu.stat": fmt.Sprint("nr_throttled ", throttled),
			"proc/stat": fmt.Sprintf("cpu 0 0 0 0 0 0 0 %d\ncpu0 0 0 0 %d 0 0 0 %d\ncpu1 0 0 0 %[2]d 0 0 0 %[4]d", stolen0+stolen1, idle, stolen0, stolen1)}
	}
	for _, c := range []struct {
		after settingsTree
		want  string
	}{
		{state(5, 50, 50, 10), ""},
		{state(6, 50, 50, 10), "throttled"},
		{state(5, 50, 51, 10), ""},
		{state(5, 50, 55, 10), "stolen time"},
		{state(5, 50, 55, 1000), ""},
		{state(5, 90, 50, 10), ""}, // CPU 0 is not watched.
	} {
		root := state(5, 50, 50, 0).Write(t)
		meter := newMeter(sys.Root(root), []string{"cg"}, []int{1})
		meter.Start()
		c.after.WriteIn(t, root)
		if got := strings.Join(meter.Doubts(), ","); got != c.want {
			t.Errorf("%q: got %q, want %q", c.after, got, c.want)
		}
	}
}

func TestCaptureReadsBackAndNamesNobody(t *testing.T) {
	limited := tuned().With(settingsTree{"sys/fs/cgroup/secret/cpu.max": "250000 100000", "sys/fs/cgroup/secret/cpuset.cpus.effective": "1-5",
		"sys/fs/cgroup/secret/cpuset.mems.effective": "1"}).Write(t)
	for _, root := range []string{limited, ""} {
		m, dir := readTree(t, root), filepath.Join(t.TempDir(), "saved")
		if err := Capture(dir, root, m); err != nil {
			t.Fatal(err)
		}
		saved := readTree(t, dir)
		saved.Warnings = m.Warnings // They hold paths.
		if !reflect.DeepEqual(saved, m) {
			t.Errorf("captured %+v, read back %+v", m, saved)
		}
		want, got := Describe(root, m), Describe(dir, saved)
		// The load is not saved, and a live machine's threads come and go.
		want.Load, want.OS = 0, "linux"
		if root == "" {
			want.ThreadLimit = got.ThreadLimit
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("captured %+v, read back %+v", want, got)
		}
		if err := Capture(dir, root, m); err == nil {
			t.Error("overwrote a capture")
		}
		err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if data, _ := os.ReadFile(path); strings.Contains(path+string(data), "secret") {
				t.Errorf("%s gives a name away", path)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
