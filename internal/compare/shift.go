package compare

import (
	"math"
	"slices"

	"github.com/montanaflynn/stats"
	"gonum.org/v1/gonum/stat/distuv"
)

// intervalTail is the chance beyond each end of a 95% interval.
const intervalTail = 0.025

// errorPart is one independent part of a squared standard error, and the degrees
// of freedom with which it is known.
type errorPart struct{ variance, freedom float64 }

var unknownError = errorPart{math.Inf(1), 1}

// plus adds two parts, with Satterthwaite's degrees of freedom.
func (a errorPart) plus(b errorPart) errorPart {
	sum := a.variance + b.variance
	switch {
	case b.variance == 0 || math.IsInf(a.variance, 1):
		return a
	case a.variance == 0 || math.IsInf(b.variance, 1):
		return b
	}
	return errorPart{sum, sum * sum / (a.variance*a.variance/a.freedom + b.variance*b.variance/b.freedom)}
}

func (a errorPart) times(factor float64) errorPart { return errorPart{a.variance * factor, a.freedom} }

// student stops at a number of degrees that is as good as infinite.
func (a errorPart) student() distuv.StudentsT {
	return distuv.StudentsT{Sigma: 1, Nu: min(max(a.freedom, 1), 1000)}
}

// reach is the half-width of the 95% interval.
func (a errorPart) reach() float64 {
	if a.variance == 0 || math.IsInf(a.variance, 1) {
		return a.variance
	}
	return -a.student().Quantile(intervalTail) * math.Sqrt(a.variance)
}

// exceededBy reports whether error alone goes as far as size, in one direction,
// less often than chance.
func (a errorPart) exceededBy(size, chance float64) bool {
	return size > 0 && (a.variance == 0 || a.student().CDF(-size/math.Sqrt(a.variance)) < chance)
}

// location is the centre of some runs' values.
type location struct {
	centre float64
	errorPart
}

// runsLocation is Yuen's trimmed mean, which a few very lucky or unlucky runs do
// not drag about. A small sample can spare the values only when one is wild.
// Where the ends are too many to be chance, they are the code's, and they count.
func runsLocation(values []float64) location {
	n := len(values)
	if n == 0 {
		return location{0, unknownError}
	}
	sorted := slices.Sorted(slices.Values(values))
	whole := trimmedLocation(sorted, 0)
	const wild = 0.4 // a factor of 1.5
	if n < 10 && max(sorted[n-1]-sorted[n/2], sorted[(n-1)/2]-sorted[0]) <= wild {
		return whole
	}
	trimmed := trimmedLocation(sorted, n/5)
	if whole.exceededBy(math.Abs(whole.centre-trimmed.centre), intervalTail) {
		return whole
	}
	return trimmed
}

// trimmedLocation overwrites the ends of sorted.
func trimmedLocation(sorted []float64, trim int) location {
	n := len(sorted)
	kept := sorted[trim : n-trim]
	centre, _ := stats.Mean(kept)
	if n == 1 {
		return location{centre, unknownError}
	}
	for i := range trim {
		sorted[i], sorted[n-1-i] = kept[0], kept[len(kept)-1]
	}
	spread, _ := stats.SampleVariance(sorted)
	h := float64(len(kept))
	return location{centre, errorPart{spread * float64(n-1) / (h * (h - 1)), h - 1}}
}

// daysLocation is the centre of several days' runs, each day weighing alike.
type daysLocation struct {
	location
	days float64
	// between is the variance between days, beyond what their runs account for.
	between float64
}

func locateDays(runs samples) daysLocation {
	days := runs.byDay()
	if len(days) < 2 || slices.ContainsFunc(days, func(day samples) bool { return len(day) < 2 }) {
		return daysLocation{location: runsLocation(runs.values()), days: 1}
	}
	l := daysLocation{days: float64(len(days))}
	var centres []float64
	for _, day := range days {
		part := runsLocation(day.values())
		centres, l.errorPart = append(centres, part.centre), l.plus(part.times(1/(l.days*l.days)))
	}
	l.centre, _ = stats.Mean(centres)
	spread, _ := stats.SampleVariance(centres)
	l.between = max(0, spread-l.variance*l.days)
	return l
}

// shift is a change in log throughput, and the two parts of its error.
type shift struct {
	value float64
	// runs is run-to-run variance. days is day-to-day variance, which more runs do
	// not shrink.
	runs, days errorPart
	// relative is as [Change.Relative].
	relative bool
}

func shiftBetween(before, after daysLocation) shift {
	return shift{
		value: after.centre - before.centre, runs: before.plus(after.errorPart),
		days: errorPart{max(before.between, after.between) * (1/before.days + 1/after.days), max(before.days, after.days) - 1},
	}
}

func (s shift) error() errorPart { return s.runs.plus(s.days) }
func (s shift) reach() float64   { return s.error().reach() }

// direction is a loss or a gain. Its sizes are in logarithms.
type direction struct {
	sign, threshold float64
	// least is the smallest estimate that can count.
	least float64
}

// size is the shift counted positive in this direction.
func (d direction) size(s shift) float64 { return d.sign * s.value }

// proof is what it takes to call a change real: error alone must go so far beyond
// the margin less often than chance.
type proof struct{ chance, margin float64 }

// proved reports a real change that may well be as large as the threshold.
func (d direction) proved(s shift, p proof) bool {
	return d.size(s) > d.least && s.error().exceededBy(d.size(s)-p.margin, p.chance) && !d.ruledOut(s)
}

// ruledOut reports an interval that stops short of the threshold. A pass needs
// this of every cell, so it takes no correction for their number.
func (d direction) ruledOut(s shift) bool {
	return s.error().exceededBy(d.threshold-d.size(s), intervalTail)
}

// evidence is the logarithm of how much likelier s is if the true change is at most
// so large than if it reaches the threshold. Unlike an interval, such a ratio keeps
// its meaning however often it is looked at as runs come in (Wald's sequential test).
func (d direction) evidence(s shift, atMost float64) float64 {
	e := s.error()
	misfit := func(distance float64) float64 {
		if distance <= 0 {
			return 0
		}
		nu := e.student().Nu
		return (nu + 1) / 2 * math.Log1p(distance*distance/(nu*max(e.variance, 1e-18)))
	}
	return misfit(d.threshold-d.size(s)) - misfit(d.size(s)-atMost)
}
