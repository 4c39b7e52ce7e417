package machine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// Status grades a [Finding].
type Status string

// A note is worth knowing when reading a result; a warning will distort one.
const (
	OK      Status = "ok"
	Note    Status = "note"
	Warn    Status = "warning"
	Unknown Status = "unknown"
)

// Finding is one setting, what it does to a measurement when it is wrong, and
// how to put it right.
type Finding struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Value  string `json:"value"`
	Effect string `json:"effect"`
	Fix    string `json:"fix"`
}

// grade gives a finding the status bad unless all is well or its value is unknown.
func grade(name, value string, well bool, bad Status, effect, fix string) Finding {
	f := Finding{name, bad, value, effect, fix}
	if value == "" {
		f.Status = Unknown
	} else if well {
		f.Status = OK
	}
	return f
}

// Warnings returns what a user should hear before a sweep on m.
func Warnings(m results.Machine) []string {
	return slices.Concat(RankedWarnings(m))
}

// RankedWarnings parts [Warnings] into those that take CPU time from the workers, and
// the rest.
func RankedWarnings(m results.Machine) (grave, lesser []string) {
	others := load(m)
	for _, f := range append(settings(m, ""), others) {
		switch warning := fmt.Sprintf("%s is %s: %s; atomstress doctor gives the fix", f.Name, f.Value, f.Effect); {
		case f.Status != Warn:
		case f.Name == others.Name || f.Name == quotaName:
			grave = append(grave, warning)
		default:
			lesser = append(lesser, warning)
		}
	}
	if m.QuotaUnknown && !underQuota(m) {
		lesser = append(lesser, "the CPU quota is unknown, because "+hiddenCgroup+": throttling would go unnoticed")
	}
	return grave, lesser
}

// watchTime is how long Examine watches a live machine.
const watchTime = 500 * time.Millisecond

// Examine grades everything that is known to disturb a measurement on m.
func Examine(ctx context.Context, sysroot string, m *Machine) ([]Finding, error) {
	root, described := sys.Root(sysroot), Describe(sysroot, m)
	meter := newMeter(root, root.Cgroups("cpu"), m.IDs())
	sinceBoot := meter.read()
	var recent counters
	if root.Live() {
		select {
		case <-time.After(watchTime):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		recent = meter.read().since(sinceBoot)
	}
	boostFix := "echo 0 | sudo tee /" + boostFile
	if root.Text(noTurboFile) != "" {
		boostFix = "echo 1 | sudo tee /" + noTurboFile
	}
	other := load(described)
	if root.Text("proc/loadavg") == "" {
		other.Status, other.Value = Unknown, ""
	}
	if recent.total > 0 {
		busy := float64(recent.total-recent.idle-recent.stolen) / float64(recent.total)
		other.Value += fmt.Sprintf(", and the usable CPUs are %.0f%% busy now", 100*busy)
		if busy > 0.1 {
			other.Status = Warn
		}
	}
	throttled, stolen := "", ""
	if sinceBoot.total > 0 && !described.QuotaUnknown || sinceBoot.throttled > 0 {
		throttled = text.Count(int(sinceBoot.throttled), "time") + " so far"
	}
	if sinceBoot.total > 0 {
		stolen = fmt.Sprintf("%.2f%% since boot", 100*float64(sinceBoot.stolen)/float64(sinceBoot.total))
	}
	return append(settings(described, boostFix), other,
		grade("throttling", throttled, sinceBoot.throttled == 0, Warn,
			"a throttled cgroup stops every worker at once; sweeps flag the series that it hits", quotaFix),
		grade("stolen time", stolen, !sinceBoot.robbed() && !recent.robbed(), Warn,
			"the hypervisor gives these CPUs to other guests, even while they hold a lock; sweeps flag the series that it hits",
			"move to a dedicated or bare-metal instance; watch the st column of: vmstat 1"),
	), nil
}

const hiddenCgroup = "no mount shows this process's cgroup"

const quotaName = "CPU quota"

const quotaFix = "docker run --cpuset-cpus LIST instead of --cpus, or: sudo systemctl set-property --runtime UNIT CPUQuota="

// settings grades what a result records.
func settings(m results.Machine, boostFix string) []Finding {
	quota, threads := "none", ""
	if m.Quota > 0 {
		quota = fmt.Sprintf("%.3g of %s", m.Quota, text.Count(m.CPUs, "CPU"))
	}
	if m.ThreadLimit > 0 {
		threads = fmt.Sprintf("%d more", m.ThreadLimit)
	}
	limit := grade(quotaName, quota, !underQuota(m), Warn,
		"workers beyond the quota are throttled, so those points measure the quota and not the hardware", quotaFix)
	if m.QuotaUnknown && limit.Status == OK {
		limit.Status, limit.Value = Unknown, "unknown, because "+hiddenCgroup
	}
	needed := ThreadsNeeded(max(3*m.CPUs, 16), m.CPUs, true) // For the default sweep.
	slowClock := slices.Contains([]string{"hpet", "acpi_pm", "jiffies", "refined-jiffies", "pit"}, m.ClockSource)
	return []Finding{
		grade("frequency governor", m.Governor, m.Governor == "performance", Warn,
			"cores change speed with load, so workers that sleep wake up slow",
			"echo performance | sudo tee /"+sys.CPUDir+"/cpu*/"+governorFile),
		grade("frequency boost", m.Boost, m.Boost == "off", Note,
			"a few busy cores run faster than many, which bends a scaling curve down", boostFix),
		grade("SMT", m.SMT, m.SMT == "off", Note,
			"sibling threads share a core, so a curve changes slope past one worker per core; --place cores uses them last",
			"echo off | sudo tee /"+sys.CPUDir+"/smt/control"),
		limit, Isolation(m),
		grade("automatic NUMA balancing", m.NUMABalancing, m.NUMABalancing == "off" || max(m.Nodes, m.TotalSockets) < 2, Warn,
			"the kernel unmaps and moves pages in the middle of a measurement", "sudo sysctl kernel.numa_balancing=0"),
		grade("virtualisation", m.Virtualization, m.Virtualization == "none", Note,
			"the host may move or pause virtual CPUs, and the sockets and cores seen here may not be the real ones",
			"use bare metal, or on the host pin each virtual CPU: virsh vcpupin GUEST VCPU CPU"),
		grade("clock source", m.ClockSource, !slowClock, Warn,
			"workers read the clock between batches, and this one is slow or coarse",
			"echo tsc | sudo tee /"+clockDir+"current_clocksource"),
		grade("thread limit", threads, m.ThreadLimit >= needed, Warn,
			fmt.Sprintf("each worker is a thread, the Go runtime may add as many, and the default sweep needs up to %d", needed),
			"ulimit -u hard; docker run --pids-limit -1; sudo systemctl set-property --runtime UNIT TasksMax=infinity"),
	}
}

func load(m results.Machine) Finding {
	quiet := m.Load < max(1, 0.05*float64(cmp.Or(m.TotalCPUs, m.CPUs)))
	return grade("other load", text.Count(int(m.Load), "running thread"), quiet, Warn,
		"other programs take CPUs from the workers, even while they hold a lock",
		"stop them, or avoid their CPUs with --cpus; find them with: ps -eo pcpu,psr,pid,comm --sort=-pcpu | head")
}
