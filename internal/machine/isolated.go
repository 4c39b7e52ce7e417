package machine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/results"
)

const tasksetAll = "taskset -c $(cat /" + sys.CPUDir + "/online)"

// Isolation says which CPUs are isolated, and how to reach or to use them.
func Isolation(m results.Machine) Finding {
	if m.IsolatedCPUs > 0 {
		return Finding{"CPU isolation", Note, "on for CPUs " + m.Isolated,
			"the kernel does not balance threads there, so workers that are not pinned pile up on one CPU",
			"keep workers pinned, as a sweep does unless it has --place none or --sched go"}
	}
	value := ""
	if m.Isolated != "" {
		value = "on for CPUs " + m.Isolated
	}
	return grade("CPU isolation", cmp.Or(value, "off"), value == "", Warn,
		"no process inherits those CPUs, so only the others are used",
		fmt.Sprintf("taskset -c %s atomstress sweep; if that is refused, first join the cpuset that has them", cmp.Or(m.Isolated, "LIST")))
}

// Unpinned returns the warning for workers that float among cpus, or "" if the
// kernel will spread them.
func Unpinned(m *Machine, cpus []int) string {
	isolated := slices.DeleteFunc(slices.Clone(cpus), func(id int) bool { return !slices.Contains(m.Isolated, id) })
	if len(isolated) == 0 || len(cpus) < 2 {
		return ""
	}
	return fmt.Sprintf("CPUs %s are isolated, and the kernel does not spread unpinned workers over them: with --place none or --sched go they may all share one CPU", sys.FormatList(isolated))
}
