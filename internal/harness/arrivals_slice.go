package harness

import (
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/results"
)

// loaded is what a slice with a [Load] has besides.
type loaded struct {
	// cpus is nil if every worker has a CPU of its own.
	cpus []sharedCPU
	// alone reports that the workers are all that the workload runs: it has no other
	// goroutine, and gives the collector no work.
	alone func() bool
	_     [sys.LineSize]byte
	// behind counts the workers that are yet to catch up. None touches it before the window ends.
	behind atomic.Int32
	_      [sys.LineSize]byte
}

// sharedCPU tells the workers on one CPU whether they had to wait for it. Only they write it.
type sharedCPU struct {
	// busy counts the operations under way, and free is when the last would have ended,
	// had its worker woken on time.
	busy, free atomic.Int64
	_          [sys.LineSize]byte
}

// hasHelpers reports that a user's workload has goroutines of its own.
func (c *pool) hasHelpers() bool { return c.Collected && runtime.NumGoroutine() > c.goroutines }

func (l *instance) newLoaded() *loaded {
	c, heap := l.pool, l.pool.heap()
	slice := &loaded{alone: func() bool { return !l.allocates && !c.hasHelpers() && !c.heap().since(heap).exceedsOurs(c.Workers) }}
	slice.behind.Store(int32(c.Workers))
	if c.oversubscribed || c.Rationed {
		slice.cpus = make([]sharedCPU, 1+slices.Max(append([]int{0}, c.Allowed...)))
	}
	return slice
}

// streamOf gives every worker an equal part of the load. But roles that wait for each
// other, as a consumer does for a producer, each get the same arrivals. With arrivals
// of their own they would drift ever further apart.
func (l *instance) streamOf(load Load, id int) *stream {
	if !l.coupled {
		return load.stream(id, len(l.members), 0, 1)
	}
	count := func(roles []string) (n int) {
		for _, role := range roles {
			if role == l.roles[id] {
				n++
			}
		}
		return n
	}
	return load.stream(0, len(l.roleNames), count(l.roles[:id]), count(l.roles))
}

// tryRolesAlone finds out whether the roles wait for each other. Each in turn does more
// operations than all before it, with the others at rest.
func (l *instance) tryRolesAlone() {
	const patience, most = 10 * time.Millisecond, 16
	l.enter(0)
	defer l.pool.current.Store(nil)
	for turn := range 2 * len(l.roleNames) {
		l.pool.do(func(w *worker) {
			// The first workers each have a different role.
			if w.id != turn%len(l.roleNames) {
				return
			}
			m := l.members[w.id]
			for n := min(l.total+1, most); n > 0 && !l.coupled; n-- {
				rest := make(chan struct{})
				m.Rest = rest
				timer := time.AfterFunc(patience, func() { close(rest) })
				m.batch(1)
				timer.Stop()
				w.progress.Add(1)
				if l.coupled, m.Undone = m.Undone > 0, 0; !l.coupled {
					l.total++
				}
			}
		})
	}
}

// responderFor readies a worker for a slice with a load, before the slice starts.
func (r *running) responderFor(w *worker) *realResponder {
	if w.times == nil {
		w.times = new([2]buckets)
	}
	clear(w.times[:])
	s := &realResponder{loaded: r.loaded, member: r.members[w.id], worker: w, coupled: r.coupled, arrivals: *r.streamOf(r.order.Load, w.id)}
	if s.cpus != nil {
		s.locate()
	}
	return s
}

// realResponder is a [responder] on the machine's clock.
type realResponder struct {
	_ [sys.LineSize]byte
	*loaded
	member
	worker   *worker
	coupled  bool
	arrivals stream
	start    time.Duration
	// cpu is where the worker last woke, if CPUs are shared.
	cpu *sharedCPU
	// yielded is when it last let other goroutines run.
	yielded time.Duration
	_       [sys.LineSize]byte
}

func (s *realResponder) run(o Order, start time.Duration) tally {
	if !s.worker.pool.GoScheduled && s.cpus != nil {
		defer sys.SetTimerSlack(sys.TimerSlack())
		sys.SetTimerSlack(time.Nanosecond)
	}
	s.start = start
	// Workers that share a CPU must not keep it busy with looking up, nor all look at once.
	c := s.worker.pool
	poll := min(time.Duration(c.Workers/max(1, len(c.Allowed)))*100*time.Microsecond, o.End()/8)
	return respond(o, &s.arrivals, s, Order{Length: max(poll, 100*time.Microsecond), Stagger: poll}.forWorker(s.ID).Length)
}

func (s *realResponder) now() time.Duration { return now() - s.start }

// idle spins only where that keeps nobody from a CPU.
func (s *realResponder) idle(until time.Duration) time.Duration {
	s.worker.progress.Add(1)
	for {
		at := s.now()
		switch {
		case at >= until:
			return at
		case s.worker.pool.GoScheduled:
			s.yield(at, until)
		case s.cpus != nil:
			sys.Sleep(until - at)
		default:
			atomics.Pause()
		}
	}
}

// yield waits a little as a goroutine. An idle Go runtime fires its timers only once a
// millisecond, which would release the arrivals in bursts. So a sleep ends early, and
// the rest of the wait offers the CPU to any goroutine that can run.
func (s *realResponder) yield(at, until time.Duration) {
	const early = 2 * time.Millisecond
	// Every yield takes the scheduler's one lock. With a CPU for each worker, they can
	// keep to a million a second between them.
	apart := time.Duration(len(s.worker.pool.Allowed)) * time.Microsecond
	switch {
	case until-at > 2*early:
		time.Sleep(until - at - early)
	case s.cpus != nil || at-s.yielded > apart && until-at > 2*time.Microsecond:
		s.yielded = at
		runtime.Gosched()
		sys.Yield() // The kernel may have woken another worker's thread on this CPU, where it would wait for milliseconds.
	default:
		atomics.Pause()
	}
}

func (s *realResponder) locate() { s.cpu = &s.cpus[max(0, currentCPU())%len(s.cpus)] }

// excuse blames the outside for a long delay only if no operation, and nothing else of
// the workload's, can have had the CPU. A worker that spins uses up its share of the CPU,
// and is then kept off it for milliseconds by a program that a sleeper would preempt.
func (s *realResponder) excuse(due, woke time.Duration) (late, stopped time.Duration) {
	const longest = 250 * time.Microsecond // for a kernel's timer, and the way out of an idle state
	c, idle, timer := s.worker.pool, woke-due, time.Duration(0)
	if s.cpus != nil {
		s.locate()
		if idle, timer = s.cpu.idle(due, woke), longest; c.GoScheduled {
			timer = time.Duration(c.Workers) * time.Microsecond // It waits for each of the others to yield.
		}
	}
	// Coupled roles must keep their arrivals in step, and a thread that floats among
	// others may have waited at another CPU.
	floats := s.cpus != nil && !c.GoScheduled && len(c.Pins) == 0
	if idle > max(timer, longest/5) && !s.coupled && !floats && s.alone() {
		return 0, idle + s.now() - woke
	}
	return min(idle, timer), 0
}

// idle returns the part of a worker's lateness for which the CPU had no operation to do.
func (c *sharedCPU) idle(due, woke time.Duration) time.Duration {
	if c.busy.Load() > 0 {
		return 0
	}
	return max(0, woke-max(due, time.Duration(c.free.Load())))
}

func (s *realResponder) operate(excused time.Duration) (ended time.Duration, times *buckets) {
	var writes uint64
	if s.Writes != nil {
		writes = *s.Writes
	}
	if s.cpu != nil {
		s.cpu.busy.Add(1)
	}
	s.batch(1)
	ended, times = s.now(), &s.worker.times[0]
	if s.cpu != nil {
		s.cpu.free.Store(int64(ended - excused))
		s.cpu.busy.Add(-1)
	}
	s.worker.progress.Add(1)
	if s.Undone > 0 {
		s.Undone, times = 0, nil
	} else if s.Writes != nil && *s.Writes != writes {
		times = &s.worker.times[1]
	}
	return ended, times
}

func (s *realResponder) caughtUp()         { s.behind.Add(-1) }
func (s *realResponder) allCaughtUp() bool { return s.behind.Load() == 0 }

// unserved takes them for the kind of which the worker did more, as theirs is not yet drawn.
func (s *realResponder) unserved() *buckets {
	times := s.worker.times
	if (results.Histogram{Counts: times[1][:]}).Count() > (results.Histogram{Counts: times[0][:]}).Count() {
		return &times[1]
	}
	return &times[0]
}

// response joins the workers' times, by kind.
func (r *running) response() *results.Response {
	sums := map[string]*buckets{}
	for id, m := range r.members {
		kinds := []string{m.Role, m.Role}
		if m.Writes == nil {
			kinds = kinds[:1]
		} else if m.Role == "" {
			kinds = []string{"read", "write"}
		}
		for i, kind := range kinds {
			if sums[kind] == nil {
				sums[kind] = new(buckets)
			}
			sum := sums[kind]
			for bucket, n := range &r.pool.workers[id].times[i] {
				sum[bucket] += n
			}
		}
	}
	response := &results.Response{Times: map[string]results.Histogram{}, Slices: 1, Behind: min(1, int(r.loaded.behind.Load()))}
	for kind, sum := range sums {
		if times := results.HistogramOf(sum[:]); len(times.Counts) > 0 {
			response.Times[kind] = times
		}
	}
	return response
}
