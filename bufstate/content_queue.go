package bufstate

import (
	"sync/atomic"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/cpu"
	"github.com/atomstress/atomstress/internal/lock"
)

// The wait list of a 64-bit word follows package lwlock's, and shares its nodes.
// The header lock stands for the list's bit, and WAKE_IN_PROGRESS for the absence
// of RELEASE_OK.

// node relies on lwlock's assertion that a worker's comes first.
func (w *Worker[S]) node() *lock.Node { return (*lock.Node)(unsafe.Pointer(w.locks)) }

// await is the loop of BufferLockAcquire, entered after the first refusal.
//
//probe:site ContentFlag
func (w *Worker[S]) await(b *Buffer, mode Mode) {
	extras := 0
	for {
		w.enqueue(b, mode)
		if w.attempt(b, mode) {
			extras += w.dequeueSelf(b)
			break
		}
		extras += w.sleep()
		atomics.And[S](b.wide(), ^lock.BufWakeInProgress) //bug:WakeStaysInProgress skip
		if w.attempt(b, mode) {
			break
		}
	}
	for range extras {
		w.locks.Unpark(w.locks)
	}
}

// enqueue is BufferLockQueueSelf.
//
//probe:site ContentFlag
func (w *Worker[S]) enqueue(b *Buffer, mode Mode) {
	node := w.node()
	w.lockWide(b) //probe:site ContentListLock
	atomics.Or[S](b.wide(), lock.BufHasWaiters)
	node.Waiting, node.Want = lock.Queued, modes[mode].want //probe:touch ListEdit b.list()
	b.list().PushTail(node)
	w.subtract(b, uint64(Locked)) //probe:site ContentListUnlock
}

// dequeueSelf is BufferLockDequeueSelf. It returns what sleep does.
//
//probe:site ContentFlag
func (w *Worker[S]) dequeueSelf(b *Buffer) (extras int) {
	node := w.node()
	w.lockWide(b) //probe:site ContentListLock
	//probe:touch ListEdit b.list()
	listed := atomic.LoadUint32(&node.Waiting) == lock.Queued //probe:site WaitingFlag
	if listed {
		b.list().Remove(node)
	}
	if b.list().Head == nil && atomics.Load[S](b.wide())&lock.BufHasWaiters != 0 { //probe:site Recheck
		atomics.And[S](b.wide(), ^lock.BufHasWaiters) //probe:site ContentFlag
	}
	w.subtract(b, uint64(Locked)) //probe:site ContentListUnlock
	if listed {
		cpu.Store32(&node.Waiting, lock.NotWaiting) //probe:site WaitingFlag
		return 0
	}
	atomics.And[S](b.wide(), ^lock.BufWakeInProgress)
	return w.sleep()
}

// sleep waits for a waker's post, and returns how many others it absorbed.
//
//probe:site WaitingFlag
func (w *Worker[S]) sleep() (extras int) {
	for w.locks.Park(); atomic.LoadUint32(&w.node().Waiting) != lock.NotWaiting; w.locks.Park() {
		extras++
	}
	return extras
}

// wakeup is BufferLockWakeup, after a release that left the given word. It wakes
// those who could hold the lock together, and beside any readers who remain.
//
//probe:site ContentWakeup
func (w *Worker[S]) wakeup(b *Buffer, left uint64) {
	var taken lock.Batch
	exclusive, shareExclusive := left&lock.BufLockMask == 0, true
	w.lockWide(b)                             //probe:site ContentListLock
	for next := b.list().Head; next != nil; { //probe:touch ListEdit b.list()
		n := next
		next = n.Next
		if n.Want == lock.WantExclusive && !exclusive || n.Want == lock.WantShareExclusive && !shareExclusive {
			continue
		}
		lock.Take[S](w.self, b.list(), n, &taken, true)
		if n.Want == lock.WantExclusive {
			break
		}
		exclusive, shareExclusive = false, shareExclusive && n.Want == lock.WantShared
	}

	set, unset := uint64(0), uint64(Locked)|lock.BufWakeInProgress
	if taken.First != nil {
		set = lock.BufWakeInProgress
	}
	if b.list().Head == nil {
		unset |= lock.BufHasWaiters
	}
	for old := atomics.Load[S](b.wide()); ; {
		seen := atomics.CompareExchange[S](b.wide(), old, old&^unset|set)
		if seen == old {
			break
		}
		old = seen
	}
	lock.Wake[S](w.self, taken)
}
