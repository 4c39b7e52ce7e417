package lwlock

import (
	"runtime"
	"sync"
)

// rLockSlow follows an addition that gave s, or none if s is zero. Like
// rUnlockSlow it makes no further call for a reader that has its own slot.
func (m *RWMutex) rLockSlow(s uint64) {
	if s == 0 {
		if t := m.spread.Load(); t != nil {
			slot := t.ownSlot(rwStack())
			if slot == nil {
				slot = t.otherSlot(rwStack())
			}
			//bug:enter-by-a-closed-slot before runtime.Gosched(); slot.add(rwSlotReader); return
			if slot.add(rwSlotReader) {
				return
			}
		}
		s = m.state.Add(rwReader)
	}
	if s&rwClaimed != 0 {
		m.awaitWriter()
	} else if s&rwCompany != 0 {
		m.considerSpreading(s)
	}
}

// rUnlockSlow follows a subtraction that gave s, or none if s is zero.
func (m *RWMutex) rUnlockSlow(s uint64) {
	if s == 0 {
		if t := m.spread.Load(); t != nil {
			slot := t.ownSlot(rwStack())
			if slot == nil {
				slot = t.otherSlot(rwStack())
			}
			if slot.add(-rwSlotReader) {
				return
			}
		}
		s = m.state.Add(rwRelease - rwReader)
	}
	if s&(rwReadersSign|rwSpread) == rwReadersSign {
		m.state.Add(rwReader)
		m.misused("lwlock: RUnlock of an RWMutex that is not locked for reading")
	}
	m.readerLeft(s)
}

func (m *RWMutex) tryRLock() bool {
	for s := m.state.Load(); s&rwClaimed == 0; s = m.state.Load() {
		if t := m.spread.Load(); t != nil && t.slot(rwStack()).add(rwSlotReader) {
			return true
		}
		if m.state.CompareAndSwap(s, s+rwReader) {
			if s&rwReaders != 0 {
				m.considerSpreading(s)
			}
			return true
		}
	}
	return false
}

// awaitWriter gets in a reader whose addition met a claim.
func (m *RWMutex) awaitWriter() {
	if s := m.withdraw(); m.worthSpinning() {
		if m.standAside(s); m.spinAsReader() {
			return
		}
	}
	m.sleepAsReader()
}

// spinAsReader reports whether the reader got in: at once, or by the next Unlock.
func (m *RWMutex) spinAsReader() bool {
	s := m.state.Load()
	for ; ; s = m.state.Load() {
		if s&rwWaiters == rwWaiters {
			return false
		}
		if s&rwClaimed == 0 {
			if m.state.CompareAndSwap(s, s+rwReader) {
				return true
			}
		} else if m.state.CompareAndSwap(s, s+rwWaiter) {
			break
		}
	}
	phase := s & rwPhase
	m.spinUntil(rwPhase, phase^rwPhase)
	for s = m.state.Load(); s&rwPhase == phase; s = m.state.Load() {
		if m.state.CompareAndSwap(s, s-rwWaiter) {
			return false
		}
	}
	return true
}

// sleepAsReader gets in through the reader queue. A sleeper is not counted as a
// holder until it runs, and one that is running may take its place, as with
// sync.RWMutex. A writer that had to wait until all had been scheduled would put each
// back to sleep after one read, for as long as goroutines outnumber processors.
func (m *RWMutex) sleepAsReader() {
	readers := &m.contendedState().readers
	m.sleepers.Add(1)
	for in := false; !in; {
		//bug:trusts-an-unmade-bed before if m.state.Load()&rwRoused == 0 { m.state.Add(rwReader); break }
		m.lockReaderQueue(readers)
		readers.RLock()
		s := m.state.Add(rwReader)
		if in = s&(rwClaimed|rwRoused) != rwClaimed; !in {
			m.withdraw()
		}
		readers.RUnlock()
	}
	m.sleepers.Add(-1)
}

// lockReaderQueue locks the reader queue for a writer that would not, so that there is something to sleep on.
func (m *RWMutex) lockReaderQueue(readers *sync.RWMutex) {
	for s := m.state.Load(); s&(rwClaimed|rwRoused|rwReaderQueueLocked) == rwClaimed; s = m.state.Load() {
		if !readers.TryLock() {
			runtime.Gosched() // Another is locking it, or leaving it.
		} else if !m.state.CompareAndSwap(s, s|rwReaderQueueLocked) {
			readers.Unlock()
		}
	}
}

// withdraw takes back a refused addition.
func (m *RWMutex) withdraw() uint64 {
	//bug:refused-reader-wakes-nobody before runtime.Gosched(); return m.state.Add(^(rwReader - 1))
	s := m.state.Add(^(rwReader - 1))
	m.readerLeft(s)
	return s
}

// readerLeft does what a subtraction from the readers owes, given its result.
func (m *RWMutex) readerLeft(s uint64) {
	for ; s&(rwDraining|rwReaders) == rwDraining; s = m.state.Load() {
		if m.state.CompareAndSwap(s, s&^rwDraining) {
			m.contended.Load().drainer.Unlock()
			return
		}
	}
}
