package scenarios

import (
	"fmt"
	"sync/atomic"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/workload"
)

// lockReference is frozen: a change to what it does needs a new name. It loads
// what a sleeping lock loads, the cache line and the scheduler's wakeups. It
// follows the parameters locks, reads, hold and think of a scenario that has them.
var lockReference = Variant{
	Name:    "parking-v1",
	Purpose: "a frozen, minimal reader-writer lock whose waiters sleep",
	Build:   buildParking,
}

func buildParking(env *Env) Workload {
	lines := make([]*parkingLine, max(1, referenceInt(env, "locks")))
	for i := range lines {
		if lines[i] = Shared[parkingLine](env); env.GoScheduled {
			lines[i].lock.wakeups = make(chan struct{}, 1)
		}
	}
	visitors := make([]*parkingVisitor, env.Workers)
	return Workload{
		Start: func(w *Worker) Batch {
			v := Private[parkingVisitor](w)
			*v = parkingVisitor{
				random:   env.Seed + uint64(w.ID)*0x9E3779B97F4A7C15,
				readOdds: uint64(referenceInt(env, "reads")) << 32 / 100,
				hold:     referenceWork(env, "hold"),
				think:    referenceWork(env, "think"),
			}
			visitors[w.ID] = v
			return func(n int) { v.visit(lines, n) }
		},
		Check:    func(uint64) error { return checkParking(lines, visitors) },
		Describe: func() string { return fmt.Sprintf("lock 0 of %d holds %#x", len(lines), lines[0].lock.state.Load()) },
	}
}

// parkingLine is a lock, and two counters that only a writer ever sees differ.
type parkingLine struct {
	first, second uint64
	lock          parkingLock
}

// parkingVisitor is one worker's stream of reads and writes, and its tally.
type parkingVisitor struct {
	random, readOdds uint64
	hold, think      int
	writes, torn     uint64
}

func (v *parkingVisitor) throw() uint64 {
	v.random = v.random*6364136223846793005 + 1442695040888963407
	return v.random >> 32
}

func (v *parkingVisitor) visit(lines []*parkingLine, n int) {
	for range n {
		line := lines[0]
		if len(lines) > 1 {
			line = lines[v.throw()*uint64(len(lines))>>32]
		}
		if v.throw() < v.readOdds {
			line.lock.acquire(parkingReader, parkingWriter)
			first := line.first
			workload.Work(v.hold)
			v.torn |= first ^ line.second
			line.lock.release(parkingReader)
		} else {
			line.lock.acquire(parkingWriter, parkingHolders)
			line.first++
			workload.Work(v.hold)
			line.second++
			v.writes++
			line.lock.release(parkingWriter)
		}
		workload.Work(v.think)
	}
}

func checkParking(lines []*parkingLine, visitors []*parkingVisitor) error {
	var writes, first, second uint64
	for id, v := range visitors {
		if v.torn != 0 {
			return fmt.Errorf("L1: worker %d read the reference workload's counters while a writer was changing them", id)
		}
		writes += v.writes
	}
	for _, line := range lines {
		first, second = first+line.first, second+line.second
	}
	if first != writes || second != writes {
		return fmt.Errorf("L1: the reference workload's counters are %d and %d after %d writes", first, second, writes)
	}
	return nil
}

const (
	parkingReader   = 1
	parkingWriter   = 1 << 30
	parkingSleepers = 1 << 31
	parkingHolders  = parkingSleepers - 1
)

// parkingLock wakes one sleeper at a time. The last holder clears the sleepers
// flag and wakes one, who sets it again in case there are others.
type parkingLock struct {
	state atomic.Uint32
	// wakes counts wakeups, and is what threads sleep on.
	wakes atomic.Uint32
	// wakeups is what goroutines sleep on instead.
	wakeups chan struct{}
}

func (l *parkingLock) acquire(unit, conflicts uint32) {
	for woken := uint32(0); ; {
		wakes, state := l.wakes.Load(), l.state.Load()
		if state&conflicts == 0 {
			if l.state.CompareAndSwap(state, state+unit|woken) {
				return
			}
		} else if l.state.CompareAndSwap(state, state|parkingSleepers) {
			if woken = parkingSleepers; l.wakeups != nil {
				<-l.wakeups
			} else {
				sys.FutexWait(&l.wakes, wakes)
			}
		}
	}
}

func (l *parkingLock) release(unit uint32) {
	// If the swap fails there is a new holder, who will see the flag.
	if l.state.Add(-unit) != parkingSleepers || !l.state.CompareAndSwap(parkingSleepers, 0) {
		return
	}
	if l.wakeups == nil {
		l.wakes.Add(1)
		sys.FutexWake(&l.wakes, 1)
		return
	}
	select {
	case l.wakeups <- struct{}{}:
	default:
	}
}
