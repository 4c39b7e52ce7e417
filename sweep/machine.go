package sweep

import (
	"fmt"
	"os"
	"runtime"

	"go.uber.org/automaxprocs/maxprocs"

	"github.com/atomstress/atomstress/internal/c2c"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/results"
)

// root is where the machine is read from. It is empty for this one.
func (r *Request) root() string {
	if r.Sysroot == "" && r.Simulator != nil {
		return r.Simulator.Root()
	}
	return r.Sysroot
}

// readMachine returns the CPUs that the sweep may use, in the groups by which it
// places workers. A stored plan's choices hold on the machine that it was made on,
// and its CPUs and Sockets then become r's.
func (r *Request) readMachine() (*machine.Machine, error) {
	whole, err := machine.Read(r.root())
	if err != nil {
		return nil, err
	}
	if r.Stored != nil && r.CPUs+r.Sockets == "" {
		if h := r.Stored.Header; whole.StoredPart(r.root(), h) != nil {
			r.CPUs, r.Sockets = h.Plan.CPUs, h.Plan.Sockets
		} else if h.Plan.CPUs+h.Plan.Sockets != "" {
			r.warnf("the plan's --cpus and --sockets were for another machine, and are left out")
		}
	}
	m, err := whole.Restrict(r.CPUs, r.Sockets)
	switch {
	case err != nil:
		return nil, err
	case r.C2C != "":
		return c2c.WithTiers(m, r.C2C, r.warnf)
	}
	return r.withStoredTiers(m), nil
}

// withStoredTiers has a sweep that is resumed or repeated place workers as it did.
func (r *Request) withStoredTiers(m *machine.Machine) *machine.Machine {
	if r.Stored == nil || len(r.Stored.Header.Machine.Tiers) == 0 {
		return m
	}
	var tiers []machine.Tier
	for _, tier := range r.Stored.Header.Machine.Tiers {
		tiers = append(tiers, machine.Tier(tier))
	}
	measured, err := m.WithTiers(tiers)
	if err != nil || !machine.Describe(r.root(), m).SameClass(r.Stored.Header.Machine) {
		r.warnf("the plan's measured groups were for other CPUs, and are left out; give --c2c a map of these")
		return m
	}
	return measured
}

// cpuBudget returns how many CPUs the container's quota lets a sweep keep busy.
func cpuBudget(root string, facts results.Machine) int {
	budget := plan.CPUBudget(facts)
	if _, set := os.LookupEnv("GOMAXPROCS"); facts.Quota > 0 && root == "" && !set {
		// It reads only the process's own cgroup, and a parent's may be tighter.
		if undo, err := maxprocs.Set(); err == nil {
			defer undo()
			budget = min(budget, runtime.GOMAXPROCS(0))
		}
	}
	return budget
}

// checkThreads refuses a point whose children, which are all alive at once, could
// not start their threads.
func (c *Config) checkThreads(p *point) error {
	facts := c.Header.Machine
	need := p.builds * len(p.children()) * machine.ThreadsNeeded(p.workloads()[0].workers.Workers, facts.CPUs, p.Sched == plan.SchedKernel)
	if facts.ThreadLimit > 0 && need > facts.ThreadLimit {
		return fmt.Errorf("%d workers need about %d threads and only %d more may be started: raise ulimit -u and the cgroup's pids.max, or use fewer workers, fewer variants or --sched go",
			p.Workers, need, facts.ThreadLimit)
	}
	return nil
}
