package gate

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/results"
)

// Sweep is a sweep that has made its planned runs and can make more.
type Sweep interface {
	// AgainCells makes fresh runs of some variants at some points, as the next stage.
	AgainCells(ctx context.Context, cells map[results.Key][]string, runs int, budget time.Duration) error
	Result() *results.Result
	// Old is the other build's result, or nil if there is only one build.
	Old() *results.Result
	Spent() (all, inSlices time.Duration)
}

const (
	// maxLooks ends a search that neither settles nor uses up its time.
	maxLooks = 40
	// Fewer runs than minRuns prove nothing, and more than maxRuns in a look are
	// better spent on longer ones.
	minRuns, maxRuns = 6, 400
	// earlyMargin widens the 95% interval to about 99% for stopping early. Each look
	// gives a real loss another chance to be cleared by luck.
	// An estimate that is nearer to the threshold than to no loss needs the wider margin.
	earlyMargin, leaningMargin = 1.3, 2.0
)

// Settle compares s with old or, if s has two builds, with the other build.
// Until it has a verdict or the time is up, it measures the open points again, each
// time in half as many runs as they have had. It calls announce before a look at
// another number of points than the last.
func Settle(ctx context.Context, s Sweep, old *results.Result, o compare.Options, remaining time.Duration, announce func(points int)) (*compare.Comparison, error) {
	opened, _ := s.Spent()
	for looks, announced := 0, 0; ; looks++ {
		if other := s.Old(); other != nil {
			old, o.Interleaved = other, true
		}
		c := compare.Results(old, s.Result(), o)
		spent, _ := s.Spent()
		left := remaining - (spent - opened)
		l := nextLook(c, openChanges(c), seriesCosts(s.Result(), spent), left)
		if looks == maxLooks || len(l.cells) == 0 {
			return c, nil
		}
		if len(l.cells) != announced {
			announced = len(l.cells)
			announce(announced)
		}
		// Half of the time is kept for the few points that are still open afterwards.
		runs := max(minRuns, min(l.runsSoFar/len(l.cells), int(left/l.cost))/2)
		if err := s.AgainCells(ctx, l.cells, min(runs, maxRuns), time.Duration(runs)*l.cost); err != nil {
			return nil, err
		}
	}
}

// openChanges lists the cells to measure next, the surest loss first: the suspects,
// or else the unsure, or else those that two builds have only just cleared.
func openChanges(c *compare.Comparison) []compare.Change {
	if !c.Judged() {
		return nil
	}
	var suspects, unsure, barely []compare.Change
	for _, change := range slices.SortedStableFunc(slices.Values(c.Changes), func(a, b compare.Change) int { return cmp.Compare(a.High, b.High) }) {
		switch {
		case change.Status == compare.Slower && change.Confirmed:
			return nil
		case change.Status == compare.Same && c.Paired && barelyCleared(change, c.Threshold):
			barely = append(barely, change)
		case change.Status == compare.Same || change.Status == compare.Faster || hopeless(change):
		case change.Status == compare.Slower || change.High < 0 && change.Value < -c.Threshold*3/4:
			suspects = append(suspects, change)
		default:
			unsure = append(unsure, change)
		}
	}
	for _, open := range [][]compare.Change{suspects, unsure} {
		if len(open) > 0 {
			return open
		}
	}
	return barely
}

// barelyCleared does not trust the few planned runs of a contended point.
func barelyCleared(change compare.Change, threshold float64) bool {
	value, margin := math.Log1p(change.Value), earlyMargin
	if change.Value < -threshold/2 {
		margin = leaningMargin
	}
	return change.Workers > 1 && change.NewRuns < 2*minRuns || value-margin*(value-math.Log1p(change.Low)) < math.Log1p(-threshold)
}

// hopeless waits for enough runs that the estimate itself is unlikely to move.
func hopeless(change compare.Change) bool {
	return change.Unsettled || math.IsInf(change.More, 1) && change.NewRuns >= 6*minRuns
}

// seriesCosts shares the time spent among the points by the time that they
// counted, and returns what one more run of one variant takes at each.
func seriesCosts(r *results.Result, spent time.Duration) map[results.Key]time.Duration {
	counted, series, all := map[results.Key]float64{}, map[results.Key]float64{}, 0.0
	for _, s := range r.Series {
		key := s.Key()
		series[key]++
		for _, ns := range s.NS {
			counted[key], all = counted[key]+float64(ns), all+float64(ns)
		}
	}
	costs := map[results.Key]time.Duration{}
	for key := range counted {
		costs[key] = max(1, time.Duration(float64(spent)*counted[key]/all/series[key]))
	}
	return costs
}

// look is the cells to measure again, and the cost of one run of them all.
type look struct {
	cells map[results.Key][]string
	cost  time.Duration
	// runsSoFar is a sum over the points.
	runsSoFar int
}

// nextLook takes the points that can have minRuns each, preferring early ones.
// Stored numbers need all the variants of a point and its yardstick, and two builds
// only the open ones.
func nextLook(c *compare.Comparison, open []compare.Change, costs map[results.Key]time.Duration, budget time.Duration) look {
	needed, yardsticks, variants := c.Changes, 1, map[results.Key][]string{}
	if c.Paired {
		needed, yardsticks = open, 0
	}
	for _, change := range needed {
		variants[change.Key()] = append(variants[change.Key()], change.Variant)
	}
	l := look{cells: map[results.Key][]string{}}
	for _, change := range open {
		key := change.Key()
		cost := l.cost + costs[key]*time.Duration(len(variants[key])+yardsticks)
		if l.cells[key] == nil && minRuns*cost <= budget {
			l.cells[key], l.cost, l.runsSoFar = variants[key], cost, l.runsSoFar+change.NewRuns
		}
	}
	return l
}
