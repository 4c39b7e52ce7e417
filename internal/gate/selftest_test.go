package gate

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

const cpus = 16

// longLoop is a shape's operations a microsecond in a plain loop, once warm.
func longLoop(s harness.Shape, random *rand.Rand) float64 {
	const warm, counted = 50_000, 2_000_000
	took := 0.0
	for i := range counted {
		took += s.Cost(warm+i, random)
	}
	return counted / took
}

// medianSlice is what the median of 2 ms slices that each start afresh makes of it.
func medianSlice(s harness.Shape, random *rand.Rand) float64 {
	counts := make([]int, 21)
	for i := range counts {
		for took := s.Cost(0, random); took < 2000; took += s.Cost(counts[i], random) {
			counts[i]++
		}
	}
	slices.Sort(counts)
	return float64(counts[len(counts)/2]) / 2000
}

// judged makes up a sweep on two sockets. Edit may change the rate of any series.
func judged(estimator func(harness.Shape, *rand.Rand) float64, edit func(s results.Series, rate float64) float64) *SelftestReport {
	return judgeSelftest(analysis.Summarize(madeUpSelftest(SelftestExperiments(cpus, 2), 8, estimator, edit)), cpus)
}

func madeUpSelftest(experiments []results.Experiment, runs int, estimator func(harness.Shape, *rand.Rand) float64, edit func(s results.Series, rate float64) float64) *results.Result {
	random := rand.New(rand.NewPCG(1, 2))
	r := &results.Result{Complete: true}
	r.Header.Plan.Experiments = experiments
	for _, e := range r.Header.Plan.Experiments {
		for _, point := range e.Points() {
			for run := range runs {
				add := func(variant string, rate float64) {
					s := results.Series{Run: run, Point: point, Variant: variant, NS: []int64{1e9}}
					s.Ops = []uint64{uint64(edit(s, rate) * (1 + 0.002*random.NormFloat64()))}
					r.Series = append(r.Series, s)
				}
				switch e.Scenario {
				case harness.CeilingScenario:
					add("held", 980)
				case harness.FreezeScenario:
					s := results.Series{Run: run, Point: point, Variant: "frozen", Ops: []uint64{2e4}, NS: []int64{1e9}}
					scale := edit(s, 1) * edit(s, 1) * (1 + 0.002*random.NormFloat64())
					s.Response = testutil.Response(2e4, func(share float64) float64 { return scale * float64(harness.FrozenFor(share)) })
					r.Series = append(r.Series, s)
				case harness.PairScenario:
					add("first", 5e7)
					add("second", 5e7)
				case harness.SwapScenario, harness.AddScenario:
					add(harness.PlainVariant, 2e7)
					add(harness.TimedVariant, 2e7)
				default:
					for _, shape := range harness.Shapes {
						add(shape.Name, 1e6*estimator(shape, random)*float64(min(cpus, point.Workers)))
					}
				}
			}
		}
	}
	return r
}

func failures(r *SelftestReport) (names []string) {
	for _, c := range r.Checks {
		if c.Status == SelfFailed && c.Meaning != "" {
			names = append(names, c.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func unedited(_ results.Series, rate float64) float64 { return rate }

func truth(s harness.Shape, _ *rand.Rand) float64 { return s.Ratio }

func TestALongLoopPasses(t *testing.T) {
	if r := judged(longLoop, unedited); !r.Passed || r.Count(SelfOK) != 4*6+3+4+3+4+3*2 {
		t.Errorf("%+v", r)
	}
}

func TestMediansOfFreshSlicesFail(t *testing.T) {
	if r := judged(medianSlice, unedited); r.Passed || !slices.Equal(failures(r), []string{"decaying", "erratic", "stalling", "warming"}) {
		t.Errorf("passed %v, with the failures %v", r.Passed, failures(r))
	}
}

func TestEveryOtherCheckCanFail(t *testing.T) {
	for name, wrong := range map[string]func(results.Series) bool{
		"identical": func(s results.Series) bool { return s.Variant == "identical" },
		"slower":    func(s results.Series) bool { return s.Variant == "slower" && s.Place == "spread" },
		"contended": func(s results.Series) bool { return s.Variant == "second" },
		"plain cas": func(s results.Series) bool {
			return s.Scenario == harness.SwapScenario && s.Variant == harness.TimedVariant
		},
		"plain add": func(s results.Series) bool {
			return s.Scenario == harness.AddScenario && s.Variant == harness.TimedVariant
		},
		"ceiling": func(s results.Series) bool { return s.Variant == "held" && s.Workers == 2*cpus },
		"scaling": func(s results.Series) bool { return s.Scenario == harness.ShapesScenario && s.Workers == 2*cpus },
	} {
		r := judged(truth, func(s results.Series, rate float64) float64 {
			if wrong(s) {
				return 1.08 * rate
			}
			return rate
		})
		if r.Passed || !slices.Equal(failures(r), []string{name}) {
			t.Errorf("with %s 8%% high: passed %v, with the failures %v", name, r.Passed, failures(r))
		}
	}
}

func TestATailThatHidesFreezesFails(t *testing.T) {
	r := judged(truth, func(s results.Series, rate float64) float64 {
		if s.Scenario == harness.FreezeScenario {
			return 0.92 * rate
		}
		return rate
	})
	if r.Passed || !slices.Equal(failures(r), []string{"tail p99", "tail p99.9"}) {
		t.Errorf("passed %v, with the failures %v", r.Passed, failures(r))
	}
}

func TestNoiseIsNoFailureAndNoPass(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	r := judged(truth, func(_ results.Series, rate float64) float64 { return rate * (0.4 + random.Float64()) })
	if r.Passed || r.Count(SelfFailed) > 0 {
		t.Errorf("passed %v, with the failures %v", r.Passed, failures(r))
	}
}

func TestOnlyInconclusivePointsAreMeasuredAgain(t *testing.T) {
	var asked [][]results.Experiment
	r, err := Selftest(cpus, 2, time.Minute, func(experiments []results.Experiment, _ time.Duration) (*results.Result, error) {
		asked = append(asked, experiments)
		return madeUpSelftest(experiments, 8*len(asked)*len(asked), truth, func(s results.Series, rate float64) float64 {
			if s.Variant == "erratic" && s.Workers == cpus {
				return rate * (0.85 + 0.3*float64(s.Run%2))
			}
			return rate
		}), nil
	})
	if err != nil || !r.Passed || len(asked) != 2 || len(asked[1]) != 1 || !slices.Equal(asked[1][0].Variants, []string{"steady", "erratic"}) {
		t.Errorf("%v, with %d inconclusive after sweeping %+v", err, r.Count(SelfInconclusive), asked[1:])
	}
}
