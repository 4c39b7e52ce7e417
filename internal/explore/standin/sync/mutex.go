// Package sync stands in for the standard library's. The locks are taken for
// real too, once that cannot block, so that they still exclude goroutines
// outside the scheduler.
package sync

import (
	"sync"
	"unsafe"

	"github.com/atomstress/atomstress/internal/explore/findings"
	"github.com/atomstress/atomstress/internal/explore/sched"
)

type Mutex struct{ real sync.Mutex }

type mutexState struct {
	real   *sync.Mutex
	holder *sched.G
}

func (s *mutexState) Abandon() {
	if s.holder != nil {
		s.real.TryLock() // The program may have overwritten it.
		s.real.Unlock()
	}
}

func (m *Mutex) op(name string) sched.Op {
	return sched.Op{Name: name, At: unsafe.Pointer(m), Writes: true}
}

func (m *Mutex) free() bool {
	if !m.real.TryLock() {
		return false
	}
	m.real.Unlock()
	return true
}

func (m *Mutex) passTo(g, holder *sched.G) {
	s := sched.State[mutexState](g, unsafe.Pointer(m))
	if s.holder != nil {
		s.holder.Mutexes--
	}
	if s.real, s.holder = &m.real, holder; holder != nil {
		holder.Mutexes++
	}
}

func (m *Mutex) Lock() {
	if g := sched.Current(); g != nil {
		g.Await(m.op("Lock"), m.free)
		m.passTo(g, g)
	}
	m.real.Lock()
}

func (m *Mutex) TryLock() bool {
	g := sched.Current()
	if g == nil {
		return m.real.TryLock()
	}
	g.Step(m.op("TryLock"))
	if !m.real.TryLock() {
		g.Amend(" fails")
		return false
	}
	m.passTo(g, g)
	return true
}

func (m *Mutex) Unlock() {
	if g := sched.Current(); g != nil {
		if g.Step(m.op("Unlock")); m.free() {
			g.Fail(findings.Panic, "sync: unlock of unlocked mutex")
		}
		m.passTo(g, nil)
	}
	m.real.Unlock()
}

type RWMutex struct{ real sync.RWMutex }

// rwState follows the real lock's policy, which programs can depend on: one
// writer at a time claims the lock, readers that come later wait for it, and its
// Unlock admits them all.
type rwState struct {
	real    *sync.RWMutex
	claimed bool
	// readers hold the lock or have been admitted, and waiting ones wait for the next of turns.
	readers, waiting, turns int
	// The real lock is held by this many readers, or by a writer.
	reading int
	writing bool
}

func (s *rwState) Abandon() {
	for ; s.reading > 0; s.reading-- {
		s.real.RUnlock()
	}
	if s.writing {
		s.real.Unlock()
	}
}

// step returns nils to a goroutine outside the scheduler.
func (m *RWMutex) step(name string, waitsForClaim bool) (*sched.G, *rwState) {
	g := sched.Current()
	if g == nil {
		return nil, nil
	}
	s := sched.State[rwState](g, unsafe.Pointer(m))
	s.real = &m.real
	op := sched.Op{Name: name, At: unsafe.Pointer(m), Writes: true, Detail: uint64(s.readers)}
	if waitsForClaim {
		g.Await(op, func() bool { return !s.claimed })
	} else {
		g.Step(op)
	}
	return g, s
}

func (m *RWMutex) Lock() {
	if g, s := m.step("Lock", true); g != nil {
		s.claimed = true
		g.Wait("Lock", func() bool { return s.readers == 0 })
		s.writing = true
		g.Mutexes++
	}
	m.real.Lock()
}

func (m *RWMutex) TryLock() bool {
	g, s := m.step("TryLock", false)
	if g == nil {
		return m.real.TryLock()
	}
	if s.claimed || s.readers > 0 || !m.real.TryLock() {
		g.Amend(" fails")
		return false
	}
	s.claimed, s.writing = true, true
	g.Mutexes++
	return true
}

func (m *RWMutex) Unlock() {
	if g, s := m.step("Unlock", false); g != nil {
		if !s.writing {
			g.Fail(findings.Panic, "sync: Unlock of unlocked RWMutex")
		}
		s.claimed, s.writing, s.readers, s.waiting = false, false, s.waiting, 0
		s.turns++
		g.Mutexes--
	}
	m.real.Unlock()
}

func (m *RWMutex) RLock() {
	if g, s := m.step("RLock", false); g != nil {
		if turn := s.turns; s.claimed {
			s.waiting++
			g.Wait("RLock", func() bool { return s.turns != turn })
		} else {
			s.readers++
		}
		s.reading++
	}
	m.real.RLock()
}

func (m *RWMutex) TryRLock() bool {
	g, s := m.step("TryRLock", false)
	if g == nil {
		return m.real.TryRLock()
	}
	if s.claimed || !m.real.TryRLock() {
		g.Amend(" fails")
		return false
	}
	s.readers++
	s.reading++
	return true
}

func (m *RWMutex) RUnlock() {
	if g, s := m.step("RUnlock", false); g != nil {
		if s.reading == 0 {
			g.Fail(findings.Panic, "sync: RUnlock of unlocked RWMutex")
		}
		s.readers--
		s.reading--
	}
	m.real.RUnlock()
}

func (m *RWMutex) RLocker() sync.Locker { return (*readLocker)(m) }

type readLocker RWMutex

func (r *readLocker) Lock()   { (*RWMutex)(r).RLock() }
func (r *readLocker) Unlock() { (*RWMutex)(r).RUnlock() }
