package lwlock

import (
	"sync/atomic"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/cpu"
	"github.com/atomstress/atomstress/internal/lock"
)

// enqueue is LWLockQueueSelf.
//
//probe:site EnqueueFlag
func (w *Worker[S]) enqueue(l *Lock, want lock.Want) {
	if w.node.Waiting != lock.NotWaiting { //probe:guarded
		panic("lwlock: a worker queued while it was already waiting; each goroutine needs its own")
	}
	lock.LockList[S](&w.self, l.word())
	flags := w.layout.HasWaiters //bug:NoHasWaiters after flags = 0
	if !l.list().Used {          //probe:guarded
		l.list().Used, l.list().Version = true, w.version
		flags |= w.layout.ReleaseOK
	}
	atomics.Or[S](l.word(), flags)
	// Nobody else looks at the node until the list is unlocked.
	w.node.Waiting, w.node.Want = lock.Queued, want //probe:touch ListEdit l
	if want == lock.WantFree {
		l.list().PushHead(&w.node)
	} else {
		l.list().PushTail(&w.node)
	}
	lock.UnlockList[S](&w.self, l.word()) //probe:before $.Enqueued(l.list())
}

// dequeueSelf is LWLockDequeueSelf. It undoes an enqueue that turned out to be needless.
//
//probe:site DequeueFlag
func (w *Worker[S]) dequeueSelf(l *Lock) {
	lock.LockList[S](&w.self, l.word())
	var listed bool //probe:touch ListEdit l
	if w.threeState {
		listed = atomic.LoadUint32(&w.node.Waiting) == lock.Queued //probe:site WaitingFlag
	} else {
		listed = l.list().Contains(&w.node)
	}
	if listed {
		l.list().Remove(&w.node) //probe:after l.list().Length--
	}
	if l.list().Head == nil && atomic.LoadUint32(l.word())&w.layout.HasWaiters != 0 {
		atomics.And[S](l.word(), ^w.layout.HasWaiters)
	}
	lock.UnlockList[S](&w.self, l.word())
	if listed {
		cpu.Store32(&w.node.Waiting, lock.NotWaiting) //probe:site WaitingFlag
		return
	}
	// A waker has taken us. It counts on us to allow wakeups again, and owes us a post.
	//probe:site DequeueReleaseOK
	w.allowWakeups(l)   //bug:NoReleaseOKWhenTaken skip
	w.repost(w.sleep()) //bug:NoSleepWhenTaken skip
}

// allowWakeups sets RELEASE_OK, or in master clears WAKE_IN_PROGRESS.
//
//probe:site caller
func (w *Worker[S]) allowWakeups(l *Lock) {
	if w.layout.ReleaseOK != 0 {
		atomics.Or[S](l.word(), w.layout.WakeFlag)
	} else {
		atomics.And[S](l.word(), ^w.layout.WakeFlag)
	}
}

// sleep waits for a waker's post, and returns how many others it absorbed.
//
//probe:site WaitingFlag
func (w *Worker[S]) sleep() (extras int) {
	for {
		w.Park()
		if atomic.LoadUint32(&w.node.Waiting) == lock.NotWaiting {
			return extras
		}
		extras++
	}
}

func (w *Worker[S]) repost(extras int) {
	for range extras {
		w.Unpark(w)
	}
}
