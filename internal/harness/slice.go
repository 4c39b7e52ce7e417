package harness

import (
	"errors"
	"math"
	"sync"
	"time"

	"github.com/atomstress/atomstress/internal/sys"
)

var epoch = time.Now()

// now reads the monotonic clock alone, where time.Now would read two.
func now() time.Duration { return time.Since(epoch) }

// shortBatch is the least time for a batch: short against any slice, and long
// enough that reading the clock after it costs a quarter of a percent.
func shortBatch() time.Duration {
	const reads, shortest, longest = 32, 20 * time.Microsecond, 100 * time.Microsecond
	cost := longest
	for range 3 {
		start := now()
		for range reads {
			now()
		}
		cost = min(cost, (now()-start)/reads)
	}
	return min(max(400*cost, shortest), longest)
}

// Run runs one slice.
func (l *instance) Run(order Order) (o Outcome, err error) {
	c := l.pool
	l.enter(order.End() + order.Stagger)
	defer c.current.Store(nil)
	paused := sys.WatchForPause()
	if l.plain != nil {
		o = l.plain.run(c, order.End())
		l.total += o.Total
	} else {
		o, err = l.runTimed(order)
	}
	o.Paused = paused()
	return o, errors.Join(err, c.confirmPins())
}

func (l *instance) runTimed(order Order) (o Outcome, err error) {
	c, taking := l.pool, l.pool.Workers
	if order.Solo {
		taking = max(1, len(l.roleNames)) // The first workers each have a different role.
	}
	r := &running{instance: l, order: order, tallies: make([]tally, taking), losses: make([]Loss, taking), rest: func() {}}
	if r.batching = c.batching; order.Solo {
		r.oversubscribed = c.oversubscribed && taking > len(c.Allowed)
	}
	if l.roles != nil {
		rest := make(chan struct{})
		r.rest = sync.OnceFunc(func() { close(rest) })
		for _, m := range l.members {
			m.Rest = rest
		}
	}
	if order.Load.Rate > 0 {
		r.loaded = l.newLoaded()
	}
	r.instruments = c.instrumentsFor(order.Mode)
	heap := c.heap()
	c.do(r.work)
	allocated := c.heap().since(heap)

	o = combine(order, r.tallies)
	l.total += o.Total
	// The collector takes the workers' CPUs by right. So do a workload's own goroutines,
	// and to set aside the rounds in which they ran would cut off the tail.
	if o.Collections, o.Allocated = allocated.cycles, allocated.exceedsOurs(c.Workers); !o.Allocated && (r.loaded == nil || !c.hasHelpers()) {
		o.Loss = overall(r.losses)
	}
	l.allocates = l.allocates || o.Allocated
	if l.roles != nil {
		o.Roles = map[string]uint64{}
		for id := range r.tallies {
			o.Roles[l.roles[id]] += r.tallies[id].total
		}
	}
	if r.loaded != nil {
		o.Response = r.response()
	}
	o.Profile, err = r.profile(o.Total)
	return o, err
}

// running is a slice under way. It has a tally and a loss for each worker that takes part.
type running struct {
	*instance
	*instruments
	batching
	order   Order
	tallies []tally
	losses  []Loss
	// loaded is nil if the workers run flat out.
	loaded *loaded
	// rest tells workers that wait for others to give up.
	rest func()
}

// work is one worker's part of the slice. Inside the window it writes only its
// own stack and its progress.
func (r *running) work(w *worker) {
	if w.id >= len(r.tallies) {
		if w.id == len(r.tallies) && r.roles != nil {
			// All those that take part may be waiting for one that does not.
			time.Sleep(r.order.End())
			r.rest()
		}
		return
	}
	c, m, progress, order := r.pool, r.members[w.id], w.progress, r.order
	if r.roles == nil { // Roles wait for each other, and so must stop together.
		order = order.forWorker(w.id)
	}
	operate := r.instrument(m, order)
	batch := func(n int) int {
		operate(n)
		progress.Add(1)
		if m.Undone == 0 {
			return n
		}
		n, m.Undone = n-min(n, max(0, m.Undone)), 0
		return n
	}
	var responder *realResponder
	if r.loaded != nil {
		responder = r.responderFor(w)
	}
	start := c.startTogether(len(r.tallies))
	var before sys.Service
	var known bool
	if !c.GoScheduled {
		before, known = sys.Thread()
	}
	from := now()
	for now() < start {
	}
	read := r.meter(w.id)
	var t tally
	if responder != nil {
		t = responder.run(order, start)
	} else {
		t = r.run(order, func() time.Duration { return now() - start }, batch)
	}
	r.rest()
	read()
	after, _ := sys.Thread()
	neverSlept := known && after.Sleeps == before.Sleeps
	if neverSlept && len(c.Pins) > 0 {
		t.busyOn = 1 + c.Pins[w.id].CPU
	}
	if r.tallies[w.id] = t; r.oversubscribed {
		return
	}
	r.losses[w.id] = Loss{Share: min(1, float64(t.started)/float64(order.End())), Cause: "little overlap"}
	// A thread that never slept was on its own CPU throughout, unless that was taken.
	if neverSlept {
		withheld := Loss{Share: 1 - float64(after.CPU-before.CPU)/float64(now()-from), Cause: "stolen time"}
		if after.Preemptions > before.Preemptions {
			withheld.Cause = "preempted"
		}
		r.losses[w.id] = r.losses[w.id].worse(withheld)
	}
}

// overall joins the workers' losses, under the cause of the greatest.
func overall(losses []Loss) (worst Loss) {
	squares := 0.0
	for _, loss := range losses {
		worst, squares = worst.worse(loss), squares+loss.Share*loss.Share
	}
	worst.Share = math.Sqrt(squares / float64(len(losses)))
	return worst
}

// startTogether waits for so many workers to be awake, and returns the moment to start.
func (c *pool) startTogether(count int) time.Duration {
	workers := time.Duration(count)
	seen := c.ready.openings.Load()
	switch {
	case c.ready.isLast(count):
		// Every worker must learn of the start before any starts: one that runs
		// would keep the others off its CPU.
		notice := 10*time.Microsecond + workers*time.Microsecond/2
		if c.oversubscribed || c.ready.sleepers.Load() > 0 {
			notice += 100 * time.Microsecond
			if !c.GoScheduled {
				notice += workers * 20 * time.Microsecond
			}
		}
		c.start = now() + notice
		c.ready.open()
	case c.oversubscribed:
		c.ready.wait(seen, 0)
	default:
		c.ready.wait(seen, time.Millisecond+workers*20*time.Microsecond)
	}
	if wait := c.start - now(); c.oversubscribed && !c.GoScheduled && wait > 0 {
		sys.Sleep(wait) // That leaves the waking to each CPU's own timer, which scales.
	}
	return c.start
}
