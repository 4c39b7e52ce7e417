package harness

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/results"
)

// shape gives the microseconds that a worker's n operations take, after it has done
// so many and has run for so long since it last rested.
type shape func(done, n int, awake time.Duration, random *rand.Rand) float64

func steady(cost float64) shape {
	return func(_, n int, _ time.Duration, _ *rand.Rand) float64 { return cost * float64(n) }
}

func periodic(every int, stall float64) shape {
	return func(done, n int, _ time.Duration, _ *rand.Rand) float64 {
		return float64(n) + stall*float64((done+n)/every-done/every)
	}
}

func sporadic(oneIn int, stall float64) shape {
	return func(_, n int, _ time.Duration, random *rand.Rand) float64 {
		cost := float64(n)
		for at := random.ExpFloat64() * float64(oneIn); at < float64(n); at += random.ExpFloat64() * float64(oneIn) {
			cost += stall
		}
		return cost
	}
}

func stepping(at int, before, after float64) shape {
	return func(done, n int, _ time.Duration, _ *rand.Rand) float64 {
		early := min(n, max(0, at-done))
		return before*float64(early) + after*float64(n-early)
	}
}

// convoy is slow once the workers have run together for a time.
func convoy(after time.Duration, cost float64) shape {
	return func(_, n int, awake time.Duration, _ *rand.Rand) float64 {
		if awake < after {
			return float64(n)
		}
		return cost * float64(n)
	}
}

// simMachine has a clock, and a speed that wanders and now and then jumps.
type simMachine struct {
	random  *rand.Rand
	workers int
	now     time.Duration
	// jumps is the size of the changes in speed, which come twice a second.
	jumps, slowness float64
	nextJump        time.Duration
}

func newMachine(seed uint64, workers int) *simMachine {
	return &simMachine{random: rand.New(rand.NewPCG(seed, 7)), workers: workers, jumps: 0.04}
}

type simulated struct {
	*simMachine
	shape shape
	done  []int
	// speed is that of this run.
	speed float64
}

func (m *simMachine) build(s shape) *simulated {
	return &simulated{m, s, make([]int, m.workers), math.Exp(0.003 * m.random.NormFloat64())}
}

func (s *simulated) Run(order Order) (Outcome, error) {
	const batch = 300 * time.Microsecond // Coarser than instance, for speed.
	tallies := make([]tally, s.workers)
	// Every worker meets the same speeds.
	var speeds []float64
	slownessAt := func(at time.Duration) float64 {
		for step := int(at / time.Millisecond); len(speeds) <= step; speeds = append(speeds, s.slowness) {
			if s.now+time.Duration(len(speeds))*time.Millisecond >= s.nextJump {
				s.slowness = math.Exp(s.jumps * s.random.NormFloat64())
				s.nextJump += time.Duration(s.random.ExpFloat64() * float64(time.Second/2))
			}
		}
		return speeds[at/time.Millisecond]
	}
	var longest time.Duration
	for w := range tallies {
		var clock time.Duration
		tallies[w] = batching{short: batch}.run(order, func() time.Duration { return clock }, func(n int) int {
			clock += time.Duration(1e3 * s.speed * slownessAt(clock) * s.shape(s.done[w], n, clock, s.random))
			s.done[w] += n
			return n
		})
		longest = max(longest, clock)
	}
	s.now += longest
	return combine(order, tallies), nil
}

// sweep measures a shape against steady work as a sweep does, in so much time for
// each of the two.
func (m *simMachine) sweep(s shape, each time.Duration) (*analysis.Measurement, results.Timing, error) {
	const runs = 8
	shapes := []shape{steady(1), s}
	timings := make([]results.Timing, len(shapes))
	length := 10 * time.Millisecond
	for i, s := range shapes {
		var err error
		trial := Trial{Workers: m.workers, Watch: each * 3 / 10, Fresh: func() (Instance, error) { return m.build(s), nil }}
		if timings[i], err = trial.Run(m.build(s)); err != nil {
			return nil, results.Timing{}, err
		}
		length = max(length, min(timings[i].Slice, each*6/10/runs))
	}
	r := &results.Result{Complete: true}
	offset := m.random.Float64()
	for run := range runs {
		participants := make([]Participant, len(shapes))
		for i, s := range shapes {
			timings[i].Slice = length
			participants[i] = Participant{Instance: m.build(s), Timing: timings[i]}
			_, phase := math.Modf(offset + float64(run)*math.Phi)
			if err := participants[i].Warm(phase); err != nil {
				return nil, results.Timing{}, err
			}
		}
		series, err := m.run(2 * each * 6 / 10 / runs).Measure(participants)
		if err != nil {
			return nil, results.Timing{}, err
		}
		for i, name := range []string{"steady", "shape"} {
			series[i].Point, series[i].Variant, series[i].Run = results.Point{Scenario: "known", Workers: m.workers}, name, run
			if timings[i].Unsettled {
				series[i].Doubts = []string{"unsettled"}
			}
		}
		r.Series = append(r.Series, series...)
	}
	return analysis.Summarize(r).Curves[0].Points[0].Variant("shape"), timings[1], nil
}

func (m *simMachine) run(within time.Duration) Run {
	return Run{
		Workers: m.workers, Within: within, Random: m.random,
		Now: func() time.Duration { return m.now }, Outside: func() Loss { return Loss{} },
	}
}
