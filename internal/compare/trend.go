package compare

import (
	"math"
	"slices"

	"github.com/montanaflynn/stats"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/results"
)

// Trend is one cell over the days of a result.
type Trend struct {
	Cell
	// Against names the reference workload, or is empty if some day lacks it.
	Against string
	Days    []TrendDay
	// OfTail says that its ratios are of 1 over the p99 under a load, and not of the rate.
	OfTail bool
	// Drift is the rise of a straight line through the days, from the first to
	// the last, as a ratio. It has an interval from three days on, taken from
	// the days' scatter about the line.
	Drift analysis.Estimate
}

// TrendDay is one day of a [Trend].
type TrendDay struct {
	// Day is as [results.Series.Day].
	Day int
	// Rate is raw operations per second.
	Rate float64
	// Ratio is to the trend's first day. Its interval is that of this day's runs.
	Ratio analysis.Estimate
}

// Drifts reports a drift that the scatter of the days does not explain.
func (t Trend) Drifts() bool { return t.Drift.HasInterval() && (t.Drift.High < 1 || t.Drift.Low > 1) }

// Trends follows every cell through the days of r, the fewest workers first.
func Trends(r *results.Result) (trends []Trend) {
	points := gather(r).points
	slices.SortStableFunc(points, func(a, b *pointRuns) int { return a.Workers - b.Workers })
	for _, p := range points {
		reference := p.reference()
		if p.loaded() {
			reference = nil
		}
		for _, variant := range p.variants {
			t := trendOf(Cell{p.Point, variant}, p.rates[variant], reference)
			t.OfTail = p.loaded()
			trends = append(trends, t)
		}
	}
	return trends
}

func trendOf(cell Cell, rates, reference samples) Trend {
	t, days := Trend{Cell: cell, Against: results.Yardstick}, rates.byDay()
	judged := rates.over(reference).byDay()
	if len(judged) < len(days) {
		t.Against, judged = "", days
	}
	var order, centres []float64
	for i, day := range days {
		l := runsLocation(judged[i].values())
		order, centres = append(order, float64(i)), append(centres, l.centre)
		t.Days = append(t.Days, TrendDay{day[0].day, day.rate(), ratioWithin(l.centre-centres[0], l.errorPart, len(day))})
	}
	n := float64(len(days))
	if n < 3 {
		t.Drift = ratioWithin(centres[len(centres)-1]-centres[0], unknownError, 1)
		return t
	}
	together, _ := stats.Covariance(order, centres)
	across, _ := stats.SampleVariance(order)
	up, _ := stats.SampleVariance(centres)
	slope := together / across
	slopeError := errorPart{max(0, up/across-slope*slope) / (n - 2), n - 2}
	t.Drift = ratioWithin(slope*(n-1), slopeError.times((n-1)*(n-1)), len(days))
	return t
}

func ratioWithin(log float64, e errorPart, runs int) analysis.Estimate {
	if math.IsInf(e.variance, 1) {
		return analysis.Estimate{Value: math.Exp(log), Low: math.NaN(), High: math.NaN(), Runs: 1}
	}
	return analysis.Estimate{Value: math.Exp(log), Low: math.Exp(log - e.reach()), High: math.Exp(log + e.reach()), Runs: runs}
}
