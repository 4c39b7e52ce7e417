package lwlock

import (
	"sync/atomic"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/lock"
)

// Release gives up l, and wakes waiters if it was the last holder. Locks may be
// released in any order. It panics if w does not hold l.
//
//go:nosplit
//probe:site Release
func (w *Worker[S]) Release(l *Lock) {
	newest := w.holding - 1
	if newest >= maxHeld || w.held[newest].lock != l || !lock.AddsInHardware[S](&w.self) {
		w.releaseSlow(l)
		return
	}
	w.holding = newest
	if mustWake(&w.layout, atomic.AddUint32(l.word(), -w.held[newest].unit)) {
		w.wakeup(l)
	}
}

// releaseSlow is LWLockRelease, of which Release is the common case.
//
//probe:site Release
func (w *Worker[S]) releaseSlow(l *Lock) {
	i := int(w.holding) - 1
	for i >= 0 && w.held[i].lock != l {
		i--
	}
	if i < 0 {
		panic("lwlock: release of a lock that this worker does not hold")
	}
	if w.layout.Exclusive == 0 {
		panic("lwlock: this worker excluded nobody; call Init before using it")
	}
	unit := w.held[i].unit
	for w.holding--; i < int(w.holding); i++ {
		w.held[i] = w.held[i+1]
	}
	if mustWake(&w.layout, lock.Add[S](&w.self, l.word(), -unit)) {
		w.wakeup(l)
	}
}

// ReleaseAll gives up every lock that w holds, newest first.
func (w *Worker[S]) ReleaseAll() {
	for w.holding > 0 {
		w.Release(w.held[w.holding-1].lock)
	}
}

func mustWake(layout *lock.Layout, state uint32) bool {
	return state&layout.HasWaiters != 0 && state&(layout.WakeFlag|layout.LockMask) == layout.ReleaseOK
}

// wakeup is LWLockWakeup. It wakes all who wait until l is free, and one writer
// or every reader.
//
//probe:site Wakeup
func (w *Worker[S]) wakeup(l *Lock) {
	var taken lock.Batch
	willRetry := false
	lock.LockList[S](&w.self, l.word())
	// Whoever stopped wakeups has taken a worker that will allow them and try again.
	if w.wakeOnce && atomic.LoadUint32(l.word())&w.layout.WakeFlag != w.layout.ReleaseOK { //probe:site WakeupCheck
		lock.UnlockList[S](&w.self, l.word())
		return
	}
	for next := l.list().Head; next != nil; { //probe:touch ListEdit l
		n := next
		next = n.Next
		if willRetry && n.Want == lock.WantExclusive {
			continue
		}
		lock.Take[S](&w.self, l.list(), n, &taken, w.threeState) //probe:after l.list().Length--
		willRetry = willRetry || n.Want != lock.WantFree
		if n.Want == lock.WantExclusive {
			break
		}
	}

	set, unset := w.layout.ReleaseOK, w.layout.WakeFlag|w.layout.Locked|lock.Sleepers
	if willRetry {
		set ^= w.layout.WakeFlag
	}
	if taken.First == nil || w.postgres18 && l.list().Head == nil { //bug:WakeupClearsHasWaiters if true
		unset |= w.layout.HasWaiters
	}
	for old := atomic.LoadUint32(l.word()); ; {
		seen := atomics.CompareExchange[S](l.word(), old, old&^unset|set)
		if seen == old {
			//probe:before $.EndHold()
			lock.PassList[S](&w.self, l.word(), old) //bug:WakeupLeavesSleepers skip
			break
		}
		old = seen
	}
	lock.Wake[S](&w.self, taken) //probe:before if taken.First == nil { $.EmptyWakeups++ }
}
