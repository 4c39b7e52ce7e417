package sched

import (
	"fmt"
	"iter"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/atomstress/atomstress/internal/explore/findings"
	"github.com/atomstress/atomstress/internal/explore/search"
)

// goroutine is one under the scheduler.
type goroutine struct {
	w         *world
	id        search.Move
	body      func()
	coroutine *coroutine
	clock     *clock
	done      bool
	// isTest says that it runs a test or subtest, and library that Go's own would be the standard library's.
	isTest, library bool
	// op is its next operation, which waits for ready unless that is nil.
	op    op
	ready func() bool
	// fresh says that it was chosen to start, and has taken no step since.
	fresh              bool
	lastRan, decisions int
	// steps counts its own.
	steps int
	// birth is the statement that started it, and statement the last that it reached.
	birth, statement uint32
	// unwindings counts the operations it has tried since the schedule ended.
	unwindings int
	// idling says that it waits for everybody else to block, and quiet that its steps are no choices.
	idling, quiet bool
	// heldUp says that it could have run when an ordinary timeout expired early.
	heldUp bool
	// expires is the timer that started it, if any.
	expires *timer

	// seen has the last moment of each goroutine that happened before its present.
	seen vector
	// history is a hash of all that has led to its present.
	history uint64
	// dice is the state of its random numbers, which no other goroutine's draws disturb.
	dice uint64
	// unbroken counts its plain accesses since its last step.
	unbroken int

	selection
	spin
	// born is where it was started, if the schedule is traced.
	born place
	// inspected asks it to set place and to stay suspended.
	inspected bool
	place     place
}

// running is read only by the goroutines that the scheduler started.
var running *goroutine

// scheduled returns the calling goroutine, or nil if it is not under the scheduler.
//
// Go has no goroutine-local storage, but it has this one flag for each goroutine,
// which is not inherited. Having it set only turns a crash into a panic.
func scheduled() *goroutine {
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

// spawn makes a goroutine, with no scheduling point.
func (g *goroutine) spawn(body func()) *goroutine {
	w := g.w
	child := &goroutine{
		w: w, id: search.Move(len(w.all) + 1), body: body, clock: g.clock, lastRan: w.steps, fresh: true,
		birth: statement, statement: statement, dice: mix(g.draw(), 1),
	}
	w.all, w.live = append(w.all, child), append(w.live, child)
	child.clock.members++
	g.note(1)
	child.note(g.history)
	child.inherit(g)
	if w.tracing && g.id != 0 {
		child.born = here()
	}
	return child
}

func (w *world) resume(g *goroutine) {
	if g.coroutine == nil {
		if w.over {
			return
		}
		g.coroutine = w.hire()
		g.recent = g.coroutine.recent[:0]
	}
	c := g.coroutine
	running, statement, w.inside = g, g.statement, true
	if g.lastRan = w.steps; g.isTest {
		w.quietSince, w.quietLeaps = w.steps, 0
	}
	takeTrail()
	c.resume()
	switch w.inside = false; {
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
		w.spare = append(w.spare, c)
	}
}

func (s *scheduler) hire() *coroutine {
	if last := len(s.spare) - 1; last >= 0 {
		c := s.spare[last]
		s.spare = s.spare[:last]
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

func (g *goroutine) run() {
	// A Goexit goes on even after a panic in one of its deferred calls was recovered,
	// so only a return from the inner function shows that there is none.
	returned := false
	defer func() {
		if g.done = true; !returned {
			g.coroutine.exited = true
			g.coroutine.yield(struct{}{})
		}
	}()
	func() {
		defer func() {
			if value := recover(); value != nil {
				g.panicked(value)
			}
		}()
		g.body()
	}()
	returned = true
}

// panicked is called by a deferred function, below which the stack is still that of the panic.
func (g *goroutine) panicked(value any) {
	if _, accident := value.(runtime.Error); !accident && g.w.overtime {
		g.w.over = true
	}
	if !g.w.over {
		g.w.shadow.watching = false // The value's own methods may run.
		g.blame(findings.Panic, fmt.Sprint(value))
	}
}

// failOnPanic is to be deferred. It makes a panic the fault at once, before
// other deferred calls can block or fail because of it.
func (g *goroutine) failOnPanic() {
	if value := recover(); value != nil {
		g.panicked(value)
		g.leaveIfOver()
	}
}

// blame makes what g is doing the schedule's fault.
func (g *goroutine) blame(kind findings.Kind, message string) {
	var stacks []findings.Stack
	if g.stopHiding(); kind != findings.Panic {
		g.log("fails")
	} else if g.log("panics"); g.w.tracing {
		stacks = g.stacks("panics", here())
	}
	g.w.fail(kind, message, stacks...)
}

// fail is blame, and does not return.
func (g *goroutine) fail(kind findings.Kind, message string) {
	g.blame(kind, message)
	g.leaveIfOver()
}

// switchTo lets next run, and returns when it is g's time again.
func (g *goroutine) switchTo(next *goroutine) {
	if next != g && !g.w.over {
		g.w.next, g.statement = next, statement
		for g.coroutine.yield(struct{}{}); g.inspected; g.coroutine.yield(struct{}{}) {
			g.place = here()
		}
		g.era++
	}
	g.leaveIfOver()
}

// where returns the stack of a goroutine, whether or not it is the one that runs.
func (g *goroutine) where() place {
	switch {
	case g.coroutine == nil:
		return g.born
	case g == running && g.w.inside:
		g.place = here()
	default:
		g.inspected = true
		g.coroutine.resume()
		g.inspected = false
	}
	return g.place
}

func (g *goroutine) leaveIfOver() {
	if !g.w.over {
		return
	}
	// A loop that recovers from every panic is left where it is for good.
	if g.unwindings++; g.unwindings > 1000 {
		g.coroutine.yield(struct{}{})
	}
	panic(unwind{})
}

// start is spawn, for a go statement.
func (g *goroutine) start(body func()) *goroutine {
	g.leaveIfOver()
	child := g.spawn(body)
	g.fresh = false
	if g.era++; g.logging() {
		g.log(fmt.Sprint("starts g", child.id))
	}
	return child
}

// Go stands for a go statement with nothing to evaluate.
func Go(body func()) {
	if g := synchronizing(); g != nil {
		g.start(body)
		g.await(op{}, nil)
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
	parent := scheduled()
	if parent == nil {
		evaluated := make(chan struct{})
		Go(func() { body(func() { close(evaluated) }) })
		<-evaluated
		return
	}
	var child *goroutine
	child = parent.start(func() {
		body(func() {
			child.release(&parent.seen)
			parent.note(child.history)
			parent.ready, child.fresh, child.op = nil, true, op{}
			child.switchTo(parent)
		})
	})
	parent.op, parent.ready = op{name: waitsForChildren}, never
	parent.switchTo(child)
	parent.await(op{}, nil)
}

func never() bool { return false }

// idle waits until no other goroutine can move without a clock.
func (g *goroutine) idle(name string) {
	g.idling = true
	g.await(op{name: name}, func() bool { return !g.idling })
	g.note(g.w.print)
}

func (w *world) wakeIdle() bool {
	i := slices.IndexFunc(w.live, func(g *goroutine) bool { return g.idling })
	if i >= 0 {
		w.live[i].idling = false
	}
	return i >= 0
}
