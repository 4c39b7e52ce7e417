package harness

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/atomstress/atomstress/internal/sys"
)

var epoch = time.Now()

// now reads the monotonic clock alone, where time.Now would read two.
func now() time.Duration { return time.Since(epoch) }

// batchTime is how long a batch should take: short against any slice, and long
// enough that reading the clock after it costs a quarter of a percent.
func batchTime() time.Duration {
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

// Run runs one slice of the life.
func (l *Life) Run(order Order) (Outcome, error) {
	c := l.crew
	l.enter(order.End())
	defer c.current.Store(nil)
	r := &running{Life: l, order: order, tallies: make([]Tally, c.Workers), losses: make([]Loss, c.Workers), rest: func() {}}
	if l.roles != nil {
		rest := make(chan struct{})
		r.rest = sync.OnceFunc(func() { close(rest) })
		for _, h := range l.hands {
			h.Rest = rest
		}
	}
	r.instruments = c.instrumentsFor(order.Mode)
	heap := c.heap()
	sys.Continued() // A pause before the slice did it no harm.
	c.do(r.work)
	paused := sys.Continued()

	o := Combine(order, r.tallies)
	o.Paused, l.total = paused, l.total+o.Total
	o.Sleeps, o.Preemptions = r.sleeps.Load(), r.preemptions.Load()
	allocated := c.heap().since(heap)
	// The collector takes the workers' CPUs by right.
	if o.Collections, o.Allocated = allocated.cycles, allocated.bytes > noticeableBytes || allocated.cycles > 0; !o.Allocated {
		o.Loss = r.loss()
	}
	if l.roles != nil {
		o.Roles = map[string]uint64{}
		for id, role := range l.roles {
			o.Roles[role] += r.tallies[id].Total
		}
	}
	var err error
	o.Profile, err = r.profile(o.Total)
	return o, errors.Join(err, c.confirmSeats())
}

// running is a slice under way.
type running struct {
	*Life
	*instruments
	order   Order
	tallies []Tally
	losses  []Loss
	// sleeps and preemptions are added to once by each worker, after its last batch.
	sleeps, preemptions atomic.Int64
	// rest tells workers that wait for others to give up.
	rest func()
}

// work is one worker's part of the slice. Inside the window it writes only its
// own stack and its progress.
func (r *running) work(w *worker) {
	c, hand, progress := r.crew, r.hands[w.id], w.progress
	batch := r.instrument(w.id, r.order, func(n int) int {
		hand.batch(n)
		progress.Add(1)
		if hand.Undone == 0 {
			return n
		}
		n, hand.Undone = n-min(n, max(0, hand.Undone)), 0
		return n
	})
	start := c.muster()
	var before sys.Service
	var known bool
	if !c.GoScheduled {
		before, known = sys.Thread()
	}
	from := now()
	for now() < start {
	}
	read := r.meter(w.id)
	tally := TimedLoop(r.order, c.batch, func() time.Duration { return now() - start }, batch)
	r.rest()
	read()
	r.tallies[w.id] = tally
	if !c.oversubscribed {
		r.losses[w.id] = Loss{Share: float64(tally.Started) / float64(r.order.End()), Cause: "little overlap"}
	}
	if !known {
		return
	}
	after, _ := sys.Thread()
	r.sleeps.Add(after.Sleeps - before.Sleeps)
	r.preemptions.Add(after.Preemptions - before.Preemptions)
	// A thread that never slept was on its own CPU throughout, unless that was taken.
	if !c.oversubscribed && after.Sleeps == before.Sleeps {
		elapsed := now() - from
		withheld := Loss{Share: 1 - float64(after.CPU-before.CPU)/float64(elapsed), Cause: "stolen time"}
		if after.Preemptions > before.Preemptions {
			withheld.Cause = "preempted"
		}
		r.losses[w.id] = r.losses[w.id].Worse(withheld)
	}
}

// loss is the workers' mean loss, under the cause of the greatest.
func (r *running) loss() (worst Loss) {
	sum := 0.0
	for _, loss := range r.losses {
		worst, sum = worst.Worse(loss), sum+loss.Share
	}
	worst.Share = min(1, sum/float64(len(r.losses)))
	return worst
}

// muster waits for all workers to be awake, and returns the moment to start.
func (c *Crew) muster() time.Duration {
	workers := time.Duration(c.Workers)
	seen := c.ready.openings.Load()
	switch {
	case c.ready.isLast(c.Workers):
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
