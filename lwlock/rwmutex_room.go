package lwlock

import (
	"sync"
	"sync/atomic"
)

// rwRoom is what an RWMutex needs only once it is contended.
//
// Everyone sleeps on a lock of package sync. Unlike a channel or a sync.Cond,
// those belong to no testing/synctest bubble, and they time their waiters by the
// real clock even inside one.
type rwRoom struct {
	// A bed is locked for writing until it is time to wake. heir and drainer are for
	// one writer each.
	heir, drainer, readers sync.RWMutex

	// moving is held to spread the readers or gather them.
	moving sync.Mutex
	table  atomic.Pointer[rwTable]
	// calm counts the samples of overlapping readers since one that saw a write.
	calm atomic.Int32
}

func (m *RWMutex) needRoom() *rwRoom {
	if room := m.room.Load(); room != nil {
		return room
	}
	return m.makeRoom()
}

func (m *RWMutex) makeRoom() *rwRoom {
	room := m.newRoom()
	m.room.CompareAndSwap(nil, room)
	return m.room.Load()
}

// swapAndSleep reports whether it swapped the state, and if so first sleeps in a writer's bed.
func (m *RWMutex) swapAndSleep(old, next uint64, bed *sync.RWMutex) bool {
	bed.Lock()
	if !m.state.CompareAndSwap(old, next) {
		bed.Unlock()
		return false
	}
	m.sleepers.Add(1)
	bed.RLock()
	m.sleepers.Add(-1)
	bed.RUnlock()
	return true
}
