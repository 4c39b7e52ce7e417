// Package analysis turns results into rates, intervals, ratios and findings.
// Its functions are pure.
//
// A rate is total operations over total time, so that stalls count in full. The
// run is the unit of evidence: its rounds share one process and one memory layout,
// so intervals are taken across runs. Variants are compared within a run, where they
// met the same machine.
package analysis

import (
	"encoding/json"
	"math"
	"sync"

	"github.com/montanaflynn/stats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/atomstress/atomstress/results"
)

// intervalMiss is how often an interval may miss the truth.
const intervalMiss = 0.05

// Estimate is a figure with its 95% interval. What the data cannot give is NaN:
// the bounds with one run, and the value too with none.
type Estimate struct {
	Value, Low, High float64
	// Runs is the number of runs behind the figure.
	Runs int
}

// Known reports whether e has a value.
func (e Estimate) Known() bool { return e.Runs > 0 }

// HasInterval reports whether e has bounds.
func (e Estimate) HasInterval() bool { return e.Runs > 1 }

// within reports whether the interval of a ratio lies within a fraction of 1.
func (e Estimate) within(fraction float64) bool {
	return e.HasInterval() && e.Low >= 1-fraction && e.High <= 1+fraction
}

// MarshalJSON writes null for what e lacks.
func (e Estimate) MarshalJSON() ([]byte, error) {
	finite := func(v float64) *float64 {
		if !e.Known() || math.IsNaN(v) || math.IsInf(v, 0) {
			return nil
		}
		return &v
	}
	return json.Marshal(struct {
		Value *float64 `json:"value"`
		Low   *float64 `json:"low"`
		High  *float64 `json:"high"`
		Runs  int      `json:"runs"`
	}{finite(e.Value), finite(e.Low), finite(e.High), e.Runs})
}

// Throughput estimates the operations per second of one variant at one point: all
// its operations over all its time, with Student's interval across runs.
func Throughput(series []results.Series) Estimate {
	var runs []total
	for _, s := range series {
		if t := totalOf(s); t.seconds > 0 {
			runs = append(runs, t)
		}
	}
	return rateEstimate(runs)
}

// Ratio estimates the throughput of a variant over that of the reference at one
// point, from the runs that had both. It is unknown if either did nothing.
func Ratio(variant, reference []results.Series) Estimate {
	return ratioEstimate(pairedLogRatios(variant, reference), intervalMiss)
}

// total is what one run did of one variant.
type total struct{ ops, seconds float64 }

func totalOf(s results.Series) (t total) {
	for i := range min(len(s.Ops), len(s.NS)) {
		t.ops, t.seconds = t.ops+float64(s.Ops[i]), t.seconds+float64(s.NS[i])/1e9
	}
	return t
}

func rateEstimate(runs []total) Estimate {
	logs := logRates(runs)
	if logs == nil && len(runs) > 0 {
		return meanEstimate(make([]float64, len(runs)), intervalMiss)
	}
	return ratioEstimate(logs, intervalMiss)
}

// logRates returns a value for each run. Their mean is the logarithm of the rate of
// all together, and their spread gives its error, to first order. The runs' own
// logarithms would weigh slow runs too much. It is nil if nothing was done.
func logRates(runs []total) []float64 {
	var all total
	for _, t := range runs {
		all.ops, all.seconds = all.ops+t.ops, all.seconds+t.seconds
	}
	if all.ops == 0 {
		return nil
	}
	logs := make([]float64, len(runs))
	for i, t := range runs {
		logs[i] = math.Log(all.ops/all.seconds) + float64(len(runs))*(t.ops/all.ops-t.seconds/all.seconds)
	}
	return logs
}

// runRates returns each series' operations per second.
func runRates(series []results.Series) []float64 {
	rates := make([]float64, 0, len(series))
	for _, s := range series {
		if t := totalOf(s); t.seconds > 0 {
			rates = append(rates, t.ops/t.seconds)
		}
	}
	return rates
}

// pairedLogRatios is [logRates] for a ratio, over the runs that had both.
func pairedLogRatios(variant, reference []results.Series) []float64 {
	type run struct{ day, stage, number int }
	partners := make(map[run]total, len(reference))
	for _, s := range reference {
		partners[run{s.Day, s.Stage, s.Run}] = totalOf(s)
	}
	var ours, theirs []total
	for _, s := range variant {
		if t, partner := totalOf(s), partners[run{s.Day, s.Stage, s.Run}]; t.seconds > 0 && partner.seconds > 0 {
			ours, theirs = append(ours, t), append(theirs, partner)
		}
	}
	logs, under := logRates(ours), logRates(theirs)
	if under == nil {
		return nil
	}
	for i := range logs {
		logs[i] -= under[i]
	}
	return logs
}

// medianOf is NaN for no values.
func medianOf(values []float64) float64 {
	median, _ := stats.Median(values)
	return median
}

// meanEstimate is the mean with Student's interval, which misses with
// probability miss.
func meanEstimate(values []float64, miss float64) Estimate {
	mean, _ := stats.Mean(values)
	e := Estimate{mean, math.NaN(), math.NaN(), len(values)}
	if e.HasInterval() {
		n := float64(len(values))
		deviation, _ := stats.StandardDeviationSample(values)
		half := criticalT(n-1, miss) * deviation / math.Sqrt(n)
		e.Low, e.High = mean-half, mean+half
	}
	return e
}

// criticalValues remembers [criticalT], which takes most of the time of a summary.
var criticalValues sync.Map

func criticalT(freedom, miss float64) float64 {
	key := [2]float64{freedom, miss}
	t, known := criticalValues.Load(key)
	if !known {
		t = -distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(miss / 2)
		criticalValues.Store(key, t)
	}
	return t.(float64)
}

func ratioEstimate(logs []float64, miss float64) Estimate {
	e := meanEstimate(logs, miss)
	return Estimate{math.Exp(e.Value), math.Exp(e.Low), math.Exp(e.High), e.Runs}
}
