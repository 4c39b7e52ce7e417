package machine

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// Describe returns the class and the settings of m, which was read from
// sysroot. It holds no host or user name.
func Describe(sysroot string, m *Machine) results.Machine {
	root := sys.Root(sysroot)
	cpuinfo := root.Text("proc/cpuinfo")
	d := results.Machine{
		OS: "linux", Arch: m.Arch, Model: m.Model, Design: m.Design,
		CPUs: len(m.CPUs), Cores: m.Cores(), Sockets: len(m.Sockets()), Nodes: len(m.cpuNodes()), NodeCPUs: nodeCPUs(m),
		TotalCPUs: m.OnlineCPUs, TotalSockets: m.OnlineSockets, Isolated: sys.FormatList(m.Isolated),

		Kernel:         root.Text("proc/sys/kernel/osrelease"),
		Microcode:      sys.ReadValue(cpuinfo, "microcode"),
		Governor:       governors(root, m),
		Boost:          boost(root),
		SMT:            onOff(root.Text(sys.CPUDir + "/smt/active")),
		NUMABalancing:  onOff(root.Text("proc/sys/kernel/numa_balancing")),
		Virtualization: virtualization(root, cpuinfo),
		ClockSource:    root.Text(clockDir + "current_clocksource"),
		Quota:          quota(root),
		QuotaUnknown:   root.CgroupHidden("cpu"),
		ThreadLimit:    threadLimit(root),
	}
	if root.Live() {
		d.OS = runtime.GOOS
		d.JobCPUs, d.ReservedCPUs = slurmShare(slurmNode(), os.Getenv("SLURM_CPUS_ON_NODE"), d.TotalCPUs)
	}
	for _, cpu := range m.CPUs {
		if cpu.Kind > 0 {
			d.SlowCPUs++
		}
		if slices.Contains(m.Isolated, cpu.ID) {
			d.IsolatedCPUs++
		}
	}
	for _, tier := range m.Tiers() {
		d.Tiers = append(d.Tiers, results.Tier(tier))
	}
	if d.SMT == "" && d.Cores < d.CPUs {
		d.SMT = "on"
	}
	d.Load = otherLoad(root)
	d.Class = class(d)
	if former := formerClass(root, m, d); former != d.Class {
		d.FormerClass = former
	}
	return d
}

// Using says how much of the machine m is: "using 1 of 384 CPUs, 1 of 2 sockets".
func Using(m results.Machine) string {
	return "using " + share(m.CPUs, m.TotalCPUs, "CPU") + ", " + share(m.Sockets, m.TotalSockets, "socket")
}

func share(part, whole int, noun string) string {
	return fmt.Sprintf("%d of %s", part, text.Count(max(part, whole), noun))
}

// Whole returns nil only if m is every online CPU, less those that Slurm keeps
// from all jobs, with no quota below that.
func Whole(m results.Machine) error {
	offered := m.TotalCPUs - m.ReservedCPUs
	if m.JobCPUs > 0 && m.JobCPUs < offered {
		return fmt.Errorf("this is not the whole machine: Slurm gave the job %s, and other jobs may have the rest; ask for --exclusive", share(m.JobCPUs, offered, "CPU"))
	}
	if m.CPUs < offered {
		remedy := "drop --cpus, --sockets, taskset or the container's cpuset, or under Slurm ask for --exclusive"
		if m.Isolated != "" {
			remedy = "CPUs " + m.Isolated + " are isolated, so start the program with: " + tasksetAll
		}
		return fmt.Errorf("this is not the whole machine: %s; %s", Using(m), remedy)
	}
	if underQuota(m) {
		return fmt.Errorf("this is not the whole machine: the cgroup's quota is %.3g of its %s; lift the CPU limit", m.Quota, text.Count(m.CPUs, "CPU"))
	}
	return nil
}

func underQuota(m results.Machine) bool { return m.Quota > 0 && m.Quota < float64(m.CPUs) }

// nodeCPUs counts the usable CPUs of each node that has some.
func nodeCPUs(m *Machine) []int {
	counts := map[int]int{}
	for _, cpu := range m.CPUs {
		counts[cpu.Node]++
	}
	var list []int
	for _, node := range m.cpuNodes() {
		list = append(list, counts[node])
	}
	return list
}

const (
	clockDir     = "sys/devices/system/clocksource/clocksource0/"
	noTurboFile  = sys.CPUDir + "/intel_pstate/no_turbo"
	boostFile    = sys.CPUDir + "/cpufreq/boost"
	vendorFile   = "sys/class/dmi/id/sys_vendor"
	productFile  = "sys/class/dmi/id/product_name"
	xenFile      = "sys/hypervisor/type"
	governorFile = "cpufreq/scaling_governor"
)

func governors(root sys.Root, m *Machine) string {
	names := map[string]bool{}
	for _, cpu := range m.CPUs {
		if name := root.Text(sys.CPUFile(cpu.ID, governorFile)); name != "" {
			names[name] = true
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(names)), ",")
}

func boost(root sys.Root) string {
	return cmp.Or(map[string]string{"0": "on", "1": "off"}[root.Text(noTurboFile)], onOff(root.Text(boostFile)))
}

func onOff(flag string) string {
	switch flag {
	case "":
		return ""
	case "0":
		return "off"
	}
	return "on"
}

// virtualization names the hypervisor, or is "none" or, where that cannot be told, "".
func virtualization(root sys.Root, cpuinfo string) string {
	flags := strings.Fields(sys.ReadValue(cpuinfo, "flags"))
	if len(flags) > 0 && !slices.Contains(flags, "hypervisor") {
		return "none"
	}
	clues := strings.ToLower(root.Text(xenFile) + " " + root.Text(clockDir+"available_clocksource") + " " +
		root.Text(vendorFile) + " " + root.Text(productFile))
	for _, name := range []string{"xen", "kvm", "vmware", "hyperv", "virtualbox", "qemu"} {
		if strings.Contains(clues, name) {
			return name
		}
	}
	// Arm has no flag for a guest, so the clouds' own names have to do.
	cloud := strings.Contains(clues, "amazon ec2") && !strings.Contains(clues, ".metal") ||
		strings.Contains(clues, "google compute engine") || strings.Contains(clues, "virtual machine")
	if len(flags) > 0 || cloud {
		return "hypervisor"
	}
	return ""
}

// threadCounts returns how many threads are runnable, and how many exist.
func threadCounts(root sys.Root) (runnable, all int64) {
	if fields := strings.Fields(root.Text("proc/loadavg")); len(fields) >= 4 {
		running, total, _ := strings.Cut(fields[3], "/")
		runnable, _ = strconv.ParseInt(running, 10, 64)
		all, _ = strconv.ParseInt(total, 10, 64)
	}
	return runnable, all
}

// otherLoad returns how many threads besides the caller are running now. The
// kernel's load average would still count the build, or the sweep before.
func otherLoad(root sys.Root) float64 {
	// The least of several looks, since this program's runtime and its pipeline
	// run now and then too.
	least, _ := threadCounts(root)
	for looks := 1; looks < 25 && least > 1 && root.Live(); looks++ {
		time.Sleep(2 * time.Millisecond)
		runnable, _ := threadCounts(root)
		least = min(least, runnable)
	}
	return float64(max(0, least-1))
}
