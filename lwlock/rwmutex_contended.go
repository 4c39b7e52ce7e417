package lwlock

import (
	"sync"
	"sync/atomic"
)

// rwContended is what an RWMutex needs only once it is contended.
//
// Everyone sleeps on a lock of package sync. Unlike a channel or a sync.Cond,
// those belong to no testing/synctest bubble, and they time their waiters by the
// real clock even inside one.
type rwContended struct {
	// Each queue is locked for writing until it is time to wake. nextWriter and drainer
	// are for one writer each.
	nextWriter, drainer, readers sync.RWMutex

	// moving is held to spread the readers or gather them.
	moving sync.Mutex
	table  atomic.Pointer[rwTable]
	// calm counts the samples of overlapping readers since one that saw a write.
	calm atomic.Int32
}

func (m *RWMutex) contendedState() *rwContended {
	if contended := m.contended.Load(); contended != nil {
		return contended
	}
	return m.makeContended()
}

func (m *RWMutex) makeContended() *rwContended {
	contended := m.newContended()
	m.contended.CompareAndSwap(nil, contended)
	return m.contended.Load()
}

// swapAndSleep reports whether it swapped the state, and if so first sleeps in a queue for one writer.
func (m *RWMutex) swapAndSleep(old, next uint64, queue *sync.RWMutex) bool {
	queue.Lock()
	if !m.state.CompareAndSwap(old, next) {
		queue.Unlock()
		return false
	}
	m.sleepers.Add(1)
	queue.RLock()
	m.sleepers.Add(-1)
	queue.RUnlock()
	return true
}
