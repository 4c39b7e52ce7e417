package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/results"
)

const (
	// shortestCut is how far a tight budget may shorten the slices of heavily
	// oversubscribed points.
	shortestCut = 250 * time.Millisecond
	// A sweep may end late by lateness before its points get fewer runs, and by grace
	// before it is cut off. A long one is allowed more.
	lateness, grace = time.Second, 3 * time.Second
)

// withMargin leaves room for costs that turn out higher than estimated.
func withMargin(d time.Duration) time.Duration { return d * 5 / 4 }

func roundUp(d time.Duration) time.Duration {
	step := 10 * time.Second
	switch {
	case d < time.Second:
		step = 10 * time.Millisecond
	case d < time.Minute:
		step = time.Second
	}
	return (d + step - 1).Truncate(step)
}

// timeEach is the budget's part for each variant at each point. A sweep that stops
// at a precision is not meant to use a large budget up.
func (c *Config) timeEach(points []*point) time.Duration {
	const forPrecision = 1200 * time.Millisecond
	cells := 0
	for _, p := range points {
		cells += len(p.variants)
	}
	each := c.Budget / time.Duration(cells)
	if c.Header.Plan.Precision > 0 {
		return min(each, forPrecision)
	}
	return each
}

// lengthenSlices gives workers that may meet as long together as the budget
// allows, since each slice starts them from rest.
func (c *Config) lengthenSlices(points []*point) {
	const slicesEach, longest = 50, 200 * time.Millisecond
	ample := min(longest, c.timeEach(points)/slicesEach).Truncate(time.Millisecond)
	for _, p := range points {
		if !p.fitted && p.Workers > 1 && c.Header.Plan.Slice == 0 {
			p.slice = max(p.slice, ample)
		}
	}
}

func cutSlices(points []*point, longest time.Duration) {
	for _, p := range points {
		p.slice = min(p.slice, max(longest, p.shortest))
	}
}

// fitSlices shortens the longest slices until the plan fits the time.
func fitSlices(points []*point, runs int, within time.Duration) {
	longest := slices.MaxFunc(points, func(a, b *point) int { return cmp.Compare(a.slice, b.slice) }).slice
	for longest > 0 && withMargin(totalCost(points, runs)) > within {
		longest = (longest * 9 / 10).Truncate(time.Millisecond)
		cutSlices(points, longest)
	}
}

// fitWarmUps gives up the longest waits for a steady state until the plan fits the
// time with the shortest slices. What was to wait is then marked as still changing.
func fitWarmUps(points []*point, runs int, within time.Duration) {
	type wait struct {
		*variant
		cost time.Duration
	}
	var waits []wait
	for _, p := range points {
		within -= p.barestCost(runs)
		for _, v := range p.variants {
			each := p.warmCost(v) + v.timing.Lead
			cost := time.Duration(max(0, runs-p.runs)*p.builds) * each
			if within -= cost; p.runs == 0 && each > 4*p.sliceCost(p.shortest) && (v.timing.Change != 0 || v.timing.Cycle > 0) {
				waits = append(waits, wait{v, cost})
			}
		}
	}
	slices.SortStableFunc(waits, func(a, b wait) int { return cmp.Compare(b.cost, a.cost) })
	for _, w := range waits {
		if within < 0 {
			within += w.cost
			w.timing = results.Timing{Watched: w.timing.Watched, Change: w.timing.Change, Unsettled: true}
		}
	}
}

// fit cuts the plan to the time that the trial runs left, and returns how many runs
// each point can have at least.
func (s *Session) fit() (runs int, err error) {
	runs = s.config.plannedRuns()
	if s.config.like == nil {
		fitWarmUps(s.points, runs, s.left()*4/5)
	}
	fitSlices(s.points, runs, s.left())
	// Somewhat late is better than with too few runs.
	for runs > s.fewestRuns() && totalCost(s.points, runs) > s.left()+s.config.Reserve+max(lateness, s.config.Budget/10) {
		runs--
	}
	switch {
	case s.hopeless():
		return 0, errOverdue
	case runs < s.config.plannedRuns():
		err = s.warn(fmt.Sprintf("the workloads are slow to start and finish, so each point gets only %d runs; give more --time", runs))
	}
	return runs, err
}

// evenExtra returns the time that each run can have beyond its one round.
func evenExtra(points []*point, runs func(*point) int, within time.Duration) time.Duration {
	var all time.Duration
	for _, p := range points {
		n := time.Duration(runs(p))
		within, all = within-n*p.leastCost(), all+n
	}
	return max(0, within) / max(1, all)
}

// runsFor returns how many runs each point gets if the user did not say.
// More of them are better evidence than longer ones.
func runsFor(points []*point, within time.Duration) int {
	const most = 40
	var pass time.Duration
	series := 0
	for _, p := range points {
		pass += p.goodCost()
		series += len(p.variants)
	}
	return max(plan.MinRuns, min(int(within/pass), most, plan.MaxSeries/series))
}
