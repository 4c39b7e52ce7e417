// Package sched runs goroutines one at a time, as coroutines, and lets a
// [search.Chooser] say which goes on at each scheduling point. Rewritten code
// calls it, directly and through the stand-ins for the standard library.
//
// A goroutine that it did not start, such as one of net/http's, gets the real
// operation from every function here. The package is copied into users' tests,
// and imports only the standard library.
package sched

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/internal/explore/findings"
	"github.com/atomstress/atomstress/internal/explore/search"
)

const (
	// A goroutine that has not run for this many steps for each live one runs next.
	// That lets the others past a loop that is not recognised as a spin.
	quantum = 250
	// afterwards is how many steps the goroutines that outlive the first may take.
	afterwards = 2000
	// MostSteps is the longest that a schedule can be.
	MostSteps = 10_000_000
	// strayPatience is how long goroutines outside the scheduler have to end a deadlock.
	strayPatience = 2 * time.Second
	// clockMove ends the next timer's wait. Goroutines count from one.
	clockMove search.Move = 0
)

// Scheduler holds what lasts from one schedule to the next. A process has one
// running at a time.
type Scheduler struct {
	// Stall is the wait below which a timer can beat a goroutine that could run.
	Stall time.Duration
	// These say that a loop was taken for a spin, that a timer was set, and that a random number was drawn.
	Spins, Waits, Dice bool

	uncontrolled map[string]bool
	// endless holds the loops that have spun on to no end.
	endless map[uint64]bool
	idle    []*coroutine
	// goroutines is how many the process has when none is a stray.
	goroutines int
	// pulse moves with the schedule, and crowded says that its standing still holds somebody up.
	pulse   atomic.Int64
	crowded atomic.Bool
	world   world
}

// New returns a scheduler. The goroutines that exist by now are not waited for,
// unless rewritten code started them.
func New(stall time.Duration) *Scheduler {
	return &Scheduler{
		Stall: stall, uncontrolled: map[string]bool{}, endless: map[uint64]bool{},
		goroutines: runtime.NumGoroutine() - int(strays.Load()),
		world:      world{objects: map[unsafe.Pointer]Object{}},
	}
}

// Pulse returns a number that changes with every step, and whether another
// goroutine could run in place of the running one. Any goroutine may call it.
func (s *Scheduler) Pulse() (pulse int64, crowded bool) { return s.pulse.Load(), s.crowded.Load() }

// Options are those of one schedule.
type Options struct {
	Chooser search.Chooser
	Seed    int
	// Limit is the number of steps after which it is stopped.
	Limit int
	// Trace has the fault say what each step was, which is slow.
	Trace bool
}

// Result is how a schedule ended.
type Result struct {
	Fault             *findings.Fault
	Steps, Goroutines int
	// Busy says that a livelock was still doing new things or counting, and may be only a long test.
	Busy bool
}

// world is the state of one schedule.
type world struct {
	*Scheduler
	Options
	Result
	all, live []*G
	// next is who runs once the running goroutine has yielded.
	next *G
	// over says that the schedule has ended, and goroutines are being unwound.
	over bool
	// endedAt is the step at which the first goroutine returned, or zero.
	endedAt int
	// news is the last step at which somebody wrote what it had not written before,
	// and novelty the last at which somebody did anything new.
	news, novelty int
	// laps is what that count was halfway to the limit.
	laps  int
	clock clock
	// blocked holds those waiting on channels, in order of arrival.
	blocked  []*G
	watches  []watch
	objects  map[unsafe.Pointer]Object
	random   *rand.Rand
	moves    []search.Move
	trace    []event
	traced   int
	pointers map[uint64]int
}

// Run runs main, and the goroutines that it starts, under one schedule.
func (s *Scheduler) Run(options Options, main func()) Result {
	w := &s.world
	clear(w.objects)
	*w = world{Scheduler: s, Options: options, all: w.all[:0], live: w.live[:0], blocked: w.blocked[:0], objects: w.objects, moves: w.moves}
	if w.Trace {
		w.pointers = map[uint64]int{}
	}
	for w.next = w.spawn(main); w.next != nil && !w.over; {
		g := w.next
		if w.resume(g); g.done && !w.over {
			w.retire(g)
		}
	}
	w.over, w.Goroutines = true, len(w.all)
	for _, g := range w.live {
		if !g.done {
			w.resume(g)
		}
	}
	for _, object := range w.objects {
		object.Abandon()
	}
	return w.Result
}

func (w *world) retire(g *G) {
	w.live = slices.DeleteFunc(w.live, func(other *G) bool { return other == g })
	w.Steps++
	if w.news = w.Steps; g.id == 1 {
		w.endedAt = w.Steps
	}
	w.next = w.pick(g)
}

// fail ends the schedule with its first fault.
func (w *world) fail(kind findings.Kind, message string) {
	if w.over {
		return
	}
	if w.Fault, w.over = (&findings.Fault{Kind: kind, Message: message}), true; w.Trace {
		w.report()
	}
}

// count adds a step, and reports whether the schedule may go on.
func (w *world) count() bool {
	w.Steps++
	w.pulse.Add(1)
	switch {
	case w.endedAt != 0 && w.Steps > w.endedAt+afterwards:
		w.over = true
	case w.Steps == w.Limit/2:
		w.laps = laps
	case w.endedAt == 0 && w.Steps > w.Limit:
		w.Busy = w.novelty > w.Limit/2 || laps != w.laps
		w.fail(findings.Livelock, fmt.Sprintf("no end after %d steps, although every goroutine had its turns", w.Limit))
	}
	return !w.over
}

// pick returns who takes the next step after current, or nil if the schedule has ended.
func (w *world) pick(current *G) *G {
	for !w.over {
		w.clock.fireDue(w)
		w.settle()
		moves, free := w.offer(current)
		if len(moves) == 0 {
			if g := w.unstick(); g != nil {
				return g
			}
			continue
		}
		if crowded := len(moves) > 1; crowded != w.crowded.Load() {
			w.crowded.Store(crowded)
		}
		move := w.choose(moves, free)
		if move == clockMove {
			w.clock.skip()
			continue
		}
		g := w.all[move-1]
		if g == current && g.resting {
			g.spinOn(false)
		}
		return g
	}
	return nil
}

func (w *world) choose(moves []search.Move, free int) search.Move {
	if len(moves) == 1 || w.endedAt != 0 {
		return moves[0]
	}
	return w.Chooser.Choose(moves, free)
}

// offer lists who could take the next step, and how many of them would preempt nobody.
func (w *world) offer(current *G) (moves []search.Move, free int) {
	moves = w.moves[:0]
	var longest *G
	for _, g := range w.live {
		if g.canMove() {
			if moves = append(moves, g.id); longest == nil || g.lastRan < longest.lastRan {
				longest = g
			}
		}
	}
	if free = len(moves); free == 0 {
		return nil, 0
	}
	first := slices.Index(moves, current.id)
	if w.Steps-longest.lastRan > quantum*len(w.live) {
		first = slices.Index(moves, longest.id)
	}
	if first >= 0 {
		moves[0], moves[first], free = moves[first], moves[0], 1
	}
	if current.resting && !current.exhausted && !current.done && current.unblocked() {
		// A loop that is known to be endless is still tried, since data may bound it next time.
		if moves = append(moves, current.id); first < 0 && !w.endless[current.loop] {
			free++
		}
	}
	if w.clock.imminent(w.Stall) {
		moves = append(moves, clockMove)
	}
	w.moves = moves
	return moves, free
}

// unstick is for when nobody can move. It returns a spinner that should go on,
// or else moves the clock or ends the schedule.
func (w *world) unstick() *G {
	w.crowded.Store(false)
	if w.endedAt != 0 {
		w.over = true
		return nil
	}
	var fresh, longest *G
	for _, g := range w.live {
		if g.resting && g.unblocked() {
			if !g.exhausted && (fresh == nil || g.lastRan < fresh.lastRan) {
				fresh = g
			}
			if longest == nil || g.lastRan < longest.lastRan {
				longest = g
			}
		}
	}
	switch {
	case fresh != nil:
		return fresh.spinOn(true)
	case w.wakeIdle():
	case w.clock.pending():
		w.clock.skip()
		w.count()
	case longest != nil:
		return longest.spinOn(true)
	case !w.awaitStrays():
		w.fail(findings.Deadlock, "every goroutine is blocked, and nothing is left to wake one")
	}
	return nil
}

// awaitStrays gives goroutines outside the scheduler real time in which to
// unblock one inside it, and reports whether they did.
func (w *world) awaitStrays() bool {
	if !w.outnumbered() {
		return false
	}
	w.uncontrolled[strayNote] = true
	for start := time.Now(); time.Since(start) < strayPatience; time.Sleep(100 * time.Microsecond) {
		w.pulse.Add(1)
		if w.settle(); slices.ContainsFunc(w.live, (*G).canMove) {
			return true
		}
	}
	return false
}

// Object is what a stand-in keeps about one of the program's values for one schedule.
type Object interface {
	// Abandon undoes what would spoil a global variable for the next schedule.
	Abandon()
}

// State returns the object that belongs to the value at an address. It starts as zero.
func State[T any, P interface {
	*T
	Object
}](g *G, at unsafe.Pointer) P {
	object, ok := g.w.objects[at].(P)
	if !ok {
		object = new(T)
		g.w.objects[at] = object
	}
	return object
}
