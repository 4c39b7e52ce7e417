package gate

import (
	"context"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/gotest"
	"github.com/atomstress/atomstress/internal/simulated"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/sweep"
)

// simulatedSuite has benchmarks of 100 ns, every other one parallel, whose speed varies
// by 3% from one invocation to the next and by 2% with each side's layout.
type simulatedSuite struct {
	*simulated.Machine
	size   int
	random *rand.Rand
	// change may alter what the first benchmark reports.
	change func(gotest.Invocation, *gotest.Report)
	linked int
	seed   uint64
}

func newSimulatedSuite(t *testing.T, size int, seed uint64, change func(gotest.Invocation, *gotest.Report)) (*simulatedSuite, sweep.Request) {
	s := &simulatedSuite{Machine: simulated.New(t, simulated.Small, seed), size: size, random: rand.New(rand.NewPCG(seed, 7)), change: change, seed: seed}
	return s, sweep.Request{Benchmarks: s, Simulator: s.Machine}
}

func (*simulatedSuite) Selection() results.Benchmarks { return results.Benchmarks{Pattern: "."} }
func (*simulatedSuite) Tool(gotest.Side) results.Tool { return results.Tool{} }

func (s *simulatedSuite) List(gotest.Side) (all []gotest.Benchmark) {
	for i := range s.size {
		all = append(all, gotest.Benchmark{ID: gotest.ID{Package: "p", Name: fmt.Sprint("Benchmark", i)}, Parallel: i%2 == 1, Least: 10 * time.Millisecond})
	}
	return all
}

func (s *simulatedSuite) Layout(_ context.Context, _ string, after int, _ uint64) (int, error) {
	if after == s.linked {
		s.linked, s.Elapsed = s.linked+1, s.Elapsed+300*time.Millisecond
	}
	return after + 1, nil
}

func (s *simulatedSuite) Run(_ context.Context, in gotest.Invocation) (gotest.Report, error) {
	layout := fnv.New64()
	fmt.Fprint(layout, in.Name, in.Side, in.Layout)
	noise := 0.02*rand.New(rand.NewPCG(layout.Sum64(), s.seed)).NormFloat64() + 0.03*s.random.NormFloat64()
	r := gotest.Report{
		Ops: uint64(float64(in.Length) / 100 * math.Exp(noise)), Time: in.Length, Took: in.Length*3/2 + 5*time.Millisecond,
		Metrics: map[string]float64{results.AllocsUnit: 0},
	}
	if s.Elapsed += r.Took; s.change != nil && in.Name == "Benchmark0" {
		s.change(in, &r)
	}
	return r, nil
}

func judgeSimulatedSuite(t *testing.T, size int, seed uint64, change func(gotest.Invocation, *gotest.Report)) (*compare.Comparison, time.Duration) {
	t.Helper()
	s, request := newSimulatedSuite(t, size, seed, change)
	request.Against = "old"
	config, err := sweep.Resolve(request)
	if err != nil {
		t.Fatal(err)
	}
	config.Dir = t.TempDir()
	out, err := TwoBuilds(t.Context(), config, compare.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return out.Comparison, s.Elapsed
}

func TestErrorRatesOfTwentyBenchmarks(t *testing.T) {
	trials := 4
	if os.Getenv("ATOMSTRESS_LONG") != "" {
		trials = 100
	}
	unchanged, slowed := map[compare.Verdict]int{}, map[compare.Verdict]int{}
	var spent time.Duration
	for seed := range uint64(trials) {
		c, took := judgeSimulatedSuite(t, 20, seed, nil)
		unchanged[c.Verdict]++
		spent += took
		c, _ = judgeSimulatedSuite(t, 20, seed+1000, func(in gotest.Invocation, r *gotest.Report) {
			if in.Side == gotest.New {
				r.Ops = r.Ops * 9 / 10
			}
		})
		if c.Changes[0].Scenario == "Benchmark0" {
			slowed[c.Verdict]++
		}
	}
	t.Logf("unchanged: %v, in %v each; one slower by 10%%: %v", unchanged, spent/time.Duration(trials), slowed)
	if 100*unchanged[compare.Pass] < 97*trials || unchanged[compare.Regression] > 0 || 100*slowed[compare.Regression] < 95*trials {
		t.Error("too many wrong verdicts")
	}
}

func TestFirstAllocationIsARegression(t *testing.T) {
	c, _ := judgeSimulatedSuite(t, 2, 1, func(in gotest.Invocation, r *gotest.Report) {
		r.Metrics[results.AllocsUnit] = float64(gotest.Old - in.Side)
	})
	if c.Verdict != compare.Regression || !c.Changes[0].AllocatesMore() || c.Changes[1].AllocatesMore() {
		t.Errorf("%s\n%+v", c.Explanation, c.Changes)
	}
}

func TestBenchmarkThatStallsHasItsLongRate(t *testing.T) {
	// It stalls for 100 ms after each 400 ms of work.
	_, request := newSimulatedSuite(t, 2, 1, func(in gotest.Invocation, r *gotest.Report) {
		r.Time += in.Length / (400 * time.Millisecond) * 100 * time.Millisecond
	})
	config, err := sweep.Resolve(request)
	if err != nil {
		t.Fatal(err)
	}
	r, err := sweep.Run(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	curves := analysis.Summarize(r).Curves
	if rate := curves[0].Points[0].Variants[0].Throughput.Value; math.Abs(rate/8e6-1) > 0.05 || len(curves[0].Points) != 1 || len(curves[1].Points) != 2 {
		t.Errorf("rate %g, want 8e6; %d and %d points, want 1 and 2", rate, len(curves[0].Points), len(curves[1].Points))
	}
}
