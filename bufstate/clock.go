package bufstate

import (
	"sync/atomic"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/cpu"
	"github.com/atomstress/atomstress/internal/lock"
)

// sweep pins an unused buffer, and returns it with the state in which it was
// found, or returns nil.
//
//probe:site Allocations
func (w *Worker[S]) sweep() (*Buffer, State) {
	p := w.pool
	lock.Add[S](w.self, &p.allocations, 1)
	for b := w.popFree(); b != nil; b = w.popFree() {
		// The clock may have handed it out since the list ran dry for others.
		state := w.LockHeader(b)
		if state&(pinMask|usageMask) == 0 {
			w.UnlockHeader(b, state+pinUnit)
			return b, state
		}
		w.UnlockHeader(b, state)
	}
	for tries := len(p.buffers); tries > 0; {
		b := w.tick()
		var state State
		if w.combined {
			state = w.ageWide(b)
		} else {
			state = w.LockHeader(b)
			w.UnlockHeader(b, aged(state))
		}
		switch {
		case state.Pins() > 0:
			tries--
		case state.Usage() > 0:
			tries = len(p.buffers)
		default:
			return b, state
		}
	}
	return nil, 0
}

// aged is what the clock makes of a state. It leaves a pinned buffer alone, lowers
// the usage count of a used one, and pins any other.
func aged(s State) State {
	switch {
	case s.Pins() > 0:
		return s
	case s.Usage() > 0:
		return s - usageUnit
	}
	return s + pinUnit
}

// popFree takes from the free list. Buffers never return to it, so the list is
// just those from nextFree on.
//
//probe:site FreeList
func (w *Worker[S]) popFree() (b *Buffer) {
	p := w.pool
	if w.combined || int(atomic.LoadUint32(&p.nextFree)) == len(p.buffers) {
		return nil
	}
	w.locks.SpinLock(&p.clockLock)
	if next := atomic.LoadUint32(&p.nextFree); int(next) < len(p.buffers) {
		b = &p.buffers[next]
		cpu.Store32(&p.nextFree, next+1)
	}
	w.locks.SpinUnlock(&p.clockLock)
	return b
}

// tick advances the hand and returns the buffer that it passed.
//
//probe:site ClockHand
func (w *Worker[S]) tick() *Buffer {
	if w.clockBatch > 1 {
		return w.tickInBatch()
	}
	p := w.pool
	n := uint32(len(p.buffers))
	old := lock.Add[S](w.self, &p.hand, 1) - 1
	if old != 0 && old%n == 0 {
		// The spinlock lets TakeActivity read the hand and the passes as a pair.
		for hand, folded := old+1, false; !folded; {
			w.locks.SpinLock(&p.clockLock)
			seen := atomics.CompareExchange[S](&p.hand, hand, hand%n) //probe:site ClockFold
			if folded = seen == hand; folded {
				p.passes++ //probe:guarded
			}
			w.locks.SpinUnlock(&p.clockLock)
			hand = seen
		}
	}
	return &p.buffers[old%n]
}

// TakeActivity returns how many passes the clock has made in all, and how many
// buffers were asked of it since any worker last called. PostgreSQL's background
// writer paces itself by the two.
//
//probe:site ClockHand
func (w *Worker[S]) TakeActivity() (passes, allocations uint32) {
	p := w.pool
	w.locks.SpinLock(&p.clockLock)
	passes = p.passes + atomic.LoadUint32(&p.hand)/uint32(len(p.buffers)) //probe:guarded
	allocations = atomics.Exchange[S](&p.allocations, 0)                  //probe:site Allocations
	w.locks.SpinUnlock(&p.clockLock)
	return passes, allocations
}
