package sched

import (
	"fmt"
	"iter"
	"runtime/debug"
	"sync/atomic"

	"github.com/atomstress/atomstress/internal/explore/findings"
	"github.com/atomstress/atomstress/internal/explore/search"
)

// G is a goroutine under the scheduler.
type G struct {
	w         *world
	id        search.Move
	body      func()
	coroutine *coroutine
	done      bool
	// op is its next operation, which waits for ready unless that is nil.
	op    Op
	ready func() bool
	// fresh says that it was chosen to start, and has taken no step since.
	fresh   bool
	lastRan int
	// Mutexes counts those that it holds.
	Mutexes int
	// writes counts its plain writes since any other step.
	writes int
	// unwindings counts the operations it has tried since the schedule ended.
	unwindings int
	idling     bool
	selection
	spin
	// place is where op is in the source, if the schedule is traced.
	place place
}

// running is read only by the goroutines that the scheduler started.
var running *G

// Current returns the calling goroutine, or nil if it is not under the scheduler.
//
// Go has no goroutine-local storage, but it has this one flag for each goroutine,
// which is not inherited. Having it set only turns a crash into a panic.
func Current() *G {
	if !debug.SetPanicOnFault(false) {
		return nil
	}
	debug.SetPanicOnFault(true)
	return running
}

// coroutine runs one goroutine after another, since a new one costs more than a small schedule.
type coroutine struct {
	resume func() (struct{}, bool)
	stop   func()
	yield  func(struct{}) bool
	// exited says that runtime.Goexit is ending it.
	exited bool
	// recent is lent to each goroutine's spin.
	recent [remembered]sighting
}

// unwind is the panic that removes a goroutine once its schedule has ended.
type unwind struct{}

func (w *world) spawn(body func()) *G {
	g := &G{w: w, id: search.Move(len(w.all) + 1), body: body, lastRan: w.Steps, fresh: true}
	w.all, w.live = append(w.all, g), append(w.live, g)
	return g
}

func (w *world) resume(g *G) {
	if g.coroutine == nil {
		if w.over {
			return
		}
		g.coroutine = w.hire()
		g.recent = g.coroutine.recent[:0]
	}
	c := g.coroutine
	running, g.lastRan = g, w.Steps
	takeTrail()
	c.resume()
	switch {
	case c.exited:
		// Goexit passes to whoever resumes the coroutine last.
		gone := make(chan struct{})
		go func() {
			defer close(gone)
			c.stop()
		}()
		<-gone
		w.goroutines--
	case g.done:
		w.idle = append(w.idle, c)
	}
}

func (s *Scheduler) hire() *coroutine {
	if last := len(s.idle) - 1; last >= 0 {
		c := s.idle[last]
		s.idle = s.idle[:last]
		return c
	}
	s.goroutines++
	c := new(coroutine)
	c.resume, c.stop = iter.Pull(func(yield func(struct{}) bool) {
		debug.SetPanicOnFault(true)
		c.yield = yield
		for again := true; again; again = yield(struct{}{}) {
			running.run()
		}
	})
	return c
}

func (g *G) run() {
	returned := false
	defer func() {
		value := recover()
		g.done = true
		switch {
		case value != nil && !g.w.over:
			g.Log("panics")
			g.w.fail(findings.Panic, fmt.Sprint(value))
		case value == nil && !returned:
			g.coroutine.exited = true
			g.coroutine.yield(struct{}{})
		}
	}()
	g.body()
	returned = true
}

// switchTo lets next run, and returns when it is g's turn again.
func (g *G) switchTo(next *G) {
	if next != g && !g.w.over {
		g.w.next = next
		g.coroutine.yield(struct{}{})
		g.era++
	}
	g.leaveIfOver()
}

func (g *G) leaveIfOver() {
	if !g.w.over {
		return
	}
	// A loop that recovers from every panic is left where it is for good.
	if g.unwindings++; g.unwindings > 1000 {
		g.coroutine.yield(struct{}{})
	}
	panic(unwind{})
}

// Fail ends the schedule with a fault, and does not return.
func (g *G) Fail(kind findings.Kind, message string) {
	g.Log("fails")
	g.w.fail(kind, message)
	g.leaveIfOver()
}

// Over reports whether the schedule has ended, so that only deferred calls still run.
func (g *G) Over() bool { return g.w.over }

// Spawn starts a goroutine, with no scheduling point.
func (g *G) Spawn(body func()) {
	g.leaveIfOver()
	g.started(g.w.spawn(body))
}

// Launch starts a goroutine from a timer or a watch.
func (g *G) Launch(body func()) { g.w.spawn(body) }

// Live counts the goroutines under the scheduler.
func (g *G) Live() int { return len(g.w.live) }

func (g *G) started(child *G) {
	g.fresh = false
	if g.era++; g.w.Trace {
		child.place = g.w.here()
		g.Log(fmt.Sprint("starts g", child.id))
	}
}

// strays counts the live goroutines that rewritten code started outside the scheduler.
var strays atomic.Int32

const strayNote = "goroutines that the test did not start with a go statement of its own (from init, TestMain or the standard library)"

// Go stands for a go statement with nothing to evaluate.
func Go(body func()) {
	if g := Current(); g != nil {
		g.Spawn(body)
		g.Step(Op{})
		return
	}
	strays.Add(1)
	go func() {
		defer strays.Add(-1)
		body()
	}()
}

// GoCall stands for any other go statement. Its body defers the call, which
// evaluates the function and arguments just as go does, and then calls evaluated.
// The caller waits until then.
func GoCall(body func(evaluated func())) {
	parent := Current()
	if parent == nil {
		evaluated := make(chan struct{})
		Go(func() { body(func() { close(evaluated) }) })
		<-evaluated
		return
	}
	parent.leaveIfOver()
	var child *G
	child = parent.w.spawn(func() {
		body(func() {
			parent.ready, child.fresh, child.op = nil, true, Op{}
			child.switchTo(parent)
		})
	})
	parent.started(child)
	parent.ready = func() bool { return false }
	parent.switchTo(child)
	parent.Step(Op{})
}

// Idle waits until no other goroutine can move without the clock.
func (g *G) Idle(name string) {
	g.idling = true
	g.Await(Op{Name: name}, func() bool { return !g.idling })
}

func (w *world) wakeIdle() bool {
	for _, g := range w.live {
		if g.idling {
			g.idling = false
			return true
		}
	}
	return false
}

// FailOnPanic is to be deferred. It makes a panic the fault at once, before
// other deferred calls can block or fail because of it.
func (g *G) FailOnPanic() {
	if value := recover(); value != nil {
		if !g.w.over {
			g.Log("panics")
			g.w.fail(findings.Panic, fmt.Sprint(value))
		}
		g.leaveIfOver()
	}
}
