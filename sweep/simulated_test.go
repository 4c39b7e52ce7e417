package sweep_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/simulated"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
	"github.com/atomstress/atomstress/sweep"
)

var twoNodes = testutil.SysfsServer{Sockets: 2, Cores: 2, Threads: 1, Nodes: 1}

func resolve(t *testing.T, m *simulated.Machine, r sweep.Request) sweep.Config {
	t.Helper()
	r.Simulator = m
	c, err := sweep.Resolve(r, m.Extra...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// measure returns a sweep's result, how long it took, and its error.
func measure(t *testing.T, m *simulated.Machine, r sweep.Request) (*results.Result, time.Duration, error) {
	t.Helper()
	began := m.Elapsed
	result, err := sweep.Run(t.Context(), resolve(t, m, r))
	return result, m.Elapsed - began, err
}

// runsAt counts the runs at each count of workers.
func runsAt(r *results.Result) map[int]int {
	runs := map[int]int{}
	for _, s := range r.Series {
		if s.Variant == results.Yardstick {
			runs[s.Workers]++
		}
	}
	return runs
}

func isShortfall(err error, phrase string) bool {
	short, ok := errors.AsType[*sweep.Shortfall](err)
	return ok && strings.Contains(short.Error(), phrase)
}

func TestEstimatesAndBudgetsHoldAtEverySize(t *testing.T) {
	small, server := simulated.New(t, simulated.Small, 1), simulated.New(t, simulated.Server, 1)
	for _, m := range []*simulated.Machine{small, server} {
		m.Extra = []scenarios.Scenario{scenarios.Lock[sync.Mutex]("mine", nil)}
	}
	for _, c := range []struct {
		m       *simulated.Machine
		workers string
	}{{small, "1,2,16"}, {small, "512"}, {server, "384"}, {server, "1536"}, {server, "1,384,1536"}} {
		for _, variants := range [][]string{{"reread", "hoisted", "gcc", "tuned"}, {"sync-mutex", "mine"}} {
			for _, runs := range []int{0, 1, 10} {
				request := sweep.Request{Scenarios: []string{"lwlock"}, Variants: variants, Workers: c.workers, Runs: runs, Sched: "kernel"}
				if variants[1] == "mine" {
					request.Sched = "go"
				}
				config := resolve(t, c.m, request)
				durations, err := sweep.Estimate(config)
				if err != nil {
					t.Fatal(err)
				}
				for _, request.Time = range []time.Duration{durations.Least, durations.Default} {
					if err := config.SetBudget(request.Time); err != nil {
						t.Fatal(err)
					}
					began := c.m.Elapsed
					r, err := sweep.Run(t.Context(), config)
					took := c.m.Elapsed - began
					name := fmt.Sprintf("%v with %s workers and --runs %d in %v", variants, c.workers, runs, request.Time)
					if late := took - request.Time; err != nil || !r.Complete || late > max(3*time.Second, request.Time/10) {
						t.Fatalf("%s took %v: %v", name, took, err)
					}
					if request.Time == durations.Default && took < request.Time*8/10 {
						t.Errorf("%s used only %v", name, took)
					}
					for workers, got := range runsAt(r) {
						if runs == 0 && got < 6 || runs > 0 && got != runs {
							t.Errorf("%s made %d runs of %d workers", name, got, workers)
						}
					}
					for _, s := range r.Series {
						if s.Timing.Slice < time.Duration(s.Workers/10)*time.Millisecond {
							t.Fatalf("%s gave %d workers slices of %v", name, s.Workers, s.Timing.Slice)
						}
					}
				}
			}
		}
	}
}

func TestAServersSweepFindsTheTrueRatios(t *testing.T) {
	m := simulated.New(t, simulated.Server, 2)
	gain := func(workers int) float64 { return 1 + float64(workers)/2000 }
	m.Rate = func(w simulated.Workload) float64 {
		if w.Name == "tuned" {
			return 1e7 * gain(w.Workers)
		}
		return 1e7
	}
	r, _, err := measure(t, m, sweep.Request{Scenarios: []string{"fetch-add"}, Workers: "1,384,1536"})
	if err != nil || len(r.Warnings) > 0 {
		t.Fatal(err, r.Warnings)
	}
	for _, p := range analysis.Summarize(r).Curves[0].Points {
		if got := p.Variant("tuned").Ratio.Value; math.Abs(got/gain(p.Workers)-1) > 0.015 {
			t.Errorf("%d workers: got %v, want %v", p.Workers, got, gain(p.Workers))
		}
	}
}

func TestSlowOperationsGetALongerSliceForTheirTail(t *testing.T) {
	m := simulated.New(t, simulated.Small, 2)
	// The simulator asks for a rate as each slice ends. The wait that it reports is here
	// the length of the slice.
	var ends []time.Duration
	m.Rate = func(simulated.Workload) float64 { ends = append(ends, m.Elapsed); return 20_000 }
	m.Wait = func(simulated.Workload) time.Duration { return m.Elapsed - ends[len(ends)-2] }
	r, _, err := measure(t, m, sweep.Request{Scenarios: []string{"lwlock"}, Variants: []string{"tuned"}, Workers: "1", Time: 2 * time.Second})
	if err != nil {
		t.Fatal(err)
	}
	if length := analysis.Summarize(r).Curves[0].Points[0].Variants[0].Metrics["max"]; length*20_000/1e9 < 1500 {
		t.Errorf("latencies were taken for only %v", time.Duration(length))
	}
}

func TestASlowStartIsRefusedWithATimeThatWillDo(t *testing.T) {
	m := simulated.New(t, simulated.Server, 3)
	m.StartCost = func(workers int) time.Duration { return time.Duration(workers) * 5 * time.Millisecond }
	request := sweep.Request{Scenarios: []string{"fetch-add"}, Workers: "384,1536", Time: 30 * time.Second}
	_, took, err := measure(t, m, request)
	named := regexp.MustCompile(`needs about --time (\w+)`).FindStringSubmatch(fmt.Sprint(err))
	if named == nil || took > request.Time*3/2 {
		t.Fatalf("after %v: %v", took, err)
	}
	request.Time, _ = time.ParseDuration(named[1])
	if r, took, err := measure(t, m, request); err != nil || runsAt(r)[1536] < 3 {
		t.Errorf("with --time %v, after %v: %v", request.Time, took, err)
	}
}

func TestTheWidestPointGetsTheMostRuns(t *testing.T) {
	m, random := simulated.New(t, simulated.Small, 4), rand.New(rand.NewPCG(4, 4))
	m.Rate = func(w simulated.Workload) float64 {
		return 1e7 * math.Exp(float64(w.Workers-1)*0.3*random.NormFloat64())
	}
	r, _, err := measure(t, m, sweep.Request{Scenarios: []string{"fetch-add"}, Workers: "1,2", Time: 10 * time.Second})
	if runs := runsAt(r); err != nil || runs[2] < runs[1]*3/2 {
		t.Error(runs, err)
	}
}

func TestPrecisionEndsASweepEarlyOrIsMissed(t *testing.T) {
	m := simulated.New(t, simulated.Server, 5)
	request := sweep.Request{Scenarios: []string{"fetch-add"}, Workers: "1,384,1536", Time: 10 * time.Minute, Precision: 0.01}
	if _, took, err := measure(t, m, request); err != nil || took > request.Time/3 {
		t.Errorf("a quiet machine took %v: %v", took, err)
	}
	m.RunNoise, request.Time = 0.2, time.Minute
	if r, took, err := measure(t, m, request); !isShortfall(err, "3 of 3 points wider than ±1%") || !r.Complete || took > 66*time.Second {
		t.Errorf("a noisy one took %v: %v", took, err)
	}
}

func TestAResumedSweepKeepsItsRunsSlicesAndBudget(t *testing.T) {
	m := simulated.New(t, simulated.Server, 6)
	const budget, slice = 4 * time.Minute, 170 * time.Millisecond
	c := resolve(t, m, sweep.Request{Scenarios: []string{"fetch-add"}, Workers: "1,2,384,1536", Time: budget, Runs: 8, Slice: slice, NoProfile: true})
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	reports := 0
	c.Dir, c.Progress = t.TempDir(), func(sweep.Progress) {
		// The four trial runs and two runs are done.
		if reports++; reports > 6 {
			interrupt()
		}
	}
	if _, err := sweep.Run(ctx, c); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	before, err := results.ReadFile(c.Dir)
	if err != nil || before.Complete || len(runsAt(before)) == 0 || len(runsAt(before)) == 4 {
		t.Fatalf("want only some points begun, and got %v: %v", runsAt(before), err)
	}
	after, _, err := measure(t, m, sweep.Request{Stored: before, Resume: c.Dir})
	if err != nil || !after.Complete || len(after.Series) != 4*8*5 || !slices.Equal(after.Series[0].Ops, before.Series[0].Ops) {
		t.Fatalf("%v: %v", runsAt(after), err)
	}
	if slices.ContainsFunc(after.Series, func(s results.Series) bool { return s.Timing.Slice != slice }) || m.Elapsed > budget*11/10 {
		t.Errorf("the slices changed, or %v is over the budget", m.Elapsed)
	}
}

func TestAPointWhoseMemoryIsElsewhereIsLeftOut(t *testing.T) {
	for name, c := range map[string]struct {
		request sweep.Request
		// from is the first child that cannot bind.
		from int
		kept bool
	}{
		"as an axis":           {sweep.Request{Mems: []string{"local", "remote"}}, 0, true},
		"in every point":       {sweep.Request{Mems: []string{"interleave"}}, 0, false},
		"in a name":            {sweep.Request{Variants: []string{"tuned", "tuned:mem=1"}}, 0, false},
		"after the trial runs": {sweep.Request{Variants: []string{"tuned"}, Mems: []string{"local", "remote"}, NoProfile: true, Precision: 0.5}, 5, true},
	} {
		m := simulated.New(t, twoNodes, 7)
		m.Finish = func(_ simulated.Workload, reply *harness.Reply) {
			if m.Children >= c.from {
				reply.Warning = "mbind is forbidden"
			}
		}
		c.request.Scenarios, c.request.Workers = []string{"fetch-add"}, "1,2"
		r, _, err := measure(t, m, c.request)
		if !isShortfall(err, "left out 2 points") || !isShortfall(err, "mbind is forbidden") || r.Complete || len(r.Series) > 0 != c.kept {
			t.Errorf("%s: %d series: %v", name, len(r.Series), err)
		}
		if slices.ContainsFunc(r.Series, func(s results.Series) bool { return s.Mem != "" }) || slices.ContainsFunc(r.Profiles, func(p results.Profile) bool { return p.Mem != "" }) {
			t.Errorf("%s: a figure has a mem label", name)
		}
	}
}

func TestLocalMemoryIsLeftOutOnlyIfItIsKnownToBeElsewhere(t *testing.T) {
	m := simulated.New(t, twoNodes, 7)
	for node, leftOut := range map[int]bool{-1: false, 0: false, 1: true} {
		m.Finish = func(_ simulated.Workload, reply *harness.Reply) {
			reply.Warning, reply.Placement.SharedNodes = "mbind is forbidden", []int{node}
		}
		r, _, err := measure(t, m, sweep.Request{Scenarios: []string{"fetch-add"}, Workers: "1", Runs: 1})
		if isShortfall(err, "left out") != leftOut || len(r.Series) == 0 != leftOut {
			t.Errorf("on node %d, %d series: %v", node, len(r.Series), err)
		}
	}
}

func TestLocksThatNeedTheGoSchedulerNeverRunOnPinnedThreads(t *testing.T) {
	m := simulated.New(t, simulated.Small, 8)
	m.Extra = []scenarios.Scenario{scenarios.Lock[sync.Mutex]("mine", nil)}
	seen := map[string]bool{}
	m.Rate = func(w simulated.Workload) float64 {
		if seen[w.Base] = true; !w.GoScheduled && slices.Contains([]string{"mine", "mcs-park", "sync-mutex", "sync-rwmutex", "rwmutex", "xsync-rbmutex"}, w.Base) {
			t.Fatalf("%s ran on pinned threads", w.Name)
		}
		return 1e7
	}
	older := &results.Result{Header: results.Header{Plan: results.Plan{Experiments: []results.Experiment{{Scenario: "lwlock", Variants: []string{"tuned", "sync-mutex"}, Sched: "kernel"}}}}}
	for _, request := range []sweep.Request{
		{}, {Presets: []string{"locks"}}, {Presets: []string{"ci"}}, {Stored: older},
		{Presets: []string{"futex-list"}, Scenarios: []string{"lwlock"}, Variants: []string{"tuned", "rwmutex"}},
	} {
		request.Workers, request.Runs, request.NoProfile = "2", 1, true
		if _, _, err := measure(t, m, request); err != nil {
			t.Fatal(err)
		}
	}
	if !seen["mine"] || !seen["mcs-park"] || !seen["sync-mutex"] || !seen["xsync-rbmutex"] {
		t.Errorf("only %v ran", seen)
	}
	if _, err := sweep.Resolve(sweep.Request{Scenarios: []string{"lwlock"}, Variants: []string{"tuned", "mine"}, Sched: "kernel", Simulator: m}, m.Extra...); !strings.Contains(fmt.Sprint(err), "cannot measure mine") {
		t.Error(err)
	}
}

func TestPointsWithTooFewWorkersForTheRoles(t *testing.T) {
	m := simulated.New(t, simulated.Small, 9)
	m.Extra = []scenarios.Scenario{{
		Name: "queue", Roles: []scenarios.Role{{Name: "in"}, {Name: "out"}},
		Variants: []scenarios.Variant{{Name: "a", Build: func(*scenarios.Env) scenarios.Workload { return scenarios.Workload{} }}},
	}}
	request := sweep.Request{Scenarios: []string{"queue"}, Runs: 1}
	if _, _, err := measure(t, m, request); err != nil {
		t.Errorf("nobody asked for one worker, but: %v", err)
	}
	request.Workers = "1,2"
	if r, _, err := measure(t, m, request); !isShortfall(err, "--workers from 2") || runsAt(r)[2] != 1 {
		t.Error(err)
	}
}

func TestTheThreadLimitCountsEveryChildOfAPoint(t *testing.T) {
	m := simulated.New(t, simulated.Server, 10)
	testutil.SysfsTree{"proc/sys/kernel/threads-max": "4000"}.WriteIn(t, m.Root())
	request := sweep.Request{Scenarios: []string{"fetch-add"}, Variants: []string{"tuned"}, Workers: "1536"}
	resolve(t, m, request)
	request.Variants, request.Simulator = []string{"tuned", "tuned:place=spread"}, m
	if _, err := sweep.Resolve(request); !strings.Contains(fmt.Sprint(err), "only 4000 more may be started") {
		t.Error(err)
	}
}
