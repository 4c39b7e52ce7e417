package gate

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

// slowedAt makes "tuned" a fifth slower at one worker count.
func slowedAt(workers int, s testutil.Spec) testutil.Spec {
	rate := s.Rate
	s.Rate = func(p results.Point, variant string) float64 {
		if variant == "tuned" && p.Workers == workers {
			return 0.8 * rate(p, variant)
		}
		return rate(p, variant)
	}
	return s
}

type fakeSweep struct {
	result *results.Result
	later  testutil.Spec
	fail   error
	looks  []map[results.Key][]string
}

func (s *fakeSweep) Result() *results.Result { return s.result }
func (s *fakeSweep) Old() *results.Result    { return nil }

func (s *fakeSweep) Spent() (all, inSlices time.Duration) { return time.Second, 0 }

func (s *fakeSweep) AgainCells(_ context.Context, cells map[results.Key][]string, runs int, _ time.Duration) error {
	s.looks = append(s.looks, cells)
	s.later.Seed++
	s.later.Runs = min(runs, 12)
	for _, series := range s.later.Result().Series {
		if variants := cells[series.Key()]; slices.Contains(variants, series.Variant) || variants != nil && series.Variant == results.Yardstick {
			series.Stage = len(s.looks)
			s.result.Series = append(s.result.Series, series)
		}
	}
	return s.fail
}

func TestSettle(t *testing.T) {
	otherClass := slowedAt(4, testutil.Small(2))
	otherClass.Header.Machine.Class = "other"
	for _, tc := range []struct {
		name           string
		planned, later testutil.Spec
		remaining      time.Duration
		want           compare.Verdict
		looks, points  int
	}{
		{"nothing to settle", testutil.Small(2), testutil.Small(3), time.Hour, compare.Pass, 0, 0},
		{"a real loss", slowedAt(4, testutil.Small(2)), slowedAt(4, testutil.Small(3)), time.Hour, compare.Regression, 1, 1},
		{"a bad moment", slowedAt(4, testutil.Small(2)), testutil.Small(3), time.Hour, compare.Pass, 1, 1},
		{"no time left", slowedAt(4, testutil.Small(2)), testutil.Small(3), 0, compare.Regression, 0, 0},
		{"another machine", otherClass, otherClass, time.Hour, compare.CannotJudge, 0, 0},
	} {
		s := &fakeSweep{result: tc.planned.Result(), later: tc.later}
		c, err := Settle(t.Context(), s, testutil.Small(1).Result(), compare.Options{}, tc.remaining, func(int) {})
		if err != nil || c.Verdict != tc.want || len(s.looks) != tc.looks || tc.looks > 0 && len(s.looks[tc.looks-1]) != tc.points {
			t.Errorf("%s: %v, %s after looks at %v", tc.name, err, c.Explanation, s.looks)
		}
	}
}

func TestSettleStopsAtAFailure(t *testing.T) {
	s := &fakeSweep{result: slowedAt(4, testutil.Small(2)).Result(), later: testutil.Small(3), fail: context.Canceled}
	if _, err := Settle(t.Context(), s, testutil.Small(1).Result(), compare.Options{}, time.Hour, func(int) {}); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v", err)
	}
}

func TestSettleEndsOnABaselineTooNoisyToUse(t *testing.T) {
	old, s := testutil.Small(1), &fakeSweep{result: testutil.Small(2).Result(), later: testutil.Small(3)}
	old.Luck = 0.5
	c, err := Settle(t.Context(), s, old.Result(), compare.Options{}, time.Hour, func(int) {})
	if err != nil || c.Verdict != compare.CannotJudge || len(s.looks) == 0 {
		t.Errorf("%v, %s after %d looks", err, c.Explanation, len(s.looks))
	}
}

func TestWhatIsMeasuredNext(t *testing.T) {
	unsure := compare.Change{Status: compare.Unsure, Low: -0.1, High: 0.1, NewRuns: 100, More: 4}
	endless, young := unsure, unsure
	endless.More, young.More, young.NewRuns = math.Inf(1), math.Inf(1), minRuns
	barely := compare.Change{Status: compare.Same, Low: -0.045, High: 0.045}
	for name, tc := range map[string]struct {
		compare.Change
		paired, open bool
	}{
		"unsure":                           {unsure, false, true},
		"beyond the help of runs":          {endless, false, false},
		"too early to tell that":           {young, false, true},
		"barely cleared by two builds":     {barely, true, true},
		"barely cleared by stored numbers": {barely, false, false},
		"cleared, but leaning to a loss":   {compare.Change{Status: compare.Same, Value: -0.033, Low: -0.045, High: -0.021}, true, true},
		"cleared by few contended runs":    {compare.Change{Cell: compare.Cell{Point: results.Point{Workers: 2}}, Status: compare.Same, Low: -0.03, High: 0.03, NewRuns: minRuns}, true, true},
		"well cleared by two builds":       {compare.Change{Status: compare.Same, Low: -0.03, High: 0.03}, true, false},
	} {
		if open := openChanges(&compare.Comparison{Threshold: 0.05, Paired: tc.paired, Changes: []compare.Change{tc.Change}}); len(open) > 0 != tc.open {
			t.Errorf("%s: open %v", name, open)
		}
	}
}

// twoBuilds is a simulated sweep of four variants, whose last loses at four workers.
// That point is as noisy as a lock with more workers than CPUs.
type twoBuilds struct {
	old, new *results.Result
	random   *rand.Rand
	loss     float64
	spent    time.Duration
	stage    int
	runs     map[results.Key]int
}

var (
	fourVariants = []string{"a", "b", "c", "d"}
	noiseAt      = map[int]float64{1: 0.015, 2: 0.03, 4: 0.12}
)

func (s *twoBuilds) Result() *results.Result              { return s.new }
func (s *twoBuilds) Old() *results.Result                 { return s.old }
func (s *twoBuilds) Spent() (all, inSlices time.Duration) { return s.spent, 0 }

func (s *twoBuilds) AgainCells(_ context.Context, cells map[results.Key][]string, runs int, _ time.Duration) error {
	const slice = 30 * time.Millisecond
	for _, workers := range []int{1, 2, 4} {
		point := results.Point{Workers: workers}
		key := point.Key()
		for range runs {
			for _, variant := range cells[key] {
				for _, r := range []*results.Result{s.old, s.new} {
					ops := 1e6 * math.Exp(noiseAt[workers]*s.random.NormFloat64())
					if r == s.new && variant == "d" && workers == 4 {
						ops *= 1 - s.loss
					}
					r.Series = append(r.Series, results.Series{Point: point, Variant: variant, Stage: s.stage, Run: s.runs[key], Ops: []uint64{uint64(ops)}, NS: []int64{int64(slice)}})
					s.spent += slice
				}
			}
			s.runs[key]++
		}
	}
	s.stage++
	return nil
}

func TestSettleErrorRatesBetweenTwoBuilds(t *testing.T) {
	const checks, budget = 100, 55 * time.Second
	for name, tc := range map[string]struct {
		loss         float64
		right, wrong compare.Verdict
		// Out of the checks.
		leastRight, mostWrong int
	}{
		"unchanged":                    {0, compare.Pass, compare.Regression, 95, 1},
		"a loss of just the threshold": {0.05, compare.Regression, compare.Pass, 90, 8},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			random, counts, spent := rand.New(rand.NewPCG(5, 6)), map[compare.Verdict]int{}, time.Duration(0)
			for range checks {
				s := &twoBuilds{old: &results.Result{Complete: true}, new: &results.Result{Complete: true}, random: random, loss: tc.loss, runs: map[results.Key]int{}}
				all := map[results.Key][]string{}
				for workers := range noiseAt {
					all[results.Point{Workers: workers}.Key()] = fourVariants
				}
				planned := s.AgainCells(t.Context(), all, minRuns, 0)
				c, err := Settle(t.Context(), s, nil, compare.Options{}, budget-s.spent, func(int) {})
				if err := errors.Join(planned, err); err != nil || s.spent > budget*21/20 {
					t.Fatalf("error %v after %v", err, s.spent)
				}
				counts[c.Verdict]++
				spent += s.spent
			}
			t.Log(counts, spent/checks)
			if counts[tc.right] < tc.leastRight || counts[tc.wrong] > tc.mostWrong {
				t.Errorf("in %d checks: %v", checks, counts)
			}
		})
	}
}
