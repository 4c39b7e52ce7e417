package sched

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/internal/explore/findings"
)

// T lets a test be run again and again, and its first failure end only that
// schedule. It embeds the real one to be a [testing.TB].
type T struct {
	*testing.T
	visit  *visit
	parent *T
	name   string
	// owner is the goroutine that runs it.
	owner *goroutine
	// given holds the names of its subtests so far.
	given    []string
	cleanups []func()
	ctx      context.Context
	cancel   context.CancelFunc
	skipped  bool
	// paused says that it waits in Parallel until its parent has returned.
	paused, returned, done bool
	unfinished             int
	// handed is what its subtests had seen when they made way for it, and atReturn what it had when it made way for them.
	handed   object
	atReturn vector
}

func (t *T) Name() string                { return t.name }
func (t *T) Helper()                     {}
func (t *T) Attr(key, value string)      {}
func (t *T) Deadline() (time.Time, bool) { return time.Time{}, false }
func (t *T) Output() io.Writer           { return io.Discard }
func (t *T) Failed() bool                { return t.visit.failure.Load() != nil }
func (t *T) Skipped() bool               { return t.skipped }

func (t *T) Log(args ...any)                 { t.log(fmt.Sprintln(args...)) }
func (t *T) Logf(format string, args ...any) { t.log(fmt.Sprintf(format, args...)) }

// log is a fault once the top-level test has ended. Until then, Go gives a finished subtest's lines to its parent.
func (t *T) log(message string) {
	g := scheduled()
	if g == nil {
		return
	}
	if !g.isTest {
		if g.operate(op{at: unsafe.Pointer(t.visit)}, nil); t.visit.done {
			g.fail(findings.Panic, "Log in goroutine after "+t.name+" has completed: "+message)
		}
	}
	g.log("logs: " + message)
}

func (t *T) fail(message string) {
	// Assertion libraries print a stack, which below the test's own function is the scheduler's.
	message = strings.Join(slices.DeleteFunc(strings.Split(message, "\n"), func(line string) bool {
		return strings.Contains(line, "/"+findings.RuntimeFolder+"/") || strings.Contains(line, standardSource+"runtime/") || strings.Contains(line, standardSource+"iter/")
	}), "\n")
	if g := scheduled(); g != nil {
		if t.done {
			message = "after " + t.name + " has completed: " + message
		}
		g.fail(findings.Failure, message)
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

func (t *T) Cleanup(f func()) {
	if g := scheduled(); g != nil && g != t.owner {
		t.signal(g)
	}
	t.cleanups = append(t.cleanups, f)
}

func (t *T) Context() context.Context {
	if t.ctx == nil {
		if t.ctx, t.cancel = ContextWithCancel(context.Background()); t.returned && t.unfinished == 0 {
			t.cancel()
		}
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
	t.restore(func() error { return os.RemoveAll(dir) })
	return dir
}

// restore has f called as a cleanup, or after the schedule if that ends first.
func (t *T) restore(f func() error) {
	called := false
	once := func() {
		if !called {
			called = true
			t.must(f())
		}
	}
	t.Cleanup(once)
	t.visit.leftovers = append(t.visit.leftovers, once)
}

func (t *T) Setenv(key, value string) {
	before, had := os.LookupEnv(key)
	t.must(os.Setenv(key, value))
	t.restore(func() error {
		if had {
			return os.Setenv(key, before)
		}
		return os.Unsetenv(key)
	})
}

func (t *T) Chdir(dir string) {
	before, err := os.Getwd()
	t.must(err)
	t.must(os.Chdir(dir))
	t.restore(func() error { return os.Chdir(before) })
}

func (t *T) signal(g *goroutine) {
	g.touch(&t.handed, true)
	g.release(&t.handed.released)
}

func (t *T) await(name string, ready func() bool) {
	g := scheduled()
	g.block(op{name: name}, ready)
	g.touch(&t.handed, true)
	g.acquire(t.handed.released)
}

// run is the life of a test, on its own goroutine.
func (t *T) run(f func(*T)) {
	g := scheduled()
	t.owner, g.isTest = g, true
	defer func() {
		if t.done = true; t.parent != nil {
			t.parent.unfinished--
			t.parent.signal(g)
		}
		if t.name == t.visit.target {
			t.visit.skipped = t.visit.skipped || t.skipped
		}
	}()
	defer t.cleanUp()
	defer func() {
		t.returned, t.atReturn = true, g.snapshot()
		t.await(waitsForChildren, func() bool { return t.unfinished == 0 })
	}()
	defer g.failOnPanic()
	f(t)
}

// cleanUp runs every cleanup, whatever the others do.
func (t *T) cleanUp() {
	if cancel := t.cancel; cancel != nil {
		t.cancel = nil
		cancel()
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
	g := scheduled()
	if g == nil {
		panic("t.Run is called on a goroutine outside explore's scheduler")
	}
	sub := &T{T: t.T, visit: t.visit, parent: t, name: full}
	t.unfinished++
	t.visit.helpers++
	g.spawn(func() { sub.run(f) })
	t.await(waitsForChildren, func() bool { return sub.done || sub.paused })
	return true
}

func (t *T) Parallel() {
	if t.parent == nil {
		return
	}
	if t.paused = true; t.name == t.visit.target {
		t.visit.parallel = true
	} else if len(t.name) > len(t.visit.target) {
		t.visit.helpers--
	}
	g := scheduled()
	t.parent.signal(g)
	g.block(op{name: "t.Parallel"}, func() bool { return t.parent.returned })
	g.acquire(t.parent.atReturn)
}

// enter names a subtest, and reports whether this visit runs it.
func (t *T) enter(name string, program bool) (full string, wanted bool) {
	v := t.visit
	above := len(t.name) < len(v.target)
	if above && !strings.HasPrefix(v.target[len(t.name)+1:], name) {
		return "", false
	}
	full = t.name + "/" + name
	if before := len(slices.DeleteFunc(slices.Clone(t.given), func(other string) bool { return other != name })); before > 0 || name == "" {
		full += fmt.Sprintf("#%02d", before)
	}
	t.given = append(t.given, name)
	switch {
	case above:
		v.reached = v.reached || v.target == full
		return full, v.target == full || strings.HasPrefix(v.target, full+"/")
	case !v.admits(full):
		return full, false
	case v.shallow:
		v.parts = append(v.parts, part{full, program})
	}
	return full, !v.shallow
}

// TestingAllocsPerRun skips the test, since the scheduler's own allocations would be counted.
func TestingAllocsPerRun(runs int, f func()) float64 {
	if g := scheduled(); g != nil {
		g.w.uncontrolled["testing.AllocsPerRun, at which a test is skipped"] = true
		g.w.skipped, g.w.over = true, true
		g.leaveIfOver()
	}
	return testing.AllocsPerRun(runs, f)
}
