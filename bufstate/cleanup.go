package bufstate

import "errors"

// ErrCleanupWaiter means that another worker already waits for a buffer's
// cleanup lock. Each would wait for the other's pin.
var ErrCleanupWaiter = errors.New("bufstate: another worker is waiting for this cleanup lock")

// LockForCleanup takes b's content lock exclusively at a moment when no other
// worker has b pinned, sleeping until then. Release it as any content lock.
// It panics unless w has exactly one pin on b.
//
//probe:site CleanupSignal
func (w *Worker[S]) LockForCleanup(b *Buffer) error {
	if pin := w.pinOf(b); pin == nil || pin.count != 1 {
		panic("bufstate: a cleanup lock needs exactly one pin")
	}
	for {
		w.Lock(b, Exclusive)
		state := w.LockHeader(b)
		if state.Pins() == 1 {
			w.UnlockHeader(b, state)
			return nil
		}
		if state&PinCountWaiter != 0 {
			w.UnlockHeader(b, state)
			w.Unlock(b)
			return ErrCleanupWaiter
		}
		//probe:touch HeaderField &w.pool.table[b.index].waiter
		w.pool.table[b.index].waiter = &w.signal
		if w.combined { //bug:CleanupWithoutRecount if false
			if state = w.flagAndRecount(b); state.Pins() == 1 {
				w.UnlockHeader(b, state&^PinCountWaiter)
				return nil
			}
		}
		w.UnlockHeader(b, state|PinCountWaiter)
		w.Unlock(b)

		w.signal.Take() //probe:before $.CleanupWaits++

		// The signal may have been an old one, in which case the flag is still ours.
		state = w.LockHeader(b)
		//probe:touch HeaderField &w.pool.table[b.index].waiter
		if w.pool.table[b.index].waiter == &w.signal {
			state &^= PinCountWaiter
		}
		w.UnlockHeader(b, state)
	}
}

// ConditionalLockForCleanup is [Worker.LockForCleanup] that gives up instead of
// waiting, or if w has several pins on b. It panics if w has none.
func (w *Worker[S]) ConditionalLockForCleanup(b *Buffer) bool {
	if w.mustPin(b).count > 1 || !w.conditionalLock(b, Exclusive) {
		return false
	}
	state := w.LockHeader(b)
	w.UnlockHeader(b, state)
	if state.Pins() != 1 {
		w.Unlock(b)
		return false
	}
	return true
}

// signalWaiter wakes the cleanup waiter if its pin is the only one left.
//
//probe:site CleanupSignal
func (w *Worker[S]) signalWaiter(b *Buffer) {
	state := w.LockHeader(b)
	//bug:SignalAtZero if state&PinCountWaiter == 0 || state.Pins() != 0
	if state&PinCountWaiter == 0 || state.Pins() != 1 {
		w.UnlockHeader(b, state)
		return
	}
	//probe:touch HeaderField &w.pool.table[b.index].waiter
	waiter := w.pool.table[b.index].waiter
	w.UnlockHeader(b, state&^PinCountWaiter)
	waiter.Post()
}
