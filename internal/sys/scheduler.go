package sys

import (
	"fmt"
	"math/bits"
	"strconv"
	"time"
)

// SchedPolicy is how long the scheduler lets a busy thread run.
type SchedPolicy struct {
	// Latency is the period in which CFS runs every thread. EEVDF has none.
	Latency time.Duration
	// Slice is the least that a thread gets.
	Slice time.Duration
	// Tick is the clock's step. A thread runs on to the next one.
	Tick time.Duration
}

// ReadSchedPolicy returns the policy of a kernel release on a machine with so many CPUs
// online. What root does not show is taken to be the kernel's default.
func ReadSchedPolicy(root Root, release string, cpus int) SchedPolicy {
	var major, minor int
	fmt.Sscanf(release, "%d.%d", &major, &minor) // An unknown release counts as old, whose periods are longer.
	// The defaults grow with the logarithm of the CPUs, up to eight.
	scale := time.Duration(bits.Len(uint(min(max(cpus, 1), 8))))
	p := SchedPolicy{Slice: 750 * time.Microsecond * scale, Tick: 4 * time.Millisecond}
	if eevdf := major > 6 || major == 6 && minor >= 6; !eevdf {
		p.Latency = 6 * time.Millisecond * scale
	}
	if root.Live() {
		p.Tick = tick(p.Tick)
	}
	for file, setting := range map[string]*time.Duration{
		"proc/sys/kernel/sched_latency_ns":          &p.Latency,
		"proc/sys/kernel/sched_min_granularity_ns":  &p.Slice,
		"sys/kernel/debug/sched/latency_ns":         &p.Latency,
		"sys/kernel/debug/sched/min_granularity_ns": &p.Slice,
		"sys/kernel/debug/sched/base_slice_ns":      &p.Slice,
	} {
		if ns, ok := root.Int(file); ok {
			*setting = time.Duration(ns)
		}
	}
	// EEVDF shows its setting to anyone.
	if ns, err := strconv.Atoi(ReadValue(root.Text("proc/self/sched"), "se.slice")); err == nil && ns > 0 {
		p.Slice = time.Duration(ns)
	}
	return p
}

// Period is how long so many busy threads on one CPU take to run once each.
func (p SchedPolicy) Period(threads int) time.Duration {
	each := max(p.Latency/time.Duration(threads), p.Slice)
	return time.Duration(threads) * (each + p.Tick - 1).Truncate(p.Tick)
}
