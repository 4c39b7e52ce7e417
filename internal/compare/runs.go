package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/results"
)

// runID is shared by the series that were interleaved.
type runID struct{ day, stage, number int }

func (a runID) compare(b runID) int {
	return cmp.Or(cmp.Compare(a.day, b.day), cmp.Compare(a.stage, b.stage), cmp.Compare(a.number, b.number))
}

// sample is the logarithm of a rate in one run, or of a ratio of two rates.
type sample struct {
	runID
	value  float64
	series *results.Series
}

// samples is in order of runs.
type samples []sample

func (s samples) find(id runID) (sample, bool) {
	i, found := slices.BinarySearchFunc(s, id, func(s sample, id runID) int { return s.compare(id) })
	if !found {
		return sample{}, false
	}
	return s[i], true
}

// over returns the ratios of s to control, in the runs that had both.
func (s samples) over(control samples) samples {
	ratios := make(samples, 0, len(s))
	for _, one := range s {
		if partner, found := control.find(one.runID); found {
			one.value -= partner.value
			ratios = append(ratios, one)
		}
	}
	return ratios
}

// stages is a span of stages, both ends included. Stage zero is the planned runs,
// and each re-measurement is the next.
type stages struct{ first, last int }

var allStages = stages{math.MinInt, math.MaxInt}

func (s samples) in(span stages) samples {
	return slices.DeleteFunc(slices.Clone(s), func(one sample) bool { return one.stage < span.first || one.stage > span.last })
}

// stageNumbers ascends.
func (s samples) stageNumbers() (numbers []int) {
	for _, one := range s {
		numbers = append(numbers, one.stage)
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

func (s samples) values() []float64 {
	values := make([]float64, len(s))
	for i, one := range s {
		values[i] = one.value
	}
	return values
}

func (s samples) byDay() (days []samples) {
	for start, i := 0, 1; i <= len(s); i++ {
		if i == len(s) || s[i].day != s[start].day {
			days, start = append(days, s[start:i]), i
		}
	}
	return days
}

// rate is all the operations over all the time, per second.
func (s samples) rate() float64 {
	var ops, ns float64
	for _, one := range s {
		moreOps, moreNS := totals(one.series)
		ops, ns = ops+moreOps, ns+moreNS
	}
	return ops * 1e9 / max(1, ns)
}

// stillChanging reports a rate that depends on how long the work has run. It leaves
// out a trend that a control had in the same runs, since a machine that is slow for
// a while after each start gives one to all that it runs.
func (s samples) stillChanging(control samples) bool {
	if !slices.ContainsFunc(s, func(one sample) bool { return one.series.Trend > 0 || len(one.series.Doubts) > 0 }) {
		return false
	}
	series := make([]results.Series, len(s))
	for i, one := range s {
		series[i] = *one.series
	}
	if !analysis.StillChanging(series) {
		return false
	}
	for i, one := range s {
		if c, found := control.find(one.runID); found && c.series.Trend > 0 && c.series.Ramp > 0 {
			series[i].Trend, series[i].Ramp = series[i].Trend/c.series.Trend, series[i].Ramp/c.series.Ramp
		}
	}
	return analysis.StillChanging(series)
}

// totals is in floats so that no file can overflow it.
func totals(s *results.Series) (ops, ns float64) {
	for i := range min(len(s.Ops), len(s.NS)) {
		ops, ns = ops+float64(s.Ops[i]), ns+float64(s.NS[i])
	}
	return ops, ns
}

// pointRuns is what one result says about one point.
type pointRuns struct {
	results.Point
	key results.Key
	// variants omits the reference workload, which rates has.
	variants []string
	rates    map[string]samples
}

func (p *pointRuns) has(variant string) bool { return p != nil && len(p.rates[variant]) > 0 }

func (p *pointRuns) reference() samples { return p.rates[results.Yardstick] }

// loaded reports a point that is judged by its tail. That does not move in proportion
// to the reference workload's rate, and so is not taken against it.
func (p *pointRuns) loaded() bool { return p.rates[p.variants[0]][0].series.Response != nil }

// needsMoreDays reports a contended point whose day-to-day variance is not known.
func (p *pointRuns) needsMoreDays() bool {
	return p.Workers > 1 && len(p.rates[p.variants[0]].byDay()) < enoughDays
}

// resultRuns is a result's runs by point and variant.
type resultRuns struct {
	points []*pointRuns
	byKey  map[results.Key]*pointRuns
	ns     float64
}

func gather(r *results.Result) resultRuns { return gatherBy(r, chiefFigure) }

// gatherBy takes that figure for the speed of a run under a load.
func gatherBy(r *results.Result, f figure) resultRuns {
	all := resultRuns{byKey: map[results.Key]*pointRuns{}}
	for i := range r.Series {
		s := &r.Series[i]
		ops, ns := totals(s)
		// No operations count as half of one: that is evidence, and must have a logarithm.
		speed, known := math.Log(max(ops, 0.5)*1e9/ns), ns > 0
		if s.Response != nil && f != servedFigure {
			speed, known = f.speed(s.Response)
		}
		if !known {
			continue
		}
		key := s.Key()
		p := all.byKey[key]
		if p == nil {
			p = &pointRuns{Point: s.Point, key: key, rates: map[string]samples{}}
			all.byKey[key], all.points = p, append(all.points, p)
		}
		if !p.has(s.Variant) && s.Variant != results.Yardstick {
			p.variants = append(p.variants, s.Variant)
		}
		p.rates[s.Variant] = append(p.rates[s.Variant], sample{runID{s.Day, s.Stage, s.Run}, speed, s})
		all.ns += ns
	}
	all.points = slices.DeleteFunc(all.points, func(p *pointRuns) bool { return len(p.variants) == 0 })
	for _, p := range all.points {
		for _, rates := range p.rates {
			slices.SortFunc(rates, func(a, b sample) int { return a.compare(b.runID) })
		}
	}
	return all
}

func (r resultRuns) hasReference() bool {
	return slices.ContainsFunc(r.points, func(p *pointRuns) bool { return p.has(results.Yardstick) })
}

func (r resultRuns) cellsMissingFrom(other resultRuns) (cells []Cell) {
	for _, p := range r.points {
		for _, variant := range p.variants {
			if !other.byKey[p.key].has(variant) {
				cells = append(cells, Cell{p.Point, variant})
			}
		}
	}
	return cells
}

// curveKey is shared by the points that differ only in their number of workers.
func curveKey(p results.Point) results.Key {
	p.Workers = 0
	return p.Key()
}
