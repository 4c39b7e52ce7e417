package locktest

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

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
	s := &spec[T]{newObject, ops, slices.Sorted(maps.Keys(ops))}
	if err != nil {
		t.Errorf("locktest: %v", err)
	} else if e, ok := t.(torture.Explorer); ok {
		s.explore(e, t.Name(), c)
	} else {
		c.judge(t, func(ctx context.Context) (*torture.Report, error) { return s.stress(ctx, c) })
	}
}

// spec is what the caller of [Linearizable] supplied.
type spec[T any] struct {
	newObject func() T
	ops       Ops[T]
	names     []string
}

// programLists outlive a schedule, since making one takes longer than a hundred
// schedules. Only one goroutine runs at a time under the explorer.
var programLists = map[programListKey][]namedProgram{}

type programListKey struct {
	test, ops string
	seed      uint64
	capacity  int
}

// explore hands the programs to atomstress explore.
func (s *spec[T]) explore(e torture.Explorer, test string, c config) {
	quietly := func(f func()) { f() }
	if q, ok := e.(interface{ ExploreQuietly(func()) }); ok {
		quietly = q.ExploreQuietly
	}
	var failure string
	key := programListKey{test, strings.Join(s.names, ","), c.Seed, c.Capacity}
	if programLists[key] == nil {
		var m menu
		if quietly(func() { m, failure = s.survey() }); failure != "" {
			e.Errorf("locktest: %s", failure)
			return
		}
		programLists[key] = m.programs(rand.New(rand.NewPCG(c.Seed, 0)), smallShapes, c.Capacity)
	}
	var p program
	perform := func() {
		r := s.newExecution(p)
		r.clock.explorer = e
		r.perform(before)
		var actors []func()
		for _, g := range p.goroutines() {
			actors = append(actors, func() { r.perform(g) })
		}
		if r.calls.aborted() == nil {
			e.ExploreActors(actors...)
		}
		if quietly(func() { failure, _ = s.finish(r) }); failure != "" {
			e.Errorf("locktest: %s", failure)
		}
	}
	for _, named := range programLists[key] {
		p = named.program
		e.ExploreProgram(named.name, perform)
	}
}

// execution is one run of a program.
type execution[T any] struct {
	*spec[T]
	object  T
	calls   history
	clock   clock
	meeting torture.Meeting
}

func (s *spec[T]) newExecution(p program) *execution[T] {
	r := &execution[T]{spec: s, object: s.newObject(), calls: make(history, len(p))}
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
	explorer torture.Explorer
	steps    int64
}

// now neither orders the goroutines nor races, as far as a race detector can tell.
//
//go:norace
//go:noinline
func (c *clock) now(column int) int64 {
	if c.explorer == nil {
		return torture.Tick(&c.ticks)
	}
	if column != before && column != after {
		// The search must try both orders of two readings.
		if e, ok := c.explorer.(interface{ ExploreNow() int }); ok {
			e.ExploreNow()
		} else {
			runtime.Gosched()
		}
	}
	c.steps++
	return c.steps
}

// perform makes the calls of one column, and returns the one that aborted, if any.
func (r *execution[T]) perform(column int) *Call {
	for i := range r.calls {
		c := &r.calls[i]
		if c.column != column {
			continue
		}
		op := r.ops[c.op]
		c.begin = r.clock.now(column)
		invoke(op, r.object, c)
		if c.end = r.clock.now(column); c.abort != "" {
			return c
		}
	}
	return nil
}

// alone makes calls in the order given, on a new object.
func (s *spec[T]) alone(p program) history {
	p = slices.Clone(p)
	for i := range p {
		p[i].column = before
	}
	r := s.newExecution(p)
	r.perform(before)
	return r.calls
}

// finish makes a run's last calls and judges it. If it failed by its concurrency, the
// program is returned too, less any last calls that the failure did not need.
func (s *spec[T]) finish(r *execution[T]) (failure string, p program) {
	if r.calls.aborted() == nil {
		r.perform(after)
	}
	if c := r.calls.aborted(); c != nil {
		return r.calls.describeAbort(c), r.calls.program()
	}
	return s.judge(r.calls)
}

// stressTest runs programs on real goroutines.
type stressTest[T any] struct {
	*spec[T]
	*torture.Director
	random *rand.Rand
	// found is the best account of a failure so far. It is what the user needs even
	// if a hang follows, as one does after a panic under a lock.
	found *atomic.Pointer[string]
}

func (s *spec[T]) stress(ctx context.Context, c config) (*torture.Report, error) {
	var found atomic.Pointer[string]
	report, err := torture.Supervise(ctx, c.Config, func(d *torture.Director) {
		(&stressTest[T]{s, d, rand.New(rand.NewPCG(c.Seed, 0)), &found}).direct()
	})
	if failure := found.Load(); failure != nil {
		return &torture.Report{Fault: *failure}, nil
	}
	return report, err
}

const mustNotWait = "an operation must not wait for another, so give one that tries"

func (s *stressTest[T]) direct() {
	s.Announce("calling each operation alone; " + mustNotWait)
	m, failure := s.survey()
	s.conclude(failure, nil)
	programs := m.programs(s.random, allShapes, s.Capacity)
	s.Repeat(s.Time, max(len(programs), torture.EnoughRounds), func() {
		if len(programs) == 0 {
			programs = m.programs(s.random, allShapes, s.Capacity)
		}
		next := programs[0]
		s.Announce(fmt.Sprintf("making the calls of %s one at a time; %s", next.name, mustNotWait))
		h := s.alone(next.program)
		if c := h.aborted(); c != nil {
			s.conclude(h.describeAbort(c), nil)
		}
		s.Announce(fmt.Sprintf("running the program %s; if that is no deadlock, %s", next.name, mustNotWait))
		failure, p, parallel := s.round(next.program)
		if s.conclude(failure, p); parallel || s.Abreast() == 1 {
			programs = programs[1:]
		}
	})
}

// round runs p on many objects, since starting goroutines takes far longer than a run.
func (s *stressTest[T]) round(p program) (failure string, needed program, parallel bool) {
	const objects, longestDelay = 32, 10
	runs := make([]*execution[T], objects)
	for i := range runs {
		runs[i] = s.newExecution(p)
		if s.Step(0); runs[i].perform(before) != nil {
			failure, needed = s.finish(runs[i])
			return failure, needed, false
		}
	}
	goroutines, seed := p.goroutines(), s.random.Uint64()
	abreast := min(len(goroutines), s.Abreast())
	parallel = s.Round(len(goroutines), func(rank int) {
		random := rand.New(rand.NewPCG(seed, uint64(rank)))
		for _, r := range runs {
			delay := random.IntN(1 << random.IntN(longestDelay+1))
			r.meeting.Attend(abreast)
			for range delay { // or the last to arrive would always be the first to call
			}
			if c := r.perform(goroutines[rank]); c != nil {
				s.found.CompareAndSwap(nil, new(history{*c}.describeAbort(c)))
				return
			}
			s.Step(rank)
		}
	})
	for i := 0; i < len(runs) && failure == ""; i++ {
		failure, needed = s.finish(runs[i])
		s.Step(0)
	}
	return failure, needed, parallel
}

// conclude ends the test if there is a failure. First it drops each call of the
// program without which that still fails.
func (s *stressTest[T]) conclude(failure string, p program) {
	const roundsEach, limit = 200, 5 * time.Second
	if failure == "" {
		return
	}
	s.found.Store(new(failure))
	for i, start := len(p)-1, time.Now(); i >= 0 && time.Since(start) < limit; i-- {
		smaller := slices.Delete(slices.Clone(p), i, i+1)
		for try := 0; try < roundsEach && len(smaller.goroutines()) > 1 && time.Since(start) < limit; try++ {
			if failure, needed, _ := s.round(smaller); needed != nil {
				s.found.Store(&failure)
				p, i = needed, min(i, len(needed))
				break
			}
		}
	}
	runtime.Goexit()
}
