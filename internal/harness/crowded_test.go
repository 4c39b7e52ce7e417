package harness

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/atomstress/atomstress/results"
)

// bigMachine runs the real timed loop for hundreds of workers, which share its CPUs
// in quanta.
type bigMachine struct {
	cpus, crowd int
	// shape is the work, in time on a CPU while all CPUs are busy.
	shape shape
	// oneWord has the CPUs queue for one thing, so that each is the quicker for
	// every other that has stopped.
	oneWord bool
	random  *rand.Rand
	now     time.Duration
}

const quantum = 4 * time.Millisecond

type onBigMachine struct {
	*bigMachine
	done []int
}

func (m *bigMachine) build() (Instance, error) {
	return &onBigMachine{m, make([]int, m.cpus*m.crowd)}, nil
}

func (m *onBigMachine) Run(order Order) (Outcome, error) {
	cpus, crowd := m.cpus, m.crowd
	if order.Solo {
		cpus, crowd = 1, 1
	}
	var tallies []tally
	var drains []time.Duration
	for cpu := range cpus {
		var drain time.Duration
		onCPU, period := make([]tally, crowd), quantum*time.Duration(crowd)
		// The CPUs' first quanta are cut short by the tick.
		cut := time.Duration(m.random.Int64N(int64(quantum)))
		for slot := range onCPU {
			id, begins := cpu+slot*cpus, time.Duration(slot)*quantum-cut
			wall := func(own time.Duration) time.Duration { return begins + own/quantum*period + own%quantum }
			own, mine := max(0, -begins), order.forWorker(id)
			onCPU[slot] = batching{short, crowd > 1}.run(mine, func() time.Duration { return wall(own) }, func(n int) int {
				own += time.Duration(1e3 * m.shape(m.done[id], n, own, m.random))
				m.done[id] += n
				return n
			})
			// What is left at the end is done in order, with no gaps for those that have stopped.
			by := max(0, mine.End()-begins)
			onCPU[slot].stopped = max(0, own-by/period*quantum-min(quantum, by%period))
		}
		slices.SortFunc(onCPU, func(a, b tally) int { return cmp.Compare(a.stopped, b.stopped) })
		for slot := range onCPU {
			drain += onCPU[slot].stopped
			onCPU[slot].stopped, onCPU[slot].busyOn = drain, 1+cpu
		}
		tallies, drains = append(tallies, onCPU...), append(drains, drain)
	}
	slices.Sort(drains)
	for i := range tallies {
		after := tallies[i].stopped
		if m.oneWord {
			var served time.Duration
			for _, drain := range drains {
				served += min(drain, after)
			}
			after = served / time.Duration(cpus)
		}
		tallies[i].stopped = order.End() + after
	}
	m.now += order.End() + order.Stagger + drains[len(drains)-1]
	return combine(order, tallies), nil
}

// rates measures the shape as a sweep does, and returns each run's rate on one CPU
// in operations a microsecond.
func (m *bigMachine) rates(t *testing.T, longest time.Duration) (rates []float64) {
	const runs = 6
	workers := m.cpus * m.crowd
	first, _ := m.build()
	timing, err := Trial{Workers: workers, Crowd: m.crowd, Watch: 100 * time.Millisecond, Fresh: m.build}.Run(first)
	timing.Slice = max(min(timing.Slice, longest), 3*quantum*time.Duration(m.crowd))
	for run := 0; run < runs && err == nil; run++ {
		fresh, _ := m.build()
		e := Participant{Instance: fresh, Timing: timing}
		_, phase := math.Modf(float64(run) * math.Phi)
		var series []results.Series
		if err = e.Warm(phase); err == nil {
			clock := func() time.Duration { return m.now }
			series, err = Run{Workers: workers, Random: m.random, Now: clock, Outside: func() Loss { return Loss{} }}.Measure([]Participant{e})
			rates = append(rates, 1e3*float64(series[0].Ops[0])/float64(series[0].NS[0])/float64(m.cpus))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return rates
}

// easedByPauses is a contended operation that is free when it follows a pause, and
// otherwise takes a time that varies widely.
func easedByPauses(cost float64) shape {
	return func(_, n int, _ time.Duration, random *rand.Rand) float64 {
		ops := float64(n - 1)
		return 0.03 + cost*ops*math.Exp(random.NormFloat64()/math.Sqrt(ops+1)-0.5/(ops+1))
	}
}

func TestKnownAnswersOnABigMachine(t *testing.T) {
	const ample = time.Second
	for name, c := range map[string]struct {
		bigMachine
		longest     time.Duration
		rate, error float64
	}{
		"384 on one word":             {bigMachine{cpus: 384, crowd: 1, shape: easedByPauses(20), oneWord: true}, ample, 1.0 / 20, 0.015},
		"384 on one word, short time": {bigMachine{cpus: 384, crowd: 1, shape: easedByPauses(20), oneWord: true}, 20 * time.Millisecond, 1.0 / 20, 0.03},
		"384 on a slow word":          {bigMachine{cpus: 384, crowd: 1, shape: easedByPauses(100), oneWord: true}, ample, 1.0 / 100, 0.025},
		"1,536 on one word":           {bigMachine{cpus: 384, crowd: 4, shape: easedByPauses(20), oneWord: true}, ample, 1.0 / 20, 0.02},
		"1,536 at slow private work":  {bigMachine{cpus: 384, crowd: 4, shape: steady(100)}, ample, 1.0 / 100, 0.015},
		"768 that stall":              {bigMachine{cpus: 384, crowd: 2, shape: periodic(500, 5000).plus(steady(19))}, ample, 1.0 / 30, 0.02},
		"768 that stall, short time":  {bigMachine{cpus: 384, crowd: 2, shape: periodic(500, 5000).plus(steady(19))}, 72 * time.Millisecond, 1.0 / 30, 0.02},
	} {
		c.random = rand.New(rand.NewPCG(1, 2))
		rates := c.rates(t, c.longest)
		for _, rate := range rates {
			if math.Abs(rate/c.rate-1) > c.error {
				t.Errorf("%s: a run read %.3f of the true rate", name, rate/c.rate)
			}
		}
		t.Logf("%s: %.3f to %.3f of the true rate", name, slices.Min(rates)/c.rate, slices.Max(rates)/c.rate)
	}
}

func (s shape) plus(other shape) shape {
	return func(done, n int, awake time.Duration, random *rand.Rand) float64 {
		return s(done, n, awake, random) + other(done, n, awake, random)
	}
}

func TestOneLostCPUAmongHundredsIsALoss(t *testing.T) {
	losses := make([]Loss, 384)
	losses[7] = Loss{0.1, "preempted"}
	if got := overall(losses); got.Share > tolerated {
		t.Errorf("a moment's interruption counts as %+v", got)
	}
	losses[7].Share = 0.5
	if got := overall(losses); got.Share <= tolerated || got.Cause != "preempted" {
		t.Errorf("a CPU that is shared with a busy program counts as %+v", got)
	}
}
