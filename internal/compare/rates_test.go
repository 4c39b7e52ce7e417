package compare_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/results"
)

// simulation draws runs of four variants and a reference workload. Its noises are standard
// deviations of a log rate.
type simulation struct {
	random       *rand.Rand
	points, runs int
	// noise is each variant's own in a run. One run in ten has five times as much.
	noise float64
	// A day moves the whole machine by mood, and each contended variant by its own dayNoise.
	days           int
	mood, dayNoise float64
	paired         bool
}

var simulated = []string{"a", "b", "c", "d", results.Yardstick}

// day returns the level of each variant at each point.
func (s simulation) day() func(workers, variant int) float64 {
	levels, mood := make([]float64, (s.points+1)*len(simulated)), s.mood*s.random.NormFloat64()
	for i := range levels {
		if levels[i] = mood; i >= 2*len(simulated) {
			levels[i] += s.dayNoise * s.random.NormFloat64()
		}
	}
	return func(workers, variant int) float64 { return levels[workers*len(simulated)+variant] }
}

// measure adds runs to r, in which b has a loss at two workers.
func (s simulation) measure(r *results.Result, level func(int, int) float64, like results.Series, runs int, loss float64) {
	for like.Run = range runs {
		for i, variant := range simulated {
			noise := s.noise * s.random.NormFloat64()
			if s.random.IntN(10) == 0 {
				noise *= 5
			}
			// The machine's speed in this run is the same for all, and for both builds.
			ops := 1e6 * math.Exp(level(like.Workers, i)+0.05*math.Sin(float64(like.Run))+noise)
			if variant == "b" && like.Workers == 2 {
				ops *= 1 - loss
			}
			like.Variant, like.Ops, like.NS = variant, []uint64{uint64(ops)}, []int64{2e6}
			r.Series = append(r.Series, like)
		}
	}
}

func (s simulation) sweep(r *results.Result, level func(int, int) float64, day int, loss float64) {
	for workers := 1; workers <= s.points; workers++ {
		s.measure(r, level, results.Series{Point: results.Point{Workers: workers}, Day: day}, s.runs, loss)
	}
}

// check compares today with a baseline, with up to so many re-measurements of open points.
func (s simulation) check(loss, threshold float64, stages int) *compare.Comparison {
	old, new, today := &results.Result{Complete: true}, &results.Result{Complete: true}, s.day()
	for day := range max(1, s.days) {
		level := s.day()
		if s.paired {
			level = today
		}
		s.sweep(old, level, day, 0)
	}
	s.sweep(new, today, 0, loss)
	for stage := 1; ; stage++ {
		c := compare.Results(old, new, compare.Options{Threshold: threshold, Interleaved: s.paired})
		open := map[int]bool{}
		for _, change := range c.Changes {
			if stage <= stages && !open[change.Workers] && change.Need > compare.Narrow {
				open[change.Workers] = true
				like, runs := results.Series{Point: change.Point, Stage: stage}, s.runs<<(stage-1)
				if s.measure(new, today, like, runs, loss); s.paired {
					s.measure(old, today, like, runs, 0)
				}
			}
		}
		if len(open) == 0 {
			return c
		}
	}
}

func TestErrorRatesOnStoredNumbers(t *testing.T) {
	steady := simulation{points: 4, runs: 12, noise: 0.015}
	large := simulation{points: 75, runs: 12, noise: 0.01}
	moody := simulation{points: 4, runs: 12, noise: 0.005, days: 3, mood: 0.1, dayNoise: 0.005}
	wandering := simulation{points: 4, runs: 8, noise: 0.01, days: 3, mood: 0.1, dayNoise: 0.04}
	oneWanderingDay := wandering
	oneWanderingDay.days = 1
	for _, tc := range []struct {
		name string
		simulation
		loss, threshold float64
		stages, checks  int
		// The percentages that are allowed.
		leastPass, mostPass, leastRegression, mostRegression int
	}{
		// With next to no threshold, only the statistics stand between noise and an alarm.
		{"noise far above the threshold", simulation{points: 4, runs: 6, noise: 0.05}, 0, 1e-6, 2, 100, 0, 100, 0, 1},
		{"unchanged", steady, 0, 0.05, 2, 100, 80, 100, 0, 0},
		{"a tenth slower", steady, 0.1, 0.05, 2, 100, 0, 0, 95, 100},
		{"unchanged, 300 cells", large, 0, 0.05, 2, 10, 70, 100, 0, 0},
		{"a tenth slower, 1 of 300 cells", large, 0.1, 0.05, 2, 10, 0, 0, 90, 100},
		{"moody days, unchanged", moody, 0, 0.05, 2, 100, 85, 100, 0, 0},
		{"moody days, a tenth slower", moody, 0.1, 0.05, 2, 100, 0, 0, 90, 100},
		{"variants that wander, unchanged", wandering, 0, 0.05, 1, 100, 0, 100, 0, 2},
		{"variants that wander, a tenth slower", wandering, 0.1, 0.05, 1, 100, 0, 2, 0, 100},
		{"variants that wander, one day, unchanged", oneWanderingDay, 0, 0.05, 1, 100, 0, 100, 0, 5},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			tc.random = rand.New(rand.NewPCG(1, 2))
			counts := map[compare.Verdict]int{}
			for range tc.checks {
				counts[tc.check(tc.loss, tc.threshold, tc.stages).Verdict]++
			}
			t.Log(tc.name, counts)
			within := func(v compare.Verdict, least, most int) bool {
				return least*tc.checks <= 100*counts[v] && 100*counts[v] <= most*tc.checks
			}
			if !within(compare.Pass, tc.leastPass, tc.mostPass) || !within(compare.Regression, tc.leastRegression, tc.mostRegression) {
				t.Errorf("in %d checks: %v", tc.checks, counts)
			}
		})
	}
}

func TestCompareIntervalsCoverTheTruth(t *testing.T) {
	for _, s := range []simulation{
		{runs: 6, noise: 0.005},
		{runs: 20, noise: 0.005},
		{runs: 6, noise: 0.005, days: 3, dayNoise: 0.02},
		{runs: 12, noise: 0.02, dayNoise: 0.1, paired: true},
	} {
		s.random, s.points = rand.New(rand.NewPCG(3, 4)), 300
		c, covered := s.check(0, 0.5, 0), 0
		for _, change := range c.Changes {
			if change.Low < 0 && 0 < change.High {
				covered++
			}
		}
		if share := float64(covered) / float64(len(c.Changes)); share < 0.93 || share > 0.985 {
			t.Errorf("%+v: %.3f of the intervals cover the truth", s, share)
		}
	}
}
