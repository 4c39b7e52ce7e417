// Package compare judges whether one set of runs is slower than another, and writes
// the verdict for terminals, pull requests and scripts. It measures nothing, and does
// not care where the runs came from.
//
// The unit of judgement is a [Cell], and the unit of evidence a run. Runs that were
// interleaved are compared in pairs. Runs of different days are each taken against
// the reference workload that ran beside them.
package compare

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/atomstress/atomstress/results"
)

// Options adjusts [Results]. The zero value is the command's default.
type Options struct {
	// Threshold is the smallest loss that matters, as a fraction between 0
	// and 1. Zero means [DefaultThreshold].
	Threshold float64
	// Absolute judges raw throughput, so that a slower machine is a regression.
	Absolute bool
	// OtherMachine compares results of different machine classes.
	OtherMachine bool
	// Interleaved says that the results are the two halves of one sweep. That
	// goes without saying if they share an ID and come from different builds.
	Interleaved bool
	// Baseline, if set, is the result whose commit was rebuilt to give the old
	// one. All its cells must have been measured again.
	Baseline *results.Result
	// Budget is the time that measuring had, if that is not the plan's own.
	Budget time.Duration
}

// DefaultThreshold is the smallest loss that matters, unless the user says.
const DefaultThreshold = 0.05

func (o Options) threshold() float64 { return cmp.Or(o.Threshold, DefaultThreshold) }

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
	NotMeasured      Reason = "not-measured"
	NoReference      Reason = "no-reference"
	OtherClass       Reason = "other-machine-class"
	OtherHarness     Reason = "other-harness"
	OtherCalibration Reason = "other-calibration"
	OtherLevel       Reason = "other-level"
	CannotRebuild    Reason = "cannot-rebuild"
	MachineChanged   Reason = "machine-changed"
	Incomplete       Reason = "incomplete"
	TooNoisy         Reason = "too-noisy"
)

// Status is the answer for one cell.
type Status string

// The statuses.
const (
	// Slower is surely a loss, and estimated beyond the threshold. Between
	// interleaved runs it is enough that it may well be that large.
	Slower Status = "slower"
	// Faster is the same for a gain.
	Faster Status = "faster"
	// Same rules out a loss beyond the threshold.
	Same   Status = "same"
	Unsure Status = "unsure"
)

// Need is how much a cell would gain from more runs.
type Need int

// The needs, in rising order.
const (
	// NoNeed is for a cell that is settled, or that more runs would not settle.
	NoNeed Need = iota
	// Narrow is for a cell that passes, but not clearly enough to stop early.
	Narrow
	Open
	// Suspect is for a loss that has been seen and not yet confirmed.
	Suspect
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
	// Paired reports that the two sides were interleaved in one sweep, and Rebuilt
	// that the old one is a baseline's commit.
	Paired, Rebuilt bool
	// Changes has every variant at every common point, the worst first.
	Changes []Change
	// OnlyOld and OnlyNew list what the other result lacks.
	OnlyOld, OnlyNew []Cell
	Differences      []Difference
	// Added and Removed name the Go benchmarks that only one side has, and that were not measured.
	Added, Removed []string
	// Notes holds sentences that qualify the verdict.
	Notes []string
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
	// bound its 95% interval, and are -1 and +Inf with too few runs for one.
	Value, Low, High float64
	// Relative reports that the reference workload's change is discounted from Value.
	Relative bool
	// OldRate and NewRate are raw operations per second.
	OldRate, NewRate float64
	OldRuns, NewRuns int
	// Confirmed reports a loss that was found again in runs made after it was seen.
	Confirmed bool
	Need      Need
	// More is, for an unsure cell, about how many times as much measuring would
	// settle it. It is +Inf if no amount would.
	More float64
	// Visible is the smallest loss that the interval could have told from none.
	Visible float64
	// StillChanging reports a cell that is unsure because its rate, on one side,
	// still depends on how long the work has run.
	StillChanging bool
	// Metrics holds what a Go benchmark reported beside its time, in order of unit.
	Metrics []MetricChange
	// Tail is nil unless the cell had a load. Value is then the change of 1 over its time.
	Tail *Tail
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

// Judged reports whether the verdict follows from the changes, with nothing about
// the two results that puts them all in doubt.
func (c *Comparison) Judged() bool { return c.Reason == "" || c.Reason == TooNoisy }

// Visible returns the smallest loss that c could have seen at every cell, as a
// fraction. One means that somewhere it could have seen none.
func (c *Comparison) Visible() float64 {
	if len(c.Changes) == 0 || !c.Judged() {
		return 1
	}
	visible := 0.0
	for _, change := range c.Changes {
		visible = max(visible, change.Visible)
	}
	return visible
}

// Results judges whether the code that measured new is slower than the code that
// measured old. Each run counts as one observation, and the chance of a false
// regression is held to 0.25% over all cells together.
func Results(old, new *results.Result, o Options) *Comparison {
	c := &Comparison{
		Old: old.Header, New: new.Header, Threshold: o.threshold(),
		Paired:      o.Interleaved || twoBuildsOfOneSweep(old.Header, new.Header),
		Rebuilt:     o.Baseline != nil,
		Differences: SetupDifferences(old.Header, new.Header),
	}
	before, after := gather(old), gather(new)
	c.OnlyOld, c.OnlyNew = before.cellsMissingFrom(after), after.cellsMissingFrom(before)
	if c.Rebuilt {
		c.OnlyOld = gather(o.Baseline).cellsMissingFrom(after)
	}
	// Results such as Go benchmark text have only their raw rates.
	o.Absolute = o.Absolute || !before.hasReference() && !after.hasReference()

	j := newJudge(c, o, before, after)
	j.measured = max(cmp.Or(o.Budget, new.Header.Plan.Time), time.Duration(min(after.ns, 1e18)))
	for _, p := range j.points {
		for _, variant := range p.variants {
			c.Changes = append(c.Changes, j.changeIn(chiefFigure, p, variant))
		}
	}
	j.judgeOtherFigures(old, new)
	j.judgeOverloads(old, new)
	severity := map[Status]int{Slower: 0, Unsure: 1, Same: 2, Faster: 3}
	slices.SortStableFunc(c.Changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(severity[a.worst()], severity[b.worst()]), cmp.Compare(a.Value, b.Value))
	})
	j.verdict(old, new)
	c.Notes = j.notes(old, new)
	if c.hasTails() {
		c.Notes = append([]string{tailNote}, c.Notes...)
	}
	if rises := allocationRises(old, new, c.Threshold); len(rises) > 0 {
		c.Notes = append(rises, c.Notes...)
		c.Explanation += " Heap use rose, which the verdict does not cover: see the notes."
	}
	return c
}

func twoBuildsOfOneSweep(old, new results.Header) bool {
	return old.ID != "" && old.ID == new.ID && old.Tool.Binary != new.Tool.Binary
}
