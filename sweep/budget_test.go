package sweep

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

func pointOf(workers int, period time.Duration, names ...string) *point {
	p := &point{Point: results.Point{Workers: workers}, builds: 1, period: period, profiled: true, series: map[string][]results.Series{}}
	for _, name := range append(names, results.Yardstick) {
		p.variants = append(p.variants, &variant{Variant: harness.Variant{Name: name}})
	}
	p.chooseSlice(0, 0)
	return p
}

func TestEveryRunGetsTheSameExtraTime(t *testing.T) {
	points := []*point{pointOf(1, 0, "a"), pointOf(64, 128*time.Millisecond, "a")}
	least := totalCost(points, 6)
	for within, want := range map[time.Duration]time.Duration{least + 12*time.Second: time.Second, least: 0, 0: 0} {
		if got := evenExtra(points, shortOf(6), within); got != want {
			t.Errorf("within %v: %v extra, want %v", within, got, want)
		}
	}
}

func TestTightBudgetCutsOnlyTheLongestSlices(t *testing.T) {
	few, many := pointOf(16, 32*time.Millisecond, "a"), pointOf(512, 1024*time.Millisecond, "a")
	if fitSlices([]*point{few, many}, 6, time.Hour); many.slice != 3*many.period {
		t.Errorf("with time to spare, 512 workers on 2 CPUs get %v", many.slice)
	}
	fitSlices([]*point{few, many}, 6, 30*time.Second)
	if cost := totalCost([]*point{few, many}, 6); cost > 30*time.Second || many.slice <= shortestCut || few.slice != 96*time.Millisecond {
		t.Errorf("slices of %v and %v cost %v", few.slice, many.slice, cost)
	}
}

func TestAWarmUpThatDoesNotFitMarksItsVariantAsStillChanging(t *testing.T) {
	p := pointOf(1, 0, "soon", "late")
	soon, late := p.variants[0], p.variants[1]
	soon.timing, late.timing = results.Timing{WarmUp: 50 * time.Millisecond, Change: 2}, results.Timing{WarmUp: 2 * time.Second, Change: 0.25}
	p.fitted = true
	if fitWarmUps([]*point{p}, 6, 13*time.Second); late.timing.Unsettled {
		t.Error("a warm-up that fits was given up")
	}
	fitWarmUps([]*point{p}, 6, 5*time.Second)
	if soon.timing.Unsettled || late.timing != (results.Timing{Change: 0.25, Unsettled: true}) {
		t.Errorf("the timings became %+v and %+v", soon.timing, late.timing)
	}
}

func TestRolesAreMixedInProportion(t *testing.T) {
	roles := []scenarios.Role{{Name: "p"}, {Name: "c", Share: 3}}
	for workers, want := range map[int]string{2: "pc", 4: "pccc", 8: "pcccpccc"} {
		if got := strings.Join(dealRoles(roles, workers), ""); got != want {
			t.Errorf("%d workers are %s, want %s", workers, got, want)
		}
	}
}

// Stopping when the interval looks tight must not make it a liar, whether the
// target is met at once, only just, or late.
func TestPrecisionKeepsItsCoverage(t *testing.T) {
	const sweeps, precision = 1500, 0.01
	random := rand.New(rand.NewPCG(1, 2))
	for _, noise := range []float64{0.005, 0.015, 0.022} {
		covered := 0
		for range sweeps {
			p := pointOf(1, 0, "a", "b")
			for stop := (stopper{}); !stop.content(p.runs, p.runs >= 10 && p.width() <= precision); {
				series := func(variant string, rate float64) results.Series {
					return results.Series{Run: p.nextRun, Variant: variant, Ops: []uint64{uint64(1e9 * rate)}, NS: []int64{1e9}}
				}
				p.count([]results.Series{series("a", 1), series("b", math.Exp(noise*random.NormFloat64())), series(results.Yardstick, 1)})
			}
			if ratio := analysis.Ratio(p.series["b"], p.series["a"]); ratio.Low <= 1 && 1 <= ratio.High {
				covered++
			}
		}
		// Three standard errors below 95%.
		if rate := float64(covered) / sweeps; rate < 0.933 {
			t.Errorf("with noise %v, intervals covered the truth %.3f of the time", noise, rate)
		} else {
			t.Log(noise, rate)
		}
	}
}
