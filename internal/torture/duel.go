package torture

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"time"
)

// duel races two tries. A winner stays until the other's call has returned, which
// hangs a try that looks first and then waits for a lock that it saw free.
func (s *session) duel(u *subject, tries [2]*method) {
	const length, spinsPerYield = 500 * time.Microsecond, 200
	doing := fmt.Sprintf("%s raced %s", tries[0].name, tries[1].name)
	s.Announce(doing + ": the loser waits, where it must return at once")
	// A worker's count is odd while it is in its try.
	var calls [2]atomic.Uint64
	u.handle(1)
	s.Round(len(tries), func(id int) {
		try, h, mine, theirs := tries[id], u.handle(id), &calls[id], &calls[1-id]
		for start := time.Now(); time.Since(start) < length; s.Step(id) {
			mine.Add(1)
			unlock, ok := h.attempt(try, call{key: u.keys[0]})
			mine.Add(1)
			if !ok {
				continue
			}
			s.enter(&u.cells[0], try.weight())
			for seen, spins := theirs.Load(), 1; seen%2 == 1 && theirs.Load() == seen && !closed(s.over); spins++ {
				if spins%spinsPerYield == 0 {
					runtime.Gosched()
				}
			}
			u.cells[0].inside.Add(-try.weight())
			unlock()
		}
	})
	s.checkAtRest(u, "at rest after "+doing)
}
