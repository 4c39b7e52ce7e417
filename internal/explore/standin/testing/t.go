// Package testing stands in for [testing.T], so that a test can be run again and
// again, and its first failure ends only that schedule.
package testing

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/explore/findings"
	"github.com/atomstress/atomstress/internal/explore/sched"
	"github.com/atomstress/atomstress/internal/explore/survey"
)

// T embeds the real one to be a [testing.TB].
type T struct {
	*testing.T
	visit  *visit
	parent *T
	name   string
	// given holds the names of its subtests so far.
	given    []string
	cleanups []func()
	ctx      context.Context
	cancel   context.CancelFunc
	skipped  bool
	// paused says that it waits in Parallel until its parent has returned.
	paused, returned, done bool
	unfinished             int
}

func (t *T) Name() string                { return t.name }
func (t *T) Helper()                     {}
func (t *T) Attr(key, value string)      {}
func (t *T) Deadline() (time.Time, bool) { return time.Time{}, false }
func (t *T) Output() io.Writer           { return io.Discard }
func (t *T) Failed() bool                { return t.visit.failure.Load() != nil }
func (t *T) Skipped() bool               { return t.skipped }

func (t *T) Log(args ...any) {
	if g := sched.Current(); g != nil && g.Tracing() {
		g.Log("logs: " + fmt.Sprintln(args...))
	}
}

func (t *T) Logf(format string, args ...any) {
	if g := sched.Current(); g != nil && g.Tracing() {
		t.Log(fmt.Sprintf(format, args...))
	}
}

func (t *T) fail(message string) {
	if g := sched.Current(); g != nil {
		g.Fail(findings.Failure, message)
	}
	t.visit.failure.CompareAndSwap(nil, &message)
}

func (t *T) failNow(message string) {
	t.fail(message)
	runtime.Goexit()
}

func (t *T) Fail()                             { t.fail("the test called Fail") }
func (t *T) FailNow()                          { t.failNow("the test called FailNow") }
func (t *T) Error(args ...any)                 { t.fail(fmt.Sprintln(args...)) }
func (t *T) Errorf(format string, args ...any) { t.fail(fmt.Sprintf(format, args...)) }
func (t *T) Fatal(args ...any)                 { t.failNow(fmt.Sprintln(args...)) }
func (t *T) Fatalf(format string, args ...any) { t.failNow(fmt.Sprintf(format, args...)) }
func (t *T) Skip(...any)                       { t.SkipNow() }
func (t *T) Skipf(string, ...any)              { t.SkipNow() }

func (t *T) SkipNow() {
	t.skipped = true
	runtime.Goexit()
}

func (t *T) Cleanup(f func()) { t.cleanups = append(t.cleanups, f) }

func (t *T) Context() context.Context {
	if t.ctx == nil {
		t.ctx, t.cancel = context.WithCancel(context.Background())
	}
	return t.ctx
}

func (t *T) must(err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func (t *T) TempDir() string {
	dir, err := os.MkdirTemp("", "explore")
	t.must(err)
	t.Cleanup(func() { t.must(os.RemoveAll(dir)) })
	return dir
}

func (t *T) Setenv(key, value string) {
	before, had := os.LookupEnv(key)
	t.must(os.Setenv(key, value))
	t.Cleanup(func() {
		if had {
			t.must(os.Setenv(key, before))
		} else {
			t.must(os.Unsetenv(key))
		}
	})
}

func (t *T) Chdir(dir string) {
	before, err := os.Getwd()
	t.must(err)
	t.must(os.Chdir(dir))
	t.Cleanup(func() { t.must(os.Chdir(before)) })
}

// run is the life of a test, on its own goroutine.
func (t *T) run(f func(*T)) {
	defer func() {
		if t.done = true; t.parent != nil {
			t.parent.unfinished--
		}
		if t.name == t.visit.Target {
			t.visit.Skipped = t.skipped
		}
	}()
	defer t.cleanUp()
	defer func() {
		t.returned = true
		sched.Current().Block(sched.Parent, func() bool { return t.unfinished == 0 })
	}()
	defer sched.Current().FailOnPanic()
	f(t)
}

// cleanUp runs every cleanup, whatever the others do.
func (t *T) cleanUp() {
	if t.cancel != nil {
		t.cancel()
	}
	if last := len(t.cleanups) - 1; last >= 0 {
		f := t.cleanups[last]
		t.cleanups = t.cleanups[:last]
		defer t.cleanUp()
		f()
	}
}

func (t *T) Run(name string, f func(*T)) bool {
	full, wanted := t.enter(findings.Underscored(name), false)
	if !wanted {
		return true
	}
	g := sched.Current()
	if g == nil {
		panic("t.Run is called on a goroutine outside explore's scheduler")
	}
	sub := &T{T: t.T, visit: t.visit, parent: t, name: full}
	t.unfinished++
	t.visit.Helpers++
	g.Launch(func() { sub.run(f) })
	g.Block(sched.Parent, func() bool { return sub.done || sub.paused })
	return true
}

func (t *T) Parallel() {
	if t.parent == nil {
		return
	}
	if t.paused = true; t.name == t.visit.Target {
		t.visit.Parallel = true
	} else if len(t.name) > len(t.visit.Target) {
		t.visit.Helpers--
	}
	sched.Current().Block("t.Parallel", func() bool { return t.parent.returned })
}

// ExploreProgram is how locktest has a small program searched by itself.
func (t *T) ExploreProgram(name string, program func()) {
	if _, wanted := t.enter(name, true); wanted {
		t.visit.Helpers++ // The test's own goroutine only sets it up.
		program()
	}
}

// ExploreActors has no scheduling points of its own, which would only repeat schedules.
func (t *T) ExploreActors(actors ...func()) {
	g, left := sched.Current(), len(actors)
	for _, actor := range actors {
		g.Launch(func() {
			defer func() { left-- }()
			actor()
		})
	}
	g.Block(sched.Parent, func() bool { return left == 0 })
}

// ExploreNote names something that locktest leaves out.
func (t *T) ExploreNote(what string) { sched.Outside(what, 0) }

// Bubble is synctest.Test.
func (t *T) Bubble(f func(*T)) {
	inner := &T{T: t.T, visit: t.visit, name: t.name}
	defer inner.cleanUp()
	f(inner)
	sched.Current().Idle("synctest.Test")
}

// enter names a subtest, and reports whether this visit runs it.
func (t *T) enter(name string, program bool) (full string, wanted bool) {
	v := t.visit
	above := len(t.name) < len(v.Target)
	if above && !strings.HasPrefix(v.Target[len(t.name)+1:], name) {
		return "", false
	}
	full = t.name + "/" + name
	if before := count(t.given, name); before > 0 || name == "" {
		full += fmt.Sprintf("#%02d", before)
	}
	t.given = append(t.given, name)
	switch {
	case above:
		v.Reached = v.Reached || v.Target == full
		return full, v.Target == full || strings.HasPrefix(v.Target, full+"/")
	case !v.Admits(full):
		return full, false
	case v.Shallow:
		v.Parts = append(v.Parts, survey.Part{Name: full, Program: program})
	}
	return full, !v.Shallow
}

func count(names []string, name string) (n int) {
	for _, other := range names {
		if other == name {
			n++
		}
	}
	return n
}
