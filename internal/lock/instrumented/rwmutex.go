package instrumented

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
)

// RWBug is one of [RWBugs], or empty for none.
type RWBug string

// NewRWMutex returns an unlocked lock that has the bug. It changes route far more often than the real one.
func NewRWMutex(bug RWBug) *RWMutex { return &RWMutex{bug: bug, sampleOneIn: 4} }

func (m *RWMutex) sample() bool { return m.sampleOneIn > 0 && rand.N(m.sampleOneIn) == 0 }

// tire makes a rest short, with no timer.
func (m *RWMutex) tire(int32) {
	if m.sample() && m.route.CompareAndSwap(&rwWatching, &rwPlain) {
		go func() {
			runtime.Gosched()
			m.route.CompareAndSwap(&rwPlain, &rwWatching)
		}()
	}
}

// A reader takes either of two slots at each call, which is harder on the lock than its own choice.

func rwPauseTries() int                    { return 4 }
func rwProcs() int                         { return 2 }
func (*rwSlot) markAndMove(uint32)         {}
func (t *rwTable) slot() (*rwSlot, uint32) { return &t.slots[rand.N(min(2, len(t.slots)))], 0 }

// The checked locks panic where those of package sync would end the process.

type checkedMutex struct {
	mu    sync.Mutex
	holds atomic.Int32
}

func (m *checkedMutex) Lock()         { m.mu.Lock(); m.holds.Add(1) }
func (m *checkedMutex) TryLock() bool { return m.mu.TryLock() && m.holds.Add(1) > 0 }
func (m *checkedMutex) Unlock()       { release(&m.holds); m.mu.Unlock() }

type checkedRWMutex struct {
	mu               sync.RWMutex
	readers, writers atomic.Int32
}

func (m *checkedRWMutex) Lock()          { m.mu.Lock(); m.writers.Add(1) }
func (m *checkedRWMutex) TryLock() bool  { return m.mu.TryLock() && m.writers.Add(1) > 0 }
func (m *checkedRWMutex) Unlock()        { release(&m.writers); m.mu.Unlock() }
func (m *checkedRWMutex) RLock()         { m.mu.RLock(); m.readers.Add(1) }
func (m *checkedRWMutex) TryRLock() bool { return m.mu.TryRLock() && m.readers.Add(1) > 0 }
func (m *checkedRWMutex) RUnlock()       { release(&m.readers); m.mu.RUnlock() }

func release(holds *atomic.Int32) {
	if holds.Add(-1) < 0 {
		holds.Add(1)
		panic("a lock inside the RWMutex was released, and not held")
	}
}
