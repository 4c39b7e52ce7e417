//go:build !race

package lwlock

// How RWMutex works
//
// A lock that waits differently from sync.RWMutex is worse in some mix, so all waiting is
// left to real ones. What varies is where holds are counted. The pointer route says where.
//
// Thin. A lock that has never been contended counts in one word, which a writer swaps
// from zero. The first conflict closes the word for good, by one addition whose result
// says who holds the lock. If that is a writer, mu is locked on its behalf.
//
// Plain. While writes are common, a hold is a hold of mu. From time to time the lock
// watches: it samples the reads, to see whether writes have become rare.
//
// Spread. Each reader counts in a slot of a table. As in Linux's percpu_rw_semaphore only
// the sum has a meaning, so a reader may leave by another slot, and needs no token. A writer
// locks mu and the table's gate, closes every slot, and sleeps until as many readers have left
// as it found. A reader learns from its own addition whether the slot was open. If it was, the
// writer will find that addition. If not, the addition counts for nothing: the reader waits at
// the gate, and opens the slot again while it keeps writers out.
//
// A release must go where the hold was counted, so a lock changes between plain and spread
// only while mu is locked and nobody reads. A writer that finds too few reads ends the table.
// Readers that see no write pause a little, until one of them can lock mu and start a table.
//
// No step is retried until it succeeds. A writer stops readers with one swap for each slot,
// whatever they do, and readers spread with one addition or a fixed number of tries.

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/atomstress/atomstress/atomics"
)

// RWMutex is a reader/writer lock with the methods and the order of service of
// [sync.RWMutex]. While reads overlap and writes are rare, each reader counts itself
// on a cache line of its own, so reads scale with the processors.
//
// The zero value is unlocked. It must not be copied after first use, and one goroutine
// may unlock what another locked. A writer that waits for readers keeps new readers
// out, so read locks are not recursive, and can be neither upgraded nor downgraded.
//
// To unlock what is not locked is a panic, though while readers are spread an extra RUnlock is
// reported by the next writer. Once writers have contended, it can be sync.RWMutex's fatal error.
//
// In the terms of the Go memory model, Unlock synchronizes before every later
// acquisition, and RUnlock before the next exclusive one.
//
//probe:copy
//probe:field bug RWBug; sampleOneIn int
type RWMutex struct {
	// route is nil while the lock is thin. Every call reads it, so it is a line away from what they write.
	route atomic.Pointer[rwTable]
	_     [56]byte
	word  atomic.Int64
	// switching is held to end the thin state, and to lock mu only for a moment.
	switching sync.Mutex
	// calm counts the samples since a write, and writes those of this watch.
	calm, writes atomic.Int32
	// mu comes last, to share its line with the fields that it guards.
	mu sync.RWMutex
}

// The routes of a plain lock, which have no slots.
var rwPlain, rwWatching, rwPausing rwTable

// The thin word has a count of readers above two flags.
const rwClosed, rwWriter, rwReader, rwNegative = 1, 2, 4, -1 << 63

// RLock locks m for reading.
func (m *RWMutex) RLock() {
	rwInline(func() {
		if t := m.route.Load(); t == &rwPlain {
			if m.mu.RLock(); m.route.Load() != t {
				m.moveHold()
			}
		} else if t != nil {
			m.enter(t, true)
		} else if word := m.word.Add(rwReader); word != rwReader {
			m.join(word, true)
		}
	})
}

// RUnlock undoes one RLock.
func (m *RWMutex) RUnlock() {
	rwInline(func() {
		if t := m.route.Load(); t == &rwPlain {
			m.mu.RUnlock()
		} else if t != nil {
			m.leave(t)
		} else if word := m.word.Add(-rwReader); word&(rwClosed|rwNegative) != 0 {
			m.leaveThin(word)
		}
	})
}

// Lock locks m for writing.
func (m *RWMutex) Lock() {
	rwInline(func() {
		if m.route.Load() == nil {
			if m.word.CompareAndSwap(0, rwWriter) {
				return
			}
			m.inflate(0)
		}
		if m.mu.Lock(); m.route.Load() != &rwPlain {
			m.exclude(true)
		}
	})
}

// Unlock undoes Lock.
func (m *RWMutex) Unlock() {
	rwInline(func() {
		if t := m.route.Load(); t == nil && m.word.CompareAndSwap(rwWriter, 0) {
			return
		} else if t != &rwPlain {
			m.readmit()
		}
		m.mu.Unlock()
	})
}

// rwInline gets f past the compiler's limit for inlining. A call would add a third to a read.
func rwInline(f func()) { f() }

// TryRLock locks m for reading if it can do so without waiting, and reports
// whether it did. It may fail while any goroutine is calling Lock.
func (m *RWMutex) TryRLock() bool {
	if t := m.route.Load(); t != nil {
		return m.enter(t, false)
	}
	if m.word.Load() == rwWriter {
		return false
	}
	word := m.word.Add(rwReader)
	return word == rwReader || m.join(word, false)
}

// TryLock locks m for writing if it can do so without waiting, and reports
// whether it did. It may fail while any other call on m is in progress.
func (m *RWMutex) TryLock() bool {
	if m.route.Load() == nil {
		return m.word.CompareAndSwap(0, rwWriter)
	}
	return m.ifFree(func() bool { return m.exclude(false) })
}

// join gets in a reader that found company in the thin word.
func (m *RWMutex) join(word int64, wait bool) bool {
	if word&(rwClosed|rwWriter) != 0 {
		return m.enter(m.inflate(0), wait)
	}
	if m.sample() && rwProcs() > 1 {
		m.inflate(rwProcs())
	}
	return true
}

func (m *RWMutex) leaveThin(word int64) {
	if word&rwClosed == 0 {
		m.word.Add(rwReader)
		panic(rwNotReading)
	}
	m.leave(m.inflate(0))
}

// inflate ends the thin state, and returns the route. Readers move to a table for so many processors.
func (m *RWMutex) inflate(procs int) *rwTable {
	if t := m.route.Load(); t != nil {
		return t
	}
	t := newRWTable(procs) // Callers wait from when the word is closed, so this comes first.
	m.switching.Lock()
	defer m.switching.Unlock()
	if m.route.Load() == nil {
		if word := m.word.Add(rwClosed); word&rwWriter != 0 {
			m.mu.Lock() //bug:thin-writer-forgotten skip
			t = &rwWatching
		} else {
			t.rest.Store(int32(word/rwReader) * rwHold) //bug:thin-readers-forgotten skip
		}
		m.route.Store(t)
	}
	return m.route.Load()
}

// enter gets in a reader that saw the route t.
func (m *RWMutex) enter(t *rwTable, wait bool) bool {
	if t.slots == nil && wait && (t == &rwPausing || t == &rwWatching && m.sample() && m.overlapped()) {
		m.pause()
		t = m.route.Load() // To sleep on mu now would hold up the next writer, with nothing to stop other readers.
	}
	if t.slots != nil {
		//bug:closed-slot-admits before s, stack := t.slot(); s.add(rwRead, stack); return true
		if s, stack := t.slot(); !t.hurried.Load() && s.add(rwRead, stack) {
			return true
		}
		if !t.ending.Load() {
			if in := m.share(&t.gate, wait); !in || m.openSlot(t, rwRead) {
				return in
			}
		}
	}
	in := m.share(&m.mu, wait)
	if in {
		m.moveHold()
	}
	return in
}

// share takes a read hold of l. Only a real writer makes a try fail.
func (m *RWMutex) share(l *sync.RWMutex, wait bool) bool {
	if wait {
		l.RLock()
	} else if !l.TryRLock() {
		m.switching.Lock()
		defer m.switching.Unlock()
		return l.TryRLock()
	}
	return true
}

// openSlot turns a read hold of t.gate into count, unless the table has ended.
func (m *RWMutex) openSlot(t *rwTable, count int64) bool {
	current := m.route.Load() == t
	//bug:slot-opened-outside-the-gate before if current { t.gate.RUnlock(); runtime.Gosched(); t.open(count); return true }
	if current {
		t.open(count)
	}
	t.gate.RUnlock()
	return current
}

// moveHold turns a read hold of mu into one of the table, if there is one.
func (m *RWMutex) moveHold() {
	if t := m.route.Load(); t.slots != nil {
		t.open(rwRead) //bug:hold-not-moved skip
		m.mu.RUnlock()
	}
}

func (m *RWMutex) leave(t *rwTable) {
	if t.slots == nil {
		m.mu.RUnlock()
	} else if s, stack := t.slot(); !s.add(-rwHold, stack) {
		if t.rest.Add(-rwHold) == rwAwaited {
			t.drained.Unlock()
		}
		// A goroutine that only releases would otherwise never have an open slot.
		if t.gate.TryRLock() {
			m.openSlot(t, 0)
		}
	}
}

// exclude follows the locking of mu. It gets the readers out of any table, or else unlocks mu.
func (m *RWMutex) exclude(wait bool) bool {
	t := m.route.Load()
	if t.slots == nil {
		if t != &rwPlain {
			m.calm.Store(0)
			m.tire(1)
		}
		return true
	}
	//bug:plain-before-readers-leave before if t.ending.Load() { m.route.Store(&rwWatching); runtime.Gosched() }
	holds := t.close(wait)
	//bug:try-ignores-the-slots before if holds > 0 && t.gate.TryLock() { holds = 0 }
	if holds != 0 {
		if m.mu.Unlock(); holds < 0 {
			panic("lwlock: an earlier RUnlock was of an RWMutex that was not locked for reading")
		}
	} else if t.locked = true; t.ending.Load() {
		m.writes.Store(0)
		m.route.Store(&rwWatching)
		t.gate.Unlock()
	}
	return holds == 0
}

// readmit comes before the unlocking of mu.
func (m *RWMutex) readmit() {
	if m.route.Load() == nil && m.word.Load()&rwWriter == 0 {
		panic(rwNotWriting)
	}
	if t := m.inflate(0); t.locked {
		t.locked = false
		t.gate.Unlock()
	} else if t.slots != nil {
		panic(rwNotWriting)
	}
}

// sample counts a read, and reports that there have been about rwRare with no write.
//
//probe:replaced
func (m *RWMutex) sample() bool {
	return rand.Uint32()%rwSampleOneIn == 0 && m.calm.Add(1)%(rwRare/rwSampleOneIn) == 0
}

// overlapped asks readers to pause if another holds the lock at this instant.
func (m *RWMutex) overlapped() bool {
	m.tire(rwWritesPerAttempt)
	return rwProcs() > 1 && !m.ifFree(func() bool { m.mu.Unlock(); return true }) && m.route.CompareAndSwap(&rwWatching, &rwPausing)
}

// pause spins a little for a moment with no holder, and starts a table then.
// To yield would let more holders leave, but could cost the reader a long wait.
func (m *RWMutex) pause() {
	start := func() { m.route.CompareAndSwap(&rwPausing, newRWTable(rwProcs())) }
	//bug:spread-beside-a-holder before start()
	for range rwPauseTries() {
		if m.route.Load() != &rwPausing || m.ifFree(func() bool { start(); m.mu.Unlock(); return true }) {
			return
		}
		for range rwSpins {
			atomics.Pause()
		}
	}
	m.route.CompareAndSwap(&rwPausing, &rwWatching)
}

// ifFree calls f with mu locked, if it can lock it at once.
func (m *RWMutex) ifFree(f func() bool) bool {
	if !m.switching.TryLock() {
		return false
	}
	defer m.switching.Unlock()
	return m.mu.TryLock() && f()
}

// tire brings the end of a watch nearer. It takes a timer to start the next, since any write may be the last.
//
//probe:replaced
func (m *RWMutex) tire(writes int32) {
	if m.writes.Add(writes) >= rwWatchedWrites && m.route.CompareAndSwap(&rwWatching, &rwPlain) {
		m.writes.Store(0)
		// By then the program may have replaced m by a new lock, which a store would break.
		time.AfterFunc(rwRest, func() { m.route.CompareAndSwap(&rwPlain, &rwWatching) })
	}
}

// rwProcs takes the scheduler's lock, so it is asked only when readers are about to spread.
//
//probe:replaced
func rwProcs() int { return runtime.GOMAXPROCS(0) }
