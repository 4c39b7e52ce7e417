package sched

import (
	"fmt"
	"iter"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/atomstress/atomstress/internal/explore/findings"
)

// observeAll is a step that can tell the order of any two others.
func (g *goroutine) observeAll(next op) {
	g.await(next, nil)
	g.note(g.w.print)
}

// RuntimeGosched is never skipped as independent, so a test can use it to mark a moment.
func RuntimeGosched() {
	if g := scheduled(); g != nil {
		g.observeAll(op{name: "Gosched", local: true})
	} else {
		runtime.Gosched()
	}
}

func RuntimeNumGoroutine() int {
	if g := scheduled(); g != nil {
		g.observeAll(op{name: "NumGoroutine", detail: uint64(len(g.w.live))})
		return len(g.w.live)
	}
	return runtime.NumGoroutine()
}

// RuntimeLockOSThread does nothing, since a coroutine cannot be switched while it has a thread to itself.
func RuntimeLockOSThread() {
	if g := scheduled(); g != nil {
		g.w.uncontrolled["runtime.LockOSThread, which does nothing here"] = true
	} else {
		runtime.LockOSThread()
	}
}

func RuntimeUnlockOSThread() {
	if scheduled() == nil {
		runtime.UnlockOSThread()
	}
}

// RuntimeStack leaves out other goroutines, or a test's own check for leaks would find the scheduler's.
func RuntimeStack(buf []byte, all bool) int {
	if g := scheduled(); g != nil && all {
		g.w.missedStacks, all = true, false
	}
	return runtime.Stack(buf, all)
}

// RuntimeGC lets go of the objects that the race detector keeps alive.
func RuntimeGC() {
	if g := scheduled(); g != nil {
		leave("runtime.GC (runtime hook)", false)
		g.w.shadow.forget()
	}
	runtime.GC()
}

// exit makes a fault of what would end the process, unless a test has started the process to see it do so.
func exit(code int, message string) {
	if g := scheduled(); g != nil && settings.File != "" {
		g.w.over = g.w.over || g.w.overtime
		g.fail(findings.Panic, message)
	}
	os.Exit(code)
}

func OsExit(code int) { exit(code, fmt.Sprintf("os.Exit(%d)", code)) }

func LogFatal(args ...any)                 { fatal(fmt.Sprint(args...)) }
func LogFatalf(format string, args ...any) { fatal(fmt.Sprintf(format, args...)) }
func LogFatalln(args ...any)               { fatal(fmt.Sprintln(args...)) }

func fatal(message string) {
	fmt.Fprintln(os.Stderr, message)
	exit(1, "log.Fatal: "+message)
}

// pulled runs an iterator's coroutine as a part of the goroutine that pulls from it.
type pulled[Seq ~func(Yield), Yield any] struct {
	seq       Seq
	scheduled bool
}

func (p pulled[Seq, Yield]) run(yield Yield) {
	debug.SetPanicOnFault(p.scheduled)
	p.seq(yield)
}

func IterPull[V any](seq iter.Seq[V]) (next func() (V, bool), stop func()) {
	return iter.Pull(pulled[iter.Seq[V], func(V) bool]{seq, scheduled() != nil}.run)
}

func IterPull2[K, V any](seq iter.Seq2[K, V]) (next func() (K, V, bool), stop func()) {
	return iter.Pull2(pulled[iter.Seq2[K, V], func(K, V) bool]{seq, scheduled() != nil}.run)
}
