package testutil

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/atomstress/atomstress/results"
)

// Spec describes a result with a known truth, in which nothing was measured.
// Noises are standard deviations of the logarithm of a rate.
type Spec struct {
	Header       results.Header
	Seed         uint64
	Runs, Rounds int
	// Rate is the true operations per second, of the reference workload too.
	Rate func(p results.Point, variant string) float64
	// Drift moves all the variants of a process together. RunNoise is each
	// variant's own for a whole process, and Jitter its own for one round.
	Drift, RunNoise, Jitter float64
	// Profiles adds a profile of each variant at each point.
	Profiles bool
}

// Small is a quiet 2-CPU machine on which three identical variants run one
// scenario with 1, 2, 4 and 8 workers.
func Small(seed uint64) Spec {
	return Spec{
		Header: results.Header{
			Format:  results.Format,
			Label:   "synthetic",
			Machine: results.Machine{Class: "synthetic-1s-2c", OS: "linux", Arch: "amd64", Model: "Synthetic CPU", CPUs: 2, Cores: 2, Sockets: 1, Nodes: 1, NodeCPUs: []int{2}, TotalCPUs: 2, TotalSockets: 1},
			Plan:    results.Plan{Experiments: []results.Experiment{experiment("lwlock", map[string][]string{"reads": {"90"}}, []int{1, 2, 4, 8}, "reread", "hoisted", "tuned")}},
		},
		Seed: seed, Runs: 6, Rounds: 20,
		Rate:  func(p results.Point, _ string) float64 { return 40e6 / math.Sqrt(float64(p.Workers)) },
		Drift: 0.03, RunNoise: 0.005, Jitter: 0.02,
	}
}

// Server has the size of a default sweep on four sockets: 48 points of four
// variants and the reference workload, in 12 runs of 60 rounds.
func Server(seed uint64) Spec {
	counts := []int{1, 2, 4, 8, 12, 18, 27, 36, 54, 72, 108, 144, 216, 288, 360, 432}
	variants := []string{"reread", "hoisted", "intrinsic", "tuned"}
	s := Small(seed)
	s.Header.Tool = results.Tool{Version: "synthetic", Go: "go1.26", Level: "GOAMD64=v1"}
	s.Header.Machine = results.Machine{Class: "synthetic-4s-144c", OS: "linux", Arch: "amd64", Model: "Synthetic CPU", CPUs: 144, Cores: 72, Sockets: 4, Nodes: 4, NodeCPUs: []int{36, 36, 36, 36}, TotalCPUs: 144, TotalSockets: 4}
	s.Header.Plan.Experiments = []results.Experiment{
		experiment("fetch-or", map[string][]string{"width": {"32"}, "result": {"used"}, "think": {"0s"}, "words": {"shared"}}, counts, variants...),
		experiment("lwlock", map[string][]string{"reads": {"90"}, "hold": {"200ns"}, "think": {"200ns"}}, counts, variants...),
		experiment("bufstate", map[string][]string{"buffers": {"128"}, "think": {"100ns"}}, counts, variants...),
	}
	for i, name := range []string{"1 socket", "2 sockets", "3 sockets", "all cores", "all threads"} {
		s.Header.Plan.Boundaries = append(s.Header.Plan.Boundaries, results.Boundary{Place: "cores", Workers: []int{18, 36, 54, 72, 144}[i], Name: name})
	}
	s.Runs, s.Rounds, s.RunNoise, s.Profiles, s.Rate = 12, 60, 0.015, true, serverRate
	return s
}

// Thread is the thread preset on four sockets, where the patch gains up to 15%
// past one client per CPU and nothing with select-only.
func Thread(seed uint64) Spec {
	s := Server(seed)
	e := experiment("pgbench", map[string][]string{"script": {"skip-some-updates", "select-only"}}, []int{1, 50, 100, 150, 200, 252, 304, 356, 395, 434}, "reread", "hoisted", "gcc")
	e.Unit = "transactions"
	s.Header.Plan.Preset, s.Header.Plan.Experiments = "thread", []results.Experiment{e}
	s.RunNoise = 0.005
	s.Rate = func(p results.Point, variant string) float64 {
		n := float64(p.Workers)
		if p.Params["script"] == "select-only" {
			return 12e3 * n / (1 + n/60)
		}
		gain := map[string]float64{"hoisted": 0.09, "gcc": 0.15}[variant] * min(1, max(0, n-150)/154)
		return 1100 * n / (1 + math.Pow(n/230, 3)) * (1 + gain)
	}
	return s
}

func experiment(scenario string, params map[string][]string, counts []int, variants ...string) results.Experiment {
	return results.Experiment{Scenario: scenario, Variants: variants, Params: params, Places: []string{"cores"}, Sched: "kernel", Counts: counts, Yardstick: "synthetic-1"}
}

// serverRate follows the Universal Scalability Law, with a drop past one socket.
func serverRate(p results.Point, variant string) float64 {
	n := float64(p.Workers)
	rate := 2.4e6 * n / (1 + 0.12*(n-1) + 0.0009*n*(n-1))
	if p.Scenario == "fetch-or" {
		rate = 22e6 + 130e6/(n*n)
	}
	if n > 18 && p.Place != "spread" || n > 1 && p.Place == "spread" {
		rate *= 0.6
	}
	gain := map[string]float64{"hoisted": 0.12, "intrinsic": 0.02, "tuned": 0.45}[variant]
	return rate * (1 + gain*(n-1)/(n+40))
}

// Result makes the result up. The same Spec always gives the same one.
func (s Spec) Result() *results.Result {
	random := rand.New(rand.NewPCG(s.Seed, 1))
	r := &results.Result{Header: s.Header, Complete: true}
	r.Header.Plan.Runs, r.Header.Plan.Seed = s.Runs, s.Seed
	for _, e := range s.Header.Plan.Experiments {
		for _, p := range e.Points() {
			for run := range s.Runs {
				drift := s.Drift * random.NormFloat64()
				for _, variant := range append(slices.Clone(e.Variants), results.Yardstick) {
					series := results.Series{Run: run, Point: p, Variant: variant}
					rate := s.Rate(p, variant) * math.Exp(drift+s.RunNoise*random.NormFloat64())
					// Slices are long enough that whole operations do not coarsen the rate.
					length := int64(min(max(2e6, 1e13/rate), 1e12))
					for range s.Rounds {
						ns := length + random.Int64N(500)
						series.NS = append(series.NS, ns)
						series.Ops = append(series.Ops, uint64(math.Round(rate*math.Exp(s.Jitter*random.NormFloat64())*float64(ns)/1e9)))
					}
					r.Series = append(r.Series, series)
					if s.Profiles && run == 0 && variant != results.Yardstick {
						r.Profiles = append(r.Profiles, profile(p, variant, rate, random))
					}
				}
			}
		}
	}
	return r
}
