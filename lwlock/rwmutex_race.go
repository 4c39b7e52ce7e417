//go:build race

package lwlock

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// RWMutex is a [sync.RWMutex] in race builds, so that the detector sees the order which
// that promises and no more. It counts its holds only to make misuse a panic.
type RWMutex struct {
	mu               sync.RWMutex
	readers, writers atomic.Int32
}

func (m *RWMutex) RLock()         { m.mu.RLock(); rwCount(&m.readers, 1) }
func (m *RWMutex) Lock()          { m.mu.Lock(); rwCount(&m.writers, 1) }
func (m *RWMutex) TryRLock() bool { return m.mu.TryRLock() && rwCount(&m.readers, 1) }
func (m *RWMutex) TryLock() bool  { return m.mu.TryLock() && rwCount(&m.writers, 1) }

func (m *RWMutex) RUnlock() {
	if !rwCount(&m.readers, -1) {
		panic(rwNotReading)
	}
	m.mu.RUnlock()
}

func (m *RWMutex) Unlock() {
	if !rwCount(&m.writers, -1) {
		panic(rwNotWriting)
	}
	m.mu.Unlock()
}

// rwCount refuses to go below zero. It is hidden from the detector, to which every atomic operation orders its callers.
func rwCount(holds *atomic.Int32, delta int32) bool {
	runtime.RaceDisable()
	defer runtime.RaceEnable()
	if holds.Add(delta) < 0 {
		holds.Add(-delta)
		return false
	}
	return true
}
