package gate

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

// model describes two builds on a contended plan. Its noises are standard deviations
// of the logarithm of a rate.
type model struct {
	// loss is that of one variant with lossAt workers.
	loss   float64
	lossAt int
	// offset is what a copy of a program adds to each cell, for all the runs that
	// use it. A copy lasts for a stage or for copyLife, or with forever for the check.
	offset  float64
	forever bool
}

const (
	copyLife = time.Second
	// runCost is that of one variant of one build.
	runCost = 20 * time.Millisecond
)

var (
	modelVariants = []string{"a", "b", "c", "d", "e", "f"}
	// Four workers are as noisy as a lock with more workers than CPUs.
	runNoise = map[int]float64{1: 0.015, 2: 0.03, 4: 0.08}
)

// modelled is a [Source] that draws its runs from a model.
type modelled struct {
	model
	old, new      results.Result
	random        *rand.Rand
	spent, copied time.Duration
	stage, run    int
	offsets       map[modelCell]float64
	fail          error
}

type modelCell struct {
	build   *results.Result
	workers int
	variant string
}

func (m model) start(random *rand.Rand) *modelled {
	s := &modelled{model: m, random: random, offsets: map[modelCell]float64{}}
	s.old.Complete, s.new.Complete = true, true
	all := map[results.Key][]string{}
	for workers := range runNoise {
		all[results.Key{Workers: workers}] = modelVariants
	}
	s.AgainCells(context.Background(), all, minRuns, 0)
	return s
}

func (s *modelled) Result() *results.Result              { return &s.new }
func (s *modelled) Old() *results.Result                 { return &s.old }
func (s *modelled) Spent() (all, inSlices time.Duration) { return s.spent, 0 }

func (s *modelled) AgainCells(_ context.Context, cells map[results.Key][]string, runs int, _ time.Duration) error {
	for i := range runs {
		if !s.forever && (i == 0 || s.spent-s.copied > copyLife) {
			s.copied = s.spent
			clear(s.offsets)
		}
		for _, workers := range []int{1, 2, 4} {
			for _, variant := range cells[results.Key{Workers: workers}] {
				s.measure(modelCell{&s.old, workers, variant})
				s.measure(modelCell{&s.new, workers, variant})
			}
		}
		s.run++
	}
	s.stage++
	return s.fail
}

func (s *modelled) measure(c modelCell) {
	if _, drawn := s.offsets[c]; !drawn {
		s.offsets[c] = s.offset * s.random.NormFloat64()
	}
	noise := runNoise[c.workers] * s.random.NormFloat64()
	if s.random.IntN(20) == 0 {
		noise *= 4
	}
	ops := 1e6 * math.Exp(s.offsets[c]+noise)
	if c == (modelCell{&s.new, s.lossAt, "d"}) {
		ops *= 1 - s.loss
	}
	c.build.Series = append(c.build.Series, results.Series{
		Point: results.Point{Workers: c.workers}, Variant: c.variant, Stage: s.stage, Run: s.run, Ops: []uint64{uint64(ops)}, NS: []int64{int64(runCost)},
	})
	s.spent += runCost
}

func (s *modelled) settle(t *testing.T, budget time.Duration) (*compare.Comparison, error) {
	return Settle(t.Context(), s, compare.Options{Interleaved: true}, budget, func(int) {})
}

func TestErrorRatesBetweenTwoBuilds(t *testing.T) {
	// An offset of 0.7% in each build is one of 1% between them.
	const budget, offset, quick = 2 * time.Minute, 0.007, 100
	for name, tc := range map[string]struct {
		model
		checks       int
		right, wrong compare.Verdict
		// Out of a hundred checks.
		leastRight, mostWrong int
	}{
		"unchanged":                       {model{offset: offset}, quick, compare.Pass, compare.Regression, 97, 0},
		"5% slower":                       {model{loss: 0.05, lossAt: 2, offset: offset}, quick, compare.Regression, compare.Pass, 97, 3},
		"unchanged, with a lasting bias":  {model{offset: offset, forever: true}, 400, compare.Pass, compare.Regression, 97, 1},
		"5% slower at the noisiest point": {model{loss: 0.05, lossAt: 4, offset: offset}, 400, compare.Regression, compare.Pass, 96, 4},
	} {
		t.Run(name, func(t *testing.T) {
			checks := tc.checks
			if checks > quick {
				testutil.Long(t)
			}
			t.Parallel()
			random, counts, spent := rand.New(rand.NewPCG(uint64(checks), 6)), map[compare.Verdict]int{}, time.Duration(0)
			for range checks {
				s := tc.start(random)
				c, err := s.settle(t, budget)
				if err != nil || s.spent > budget*21/20 {
					t.Fatalf("error %v after %v", err, s.spent)
				}
				counts[c.Verdict]++
				spent += s.spent
			}
			t.Log(counts, "in a mean of", spent/time.Duration(checks))
			if 100*counts[tc.right] < tc.leastRight*checks || 100*counts[tc.wrong] > tc.mostWrong*checks || spent > time.Duration(checks)*budget/3 {
				t.Error("too many verdicts were wrong, open or late")
			}
		})
	}
}

func TestAPlainLossIsConfirmedAloneAndEndsTheCheck(t *testing.T) {
	for _, budget := range []time.Duration{time.Hour, 4 * time.Second} { // The second is already spent.
		s := model{loss: 0.5, lossAt: 1}.start(rand.New(rand.NewPCG(1, 2)))
		planned := len(s.new.Series)
		c, err := s.settle(t, budget)
		if err != nil || !c.Changes[0].Confirmed || len(s.new.Series) != planned+minRuns {
			t.Errorf("%v after %d more series: %+v", err, len(s.new.Series)-planned, c.Changes[0])
		}
	}
}

func TestSettleEnds(t *testing.T) {
	start := func() *modelled { return model{}.start(rand.New(rand.NewPCG(1, 2))) }
	failing := start()
	failing.fail = context.Canceled
	if _, err := failing.settle(t, time.Hour); !errors.Is(err, context.Canceled) {
		t.Errorf("at a failure: %v", err)
	}
	hurried := start()
	if c, _ := hurried.settle(t, 6*time.Second); c.Reason != compare.TooNoisy || hurried.spent > 6*time.Second {
		t.Errorf("after %v of 6s: %s", hurried.spent, c.Explanation)
	}
	foreign := start()
	foreign.old.Header.Machine.Class = "other"
	if c, _ := foreign.settle(t, time.Hour); c.Reason != compare.OtherClass || foreign.stage != 1 {
		t.Errorf("after %d stages: %s", foreign.stage, c.Explanation)
	}
}
