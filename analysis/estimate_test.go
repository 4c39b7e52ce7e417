package analysis

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/atomstress/atomstress/results"
)

// secondRounds makes a series for each run, of rounds that last a second.
func secondRounds(all ...[]uint64) (series []results.Series) {
	for run, ops := range all {
		s := results.Series{Run: run, Ops: ops}
		for range ops {
			s.NS = append(s.NS, 1e9)
		}
		series = append(series, s)
	}
	return series
}

func wantEstimate(t *testing.T, name string, got, want Estimate) {
	t.Helper()
	near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-4*math.Abs(b) || math.IsNaN(a) && math.IsNaN(b) }
	if !near(got.Value, want.Value) || !near(got.Low, want.Low) || !near(got.High, want.High) || got.Runs != want.Runs {
		t.Errorf("%s: got %+v, want %+v", name, got, want)
	}
}

func TestThroughputByHand(t *testing.T) {
	nan := math.NaN()
	wantEstimate(t, "none", Throughput(nil), Estimate{nan, nan, nan, 0})
	wantEstimate(t, "every round counts", Throughput(secondRounds([]uint64{1, 9, 5, 0, 700})), Estimate{143, nan, nan, 1})
	wantEstimate(t, "nothing done", Throughput(secondRounds([]uint64{0}, []uint64{0})), Estimate{0, 0, 0, 2})
	// Student's t is 4.3027 for three values, and their deviation is a tenth.
	factor := math.Exp(4.30265 * 0.1 / math.Sqrt(3))
	wantEstimate(t, "three", Throughput(secondRounds([]uint64{90}, []uint64{100}, []uint64{110})), Estimate{100, 100 / factor, 100 * factor, 3})
	if e := Throughput(secondRounds([]uint64{10, 10, 10}, []uint64{50})); math.Abs(e.Value-20) > 1e-9 {
		t.Errorf("80 operations in 4 seconds are %v a second", e.Value)
	}
}

func TestRatioByHand(t *testing.T) {
	nan := math.NaN()
	wantEstimate(t, "a stalled round counts", Ratio(secondRounds([]uint64{10, 0, 10, 10}), secondRounds([]uint64{10, 10, 10, 10})), Estimate{0.75, nan, nan, 1})
	wantEstimate(t, "no progress", Ratio(secondRounds([]uint64{0}), secondRounds([]uint64{1000})), Estimate{nan, nan, nan, 0})
	wantEstimate(t, "drift cancels", Ratio(secondRounds([]uint64{20}, []uint64{200}, []uint64{60}), secondRounds([]uint64{10}, []uint64{100}, []uint64{30})), Estimate{2, 2, 2, 3})
	if e := Ratio(secondRounds([]uint64{20}, []uint64{0}), secondRounds([]uint64{10}, []uint64{10})); math.Abs(e.Value-1) > 1e-9 || e.High < 100 {
		t.Errorf("a stalled run gives %+v", e)
	}
	slow := secondRounds([]uint64{10, 10})
	slow[0].NS = []int64{4e9, 4e9}
	wantEstimate(t, "longer slices", Ratio(slow, secondRounds([]uint64{10})), Estimate{0.25, nan, nan, 1})
	slow[0].Stage = 1
	wantEstimate(t, "another run", Ratio(slow, secondRounds([]uint64{10})), Estimate{nan, nan, nan, 0})
}

// Each run has an offset of its own that is larger than the jitter of its rounds.
// Intervals across rounds would cover the truth far less often.
func TestIntervalsCoverTheTruth(t *testing.T) {
	const trials = 1000
	random := rand.New(rand.NewPCG(1, 2))
	for _, test := range []struct{ runs, rounds int }{{2, 5}, {3, 1}, {6, 1}, {6, 15}, {20, 3}} {
		draw := func(rate float64) []results.Series {
			all := make([][]uint64, test.runs)
			for i := range all {
				offset := 0.05 * random.NormFloat64()
				for range test.rounds {
					all[i] = append(all[i], uint64(rate*math.Exp(offset+0.01*random.NormFloat64())))
				}
			}
			return secondRounds(all...)
		}
		rates, ratios := 0, 0
		for range trials {
			variant := draw(1.1e6)
			if e := Throughput(variant); e.Low <= 1.1e6 && 1.1e6 <= e.High {
				rates++
			}
			if e := Ratio(variant, draw(1e6)); e.Low <= 1.1 && 1.1 <= e.High {
				ratios++
			}
		}
		if min(rates, ratios) < 930 || max(rates, ratios) > 985 {
			t.Errorf("%+v: of %d intervals, %d held the rate and %d the ratio", test, trials, rates, ratios)
		}
	}
}

func TestAMissingIntervalIsNullInJSON(t *testing.T) {
	got, err := json.Marshal(Throughput(secondRounds([]uint64{1})))
	if want := `{"value":1,"low":null,"high":null,"runs":1}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}
