package lwlock

import (
	"sync/atomic"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/cpu"
	"github.com/atomstress/atomstress/internal/lock"
)

// Acquire takes l, sleeping for as long as it must, and reports whether it did
// so without sleeping. It panics if w already holds 200 locks. Asking for
// a lock that w holds blocks for ever, unless both requests are shared.
//
//go:nosplit
//probe:site Attempt
func (w *Worker[S]) Acquire(l *Lock, mode Mode) (immediate bool) {
	// This is LWLockAttemptLock, here since a further call would slow an
	// uncontended lock. Recording first leaves less to save across the assembly.
	w.checkLimit()
	unit, conflicts := mode.bits(&w.layout) //bug:WriterIgnoresReaders after conflicts &= w.layout.Exclusive
	w.held[w.holding], w.holding = heldLock{l, unit}, w.holding+1
	switch {
	case w.sharedByAdd && mode == Shared:
		return lock.Add[S](&w.self, l.word(), 1)&conflicts == 0 || w.refused()
	case lock.Emulated[S]():
		return w.addUnless(l.word(), unit, conflicts) || w.refused()
	case w.quietRefusal:
		return cpu.AttemptQuietly(l.word(), unit, conflicts) || w.refused()
	}
	return cpu.Attempt(l.word(), unit, conflicts) || w.refused()
}

// addUnless is the loop that [cpu.Attempt] and [cpu.AttemptQuietly] are in assembly.
//
//probe:site Attempt
func (w *Worker[S]) addUnless(word *uint32, unit, conflicts uint32) (added bool) {
	for old := atomic.LoadUint32(word); ; {
		available, target := old&conflicts == 0, old
		if available {
			target += unit
		} else if w.quietRefusal {
			return false
		}
		seen := atomics.CompareExchange[S](word, old, target)
		if seen == old {
			return available
		}
		old = seen
	}
}

// refused takes back what the last attempt did, and then gives up or waits.
//
//probe:site AttemptUndo
func (w *Worker[S]) refused() bool {
	w.holding--
	l, mode := w.held[w.holding].lock, w.held[w.holding].mode()
	// The writer's release may have taken our addition for a holder and left the
	// waking to us, so the undoing must be a release in full.
	if w.sharedByAdd && mode == Shared && mustWake(&w.layout, lock.Add[S](&w.self, l.word(), ^uint32(0))) {
		w.wakeup(l)
	}
	return !w.conditional && w.await(l, mode)
}

// await is the loop of LWLockAcquire, entered after the first refusal.
//
//probe:site AcquireReleaseOK
func (w *Worker[S]) await(l *Lock, mode Mode) (immediate bool) {
	immediate = true
	extras := 0
	for !w.spinFor(l, mode) {
		w.enqueue(l, mode.want())
		// The holder may have left before it could see our node.
		if w.ConditionalAcquire(l, mode) { //bug:NoSecondAttempt if false
			w.dequeueSelf(l)
			break
		}
		extras += w.sleep()
		immediate = false
		w.allowWakeups(l) //bug:NoReleaseOKAfterSleep skip
		if w.ConditionalAcquire(l, mode) {
			break
		}
	}
	w.repost(extras)
	return immediate
}

// ConditionalAcquire takes l if that needs no waiting, and reports whether it
// did. It panics if w already holds 200 locks.
func (w *Worker[S]) ConditionalAcquire(l *Lock, mode Mode) bool {
	// A caller may recover from a panic, and its next Acquire must wait.
	w.checkLimit()
	w.conditional = true
	acquired := w.Acquire(l, mode)
	w.conditional = false
	return acquired
}

// AcquireOrWait takes l and returns true if it is available. Otherwise it sleeps
// until l is released, or its variable updated, and returns false without the
// lock. It suits work that the holder may have done on the caller's behalf.
func (w *Worker[S]) AcquireOrWait(l *Lock, mode Mode) bool {
	if w.ConditionalAcquire(l, mode) {
		return true
	}
	w.enqueue(l, lock.WantFree)
	if w.ConditionalAcquire(l, mode) {
		w.dequeueSelf(l)
		return true
	}
	w.repost(w.sleep())
	return false
}

// spinFor is [Config.SpinBeforeQueue]. It reports whether it took the lock.
//
//probe:site SpinForLock
func (w *Worker[S]) spinFor(l *Lock, mode Mode) bool {
	_, conflicts := mode.bits(&w.layout)
	for range w.spinBeforeQueue {
		atomics.Pause() //probe:after $.Spins++
		if atomic.LoadUint32(l.word())&conflicts == 0 && w.ConditionalAcquire(l, mode) {
			return true
		}
	}
	return false
}

func (w *Worker[S]) checkLimit() {
	if w.holding >= maxHeld {
		panic("lwlock: a worker may hold at most 200 locks")
	}
}
