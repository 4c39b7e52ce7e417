package bufstate

import (
	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/cpu"
	"github.com/atomstress/atomstress/internal/lock"
)

// Mode is a way of holding a content lock.
type Mode uint8

const (
	unlocked Mode = iota
	// Shared is for reading the page.
	Shared
	// ShareExclusive admits readers, but no second holder of its own kind. It is for
	// hints and writing out. Only a combined pool tells it from Shared.
	ShareExclusive
	// Exclusive is for changing the page.
	Exclusive
)

// modes has what a holder adds to a 64-bit word, and the bits that refuse it.
var modes = [...]struct {
	unit, conflicts uint64
	want            lock.Want
}{
	Shared:         {lock.BufShared, lock.BufExclusive, lock.WantShared},
	ShareExclusive: {lock.BufShareExclusive, lock.BufExclusive | lock.BufShareExclusive, lock.WantShareExclusive},
	Exclusive:      {lock.BufExclusive, lock.BufLockMask, lock.WantExclusive},
}

// Lock takes the content lock of b, in either kind of pool. The worker must have
// b pinned, and must not hold that lock already.
func (w *Worker[S]) Lock(b *Buffer, mode Mode) {
	if !w.combined {
		w.locks.Acquire(b.content(), mode == Exclusive)
		return
	}
	pin := w.mustPin(b)
	if pin.held != unlocked {
		panic("bufstate: this worker already holds the buffer's content lock")
	}
	if pin.held = mode; !w.attempt(b, mode) {
		w.await(b, mode)
	}
}

// conditionalLock is [Worker.Lock] if that needs no waiting, and reports whether it was.
func (w *Worker[S]) conditionalLock(b *Buffer, mode Mode) bool {
	if !w.combined {
		return w.locks.ConditionalAcquire(b.content(), mode == Exclusive)
	}
	pin := w.mustPin(b)
	if pin.held != unlocked || !w.attempt(b, mode) {
		return false
	}
	pin.held = mode
	return true
}

// attempt is BufferLockAttempt. It pays no heed to the header lock.
//
//probe:site ContentAttempt
func (w *Worker[S]) attempt(b *Buffer, mode Mode) bool {
	//bug:AttemptIgnoresShareExclusive after conflicts &^= lock.BufShareExclusive
	unit, conflicts := modes[mode].unit, modes[mode].conflicts
	for old := atomics.Load[S](b.wide()); ; {
		available, new := old&conflicts == 0, old
		if available {
			new += unit
		}
		var seen uint64
		if lock.Emulated[S]() {
			seen = atomics.CompareExchange[S](b.wide(), old, new)
		} else {
			seen = cpu.CompareExchange64(b.wide(), old, new)
		}
		if seen == old {
			return available
		}
		old = seen
	}
}

// Upgrade makes w's content lock enough for a hint, if that needs no waiting, and
// reports whether it now is. It panics unless w holds the lock.
//
//probe:site ContentUpgrade
func (w *Worker[S]) Upgrade(b *Buffer) bool {
	if w.mustHold(b) != Shared {
		return true
	}
	//bug:UpgradeIgnoresShareExclusive if old&lock.BufExclusive == 0
	for old := atomics.Load[S](b.wide()); old&lock.BufShareExclusive == 0; {
		seen := atomics.CompareExchange[S](b.wide(), old, old-lock.BufShared+lock.BufShareExclusive)
		if seen == old {
			w.mustPin(b).held = ShareExclusive
			return true
		}
		old = seen
	}
	return false
}

// Unlock releases the content lock of b. It panics if w does not hold it.
//
//probe:site ContentRelease
func (w *Worker[S]) Unlock(b *Buffer) {
	if !w.combined {
		w.locks.Release(b.content())
		return
	}
	mode := w.mustPin(b).disown()
	if word := w.subtract(b, modes[mode].unit); needsWakeup(word, mode) {
		w.wakeup(b, word)
	}
}

// UnlockAndUnpin is [Worker.Unlock] and then [Worker.Unpin]. In a combined pool
// the two are one subtraction.
//
//probe:site ContentRelease
func (w *Worker[S]) UnlockAndUnpin(b *Buffer) {
	if !w.combined {
		w.locks.Release(b.content())
		w.Unpin(b)
		return
	}
	pin := w.mustPin(b)
	if pin.count > 1 {
		pin.count--
		w.Unlock(b)
		return
	}
	mode := pin.disown()
	w.forgetPin(pin)
	word := w.subtract(b, modes[mode].unit+uint64(pinUnit))
	if needsWakeup(word, mode) { //bug:UnlockAndUnpinWakesNobody if false
		w.wakeup(b, word)
	}
	if State(word)&PinCountWaiter != 0 { //bug:UnlockAndUnpinSignalsNobody if false
		w.signalWaiter(b)
	}
}

func (p *privatePin) disown() (mode Mode) {
	if p.held == unlocked {
		panic("bufstate: this worker does not hold the buffer's content lock")
	}
	mode, p.held = p.held, unlocked
	return mode
}

// needsWakeup is BufferLockProcessRelease's test of the word that a release left.
func needsWakeup(word uint64, released Mode) bool {
	return word&(lock.BufHasWaiters|lock.BufWakeInProgress) == lock.BufHasWaiters &&
		(word&lock.BufLockMask == 0 || released == ShareExclusive)
}

// mustHold returns the mode in which w holds the content lock. A shared LWLock
// allows all that ShareExclusive does.
func (w *Worker[S]) mustHold(b *Buffer) Mode {
	mode := w.mustPin(b).held
	if exclusive, held := w.locks.Holds(b.content()); bool(exclusive) {
		mode = Exclusive
	} else if held {
		mode = ShareExclusive
	}
	if mode == unlocked {
		panic("bufstate: this worker does not hold the buffer's content lock")
	}
	return mode
}
