package sched

import (
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// A stray is a goroutine outside the scheduler. strays counts the live ones that
// rewritten code started, and strayOperations the stand-ins that any has called.
var strays, strayOperations atomic.Int64

const strayNote = "goroutines that the test did not start with a go statement of its own (from init, TestMain or the standard library)"

// synchronizing is [scheduled] for an operation by which a stray could order
// two goroutines of the scheduler's without its knowledge.
func synchronizing() *goroutine {
	g := scheduled()
	if g == nil {
		strayOperations.Add(1)
	}
	return g
}

// poll is how a stray waits for a stand-in that holds no real primitive.
func poll(ready func() bool) {
	for pause := 10 * time.Microsecond; !ready(); pause = min(2*pause, 5*time.Millisecond) {
		time.Sleep(pause)
	}
	strayOperations.Add(1)
}

// Outside comes before a call of f, which is beyond the scheduler's control. The
// call is one step, and may order its goroutine with any other that makes one.
func Outside[F any](what string, f F) F {
	leave(what, false)
	return f
}

// IO is [Outside] for files, sockets and processes.
func IO[F any](what string, f F) F {
	leave(what, true)
	return f
}

// Transfers comes before a read or write through an interface, which may be I/O.
func Transfers[F any](f F) F {
	transfer()
	return f
}

// logsToProgram says that package log or slog may call a writer of the program's, with a lock of its own held.
var logsToProgram atomic.Bool

// Logs comes before a call that gives a logger its writer.
func Logs[F any](f F) F {
	logsToProgram.Store(true)
	return f
}

// underLog reports whether g must not be preempted, since another goroutine that
// logged would then block where the scheduler cannot see it.
func (g *goroutine) underLog() bool {
	if under, known := g.w.underLog[statement]; known && !under {
		return false
	}
	under := here().lockingLibrary() == "log"
	g.w.underLog[statement] = g.w.underLog[statement] || under
	return under
}

func leave(what string, io bool) {
	if g := scheduled(); g != nil {
		g.w.uncontrolled[what], g.w.doesIO = true, g.w.doesIO || io
		g.w.runsPrograms = g.w.runsPrograms || strings.HasPrefix(what, "exec.")
		g.await(op{name: what, writes: true}, nil)
		g.meetOutside()
	}
}

func transfer() {
	if g := scheduled(); g != nil && g.w.doesIO {
		g.meetOutside()
	}
}

func (g *goroutine) meetOutside() {
	outside := &g.w.outside
	g.w.exposed = true
	g.touch(outside, true)
	g.acquire(outside.released)
	g.release(&outside.released)
}

// heardFromOutside is for a channel operation whose other half the scheduler did
// not see. Anything so far may have led to it.
func (w *world) heardFromOutside() {
	if w.exposed || runtime.NumGoroutine() > w.goroutines {
		w.shadow.forget()
	}
}

// awaitStrays gives strays up to that much real time in which to unblock a
// goroutine of the scheduler's, and reports whether they did.
func (w *world) awaitStrays(most time.Duration) bool {
	if most = min(most, 2*strayPatience-w.strayTime); most <= 0 {
		return false
	}
	// A finalizer or a timer inside the standard library has no goroutine until it runs.
	if !w.exposed && !w.outnumbered() {
		return false
	}
	for start := time.Now(); time.Since(start) < most; time.Sleep(100 * time.Microsecond) {
		w.pulse.Add(1)
		if w.settle(); slices.ContainsFunc(w.live, (*goroutine).canMove) {
			w.uncontrolled[strayNote] = true
			return true
		}
		if !w.tracing && !w.outnumbered() {
			break
		}
	}
	w.strayTime += most
	return false
}

// beyondControl lists what the schedules so far have reached that the scheduler has no say in.
func (s *scheduler) beyondControl() []string {
	if strays.Load() > 0 || s.outnumbered() {
		s.uncontrolled[strayNote] = true
	}
	return slices.Sorted(maps.Keys(s.uncontrolled))
}

// outnumbered reports whether the process has goroutines that the scheduler
// does not know, other than those on their way out.
func (s *scheduler) outnumbered() bool {
	for range 100 {
		if runtime.NumGoroutine() <= s.goroutines {
			return false
		} else if strays.Load() > 0 {
			break
		}
		time.Sleep(200 * time.Microsecond)
	}
	return true
}
