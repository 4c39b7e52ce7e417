// Code generated from package bufstate by go generate ./internal/lock/twin; DO NOT EDIT.

package instrumented

import (
	"fmt"
	"github.com/atomstress/atomstress/bufstate"
	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/lwlock"
	"sync/atomic"
	"unsafe"
)

func (w *BufferWorker) BatchClock(n int) {
	if n < 1 || n > 1<<16 {
		panic("bufstate: a batch of the clock is from 1 to 65,536 buffers")
	}
	w.clockBatch = uint32(n)
}

func (w *BufferWorker) tickInBatch() *bufstate.Buffer {
	p := w.pool
	n := uint32(len((*mirrorPool)(unsafe.Pointer(p)).buffers))
	if w.claimed == w.claimEnd {
		w.claimEnd = Add(probe.ClockHand, w.self, &(*mirrorPool)(unsafe.Pointer(p)).hand, w.clockBatch)
		if w.claimed = w.claimEnd - w.clockBatch; w.claimEnd >= n {
			w.foldHand(n)
		}
	}
	w.claimed++
	return &(*mirrorPool)(unsafe.Pointer(p)).buffers[(w.claimed-1)%n]
}

func (w *BufferWorker) foldHand(n uint32) {
	if w.self.Probe.Mutation == probe.FoldByStore {
		p := w.pool
		w.locks.SpinLock(&(*mirrorPool)(unsafe.Pointer(p)).clockLock)
		for hand := w.self.Probe.Load(probe.ClockFold, &(*mirrorPool)(unsafe.Pointer(p)).hand); hand >= n; {
			seen := hand
			w.self.Probe.Store(probe.ClockFold, &(*mirrorPool)(unsafe.Pointer(p)).hand, hand%n)
			if seen == hand {
				(*mirrorPool)(unsafe.Pointer(p)).passes += hand / n
				break
			}
			hand = seen
		}
		w.locks.SpinUnlock(&(*mirrorPool)(unsafe.Pointer(p)).clockLock)
		return
	}
	p := w.pool
	w.locks.SpinLock(&(*mirrorPool)(unsafe.Pointer(p)).clockLock)
	for hand := w.self.Probe.Load(probe.ClockFold, &(*mirrorPool)(unsafe.Pointer(p)).hand); hand >= n; {
		seen := w.self.Probe.CAS(probe.ClockFold, &(*mirrorPool)(unsafe.Pointer(p)).hand, hand, hand%n)
		if seen == hand {
			(*mirrorPool)(unsafe.Pointer(p)).passes += hand / n
			break
		}
		hand = seen
	}
	w.locks.SpinUnlock(&(*mirrorPool)(unsafe.Pointer(p)).clockLock)
}

func (w *BufferWorker) LockForCleanup(b *bufstate.Buffer) error {
	if w.self.Probe.Mutation == probe.CleanupWithoutRecount {
		if pin := w.pinOf(b); pin == nil || pin.count != 1 {
			panic("bufstate: a cleanup lock needs exactly one pin")
		}
		for {
			w.Lock(b, bufstate.Exclusive)
			state := w.LockHeader(b)
			if state.Pins() == 1 {
				w.UnlockHeader(b, state)
				return nil
			}
			if state&bufstate.PinCountWaiter != 0 {
				w.UnlockHeader(b, state)
				w.Unlock(b)
				return bufstate.ErrCleanupWaiter
			}
			w.self.Probe.Touch(probe.HeaderField, unsafe.Pointer(&(*mirrorSlot)(unsafe.Pointer(&(*mirrorPool)(unsafe.Pointer(w.pool)).table[(*mirrorBuffer)(unsafe.Pointer(b)).index])).waiter))
			(*mirrorSlot)(unsafe.Pointer(&(*mirrorPool)(unsafe.Pointer(w.pool)).table[(*mirrorBuffer)(unsafe.Pointer(b)).index])).waiter = &w.signal
			if false {
				if state = w.flagAndRecount(b); state.Pins() == 1 {
					w.UnlockHeader(b, state&^bufstate.PinCountWaiter)
					return nil
				}
			}
			w.UnlockHeader(b, state|bufstate.PinCountWaiter)
			w.Unlock(b)

			w.self.Probe.CleanupWaits++
			w.self.Probe.Take(probe.CleanupSignal, &w.signal)

			// The signal may have been an old one, in which case the flag is still ours.
			state = w.LockHeader(b)
			w.self.Probe.Touch(probe.HeaderField, unsafe.Pointer(&(*mirrorSlot)(unsafe.Pointer(&(*mirrorPool)(unsafe.Pointer(w.pool)).table[(*mirrorBuffer)(unsafe.Pointer(b)).index])).waiter))
			if (*mirrorSlot)(unsafe.Pointer(&(*mirrorPool)(unsafe.Pointer(w.pool)).table[(*mirrorBuffer)(unsafe.Pointer(b)).index])).waiter == &w.signal {
				state &^= bufstate.PinCountWaiter
			}
			w.UnlockHeader(b, state)
		}
	}
	if pin := w.pinOf(b); pin == nil || pin.count != 1 {
		panic("bufstate: a cleanup lock needs exactly one pin")
	}
	for {
		w.Lock(b, bufstate.Exclusive)
		state := w.LockHeader(b)
		if state.Pins() == 1 {
			w.UnlockHeader(b, state)
			return nil
		}
		if state&bufstate.PinCountWaiter != 0 {
			w.UnlockHeader(b, state)
			w.Unlock(b)
			return bufstate.ErrCleanupWaiter
		}
		w.self.Probe.Touch(probe.HeaderField, unsafe.Pointer(&(*mirrorSlot)(unsafe.Pointer(&(*mirrorPool)(unsafe.Pointer(w.pool)).table[(*mirrorBuffer)(unsafe.Pointer(b)).index])).waiter))
		(*mirrorSlot)(unsafe.Pointer(&(*mirrorPool)(unsafe.Pointer(w.pool)).table[(*mirrorBuffer)(unsafe.Pointer(b)).index])).waiter = &w.signal
		if w.combined {
			if state = w.flagAndRecount(b); state.Pins() == 1 {
				w.UnlockHeader(b, state&^bufstate.PinCountWaiter)
				return nil
			}
		}
		w.UnlockHeader(b, state|bufstate.PinCountWaiter)
		w.Unlock(b)

		w.self.Probe.CleanupWaits++
		w.self.Probe.Take(probe.CleanupSignal, &w.signal)

		// The signal may have been an old one, in which case the flag is still ours.
		state = w.LockHeader(b)
		w.self.Probe.Touch(probe.HeaderField, unsafe.Pointer(&(*mirrorSlot)(unsafe.Pointer(&(*mirrorPool)(unsafe.Pointer(w.pool)).table[(*mirrorBuffer)(unsafe.Pointer(b)).index])).waiter))
		if (*mirrorSlot)(unsafe.Pointer(&(*mirrorPool)(unsafe.Pointer(w.pool)).table[(*mirrorBuffer)(unsafe.Pointer(b)).index])).waiter == &w.signal {
			state &^= bufstate.PinCountWaiter
		}
		w.UnlockHeader(b, state)
	}
}

func (w *BufferWorker) ConditionalLockForCleanup(b *bufstate.Buffer) bool {
	if w.mustPin(b).count > 1 || !w.ConditionalLock(b, bufstate.Exclusive) {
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

func (w *BufferWorker) signalWaiter(b *bufstate.Buffer) {
	if w.self.Probe.Mutation == probe.SignalAtZero {
		state := w.LockHeader(b)
		if state&bufstate.PinCountWaiter == 0 || state.Pins() != 0 {
			w.UnlockHeader(b, state)
			return
		}
		w.self.Probe.Touch(probe.HeaderField, unsafe.Pointer(&(*mirrorSlot)(unsafe.Pointer(&(*mirrorPool)(unsafe.Pointer(w.pool)).table[(*mirrorBuffer)(unsafe.Pointer(b)).index])).waiter))
		waiter := (*mirrorSlot)(unsafe.Pointer(&(*mirrorPool)(unsafe.Pointer(w.pool)).table[(*mirrorBuffer)(unsafe.Pointer(b)).index])).waiter
		w.UnlockHeader(b, state&^bufstate.PinCountWaiter)
		w.self.Probe.Post(probe.CleanupSignal, waiter)
		return
	}
	state := w.LockHeader(b)
	if state&bufstate.PinCountWaiter == 0 || state.Pins() != 1 {
		w.UnlockHeader(b, state)
		return
	}
	w.self.Probe.Touch(probe.HeaderField, unsafe.Pointer(&(*mirrorSlot)(unsafe.Pointer(&(*mirrorPool)(unsafe.Pointer(w.pool)).table[(*mirrorBuffer)(unsafe.Pointer(b)).index])).waiter))
	waiter := (*mirrorSlot)(unsafe.Pointer(&(*mirrorPool)(unsafe.Pointer(w.pool)).table[(*mirrorBuffer)(unsafe.Pointer(b)).index])).waiter
	w.UnlockHeader(b, state&^bufstate.PinCountWaiter)
	w.self.Probe.Post(probe.CleanupSignal, waiter)
}

func (w *BufferWorker) sweep() (*bufstate.Buffer, bufstate.State) {
	p := w.pool
	Add(probe.Allocations, w.self, &(*mirrorPool)(unsafe.Pointer(p)).allocations, 1)
	for b := w.popFree(); b != nil; b = w.popFree() {
		// The clock may have handed it out since the list ran dry for others.
		state := w.LockHeader(b)
		if state&(pinMask|usageMask) == 0 {
			w.UnlockHeader(b, state+pinUnit)
			return b, state
		}
		w.UnlockHeader(b, state)
	}
	for tries := len((*mirrorPool)(unsafe.Pointer(p)).buffers); tries > 0; {
		b := w.tick()
		var state bufstate.State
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
			tries = len((*mirrorPool)(unsafe.Pointer(p)).buffers)
		default:
			return b, state
		}
	}
	return nil, 0
}

func (w *BufferWorker) popFree() (b *bufstate.Buffer) {
	p := w.pool
	if w.combined || int(w.self.Probe.Load(probe.FreeList, &(*mirrorPool)(unsafe.Pointer(p)).nextFree)) == len((*mirrorPool)(unsafe.Pointer(p)).buffers) {
		return nil
	}
	w.locks.SpinLock(&(*mirrorPool)(unsafe.Pointer(p)).clockLock)
	if next := w.self.Probe.Load(probe.FreeList, &(*mirrorPool)(unsafe.Pointer(p)).nextFree); int(next) < len((*mirrorPool)(unsafe.Pointer(p)).buffers) {
		b = &(*mirrorPool)(unsafe.Pointer(p)).buffers[next]
		w.self.Probe.StorePlain(probe.FreeList, &(*mirrorPool)(unsafe.Pointer(p)).nextFree, next+1)
	}
	w.locks.SpinUnlock(&(*mirrorPool)(unsafe.Pointer(p)).clockLock)
	return b
}

func (w *BufferWorker) tick() *bufstate.Buffer {
	if w.clockBatch > 1 {
		return w.tickInBatch()
	}
	p := w.pool
	n := uint32(len((*mirrorPool)(unsafe.Pointer(p)).buffers))
	old := Add(probe.ClockHand, w.self, &(*mirrorPool)(unsafe.Pointer(p)).hand, 1) - 1
	if old != 0 && old%n == 0 {
		// The spinlock lets TakeActivity read the hand and the passes as a pair.
		for hand, folded := old+1, false; !folded; {
			w.locks.SpinLock(&(*mirrorPool)(unsafe.Pointer(p)).clockLock)
			seen := w.self.Probe.CAS(probe.ClockFold, &(*mirrorPool)(unsafe.Pointer(p)).hand, hand, hand%n)
			if folded = seen == hand; folded {
				(*mirrorPool)(unsafe.Pointer(p)).passes++
			}
			w.locks.SpinUnlock(&(*mirrorPool)(unsafe.Pointer(p)).clockLock)
			hand = seen
		}
	}
	return &(*mirrorPool)(unsafe.Pointer(p)).buffers[old%n]
}

func (w *BufferWorker) TakeActivity() (passes, allocations uint32) {
	p := w.pool
	w.locks.SpinLock(&(*mirrorPool)(unsafe.Pointer(p)).clockLock)
	passes = (*mirrorPool)(unsafe.Pointer(p)).passes + w.self.Probe.Load(probe.ClockHand, &(*mirrorPool)(unsafe.Pointer(p)).hand)/uint32(len((*mirrorPool)(unsafe.Pointer(p)).buffers))
	allocations = w.self.Probe.Modify(probe.Allocations, probe.Exchange, probe.Whole, &(*mirrorPool)(unsafe.Pointer(p)).allocations, 0)
	w.locks.SpinUnlock(&(*mirrorPool)(unsafe.Pointer(p)).clockLock)
	return passes, allocations
}

func (w *BufferWorker) lockWide(site probe.Site, b *bufstate.Buffer) uint64 {
	for {
		old := w.self.Probe.Modify64(site, probe.Or, probe.Whole, wideOfBuffer(b), uint64(bufstate.Locked))
		if bufstate.State(old)&bufstate.Locked == 0 {
			return old | uint64(bufstate.Locked)
		}
		w.awaitHeader(b)
	}
}

func (w *BufferWorker) awaitHeader(b *bufstate.Buffer) (word uint64) {
	var spin lock.Spin
	for word = uint64(bufstate.Locked); bufstate.State(word)&bufstate.Locked != 0; word = w.self.Probe.Load64(probe.WaitUnlocked, wideOfBuffer(b)) {
		w.self.Probe.SpinOn64(wideOfBuffer(b), uint32(bufstate.Locked))
		Delay(w.self, &spin)
	}
	Finish(w.self, &spin)
	return word
}

func (w *BufferWorker) unlockWide(b *bufstate.Buffer, state bufstate.State) {
	if w.self.Probe.Mutation == probe.HeaderUnlockStores {
		edit := uint64(state&^bufstate.Locked) - uint64(bufstate.State(w.header))
		if state|bufstate.Locked == bufstate.State(w.header) {
			w.self.Probe.Store64(probe.UnlockHeader, wideOfBuffer(b), w.header+edit)
			return
		}
		for old := w.header; ; {
			seen := w.self.Probe.CAS64(probe.UnlockHeader, wideOfBuffer(b), old, old+edit)
			if seen == old {
				break
			}
			old = seen
		}
		return
	}
	edit := uint64(state&^bufstate.Locked) - uint64(bufstate.State(w.header))
	if state|bufstate.Locked == bufstate.State(w.header) {
		w.subtract(probe.UnlockHeader, b, uint64(bufstate.Locked))
		return
	}
	for old := w.header; ; {
		seen := w.self.Probe.CAS64(probe.UnlockHeader, wideOfBuffer(b), old, old+edit)
		if seen == old {
			break
		}
		old = seen
	}
}

func (w *BufferWorker) subtract(site probe.Site, b *bufstate.Buffer, v uint64) uint64 {
	if AddsInHardware(w.self) {
		return w.self.Probe.Add64(site, wideOfBuffer(b), -v)
	}
	return w.self.Probe.Modify64(site, probe.Add, probe.Whole, wideOfBuffer(b), -v) - v
}

func (w *BufferWorker) updateWide(site probe.Site, b *bufstate.Buffer, c change) bufstate.State {
	if w.self.Probe.Mutation == probe.PinIgnoresHeader {
		for old := w.self.Probe.Load64(site, wideOfBuffer(b)); ; {
			if false {
				old = w.awaitHeader(b)
			}
			state := c.apply(bufstate.State(old))
			new := old>>32<<32 | uint64(state)
			var seen uint64
			if w.self.Probe.Emulated() {
				seen = w.self.Probe.CAS64(site, wideOfBuffer(b), old, new)
			} else {
				seen = w.self.Probe.CAS64(site, wideOfBuffer(b), old, new)
			}
			if seen == old {
				return state
			}
			old = seen
		}
	}
	for old := w.self.Probe.Load64(site, wideOfBuffer(b)); ; {
		if bufstate.State(old)&bufstate.Locked != 0 {
			old = w.awaitHeader(b)
		}
		state := c.apply(bufstate.State(old))
		new := old>>32<<32 | uint64(state)
		var seen uint64
		if w.self.Probe.Emulated() {
			seen = w.self.Probe.CAS64(site, wideOfBuffer(b), old, new)
		} else {
			seen = w.self.Probe.CAS64(site, wideOfBuffer(b), old, new)
		}
		if seen == old {
			return state
		}
		old = seen
	}
}

func (w *BufferWorker) look(site probe.Site, b *bufstate.Buffer) bufstate.State {
	if w.combined {
		return bufstate.State(w.self.Probe.Load64(site, wideOfBuffer(b)))
	}
	return bufstate.State(w.self.Probe.Load(site, wordOfBuffer(b)))
}

func (w *BufferWorker) ageWide(b *bufstate.Buffer) bufstate.State {
	for old := w.self.Probe.Load64(probe.ClockVisit, wideOfBuffer(b)); ; {
		found := bufstate.State(old)
		switch {
		case found.Pins() > 0:
			return found
		case found&bufstate.Locked != 0:
			old = w.awaitHeader(b)
			continue
		}
		seen := w.self.Probe.CAS64(probe.ClockVisit, wideOfBuffer(b), old, old>>32<<32|uint64(aged(found)))
		if seen == old {
			return found
		}
		old = seen
	}
}

func (w *BufferWorker) flagAndRecount(b *bufstate.Buffer) bufstate.State {
	w.self.Probe.Modify64(probe.CleanupFlag, probe.Or, probe.Ignored, wideOfBuffer(b), uint64(bufstate.PinCountWaiter))
	w.header = w.self.Probe.Load64(probe.Recheck, wideOfBuffer(b))
	return bufstate.State(w.header)
}

func (w *BufferWorker) Lock(b *bufstate.Buffer, mode bufstate.Mode) {
	if !w.combined {
		w.locks.Acquire(contentOfBuffer(b), mode == bufstate.Exclusive)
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

func (w *BufferWorker) ConditionalLock(b *bufstate.Buffer, mode bufstate.Mode) bool {
	if !w.combined {
		return w.locks.ConditionalAcquire(contentOfBuffer(b), mode == bufstate.Exclusive)
	}
	pin := w.mustPin(b)
	if pin.held != unlocked || !w.attempt(b, mode) {
		return false
	}
	pin.held = mode
	return true
}

func (w *BufferWorker) attempt(b *bufstate.Buffer, mode bufstate.Mode) bool {
	if w.self.Probe.Mutation == probe.AttemptIgnoresShareExclusive {
		unit, conflicts := modes[mode].unit, modes[mode].conflicts&^lock.BufShareExclusive
		for old := w.self.Probe.Load64(probe.ContentAttempt, wideOfBuffer(b)); ; {
			available, new := old&conflicts == 0, old
			if available {
				new += unit
			}
			var seen uint64
			if w.self.Probe.Emulated() {
				seen = w.self.Probe.CAS64(probe.ContentAttempt, wideOfBuffer(b), old, new)
			} else {
				seen = w.self.Probe.CAS64(probe.ContentAttempt, wideOfBuffer(b), old, new)
			}
			if seen == old {
				return available
			}
			old = seen
		}
	}
	unit, conflicts := modes[mode].unit, modes[mode].conflicts
	for old := w.self.Probe.Load64(probe.ContentAttempt, wideOfBuffer(b)); ; {
		available, new := old&conflicts == 0, old
		if available {
			new += unit
		}
		var seen uint64
		if w.self.Probe.Emulated() {
			seen = w.self.Probe.CAS64(probe.ContentAttempt, wideOfBuffer(b), old, new)
		} else {
			seen = w.self.Probe.CAS64(probe.ContentAttempt, wideOfBuffer(b), old, new)
		}
		if seen == old {
			return available
		}
		old = seen
	}
}

func (w *BufferWorker) Upgrade(b *bufstate.Buffer) bool {
	if w.self.Probe.Mutation == probe.UpgradeIgnoresShareExclusive {
		if w.mustHold(b) != bufstate.Shared {
			return true
		}
		for old := w.self.Probe.Load64(probe.ContentUpgrade, wideOfBuffer(b)); old&lock.BufExclusive == 0; {
			seen := w.self.Probe.CAS64(probe.ContentUpgrade, wideOfBuffer(b), old, old-lock.BufShared+lock.BufShareExclusive)
			if seen == old {
				w.mustPin(b).held = bufstate.ShareExclusive
				return true
			}
			old = seen
		}
		return false
	}
	if w.mustHold(b) != bufstate.Shared {
		return true
	}
	for old := w.self.Probe.Load64(probe.ContentUpgrade, wideOfBuffer(b)); old&lock.BufShareExclusive == 0; {
		seen := w.self.Probe.CAS64(probe.ContentUpgrade, wideOfBuffer(b), old, old-lock.BufShared+lock.BufShareExclusive)
		if seen == old {
			w.mustPin(b).held = bufstate.ShareExclusive
			return true
		}
		old = seen
	}
	return false
}

func (w *BufferWorker) Unlock(b *bufstate.Buffer) {
	if !w.combined {
		w.locks.Release(contentOfBuffer(b))
		return
	}
	mode := w.mustPin(b).disown()
	if word := w.subtract(probe.ContentRelease, b, modes[mode].unit); needsWakeup(word, mode) {
		w.wakeup(b, word)
	}
}

func (w *BufferWorker) UnlockAndUnpin(b *bufstate.Buffer) {
	if w.self.Probe.Mutation == probe.UnlockAndUnpinSignalsNobody {
		if !w.combined {
			w.locks.Release(contentOfBuffer(b))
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
		word := w.subtract(probe.ContentRelease, b, modes[mode].unit+uint64(pinUnit))
		if needsWakeup(word, mode) {
			w.wakeup(b, word)
		}
		if false {
			w.signalWaiter(b)
		}
		return
	}
	if w.self.Probe.Mutation == probe.UnlockAndUnpinWakesNobody {
		if !w.combined {
			w.locks.Release(contentOfBuffer(b))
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
		word := w.subtract(probe.ContentRelease, b, modes[mode].unit+uint64(pinUnit))
		if false {
			w.wakeup(b, word)
		}
		if bufstate.State(word)&bufstate.PinCountWaiter != 0 {
			w.signalWaiter(b)
		}
		return
	}
	if !w.combined {
		w.locks.Release(contentOfBuffer(b))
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
	word := w.subtract(probe.ContentRelease, b, modes[mode].unit+uint64(pinUnit))
	if needsWakeup(word, mode) {
		w.wakeup(b, word)
	}
	if bufstate.State(word)&bufstate.PinCountWaiter != 0 {
		w.signalWaiter(b)
	}
}

func (w *BufferWorker) mustHold(b *bufstate.Buffer) bufstate.Mode {
	mode := w.mustPin(b).held
	if exclusive, held := w.locks.Holds(contentOfBuffer(b)); bool(exclusive) {
		mode = bufstate.Exclusive
	} else if held {
		mode = bufstate.ShareExclusive
	}
	if mode == unlocked {
		panic("bufstate: this worker does not hold the buffer's content lock")
	}
	return mode
}

func (w *BufferWorker) node() *lock.Node { return (*lock.Node)(unsafe.Pointer(w.locks)) }

func (w *BufferWorker) await(b *bufstate.Buffer, mode bufstate.Mode) {
	if w.self.Probe.Mutation == probe.WakeStaysInProgress {
		extras := 0
		for {
			w.enqueue(b, mode)
			if w.attempt(b, mode) {
				extras += w.dequeueSelf(b)
				break
			}
			extras += w.sleep()

			if w.attempt(b, mode) {
				break
			}
		}
		for range extras {
			w.locks.Unpark(w.locks)
		}
		return
	}
	extras := 0
	for {
		w.enqueue(b, mode)
		if w.attempt(b, mode) {
			extras += w.dequeueSelf(b)
			break
		}
		extras += w.sleep()
		w.self.Probe.Modify64(probe.ContentFlag, probe.And, probe.Ignored, wideOfBuffer(b), ^lock.BufWakeInProgress)
		if w.attempt(b, mode) {
			break
		}
	}
	for range extras {
		w.locks.Unpark(w.locks)
	}
}

func (w *BufferWorker) enqueue(b *bufstate.Buffer, mode bufstate.Mode) {
	node := w.node()
	w.lockWide(probe.ContentListLock, b)
	w.self.Probe.Modify64(probe.ContentFlag, probe.Or, probe.Ignored, wideOfBuffer(b), lock.BufHasWaiters)
	w.self.Probe.Touch(probe.ListEdit, unsafe.Pointer(listOfBuffer(b)))
	node.Waiting, node.Want = lock.Queued, modes[mode].want
	listOfBuffer(b).PushTail(node)
	w.subtract(probe.ContentListUnlock, b, uint64(bufstate.Locked))
}

func (w *BufferWorker) dequeueSelf(b *bufstate.Buffer) (extras int) {
	node := w.node()
	w.lockWide(probe.ContentListLock, b)
	w.self.Probe.Touch(probe.ListEdit, unsafe.Pointer(listOfBuffer(b)))
	listed := w.self.Probe.Load(probe.WaitingFlag, &node.Waiting) == lock.Queued
	if listed {
		listOfBuffer(b).Remove(node)
	}
	if listOfBuffer(b).Head == nil && w.self.Probe.Load64(probe.Recheck, wideOfBuffer(b))&lock.BufHasWaiters != 0 {
		w.self.Probe.Modify64(probe.ContentFlag, probe.And, probe.Ignored, wideOfBuffer(b), ^lock.BufHasWaiters)
	}
	w.subtract(probe.ContentListUnlock, b, uint64(bufstate.Locked))
	if listed {
		w.self.Probe.StorePlain(probe.WaitingFlag, &node.Waiting, lock.NotWaiting)
		return 0
	}
	w.self.Probe.Modify64(probe.ContentFlag, probe.And, probe.Ignored, wideOfBuffer(b), ^lock.BufWakeInProgress)
	return w.sleep()
}

func (w *BufferWorker) sleep() (extras int) {
	for w.locks.Park(); w.self.Probe.Load(probe.WaitingFlag, &w.node().Waiting) != lock.NotWaiting; w.locks.Park() {
		extras++
	}
	return extras
}

func (w *BufferWorker) wakeup(b *bufstate.Buffer, left uint64) {
	var taken lock.Batch
	exclusive, shareExclusive := left&lock.BufLockMask == 0, true
	w.lockWide(probe.ContentListLock, b)
	w.self.Probe.Touch(probe.ListEdit, unsafe.Pointer(listOfBuffer(b)))
	for next := listOfBuffer(b).Head; next != nil; {
		n := next
		next = n.Next
		if n.Want == lock.WantExclusive && !exclusive || n.Want == lock.WantShareExclusive && !shareExclusive {
			continue
		}
		Take(w.self, listOfBuffer(b), n, &taken, true)
		if n.Want == lock.WantExclusive {
			break
		}
		exclusive, shareExclusive = false, shareExclusive && n.Want == lock.WantShared
	}

	set, unset := uint64(0), uint64(bufstate.Locked)|lock.BufWakeInProgress
	if taken.First != nil {
		set = lock.BufWakeInProgress
	}
	if listOfBuffer(b).Head == nil {
		unset |= lock.BufHasWaiters
	}
	for old := w.self.Probe.Load64(probe.ContentWakeup, wideOfBuffer(b)); ; {
		seen := w.self.Probe.CAS64(probe.ContentWakeup, wideOfBuffer(b), old, old&^unset|set)
		if seen == old {
			break
		}
		old = seen
	}
	Wake(w.self, taken)
}

func (w *BufferWorker) MarkDirty(b *bufstate.Buffer) {
	if w.mustHold(b) != bufstate.Exclusive {
		panic("bufstate: MarkDirty needs the content lock exclusively")
	}
	if w.combined {
		w.updateWide(probe.MarkDirty, b, change{set: dirtied})
	} else {
		w.update(probe.MarkDirty, b, change{set: dirtied})
	}
}

func (w *BufferWorker) MarkDirtyHint(b *bufstate.Buffer) {
	w.mustExcludeHints(b)
	if w.look(probe.CheckDirty, b)&dirtied != dirtied {
		w.UnlockHeader(b, w.LockHeader(b)|dirtied)
	}
}

func (w *BufferWorker) WriteOut(b *bufstate.Buffer) error {
	w.mustExcludeHints(b)
	if !w.startIO(b, bufstate.Dirty, bufstate.Dirty) {
		return nil
	}
	// In a combined pool, nothing can change the page while it is written.
	if !w.combined {
		w.UnlockHeader(b, w.LockHeader(b)&^bufstate.JustDirtied)
	}
	if storage := (*mirrorPool)(unsafe.Pointer(w.pool)).storage; storage != nil {
		if err := storage.WritePage(b); err != nil {
			w.endIO(b, w.LockHeader(b), bufstate.IOError)
			return fmt.Errorf("writing page %d: %w", (*mirrorBuffer)(unsafe.Pointer(b)).page, err)
		}
	}
	state := w.LockHeader(b)
	if w.combined || state&bufstate.JustDirtied == 0 {
		state &^= bufstate.Dirty | bufstate.CheckpointNeeded
	}
	w.endIO(b, state, 0)
	return nil
}

func (w *BufferWorker) readIn(b *bufstate.Buffer) error {
	if !w.startIO(b, bufstate.Valid, 0) {
		return nil
	}
	if storage := (*mirrorPool)(unsafe.Pointer(w.pool)).storage; storage != nil {
		if err := storage.ReadPage(b); err != nil {
			w.endIO(b, w.LockHeader(b), bufstate.IOError)
			return fmt.Errorf("reading page %d: %w", (*mirrorBuffer)(unsafe.Pointer(b)).page, err)
		}
	}
	w.endIO(b, w.LockHeader(b), bufstate.Valid)
	return nil
}

func (w *BufferWorker) startIO(b *bufstate.Buffer, flag, needed bufstate.State) bool {
	w.locks.Acquire(&(*mirrorBuffer)(unsafe.Pointer(b)).io, lwlock.Exclusive)
	state := w.LockHeader(b)
	if state&flag != needed {
		w.UnlockHeader(b, state)
		w.locks.Release(&(*mirrorBuffer)(unsafe.Pointer(b)).io)
		return false
	}
	w.UnlockHeader(b, state|bufstate.IOInProgress)
	return true
}

func (w *BufferWorker) endIO(b *bufstate.Buffer, state, outcome bufstate.State) {
	w.UnlockHeader(b, state&^(bufstate.IOInProgress|bufstate.IOError)|outcome)
	w.locks.Release(&(*mirrorBuffer)(unsafe.Pointer(b)).io)
}

func (w *BufferWorker) mustPin(b *bufstate.Buffer) *privatePin {
	pin := w.pinOf(b)
	if pin == nil {
		panic("bufstate: this worker has not pinned the buffer")
	}
	return pin
}

func (w *BufferWorker) mustExcludeHints(b *bufstate.Buffer) {
	if w.mustHold(b) == bufstate.Shared {
		panic("bufstate: in a combined pool, hints and writing out need the content lock share-exclusive")
	}
}

func (w *BufferWorker) Read(page bufstate.Page) (*bufstate.Buffer, error) {
	w.needRoom()
	partition := &(*mirrorPool)(unsafe.Pointer(w.pool)).partitions[partitionOfPool(w.pool, page)].lock
	w.locks.Acquire(partition, lwlock.Shared)
	w.self.Probe.Touch(probe.Mapping, unsafe.Pointer(w.pool))
	b := lookupOfPool(w.pool, page)
	valid := b != nil && w.Pin(b)
	w.locks.Release(partition)
	w.self.Probe.ReadPage(b != nil)
	if valid {
		return b, nil
	}
	for b == nil {
		victim, state, err := w.cleanVictim()
		if err != nil {
			return nil, err
		}
		b = w.assign(victim, state, page)
	}
	if err := w.readIn(b); err != nil {
		w.Unpin(b)
		return nil, err
	}
	return b, nil
}

func (w *BufferWorker) cleanVictim() (*bufstate.Buffer, bufstate.State, error) {
	for {
		b, state := w.sweep()
		if b == nil {
			return nil, 0, bufstate.ErrAllPinned
		}
		w.recordPin(b)
		if state&bufstate.Dirty == 0 {
			return b, state, nil
		}
		// Waiting could deadlock: the holder may want a lock that our caller has.
		if !w.ConditionalLock(b, bufstate.ShareExclusive) {
			w.Unpin(b)
			continue
		}
		err := w.WriteOut(b)
		w.Unlock(b)
		if err != nil {
			w.Unpin(b)
			return nil, 0, err
		}
		return b, state, nil
	}
}

func (w *BufferWorker) assign(victim *bufstate.Buffer, found bufstate.State, page bufstate.Page) *bufstate.Buffer {
	p := w.pool
	mapped, oldPage := found&bufstate.TagValid != 0, (*mirrorBuffer)(unsafe.Pointer(victim)).page
	low := partitionOfPool(p, page)
	high := low
	if mapped {
		old := partitionOfPool(p, oldPage)
		low, high = min(low, old), max(high, old)
	}
	w.locks.Acquire(&(*mirrorPool)(unsafe.Pointer(p)).partitions[low].lock, lwlock.Exclusive)
	if high != low {
		w.locks.Acquire(&(*mirrorPool)(unsafe.Pointer(p)).partitions[high].lock, lwlock.Exclusive)
	}
	w.self.Probe.Touch(probe.Mapping, unsafe.Pointer(p))
	b := lookupOfPool(p, page)
	if b != nil {
		w.Unpin(victim)
		w.Pin(b)
	} else if w.retag(victim, page) {
		w.self.Probe.Touch(probe.Mapping, unsafe.Pointer(p))
		if mapped {
			removeOfPool(p, victim, oldPage)
		}
		insertOfPool(p, victim)
		b = victim
	}
	if high != low {
		w.locks.Release(&(*mirrorPool)(unsafe.Pointer(p)).partitions[high].lock)
	}
	w.locks.Release(&(*mirrorPool)(unsafe.Pointer(p)).partitions[low].lock)
	if b == nil {
		w.Unpin(victim)
	}
	return b
}

func (w *BufferWorker) retag(b *bufstate.Buffer, page bufstate.Page) bool {
	state := w.LockHeader(b)
	unused := state.Pins() == 1 && state&bufstate.Dirty == 0
	if unused {
		w.self.Probe.Touch(probe.HeaderField, unsafe.Pointer(&(*mirrorBuffer)(unsafe.Pointer(b)).page))
		(*mirrorBuffer)(unsafe.Pointer(b)).page = page
		state = bufstate.TagValid | usageUnit | pinUnit
	}
	w.UnlockHeader(b, state)
	return unused
}

type BufferWorker struct {
	// signal is apart from the locks' semaphore, as PostgreSQL's latch is.
	signal lock.Semaphore
	pool   *bufstate.Pool
	locks  *LockWorker
	self   *Self
	// The clock positions from claimed to claimEnd are this worker's to visit.
	clockBatch, claimed, claimEnd uint32
	// header is the 64-bit word as w last saw it under the header lock.
	header   uint64
	combined bool
	pinned   int
	pins     [bufstate.MaxPinned]privatePin
}

func (w *BufferWorker) Init(pool *bufstate.Pool, locks *LockWorker) {
	w.pool, w.locks, w.self, w.pinned = pool, locks, Of(locks), 0
	w.combined = pool != nil && (*mirrorPool)(unsafe.Pointer(pool)).combined
	w.clockBatch, w.claimed, w.claimEnd = 1, 0, 0
	w.signal.Init(Kernel(w.self))
}

func (w *BufferWorker) Pinned() int { return w.pinned }

func (w *BufferWorker) pinOf(b *bufstate.Buffer) *privatePin {
	for i := w.pinned - 1; i >= 0; i-- {
		if w.pins[i].buffer == b {
			return &w.pins[i]
		}
	}
	return nil
}

func (w *BufferWorker) needRoom() {
	if w.pinned == bufstate.MaxPinned {
		panic("bufstate: a worker may pin at most 64 buffers")
	}
}

func (w *BufferWorker) recordPin(b *bufstate.Buffer) {
	w.pins[w.pinned] = privatePin{buffer: b, count: 1}
	w.pinned++
}

func (w *BufferWorker) forgetPin(pin *privatePin) {
	w.pinned--
	*pin = w.pins[w.pinned]
}

func (w *BufferWorker) LockHeader(b *bufstate.Buffer) bufstate.State {
	if w.combined {
		w.header = w.lockWide(probe.LockHeader, b)
		return bufstate.State(w.header)
	}
	var spin lock.Spin
	for {
		old := bufstate.State(w.self.Probe.Modify(probe.LockHeader, probe.Or, probe.Whole, wordOfBuffer(b), uint32(bufstate.Locked)))
		if old&bufstate.Locked == 0 {
			Finish(w.self, &spin)
			return old | bufstate.Locked
		}
		w.self.Probe.SpinOn(wordOfBuffer(b), uint32(bufstate.Locked))
		Delay(w.self, &spin)
	}
}

func (w *BufferWorker) UnlockHeader(b *bufstate.Buffer, state bufstate.State) {
	if w.combined {
		w.unlockWide(b, state)
	} else if w.self.Probe.Emulated() {
		w.self.Probe.Store(probe.UnlockHeader, wordOfBuffer(b), uint32(state&^bufstate.Locked))
	} else {
		w.self.Probe.StorePlain(probe.UnlockHeader, wordOfBuffer(b), uint32(state&^bufstate.Locked))
	}
}

func (w *BufferWorker) update(site probe.Site, b *bufstate.Buffer, c change) bufstate.State {
	for old := w.self.Probe.Load(site, wordOfBuffer(b)); ; {
		if bufstate.State(old)&bufstate.Locked != 0 {
			old = w.self.Probe.Load(probe.WaitUnlocked, wordOfBuffer(b))
			old = WaitClear(probe.WaitUnlocked, w.self, wordOfBuffer(b), old, uint32(bufstate.Locked))
		}
		new := c.apply(bufstate.State(old))
		var seen uint32
		if w.self.Probe.Emulated() {
			seen = w.self.Probe.CAS(site, wordOfBuffer(b), old, uint32(new))
		} else { // The same, with one call fewer.
			seen = w.self.Probe.CAS(site, wordOfBuffer(b), old, uint32(new))
		}
		if seen == old {
			return new
		}
		old = seen
	}
}

func (w *BufferWorker) Pin(b *bufstate.Buffer) (valid bool) {
	return w.pin(b, bufstate.MaxUsage*usageUnit)
}

func (w *BufferWorker) PinForScan(b *bufstate.Buffer) (valid bool) { return w.pin(b, usageUnit) }

func (w *BufferWorker) pin(b *bufstate.Buffer, usageBelow bufstate.State) (valid bool) {
	if pin := w.pinOf(b); pin != nil {
		pin.count++
		return w.look(probe.Pin, b)&bufstate.Valid != 0
	}
	w.needRoom()
	w.recordPin(b)
	c := change{add: pinUnit, usageBelow: usageBelow}
	if w.combined {
		return w.updateWide(probe.Pin, b, c)&bufstate.Valid != 0
	}
	return w.update(probe.Pin, b, c)&bufstate.Valid != 0
}

func (w *BufferWorker) Unpin(b *bufstate.Buffer) {
	if w.self.Probe.Mutation == probe.UnpinBySubtraction {
		pin := w.mustPin(b)
		if pin.count > 1 {
			pin.count--
			return
		}
		if _, held := w.locks.Holds(contentOfBuffer(b)); held || pin.held != unlocked {
			panic("bufstate: release the content lock before the last pin")
		}
		w.forgetPin(pin)

		const minusOne = ^bufstate.State(0)
		var state bufstate.State
		if w.combined {
			state = bufstate.State(w.subtract(probe.Unpin, b, uint64(pinUnit)))
		} else {
			state = bufstate.State(Add(probe.Unpin, w.self, wordOfBuffer(b), uint32(minusOne)))
		}
		if state&bufstate.PinCountWaiter != 0 {
			w.signalWaiter(b)
		}
		return
	}
	pin := w.mustPin(b)
	if pin.count > 1 {
		pin.count--
		return
	}
	if _, held := w.locks.Holds(contentOfBuffer(b)); held || pin.held != unlocked {
		panic("bufstate: release the content lock before the last pin")
	}
	w.forgetPin(pin)

	const minusOne = ^bufstate.State(0)
	var state bufstate.State
	if w.combined {
		state = bufstate.State(w.subtract(probe.Unpin, b, uint64(pinUnit)))
	} else {
		state = w.update(probe.Unpin, b, change{add: minusOne})
	}
	if state&bufstate.PinCountWaiter != 0 {
		w.signalWaiter(b)
	}
}

type mirrorPool struct {
	// The compiler tests a pointer for nil by loading its first byte, so that
	// must be on a line that nobody writes.
	_ [128]byte

	partitions [bufstate.Partitions]struct {
		lock lwlock.Lock
		_    [128 - unsafe.Sizeof(lwlock.Lock{})]byte
	}
	// The clock's words share a line, as in PostgreSQL.
	clockLock                           lwlock.Spinlock
	hand, allocations, passes, nextFree uint32
	_                                   [128 - 20]byte

	buffers  []bufstate.Buffer
	table    []bufstate.Slot
	storage  bufstate.Storage
	combined bool
}

type mirrorSlot struct {
	// Slot i heads bucket i and is also buffer i's entry, so a lookup reads no
	// Buffer, whose line is busy. Links are an index plus one.
	head, next int32
	page       bufstate.Page
	// waiter is whom to signal for buffer i's cleanup lock. Its header lock guards
	// this, but has no room for it.
	waiter *lock.Semaphore
}

type mirrorBuffer struct {
	_     [0]atomic.Uint64 // aligns the word of a combined pool
	state uint32
	index int32
	// Content guards the page's bytes. Take it only while the buffer is pinned.
	// It shares a cache line with the state word, as in PostgreSQL. It is not
	// a lock in a combined pool; [Worker.Lock] serves both kinds.
	Content lwlock.Lock
	page    bufstate.Page
	// A field of no size at the end of a struct would be padded.
	_  [48 - 2*unsafe.Sizeof(lwlock.Lock{})]byte
	io lwlock.Lock
}

const (
	pinUnit   bufstate.State = 1
	usageUnit bufstate.State = 1 << 18
	pinMask                  = usageUnit - 1
	usageMask                = bufstate.Locked - usageUnit
)

func aged(s bufstate.State) bufstate.State {
	switch {
	case s.Pins() > 0:
		return s
	case s.Usage() > 0:
		return s - usageUnit
	}
	return s + pinUnit
}

func wideOfBuffer(b *bufstate.Buffer) *uint64 { return (*uint64)(unsafe.Pointer(contentOfBuffer(b))) }

type change struct {
	add, set bufstate.State
	// The usage count rises by one if it is below this.
	usageBelow bufstate.State
}

func (c change) apply(s bufstate.State) bufstate.State {
	if s&usageMask < c.usageBelow {
		s += usageUnit
	}
	return (s + c.add) | c.set
}

func wordOfBuffer(b *bufstate.Buffer) *uint32 { return (*uint32)(unsafe.Pointer(b)) }

func contentOfBuffer(b *bufstate.Buffer) *lwlock.Lock {
	return (*lwlock.Lock)(unsafe.Add(unsafe.Pointer(b), unsafe.Offsetof(b.Content)))
}

const (
	unlocked bufstate.Mode = iota
	// Shared is for reading the page.
	Shared
	// ShareExclusive admits readers, but no second holder of its own kind. It is for
	// hints and writing out. Only a combined pool tells it from Shared.
	ShareExclusive
	// Exclusive is for changing the page.
	Exclusive
)

var modes = [...]struct {
	unit, conflicts uint64
	want            lock.Want
}{
	bufstate.Shared:         {lock.BufShared, lock.BufExclusive, lock.WantShared},
	bufstate.ShareExclusive: {lock.BufShareExclusive, lock.BufExclusive | lock.BufShareExclusive, lock.WantShareExclusive},
	bufstate.Exclusive:      {lock.BufExclusive, lock.BufLockMask, lock.WantExclusive},
}

func (p *privatePin) disown() (mode bufstate.Mode) {
	if p.held == unlocked {
		panic("bufstate: this worker does not hold the buffer's content lock")
	}
	mode, p.held = p.held, unlocked
	return mode
}

func needsWakeup(word uint64, released bufstate.Mode) bool {
	return word&(lock.BufHasWaiters|lock.BufWakeInProgress) == lock.BufHasWaiters &&
		(word&lock.BufLockMask == 0 || released == bufstate.ShareExclusive)
}

func listOfBuffer(b *bufstate.Buffer) *lock.List {
	return (*lock.List)(unsafe.Pointer(contentOfBuffer(b)))
}

const dirtied = bufstate.Dirty | bufstate.JustDirtied

type privatePin struct {
	buffer *bufstate.Buffer
	count  int32
	// held is the content lock, in a combined pool.
	held bufstate.Mode
}

func partitionOfPool(p *bufstate.Pool, page bufstate.Page) int {
	return bucketOfPool(p, page) % bufstate.Partitions
}

func lookupOfPool(p *bufstate.Pool, page bufstate.Page) *bufstate.Buffer {
	for link := (*mirrorSlot)(unsafe.Pointer(&(*mirrorPool)(unsafe.Pointer(p)).table[bucketOfPool(p, page)])).head; link != 0; link = (*mirrorSlot)(unsafe.Pointer(&(*mirrorPool)(unsafe.Pointer(p)).table[link-1])).next {
		if (*mirrorSlot)(unsafe.Pointer(&(*mirrorPool)(unsafe.Pointer(p)).table[link-1])).page == page {
			return &(*mirrorPool)(unsafe.Pointer(p)).buffers[link-1]
		}
	}
	return nil
}

func removeOfPool(p *bufstate.Pool, b *bufstate.Buffer, page bufstate.Page) {
	link := &(*mirrorSlot)(unsafe.Pointer(&(*mirrorPool)(unsafe.Pointer(p)).table[bucketOfPool(p, page)])).head
	for *link != (*mirrorBuffer)(unsafe.Pointer(b)).index+1 {
		link = &(*mirrorSlot)(unsafe.Pointer(&(*mirrorPool)(unsafe.Pointer(p)).table[*link-1])).next
	}
	*link = (*mirrorSlot)(unsafe.Pointer(&(*mirrorPool)(unsafe.Pointer(p)).table[(*mirrorBuffer)(unsafe.Pointer(b)).index])).next
}

func insertOfPool(p *bufstate.Pool, b *bufstate.Buffer) {
	head, entry := &(*mirrorSlot)(unsafe.Pointer(&(*mirrorPool)(unsafe.Pointer(p)).table[bucketOfPool(p, (*mirrorBuffer)(unsafe.Pointer(b)).page)])).head, &(*mirrorPool)(unsafe.Pointer(p)).table[(*mirrorBuffer)(unsafe.Pointer(b)).index]
	(*mirrorSlot)(unsafe.Pointer(entry)).page, (*mirrorSlot)(unsafe.Pointer(entry)).next, *head = (*mirrorBuffer)(unsafe.Pointer(b)).page, *head, (*mirrorBuffer)(unsafe.Pointer(b)).index+1
}

func bucketOfPool(p *bufstate.Pool, page bufstate.Page) int {
	return int(uint64(page) * 0x9E3779B97F4A7C15 >> 32 * uint64(len((*mirrorPool)(unsafe.Pointer(p)).table)) >> 32)
}
