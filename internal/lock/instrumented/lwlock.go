// Code generated from package lwlock by go generate ./internal/lock/twin; DO NOT EDIT.

package instrumented

import (
	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/lwlock"
	"unsafe"
)

func (w *LockWorker) Acquire(l *lwlock.Lock, mode lwlock.Mode) (immediate bool) {
	if w.Probe.Mutation == probe.WriterIgnoresReaders {
		// This is LWLockAttemptLock, here since a further call would slow an
		// uncontended lock. Recording first leaves less to save across the assembly.
		w.needRoom()
		unit, conflicts := bitsOfMode(mode, &w.layout)
		conflicts &= w.layout.Exclusive
		w.held[w.holding], w.holding = heldLock{l, unit}, w.holding+1
		switch {
		case w.sharedByAdd && mode == lwlock.Shared:
			return Add(probe.Attempt, &w.self, wordOfLock(l), 1)&conflicts == 0 || w.refused()
		case w.Probe.Emulated():
			return w.addUnless(wordOfLock(l), unit, conflicts) || w.refused()
		case w.quietRefusal:
			return w.addUnless(wordOfLock(l), unit, conflicts) || w.refused()
		}
		return w.addUnless(wordOfLock(l), unit, conflicts) || w.refused()
	}
	// This is LWLockAttemptLock, here since a further call would slow an
	// uncontended lock. Recording first leaves less to save across the assembly.
	w.needRoom()
	unit, conflicts := bitsOfMode(mode, &w.layout)
	w.held[w.holding], w.holding = heldLock{l, unit}, w.holding+1
	switch {
	case w.sharedByAdd && mode == lwlock.Shared:
		return Add(probe.Attempt, &w.self, wordOfLock(l), 1)&conflicts == 0 || w.refused()
	case w.Probe.Emulated():
		return w.addUnless(wordOfLock(l), unit, conflicts) || w.refused()
	case w.quietRefusal:
		return w.addUnless(wordOfLock(l), unit, conflicts) || w.refused()
	}
	return w.addUnless(wordOfLock(l), unit, conflicts) || w.refused()
}

func (w *LockWorker) addUnless(word *uint32, unit, conflicts uint32) (added bool) {
	for old := w.Probe.Load(probe.Attempt, word); ; {
		available, target := old&conflicts == 0, old
		if available {
			target += unit
		} else if w.quietRefusal {
			return false
		}
		seen := w.Probe.CAS(probe.Attempt, word, old, target)
		if seen == old {
			return available
		}
		old = seen
	}
}

func (w *LockWorker) refused() bool {
	w.holding--
	l, mode := w.held[w.holding].lock, w.held[w.holding].mode()
	// The writer's release may have taken our addition for a holder and left the
	// waking to us, so the undoing must be a release in full.
	if w.sharedByAdd && mode == lwlock.Shared && mustWake(&w.layout, Add(probe.AttemptUndo, &w.self, wordOfLock(l), ^uint32(0))) {
		w.wakeup(l)
	}
	return !w.conditional && w.await(l, mode)
}

func (w *LockWorker) await(l *lwlock.Lock, mode lwlock.Mode) (immediate bool) {
	if w.Probe.Mutation == probe.NoReleaseOKAfterSleep {
		immediate = true
		extras := 0
		for !w.spinFor(l, mode) {
			w.enqueue(l, wantOfMode(mode))
			// The holder may have left before it could see our node.
			if w.ConditionalAcquire(l, mode) {
				w.dequeueSelf(l)
				break
			}
			extras += w.sleep()
			immediate = false

			if w.ConditionalAcquire(l, mode) {
				break
			}
		}
		w.repost(extras)
		return immediate
	}
	if w.Probe.Mutation == probe.NoSecondAttempt {
		immediate = true
		extras := 0
		for !w.spinFor(l, mode) {
			w.enqueue(l, wantOfMode(mode))
			// The holder may have left before it could see our node.
			if false {
				w.dequeueSelf(l)
				break
			}
			extras += w.sleep()
			immediate = false
			w.allowWakeups(probe.AcquireReleaseOK, l)
			if w.ConditionalAcquire(l, mode) {
				break
			}
		}
		w.repost(extras)
		return immediate
	}
	immediate = true
	extras := 0
	for !w.spinFor(l, mode) {
		w.enqueue(l, wantOfMode(mode))
		// The holder may have left before it could see our node.
		if w.ConditionalAcquire(l, mode) {
			w.dequeueSelf(l)
			break
		}
		extras += w.sleep()
		immediate = false
		w.allowWakeups(probe.AcquireReleaseOK, l)
		if w.ConditionalAcquire(l, mode) {
			break
		}
	}
	w.repost(extras)
	return immediate
}

func (w *LockWorker) ConditionalAcquire(l *lwlock.Lock, mode lwlock.Mode) bool {
	// A caller may recover from a panic, and its next Acquire must wait.
	w.needRoom()
	w.conditional = true
	acquired := w.Acquire(l, mode)
	w.conditional = false
	return acquired
}

func (w *LockWorker) AcquireOrWait(l *lwlock.Lock, mode lwlock.Mode) bool {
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

func (w *LockWorker) spinFor(l *lwlock.Lock, mode lwlock.Mode) bool {
	_, conflicts := bitsOfMode(mode, &w.layout)
	for range w.spinBeforeQueue {
		atomics.Pause()
		w.Probe.Spins++
		if w.Probe.Load(probe.SpinForLock, wordOfLock(l))&conflicts == 0 && w.ConditionalAcquire(l, mode) {
			return true
		}
	}
	return false
}

func (w *LockWorker) needRoom() {
	if w.holding >= lwlock.MaxHeld {
		panic("lwlock: a worker may hold at most 200 locks")
	}
}

func (w *LockWorker) enqueue(l *lwlock.Lock, want lock.Want) {
	if w.Probe.Mutation == probe.NoHasWaiters {
		if w.node.Waiting != lock.NotWaiting {
			panic("lwlock: a worker queued while it was already waiting; each goroutine needs its own")
		}
		LockList(&w.self, wordOfLock(l))
		flags := uint32(0)
		if !listOfLock(l).Used {
			listOfLock(l).Used, listOfLock(l).Version = true, w.version
			flags |= w.layout.ReleaseOK
		}
		w.Probe.Modify(probe.EnqueueFlag, probe.Or, probe.Ignored, wordOfLock(l), flags)
		// Nobody else looks at the node until the list is unlocked.
		w.Probe.Touch(probe.ListEdit, unsafe.Pointer(l))
		w.node.Waiting, w.node.Want = lock.Queued, want
		if want == lock.WantFree {
			listOfLock(l).PushHead(&w.node)
		} else {
			listOfLock(l).PushTail(&w.node)
		}
		w.Probe.Enqueued(listOfLock(l))
		UnlockList(&w.self, wordOfLock(l))
		return
	}
	if w.node.Waiting != lock.NotWaiting {
		panic("lwlock: a worker queued while it was already waiting; each goroutine needs its own")
	}
	LockList(&w.self, wordOfLock(l))
	flags := w.layout.HasWaiters
	if !listOfLock(l).Used {
		listOfLock(l).Used, listOfLock(l).Version = true, w.version
		flags |= w.layout.ReleaseOK
	}
	w.Probe.Modify(probe.EnqueueFlag, probe.Or, probe.Ignored, wordOfLock(l), flags)
	// Nobody else looks at the node until the list is unlocked.
	w.Probe.Touch(probe.ListEdit, unsafe.Pointer(l))
	w.node.Waiting, w.node.Want = lock.Queued, want
	if want == lock.WantFree {
		listOfLock(l).PushHead(&w.node)
	} else {
		listOfLock(l).PushTail(&w.node)
	}
	w.Probe.Enqueued(listOfLock(l))
	UnlockList(&w.self, wordOfLock(l))
}

func (w *LockWorker) dequeueSelf(l *lwlock.Lock) {
	if w.Probe.Mutation == probe.NoSleepWhenTaken {
		LockList(&w.self, wordOfLock(l))
		w.Probe.Touch(probe.ListEdit, unsafe.Pointer(l))
		var listed bool
		if w.threeState {
			listed = w.Probe.Load(probe.WaitingFlag, &w.node.Waiting) == lock.Queued
		} else {
			listed = listOfLock(l).Contains(&w.node)
		}
		if listed {
			listOfLock(l).Remove(&w.node)
			listOfLock(l).Length--
		}
		if listOfLock(l).Head == nil && w.Probe.Load(probe.DequeueFlag, wordOfLock(l))&w.layout.HasWaiters != 0 {
			w.Probe.Modify(probe.DequeueFlag, probe.And, probe.Ignored, wordOfLock(l), ^w.layout.HasWaiters)
		}
		UnlockList(&w.self, wordOfLock(l))
		if listed {
			w.Probe.StorePlain(probe.WaitingFlag, &w.node.Waiting, lock.NotWaiting)
			return
		}
		// A waker has taken us. It counts on us to allow wakeups again, and owes us a post.
		w.allowWakeups(probe.DequeueReleaseOK, l)

		return
	}
	if w.Probe.Mutation == probe.NoReleaseOKWhenTaken {
		LockList(&w.self, wordOfLock(l))
		w.Probe.Touch(probe.ListEdit, unsafe.Pointer(l))
		var listed bool
		if w.threeState {
			listed = w.Probe.Load(probe.WaitingFlag, &w.node.Waiting) == lock.Queued
		} else {
			listed = listOfLock(l).Contains(&w.node)
		}
		if listed {
			listOfLock(l).Remove(&w.node)
			listOfLock(l).Length--
		}
		if listOfLock(l).Head == nil && w.Probe.Load(probe.DequeueFlag, wordOfLock(l))&w.layout.HasWaiters != 0 {
			w.Probe.Modify(probe.DequeueFlag, probe.And, probe.Ignored, wordOfLock(l), ^w.layout.HasWaiters)
		}
		UnlockList(&w.self, wordOfLock(l))
		if listed {
			w.Probe.StorePlain(probe.WaitingFlag, &w.node.Waiting, lock.NotWaiting)
			return
		}
		// A waker has taken us. It counts on us to allow wakeups again, and owes us a post.

		w.repost(w.sleep())
		return
	}
	LockList(&w.self, wordOfLock(l))
	w.Probe.Touch(probe.ListEdit, unsafe.Pointer(l))
	var listed bool
	if w.threeState {
		listed = w.Probe.Load(probe.WaitingFlag, &w.node.Waiting) == lock.Queued
	} else {
		listed = listOfLock(l).Contains(&w.node)
	}
	if listed {
		listOfLock(l).Remove(&w.node)
		listOfLock(l).Length--
	}
	if listOfLock(l).Head == nil && w.Probe.Load(probe.DequeueFlag, wordOfLock(l))&w.layout.HasWaiters != 0 {
		w.Probe.Modify(probe.DequeueFlag, probe.And, probe.Ignored, wordOfLock(l), ^w.layout.HasWaiters)
	}
	UnlockList(&w.self, wordOfLock(l))
	if listed {
		w.Probe.StorePlain(probe.WaitingFlag, &w.node.Waiting, lock.NotWaiting)
		return
	}
	// A waker has taken us. It counts on us to allow wakeups again, and owes us a post.
	w.allowWakeups(probe.DequeueReleaseOK, l)
	w.repost(w.sleep())
}

func (w *LockWorker) allowWakeups(site probe.Site, l *lwlock.Lock) {
	if w.layout.ReleaseOK != 0 {
		w.Probe.Modify(site, probe.Or, probe.Ignored, wordOfLock(l), w.layout.WakeFlag)
	} else {
		w.Probe.Modify(site, probe.And, probe.Ignored, wordOfLock(l), ^w.layout.WakeFlag)
	}
}

func (w *LockWorker) sleep() (extras int) {
	for {
		w.Park()
		if w.Probe.Load(probe.WaitingFlag, &w.node.Waiting) == lock.NotWaiting {
			return extras
		}
		extras++
	}
}

func (w *LockWorker) repost(extras int) {
	for range extras {
		w.Unpark(w)
	}
}

func (w *LockWorker) Release(l *lwlock.Lock) {
	newest := w.holding - 1
	if newest >= lwlock.MaxHeld || w.held[newest].lock != l || !AddsInHardware(&w.self) {
		w.releaseSlow(l)
		return
	}
	w.holding = newest
	if mustWake(&w.layout, w.Probe.Add(probe.Release, wordOfLock(l), -w.held[newest].unit)) {
		w.wakeup(l)
	}
}

func (w *LockWorker) releaseSlow(l *lwlock.Lock) {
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
	if mustWake(&w.layout, Add(probe.Release, &w.self, wordOfLock(l), -unit)) {
		w.wakeup(l)
	}
}

func (w *LockWorker) ReleaseAll() {
	for w.holding > 0 {
		w.Release(w.held[w.holding-1].lock)
	}
}

func (w *LockWorker) wakeup(l *lwlock.Lock) {
	if w.Probe.Mutation == probe.WakeupLeavesSleepers {
		var taken lock.Batch
		willRetry := false
		LockList(&w.self, wordOfLock(l))
		// Whoever stopped wakeups has taken a worker that will allow them and try again.
		if w.wakeOnce && w.Probe.Load(probe.WakeupCheck, wordOfLock(l))&w.layout.WakeFlag != w.layout.ReleaseOK {
			UnlockList(&w.self, wordOfLock(l))
			return
		}
		w.Probe.Touch(probe.ListEdit, unsafe.Pointer(l))
		for next := listOfLock(l).Head; next != nil; {
			n := next
			next = n.Next
			if willRetry && n.Want == lock.WantExclusive {
				continue
			}
			Take(&w.self, listOfLock(l), n, &taken, w.threeState)
			listOfLock(l).Length--
			willRetry = willRetry || n.Want != lock.WantFree
			if n.Want == lock.WantExclusive {
				break
			}
		}

		set, unset := w.layout.ReleaseOK, w.layout.WakeFlag|w.layout.Locked|lock.Sleepers
		if willRetry {
			set ^= w.layout.WakeFlag
		}
		if taken.First == nil || w.postgres18 && listOfLock(l).Head == nil {
			unset |= w.layout.HasWaiters
		}
		for old := w.Probe.Load(probe.Wakeup, wordOfLock(l)); ; {
			seen := w.Probe.CAS(probe.Wakeup, wordOfLock(l), old, old&^unset|set)
			if seen == old {
				w.Probe.EndHold()

				break
			}
			old = seen
		}
		if taken.First == nil {
			w.Probe.EmptyWakeups++
		}
		Wake(&w.self, taken)
		return
	}
	if w.Probe.Mutation == probe.WakeupClearsHasWaiters {
		var taken lock.Batch
		willRetry := false
		LockList(&w.self, wordOfLock(l))
		// Whoever stopped wakeups has taken a worker that will allow them and try again.
		if w.wakeOnce && w.Probe.Load(probe.WakeupCheck, wordOfLock(l))&w.layout.WakeFlag != w.layout.ReleaseOK {
			UnlockList(&w.self, wordOfLock(l))
			return
		}
		w.Probe.Touch(probe.ListEdit, unsafe.Pointer(l))
		for next := listOfLock(l).Head; next != nil; {
			n := next
			next = n.Next
			if willRetry && n.Want == lock.WantExclusive {
				continue
			}
			Take(&w.self, listOfLock(l), n, &taken, w.threeState)
			listOfLock(l).Length--
			willRetry = willRetry || n.Want != lock.WantFree
			if n.Want == lock.WantExclusive {
				break
			}
		}

		set, unset := w.layout.ReleaseOK, w.layout.WakeFlag|w.layout.Locked|lock.Sleepers
		if willRetry {
			set ^= w.layout.WakeFlag
		}
		if true || w.postgres18 && listOfLock(l).Head == nil {
			unset |= w.layout.HasWaiters
		}
		for old := w.Probe.Load(probe.Wakeup, wordOfLock(l)); ; {
			seen := w.Probe.CAS(probe.Wakeup, wordOfLock(l), old, old&^unset|set)
			if seen == old {
				w.Probe.EndHold()
				PassList(&w.self, wordOfLock(l), old)
				break
			}
			old = seen
		}
		if taken.First == nil {
			w.Probe.EmptyWakeups++
		}
		Wake(&w.self, taken)
		return
	}
	var taken lock.Batch
	willRetry := false
	LockList(&w.self, wordOfLock(l))
	// Whoever stopped wakeups has taken a worker that will allow them and try again.
	if w.wakeOnce && w.Probe.Load(probe.WakeupCheck, wordOfLock(l))&w.layout.WakeFlag != w.layout.ReleaseOK {
		UnlockList(&w.self, wordOfLock(l))
		return
	}
	w.Probe.Touch(probe.ListEdit, unsafe.Pointer(l))
	for next := listOfLock(l).Head; next != nil; {
		n := next
		next = n.Next
		if willRetry && n.Want == lock.WantExclusive {
			continue
		}
		Take(&w.self, listOfLock(l), n, &taken, w.threeState)
		listOfLock(l).Length--
		willRetry = willRetry || n.Want != lock.WantFree
		if n.Want == lock.WantExclusive {
			break
		}
	}

	set, unset := w.layout.ReleaseOK, w.layout.WakeFlag|w.layout.Locked|lock.Sleepers
	if willRetry {
		set ^= w.layout.WakeFlag
	}
	if taken.First == nil || w.postgres18 && listOfLock(l).Head == nil {
		unset |= w.layout.HasWaiters
	}
	for old := w.Probe.Load(probe.Wakeup, wordOfLock(l)); ; {
		seen := w.Probe.CAS(probe.Wakeup, wordOfLock(l), old, old&^unset|set)
		if seen == old {
			w.Probe.EndHold()
			PassList(&w.self, wordOfLock(l), old)
			break
		}
		old = seen
	}
	if taken.First == nil {
		w.Probe.EmptyWakeups++
	}
	Wake(&w.self, taken)
}

func (w *LockWorker) SpinLock(s *lwlock.Spinlock) {
	if w.Probe.Swap(probe.Spinlock, addressOfSpinlock(s), 1) == 0 {
		return
	}
	var spin lock.Spin
	for w.Probe.Load(probe.Spinlock, addressOfSpinlock(s)) != 0 || w.Probe.Swap(probe.Spinlock, addressOfSpinlock(s), 1) != 0 {
		w.Probe.SpinOn(addressOfSpinlock(s), 1)
		Delay(&w.self, &spin)
	}
	Finish(&w.self, &spin)
}

func (w *LockWorker) SpinUnlock(s *lwlock.Spinlock) {
	w.Probe.StorePlain(probe.Spinlock, addressOfSpinlock(s), 0)
}

func (w *LockWorker) AcquireSplit(s *lwlock.Split, mode lwlock.Mode) {
	if w.Probe.Mutation == probe.WriterSharesSublocks {
		if mode == lwlock.Shared {
			w.Acquire((*mirrorSplit)(unsafe.Pointer(s)).own, lwlock.Shared)
			return
		}
		for _, l := range (*mirrorSplit)(unsafe.Pointer(s)).all {
			w.Acquire(l, l == (*mirrorSplit)(unsafe.Pointer(s)).all[0])
		}
		return
	}
	if mode == lwlock.Shared {
		w.Acquire((*mirrorSplit)(unsafe.Pointer(s)).own, lwlock.Shared)
		return
	}
	for _, l := range (*mirrorSplit)(unsafe.Pointer(s)).all {
		w.Acquire(l, lwlock.Exclusive)
	}
}

func (w *LockWorker) ReleaseSplit(s *lwlock.Split, mode lwlock.Mode) {
	if mode == lwlock.Shared {
		w.Release((*mirrorSplit)(unsafe.Pointer(s)).own)
		return
	}
	for i := len((*mirrorSplit)(unsafe.Pointer(s)).all) - 1; i >= 0; i-- {
		w.Release((*mirrorSplit)(unsafe.Pointer(s)).all[i])
	}
}

func (w *LockWorker) WaitForVar(l *lwlock.Lock, variable *uint64, old uint64) (value uint64, free bool) {
	extras := 0
	for {
		if value, free = w.checkVar(l, variable, old); free || value != old {
			break
		}
		w.enqueue(l, lock.WantFree)
		w.allowWakeups(probe.WaitVarReleaseOK, l)
		if value, free = w.checkVar(l, variable, old); free || value != old {
			w.dequeueSelf(l)
			break
		}
		extras += w.sleep()
	}
	w.repost(extras)
	return value, free
}

func (w *LockWorker) checkVar(l *lwlock.Lock, variable *uint64, old uint64) (value uint64, free bool) {
	if w.Probe.Load(probe.CheckVar, wordOfLock(l))&w.layout.Exclusive == 0 {
		return old, true
	}
	if w.postgres18 {
		return w.Probe.Load64(probe.Variable, variable), false
	}
	LockList(&w.self, wordOfLock(l))
	w.Probe.Touch(probe.Variable, unsafe.Pointer(variable))
	value = *variable
	UnlockList(&w.self, wordOfLock(l))
	return value, false
}

func (w *LockWorker) UpdateVar(l *lwlock.Lock, variable *uint64, value uint64) {
	if w.Probe.Mutation == probe.ExchangeAfterWaking {
		if w.postgres18 {
			LockList(&w.self, wordOfLock(l))
			w.wakeWatchers(l)
			w.exchangeVar(l, variable, value)
			return
		} else {
			w.lockAndSet(l, variable, value)
		}
		w.wakeWatchers(l)
		return
	}
	if w.postgres18 {
		w.exchangeVar(l, variable, value)
		LockList(&w.self, wordOfLock(l))
	} else {
		w.lockAndSet(l, variable, value)
	}
	w.wakeWatchers(l)
}

func (w *LockWorker) wakeWatchers(l *lwlock.Lock) {
	w.Probe.Touch(probe.ListEdit, unsafe.Pointer(l))
	var taken lock.Batch
	for listOfLock(l).Head != nil && listOfLock(l).Head.Want == lock.WantFree {
		Take(&w.self, listOfLock(l), listOfLock(l).Head, &taken, w.threeState)
		listOfLock(l).Length--
	}
	UnlockList(&w.self, wordOfLock(l))
	Wake(&w.self, taken)
}

func (w *LockWorker) ReleaseClearVar(l *lwlock.Lock, variable *uint64, value uint64) {
	if w.Probe.Mutation == probe.ReleaseBeforeExchange {
		if w.postgres18 {
			w.Release(l)
			w.Probe.Modify64(probe.Variable, probe.Exchange, probe.Whole, variable, value)
			return
		} else {
			w.lockAndSet(l, variable, value)
			UnlockList(&w.self, wordOfLock(l))
		}
		w.Release(l)
		return
	}
	if w.postgres18 {
		w.exchangeVar(l, variable, value)
	} else {
		w.lockAndSet(l, variable, value)
		UnlockList(&w.self, wordOfLock(l))
	}
	w.Release(l)
}

func (w *LockWorker) lockAndSet(l *lwlock.Lock, variable *uint64, value uint64) {
	w.mustOwn(l)
	LockList(&w.self, wordOfLock(l))
	w.Probe.Touch(probe.Variable, unsafe.Pointer(variable))
	*variable = value
}

func (w *LockWorker) exchangeVar(l *lwlock.Lock, variable *uint64, value uint64) {
	w.mustOwn(l)
	w.Probe.Modify64(probe.Variable, probe.Exchange, probe.Whole, variable, value)
}

func (w *LockWorker) mustOwn(l *lwlock.Lock) {
	if mode, _ := w.Holds(l); mode != lwlock.Exclusive {
		panic("lwlock: only the exclusive holder may set a lock's variable")
	}
}

type self = Self

type LockWorker struct {
	_    noCopy
	node lock.Node
	// Other workers write the node, so it keeps clear of the private lines.
	_ [128 - unsafe.Sizeof(lock.Node{})]byte
	self
	threeState, wakeOnce      bool
	sharedByAdd, quietRefusal bool
	postgres18                bool
	conditional               bool // within ConditionalAcquire
	version                   lock.Version
	layout                    lock.Layout
	spinBeforeQueue           int
	holding                   uint
	held                      [lwlock.MaxHeld]heldLock
}

func (w *LockWorker) Init(c lwlock.Config) {
	w.node = lock.Node{ID: c.ID}
	w.node.Semaphore.Init(c.Kernel)
	w.version = lock.VersionOf(c.Postgres18, c.PostgresMaster)
	w.layout, w.postgres18 = w.version.Layout(), w.version >= lock.Postgres18
	Init(&w.self, c.Kernel, c.AddByStrategy, c.SleepOnList, c.SpinsPerDelay, w.layout.Locked)
	w.threeState, w.wakeOnce = c.ThreeStateDequeue || w.postgres18, c.WakeOnce
	w.sharedByAdd, w.quietRefusal, w.spinBeforeQueue = c.SharedByAdd, c.QuietRefusal, c.SpinBeforeQueue
	w.conditional, w.holding = false, 0
}

func (w *LockWorker) Holding() int { return int(w.holding) }

func (w *LockWorker) Holds(l *lwlock.Lock) (mode lwlock.Mode, held bool) {
	for _, h := range w.held[:w.holding] {
		if h.lock == l {
			return h.mode(), true
		}
	}
	return lwlock.Shared, false
}

func (w *LockWorker) Park() { w.Probe.Take(probe.Sleep, &w.node.Semaphore) }

func (w *LockWorker) Unpark(other *LockWorker) {
	w.Probe.Post(probe.Wake, &other.node.Semaphore)
}

func (w *LockWorker) BlendSpins(average int) int {
	return (15*average + SpinsPerDelay(&w.self)) / 16
}

func bitsOfMode(m lwlock.Mode, layout *lock.Layout) (unit, conflicts uint32) {
	if m == lwlock.Exclusive {
		return layout.Exclusive, layout.LockMask
	}
	return 1, layout.Exclusive
}

type heldLock struct {
	lock *lwlock.Lock
	unit uint32
}

func wordOfLock(l *lwlock.Lock) *uint32 { return (*uint32)(unsafe.Pointer(l)) }

func (h heldLock) mode() lwlock.Mode { return h.unit != 1 }

func mustWake(layout *lock.Layout, state uint32) bool {
	return state&layout.HasWaiters != 0 && state&(layout.WakeFlag|layout.LockMask) == layout.ReleaseOK
}

func wantOfMode(m lwlock.Mode) lock.Want {
	if m == lwlock.Exclusive {
		return lock.WantExclusive
	}
	return lock.WantShared
}

func listOfLock(l *lwlock.Lock) *lock.List { return (*lock.List)(unsafe.Pointer(l)) }

func addressOfSpinlock(s *lwlock.Spinlock) *uint32 { return (*uint32)(unsafe.Pointer(s)) }

type mirrorSplit struct {
	own *lwlock.Lock
	all []*lwlock.Lock
}

type noCopy struct{}
