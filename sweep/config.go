// Package sweep runs a plan in child processes and records the result.
//
// A run builds every variant of a point afresh, warms it up, and interleaves
// slices of them and of the yardstick, in rounds. Each point gets several runs,
// spread over the whole sweep. The children are the running program itself, which
// must therefore call cli.Main or [ServeIfChild].
package sweep

import (
	"time"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

// OldFile, beside [results.FileName] in a sweep's directory, holds the other
// build's half of a two-build sweep.
const OldFile = "old.jsonl"

// Config describes a sweep.
type Config struct {
	// Header gives the label, the machine and a resolved plan. A plan without a
	// calibration gets one.
	Header    results.Header
	Machine   *machine.Machine
	Scenarios []scenarios.Scenario
	// Budget is the time for [Session.Measure], counted from the opening.
	// A sweep that cannot end soon after it fails, and names the time that it needs.
	Budget time.Duration
	// Reserve is time beyond Budget that is meant for [Session.Again], and that a
	// slow workload may take for Measure instead.
	Reserve time.Duration
	// Elastic says that Budget is only a guess, which a slow workload may exceed.
	Elastic bool
	// Slice, unless it is zero, is the length of every slice.
	Slice time.Duration

	Dir   string
	Force bool
	// Against is the path of another build to interleave with this one.
	Against string
	// Like is an earlier result whose slices and warm-ups are to be used again.
	Like *results.Result
	// Patience is how long a workload may make no progress. Zero means 10 s.
	Patience time.Duration

	// Progress, if set, is called between runs.
	Progress func(Progress)
	// Warn, if set, receives each warning that is added to the result.
	Warn func(text string)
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
