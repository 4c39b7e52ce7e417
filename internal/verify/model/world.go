// Package model runs short programs of calls on lwlock and bufstate in a [World], which
// checks the invariants as they go and at rest. A [Pacer] orders the workers' steps.
// Package verify's adds random delays, and the one behind [Explore] tries every order.
//
// Exploring assumes sequential consistency, and mimics the assembly loops in Go.
// Schedules that reach the same state are continued once, and counted each time.
package model

import (
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/atomstress/atomstress/bufstate"
	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/lwlock"
)

// Setup says which code a world runs, and how big it is.
type Setup struct {
	Strategy string
	// Instrumented runs the instrumented copy, whose probe mimics the strategy. Otherwise the
	// world runs the very code that a sweep times.
	Instrumented bool
	Mutation     probe.Mutation
	Config       lwlock.Config
	Workers      int
	// TimesWaits has instrumented writers measure their waits.
	TimesWaits bool
	// The pool has Buffers buffers for Pages pages, of which it starts with Resident.
	Buffers, Pages, Resident int
	// ClockBatch is [bufstate.Worker.BatchClock]. Zero stands for 1.
	ClockBatch int
	// Combined is [bufstate.Pool.Combine].
	Combined bool
}

// Pacer decides when one worker moves. It is called on that worker's goroutine.
type Pacer interface {
	// Step precedes each shared access of an instrumented worker. Other workers call
	// it only between calls and while they hold something, with no access.
	Step(next probe.Access)
	// Mark says that, whatever led here, the worker's private state is now the
	// one that this number stands for.
	Mark(state uint64)
	// Did follows each shared access.
	Did(probe.Access)
	// Spin is [probe.Observer.Spin].
	Spin(word *uint32, busy uint32) bool
	// Park precedes a take from s, in place of Step.
	Park(s *lock.Semaphore)
}

// Locks is how many locks a world has, apart from its pool's.
const Locks = 2

// World is the shared state of some programs, and its workers.
type World struct {
	Setup
	Actors []*Actor
	// Layout is that of the round's locks.
	Layout lock.Layout

	shared  shared
	pool    *bufstate.Pool
	buffers []bufstate.Buffer
	table   []bufstate.Slot
	storage storage
	futexes futexes

	violation atomic.Pointer[Violation]
	halted    atomic.Bool

	listsMu sync.Mutex
	lists   []*listWatch
}

type shared struct {
	locks     [Locks]guarded
	sublocks  [2]struct{ lock lwlock.Lock }
	splitData pair
	spinlock  lwlock.Spinlock
	spun      pair
	bits, sum uint32
}

type guarded struct {
	lock     lwlock.Lock
	variable uint64
	data     pair
	// The rest are kept by instrumented workers alone, since they add barriers.
	holders      atomic.Int64
	sharedGrants atomic.Uint64
	_            [64]byte
}

// pair is two plain counters, which differ only while a writer is at work.
type pair struct{ first, second uint64 }

// New builds a world. Each worker needs a pacer.
func New(s Setup, pacer func(worker int) Pacer) *World {
	w := &World{Setup: s}
	if s.Buffers > 0 {
		w.pool = new(bufstate.Pool)
		w.buffers = make([]bufstate.Buffer, s.Buffers)
		w.table = make([]bufstate.Slot, bufstate.TableLen(s.Buffers))
		w.storage = storage{make([]frame, s.Buffers), make([]atomic.Uint64, s.Pages)}
	}
	for id := range s.Workers {
		w.Actors = append(w.Actors, newActor(w, id, pacer(id)))
	}
	return w
}

// Reset begins a round, at the same addresses as the last. No worker may be running.
func (w *World) Reset() {
	w.shared, w.Layout = shared{}, lock.VersionOf(w.Config.Postgres18, w.Config.PostgresMaster).Layout()
	w.futexes.sleepers = w.futexes.sleepers[:0]
	w.violation.Store(nil)
	w.halted.Store(false)
	for _, list := range w.lists {
		list.inside.Store(0)
	}
	if w.pool != nil {
		*w.pool = bufstate.Pool{}
		clear(w.buffers)
		clear(w.table)
		w.storage.reset(w.Resident)
		w.pool.Init(w.buffers, w.table, w.Resident, &w.storage)
		if w.Combined {
			w.pool.Combine()
		}
	}
	for _, a := range w.Actors {
		a.reset()
	}
}

// Halt has each worker leave its program: an instrumented one at its next step, any
// other at its next call.
func (w *World) Halt() { w.halted.Store(true) }

// Violation returns the round's first violation, or nil.
func (w *World) Violation() *Violation { return w.violation.Load() }

// storage stands for the bytes of each page by the number of changes to them.
type storage struct {
	frames []frame
	disk   []atomic.Uint64
}

type frame struct {
	page bufstate.Page
	// version is atomic because hints change it under a shared lock.
	version atomic.Uint64
	data    pair
	// lookers have seen the page under its content lock and still have it pinned.
	lookers atomic.Int32
	// hinters hold the content lock of a combined buffer share-exclusive.
	hinters atomic.Int32
}

func (s *storage) reset(resident int) {
	clear(s.frames)
	clear(s.disk)
	for i := range resident {
		s.frames[i].page = bufstate.Page(i)
	}
}

func (s *storage) ReadPage(b *bufstate.Buffer) error {
	f := &s.frames[b.Index()]
	f.page = b.Page()
	f.version.Store(s.disk[f.page].Load())
	return nil
}

func (s *storage) WritePage(b *bufstate.Buffer) error {
	s.disk[b.Page()].Store(s.frames[b.Index()].version.Load())
	return nil
}

// layout opens a lock, which asserts that its layout comes first.
func layout(l *lwlock.Lock) *lock.List { return (*lock.List)(unsafe.Pointer(l)) }

func within[T any](at unsafe.Pointer, object *T) bool {
	return object != nil && uintptr(at)-uintptr(unsafe.Pointer(object)) < unsafe.Sizeof(*object)
}

// name says what lies at an address.
func (w *World) name(at unsafe.Pointer) string {
	for i := range w.shared.locks {
		if within(at, &w.shared.locks[i]) {
			return fmt.Sprintf("lock %d", i)
		}
	}
	for i := range w.shared.sublocks {
		if within(at, &w.shared.sublocks[i]) {
			return fmt.Sprintf("sub-lock %d", i)
		}
	}
	if within(at, &w.shared.splitData) {
		return "the split lock"
	}
	for i := range w.buffers {
		switch b := &w.buffers[i]; {
		case within(at, &b.Content) && !w.Combined:
			return fmt.Sprintf("content lock %d", i)
		case within(at, b), within(at, &w.storage.frames[i]), within(at, &w.table[i]):
			return fmt.Sprintf("buffer %d", i)
		}
	}
	for _, a := range w.Actors {
		if within(at, a.node) || within(at, a.signal) || within(at, &a.futex) {
			return fmt.Sprintf("worker %d", a.id)
		}
	}
	if within(at, w.pool) {
		return "the pool"
	}
	return "a shared word"
}

// describe puts an access into words.
func (w *World) describe(a probe.Access) string {
	text := fmt.Sprintf("%v: %v", a.Site, a.Op)
	var value string
	switch a.Site.Target() {
	case probe.LockWord:
		value = w.Layout.Describe(uint32(a.New))
	case probe.BufferWord:
		value = w.describeBufferWord(a.New)
	default:
		value = fmt.Sprintf("%#x", a.New)
	}
	switch {
	case a.Op == probe.Plain || a.Op == probe.Take || a.Op == probe.Post:
		return fmt.Sprintf("%s, %s", text, w.name(a.At))
	case a.Op != probe.Store && a.Old == a.New:
		return fmt.Sprintf("%s, %s is %s", text, w.name(a.At), value)
	}
	return fmt.Sprintf("%s, %s becomes %s", text, w.name(a.At), value)
}

// Flags returns the options that differ from PostgreSQL 10's protocol.
func (s Setup) Flags() []string {
	c := s.Config
	var flags []string
	for _, option := range []struct {
		on   bool
		name string
	}{
		{c.ThreeStateDequeue, "three-state"}, {c.AddByStrategy, "add-by-strategy"},
		{c.SharedByAdd, "shared-by-add"}, {c.QuietRefusal, "quiet-refusal"}, {c.SpinBeforeQueue > 0, "spin-before-queue"},
		{c.WakeOnce, "wake-once"}, {c.SleepOnList, "sleep-on-list"}, {s.ClockBatch > 1, "clock-batch"},
		{s.Combined, "combined"}, {c.Postgres18, "postgres-18"}, {c.PostgresMaster, "postgres-master"},
	} {
		if option.on {
			flags = append(flags, option.name)
		}
	}
	return flags
}
