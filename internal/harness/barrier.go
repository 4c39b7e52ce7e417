package harness

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/sys"
)

// gate holds goroutines until it opens. Locked threads sleep at it in the kernel,
// so that they never need the Go scheduler.
type gate struct {
	// cond is nil for locked threads.
	cond *sync.Cond

	_        [sys.LineSize]byte
	sleepers atomic.Int32
	_        [sys.LineSize]byte
	openings atomic.Uint32
	_        [sys.LineSize]byte
}

// wait returns once the gate has opened more often than seen. It polls for a time
// before it sleeps.
func (g *gate) wait(seen uint32, poll time.Duration) {
	for limit := now() + poll; now() < limit; atomics.Pause() {
		if g.openings.Load() != seen {
			return
		}
	}
	g.sleepers.Add(1)
	defer g.sleepers.Add(-1)
	if g.cond == nil {
		for g.openings.Load() == seen {
			sys.FutexWait(&g.openings, seen)
		}
		return
	}
	g.cond.L.Lock()
	defer g.cond.L.Unlock()
	for g.openings.Load() == seen {
		g.cond.Wait()
	}
}

func (g *gate) open() {
	g.openings.Add(1)
	switch {
	case g.sleepers.Load() == 0:
	case g.cond == nil:
		sys.FutexWake(&g.openings, math.MaxInt32)
	default:
		// Taking the lock waits out a sleeper between its test and its Wait.
		g.cond.L.Lock()
		g.cond.Broadcast()
		g.cond.L.Unlock()
	}
}

// barrier is a gate that the last worker to arrive opens.
type barrier struct {
	gate
	arrived atomic.Int32
}

// isLast counts an arrival.
func (b *barrier) isLast(workers int) bool {
	if int(b.arrived.Add(1)) < workers {
		return false
	}
	b.arrived.Store(0)
	return true
}
