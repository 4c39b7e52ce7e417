package sched

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/atomstress/atomstress/internal/explore/search"
)

// Channels stay real, so that they can be shared with the standard library. But a
// goroutine never blocks on one: it joins the channel's queue here, and its
// operation is tried again, without blocking, when the channel changes. Only an
// unbuffered exchange between two of ours is made by hand.

// channel is what one schedule knows of one.
type channel struct {
	waiting []*goroutine
	// items has what each value in the buffer comes after, and slots what each
	// free place does: a send waits for the receive that made room for it.
	items, slots    []vector
	known, isClosed bool
	ofTimer         bool
}

func (*channel) abandon() {}

// selection is a goroutine's part in this.
type selection struct {
	cases []Case
	// chosen is the index of the case that was carried out, or -1.
	chosen int
	// queued says that it is waiting in the queue of each case's channel.
	queued bool
	// ties counts its selects in which several cases were ready.
	ties int
}

// freeTies is how many of a goroutine's ties are tried every way at no cost. A
// loop that could always pass over the case that ends it has no end of schedules.
const freeTies = 3

func (w *world) channelOf(c Case) (*object, *channel) {
	o := w.objects.of(c.channel())
	ch := stateOf[channel](o)
	if !ch.known {
		// What it holds already was sent before the schedule began.
		length, _ := c.buffered()
		ch.known, ch.items = true, make([]vector, length)
	}
	return o, ch
}

// communicate arrives in one step and is served in another, since a partner
// that does not wait can tell whether g has arrived.
func (g *goroutine) communicate(name string, hasDefault bool, cases ...Case) int {
	next := op{name: name, writes: !hasDefault, idlesIn: idlesInALoop}
	if len(cases) == 0 {
		next.idlesIn = idlesAnywhere
	}
	for _, c := range cases {
		length, _ := c.buffered()
		if next.at, next.detail = c.channel(), mix(next.detail, uint64(length)); c.sends() && next.at != nil {
			next.writes, next.idlesIn = true, 0
		}
	}
	if g.await(next, nil); counting != nil {
		counting.communication(g, hasDefault, cases)
	}
	g.cases = append(g.cases[:0], cases...)
	for _, c := range cases {
		if c.channel() != nil {
			o, _ := g.w.channelOf(c)
			if g.touch(o, false); c.sends() {
				g.access(c.channel(), 1, onChannel)
			}
		}
	}
	if g.chosen = g.attempt(); g.chosen < 0 {
		if hasDefault {
			g.amend(": nothing is ready")
			return -1
		}
		g.setQueued(true)
		g.wait(op{name: name, idlesIn: next.idlesIn}, g.served)
	}
	if len(cases) > 1 && g.logging() {
		g.amend(fmt.Sprint(": case ", g.chosen+1))
	}
	cases[g.chosen].finish()
	return g.chosen
}

func (g *goroutine) served() bool { return g.chosen >= 0 }

func (g *goroutine) setQueued(queued bool) {
	g.queued = queued
	for _, c := range g.cases {
		if c.channel() == nil {
			continue
		}
		o, ch := g.w.channelOf(c)
		if g.touch(o, true); queued {
			ch.waiting = append(ch.waiting, g)
		} else if i := slices.Index(ch.waiting, g); i >= 0 {
			ch.waiting = slices.Delete(ch.waiting, i, i+1)
		}
	}
}

// attempt carries out one of g's cases that is ready, and returns its index or -1.
func (g *goroutine) attempt() int {
	w := g.w
	ready := w.moves[:0]
	for i, c := range g.cases {
		if c.channel() == nil {
			continue
		}
		length, capacity := c.buffered()
		if partner, _ := w.partner(c); partner == nil && (c.sends() && length == capacity || !c.sends() && length == 0) {
			if closed, done := c.ended(); done {
				g.transferred(c)
				return i
			} else if !closed {
				continue
			}
		}
		ready = append(ready, search.Move(-1-i))
	}
	if len(ready) == 0 {
		return -1
	}
	i := int(-1 - g.breakTie(ready))
	g.note(uint64(i))
	c := g.cases[i]
	o, ch := w.channelOf(c)
	if partner, index := w.partner(c); partner != nil {
		c.complete(partner.cases[index])
		g.touch(o, true)
		mine := g.snapshot()
		partner.release(&g.seen)
		partner.acquire(mine)
		partner.serve(index)
	} else if c.try() {
		g.transferred(c)
		ch.serveWaiting()
	} else {
		return g.attempt() // A stray got there first.
	}
	return i
}

func (g *goroutine) breakTie(ready []search.Move) search.Move {
	free := len(ready)
	if free > 1 {
		if g.ties++; g.ties > freeTies {
			fair := mix(uint64(g.ties), 0) >> 33 % uint64(len(ready))
			ready[0], ready[fair], free = ready[fair], ready[0], 1
		}
	}
	if g.hiding {
		return ready[0]
	}
	return g.w.choose(g, ready, free)
}

// partner returns the first goroutine to wait for the other half of c.
func (w *world) partner(c Case) (*goroutine, int) {
	if _, capacity := c.buffered(); capacity > 0 {
		return nil, 0
	}
	_, ch := w.channelOf(c)
	for _, g := range ch.waiting {
		for i, other := range g.cases {
			if other.channel() == c.channel() && other.sends() != c.sends() {
				return g, i
			}
		}
	}
	return nil, 0
}

// transferred gives the memory model's edges to a case that was carried out on the real channel.
func (g *goroutine) transferred(c Case) {
	o, ch := g.w.channelOf(c)
	length, capacity := c.buffered()
	g.touch(o, !c.foundClosed())
	switch {
	case c.foundClosed() && ch.isClosed:
		g.acquire(o.released)
	case c.foundClosed() || capacity == 0 || !c.sends() && len(ch.items) == 0:
		g.w.heardFromOutside()
	case c.sends():
		for len(ch.slots) > 0 && len(ch.items)+len(ch.slots) >= capacity {
			g.acquire(ch.slots[0])
			ch.slots = ch.slots[1:]
		}
		if ch.items = append(ch.items, g.snapshot()); len(ch.items) > length {
			g.w.heardFromOutside()
		}
	default:
		// There is more than one to take only if a stray has received.
		for first := true; first || len(ch.items) > length; first = false {
			g.acquire(ch.items[0])
			ch.items = ch.items[1:]
		}
		ch.slots = append(ch.slots, g.snapshot())
	}
}

// closed comes after g has closed the real channel.
func (g *goroutine) closed(at unsafe.Pointer) {
	o := g.w.objects.of(at)
	ch := stateOf[channel](o)
	if ch.isClosed = true; g.expires != nil && g.expires.early && len(ch.waiting) > 0 {
		g.w.felt = append(g.w.felt, g.expires.statement)
	}
	g.access(at, 1, onChannel|writing)
	g.touch(o, true)
	g.release(&o.released)
	ch.serveWaiting()
}

// serveWaiting serves, in order, the goroutines in the queue that the real channel now can.
func (ch *channel) serveWaiting() {
	for len(ch.waiting) > 0 && ch.waiting[0].retry() {
	}
}

// retry reports whether one of a queued goroutine's cases could be carried out.
func (g *goroutine) retry() bool {
	i := slices.IndexFunc(g.cases, Case.try)
	if i >= 0 {
		g.transferred(g.cases[i])
		g.serve(i)
	}
	return i >= 0
}

func (g *goroutine) serve(index int) {
	g.chosen = index
	g.note(uint64(index))
	g.setQueued(false)
}

// settle serves the goroutines whose channels something outside the scheduler has changed, and reports whether there were any.
func (w *world) settle() (served bool) {
	for _, g := range w.live {
		if g.queued && g.retry() {
			served = true
		}
	}
	return served
}
