package rivals

import (
	"runtime"
	"sync/atomic"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/cpu"
)

// patience is how many pauses a waiter makes before it suspects that someone
// ahead of it is not running.
var patience = 128 * runtime.NumCPU()

// impatient counts the waiters that have run out of patience.
var impatient atomic.Int32

// spinner is one wait.
//
// An honest wait can outlast any patience, as on the other socket of a [CNA], and
// waiters that yield all the time are late for the lock. So a waiter yields only now
// and then, unless there are so many that they leave no processor for the holder.
type spinner struct {
	pauses int
	// processors is known once the waiter is counted among the impatient.
	processors int
	crowded    bool
}

// pause waits a moment: for n pauses, or by yielding.
func (s *spinner) pause(n int) {
	if s.crowded || s.pauses >= patience {
		s.yield()
		return
	}
	s.pauses += n
	for range n {
		atomics.Pause()
	}
}

func (s *spinner) yield() {
	if s.processors == 0 {
		s.processors = min(runtime.GOMAXPROCS(0), runtime.NumCPU())
		impatient.Add(1)
	}
	s.pauses, s.crowded = 0, s.crowded || int(impatient.Load()) >= s.processors
	cpu.Yield()
}

// end makes the spinner ready for another wait.
func (s *spinner) end() {
	if s.processors != 0 {
		impatient.Add(-1)
	}
	*s = spinner{}
}

// awaitHandOver returns once the flag is clear.
func awaitHandOver(waiting *atomic.Bool) {
	var wait spinner
	for waiting.Load() {
		wait.pause(1)
	}
	wait.end()
}
