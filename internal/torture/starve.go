package torture

import "time"

const (
	// A waiter starves if it is passed this often and for this long. Locks that
	// bound the passing do it by one or the other.
	starvingPasses = 2000
	starvingTime   = 300 * time.Millisecond
	// A slow relay is judged on fewer passes, once its time is up.
	fewestStarvingPasses = 50
)

// checkStarvation notes who can be kept out for ever. Many locks choose that.
func (s *session) checkStarvation() {
	for _, victim := range s.shape.modes() {
		for _, runner := range s.shape.modes() {
			if s.Capacity >= 3 && !(victim.reading && runner.reading) {
				s.relay(s.newSubject(), victim, runner)
			}
		}
	}
}

// relay keeps a lock busy with runners, each of which arrives before the last
// one leaves, and sees whether a waiter that came before them all gets in.
func (s *session) relay(u *subject, victimTakes, runnerTakes *method) {
	s.Announce("a " + victimTakes.role() + " waited while " + runnerTakes.role() + "s kept arriving")
	runner := s.hold(u, 1, runnerTakes)
	victim := s.start(u, 0, caller{method: victimTakes})
	close(victim.leave)
	s.pause(shortPause)
	start, periods, length := time.Now(), 0, min(starvingTime, s.ample())
	for passes := 0; !closed(victim.returned) && !s.stop.Load(); passes++ {
		waited := time.Since(start)
		// Writers that spin without yielding relay too slowly to be judged.
		tooSlow := !runner.reading && passes < fewestStarvingPasses
		if waited > length && (passes >= starvingPasses || tooSlow || waited > s.ample()/2) {
			if waited > starvingTime && passes >= fewestStarvingPasses && periods >= periodsToBlock {
				s.note("a %s can starve: %d %ss that came later went ahead of it, for %v, and it got in only when they stopped",
					victim.role(), passes, runner.role(), waited.Round(time.Millisecond))
			}
			break
		}
		// The victim must have been kept out by the lock, and not by the scheduler.
		if periods < periodsToBlock && waited > time.Duration(periods)*starvingTime/(2*periodsToBlock) {
			letEveryoneRun()
			periods++
		}
		next := s.start(u, 2-passes%2, caller{method: runnerTakes})
		if next.reading {
			s.comes(next.returned, periodsToBlock)
		} else {
			s.pause(shortPause)
		}
		s.dismiss(runner)
		runner = next
		s.await(runner.returned)
	}
	s.dismiss(runner, victim)
}
