package lwlock

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/atomstress/atomstress/atomics"
)

// RWMutex's tuning. Its correctness depends on none of these.
const (
	// A waiter polls the lock rwPolls times before it sleeps. It pauses
	// rwPollPause before each poll, doubled after every rwPollsPerDoubling.
	rwPolls            = 24
	rwPollPause        = 40 * time.Nanosecond
	rwPollsPerDoubling = 6
	// A writer polls rwPollsForRoused times for the next woken reader to run.
	rwPollsForRoused = 18

	// If the lock is released rwBusyReleases times during rwFirstPause, it changes
	// hands faster than its cache line can change cores, and joining in would slow
	// everyone down. The caller stands aside once, for less than a sleep would take.
	rwFirstPause   = 100 * time.Nanosecond
	rwBusyReleases = 3
	rwAsidePause   = 20 * time.Microsecond
)

// worthSpinning is false if the lock may wait for a goroutine that is
// asleep or has only just been woken, and may need this very processor.
func (m *RWMutex) worthSpinning() bool {
	return m.sleepers.Load() == 0 && !m.queue.neglected() && rwParallel()
}

// standAside pauses if the lock, last seen as s, is busy, and reports whether it was.
func (m *RWMutex) standAside(s uint64) (busy bool) {
	rwPause(rwFirstPause)
	if busy = m.state.Load()/rwRelease*rwRelease-s/rwRelease*rwRelease >= rwBusyReleases*rwRelease; busy {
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
	return rwSpin(rwPolls, m.claim)
}

// letRousedRun holds back a claim while woken readers are running in quick succession.
// The writer must wait for them anyway, and its claim would put each back to sleep
// after one read. No more can fall asleep without a claim.
func (m *RWMutex) letRousedRun() {
	for left := m.sleepers.Load(); left > 0 && rwParallel(); left-- {
		if !rwSpin(rwPollsForRoused, func() bool { return m.sleepers.Load() < left }) {
			return
		}
	}
}

// spinUntil reports whether the bits of mask soon came to be as wanted.
func (m *RWMutex) spinUntil(mask, want uint64) bool {
	return rwSpin(rwPolls, func() bool { return m.state.Load()&mask == want })
}

func rwSpin(polls int, done func() bool) bool {
	for poll := range polls {
		if done() {
			return true
		}
		rwPause(rwPollPause << (poll / rwPollsPerDoubling))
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
