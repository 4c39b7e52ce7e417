package sched

import (
	"slices"
	"time"
)

// SynctestTest runs f on a goroutine with a clock of its own, which those that it starts inherit.
func SynctestTest(t *T, f func(*T)) {
	g := scheduled()
	if g.clock.bubble {
		panic("synctest.Run called from within a synctest bubble")
	}
	c := &clock{epoch: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).Local(), bubble: true}
	g.w.bubbles = append(g.w.bubbles, c)
	inner := &T{T: t.T, visit: t.visit, name: t.name}
	t.visit.helpers++
	g.clock = c
	g.spawn(func() {
		defer func() { c.stopped = true }()
		inner.run(f)
	})
	g.clock = &g.w.clock
	g.block(op{name: waitsForChildren}, func() bool { return c.members == 0 })
	g.w.bubbles = slices.DeleteFunc(g.w.bubbles, func(other *clock) bool { return other == c })
	g.gather(c)
}

func SynctestWait() {
	g := scheduled()
	if !g.clock.bubble {
		panic("goroutine is not in a bubble")
	}
	g.idle("synctest.Wait")
	g.gather(g.clock)
}

// gather has all that a bubble's goroutines have done happen before g goes on.
func (g *goroutine) gather(c *clock) {
	for _, member := range g.w.all {
		if member.clock == c && member != g {
			member.release(&g.seen)
		}
	}
}
