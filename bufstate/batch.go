package bufstate

import (
	"sync/atomic"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/lock"
)

// BatchClock has w advance the clock hand by n buffers at a time, and keep those
// that it does not need for its next miss. PostgreSQL's n is 1. All the workers
// of a pool must agree on whether it is. It panics unless n is from 1 to 65,536.
func (w *Worker[S]) BatchClock(n int) {
	if n < 1 || n > 1<<16 {
		panic("bufstate: a batch of the clock is from 1 to 65,536 buffers")
	}
	w.clockBatch = uint32(n)
}

//probe:site ClockHand
func (w *Worker[S]) tickInBatch() *Buffer {
	p := w.pool
	n := uint32(len(p.buffers))
	if w.claimed == w.claimEnd {
		w.claimEnd = lock.Add[S](w.self, &p.hand, w.clockBatch)
		if w.claimed = w.claimEnd - w.clockBatch; w.claimEnd >= n {
			w.foldHand(n)
		}
	}
	w.claimed++
	return &p.buffers[(w.claimed-1)%n]
}

// foldHand brings the hand back within the pool. Several workers may have
// overshot its end, and all but the first find nothing to do.
//
//probe:site ClockFold
func (w *Worker[S]) foldHand(n uint32) {
	p := w.pool
	w.locks.SpinLock(&p.clockLock)
	for hand := atomic.LoadUint32(&p.hand); hand >= n; {
		//probe:guarded
		//bug:FoldByStore before atomics.Store[S](&p.hand, hand%n); p.passes += hand / n; break
		seen := atomics.CompareExchange[S](&p.hand, hand, hand%n)
		if seen == hand {
			p.passes += hand / n
			break
		}
		hand = seen
	}
	w.locks.SpinUnlock(&p.clockLock)
}
