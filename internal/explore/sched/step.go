package sched

import (
	"sync/atomic"
	"unsafe"
)

// op is an operation that other goroutines can tell from its absence.
type op struct {
	// name is what a trace calls it. One with no name is left out.
	name string
	// at is what it acts on, and size is 4 or 8 if that is a word for atomic access.
	at   unsafe.Pointer
	size uint8
	// writes says that it may change something, counts that it adds, and local that it only passes time.
	writes, counts, local bool
	// locks says that it waits for a lock, and idlesIn where its wait is that of an idle worker, if anywhere.
	locks   bool
	idlesIn int
	// detail stands for whatever else its outcome depends on.
	detail uint64
}

// value is what the operation would find.
func (o *op) value() uint64 { return o.detail + peek(o.at, o.size) }

func peek(at unsafe.Pointer, size uint8) uint64 {
	switch size {
	case 4:
		return uint64(atomic.LoadUint32((*uint32)(at)))
	case 8:
		return atomic.LoadUint64((*uint64)(at))
	}
	return 0
}

// operate is await, for an operation on the one object that it returns.
func (g *goroutine) operate(next op, ready func() bool) *object {
	g.await(next, ready)
	o := g.w.objects.of(next.at)
	g.touch(o, next.writes)
	return o
}

// await is a scheduling point. It returns only while ready does, unless that is
// nil, and the caller then carries out the operation.
func (g *goroutine) await(next op, ready func() bool) {
	if counting != nil {
		counting.await(g, next, ready)
		return
	}
	w := g.w
	if w.over || !w.count() {
		g.leaveIfOver()
	}
	found := next.value()
	g.steps++
	g.op, g.ready, g.unbroken, g.statement = next, ready, 0, statement
	g.note(uint64(statement))
	if (g.quiet && len(w.live) == 1 || logsToProgram.Load() && g.underLog()) && g.unblocked() {
		g.ready = nil
		return
	}
	novel, hidden := g.observe(found)
	if hidden {
		g.lastRan, g.ready = w.steps, nil
		return
	}
	w.clock.now += stepTime
	// Being preempted before a first step is the same as not having started.
	if !g.fresh || next.local || !g.unblocked() {
		g.switchTo(w.pick(g))
	}
	g.fresh, g.resting, g.exhausted = false, false, false
	g.goOn()
	if novel || next.value() != found {
		if w.novelty = w.steps; next.writes {
			w.news = w.steps
		}
	}
	// An atomic operation adds its own line, once it knows what it did.
	if w.tracing && next.name != "" && next.size == 0 {
		g.log(next.name)
	}
}

func (g *goroutine) goOn() {
	w := g.w
	if g.ready, g.lastRan = nil, w.steps; g.isTest {
		w.quietSince, w.quietLeaps = w.steps, 0
	}
	g.note(0)
}

// block waits for ready as part of the step before, unless it holds already.
func (g *goroutine) block(wait op, ready func() bool) {
	if g.leaveIfOver(); ready() {
		return
	}
	g.op, g.ready, g.fresh, g.statement, g.lastRan = wait, ready, false, statement, g.w.steps
	g.stopHiding()
	g.switchTo(g.w.pick(g))
	g.goOn()
}

// wait is block, and shows in the trace.
func (g *goroutine) wait(wait op, ready func() bool) {
	if !ready() {
		g.amend(": has to wait")
		g.block(wait, ready)
		g.log("wakes")
	}
}

func (g *goroutine) unblocked() bool { return g.ready == nil || g.ready() }

func (g *goroutine) canMove() bool { return (!g.resting || g.roused()) && g.unblocked() }
