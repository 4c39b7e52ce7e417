package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/atomstress/atomstress/results"
)

// Limit is a point that a baseline's stored numbers alone cannot judge.
type Limit struct {
	results.Point
	// Why is a phrase.
	Why string
}

// Limits lists the points of a baseline at which even a long check of unchanged
// code is apt to end unsure, or cannot be trusted. A threshold of zero means 5%.
func Limits(baseline *results.Result, threshold float64) []Limit {
	var limits []Limit
	for _, stored := range gatherPoints(baseline).points {
		p := &commonPoint{old: stored, new: stored, variants: stored.variants, hasYardstick: stored.working[results.Yardstick]}
		// The check is taken to be one more day, with runs enough to have no luck.
		v := viewsOf(p, func(variant, against string) shift {
			l := locateDays(logRatios(stored.processes, variant, against))
			return shiftBetween(l, daysLocation{location: location{centre: l.centre}, days: 1}, against)
		})
		visible := 0.0
		for _, s := range v.relative {
			visible = max(visible, -math.Expm1(-s.reach()))
		}
		switch {
		case slices.ContainsFunc(stored.variants, stored.unsettled):
			limits = append(limits, Limit{stored.Point, "its rate is unsettled"})
		case visible >= 1:
			limits = append(limits, Limit{stored.Point, "it has too few runs"})
		case visible > nearThreshold*cmp.Or(threshold, defaultThreshold):
			limits = append(limits, Limit{stored.Point, "it varies by " + lossPercent(visible)})
		case stored.needsMoreDays():
			limits = append(limits, Limit{stored.Point, fmt.Sprintf("it is contended, and has fewer than %d days", enoughDays)})
		}
	}
	slices.SortFunc(limits, func(a, b Limit) int {
		return cmp.Or(cmp.Compare(curveKey(a.Point).String(), curveKey(b.Point).String()), a.Workers-b.Workers)
	})
	return limits
}

// Doubtful lists the cells that stored numbers have not safely cleared, and that
// two interleaved builds could settle.
func (c *Comparison) Doubtful() []Cell {
	var cells []Cell
	for _, change := range c.Changes {
		if !c.Judged() || change.Status == Slower || change.Status == Unsure || change.Hidden > 0 || change.fewDays {
			cells = append(cells, change.Cell)
		}
	}
	return cells
}

// Judged reports whether the verdict follows from the changes, with nothing about
// the two results that puts them all in doubt.
func (c *Comparison) Judged() bool { return c.Reason == "" || c.Reason == TooNoisy }

// SettledBy returns c with its doubtful cells as paired found them: a comparison
// of the old result's build with the new one's, interleaved.
func (c *Comparison) SettledBy(paired *Comparison) *Comparison {
	if !c.Judged() || !paired.Judged() {
		return paired
	}
	type id struct {
		results.Key
		variant string
	}
	again := map[id]Change{}
	for _, change := range paired.Changes {
		change.Rebuilt = true
		again[id{change.Key(), change.Variant}] = change
	}
	settled := *c
	settled.Changes, settled.measured = slices.Clone(c.Changes), c.measured+paired.measured
	for i, stored := range c.Changes {
		change, ok := again[id{stored.Key(), stored.Variant}]
		// Builds that are merely too noisy take nothing away from stored numbers.
		passed := stored.Status == Same || stored.Status == Faster
		if ok && !(passed && change.Status == Unsure && change.Value > -nearThreshold*c.Threshold) {
			settled.Changes[i] = change
		}
	}
	settled.Notes = slices.Clone(c.Notes)
	for _, note := range paired.Notes {
		settled.Notes = append(settled.Notes, "Rebuilt: "+note)
	}
	if was, is := c.Old.Tool.Go, paired.Old.Tool.Go; was != is {
		settled.Notes = append(settled.Notes, fmt.Sprintf("The baseline was built by %s and its commit rebuilt by %s, so rebuilt rows do not show what the change of Go did.", was, is))
	}
	settled.sortChanges()
	settled.conclude()
	return &settled
}
