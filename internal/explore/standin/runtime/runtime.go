// Package runtime stands in for the parts of the standard library's that concern scheduling.
package runtime

import (
	"runtime"

	"github.com/atomstress/atomstress/internal/explore/sched"
)

func Gosched() {
	if g := sched.Current(); g != nil {
		g.Step(sched.Op{Name: "Gosched", Local: true})
	} else {
		runtime.Gosched()
	}
}

func NumGoroutine() int {
	if g := sched.Current(); g != nil {
		g.Step(sched.Op{Name: "NumGoroutine"})
		return g.Live()
	}
	return runtime.NumGoroutine()
}

// A coroutine cannot be switched while it has a thread to itself.
const threads = "runtime.LockOSThread, which does nothing here"

func LockOSThread() {
	if lock := sched.Outside(threads, runtime.LockOSThread); sched.Current() == nil {
		lock()
	}
}

func UnlockOSThread() {
	if sched.Current() == nil {
		runtime.UnlockOSThread()
	}
}
