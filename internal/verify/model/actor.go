package model

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/lwlock"
)

// Actor is one worker of a world.
type Actor struct {
	// Probe counts the round's steps, if the world is instrumented.
	Probe probe.Probe
	// Starvation is the round's worst wait for an exclusive lock, likewise.
	Starvation Starvation

	world *World
	id    int
	pacer Pacer
	code

	tally
	watch
	// futex is what it sleeps on in place of a lock's word, if the world is instrumented.
	futex    lock.Semaphore
	split    lwlock.Split
	strays   atomic.Int32
	finished atomic.Bool

	recent [12]event
	events int
}

// Starvation is how long a writer waited, and how many readers got in meanwhile.
type Starvation struct {
	Wait    time.Duration `json:"wait_ns"`
	Readers uint64        `json:"readers"`
}

// Worst returns the greater of each figure.
func (s Starvation) Worst(t Starvation) Starvation {
	return Starvation{max(s.Wait, t.Wait), max(s.Readers, t.Readers)}
}

// tally is a private record of what a worker did to shared data.
type tally struct {
	writes        [Locks]uint64
	splitWrites   uint64
	spun, changes uint64
	added         uint32
	calls         int
	claims        claims
}

// event is an access, or failing that the start of a call.
type event struct {
	access probe.Access
	call   Call
}

func newActor(w *World, id int, pacer Pacer) *Actor {
	a := &Actor{world: w, id: id, pacer: pacer}
	a.split = lwlock.NewSplit([]*lwlock.Lock{&w.shared.sublocks[0].lock, &w.shared.sublocks[1].lock}, id)
	a.lists = map[*lock.List]*listWatch{}
	if w.Instrumented {
		a.code = instrumentedCode(&a.Probe)
	} else {
		a.code = timedCodeByStrategy[w.Strategy]()
	}
	return a
}

func (a *Actor) reset() {
	a.Probe.Init(a.world.Strategy, nil)
	a.Probe.Observer, a.Probe.Futex, a.Probe.Mutation = (*observer)(a), (*observer)(a), a.world.Mutation
	config := a.world.Config
	config.ID = a.id
	a.init(config, a.world.pool)
	a.buffers.BatchClock(max(a.world.ClockBatch, 1))
	a.futex.Init(config.Kernel)
	a.tally, a.Starvation, a.events, a.inList, a.parkedOn = tally{}, Starvation{}, 0, nil, nil
	a.strays.Store(0)
	a.finished.Store(false)
}

// halt unwinds a worker of a halted world.
type halt struct{}

// Run makes the calls, or as many as it can before the world is halted.
func (a *Actor) Run(program []Call) {
	defer func() {
		if cause := recover(); cause != nil && cause != (halt{}) {
			a.world.Report("panic", "worker %d: %v", a.id, cause)
		}
		a.finished.Store(true)
	}()
	for _, call := range program {
		a.obeyHalt()
		a.remember(event{call: call})
		a.perform(call)
		a.completed.Add(1)
		a.calls++
		a.mark(between)
	}
}

func (a *Actor) obeyHalt() {
	if a.world.halted.Load() {
		panic(halt{})
	}
}

func (a *Actor) fail(invariant Invariant, format string, args ...any) {
	a.world.Report(invariant, "worker %d %s", a.id, fmt.Sprintf(format, args...))
	panic(halt{})
}

func (a *Actor) remember(e event) {
	a.recent[a.events%len(a.recent)] = e
	a.events++
}

// Finished reports whether Run has returned in this round.
func (a *Actor) Finished() bool { return a.finished.Load() }

// LastSteps describes what the worker last did. It must be finished or asleep.
func (a *Actor) LastSteps() []string {
	var steps []string
	for i := max(0, a.events-len(a.recent)); i < a.events; i++ {
		if e := a.recent[i%len(a.recent)]; e.access.At != nil {
			steps = append(steps, a.world.describe(e.access))
		} else {
			steps = append(steps, "begins: "+e.call.String())
		}
	}
	return steps
}

// Rouse posts to each of the worker's semaphores, so that it can notice a halt.
func (a *Actor) Rouse() {
	a.node.Semaphore.Post()
	a.signal.Post()
	a.futex.Post()
}

// Pulse is a worker's vital signs. Every part only grows within a round, so two
// equal readings mean that it had that pulse all the time between them.
type Pulse struct {
	Finished     bool
	Posts, Takes [3]uint32
	// Calls counts those finished, and Changes an instrumented worker's changes to shared memory.
	Calls, Changes uint64
}

// Asleep reports whether the worker waits for a post that has not been made.
func (p Pulse) Asleep() bool {
	return p.Takes[0] > p.Posts[0] || p.Takes[1] > p.Posts[1] || p.Takes[2] > p.Posts[2]
}

// Pulse may be called at any time.
func (a *Actor) Pulse() (p Pulse) {
	p.Finished, p.Calls, p.Changes = a.Finished(), a.completed.Load(), a.progress.Load()
	p.Posts[0], p.Takes[0] = a.node.Semaphore.Totals()
	p.Posts[1], p.Takes[1] = a.signal.Totals()
	p.Posts[2], p.Takes[2] = a.futex.Totals()
	return p
}

// Spins returns how many times an instrumented worker has found a spin bit set.
func (a *Actor) Spins() uint64 { return a.spins.Load() }
