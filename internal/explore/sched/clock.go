package sched

import (
	"slices"
	"time"
)

// stepTime is what a step, or a look at the clock, takes. Time must pass for a
// test that works until a timer stops it.
const stepTime = 100 * time.Nanosecond

// epoch is when every schedule starts. It is the real time, so that times from
// outside the scheduler compare sensibly.
var epoch = time.Now()

// clock is a schedule's time. It jumps to the next timer when nobody can move.
type clock struct {
	now time.Duration
	// timers is in order of being due.
	timers []*Timer
}

// Timer calls a function, which must not take a step, at a time on the schedule's clock.
type Timer struct {
	due, wait, period time.Duration
	fire              func()
	place             place
}

// Now returns the time on the schedule's clock.
func (g *G) Now() time.Time {
	c := &g.w.clock
	c.now += stepTime
	if g.hiding && g.forced {
		// Nothing but time can end this loop, so it may as well pass quickly.
		c.now += stepTime * time.Duration(g.hiddenSteps)
	}
	return epoch.Add(c.now)
}

// After sets a timer. It repeats if period is positive.
func (g *G) After(wait, period time.Duration, fire func()) *Timer {
	const century = 100 * 365 * 24 * time.Hour // Longer would overflow.
	t := &Timer{due: g.w.clock.now + min(max(wait, 0), century), wait: wait, period: period, fire: fire}
	if g.w.Waits = true; g.w.Trace {
		t.place = g.w.here()
	}
	g.w.clock.insert(t)
	return t
}

// AfterFunc sets a timer that starts a goroutine.
func (g *G) AfterFunc(wait time.Duration, body func()) *Timer {
	return g.After(wait, 0, func() { g.Launch(body) })
}

// Stop reports whether t had yet to fire.
func (g *G) Stop(t *Timer) bool {
	c := &g.w.clock
	i := slices.Index(c.timers, t)
	if i >= 0 {
		c.timers = slices.Delete(c.timers, i, i+1)
	}
	return i >= 0
}

// Time returns when t is due, or was.
func (t *Timer) Time() time.Time { return epoch.Add(t.due) }

func (c *clock) insert(t *Timer) {
	i := len(c.timers)
	for i > 0 && c.timers[i-1].due > t.due {
		i--
	}
	c.timers = slices.Insert(c.timers, i, t)
}

func (c *clock) pending() bool { return len(c.timers) > 0 }
func (c *clock) due() bool     { return c.pending() && c.timers[0].due <= c.now }

// imminent reports whether the next timer could beat a goroutine that is able to
// run: if it is short, or nearly over. Were a long one to, every test with a
// timeout would fail.
func (c *clock) imminent(stall time.Duration) bool {
	return c.pending() && !c.due() && (c.timers[0].wait < stall || c.timers[0].due-c.now < stall/2)
}

func (c *clock) skip() { c.now = max(c.now, c.timers[0].due) }

func (c *clock) fireDue(w *world) {
	for c.due() && w.endedAt == 0 {
		t := c.timers[0]
		c.timers = slices.Delete(c.timers, 0, 1)
		if w.Trace {
			w.record(clockMove, "ends a wait of "+t.wait.String(), t.place)
		}
		t.fire()
		if w.Steps++; t.period > 0 {
			t.due = c.now + t.period
			c.insert(t)
		}
		w.news = w.Steps
	}
}
