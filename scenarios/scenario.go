// Package scenarios declares the workloads that atomstress measures, and is
// what a program needs to declare its own.
//
// A scenario says how to build shared state, what one worker does to it, and
// how to check it afterwards. The harness owns threads, placement, timing and
// repetition. It builds a workload once in a process, runs it in many slices
// between those of the other variants, and checks it at the end.
package scenarios

import (
	"time"

	"github.com/atomstress/atomstress/results"
)

// Scenario is a workload and the variants of it that are compared.
type Scenario struct {
	Name string
	// Purpose is one line for `atomstress list`.
	Purpose string
	// Blind says which faults the check at rest cannot see.
	Blind string
	// Unit is the plural name of one operation. The default is "operations".
	Unit   string
	Params []Param
	// Variants starts with the reference for ratios.
	Variants []Variant
	// Defaults names the variants that run when the user names none.
	// Nil means all.
	Defaults []string
	// Yardstick is a frozen workload that loads the machine as the scenario
	// does. Its name carries a version. The default is a fetch-add loop on one
	// shared word.
	Yardstick Variant
	// Workers is the default list of worker counts, written as for --workers.
	// Empty means the machine's default.
	Workers string
	// GoScheduled makes --sched go the default.
	GoScheduled bool
	// MinSlice is the shortest slice that measures the workload fairly.
	MinSlice time.Duration
	// Roles divides the workers among different jobs, each of which gets its own
	// rate and wait. Points with fewer workers than roles are left out.
	Roles []Role
}

// Role is one of the jobs in a scenario, such as "producer".
type Role struct {
	Name string
	// Share is the role's part of the workers: shares of 1 and 3 give a quarter
	// and three quarters. Zero means 1. Every role gets at least one worker.
	Share int
}

// Variant is one of the things that a scenario compares.
type Variant struct {
	Name    string
	Purpose string
	// Build makes the shared state for one run.
	Build func(*Env) Workload
	// GoScheduled marks a variant that waits in the Go scheduler. It and those that
	// it is compared with run under --sched go, and --sched kernel is refused.
	GoScheduled bool
	// Ignores names the parameters that change nothing in this variant. A sweep refuses
	// to set one that none of its variants uses.
	Ignores []string
	// Caveat, if set, is given each parameter's values before a sweep. It returns
	// a warning, or none, or an error if the variant cannot be measured rightly.
	Caveat func(params map[string][]string) (warning string, err error)
}

// Workload is the shared state of one run and the work to do on it.
type Workload struct {
	// Start prepares one worker. All workers call it at once, each on its own
	// goroutine, and all have returned before any batch runs.
	Start func(*Worker) Batch
	// Check judges the state once, at the end, after the workers did ops
	// operations between them. An error is a violation.
	Check func(ops uint64) error
	// Describe, if set, renders the state for the report of a hang.
	// Workers may still be running.
	Describe func() string
	// Counts, if set, reports at rest what an instrumented workload counted.
	// The harness fills in Ops.
	Counts func() results.Counts
}

// Batch performs exactly n operations, and holds no lock when it returns.
// It does not rely on any other worker running another batch, unless the
// scenario has roles and the batch heeds [Worker.Rest].
type Batch func(n int)

var builtin []Scenario

// register adds a built-in scenario, so that each needs only a file of its own.
func register(s Scenario) { builtin = append(builtin, s) }
