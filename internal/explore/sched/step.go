package sched

import (
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"
)

// Op is an operation that other goroutines can tell from its absence.
type Op struct {
	// Name is what a trace calls it. One with no name is left out.
	Name string
	// At is what it acts on, and Size is 4 or 8 if that is a word for atomic access.
	At   unsafe.Pointer
	Size uint8
	// Writes says that it may change something, Counts that it adds, and Local that it only passes time.
	Writes, Counts, Local bool
	// Shows is how a trace shows the word.
	Shows Format
	// Detail stands for whatever else its outcome depends on.
	Detail uint64
}

// value is what the operation would find.
func (op *Op) value() uint64 { return op.Detail + peek(op.At, op.Size) }

func peek(at unsafe.Pointer, size uint8) uint64 {
	switch size {
	case 4:
		return uint64(atomic.LoadUint32((*uint32)(at)))
	case 8:
		return atomic.LoadUint64((*uint64)(at))
	}
	return 0
}

// Point is a scheduling point before op, if the caller is under the scheduler.
func Point(op Op) {
	if g := Current(); g != nil {
		g.Await(op, nil)
	}
}

// Step is a scheduling point. The caller carries out op once it returns.
func (g *G) Step(op Op) { g.Await(op, nil) }

// Await is a scheduling point that returns only while ready does.
func (g *G) Await(op Op, ready func() bool) {
	w := g.w
	if w.over || !w.count() {
		g.leaveIfOver()
	}
	found := op.value()
	g.op, g.ready, g.writes = op, ready, 0
	novel, hidden := g.observe(found)
	if hidden {
		g.lastRan, g.ready = w.Steps, nil
		return
	}
	if w.clock.now += stepTime; w.Trace {
		g.place = w.here()
	}
	// Being preempted before a first step is the same as not having started.
	if !g.fresh || op.Local || !g.unblocked() {
		g.switchTo(w.pick(g))
	}
	g.fresh, g.resting, g.exhausted, g.ready, g.lastRan = false, false, false, nil, w.Steps
	if novel || op.value() != found {
		if w.novelty = w.Steps; op.Writes {
			w.news = w.Steps
		}
	}
	if w.Trace {
		g.traceOp()
	}
}

// Block waits for ready as part of the step before, unless it holds already.
func (g *G) Block(name string, ready func() bool) {
	if g.leaveIfOver(); ready() {
		return
	}
	if g.op, g.ready, g.fresh = (Op{Name: name}), ready, false; g.w.Trace {
		g.place = g.w.here()
	}
	g.stopHiding()
	g.switchTo(g.w.pick(g))
	g.ready, g.lastRan = nil, g.w.Steps
}

// Wait is [G.Block], and shows in the trace.
func (g *G) Wait(name string, ready func() bool) {
	if !ready() {
		g.Amend(": has to wait")
		g.Block(name, ready)
		g.Log("wakes")
	}
}

func (g *G) unblocked() bool { return g.ready == nil || g.ready() }

func (g *G) canMove() bool { return (!g.resting || g.roused()) && g.unblocked() }

// mostWrites bounds the plain writes in a row that are scheduling points, so
// that filling an array does not swamp the search.
const mostWrites = 8

// Write comes before a plain write to a variable that may be shared. Without it
// a critical section of plain code could never be seen to overlap another.
// Under a mutex it is trusted, unless it is a probe: a test's own variable.
func Write(probe bool) {
	g := Current()
	if g == nil || g.w.over || len(g.w.live) == 1 || g.writes >= mostWrites || !probe && g.Mutexes > 0 {
		return
	}
	writes := g.writes
	g.fresh = false
	g.Step(Op{Name: "writes", Writes: true})
	g.writes = writes + 1
}

// Stored is [Write] after the value to be written has been worked out.
func Stored[T any](probe bool, value T) T {
	Write(probe)
	return value
}

// Updated is [Write] between the halves of *p++ or *p += n, as the hardware has it.
func Updated[T any](probe bool, p *T) *T {
	if Current() != nil {
		read := *p
		Write(probe)
		*p = read
	}
	return p
}

// Reread is the body of an empty loop that can only be waiting for a plain variable.
func Reread() { Point(Op{Name: "reads again"}) }

// Outside notes that f, which is about to be called, is beyond the scheduler's control.
func Outside[F any](what string, f F) F {
	if g := Current(); g != nil {
		g.w.uncontrolled[what] = true
	}
	return f
}

// Opaque is [Outside] for assembly, which counts as one step.
func Opaque[F any](what string, f F) F {
	Point(Op{Name: what, Writes: true})
	return Outside(what, f)
}

// Uncontrolled lists what the schedules so far have reached beyond its control.
func (s *Scheduler) Uncontrolled() []string {
	if strays.Load() > 0 || s.outnumbered() {
		s.uncontrolled[strayNote] = true
	}
	return slices.Sorted(maps.Keys(s.uncontrolled))
}

// outnumbered reports whether the process has goroutines that the scheduler
// does not know, other than those on their way out.
func (s *Scheduler) outnumbered() bool {
	for range 100 {
		if runtime.NumGoroutine() <= s.goroutines {
			return false
		}
		time.Sleep(200 * time.Microsecond)
	}
	return true
}

// Source is the source of the program's random numbers. Under the scheduler
// they are the same in every schedule that has the same seed.
type Source struct{}

// Uint64 implements [rand.Source].
func (Source) Uint64() uint64 {
	g := Current()
	if g == nil {
		return rand.Uint64()
	}
	if g.w.random == nil {
		g.w.uncontrolled["random numbers, which are one fixed sequence except in random schedules"] = true
		g.w.Dice = true
		g.w.random = rand.New(rand.NewPCG(uint64(g.w.Seed), 1))
	}
	return g.w.random.Uint64()
}
