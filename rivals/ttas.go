package rivals

import (
	"math/rand/v2"
	"sync/atomic"
)

// TTAS is the test-and-test-and-set lock with exponential back-off (Anderson,
// 1990). The last holder tends to win again, which flatters its total.
type TTAS struct{ held atomic.Bool }

// Lock waits, by reading alone, until the lock looks free, and then races for it.
func (l *TTAS) Lock() {
	const shortestBackoff, longestBackoff = 4, 1024
	var wait spinner
	for limit := shortestBackoff; ; limit = min(2*limit, longestBackoff) {
		for l.held.Load() {
			wait.pause(1)
		}
		won := !l.held.Swap(true)
		wait.end() // If someone else won, the lock is moving.
		if won {
			return
		}
		wait.pause(rand.N(limit))
	}
}

// TryLock takes the lock if it is free.
func (l *TTAS) TryLock() bool { return !l.held.Load() && !l.held.Swap(true) }

// Unlock frees the lock for whoever is quickest.
func (l *TTAS) Unlock() { l.held.Store(false) }
