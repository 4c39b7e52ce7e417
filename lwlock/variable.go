package lwlock

import (
	"sync/atomic"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/lock"
)

// WaitForVar sleeps until l has no exclusive holder, and returns old and true,
// or until *variable differs from old, and returns its value and false. It never
// takes the lock. While workers are using l, the variable may be touched only
// through this method, [Worker.UpdateVar] and [Worker.ReleaseClearVar].
//
//probe:site WaitVarReleaseOK
func (w *Worker[S]) WaitForVar(l *Lock, variable *uint64, old uint64) (value uint64, free bool) {
	extras := 0
	for {
		if value, free = w.checkVar(l, variable, old); free || value != old {
			break
		}
		w.enqueue(l, lock.WantFree)
		w.allowWakeups(l)
		if value, free = w.checkVar(l, variable, old); free || value != old {
			w.dequeueSelf(l)
			break
		}
		extras += w.sleep()
	}
	w.repost(extras)
	return value, free
}

// checkVar is LWLockConflictsWithVar.
//
//probe:site CheckVar
func (w *Worker[S]) checkVar(l *Lock, variable *uint64, old uint64) (value uint64, free bool) {
	if atomic.LoadUint32(l.word())&w.layout.Exclusive == 0 {
		return old, true
	}
	if w.postgres18 {
		return atomics.Load[S](variable), false //probe:site Variable
	}
	lock.LockList[S](&w.self, l.word())
	value = *variable //probe:touch Variable variable
	lock.UnlockList[S](&w.self, l.word())
	return value, false
}

// UpdateVar sets *variable and wakes those who wait for it, keeping the lock.
// It panics unless w holds l exclusively.
func (w *Worker[S]) UpdateVar(l *Lock, variable *uint64, value uint64) {
	if w.postgres18 {
		//bug:ExchangeAfterWaking before lock.LockList[S](&w.self, l.word()); w.wakeWatchers(l); w.exchangeVar(l, variable, value); return
		w.exchangeVar(l, variable, value)
		lock.LockList[S](&w.self, l.word())
	} else {
		w.lockAndSet(l, variable, value)
	}
	w.wakeWatchers(l)
}

// wakeWatchers unlocks l's list, and wakes those who wait until l is free.
func (w *Worker[S]) wakeWatchers(l *Lock) {
	var taken lock.Batch //probe:touch ListEdit l
	for l.list().Head != nil && l.list().Head.Want == lock.WantFree {
		lock.Take[S](&w.self, l.list(), l.list().Head, &taken, w.threeState) //probe:after l.list().Length--
	}
	lock.UnlockList[S](&w.self, l.word())
	lock.Wake[S](&w.self, taken)
}

// ReleaseClearVar sets *variable and releases l. Before [Config.Postgres18] it
// costs an or and an and even with no contention. It panics unless w holds l exclusively.
//
//probe:site Variable
func (w *Worker[S]) ReleaseClearVar(l *Lock, variable *uint64, value uint64) {
	if w.postgres18 {
		//bug:ReleaseBeforeExchange before w.Release(l); atomics.Exchange[S](variable, value); return
		w.exchangeVar(l, variable, value)
	} else {
		w.lockAndSet(l, variable, value)
		lock.UnlockList[S](&w.self, l.word())
	}
	w.Release(l)
}

func (w *Worker[S]) lockAndSet(l *Lock, variable *uint64, value uint64) {
	w.mustOwn(l)
	lock.LockList[S](&w.self, l.word())
	*variable = value //probe:touch Variable variable
}

// exchangeVar is an exchange for the sake of its full barrier.
//
//probe:site Variable
func (w *Worker[S]) exchangeVar(l *Lock, variable *uint64, value uint64) {
	w.mustOwn(l)
	atomics.Exchange[S](variable, value)
}

func (w *Worker[S]) mustOwn(l *Lock) {
	if mode, _ := w.Holds(l); mode != Exclusive {
		panic("lwlock: only the exclusive holder may set a lock's variable")
	}
}
