package scenarios

import (
	"fmt"
	"strings"
	"sync"

	"github.com/puzpuzpuz/xsync/v4"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/lwlock"
)

// peerLocks are the Go locks that the lwlock scenario can race. Each here has a loop
// of its own, because a shared one would call through an interface what a
// program gets inlined.
func peerLocks() []Variant {
	return append([]Variant{
		{Name: "sync-rwmutex", Purpose: "the standard library's reader-writer lock", Build: buildSyncRWMutex, GoScheduled: true},
		{Name: "sync-mutex", Purpose: "the standard library's mutex, which readers take too", Build: buildSyncMutex, GoScheduled: true},
		{Name: "rwmutex", Purpose: "lwlock.RWMutex", Build: buildRWMutex, GoScheduled: true},
		{Name: "xsync-rbmutex", Purpose: "xsync's reader-biased lock", Build: buildRBMutex, GoScheduled: true},
	}, rivalLocks()...)
}

// dealtWorkload gives each worker a batch that deals its operations to loop.
func dealtWorkload[L any](bank *lockBank[L], loop lockLoop) Workload {
	return bankWorkload(bank, func(*Worker) lockLoop { return loop })
}

// bankWorkload is dealtWorkload for workers that each need a loop of their own.
func bankWorkload[L any](bank *lockBank[L], loopFor func(*Worker) lockLoop) Workload {
	return Workload{
		Start: bank.timingAcquisitions(func(w *Worker) Batch {
			t, loop := bank.join(w), loopFor(w)
			return func(n int) { t.deal(loop, n) }
		}),
		Check: bank.check,
		Describe: func() string {
			const most = 8
			var lines []string
			for i, g := range bank.locks[:min(most, len(bank.locks))] {
				lines = append(lines, fmt.Sprintf("lock %d: %+v", i, &g.lock))
			}
			return strings.Join(lines, "\n")
		},
	}
}

func buildSyncRWMutex(env *Env) Workload {
	bank := newLockBank[sync.RWMutex](env)
	return dealtWorkload(bank, func(t *traffic, lock, n int) {
		for g := notNil(bank.locks[lock]); n > 0; n-- {
			if t.reading() {
				g.lock.RLock()
				t.read(&g.ledger)
				g.lock.RUnlock()
			} else {
				g.lock.Lock()
				t.write(&g.ledger)
				g.lock.Unlock()
			}
			t.think.Do()
		}
	})
}

func buildRWMutex(env *Env) Workload {
	bank := newLockBank[lwlock.RWMutex](env)
	// Its timer can fire between its slices, when another variant has the shared memory.
	for i := range bank.locks {
		bank.locks[i] = sys.OnHeap[guarded[lwlock.RWMutex]](env.Memory)
	}
	return dealtWorkload(bank, func(t *traffic, lock, n int) {
		for g := notNil(bank.locks[lock]); n > 0; n-- {
			if t.reading() {
				g.lock.RLock()
				t.read(&g.ledger)
				g.lock.RUnlock()
			} else {
				g.lock.Lock()
				t.write(&g.ledger)
				g.lock.Unlock()
			}
			t.think.Do()
		}
	})
}

func buildSyncMutex(env *Env) Workload {
	bank := newLockBank[sync.Mutex](env)
	return dealtWorkload(bank, func(t *traffic, lock, n int) {
		for g := notNil(bank.locks[lock]); n > 0; n-- {
			if t.reading() {
				g.lock.Lock()
				t.read(&g.ledger)
			} else {
				g.lock.Lock()
				t.write(&g.ledger)
			}
			g.lock.Unlock()
			t.think.Do()
		}
	})
}

func buildRBMutex(env *Env) Workload {
	// Only the constructor gives the lock its fast path, so it is on the heap.
	sys.NoteHeap(env.Memory)
	bank := newLockBank[*xsync.RBMutex](env)
	mutexes := make([]*xsync.RBMutex, len(bank.locks))
	for i, g := range bank.locks {
		mutexes[i] = xsync.NewRBMutex()
		g.lock = mutexes[i]
	}
	return dealtWorkload(bank, func(t *traffic, lock, n int) {
		// Reading the pointer from shared memory each time is not part of the lock.
		for g, mutex := notNil(bank.locks[lock]), mutexes[lock]; n > 0; n-- {
			if t.reading() {
				token := mutex.RLock()
				t.read(&g.ledger)
				mutex.RUnlock(token)
			} else {
				mutex.Lock()
				t.write(&g.ledger)
				mutex.Unlock()
			}
			t.think.Do()
		}
	})
}
