package analysis

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/atomstress/atomstress/results"
)

// loadedRuns makes runs of so many operations, whose times are drawn.
func loadedRuns(runs, each int, draw func(run int) float64) (series []results.Series) {
	for run := range runs {
		counts := make([]uint64, results.Buckets)
		for range each {
			counts[results.BucketOf(time.Duration(draw(run)))]++
		}
		response := &results.Response{Times: map[string]results.Histogram{"": results.HistogramOf(counts)}, Slices: 1}
		series = append(series, results.Series{Run: run, Ops: []uint64{uint64(each)}, NS: []int64{1e9}, Response: response})
	}
	return series
}

func TestIntervalsOfATailHoldTheTruth(t *testing.T) {
	const trials = 200
	random, held, differed := rand.New(rand.NewPCG(1, 2)), 0, 0
	draw := func(int) float64 { return 1e4 * random.ExpFloat64() }
	for range trials {
		tail := ResponseOf(loadedRuns(8, 1500, draw), loadedRuns(8, 1500, draw)).Tail()
		if truth := 1e4 * math.Log(100); tail.Time.Low <= truth && truth <= tail.Time.High {
			held++
		}
		if differs(tail.Ratio, tail.logRatios, 1) {
			differed++
		}
	}
	if held < trials*88/100 || held == trials || differed > trials*3/100 {
		t.Errorf("of %d intervals, %d held the p99, and %d told equal variants apart", trials, held, differed)
	}
}

func TestAFreezeThatFewRunsMetIsInTheTail(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	r := ResponseOf(loadedRuns(10, 1000, func(run int) float64 {
		if run < 3 && random.IntN(5) == 0 {
			return 1e7
		}
		return 1e3
	}), nil)
	if got := r.Tail().Time.Value; math.Abs(got/1e7-1) > 0.02 {
		t.Errorf("the p99 is %v ns, want 10 ms", got)
	}
}

func TestAPercentileNeedsOperationsBeyondIt(t *testing.T) {
	for count, want := range map[int][3]bool{19: {}, 999: {true}, 1000: {true, true}, 10_000: {true, true, true}} {
		for i, at := range ResponseOf(loadedRuns(1, count, func(int) float64 { return 1e3 }), nil).Times[0].At {
			if at.Time.Known() != want[i] {
				t.Errorf("the %s of %d operations is %v", Percentiles[i].Name, count, at.Time.Value)
			}
		}
	}
}
