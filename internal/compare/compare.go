// Package compare judges whether one set of runs is slower than another. It measures
// nothing, and does not care where the runs came from.
package compare

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/atomstress/atomstress/results"
)

const defaultThreshold = 0.05

// Options adjusts [Results]. The zero value is the command's default.
type Options struct {
	// Threshold is the smallest loss that matters, as a fraction between 0
	// and 1. Zero means 5%.
	Threshold float64
	// Absolute judges raw throughput, so that a slower machine is a regression.
	Absolute bool
	// OtherMachine compares results of different machine classes.
	OtherMachine bool
	// Interleaved says that the results are the two halves of one sweep. That
	// goes without saying if they share an ID and come from different builds.
	Interleaved bool
}

// Verdict is the answer for a whole comparison.
type Verdict string

// The verdicts.
const (
	Pass        Verdict = "pass"
	Regression  Verdict = "regression"
	CannotJudge Verdict = "cannot-judge"
)

// Reason is why a comparison cannot be judged.
type Reason string

// The reasons.
const (
	NoBaseline       Reason = "no-baseline"
	NoCommonPoint    Reason = "no-common-point"
	OtherClass       Reason = "other-machine-class"
	OtherHarness     Reason = "other-harness"
	OtherCalibration Reason = "other-calibration"
	OtherLevel       Reason = "other-level"
	CannotRebuild    Reason = "cannot-rebuild"
	MachineChanged   Reason = "machine-changed"
	Incomplete       Reason = "incomplete"
	TooNoisy         Reason = "too-noisy"
)

// Status is the answer for one variant at one point.
type Status string

// The statuses.
const (
	// Slower is surely a loss, and estimated beyond the threshold. Between
	// interleaved builds it is enough that it may well be that large.
	Slower Status = "slower"
	// Faster is the same for a gain.
	Faster Status = "faster"
	// Same rules out a loss beyond the threshold.
	Same   Status = "same"
	Unsure Status = "unsure"
)

// Comparison is the outcome of [Results].
type Comparison struct {
	Old, New results.Header
	Verdict  Verdict
	// Reason is empty unless the verdict is [CannotJudge].
	Reason Reason
	// Explanation gives the verdict, and any remedy, in a sentence or two.
	Explanation string
	Threshold   float64
	// Paired reports that the two builds took turns in one sweep.
	Paired bool
	// Changes has every variant at every common point, the worst first.
	Changes []Change
	// OnlyOld and OnlyNew list what the other result lacks.
	OnlyOld, OnlyNew []Cell
	Differences      []Difference
	// Notes holds sentences that qualify the verdict.
	Notes []string

	// measured is about how long the new side took.
	measured time.Duration
}

// Cell is one variant at one point.
type Cell struct {
	results.Point
	Variant string
}

// String describes the cell in a line.
func (c Cell) String() string { return c.Variant + " at " + c.Key().String() }

// Change is how the throughput of one cell differs between two results.
type Change struct {
	Cell
	Status Status
	// Value is the change as a fraction, negative for a loss. Low and High
	// bound its 95% interval, and are -1 and +Inf with too few processes for one.
	Value, Low, High float64
	// Against is the variant, usually the yardstick, whose change is discounted
	// from Value. It is empty for a change in raw throughput.
	Against string
	// OldRate and NewRate are raw operations per second.
	OldRate, NewRate float64
	// OldRuns and NewRuns count child processes.
	OldRuns, NewRuns int
	// Confirmed reports that fresh processes, run after the planned ones,
	// agree that the cell is slower or faster.
	Confirmed bool
	// More is, for an unsure cell, about how many times as much measuring would
	// settle it. It is +Inf if no amount would.
	More float64
	// Visible is the smallest loss that the interval could have told from none.
	Visible float64
	// Hidden is, for a cell that passed without a yardstick to vouch for it, the
	// largest loss that all variants could have shared unseen. One means any.
	Hidden float64
	// Unsettled reports a cell that is unsure because its rate, on one side, still
	// depends on how long the work has run.
	Unsettled bool
	// Rebuilt reports a change between interleaved builds in a comparison of
	// stored numbers. See [Comparison.SettledBy].
	Rebuilt bool

	fewDays bool
}

// Bounded reports whether the change has an interval.
func (c Change) Bounded() bool { return !math.IsInf(c.High, 1) }

// Difference is a fact about the set-up on which two results disagree.
type Difference struct {
	Name, Old, New string
}

// Count returns how many cells have a status.
func (c *Comparison) Count(status Status) int {
	n := 0
	for _, change := range c.Changes {
		if change.Status == status {
			n++
		}
	}
	return n
}

// Visible returns the smallest loss that c could have seen at every cell, as a
// fraction. One means that somewhere it could have seen none.
func (c *Comparison) Visible() float64 {
	if len(c.Changes) == 0 || !c.Judged() {
		return 1
	}
	visible := 0.0
	for _, change := range c.Changes {
		visible = max(visible, change.Visible, change.Hidden)
	}
	return visible
}

// Results judges whether the code that measured new is slower than the code
// that measured old. Each child process counts as one observation, and the
// chance of a false regression is held to 0.5% over all cells together.
func Results(old, new *results.Result, o Options) *Comparison {
	// Benchmarks that ran one after another have only their raw rates.
	o.Absolute = o.Absolute || old.Header.Plan.Sequential && new.Header.Plan.Sequential
	c := &Comparison{
		Old: old.Header, New: new.Header,
		Threshold:   cmp.Or(o.Threshold, defaultThreshold),
		Paired:      o.Interleaved || twoBuildsOfOneSweep(old.Header, new.Header),
		Differences: SetupDifferences(old.Header, new.Header),
	}
	before, after := gatherPoints(old), gatherPoints(new)
	c.OnlyOld, c.OnlyNew = before.cellsMissingFrom(after), after.cellsMissingFrom(before)

	var all opsTally
	for _, s := range new.Series {
		all.ns += tallyOf(s).ns
	}
	c.measured = max(new.Header.Plan.Time, time.Duration(min(all.ns, 1e18)))

	h := newHearing(c, o, before, after)
	for _, p := range h.points {
		for _, variant := range p.variants {
			c.Changes = append(c.Changes, h.judge(p, variant))
		}
	}
	c.sortChanges()
	c.Notes = h.notes(old, new)
	h.verdict(old, new)
	return c
}

func (c *Comparison) sortChanges() {
	severity := map[Status]int{Slower: 0, Unsure: 1, Same: 2, Faster: 3}
	slices.SortStableFunc(c.Changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(severity[a.Status], severity[b.Status]), cmp.Compare(a.Value, b.Value))
	})
}

func twoBuildsOfOneSweep(old, new results.Header) bool {
	return old.ID != "" && old.ID == new.ID && old.Tool.Binary != new.Tool.Binary
}
