package harness

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/atomstress/atomstress/results"
)

// queue is one worker on simulated time, with a CPU that it finds free.
type queue struct {
	load float64
	// done returns when operation number i ends, if it starts at that time by the wall clock.
	done func(i int, start time.Duration) time.Duration
	// lateness is that of its timers.
	lateness time.Duration
	// outsider is how long another program takes the CPU in one wait of a hundred.
	outsider time.Duration

	clock, start time.Duration
	ops, waits   int
	times        buckets
	caught       bool
}

func (q *queue) now() time.Duration { return q.clock - q.start }

func (q *queue) idle(until time.Duration) time.Duration {
	q.clock = q.start + until + q.lateness
	if q.waits++; q.waits%100 == 0 {
		q.clock += q.outsider
	}
	return q.now()
}

func (q *queue) excuse(due, woke time.Duration) (late, stopped time.Duration) {
	if woke-due > q.lateness {
		return 0, woke - due
	}
	return new(sharedCPU).idle(due, woke), 0
}

func (q *queue) operate(time.Duration) (time.Duration, *buckets) {
	q.clock, q.ops = q.done(q.ops, q.clock), q.ops+1
	return q.now(), &q.times
}

func (q *queue) caughtUp()          { q.caught = true }
func (q *queue) allCaughtUp() bool  { return q.caught }
func (q *queue) unserved() *buckets { return &q.times }

// Run starts each slice long after the last.
func (q *queue) Run(o Order) (Outcome, error) {
	q.clock += time.Second + Freeze
	q.start, q.times, q.caught = q.clock, buckets{}, false
	outcome := combine(o, []tally{respond(o, o.Load.stream(0, 1, 0, 1), q, time.Millisecond)})
	outcome.Response = &results.Response{Times: map[string]results.Histogram{"": results.HistogramOf(q.times[:])}, Slices: 1}
	if !q.caught {
		outcome.Response.Behind = 1
	}
	return outcome, nil
}

// measure makes one run of so many of the shortest slices.
func (q *queue) measure(t *testing.T, rounds int) *results.Response {
	t.Helper()
	var clock time.Duration
	run := Run{
		Workers: 1, Within: time.Duration(rounds), Random: rand.New(rand.NewPCG(1, 2)),
		Now: func() time.Duration { clock++; return clock }, Outside: func() Loss { return Loss{} },
	}
	series, err := run.Measure([]Participant{{Instance: q, Timing: results.Timing{Slice: ShortestWindow}, Load: q.load}})
	if err != nil {
		t.Fatal(err)
	}
	r := series[0].Response
	offered := 0.0
	for _, ns := range series[0].NS {
		offered += q.load * float64(ns) / 1e9
	}
	if math.Abs(float64(r.Of("").Count())-offered) > 4*math.Sqrt(offered) {
		t.Errorf("%d operations were counted, of about %.0f that were due", r.Of("").Count(), offered)
	}
	return r
}

func taking(service time.Duration) func(int, time.Duration) time.Duration {
	return func(_ int, start time.Duration) time.Duration { return start + service }
}

func wantQuantile(t *testing.T, r *results.Response, share float64, want time.Duration) {
	t.Helper()
	if got := r.Of("").Quantile(share); !r.Sustained() || !(math.Abs(got/float64(want)-1) <= 0.05) {
		t.Errorf("quantile %v is %v, want %v; behind in %d of %d slices", share, time.Duration(got), want, r.Behind, r.Slices)
	}
}

// md1 is a quantile of the response time of an M/D/1 queue, in service times, by Erlang's formula.
func md1(used, share float64) (t float64) {
	for ; ; t += 0.001 {
		sum := 0.0
		for k := 0.0; k <= t; k++ {
			sum += math.Pow(used*(k-t), k) / math.Gamma(k+1) * math.Exp(-used*(k-t))
		}
		if (1-used)*sum >= share {
			return t + 1
		}
	}
}

func TestResponseTimesAreThoseOfAnMD1Queue(t *testing.T) {
	const service = 10 * time.Microsecond
	for _, used := range []float64{0.3, 0.7} {
		for _, q := range []*queue{{}, {lateness: 80 * time.Microsecond}, {outsider: 3 * time.Millisecond}} {
			q.load, q.done = used/service.Seconds(), taking(service)
			r := q.measure(t, 100)
			for _, share := range []float64{0.5, 0.99, 0.999} {
				wantQuantile(t, r, share, time.Duration(md1(used, share)*float64(service)))
			}
		}
	}
}

func TestAFreezeByTheClockDelaysAllThatArriveInIt(t *testing.T) {
	// Slices with equal leads would keep step with the longest period, and never hold a freeze.
	for _, period := range []time.Duration{FreezePeriod, 20 * time.Millisecond, 125 * time.Millisecond} {
		r := (&queue{load: 20_000, done: func(_ int, start time.Duration) time.Duration {
			return max(start, start.Truncate(period)+Freeze) + 100
		}}).measure(t, 300)
		for _, share := range []float64{0.99, 0.999} {
			wantQuantile(t, r, share, Freeze-time.Duration((1-share)*float64(period)))
		}
	}
}

func TestAFreezeThatOutlastsTheWindowCountsInFull(t *testing.T) {
	const freeze, every = 60 * time.Millisecond, 7919
	r := (&queue{load: 20_000, done: func(i int, start time.Duration) time.Duration {
		if i%every == every-1 {
			return start + freeze
		}
		return start + 100
	}}).measure(t, 300)
	wantQuantile(t, r, 0.99, freeze-time.Second*every/20_000/100)
}

func TestOnlyALoadOverTheLimitIsUnsustainable(t *testing.T) {
	for load, want := range map[float64]bool{90_000: true, 104_000: false, 1e9: false} {
		q := &queue{load: load, done: taking(10 * time.Microsecond)}
		if r := q.measure(t, 12); r.Sustained() != want {
			t.Errorf("at %v a second, behind in %d of %d slices", load, r.Behind, r.Slices)
		}
		if took := q.now(); took > 3*ShortestWindow {
			t.Errorf("at %v a second, a slice took %v", load, took)
		}
	}
}

func TestAWaitForTheCPUIsNotExcused(t *testing.T) {
	const due, woke = 100, 180
	for name, c := range map[string]struct{ busy, free, want int64 }{
		"idle":             {0, 50, 80},
		"busy until later": {0, 170, 10},
		"still busy":       {1, 50, 0},
	} {
		var cpu sharedCPU
		cpu.busy.Store(c.busy)
		cpu.free.Store(c.free)
		if got := cpu.idle(due, woke); int64(got) != c.want {
			t.Errorf("%s: excused %d, want %d", name, got, c.want)
		}
	}
}

func TestWorkersShareTheLoadAndCoupledRolesTheirArrivals(t *testing.T) {
	load := Load{Rate: 60_000, Seed: 7}
	l := &instance{roles: []string{"put", "take", "take", "take"}, roleNames: []string{"put", "take"}, members: make([]member, 4)}
	for _, l.coupled = range []bool{false, true} {
		dues := map[time.Duration]int{}
		for id, role := range l.roles {
			for s := l.streamOf(load, id); s.due() < time.Second; s.advance() {
				dues[s.due()] += map[string]int{"put": 1, "take": 100}[role]
			}
		}
		matched := 0
		for _, roles := range dues {
			if roles == 101 {
				matched++
			}
		}
		if arrivals := len(dues) + matched; math.Abs(float64(arrivals)/load.Rate-1) > 0.02 || (matched > len(dues)*99/100) != l.coupled {
			t.Errorf("coupled %v: %d arrivals, of which %d in pairs", l.coupled, arrivals, 2*matched)
		}
	}
}
