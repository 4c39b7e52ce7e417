package tune

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/simulated"
	"github.com/atomstress/atomstress/sweep"
)

func spinOf(w simulated.Workload) float64 {
	spin, _ := strconv.ParseFloat(w.Params["spin"], 64)
	return spin
}

// peaked makes spin=600 the fastest by far, and waits grow by a microsecond for every 10.
func peaked(m *simulated.Machine) *simulated.Machine {
	m.Rate = func(w simulated.Workload) float64 { return 1e7 / (1 + math.Pow((spinOf(w)-600)/400, 2)) }
	m.Wait = func(w simulated.Workload) time.Duration { return time.Duration(1000 + 100*spinOf(w)) }
	return m
}

func tuneSpin(t *testing.T, m *simulated.Machine, workers string, budget time.Duration, limits Limits) (a *Answer, best int, err error) {
	a, err = Run(t.Context(), Request{
		Sweep:  sweep.Request{Scenarios: []string{"lwlock"}, Set: []string{"spin=0..1000+10"}, Workers: workers, Time: budget, Simulator: m},
		Limits: limits, Progress: func(string) {},
	})
	if a != nil {
		best, _ = strconv.Atoi(a.Best["spin"])
	}
	return a, best, err
}

func TestItFindsThePeakWithinItsTimeAtEverySize(t *testing.T) {
	m := peaked(simulated.New(t, simulated.Server, 1))
	for workers, budget := range map[string]time.Duration{"2": 10 * time.Second, "384": 30 * time.Second, "1536": 3 * time.Minute} {
		began := m.Elapsed
		a, best, err := tuneSpin(t, m, workers, budget, Limits{})
		if err != nil {
			t.Fatal(err)
		}
		if took := m.Elapsed - began; !a.Confirmed || best < 540 || best > 660 || math.Abs(a.Gain.Value/3.25-1) > 0.04 || took > budget*6/5 {
			t.Errorf("%s workers, after %v of %v: %s", workers, took, budget, a.Verdict)
		}
	}
}

func TestTheDefaultTimeGrowsWithTheWorkers(t *testing.T) {
	m := peaked(simulated.New(t, simulated.Server, 2))
	if _, _, err := tuneSpin(t, m, "1536", 30*time.Second, Limits{}); !strings.Contains(fmt.Sprint(err), "needs at least --time") || m.Children > 0 {
		t.Error(err)
	}
	if _, best, err := tuneSpin(t, m, "1536", 0, Limits{MaxP99: WaitLimit{Time: time.Second}}); err != nil || best < 450 || best > 750 {
		t.Error(best, err)
	}
}

func TestTheAnswerKeepsTheLimitsOrIsNone(t *testing.T) {
	m := peaked(simulated.New(t, simulated.Small, 3))
	for _, limit := range []WaitLimit{{Time: 31500}, {Times: 31.5}} {
		if a, best, err := tuneSpin(t, m, "2", 0, Limits{MaxP99: limit}); err != nil || best < 270 || best > 300 {
			t.Errorf("within %+v: %+v, %v", limit, a, err)
		}
	}
	a, _, err := tuneSpin(t, m, "2", 0, Limits{MaxP99: WaitLimit{Time: 500}})
	if _, short := errors.AsType[*sweep.Shortfall](err); !short || a.Confirmed {
		t.Errorf("no setting waits so little, but: %+v, %v", a, err)
	}

	// The default is now the fastest, and waits too long.
	m.Rate = func(w simulated.Workload) float64 { return 1e7 / (1 + spinOf(w)/500) }
	m.Wait = func(w simulated.Workload) time.Duration { return time.Duration(101_000 - 100*spinOf(w)) }
	if a, best, err := tuneSpin(t, m, "2", 0, Limits{MaxP99: WaitLimit{Time: 51500}}); err != nil || best < 500 || best > 550 {
		t.Errorf("%+v, %v", a, err)
	}
}
