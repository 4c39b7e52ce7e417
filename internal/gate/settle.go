package gate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/results"
)

// Source has made its planned runs of an old and a new side, and can make more.
type Source interface {
	Old() *results.Result
	Result() *results.Result
	// AgainCells makes fresh runs of some variants at some points, as the next stage.
	AgainCells(ctx context.Context, cells map[results.Key][]string, runs int, budget time.Duration) error
	Spent() (all, inSlices time.Duration)
}

// Fewer runs than minRuns prove nothing.
const minRuns = 6

// Settle compares the two sides of s. Until it has a verdict, or s has spent the
// budget, it measures the cells that need it again. It calls announce before each
// re-measurement, with the number of points.
func Settle(ctx context.Context, s Source, o compare.Options, budget time.Duration, announce func(points int)) (*compare.Comparison, error) {
	o.Budget = budget
	for series := -1; ; {
		c := compare.Results(s.Old(), s.Result(), o)
		if len(s.Result().Series) == series {
			return c, nil // The last re-measurement had no room for a single run.
		}
		series = len(s.Result().Series)
		spent, _ := s.Spent()
		left := budget - spent
		open := openChanges(c, left < budget/2)
		costs := seriesCosts(s.Result(), spent)
		next := planStage(open, costs, c.Paired, left)
		if len(next.cells) == 0 && len(open) > 0 && open[0].Status == compare.Slower {
			// Somewhat late is better than a loss that is not confirmed.
			next = planStage(open[:1], costs, c.Paired, left+budget/5)
			next.runs = minRuns
		}
		if len(next.cells) == 0 {
			return c, nil
		}
		announce(len(next.cells))
		if err := s.AgainCells(ctx, next.cells, next.runs, time.Duration(next.runs)*next.cost); err != nil {
			return nil, err
		}
	}
}

// openChanges lists the cells to measure next, the surest loss first. Suspects go
// alone, since one confirmed loss is the verdict. In a hurry, cells that narrowly
// pass wait for those that do not pass yet.
func openChanges(c *compare.Comparison, hurry bool) []compare.Change {
	if !c.Judged() || slices.ContainsFunc(c.Changes, func(change compare.Change) bool { return change.Confirmed || change.AllocatesMore() }) {
		return nil
	}
	least := compare.Narrow
	for _, change := range c.Changes {
		if change.Need == compare.Suspect || hurry {
			least = max(least, change.Need)
		}
	}
	open := slices.DeleteFunc(slices.Clone(c.Changes), func(change compare.Change) bool { return change.Need < least })
	slices.SortStableFunc(open, func(a, b compare.Change) int { return cmp.Compare(a.High, b.High) })
	return open
}

// seriesCosts shares the time spent among the points by the time that they
// counted, and returns what one more run of one variant takes at each.
func seriesCosts(r *results.Result, spent time.Duration) map[results.Key]time.Duration {
	type tally struct{ ns, series float64 }
	tallies, all := map[results.Key]*tally{}, 0.0
	for i := range r.Series {
		key := r.Series[i].Key()
		t := tallies[key]
		if t == nil {
			t = new(tally)
			tallies[key] = t
		}
		t.series++
		for _, ns := range r.Series[i].NS {
			t.ns, all = t.ns+float64(ns), all+float64(ns)
		}
	}
	costs := map[results.Key]time.Duration{}
	for key, t := range tallies {
		costs[key] = max(1, time.Duration(float64(spent)*t.ns/all/t.series))
	}
	return costs
}

// stage is one re-measurement: so many runs of some cells, and the cost of one run of them all.
type stage struct {
	cells map[results.Key][]string
	runs  int
	cost  time.Duration
}

// planStage takes the cells that can have minRuns each, preferring early ones. It adds
// about a quarter to their runs, so that little is measured once the answer is known.
func planStage(open []compare.Change, costs map[results.Key]time.Duration, paired bool, left time.Duration) stage {
	next, fewest := stage{cells: map[results.Key][]string{}}, 0
	for _, change := range open {
		key := change.Key()
		cost := next.cost + costs[key]
		if !paired && next.cells[key] == nil {
			cost += costs[key] // The reference workload runs too.
		}
		if minRuns*cost <= left {
			next.cells[key], next.cost = append(next.cells[key], change.Variant), cost
			fewest = min(cmp.Or(fewest, change.NewRuns), change.NewRuns)
		}
	}
	if next.cost > 0 {
		next.runs = max(minRuns, min(fewest/4, int(left/next.cost/2)))
	}
	return next
}
