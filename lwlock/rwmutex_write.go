package lwlock

func (m *RWMutex) lockSlow() {
	if !m.claim() && !m.spinForClaim() {
		m.queueForClaim()
	}
	s := m.state.Load()
	if s&rwSpread != 0 {
		room := m.room.Load()
		room.moving.Lock()
		m.gather(room)
		s = m.state.Load()
	}
	if s&rwRoused != 0 {
		m.room.Load().readers.Lock()
		s = m.state.Load()
	}
	if s&rwReaders != 0 { //bug:heir-skips-the-readers if s&rwReaders != 0 && s&rwGated == 0
		m.drain()
	}
}

func (m *RWMutex) tryLock() bool {
	//bug:try-ignores-the-slots before if s := m.state.Load(); s&(rwClaimed|rwRoused|rwReaders) == 0 { return m.state.CompareAndSwap(s, s|rwClaimed) }
	if m.state.Load()&(rwSpread|rwClaimed) == rwSpread {
		if room := m.room.Load(); room.moving.TryLock() {
			m.gather(room)
		}
	}
	s := m.state.Load()
	if s&(rwClaimed|rwSpread|rwReaders) != 0 || s&rwRoused != 0 && !m.room.Load().readers.TryLock() {
		return false
	}
	claimed := m.state.CompareAndSwap(s, s|rwClaimed|rwWritten)
	if !claimed && s&rwRoused != 0 {
		m.room.Load().readers.Unlock()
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

// queueForClaim takes the gate, and then the claim: at once, or as the heir of a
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
		} else if m.swapAndSleep(s, next|rwHeir, &m.needRoom().heir) {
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
		m.queue.putOffLeases() // Two writers at large would keep putting readers to sleep.
	} else if s&rwQueued == 0 {
		m.queue.endLease(rwParallel() && m.standAside(s))
	}
}

// drain waits, with the claim, for the readers to leave.
func (m *RWMutex) drain() {
	if m.worthSpinning() && m.spinUntil(rwReaders, 0) {
		return
	}
	for s := m.state.Load(); s&rwReaders != 0; s = m.state.Load() {
		if m.swapAndSleep(s, s|rwDraining, &m.needRoom().drainer) {
			return
		}
	}
}

// unlockSlow admits the readers that wait, gives up the claim, and wakes the next writer.
//
// The sleepers go first. A next owner that came for the bed while they were being
// woken would sleep too, and wake behind readers whom nothing stops.
func (m *RWMutex) unlockSlow() {
	for roused := false; ; {
		s := m.state.Load()
		if s&rwClaimed == 0 {
			m.misused("lwlock: Unlock of an RWMutex that is not locked for writing")
		}
		if !roused && s&(rwRoused|rwBedMade) != 0 {
			if s&rwBedMade != 0 {
				m.state.Add(^(rwBedMade - rwRoused - 1)) // One flag for the other.
			}
			//bug:readers-left-asleep instead if s&rwHeir == 0 { m.room.Load().readers.Unlock() }
			m.room.Load().readers.Unlock()
			roused = true
			continue
		}
		next := s&^(rwClaimed|rwGated|rwHeir|rwWaiters) + rwTurn
		if s&rwHeir != 0 {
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
		if s&rwHeir != 0 {
			m.room.Load().heir.Unlock()
		}
		if s&rwGated != 0 {
			m.gate.Unlock()
		}
		return
	}
}
