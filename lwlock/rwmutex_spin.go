package lwlock

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/atomstress/atomstress/atomics"
)

// RWMutex's tuning. Its correctness depends on none of these.
const (
	// A waiter looks at the lock rwLooks times before it sleeps. It pauses
	// rwLookPause before each look, doubled after every rwLooksPerDoubling.
	rwLooks            = 24
	rwLookPause        = 40 * time.Nanosecond
	rwLooksPerDoubling = 6
	// A writer looks rwLooksForRoused times for the next woken reader to run.
	rwLooksForRoused = 18

	// If the lock is released rwBusyTurns times during rwFirstPause, it changes
	// hands faster than its cache line can change cores, and joining in would slow
	// everyone down. The caller stands aside once, for less than a sleep would take.
	rwFirstPause = 100 * time.Nanosecond
	rwBusyTurns  = 3
	rwAsidePause = 20 * time.Microsecond
)

// worthSpinning is false if the lock may wait for a goroutine that is
// asleep or has only just been woken, and may need this very processor.
func (m *RWMutex) worthSpinning() bool {
	return m.sleepers.Load() == 0 && !m.queue.neglected() && rwParallel()
}

// standAside pauses if the lock, last seen as s, is busy, and reports whether it was.
func (m *RWMutex) standAside(s uint64) (busy bool) {
	rwPause(rwFirstPause)
	if busy = m.state.Load()/rwTurn*rwTurn-s/rwTurn*rwTurn >= rwBusyTurns*rwTurn; busy {
		rwPause(rwAsidePause)
	}
	return busy
}

// spinForClaim does not spin past queued writers.
func (m *RWMutex) spinForClaim() bool {
	s := m.state.Load()
	if s&rwQueued != 0 || m.queue.length.Load() > 0 || !m.worthSpinning() {
		return false
	}
	m.standAside(s)
	return rwSpin(rwLooks, m.claim)
}

// letRousedRun holds back a claim while woken readers are running in quick succession.
// The writer must wait for them anyway, and its claim would put each back to sleep
// after one read. No more can fall asleep without a claim.
func (m *RWMutex) letRousedRun() {
	for left := m.sleepers.Load(); left > 0 && rwParallel(); left-- {
		if !rwSpin(rwLooksForRoused, func() bool { return m.sleepers.Load() < left }) {
			return
		}
	}
}

// spinUntil reports whether the bits of mask soon came to be as wanted.
func (m *RWMutex) spinUntil(mask, want uint64) bool {
	return rwSpin(rwLooks, func() bool { return m.state.Load()&mask == want })
}

func rwSpin(looks int, done func() bool) bool {
	for look := range looks {
		if done() {
			return true
		}
		rwPause(rwLookPause << (look / rwLooksPerDoubling))
	}
	rwCountProcs()
	return false
}

// rwProcs remembers how many goroutines can run at once, because asking takes
// the scheduler's lock. It is renewed whenever a spin fails, and while it is 1.
var rwProcs atomic.Int32

//probe:copy
func init() { rwCountProcs() }

func rwParallel() bool { return rwProcs.Load() > 1 || rwCountProcs() > 1 }

func rwCountProcs() int32 {
	procs := int32(min(runtime.GOMAXPROCS(0), runtime.NumCPU()))
	if rwProcs.Load() != procs {
		rwProcs.Store(procs)
	}
	return procs
}

// rwPauseRate is how many calls of atomics.Pause take a microsecond. It differs
// tenfold between x86 processors alone.
var rwPauseRate = rwMeasurePauses()

// rwPause spins for about d, without reading the clock or any shared line.
func rwPause(d time.Duration) {
	for range max(1, d*rwPauseRate/time.Microsecond) {
		atomics.Pause()
	}
}

func rwMeasurePauses() (rate time.Duration) {
	const tries, pauses, guess = 4, 64, 40
	for range tries { // Disturbances only add time, so the fastest try counts.
		start := time.Now()
		for range pauses {
			atomics.Pause()
		}
		if took := time.Since(start); took > 0 {
			rate = max(rate, 1, pauses*time.Microsecond/took)
		} else { // The clock is coarse.
			rate = max(rate, guess)
		}
	}
	return rate
}
