package sched

import (
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/internal/explore/findings"
)

// starving is how long Go lets a goroutine wait for a mutex before it stops newcomers from going first.
const starving = time.Millisecond

// lockQueue follows sync.Mutex's policy: anybody may take a free lock, until the
// first waiter has starved, been woken and lost again. It is then handed the lock.
type lockQueue struct {
	waiters []lockWaiter
	next    *goroutine
}

type lockWaiter struct {
	g *goroutine
	// since is when it came, or when it was woken if it had starved by then.
	since   time.Duration
	starved bool
}

func (q *lockQueue) admits(g *goroutine) bool { return q.next == nil || q.next == g }

// take is the step that waits for the lock.
func (q *lockQueue) take(g *goroutine, name string, at unsafe.Pointer, free func() bool) *object {
	q.waiters = append(q.waiters, lockWaiter{g: g, since: g.w.clock.now})
	o := g.operate(op{name: name, at: at, writes: true, locks: true}, func() bool { return q.admits(g) && free() })
	q.waiters, q.next = slices.DeleteFunc(q.waiters, func(w lockWaiter) bool { return w.g == g }), nil
	return o
}

func (q *lockQueue) handOver(now time.Duration) {
	if len(q.waiters) == 0 || now-q.waiters[0].since <= starving {
		return
	}
	if first := &q.waiters[0]; first.starved {
		q.next = first.g
	} else {
		first.starved, first.since = true, now
	}
}

// Mutex is taken for real too, once that cannot block, so that it still excludes strays.
type Mutex struct{ real sync.Mutex }

type mutexState struct {
	lockQueue
	held *sync.Mutex
}

func (s *mutexState) abandon() {
	if s.held != nil {
		s.held.TryLock() // The program may have overwritten it.
		s.held.Unlock()
	}
}

func (m *Mutex) free() bool {
	if !m.real.TryLock() {
		return false
	}
	m.real.Unlock()
	return true
}

func (m *Mutex) Lock() { m.lock(synchronizing(), "Lock") }

func (m *Mutex) lock(g *goroutine, name string) {
	if g != nil {
		s := stateOf[mutexState](g.w.objects.of(unsafe.Pointer(m)))
		m.taken(g, s.take(g, name, unsafe.Pointer(m), m.free))
	}
	m.real.Lock()
}

func (m *Mutex) taken(g *goroutine, o *object) {
	stateOf[mutexState](o).held = &m.real
	g.acquire(o.released)
	g.access(unsafe.Pointer(m), 1, atomically) // which races with overwriting it
}

func (m *Mutex) TryLock() bool {
	g := synchronizing()
	if g == nil {
		return m.real.TryLock()
	}
	o := g.operate(op{name: "TryLock", at: unsafe.Pointer(m), writes: true}, nil)
	if !stateOf[mutexState](o).admits(g) || !m.real.TryLock() {
		g.amend(" fails")
		return false
	}
	m.taken(g, o)
	return true
}

func (m *Mutex) Unlock() {
	g := synchronizing()
	if g != nil {
		if g.await(op{name: "Unlock", at: unsafe.Pointer(m), writes: true}, nil); m.free() {
			g.fail(findings.Panic, "sync: unlock of unlocked mutex")
		}
	}
	m.unlock(g)
}

// unlock is no step.
func (m *Mutex) unlock(g *goroutine) {
	if g != nil {
		o := g.w.objects.of(unsafe.Pointer(m))
		s := stateOf[mutexState](o)
		s.held = nil
		s.handOver(g.w.clock.now)
		g.touch(o, true)
		g.release(&o.released)
	}
	m.real.Unlock()
}

type RWMutex struct{ real sync.RWMutex }

// rwState follows the real lock's policy, which programs can depend on: one
// writer at a time claims the lock, readers that come later wait for it, and its
// Unlock admits them all.
type rwState struct {
	lockQueue
	real    *sync.RWMutex
	claimed bool
	// readers hold the lock or have been admitted, and waiting ones wait for the next of unlocks.
	readers, waiting, unlocks int
	// The real lock is held by this many readers, or by a writer.
	reading int
	writing bool
	// read is what readers have released, which only a writer acquires.
	read vector
}

func (s *rwState) abandon() {
	for ; s.reading > 0; s.reading-- {
		s.real.RUnlock()
	}
	if s.writing {
		s.real.Unlock()
	}
}

func (m *RWMutex) state(g *goroutine) (*object, *rwState) {
	o := g.w.objects.of(unsafe.Pointer(m))
	s := stateOf[rwState](o)
	s.real = &m.real
	return o, s
}

// step returns nils to a stray. Readers' steps commute, unless a writer has claimed the lock.
func (m *RWMutex) step(name string, reader bool) (*goroutine, *object, *rwState) {
	g := synchronizing()
	if g == nil {
		return nil, nil, nil
	}
	o, s := m.state(g)
	g.await(op{name: name, at: unsafe.Pointer(m), writes: true, detail: uint64(s.readers)}, nil)
	g.touch(o, !reader || s.claimed)
	return g, o, s
}

func (m *RWMutex) enter(g *goroutine, o *object, s *rwState, reader bool) {
	if g.acquire(o.released); reader {
		s.reading++
	} else {
		s.claimed, s.writing = true, true
		g.acquire(s.read)
	}
	g.touch(o, !reader)
	g.access(unsafe.Pointer(m), 1, atomically)
}

func (m *RWMutex) Lock() {
	if g := synchronizing(); g != nil {
		o, s := m.state(g)
		s.take(g, "Lock", unsafe.Pointer(m), func() bool { return !s.claimed })
		s.claimed = true
		g.wait(op{name: "Lock", locks: true}, func() bool { return s.readers == 0 })
		m.enter(g, o, s, false)
	}
	m.real.Lock()
}

func (m *RWMutex) TryLock() bool {
	g, o, s := m.step("TryLock", false)
	if g == nil {
		return m.real.TryLock()
	}
	if s.claimed || s.readers > 0 || !s.admits(g) || !m.real.TryLock() {
		g.amend(" fails")
		return false
	}
	m.enter(g, o, s, false)
	return true
}

func (m *RWMutex) Unlock() {
	if g, o, s := m.step("Unlock", false); g != nil {
		if !s.writing {
			g.fail(findings.Panic, "sync: Unlock of unlocked RWMutex")
		}
		s.claimed, s.writing, s.readers, s.waiting = false, false, s.waiting, 0
		s.unlocks++
		s.handOver(g.w.clock.now)
		g.release(&o.released)
	}
	m.real.Unlock()
}

func (m *RWMutex) RLock() {
	if g, o, s := m.step("RLock", true); g != nil {
		if before := s.unlocks; s.claimed {
			s.waiting++
			g.wait(op{name: "RLock", locks: true}, func() bool { return s.unlocks != before })
		} else {
			s.readers++
		}
		m.enter(g, o, s, true)
	}
	m.real.RLock()
}

func (m *RWMutex) TryRLock() bool {
	g, o, s := m.step("TryRLock", true)
	if g == nil {
		return m.real.TryRLock()
	}
	if s.claimed || !m.real.TryRLock() {
		g.amend(" fails")
		return false
	}
	s.readers++
	m.enter(g, o, s, true)
	return true
}

func (m *RWMutex) RUnlock() {
	if g, _, s := m.step("RUnlock", true); g != nil {
		if s.reading == 0 {
			g.fail(findings.Panic, "sync: RUnlock of unlocked RWMutex")
		}
		s.readers--
		s.reading--
		g.release(&s.read)
	}
	m.real.RUnlock()
}

func (m *RWMutex) RLocker() sync.Locker { return (*readLocker)(m) }

type readLocker RWMutex

func (r *readLocker) Lock()   { (*RWMutex)(r).RLock() }
func (r *readLocker) Unlock() { (*RWMutex)(r).RUnlock() }
