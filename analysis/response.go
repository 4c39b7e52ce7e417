package analysis

import (
	"maps"
	"math"
	"slices"

	"github.com/atomstress/atomstress/results"
)

// Percentiles names those that are given of a response time.
var Percentiles = [...]struct {
	Name  string
	Share float64
}{{"median", 0.5}, {"p99", 0.99}, {"p99.9", 0.999}}

// P99 is the place in [Percentiles] of the one by which a tail is judged.
const P99 = 1

// leastBeyond is how many operations must be slower than a percentile for it to be given.
const leastBeyond = 10

// Response is how one variant answered one load.
type Response struct {
	Variant string
	// Served is the operations that it did in a second.
	Served Estimate
	// Unsustainable reports that its backlog grew. It then has no percentiles.
	Unsustainable bool
	// Times starts with those of all operations. If they are of several kinds, each follows.
	Times []ResponseTimes
	// Doubts is as in a [Measurement], and so is SetAside.
	Doubts   []string
	SetAside int

	series []results.Series
}

// ResponseTimes is how long after they were due some operations were done.
type ResponseTimes struct {
	// Kind is a role, "read" or "write". It is empty for all operations.
	Kind  string
	Count uint64
	// At follows [Percentiles].
	At [len(Percentiles)]Percentile
}

// Percentile is one percentile of a response time.
type Percentile struct {
	// Time is in nanoseconds. It is unknown if there were too few operations.
	Time Estimate
	// Ratio is to the reference variant's time, so that less is better. Differs is as
	// in a [Measurement].
	Ratio   Estimate
	Differs bool

	logRatios []float64
}

// Tail returns the p99 of all operations.
func (r *Response) Tail() Percentile { return r.Times[0].At[P99] }

// Of returns the times of one kind of operation, which are unknown if r has none such.
func (r *Response) Of(kind string) ResponseTimes {
	if i := slices.IndexFunc(r.Times, func(t ResponseTimes) bool { return t.Kind == kind }); i >= 0 {
		return r.Times[i]
	}
	return unknownTimes(kind)
}

func unknownTimes(kind string) ResponseTimes {
	t := ResponseTimes{Kind: kind}
	for i := range t.At {
		t.At[i] = Percentile{Time: ratioEstimate(nil, intervalMiss), Ratio: ratioEstimate(nil, intervalMiss)}
	}
	return t
}

// ResponseOf analyses the runs of one variant at one load. Its ratios come from the runs
// that the reference had too, and are unknown if that is nil or did not sustain the load.
func ResponseOf(series, reference []results.Series) *Response {
	all := pooled(series)
	r := &Response{Served: Throughput(series), Unsustainable: all.Slices > 0 && !all.Sustained(), series: series}
	for _, s := range series {
		r.Variant, r.Doubts, r.SetAside = s.Variant, append(r.Doubts, s.Doubts...), r.SetAside+s.SetAside
	}
	if all.Behind > 0 && !r.Unsustainable {
		r.Doubts = append(r.Doubts, "a backlog outlasted some slices, so the tail may be longer")
	}
	r.Doubts = slices.Compact(slices.Sorted(slices.Values(r.Doubts)))
	kinds := []string{""}
	if len(all.Times) > 1 || len(all.Times[""].Counts) == 0 {
		kinds = slices.Compact(append(kinds, slices.Sorted(maps.Keys(all.Times))...))
	}
	ours, theirs := paired(series, reference)
	for _, kind := range kinds {
		times := unknownTimes(kind)
		times.Count = all.Of(kind).Count()
		if !r.Unsustainable {
			own := logPercentiles(series, kind)
			var over, under [len(Percentiles)][]float64
			if pooled(reference).Sustained() {
				over, under = logPercentiles(ours, kind), logPercentiles(theirs, kind)
			}
			for i := range times.At {
				at := &times.At[i]
				for run := range min(len(over[i]), len(under[i])) {
					at.logRatios = append(at.logRatios, over[i][run]-under[i][run])
				}
				at.Time, at.Ratio = ratioEstimate(own[i], intervalMiss), ratioEstimate(at.logRatios, intervalMiss)
			}
		}
		r.Times = append(r.Times, times)
	}
	return r
}

func pooled(series []results.Series) *results.Response {
	all := new(results.Response)
	for _, s := range series {
		all.Add(s.Response)
	}
	return all
}

// paired returns the runs that both had, in the same order.
func paired(a, b []results.Series) (ours, theirs []results.Series) {
	type run struct{ day, stage, number int }
	partners := make(map[run]results.Series, len(b))
	for _, s := range b {
		partners[run{s.Day, s.Stage, s.Run}] = s
	}
	for _, s := range a {
		if partner, found := partners[run{s.Day, s.Stage, s.Run}]; found {
			ours, theirs = append(ours, s), append(theirs, partner)
		}
	}
	return ours, theirs
}

// logPercentiles is [logRates] for each of the [Percentiles]. The runs are pooled, since
// a mean of their own percentiles would lose a freeze that only some of them met. The
// spread is the jackknife's: how far the figure moves when each run is left out.
func logPercentiles(series []results.Series, kind string) (logs [len(Percentiles)][]float64) {
	runs := make([]results.Histogram, len(series))
	var all results.Histogram
	for i, s := range series {
		runs[i] = s.Response.Of(kind)
		all = all.Plus(runs[i])
	}
	n := float64(len(runs))
	for p, percentile := range Percentiles {
		if math.Round(float64(all.Count())*(1-percentile.Share)*1e3) < leastBeyond*1e3 {
			continue
		}
		whole, mean := math.Log(all.Quantile(percentile.Share)), 0.0
		moves := make([]float64, len(runs))
		for i, run := range runs {
			if rest := without(all, run); rest.Count() > 0 {
				moves[i] = (n - 1) * (whole - math.Log(rest.Quantile(percentile.Share)))
			}
			mean += moves[i] / n
		}
		for _, move := range moves {
			logs[p] = append(logs[p], whole+move-mean)
		}
	}
	return logs
}

// without takes a part from the whole.
func without(whole, part results.Histogram) results.Histogram {
	whole.Counts = slices.Clone(whole.Counts)
	for i, n := range part.Counts {
		whole.Counts[part.First-whole.First+i] -= n
	}
	return whole
}

// Runs analyses each of r's runs by itself.
func (r *Response) Runs() (runs []*Response) {
	for i := range r.series {
		runs = append(runs, ResponseOf(r.series[i:i+1], nil))
	}
	return runs
}
