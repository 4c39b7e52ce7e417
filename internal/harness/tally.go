package harness

import "time"

// Mode is what a slice records besides its operations.
type Mode int

const (
	Timed   Mode = iota // nothing else
	Metered             // CPU time, context switches, allocations and hardware counters
	Clocked             // the latency of each operation
	Counted             // what an instrumented workload has counted in its life
)

// Order asks for a slice: an uncounted Lead, and then a window of some Length.
type Order struct {
	Lead   time.Duration `json:"lead,omitempty"`
	Length time.Duration `json:"length"`
	Mode   Mode          `json:"mode,omitempty"`
}

// End is when the workers stop starting batches. Times count from the moment at
// which all of them were to start.
func (o Order) End() time.Duration { return o.Lead + o.Length }

// Bins is how many equal parts of the window a [Timeline] has.
const Bins = 64

// Timeline holds the operations that were finished in each part of a window.
type Timeline [Bins]float64

// Sum adds up the bins from one up to another.
func (t *Timeline) Sum(from, to int) (ops float64) {
	for _, n := range t[from:to] {
		ops += n
	}
	return ops
}

// shortestStall is the least time in one batch that counts as a stall.
const shortestStall = time.Millisecond

// Stalls adds up such batches: their number, their seconds and the squares of those.
type Stalls struct {
	Count   uint64  `json:"count"`
	Seconds float64 `json:"seconds"`
	Squares float64 `json:"squares"`
}

func (s *Stalls) add(more Stalls) {
	s.Count, s.Seconds, s.Squares = s.Count+more.Count, s.Seconds+more.Seconds, s.Squares+more.Squares
}

// Typical is the length of the stall in which a stalled worker is found, on average.
// The machine's own short ones hardly move it.
func (s Stalls) Typical() time.Duration { return time.Duration(s.Squares / s.Seconds * 1e9) }

// Tally is what one worker did in one slice.
type Tally struct {
	Timeline Timeline
	// Total includes the operations before and after the window.
	Total            uint64
	Started, Stopped time.Duration
	Stalls           Stalls
	// Finished reports whether any batch ended inside the window.
	Finished bool
}

// Credit records a batch of n operations that ran from start to stop.
//
// A batch that took about its target is shared out by time. A longer one may
// have waited for most of it, and sharing it out would count work before it was
// done, so it counts where it ended.
func (t *Tally) Credit(o Order, n int, start, stop, target time.Duration) {
	took := stop - start
	t.Total, t.Stopped = t.Total+uint64(n), stop
	if took >= shortestStall {
		t.Stalls.add(Stalls{1, took.Seconds(), took.Seconds() * took.Seconds()})
	}
	perBin := Bins / float64(o.Length)
	from, to := float64(start-o.Lead)*perBin, float64(stop-o.Lead)*perBin
	inside := 0 <= to && to < Bins
	t.Finished = t.Finished || inside && n > 0
	if took == 0 || took > 4*target {
		if inside {
			t.Timeline[int(to)] += float64(n)
		}
		return
	}
	for bin := int(max(from, 0)); bin < Bins && float64(bin) < to; bin++ {
		t.Timeline[bin] += float64(n) * (min(to, float64(bin+1)) - max(from, float64(bin))) / (to - from)
	}
}

// TimedLoop is the timed loop. It calls batch, which returns how many of n operations
// it did, with sizes that should take the target time.
func TimedLoop(o Order, target time.Duration, now func() time.Duration, batch func(n int) int) (t Tally) {
	start := now()
	t.Started, t.Stopped = start, start
	// Starting from one keeps a batch short even if operations are very slow.
	for n := 1; start < o.End(); {
		done := batch(n)
		stop := now()
		t.Credit(o, done, start, stop, target)
		n, start = resize(n, stop-start, target), stop
	}
	return t
}

// resize returns the next batch size. It grows gradually and shrinks at once,
// since a batch that is too long overruns the window.
func resize(n int, took, target time.Duration) int {
	const largest = 1 << 24
	switch {
	case took < target*2/3:
		return min(2*n, largest)
	case took > 2*target:
		return max(1, int(int64(n)*int64(target)/int64(took)))
	}
	return n
}
