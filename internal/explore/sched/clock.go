package sched

import (
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/explore/findings"
	"github.com/atomstress/atomstress/internal/explore/search"
)

const (
	// stepTime is what a step, or a look at the clock, takes. Time must pass for a
	// test that works until a timer stops it.
	stepTime = 100 * time.Nanosecond
	// mostStalls bounds, in stalls, how long short timers may hold up a schedule's goroutines in all.
	mostStalls = 4
	// mostEarly is how many ordinary timeouts may expire in one schedule while a goroutine could run.
	mostEarly = 2
	// A test's own timer is a watchdog from this length up, and its context's deadline from twice that.
	watchdogWait = 500 * time.Millisecond
)

// clock is the time of a schedule, or of a synctest bubble in it. It jumps to
// the next timer when nobody can move.
type clock struct {
	epoch time.Time
	now   time.Duration
	// timers is in order of being due.
	timers []*timer
	// stalled is how much time short timers have taken from goroutines that could run.
	stalled time.Duration
	// members counts the live goroutines that read it.
	members int
	// A bubble's time passes only by jumps, and has stopped once its test has returned.
	bubble, stopped bool
}

// timer calls a function, which must not take a step, at a time on its clock.
type timer struct {
	clock             *clock
	due, wait, period time.Duration
	fire              func(ringer *goroutine)
	// ordinary says that it belongs to the code under test, which must be right whenever it expires.
	ordinary bool
	// awaited, if not nil, reports whether a goroutine is blocked on the channel that it will ready.
	awaited func() bool
	// early says that it expired as an ordinary timeout while a goroutine could run.
	early bool
	// ofContext says that the goroutine which it starts may come too late to wake anybody.
	ofContext bool
	// lost is how much of its wait has passed while a goroutine was held up.
	lost time.Duration

	setter    *goroutine
	setAt     int
	statement uint32
	seen      vector
	dice      uint64
	place     place
}

// now returns the time on g's clock.
func (g *goroutine) now() time.Time {
	c := g.clock
	if !c.bubble {
		g.touch(&g.w.time, true)
		if c.now += stepTime; g.hiding && g.forced {
			// Nothing but time can end this loop, so it may as well pass quickly.
			c.now += stepTime * time.Duration(g.hiddenSteps)
		}
	}
	return c.epoch.Add(c.now)
}

// after sets a timer. It repeats if period is positive.
func (g *goroutine) after(wait, period time.Duration, fire func(ringer *goroutine)) *timer {
	const century = 100 * 365 * 24 * time.Hour // Much longer would overflow.
	w := g.w
	t := &timer{
		clock: g.clock, due: g.clock.now + min(max(wait, 0), century), wait: wait, period: period, fire: fire, ordinary: statement&findings.InTest == 0,
		setter: g, setAt: w.steps, statement: statement, seen: g.snapshot(), dice: g.draw(),
	}
	if w.waits = true; w.tracing {
		t.place = w.placeOf(g)
	}
	g.touch(&w.time, true)
	t.insert()
	return t
}

// afterFunc sets a timer that starts a goroutine.
func (g *goroutine) afterFunc(wait time.Duration, body func()) (t *timer) {
	g.w.watch()
	t = g.after(wait, 0, func(ringer *goroutine) {
		child := ringer.spawn(body)
		child.birth, child.statement, child.born, child.expires = t.statement, t.statement, t.place, t
	})
	return t
}

// stop reports whether t had yet to fire.
func (g *goroutine) stop(t *timer) bool {
	c := t.clock
	g.touch(&g.w.time, true)
	i := slices.Index(c.timers, t)
	if i >= 0 {
		c.timers = slices.Delete(c.timers, i, i+1)
	}
	return i >= 0
}

func (t *timer) insert() {
	c := t.clock
	i := len(c.timers)
	for i > 0 && c.timers[i-1].due > t.due {
		i--
	}
	c.timers = slices.Insert(c.timers, i, t)
}

func (c *clock) due() bool { return len(c.timers) > 0 && c.timers[0].due <= c.now && !c.stopped }

// brief reports whether a timer is so short, or so nearly over, that any goroutine could be held up for the rest of it.
func (w *world) brief(t *timer) bool { return t.wait < w.stall || t.due-w.clock.now < w.stall/2 }

// expendable reports whether a timer is a timeout that the test does not count on.
func (w *world) expendable(t *timer) bool { return t.ordinary && !w.watchdogs[t.statement] }

// mayExpireEarly reports whether the next timer could beat a goroutine that is
// able to run. That must never take a test's own timeout more than half its way.
func (w *world) mayExpireEarly() bool {
	c := &w.clock
	if len(c.timers) == 0 || c.due() {
		return false
	}
	next := c.timers[0]
	gap := next.due - c.now
	if w.brief(next) {
		if c.stalled+gap > mostStalls*w.stall {
			return false
		}
	} else if !w.timeouts || len(w.early) == mostEarly || !w.expendable(next) || next.awaited != nil && !next.awaited() {
		return false
	}
	for _, t := range c.timers {
		if t.wait >= w.stall && t.lost+gap > t.wait/2 && !w.expendable(t) {
			return false
		}
	}
	return true
}

func (w *world) expireEarly() {
	c := &w.clock
	next := c.timers[0]
	gap := next.due - c.now
	if w.brief(next) {
		c.stalled += gap
	} else {
		if w.early, next.early = append(w.early, next.statement), true; !next.ofContext {
			w.felt = append(w.felt, next.statement)
		}
		for _, g := range w.live {
			g.heldUp = g.heldUp || g.canMove()
		}
	}
	for _, t := range c.timers {
		t.lost += gap
	}
	c.now = next.due
}

func (g *goroutine) stillHeldUp() bool { return g.heldUp && g != running && g.canMove() }

func (w *world) fireDue() {
	for w.clock.due() {
		w.fire(&w.clock, 0)
	}
	for _, c := range w.bubbles {
		for c.due() {
			w.fire(c, w.firstOfEquals(c))
		}
	}
}

// firstOfEquals chooses among a bubble's timers for the same instant, which Go fires in a random order.
func (w *world) firstOfEquals(c *clock) int {
	const most = 3
	var equals []search.Move
	for i, t := range c.timers[:min(most, len(c.timers))] {
		if t.due == c.timers[0].due {
			equals = append(equals, search.Move(-1-i))
		}
	}
	return int(-1 - w.choose(w.current, equals, 1))
}

func (w *world) fire(c *clock, index int) {
	t, ringer := c.timers[index], &w.ringer
	c.timers = slices.Delete(c.timers, index, index+1)
	if w.tracing {
		w.record(ringer, "ends a wait of "+t.wait.String(), t.statement, t.place)
	}
	if w.endedAt != 0 && t.statement&findings.InTest != 0 && t.wait >= watchdogWait {
		w.overtime = true
	}
	ringer.clock, ringer.seen, ringer.dice = c, t.seen, t.dice
	ringer.note(t.dice)
	ringer.touch(&w.time, true)
	t.fire(ringer)
	if w.steps++; t.period > 0 {
		t.due, t.setAt, t.lost = c.now+t.period, w.steps, 0
		t.insert()
	}
	w.news = w.steps
}

// moveBubble is for when nobody can move, and reports whether it changed anything.
// As in Go, a goroutine that waits for a lock keeps its bubble's time still.
func (w *world) moveBubble() bool {
	for _, c := range w.bubbles {
		switch {
		case c.members == 0 || slices.ContainsFunc(w.live, func(g *goroutine) bool { return g.clock == c && g.lockedOut() }):
		case !c.stopped && len(c.timers) > 0:
			w.leap(c)
			return true
		case c.stopped && !slices.ContainsFunc(w.live, func(g *goroutine) bool { return g.clock == c && g.unblocked() }):
			w.fail(findings.Leak, "the function given to synctest.Test has returned, and leaves "+findings.Count(c.members, "goroutine")+" blocked")
			return true
		}
	}
	return false
}
