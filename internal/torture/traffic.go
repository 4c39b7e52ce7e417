package torture

import (
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"sync/atomic"
	"time"
)

// traffic is the plan of a lock's random round.
type traffic struct {
	seed           uint64
	workers, calls int
	// keys is how many of the lock's keys are in use.
	keys int
	// reads and tries are percentages of the calls. A try is any call that can give up.
	reads, tries int
	// Delays, inside and outside the lock, are up to spin steps of private work,
	// and in yields percent of cases give up the processor.
	spin, yields int
	// counted rounds count the holders. The others leave that out, because its
	// atomic operations would supply any ordering that the lock forgot.
	counted bool
}

func (s *session) randomTraffic(random *rand.Rand) traffic {
	procs := runtime.GOMAXPROCS(0)
	r := traffic{
		seed:    random.Uint64(),
		workers: min(Pick(random, 2, 2, 3, 4, max(2, procs), 2*procs+3), s.Capacity),
		keys:    Pick(random, 1, min(2, len(s.keys)), len(s.keys)),
		calls:   Pick(random, 1, 2, 5, 30, 300),
		reads:   Pick(random, 0, 50, 50, 90),
		tries:   Pick(random, 0, 0, 20, 80),
		spin:    Pick(random, 0, 0, 30, 300, 3000),
		yields:  Pick(random, 0, 0, 0, 2, 40),
		counted: random.IntN(2) == 0,
	}
	if s.Workers > 0 {
		r.workers = s.Workers
	} else if s.overtime { // More would only make the rounds longer.
		r.workers = min(r.workers, max(3, s.Abreast()))
	}
	if r.spin > 300 || r.yields > 2 || r.workers > 16 {
		r.calls = min(r.calls, 30)
	}
	if s.shape.read == nil {
		r.reads = 0
	}
	if len(s.shape.quitters) == 0 {
		r.tries = 0
	}
	return r
}

// longestRound cuts a round short, since each call of a lock that spins without
// yielding may cost several time slices.
const longestRound = 50 * time.Millisecond

func (s *session) play(u *subject, r traffic) {
	name := fmt.Sprintf("round %d (%d workers, %d calls each, %d%% reads, %d%% tries)", s.rounds.Load()+1, r.workers, r.calls, r.reads, r.tries)
	s.Announce("in " + name)
	before, workers := u.writes(), make([]*worker, r.workers)
	quitters := map[bool][]*method{}
	for _, m := range s.shape.quitters {
		quitters[m.reading] = append(quitters[m.reading], m)
	}
	for id := range workers {
		workers[id] = &worker{session: s, subject: u, handle: u.handle(id), traffic: r, quitters: quitters, id: id, random: rand.New(rand.NewPCG(r.seed, uint64(id)))}
	}
	var late atomic.Bool
	timer := time.AfterFunc(longestRound, func() { late.Store(true) })
	s.Round(r.workers, func(id int) { workers[id].work(&late) })
	timer.Stop()
	var total uint64
	for _, w := range workers {
		total += w.writes
		s.acquisitions.Add(w.holds)
	}
	if kept := u.writes() - before; kept != total {
		s.Fail("writes lost: %d were made under the lock and %d survived", total, kept)
	}
	s.checkAtRest(u, "at rest after "+name)
}

func (u *subject) writes() (total uint64) {
	for i := range u.cells {
		total += u.cells[i].last
	}
	return total
}

type worker struct {
	session *session
	subject *subject
	handle  *handle
	traffic traffic
	id      int
	random  *rand.Rand
	// quitters are the lock's, by whether they read.
	quitters map[bool][]*method

	holds  int64
	writes uint64
}

// work makes the worker's calls, or only the first if the round is late.
func (w *worker) work(late *atomic.Bool) {
	s, u := w.session, w.subject
	for range w.traffic.calls {
		// Everything is drawn first, so that a failed try does not shift the sequence.
		m, key := s.shape.write, w.random.IntN(w.traffic.keys)
		if w.random.IntN(100) < w.traffic.reads {
			m = s.shape.read
		}
		var wait time.Duration
		if w.random.IntN(100) < w.traffic.tries && len(w.quitters[m.reading]) > 0 {
			m, wait = Pick(w.random, w.quitters[m.reading]...), Pick(w.random, 1, 2*time.Microsecond, 20*time.Microsecond, shortPause)
		}
		think, hold := w.delay(), w.delay()
		think.pass()
		if unlock, ok := w.attempt(m, u.keys[key], wait); ok {
			w.hold(&u.cells[key], m, hold)
			unlock()
			if w.holds++; !m.reading {
				w.writes++
			}
		}
		if s.Step(w.id); s.stop.Load() || late.Load() {
			return
		}
	}
}

// attempt gives up after wait, unless that is zero.
func (w *worker) attempt(m *method, key reflect.Value, wait time.Duration) (unlock func(), ok bool) {
	if wait == 0 {
		return w.handle.take(m, key), true
	}
	c := call{key: key, wait: wait}
	if m.kind == cancels {
		ctx, cancel := context.WithTimeout(context.Background(), wait)
		defer cancel()
		c.ctx = ctx
	}
	return w.handle.attempt(m, c)
}

// hold is the critical section.
func (w *worker) hold(u *cell, m *method, d delay) {
	s, writing := w.session, !m.reading
	if w.traffic.counted {
		s.enter(u, m.weight())
		defer u.inside.Add(-m.weight())
	}
	first, last := u.first, u.last
	if first != last {
		s.Fail("a holder saw half of a write (%d and %d): another was inside, or its writes were not yet visible", first, last)
	}
	if writing {
		first++
		u.first = first
	}
	d.pass()
	if now := u.first; now != first {
		s.Fail("exclusion broken: the guarded data changed from %d to %d under a holder", first, now)
	}
	if writing {
		u.last = first
	}
}

type delay struct {
	spin         int
	yield, sleep bool
}

func (w *worker) delay() delay {
	const yieldsPerSleep = 500
	if w.traffic.spin == 0 && w.traffic.yields == 0 {
		return delay{}
	}
	d := delay{spin: w.random.IntN(w.traffic.spin + 1), yield: w.random.IntN(100) < w.traffic.yields}
	d.sleep = d.yield && w.random.IntN(yieldsPerSleep) == 0
	return d
}

// pass is never inlined, so the guarded data is read again after it.
//
//go:noinline
func (d delay) pass() {
	for range d.spin {
	}
	switch {
	case d.sleep: // Long enough for the slow paths that a lock keeps for old waiters.
		time.Sleep(1100 * time.Microsecond)
	case d.yield:
		runtime.Gosched()
	}
}
