package locktest

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/atomstress/atomstress/internal/torture"
)

// Ops names the operations of an object. Each makes one call of it, with arguments
// that it takes from the [Call], to which it gives the results.
type Ops[T any] map[string]func(object T, c *Call)

// Linearizable checks that each operation seems to take effect at one instant between
// its call and its return:
//
//	locktest.Linearizable(t, NewMap, locktest.Ops[*Map]{
//		"Store":  func(m *Map, c *locktest.Call) { m.Store(c.Key(), c.Value()) },
//		"Load":   func(m *Map, c *locktest.Call) { c.Returns(m.Load(c.Key())) },
//		"Delete": func(m *Map, c *locktest.Call) { m.Delete(c.Key()) },
//	})
//
// It generates programs in which two or three goroutines make a few calls each, and
// runs each on a new object. It then looks for an order of the calls that gives the
// same results when they are made one at a time, on another new object. If there is
// none, it fails t and prints a small such history, with a column for each goroutine.
// So the object is its own specification, and a fault that needs no concurrency is
// for other tests to find.
//
// Any goroutine may call any operation. An operation must not panic or wait for
// another, and one at a time the same calls must always give the same results.
//
// Under "atomstress explore" it searches the schedules of each program, the smallest
// first. Under go test it leaves them to chance, for as long as [For] allows.
func Linearizable[T any](t testing.TB, newObject func() T, ops Ops[T], options ...Option) {
	t.Helper()
	c, err := configure(t, options)
	if err != nil {
		t.Errorf("locktest: %v", err)
	} else if e, ok := t.(torture.Explorer); ok {
		var s *spec
		e.ExploreQuietly(func() { s = specOf(newObject, ops) })
		s.explore(e, t.Name(), c)
	} else {
		c.judge(t, func(ctx context.Context) (*torture.Report, error) { return specOf(newObject, ops).stress(ctx, c) })
	}
}

// spec is what the caller of [Linearizable] supplied. It is not generic, since generic
// code is compiled with the user's, and the explorer would check its every access for races.
type spec struct {
	names     []string
	newObject func() object
}

// object makes calls of one of the user's objects.
type object func(*Call)

func specOf[T any](newObject func() T, ops Ops[T]) *spec {
	return &spec{slices.Sorted(maps.Keys(ops)), func() object {
		o := newObject()
		return func(c *Call) { ops[c.op](o, c) }
	}}
}

// execution is one run of a program.
type execution struct {
	object  object
	calls   history
	clock   clock
	meeting torture.Meeting
}

func (s *spec) newExecution(p program) *execution {
	r := &execution{object: s.newObject(), calls: make(history, len(p))}
	for i, step := range p {
		r.calls[i].step = step
	}
	return r
}

// clock orders the calls of an execution. It is a counter, because the CPUs' own clocks
// may disagree by more than a call lasts.
type clock struct {
	ticks atomic.Int64
	// Under the explorer only one goroutine runs at a time, and steps is the count.
	explored bool
	steps    int64
}

// now neither orders the goroutines nor races, as far as a race detector can tell.
func (c *clock) now() int64 {
	if !c.explored {
		return torture.Tick(&c.ticks)
	}
	c.steps++
	return c.steps
}

// perform makes the calls of one column, and returns the one that aborted, if any.
func (r *execution) perform(column int) *Call {
	for i := range r.calls {
		c := &r.calls[i]
		if c.column != column {
			continue
		}
		if r.clock.explored && column > before {
			runtime.Gosched() // so that the search has the call begin both before and after each other step
		}
		c.begin = r.clock.now()
		r.object.call(c)
		if c.end = r.clock.now(); c.abort != "" {
			return c
		}
	}
	return nil
}

// alone makes calls in the order given, on a new object, until one aborts.
func (s *spec) alone(p program) history {
	object, h := s.newObject(), make(history, len(p))
	for i, step := range p {
		h[i] = Call{step: step, begin: int64(2*i + 1), end: int64(2*i + 2)}
		h[i].column = before
		if object.call(&h[i]); h[i].abort != "" {
			break
		}
	}
	return h
}

// finish makes a run's last calls and judges it. If it failed by its concurrency, the
// program is returned too, less any last calls that the failure did not need.
func (s *spec) finish(r *execution) (failure string, p program) {
	if r.calls.aborted() == nil {
		r.perform(after)
	}
	if c := r.calls.aborted(); c != nil {
		return r.calls.describeAbort(c), r.calls.program()
	}
	return s.judge(r.calls)
}
