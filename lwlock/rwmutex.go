package lwlock

import (
	"sync"
	"sync/atomic"
)

// RWMutex is a reader/writer lock for goroutines, with the methods and the
// order of service of [sync.RWMutex]. The zero value is unlocked. It must not be
// copied after first use, and one goroutine may unlock what another locked.
//
// While readers overlap and nobody writes, each counts itself on a cache line
// of its own, so reads scale with the processors. The next writer pays to gather
// those counts. The lock is 48 bytes until it is contended, and then allocates.
//
// Nobody starves. A writer that waits for readers keeps new readers out, and its
// Unlock admits all that waited. Read locks are therefore not recursive, and can
// be neither upgraded nor downgraded. A caller that has to wait spins for some
// microseconds first, unless others are already asleep or GOMAXPROCS is 1.
//
// In the terms of the Go memory model, Unlock synchronizes before every later
// acquisition, and RUnlock before the next exclusive one. A failed TryLock or
// TryRLock synchronizes with nothing.
//
//probe:copy
//probe:field bug RWBug
type RWMutex struct {
	race  rwRaceState
	state atomic.Uint64
	// spread is where readers count themselves, or nil if they do so in state.
	spread    atomic.Pointer[rwTable]
	contended atomic.Pointer[rwContended]
	// gate queues the writers, with sync.Mutex's bound on overtaking.
	gate  sync.Mutex
	queue rwQueue
	// sleepers counts all that are asleep in contended, or have been woken there and have yet to run.
	sleepers atomic.Int32
}

// The state word, from its low bits up, holds ten flags and three counts.
//
// Exclusion: a reader is in if it was counted while there was no claim, or while
// it held the reader queue under rwRoused, or if an Unlock admitted it. A writer takes
// the one claim, gathers the readers that are counted elsewhere, locks that queue under
// rwRoused, and is in once it has seen no reader. Refused readers only
// make the count too high for a moment, which admits nobody.
//
// No lost wakeup: a writer announces its sleep by a compare-and-swap that also sees
// what it waits for, so the change that ends the wait sees the announcement. Readers
// sleep only while their queue is locked under a claim, and the claim's Unlock opens it.
const (
	// rwClaimed says that a writer holds the lock, or waits only for readers to leave.
	rwClaimed uint64 = 1 << iota
	// rwGated says that the claim's owner holds the gate too.
	rwGated
	// rwNextWriter asks Unlock to pass the claim to the writer that holds the gate.
	rwNextWriter
	// rwQueued says that writers wait at the gate, and sends new ones there.
	rwQueued
	// rwDraining asks whoever brings the readers to zero to wake the claim's owner.
	rwDraining
	// rwPhase flips when waiting readers are admitted. It cannot flip back before
	// they have noticed, because the next writer waits for them to leave.
	rwPhase
	// rwSpread says that the count of readers is partial, and may be negative.
	rwSpread
	// rwWritten is set with every claim, and cleared by readers that think of spreading.
	rwWritten
	// rwRoused says that readers may be in their queue or just out of it, so a claim's
	// owner must lock the queue before it enters. Only Unlock changes it.
	rwRoused
	// rwReaderQueueLocked says that a reader has locked the reader queue for the claim's owner.
	rwReaderQueueLocked

	// rwWaiter counts the spinning readers that the next Unlock admits.
	rwWaiter uint64 = 1 << 10
	rwReader uint64 = 1 << 28
	// rwRelease counts releases, and wraps. It rides on the release for free, and
	// tells a waiter how fast the lock is changing hands.
	rwRelease uint64 = 1 << 59

	rwWaiters     = rwReader - rwWaiter
	rwReaders     = rwRelease - rwReader
	rwReadersSign = rwRelease >> 1
	// rwCompany is not zero if there are two readers or more.
	rwCompany = rwReaders - rwReader
)

// RLock locks m for reading.
func (m *RWMutex) RLock() {
	if rwRace {
		m.raceHide()
	}
	m.count(rwReader, rwClaimed|rwCompany, (*RWMutex).rLockSlow)
	if rwRace {
		m.raceAcquired(rwReader)
	}
}

// RUnlock undoes one RLock. If m is not locked for reading it panics, or, while
// readers are counted apart, the next Lock or TryLock does.
func (m *RWMutex) RUnlock() {
	if rwRace {
		m.raceReleasing(rwReader)
	}
	m.count(rwRelease-rwReader, rwDraining|rwReadersSign, (*RWMutex).rUnlockSlow)
	if rwRace {
		m.raceShow()
	}
}

// count adds to the state, and calls slow with the sum if that shows trouble. If
// readers are spread it only calls slow, with zero. Slow is a parameter because
// the compiler charges less for such a call, which lets the callers inline.
func (m *RWMutex) count(delta, trouble uint64, slow func(*RWMutex, uint64)) {
	var s uint64
	if m.spread.Load() == nil {
		if s = m.state.Add(delta); s&trouble == 0 {
			return
		}
	}
	slow(m, s)
}

// Lock locks m for writing.
func (m *RWMutex) Lock() {
	if rwRace {
		m.raceHide()
	}
	m.swap(rwClaimed|rwQueued|rwSpread|rwRoused|rwReaders, 0, rwWritten, rwClaimed, (*RWMutex).lockSlow)
	if rwRace {
		m.raceAcquired(rwClaimed)
	}
}

// Unlock undoes Lock. It panics if m is not locked for writing.
func (m *RWMutex) Unlock() {
	if rwRace {
		m.raceReleasing(rwClaimed)
	}
	m.swap(rwClaimed|rwGated|rwNextWriter|rwRoused|rwReaderQueueLocked|rwWaiters, rwClaimed, 0, rwRelease-rwClaimed, (*RWMutex).unlockSlow)
	if rwRace {
		m.raceShow()
	}
}

// swap sets flags and adds delta if the bits of mask are as wanted, and else calls slow.
func (m *RWMutex) swap(mask, want, flags, delta uint64, slow func(*RWMutex)) {
	if s := m.state.Load(); s&mask != want || !m.state.CompareAndSwap(s, (s|flags)+delta) {
		slow(m)
	}
}

// TryRLock locks m for reading if it can do so without waiting, and reports
// whether it did. It may fail while any goroutine is calling Lock.
func (m *RWMutex) TryRLock() bool {
	m.raceHide()
	return m.tried(rwReader, m.tryRLock())
}

// TryLock locks m for writing if it can do so without waiting, and reports
// whether it did. It may fail while any other call on m is in progress.
func (m *RWMutex) TryLock() bool {
	m.raceHide()
	return m.tried(rwClaimed, m.tryLock())
}

func (m *RWMutex) tried(side uint64, entered bool) bool {
	if entered {
		m.raceAcquired(side)
	} else {
		m.raceShow()
	}
	return entered
}

// RLocker returns a [sync.Locker] whose Lock and Unlock are m's RLock and RUnlock.
func (m *RWMutex) RLocker() sync.Locker { return (*rwReadSide)(m) }

type rwReadSide RWMutex

func (r *rwReadSide) Lock()   { (*RWMutex)(r).RLock() }
func (r *rwReadSide) Unlock() { (*RWMutex)(r).RUnlock() }

func (m *RWMutex) misused(message string) {
	m.raceShow()
	panic(message)
}
