package sched

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/atomstress/atomstress/internal/explore/findings"
)

// A schedule goes on after the test has returned, and that part is its tail. It
// ends when nobody can move. Tickers and spinners never get there, so the tail
// has a budget, which is stretched for as long as a goroutine seems to be stuck.
const (
	// A test's first tail is long. If that does not end, the later ones are short.
	firstTail, shortTail = 20_000, 500
	// A decision costs one, and these cost more.
	leapCost, spinCost = 10, 200
	// stuckSteps is how long others must repeat themselves before a blocked goroutine has leaked.
	stuckSteps  = 400_000
	longestTail = 5 * stuckSteps
	// stuckLeaps is how often the clock must move for others before a blocked test is deadlocked.
	stuckLeaps = 100_000
	// strayPatience is the real time that goroutines outside the scheduler have to end a deadlock.
	strayPatience = 2 * time.Second
)

// ending is the part of a world that decides when it has ended, and how.
type ending struct {
	// endedAt is the step at which the test returned, or zero, and spent how much tail there has been.
	endedAt, spent int
	// reviewedAt is the last step at which the tail had used its budget.
	reviewedAt int
	// quietSince is the last step at which a test's own goroutine ran or a counted
	// loop went round, and quietLeaps how often a clock has moved since.
	quietSince, quietLeaps, quietLaps int
	// hurried says that the clock was run far ahead to see whether anybody waits for a date.
	hurried bool
	// overtime says that a long timer of the test's own fired after the test had
	// returned. If that fails the test or panics on purpose, it was a watchdog.
	overtime bool
	// strayTime is the real time that has been spent waiting for strays.
	strayTime time.Duration
}

// follow charges the tail, and reports whether the schedule goes on.
func (w *world) follow(cost int) bool {
	if w.endedAt != 0 && !w.over {
		if w.spent += cost; w.spent > w.tail {
			w.review()
		}
	}
	return !w.over
}

// review ends a tail that has used its budget, unless some goroutine may prove to have leaked.
func (w *world) review() {
	w.noteLaps()
	var stuck []*goroutine
	w.idlers, w.settled = nil, !w.timerOlderThan(w.steps)
	for _, g := range w.live {
		spinsInVain := g.resting && g.exhausted && g.unblocked()
		w.settled = w.settled && (spinsInVain && !g.canMove() || !g.unblocked())
	}
	for _, g := range w.live {
		switch {
		case w.settled && g.unblocked():
			g.where()
			w.idlers = append(w.idlers, g)
		case g.unblocked() || g.lastRan > (w.reviewedAt+w.steps)/2:
		case g.idles():
			w.idlers = append(w.idlers, g)
		case !w.timerOlderThan(g.lastRan):
			stuck = append(stuck, g)
		}
	}
	w.reviewedAt, w.tail = w.steps, 2*w.spent
	if len(stuck) == 0 {
		w.cut = true
		w.finish(nil)
	} else if stuck = slices.DeleteFunc(stuck, w.recentlyMoved); len(stuck) > 0 && !w.awaitStrays(strayPatience) {
		w.finish(stuck)
	}
}

func (w *world) recentlyMoved(g *goroutine) bool {
	return w.steps-max(g.lastRan, w.quietSince) < stuckSteps
}

func (w *world) noteLaps() {
	if w.quietLaps != laps {
		w.quietLaps, w.quietSince, w.quietLeaps = laps, w.steps, 0
	}
}

// timerOlderThan reports whether a timer that was set by that step has yet to fire.
func (w *world) timerOlderThan(step int) bool {
	old := func(t *timer) bool { return t.setAt <= step }
	return slices.ContainsFunc(w.clock.timers, old) ||
		slices.ContainsFunc(w.bubbles, func(c *clock) bool { return !c.stopped && slices.ContainsFunc(c.timers, old) })
}

// leap moves a clock to its next timer, and notices a deadlock beside a ticker.
func (w *world) leap(c *clock) {
	const never = 10 * 365 * 24 * time.Hour
	c.now = max(c.now, c.timers[0].due)
	if !w.count() || !w.follow(leapCost) || w.endedAt != 0 {
		return
	}
	w.noteLaps()
	switch w.quietLeaps++; {
	case w.quietLeaps < stuckLeaps || w.timerOlderThan(w.quietSince):
	case c.now < never:
		c.now, w.hurried = 2*c.now, true
	case !w.awaitStrays(strayPatience):
		w.deadlock("the test is blocked, and the goroutines that timers keep going never wake it")
	}
}

// conclude is for when every goroutine is blocked and no timer is set.
func (w *world) conclude() {
	var stuck []*goroutine
	w.idlers, w.settled = nil, true
	for _, g := range w.live {
		if w.endedAt != 0 && g.idles() {
			w.idlers = append(w.idlers, g)
		} else {
			stuck = append(stuck, g)
		}
	}
	switch {
	case len(stuck) > 0 && w.awaitStrays(strayPatience):
	case w.endedAt == 0:
		w.deadlock("every goroutine is blocked, and nothing is left to wake one")
	default:
		w.finish(stuck)
	}
}

func (w *world) deadlock(message string) {
	w.lockedOut = w.anyLockedOut()
	w.fail(findings.Deadlock, message)
}

func (w *world) anyLockedOut() bool { return slices.ContainsFunc(w.live, (*goroutine).lockedOut) }

func (g *goroutine) lockedOut() bool { return g.op.locks && !g.unblocked() }

// finish ends the tail.
func (w *world) finish(stuck []*goroutine) {
	w.idlers = slices.DeleteFunc(w.idlers, func(g *goroutine) bool { return g.library })
	if w.leaks && len(stuck) == 0 {
		stuck = w.idlers
	}
	if len(stuck) > 0 {
		w.fail(findings.Leak, fmt.Sprint("the test has returned, and leaves ", findings.Count(len(stuck), "goroutine"), " that can never go on"))
	}
	w.over = true
}

// idles reports whether a blocked goroutine is a worker that waits for work: it
// receives, or waits on a sync.Cond, inside a loop that has no set number of rounds.
func (g *goroutine) idles() bool {
	return g.library || g.op.idlesIn != 0 && g.where().openLoops() >= g.op.idlesIn-1
}

// How deep in open-ended loops a wait must be for its goroutine to be idle, plus one.
const (
	idlesAnywhere = 1 + iota
	idlesInALoop
	// The loop that tests a sync.Cond's condition again does not count.
	idlesInTwoLoops
)

// loops maps a file to what [Loops] was told of it.
var loops sync.Map

// Loops takes a file's ranges of lines as first, last, and the number of open-ended
// loops of the same function around them. A later range overrides an earlier one.
func Loops(file string, ranges ...int) { loops.Store(file, ranges) }

// loopsAt remembers the count for each return address, which is slow to resolve.
var loopsAt = map[uintptr]int{}

func (p place) openLoops() (total int) {
	for _, pc := range p {
		depth, known := loopsAt[pc]
		if !known {
			frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
			if ranges, ok := loops.Load(frame.File); ok {
				for r := range slices.Chunk(ranges.([]int), 3) {
					if r[0] <= frame.Line && frame.Line <= r[1] {
						depth = r[2]
					}
				}
			}
			loopsAt[pc] = depth
		}
		total += depth
	}
	return total
}
