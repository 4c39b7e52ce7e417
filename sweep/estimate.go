package sweep

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/results"
)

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
	points, err := c.pointsLeft()
	if err != nil {
		return Durations{}, err
	}
	d := Durations{Uncut: roundUp(withMargin(c.leastTime(points)))}
	cutSlices(points, 0)
	least := c.leastTime(points)
	// A big machine has more to show, and its owner expects to wait for it.
	n := time.Duration(len(points))
	generous := n * min(12*time.Second, time.Duration(len(c.machine.CPUs))*100*time.Millisecond)
	d.Least = roundUp(least)
	d.Default = roundUp(max(min(time.Minute, n*6*time.Second), least*2, generous))
	if c.benchmarks != nil {
		d.Default = roundUp(c.benchmarkTime(points))
	}
	return d, nil
}

// leastTime gives every run one round. The trial runs count as far as they exceed
// what any sweep may overrun by, which takes hundreds of workers or of points.
func (c *Config) leastTime(points []*point) time.Duration {
	var trials time.Duration
	for _, p := range points {
		trials += p.trialCost()
	}
	tolerated := lateness
	if c.Header.Plan.Runs > 0 {
		tolerated = grace
	}
	return totalCost(points, c.plannedRuns()) + max(0, trials-tolerated)
}

// plannedRuns is how many runs each point gets at least.
func (c *Config) plannedRuns() int { return cmp.Or(c.Header.Plan.Runs, plan.MinRuns) }

// pointsLeft is the plan's points, with the progress that a resumed sweep had made.
func (c *Config) pointsLeft() ([]*point, error) {
	points, err := c.points()
	if c.resumed != nil {
		restore(points, c.resumed)
	}
	return points, err
}

// unusedTime returns the time for finishing an interrupted sweep: what it has
// left of its budget, or the least that will do.
func (c *Config) unusedTime() (time.Duration, error) {
	points, err := c.pointsLeft()
	if err != nil || c.resumed.Complete {
		return 0, err
	}
	left := c.resumed.Header.Plan.Time
	var trials, begun time.Duration
	for _, p := range points {
		for _, series := range p.series[results.Yardstick] {
			left -= p.overheadCost() + time.Duration(len(series.NS)+series.SetAside)*p.roundCost()
		}
		for _, v := range p.compared() {
			if p.runs > 0 && v.timing.Watched > 0 {
				trials += p.startCost() + p.sliceCost(v.timing.Watched)
			}
		}
		begun += time.Duration(min(p.runs, 1))
	}
	// Every point had its trial runs before any had a run, but only those begun show how long.
	left -= trials / max(1, begun) * time.Duration(len(points))
	cutSlices(points, 0)
	return roundUp(max(left, c.leastTime(points))), nil
}

// Outline is how a sweep would go if its trial runs found nothing that needs longer
// slices or a warm-up.
type Outline struct {
	Durations
	// Runs is how many each point gets at least.
	Runs int
	// Slices and Rounds describe one run of each point.
	Slices   map[results.Key]time.Duration
	Rounds   map[results.Key]int
	Warnings []string
}

// Preview works out how c's budget would be spent, without running anything.
func Preview(c Config) (o Outline, err error) {
	points, err := c.pointsLeft()
	if err != nil {
		return o, err
	}
	if o.Durations, err = Estimate(c); err != nil {
		return o, err
	}
	if _, err := os.Stat(filepath.Join(c.Dir, results.FileName)); err == nil && c.Dir != "" && c.resumed == nil && !c.Force {
		return o, fmt.Errorf("%s already holds a result: choose another --out, or give --force", c.Dir)
	}
	left := c.Budget
	if slices.ContainsFunc(points, func(p *point) bool { return !p.fitted }) {
		left -= time.Duration(trialShare * float64(left))
	}
	o.Runs, o.Slices, o.Rounds = c.plannedRuns(), map[results.Key]time.Duration{}, map[results.Key]int{}
	c.lengthenSlices(points)
	fitSlices(points, o.Runs, left)
	if c.Header.Plan.Runs == 0 {
		left = left * 2 / 3
		o.Runs = runsFor(points, left)
	}
	extra := evenExtra(points, shortOf(o.Runs), left)
	for _, p := range points {
		o.Slices[p.key], o.Rounds[p.key] = p.slice, 1+int(extra/p.roundCost())
	}
	o.Warnings, err = c.warnings(points)
	return o, err
}
