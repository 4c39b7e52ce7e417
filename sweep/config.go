// Package sweep runs a plan in child processes and records the result.
//
// [Resolve] turns a [Request] into a [Config], [Start] opens its files, and
// [Session.Measure] runs it. A point is one setting of the parameters, the placement
// and the worker count. A run builds every variant of a point afresh, warms it up,
// and interleaves slices of them and of a fixed reference workload, in rounds. Each
// point gets several runs, spread over the whole sweep.
//
// The children are the running program itself, which must therefore call cli.Main
// or [ServeIfChild].
package sweep

import (
	"time"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/results"
)

// OldFile, beside [results.FileName] in a sweep's directory, holds the other
// build's half of a two-build sweep.
const OldFile = "old.jsonl"

// Config describes a sweep. [Resolve] makes one.
type Config struct {
	// Header gives the label, the machine and the plan. A plan without a
	// calibration gets one.
	Header results.Header
	// Budget is the time for [Session.Measure], counted from [Start].
	// A sweep that cannot end soon after it fails, and names the time that it needs.
	Budget time.Duration
	// Reserve is time beyond Budget that is meant for [Session.AgainCells], and that
	// a slow workload may take for Measure instead.
	Reserve time.Duration
	// Elastic says that Budget is only a guess, which a slow workload may exceed.
	Elastic bool

	// Dir is where to write. Empty means a new folder under atomstress-out.
	Dir string
	// Force allows a result in Dir to be overwritten.
	Force bool
	// Against is the path of another build to interleave with this one, and
	// AgainstCommit its commit, if it does not record that itself.
	Against, AgainstCommit string
	// CopyForEachRun pays for a new copy of the programs before every run, where a
	// bias of 1% would matter.
	CopyForEachRun bool

	// Progress, if set, is called between runs.
	Progress func(Progress)
	// Warn, if set, receives each warning that is added to the result.
	Warn func(text string)
	// Note, if set, receives remarks that are no warnings.
	Note func(text string)

	machine   *machine.Machine
	catalog   plan.Catalog
	simulator Simulator
	// benchmarks is nil unless the variants are Go benchmarks.
	benchmarks Benchmarks
	// root is where machine was read from, and saved reports that it is another computer.
	root  string
	saved bool
	// patience is how long a workload may make no progress. Zero means 10 s.
	patience time.Duration
	// like is an earlier result whose slices and warm-ups are to be used again, and
	// resumed is what the sweep measured before it was interrupted.
	like, resumed *results.Result
}

// Replan has c measure other experiments, which it checks and completes as [Resolve]
// does. It leaves the budget as it is.
func (c *Config) Replan(experiments []results.Experiment) error {
	c.Header.Plan.Experiments = experiments
	return plan.Resolve(&c.Header.Plan, c.catalog, c.machine, plan.CPUBudget(c.Header.Machine))
}

// Progress is where a sweep has got to.
type Progress struct {
	Point       results.Key
	Spent, Left time.Duration
}

// Violation is the error for a workload that failed its check, hung or crashed.
type Violation struct {
	Point results.Key
	// Report names the variant and says what happened.
	Report string
}

func (v *Violation) Error() string { return v.Point.String() + ", " + v.Report }
