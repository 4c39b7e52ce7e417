package lwlock

func (m *RWMutex) lockSlow() {
	if !m.claim() && !m.spinForClaim() {
		m.queueForClaim()
	}
	s := m.state.Load()
	if s&rwSpread != 0 {
		contended := m.contended.Load()
		contended.moving.Lock()
		m.gather(contended)
		s = m.state.Load()
	}
	if s&rwRoused != 0 {
		m.contended.Load().readers.Lock()
		s = m.state.Load()
	}
	if s&rwReaders != 0 { //bug:heir-skips-the-readers if s&rwReaders != 0 && s&rwGated == 0
		m.drain()
	}
}

func (m *RWMutex) tryLock() bool {
	//bug:try-ignores-the-slots before if s := m.state.Load(); s&(rwClaimed|rwRoused|rwReaders) == 0 { return m.state.CompareAndSwap(s, s|rwClaimed) }
	if m.state.Load()&(rwSpread|rwClaimed) == rwSpread {
		if contended := m.contended.Load(); contended.moving.TryLock() {
			m.gather(contended)
		}
	}
	s := m.state.Load()
	if s&(rwClaimed|rwSpread|rwReaders) != 0 || s&rwRoused != 0 && !m.contended.Load().readers.TryLock() {
		return false
	}
	claimed := m.state.CompareAndSwap(s, s|rwClaimed|rwWritten)
	if !claimed && s&rwRoused != 0 {
		m.contended.Load().readers.Unlock()
	}
	return claimed
}

// claim takes the claim if no other writer has it or is queued for it.
func (m *RWMutex) claim() bool {
	for s := m.state.Load(); s&(rwClaimed|rwQueued) == 0; s = m.state.Load() {
		if m.state.CompareAndSwap(s, s|rwClaimed|rwWritten) {
			return true
		}
	}
	return false
}

// queueForClaim takes the gate, and then the claim: at once, or by a hand-off from a
// writer that did not come through the gate.
func (m *RWMutex) queueForClaim() {
	m.takeGate()
	if m.state.Load()&rwClaimed == 0 {
		m.letRousedRun()
	} else if m.worthSpinning() {
		m.spinUntil(rwClaimed, 0)
	}
	for {
		s := m.state.Load()
		next := s &^ rwQueued
		if m.queue.bindsNewcomers() {
			next |= rwQueued
		}
		if s&rwClaimed == 0 {
			if m.state.CompareAndSwap(s, next|rwClaimed|rwGated|rwWritten) {
				return
			}
		} else if m.swapAndSleep(s, next|rwNextWriter, &m.contendedState().nextWriter) {
			return
		}
	}
}

func (m *RWMutex) takeGate() {
	if m.gate.TryLock() {
		m.queue.overtaken()
		return
	}
	m.queue.length.Add(1)
	m.gate.Lock()
	m.queue.served()
	if s := m.state.Load(); s&rwRoused != 0 {
		m.queue.putOffBypasses() // Two writers at large would keep putting readers to sleep.
	} else if s&rwQueued == 0 {
		m.queue.endBypass(rwParallel() && m.standAside(s))
	}
}

// drain waits, with the claim, for the readers to leave.
func (m *RWMutex) drain() {
	if m.worthSpinning() && m.spinUntil(rwReaders, 0) {
		return
	}
	for s := m.state.Load(); s&rwReaders != 0; s = m.state.Load() {
		if m.swapAndSleep(s, s|rwDraining, &m.contendedState().drainer) {
			return
		}
	}
}

// unlockSlow admits the readers that wait, gives up the claim, and wakes the next writer.
//
// The sleepers go first. A next owner that came for the reader queue while they were being
// woken would sleep too, and wake behind readers whom nothing stops.
func (m *RWMutex) unlockSlow() {
	for roused := false; ; {
		s := m.state.Load()
		if s&rwClaimed == 0 {
			m.misused("lwlock: Unlock of an RWMutex that is not locked for writing")
		}
		if !roused && s&(rwRoused|rwReaderQueueLocked) != 0 {
			if s&rwReaderQueueLocked != 0 {
				m.state.Add(^(rwReaderQueueLocked - rwRoused - 1)) // One flag for the other.
			}
			//bug:readers-left-asleep instead if s&rwNextWriter == 0 { m.contended.Load().readers.Unlock() }
			m.contended.Load().readers.Unlock()
			roused = true
			continue
		}
		next := s&^(rwClaimed|rwGated|rwNextWriter|rwWaiters) + rwRelease
		if s&rwNextWriter != 0 {
			next |= rwClaimed | rwGated
		}
		if waiters := s & rwWaiters / rwWaiter; waiters > 0 {
			next = (next ^ rwPhase) + waiters*rwReader
		}
		if roused && m.sleepers.Load() == 0 {
			next &^= rwRoused
		}
		if !m.state.CompareAndSwap(s, next) {
			continue
		}
		if s&rwNextWriter != 0 {
			m.contended.Load().nextWriter.Unlock()
		}
		if s&rwGated != 0 {
			m.gate.Unlock()
		}
		return
	}
}
