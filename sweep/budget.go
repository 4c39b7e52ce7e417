package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/results"
)

// shortestCut is how far a tight budget may shorten the slices of heavily
// oversubscribed points.
const shortestCut = 250 * time.Millisecond

// Durations says how long a plan takes.
type Durations struct {
	// Least gives every run one round.
	Least time.Duration
	// Default is the budget to use when the user names none.
	Default time.Duration
	// Uncut is the least at which no slice has to be cut short.
	Uncut time.Duration
}

// Estimate works out the durations of c's plan without running anything.
func Estimate(c Config) (Durations, error) {
	points, err := c.points()
	if err != nil {
		return Durations{}, err
	}
	runs := cmp.Or(c.Header.Plan.Runs, plan.MinRuns)
	d := Durations{Uncut: roundUp(withMargin(totalCost(points, runs)))}
	cutSlices(points, 0)
	least := totalCost(points, runs)
	// A big machine has more to show, and its owner expects to wait for it.
	n := time.Duration(len(points))
	generous := n * min(12*time.Second, time.Duration(len(c.machine.CPUs))*100*time.Millisecond)
	d.Least = roundUp(least)
	d.Default = roundUp(max(min(time.Minute, n*6*time.Second), least*2, generous))
	return d, nil
}

// Outline is how one point would be measured if its pilot found nothing that
// needs longer slices or a warm-up.
type Outline struct {
	Point results.Key
	Slice time.Duration
	// Runs is how many it gets at least, each of so many Rounds.
	Runs, Rounds int
}

// Preview works out how c's budget would be spent, without running anything.
func Preview(c Config) ([]Outline, error) {
	points, err := c.points()
	if err != nil || len(points) == 0 {
		return nil, err
	}
	runs, left := cmp.Or(c.Header.Plan.Runs, plan.MinRuns), c.Budget
	if slices.ContainsFunc(points, func(p *point) bool { return !p.fitted }) {
		left -= time.Duration(trialShare * float64(left))
	}
	c.lengthenSlices(points)
	fitSlices(points, runs, left)
	if c.Header.Plan.Runs == 0 {
		left = left * 2 / 3
		runs = runsFor(points, left)
	}
	extra := evenExtra(points, shortOf(runs), left)
	outlines := make([]Outline, len(points))
	for i, p := range points {
		outlines[i] = Outline{p.key, p.slice, runs, 1 + int(extra/p.roundCost())}
	}
	return outlines, nil
}

// unusedTime returns the time for finishing an interrupted sweep: what it has
// left of its budget, or the least that will do.
func (c *Config) unusedTime() (time.Duration, error) {
	stored := c.resumed
	points, err := c.points()
	if err != nil || stored.Complete {
		return 0, err
	}
	restore(points, stored)
	left := stored.Header.Plan.Time
	for _, p := range points {
		for _, series := range p.series[results.Yardstick] {
			left -= p.overheadCost() + time.Duration(len(series.NS)+series.SetAside)*p.roundCost()
		}
	}
	cutSlices(points, 0)
	return roundUp(max(left, totalCost(points, cmp.Or(c.Header.Plan.Runs, plan.MinRuns)))), nil
}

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
		if !p.fitted && p.Workers > 1 && c.slice == 0 {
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

// fitWarmUps gives up the dearest waits for a steady state until the plan fits the
// time with the shortest slices. What was to wait is then unsettled.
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

// fit cuts the tried plan to the time that is left, and returns how many runs
// each point can have at least.
func (s *Session) fit() (runs int, err error) {
	runs = cmp.Or(s.result.Header.Plan.Runs, plan.MinRuns)
	if s.config.like == nil {
		fitWarmUps(s.points, runs, s.left()*4/5)
	}
	fitSlices(s.points, runs, s.left())
	// Somewhat late is better than with too few runs.
	for runs > s.fewestRuns() && totalCost(s.points, runs) > s.left()+s.config.Reserve+max(time.Second, s.config.Budget/10) {
		runs--
	}
	switch {
	case s.hopeless():
		return 0, errOverdue
	case runs < cmp.Or(s.result.Header.Plan.Runs, plan.MinRuns):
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
