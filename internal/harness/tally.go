package harness

import "time"

// Bins is how many equal parts of the window a [Timeline] has.
const Bins = 64

// Timeline holds the operations that were done in each part of a window.
type Timeline [Bins]float64

// sum adds up the bins from one up to another.
func (t *Timeline) sum(from, to int) (ops float64) {
	for _, n := range t[from:to] {
		ops += n
	}
	return ops
}

// shortestStall is the least time in one batch of a [Traced] slice that counts as a stall.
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

// typical is the length of the stall in which a stalled worker is found, on average.
// The machine's own short ones hardly move it.
func (s Stalls) typical() time.Duration { return time.Duration(s.Squares / s.Seconds * 1e9) }

// tally is what one worker did in one slice.
type tally struct {
	// timeline spreads each batch evenly over its time. It shows trends, and no rate rests on it.
	timeline Timeline
	// inside counts the operations of the window, and total those before and after too.
	inside           float64
	total            uint64
	started, stopped time.Duration
	stalls           Stalls
	// finished reports whether any batch ended inside the window.
	finished bool
	// stoodStill is the part of the window in which a [Load] gave it no arrivals.
	stoodStill time.Duration
	// busyOn numbers, from 1, the CPU to which it was pinned, if it never slept.
	busyOn int
}

// credit records a batch of n operations that ran from start to stop.
//
// A short batch that crosses an edge of the window is shared out by time. A longer
// one may have waited for most of its time, and sharing it out would count work
// before it was done, so it counts where it ended.
func (t *tally) credit(o Order, n int, start, stop, short time.Duration) {
	took := stop - start
	t.total, t.stopped = t.total+uint64(n), stop
	if o.Mode == Traced && took >= shortestStall {
		t.stalls.add(Stalls{1, took.Seconds(), took.Seconds() * took.Seconds()})
	}
	perBin := Bins / float64(o.Length)
	from, to := float64(min(start, stop-1)-o.Lead)*perBin, float64(stop-o.Lead)*perBin
	density := float64(n) / (to - from)
	for bin := int(max(from, 0)); bin < Bins && float64(bin) < to; bin++ {
		t.timeline[bin] += density * (min(to, float64(bin+1)) - max(from, float64(bin)))
	}
	endsInside := 0 <= to && to < Bins
	t.finished = t.finished || endsInside && n > 0
	if took <= 4*short {
		t.inside += density * max(0, min(to, Bins)-max(from, 0))
	} else if endsInside {
		t.inside += float64(n)
	}
}
