// Package sched is what atomstress explore compiles into a user's tests. It runs
// goroutines one at a time, as coroutines, chooses which goes on at each
// scheduling point, and checks every access to memory for a data race.
//
// Rewritten code calls it in place of channel syntax and of the standard
// library's sync, time and the like: the files named std_* hold those stand-ins.
// A goroutine that it did not start, such as one of net/http's, gets the real
// operation from every function here. It imports only the standard library and
// the two packages that are copied with it.
package sched

import (
	"fmt"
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
	// mostSteps is the longest that a schedule can be.
	mostSteps = 10_000_000
	// clockMove ends the next timer's wait. Goroutines count from one.
	clockMove search.Move = 0
)

// scheduler holds what lasts from one schedule to the next. A process has one
// running at a time.
type scheduler struct {
	// stall is the wait below which any timer can beat a goroutine that could run.
	stall time.Duration
	// These say that a loop was taken for a spin, and that a timer was set.
	spins, waits bool
	// underLog says whether each statement that takes a step was called by package log.
	underLog map[uint32]bool
	// doesIO says that the test has reached real I/O, and runsPrograms that this includes os/exec.
	doesIO, runsPrograms bool
	epoch                time.Time

	uncontrolled map[string]bool
	// endless holds the loops that have spun on to no end.
	endless map[uint64]bool
	// watchdogs holds the statements whose timers the test counts on not to expire.
	watchdogs map[uint32]bool
	spare     []*coroutine
	// goroutines is how many the process has when none is a stray.
	goroutines int
	// pulse moves with the schedule, and crowded says that its standing still holds somebody up.
	pulse   atomic.Int64
	crowded atomic.Bool

	objects objects
	shadow  shadow
	world   world
}

// newScheduler does not wait for the goroutines that exist by now, unless rewritten code started them.
func newScheduler(stall time.Duration) *scheduler {
	return &scheduler{
		stall: stall, epoch: time.Now(), uncontrolled: map[string]bool{}, endless: map[uint64]bool{}, watchdogs: map[uint32]bool{}, underLog: map[uint32]bool{},
		goroutines: runtime.NumGoroutine() - int(strays.Load()),
		objects:    objects{at: map[unsafe.Pointer]*object{}},
	}
}

// options are those of one schedule.
type options struct {
	// chooser is nil for a schedule that follows detours.
	chooser search.Chooser
	detours []findings.Detour
	seed    int
	// limit is the number of steps after which it is stopped, and tail how far it
	// is followed once the test has returned.
	limit, tail int
	deadline    time.Time
	// share, if not zero, is the most time that it may take unless it is the only schedule.
	share time.Duration
	// timeouts lets the ordinary timeouts of the code under test expire early.
	timeouts bool
	// leaks makes a fault of an idle worker too.
	leaks bool
	// tracing has the fault say what each step was, which is slow.
	tracing bool
	// asGoTest is for finding out what go test alone would say: it sees no race, and excuses no failure.
	asGoTest bool
}

// result is how a schedule ended.
type result struct {
	fault                       *findings.Fault
	steps, choices, preemptions int
	// taken holds the choices that were not the first on offer.
	taken []findings.Detour
	// busy says that a livelock was still doing new things or counting, and may be only a long test.
	busy bool
	// unfinished says why the schedule was given up with no verdict.
	unfinished string
	skipped    bool
	// cut says that goroutines were still running when the tail ended.
	cut bool
	// idlers are the workers that were left waiting for work, and settled says that nothing could have given them any.
	idlers  []*goroutine
	settled bool
	// early holds the statements whose ordinary timeouts expired while a goroutine could run.
	early []uint32
	// felt holds those of them that woke somebody, and contended says that a goroutine has since had to wait for a lock.
	felt      []uint32
	contended bool
	// drew says that the seed mattered.
	drew bool
	// wroteGlobal says that a package-level variable was written while goroutines could meet.
	wroteGlobal bool
	// stalledOut says that the test failed while an early timeout was still holding a goroutine up, which is no fault.
	stalledOut bool
	// lockedOut says that a deadlock has a goroutine waiting for a lock.
	lockedOut bool
	// unchecked says that there were too many goroutines to check for races.
	unchecked bool
	// print is the same for schedules that differ only in the order of independent steps.
	print    uint64
	accesses int
}

// world is the state of one schedule.
type world struct {
	// missedStacks says that the test asked for the stacks of other goroutines, and got none.
	missedStacks bool

	*scheduler
	options
	result
	ending
	tracer
	all, live []*goroutine
	// current took the last step, and next runs once it has yielded.
	current, next *goroutine
	// inside says that a goroutine is running, and not the loop that resumes them.
	inside bool
	// over says that the schedule has ended, and goroutines are being unwound.
	over bool
	// news is the last step at which somebody wrote what it had not written before,
	// and novelty the last at which somebody did anything new.
	news, novelty int
	// lapsHalfway is the count of laps halfway to the limit.
	lapsHalfway int
	shareEnds   time.Time

	clock   clock
	bubbles []*clock
	// ringer is who acts when a timer fires.
	ringer goroutine
	// time and outside stand for the clock, and for all that the scheduler cannot see.
	time, outside object
	// exposed says that this schedule has called on something outside, and relayed
	// is how many operations strays had made when they were last allowed for.
	exposed bool
	relayed int64

	moves    []search.Move
	arrivals map[any]int
}

// run runs main, and the goroutines that it starts, under one schedule.
func (s *scheduler) run(o options, main func()) result {
	w := &s.world
	s.objects.reset()
	s.shadow.reset()
	clear(w.arrivals)
	if s.doesIO {
		s.epoch = time.Now() // The kernel compares deadlines with the real time.
	}
	*w = world{
		scheduler: s, options: o, all: w.all[:0], live: w.live[:0], moves: w.moves, arrivals: w.arrivals,
		clock: clock{epoch: s.epoch}, relayed: strayOperations.Load(),
	}
	if o.share != 0 {
		w.shareEnds = time.Now().Add(o.share)
	}
	w.ringer = goroutine{w: w, clock: &w.clock}
	takeTrail()
	statement = 0
	w.next = w.ringer.spawn(main)
	w.next.isTest = true
	for w.next != nil && !w.over {
		g := w.next
		if w.resume(g); g.done && !w.over {
			w.retire(g)
		}
	}
	w.over, s.shadow.watching = true, false
	ended := w.result
	for _, g := range w.live {
		if !g.done {
			w.resume(g)
		}
	}
	s.objects.abandon()
	return ended
}

func (w *world) retire(g *goroutine) {
	i := slices.Index(w.live, g)
	w.live = slices.Delete(w.live, i, i+1)
	g.note(0)
	w.steps++
	if w.news = w.steps; g.id == 1 {
		w.endedAt, w.reviewedAt = w.steps, w.steps
	}
	g.clock.members--
	w.next = w.pick(g)
}

// fail ends the schedule with its first fault.
func (w *world) fail(kind findings.Kind, message string, stacks ...findings.Stack) {
	switch {
	case w.over:
		return
	case w.overtime && kind == findings.Failure:
	case (kind == findings.Failure || kind == findings.Panic) && !w.asGoTest && slices.ContainsFunc(w.live, (*goroutine).stillHeldUp):
		w.stalledOut = true
	case w.missedStacks && kind == findings.Failure:
		w.unfinished = readsStacks
	case w.hurried && kind != findings.Deadlock:
		w.unfinished = tooLong
	default:
		if w.fault = (&findings.Fault{Kind: kind, Message: message, Stacks: stacks}); w.tracing {
			w.report()
		}
	}
	w.over = true
}

// Why a schedule is given up.
const (
	outOfTime   = "its schedules are too long for the time; raise --time, or explore a test with fewer goroutines and rounds"
	readsStacks = "it fails after asking runtime.Stack for other goroutines, which cannot be shown here; leave it to go test"
	tooLong     = "it is too long to explore, or has a livelock; explore a test with fewer goroutines and rounds"
)

// count adds a step, and reports whether the schedule may go on.
func (w *world) count() bool {
	w.steps++
	switch ticks := w.pulse.Add(1); {
	case ticks%256 == 0 && (time.Now().After(w.deadline) || w.share != 0 && w.choices > 0 && time.Now().After(w.shareEnds)):
		w.unfinished, w.over = outOfTime, true
	case w.endedAt != 0:
		if w.steps > w.endedAt+longestTail {
			w.cut, w.over = true, true
		}
	case w.steps <= w.limit/2:
		w.lapsHalfway = laps
	case w.steps > w.limit:
		w.busy = w.novelty > w.limit/2 || laps != w.lapsHalfway
		w.fail(findings.Livelock, fmt.Sprintf("no end after %d steps, although no goroutine was kept from running", w.limit))
	}
	return !w.over
}

// pick returns who takes the next step after current, or nil if the schedule has ended.
func (w *world) pick(current *goroutine) *goroutine {
	if counting != nil {
		return counting.pick(current)
	}
	w.contended = w.contended || len(w.early) > 0 && !current.done && current.lockedOut()
	for w.current = current; w.follow(1); {
		w.fireDue()
		if w.exposed || w.relayed != strayOperations.Load() {
			w.settle()
		}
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
		move := w.choose(current, moves, free)
		if w.tracing && move != moves[0] {
			w.tracePreemption(current, moves, free, move)
		}
		if move == clockMove {
			w.expireEarly()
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

// choose makes one of g's decisions. They are counted even if there is only one
// move, so that a detour means the same however few moves the search was offered.
func (w *world) choose(g *goroutine, moves []search.Move, free int) search.Move {
	if g.decisions++; len(moves) == 1 {
		return moves[0]
	}
	w.choices++
	move := moves[0]
	if w.chooser != nil {
		move = w.chooser.Choose(moves, free)
	} else if wanted, ok := w.detour(g); ok && slices.Contains(moves, wanted) {
		move = wanted
	}
	if move != moves[0] {
		w.taken = append(w.taken, findings.Detour{Goroutine: int(g.id), At: g.decisions, Move: int(move)})
		if slices.Index(moves, move) >= free {
			w.preemptions++
		}
	}
	return move
}

// offer lists who could take the next step, and how many of them would preempt nobody.
func (w *world) offer(current *goroutine) (moves []search.Move, free int) {
	moves = w.moves[:0]
	var longest *goroutine
	first := -1
	for _, g := range w.live {
		if !g.canMove() {
			continue
		}
		if g == current {
			first = len(moves)
		}
		if moves = append(moves, g.id); longest == nil || g.lastRan < longest.lastRan {
			longest = g
		}
	}
	if free = len(moves); free == 0 {
		return nil, 0
	}
	if w.steps-longest.lastRan > quantum*len(w.live) {
		first = slices.Index(moves, longest.id)
	}
	if first >= 0 {
		moves[0], moves[first], free = moves[first], moves[0], 1
	}
	if current.resting && !current.exhausted && !current.done && !current.canMove() && current.unblocked() {
		// A loop that is known to be endless is still tried, since data may bound it next time.
		if moves = append(moves, current.id); first < 0 && !w.endless[current.loop] {
			free++
		}
	}
	if w.mayExpireEarly() {
		moves = append(moves, clockMove)
	}
	w.moves = moves
	return moves, free
}

// unstick is for when nobody can move. It returns a spinner that should go on,
// or else moves a clock or ends the schedule.
func (w *world) unstick() *goroutine {
	if w.crowded.Load() {
		w.crowded.Store(false)
	}
	if w.settle() {
		return nil
	}
	var fresh, longest *goroutine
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
	case w.wakeIdle() || w.moveBubble():
	case len(w.clock.timers) > 0:
		if !w.tracing || !w.awaitStrays(w.clock.timers[0].due-w.clock.now) {
			w.leap(&w.clock)
		}
	case longest != nil:
		if w.follow(spinCost) {
			return longest.spinOn(true)
		}
	default:
		w.conclude()
	}
	return nil
}
