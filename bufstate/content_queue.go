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
func (w *Worker[S]) await(b *Buffer, mode Mode) {
	extras := 0
	for {
		w.enqueue(b, mode)
		if w.attempt(b, mode) {
			extras += w.dequeueSelf(b)
			break
		}
		extras += w.sleep()
		atomics.And[S, uint64](b.wide(), ^lock.BufWakeInProgress)
		if w.attempt(b, mode) {
			break
		}
	}
	for range extras {
		w.locks.Unpark(w.locks)
	}
}

// enqueue is BufferLockQueueSelf.
func (w *Worker[S]) enqueue(b *Buffer, mode Mode) {
	node := w.node()
	w.lockWide(b)
	atomics.Or[S, uint64](b.wide(), lock.BufHasWaiters)
	node.Waiting, node.Want = lock.Queued, modes[mode].want
	b.list().PushTail(node)
	w.subtract(b, uint64(Locked))
}

// dequeueSelf is BufferLockDequeueSelf. It returns what sleep does.
func (w *Worker[S]) dequeueSelf(b *Buffer) (extras int) {
	node := w.node()
	w.lockWide(b)
	listed := atomic.LoadUint32(&node.Waiting) == lock.Queued
	if listed {
		b.list().Remove(node)
	}
	if b.list().Head == nil && atomics.Load[S, uint64](b.wide())&lock.BufHasWaiters != 0 {
		atomics.And[S, uint64](b.wide(), ^lock.BufHasWaiters)
	}
	w.subtract(b, uint64(Locked))
	if listed {
		cpu.Store32(&node.Waiting, lock.NotWaiting)
		return 0
	}
	atomics.And[S, uint64](b.wide(), ^lock.BufWakeInProgress)
	return w.sleep()
}

// sleep waits for a waker's post, and returns how many others it absorbed.
func (w *Worker[S]) sleep() (extras int) {
	for w.locks.Park(); atomic.LoadUint32(&w.node().Waiting) != lock.NotWaiting; w.locks.Park() {
		extras++
	}
	return extras
}

// wakeup is BufferLockWakeup, after a release that left the given word. It wakes
// those who could hold the lock together, and beside any readers who remain.
func (w *Worker[S]) wakeup(b *Buffer, left uint64) {
	var taken lock.Batch
	exclusive, shareExclusive := left&lock.BufLockMask == 0, true
	w.lockWide(b)
	for next := b.list().Head; next != nil; {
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
	for old := atomics.Load[S, uint64](b.wide()); ; {
		seen := atomics.CompareExchange[S, uint64](b.wide(), old, old&^unset|set)
		if seen == old {
			break
		}
		old = seen
	}
	lock.Wake[S](w.self, taken)
}
