package model

import (
	"iter"
	"unsafe"

	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/internal/lock/probe"
)

// scheduler runs a case's workers as coroutines, one shared access at a time.
type scheduler struct {
	world   *World
	threads []*thread
	last    probe.Access
	// exact has workers forget nothing, which is slow but needs no argument.
	exact bool
}

// thread is one worker, and its pacer.
type thread struct {
	scheduler *scheduler
	resume    func() (struct{}, bool)
	stop      func()
	yield     func(struct{}) bool
	running   bool
	// The worker cannot move until this semaphore has a post, or these bits clear.
	semaphore *lock.Semaphore
	word      *uint32
	busy      uint32
	// next and history, a hash of what the worker still knows, fix its private state.
	next    probe.Access
	history uint64
	// settled is the history as of the last step outside a lock call.
	settled uint64
}

func newScheduler(c testCase) *scheduler {
	m := &scheduler{}
	setup := c.Setup
	setup.Instrumented, setup.Workers = true, len(c.Programs)
	// A take is scheduled only once it cannot block, and a futex needs no allocation.
	setup.Config.Kernel = true
	m.world = New(setup, func(id int) Pacer {
		t := &thread{scheduler: m}
		t.resume, t.stop = iter.Pull(func(yield func(struct{}) bool) {
			t.yield = yield
			for again := true; again; again = yield(struct{}{}) {
				m.world.Actors[id].Run(c.Programs[id])
				t.running, t.next = false, probe.Access{}
			}
		})
		m.threads = append(m.threads, t)
		return t
	})
	return m
}

// restart brings every worker to the brink of its first access.
func (m *scheduler) restart() {
	m.unwind()
	m.world.Reset()
	for _, t := range m.threads {
		t.running, t.semaphore, t.word, t.history, t.settled = true, nil, nil, 0, 0
		t.resume()
	}
}

func (m *scheduler) unwind() {
	m.world.Halt()
	for _, t := range m.threads {
		if t.running {
			t.resume()
		}
	}
}

func (m *scheduler) close() {
	m.unwind()
	for _, t := range m.threads {
		t.stop()
	}
}

// step has a worker make one access and run up to its next. It returns the set
// of workers that can move now, which is empty once the schedule has ended.
func (m *scheduler) step(worker int) (movable uint8) {
	m.last = probe.Access{}
	m.threads[worker].resume()
	if m.world.Violation() != nil {
		return 0
	}
	if movable = m.movable(); movable != 0 {
		return movable
	}
	for _, t := range m.threads {
		if t.running {
			m.world.ReportStuck()
			return 0
		}
	}
	m.world.CheckAtRest()
	return 0
}

func (m *scheduler) movable() (set uint8) {
	for id, t := range m.threads {
		if t.running && (t.semaphore == nil || t.semaphore.Value() > 0) && (t.word == nil || *t.word&t.busy == 0) {
			set |= 1 << id
		}
	}
	return set
}

func (t *thread) Step(next probe.Access) {
	t.next = next
	t.yield(struct{}{})
	t.word = nil
}

func (t *thread) Park(s *lock.Semaphore) {
	t.semaphore, t.next = s, probe.Access{Op: probe.Take, At: unsafe.Pointer(s)}
	t.yield(struct{}{})
	t.semaphore = nil
}

// Spin holds the worker back until its next load could succeed. Loads that fail
// change nothing, and without this there would be no end of schedules.
func (t *thread) Spin(word *uint32, busy uint32) bool {
	t.word, t.busy = word, busy
	return false
}
