package harness

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

const short = 20 * time.Microsecond

// lockTallies has workers share a lock that is held for so long. The next holder is
// the longest waiter, or with barging the one that just let go, while it has time.
func lockTallies(o Order, workers int, hold time.Duration, barging bool) []tally {
	tallies := make([]tally, workers)
	var queue []int
	for w := range workers {
		queue = append(queue, w)
	}
	for now := hold; len(queue) > 0; now += hold {
		w := queue[0]
		tallies[w].credit(o, 1, tallies[w].stopped, now, short)
		if queue = queue[1:]; now < o.End() && barging {
			queue = slices.Insert(queue, 0, w)
		} else if now < o.End() {
			queue = append(queue, w)
		}
	}
	return tallies
}

func TestALockIsNeverTakenFasterThanItIsHeld(t *testing.T) {
	const hold, ceiling = 10 * time.Millisecond, 100.0
	for _, workers := range []int{1, 2, 4, 24, 512} {
		for _, length := range []time.Duration{2, 25, 96, 250, 3072} {
			for _, barging := range []bool{false, true} {
				o := Order{Length: length * time.Millisecond}
				if rate := combine(o, lockTallies(o, workers, hold, barging)).Rate(); math.Abs(rate/ceiling-1) > 1e-6 {
					t.Errorf("%d workers in %v, barging %v: %v a second", workers, o.Length, barging, rate)
				}
			}
		}
	}
}

// A stall that outlasts its slice must cost what it would in a long loop: no less,
// and not the idle time of the other workers either.
func TestPrivateStallsCountInFullAtAnySliceLength(t *testing.T) {
	const op, stall, oneIn = 10 * time.Microsecond, 8 * time.Millisecond, 1600
	for _, workers := range []int{1, 2, 64} {
		for _, length := range []time.Duration{2 * time.Millisecond, 50 * time.Millisecond} {
			random, o := rand.New(rand.NewPCG(1, 2)), Order{Length: length}
			var all Outcome
			for all.Time*time.Duration(workers) < 60*time.Second {
				tallies := make([]tally, workers)
				for w := range tallies {
					var clock time.Duration
					tallies[w] = batching{short: short}.run(o, func() time.Duration { return clock }, func(n int) int {
						if clock += time.Duration(n) * op; random.IntN(oneIn) < n {
							clock += stall
						}
						return n
					})
				}
				outcome := combine(o, tallies)
				all.Ops, all.Time = all.Ops+outcome.Ops, all.Time+outcome.Time
			}
			if share := all.Rate() / float64(workers) * (op + stall/oneIn).Seconds(); math.Abs(share-1) > 0.02 {
				t.Errorf("%d workers in slices of %v: %.3f of the true rate", workers, length, share)
			}
		}
	}
}

func TestIdleWorkersAreThoseThatOthersPassed(t *testing.T) {
	for length, want := range map[time.Duration]int{2 * time.Millisecond: 0, 35 * time.Millisecond: 3} {
		o := Order{Length: length}
		if got := combine(o, lockTallies(o, 4, 10*time.Millisecond, true)).Idle; got != want {
			t.Errorf("%d idle in %v, want %d", got, length, want)
		}
	}
}

func TestALeadIsNotCounted(t *testing.T) {
	o := Order{Lead: 4 * time.Millisecond, Length: 8 * time.Millisecond}
	var clock time.Duration
	seen := batching{short: short}.run(o, func() time.Duration { return clock }, func(n int) int {
		if clock += time.Duration(n) * time.Microsecond; clock > 3*time.Millisecond {
			clock += time.Duration(n) * time.Microsecond
		}
		return n
	})
	if got := combine(o, []tally{seen}); got.Ops != 4000 || got.Time != o.Length || got.Total < 7000 {
		t.Errorf("%d of %d operations in %v", got.Ops, got.Total, got.Time)
	}
}

// However long an operation has to wait, nearly all follow another with nothing between.
func TestBatchesDoNotShrinkWithContention(t *testing.T) {
	for _, op := range []time.Duration{1, 300, 20 * time.Microsecond, 80 * time.Microsecond} {
		var clock time.Duration
		o, batches := Order{Length: max(5*time.Millisecond, 8*fullBatch*op)}, 0
		seen := batching{short: short}.run(o, func() time.Duration { return clock }, func(n int) int {
			clock, batches = clock+time.Duration(n)*op, batches+1
			return n
		})
		if seen.total < uint64(150*batches) || clock > o.Length+max(short, op) {
			t.Errorf("%d operations of %v in %d batches, until %v of %v", seen.total, op, batches, clock, o.Length)
		}
	}
}
