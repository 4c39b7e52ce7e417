package locktest_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/puzpuzpuz/xsync/v4"
	"golang.org/x/sync/semaphore"

	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/locktest"
	"github.com/atomstress/atomstress/lwlock"
)

var sound = []struct {
	name string
	new  func() sync.Locker
}{
	{"sync.Mutex", func() sync.Locker { return new(sync.Mutex) }},
	{"sync.RWMutex", func() sync.Locker { return new(sync.RWMutex) }},
	{"xsync.RBMutex", func() sync.Locker { return xsync.NewRBMutex() }},
	{"semaphore", func() sync.Locker { return weighted{semaphore.NewWeighted(allPermits)} }},
	{"channel", func() sync.Locker { return make(channelLock, 1) }},
	{"lwlock.RWMutex", func() sync.Locker { return new(lwlock.RWMutex) }},
}

const allPermits = 1 << 20

type weighted struct{ permits *semaphore.Weighted }

// Acquire fails only when its context ends.
func (w weighted) Lock()          { _ = w.permits.Acquire(context.Background(), allPermits) }
func (w weighted) RLock()         { _ = w.permits.Acquire(context.Background(), 1) }
func (w weighted) Unlock()        { w.permits.Release(allPermits) }
func (w weighted) RUnlock()       { w.permits.Release(1) }
func (w weighted) TryLock() bool  { return w.permits.TryAcquire(allPermits) }
func (w weighted) TryRLock() bool { return w.permits.TryAcquire(1) }

// recorder keeps what Run reports.
type recorder struct {
	testing.TB
	failure, unchecked, log string
	deadline                time.Time
}

func (r *recorder) Errorf(format string, args ...any) {
	if strings.Contains(format, "not checked") {
		r.Skipf(format, args...)
	} else {
		r.failure += fmt.Sprintf(format, args...)
	}
}

func (r *recorder) Skipf(format string, args ...any) { r.unchecked += fmt.Sprintf(format, args...) }
func (r *recorder) Logf(format string, args ...any)  { r.log += fmt.Sprintf(format, args...) }
func (r *recorder) Deadline() (time.Time, bool)      { return r.deadline, !r.deadline.IsZero() }

// noFault returns a TB that fails t for a fault, and not for having checked too little.
func noFault(t *testing.T) testing.TB {
	r := &recorder{TB: t}
	t.Cleanup(func() {
		if r.failure != "" {
			t.Error(r.failure)
		}
	})
	return r
}

func failureOf[L any](t testing.TB, newLock func() L, options ...locktest.Option) string {
	r := &recorder{TB: t}
	locktest.Run(r, newLock, options...)
	return r.failure
}

func (f fault) failure(t testing.TB, options ...locktest.Option) string {
	over := make(chan struct{})
	defer close(over)
	return failureOf(t, func() sync.Locker { return f.new(over) }, options...)
}

func expect(t *testing.T, failure, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(failure) {
		t.Errorf("the report does not match %q:\n%s", pattern, failure)
	}
}

// untilCaught outlasts any load on the machine. Run returns at the first fault.
var untilCaught = locktest.For(5 * time.Minute)

var impatient = locktest.Patience(200 * time.Millisecond)

func withProcs(t *testing.T, test func(t *testing.T, procs int)) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, procs := range []int{1, 4} {
		runtime.GOMAXPROCS(procs)
		t.Run(fmt.Sprint("procs=", procs), func(t *testing.T) { test(t, procs) })
	}
}

func TestSoundLocksPass(t *testing.T) {
	withProcs(t, func(t *testing.T, _ int) {
		for _, lock := range sound {
			t.Run(lock.name, func(t *testing.T) {
				locktest.Run(noFault(t), lock.new, locktest.NoOvertime(locktest.For(20*time.Millisecond)))
			})
		}
	})
}

func TestFaultyLocksAreCaught(t *testing.T) {
	if raceDetector {
		t.Skip("the detector would fail this test for the faults' races")
	}
	withProcs(t, func(t *testing.T, procs int) {
		for _, f := range faults {
			if f.narrow && min(procs, runtime.NumCPU()) < 2 {
				continue
			}
			t.Run(f.name, func(t *testing.T) {
				failure := f.failure(t, untilCaught, impatient, locktest.Seed(42))
				expect(t, failure, f.symptom)
				expect(t, failure, "LOCKTEST_SEED=42")
			})
		}
	})
}

type exclusiveReaders struct{ sync.Mutex }

func (l *exclusiveReaders) RLock()   { l.Lock() }
func (l *exclusiveReaders) RUnlock() { l.Unlock() }

func TestReadersMustShare(t *testing.T) {
	expect(t, failureOf(t, func() *exclusiveReaders { return new(exclusiveReaders) }, impatient), "waited for a second")
}

type moodyTry struct {
	sync.Mutex
	refusals int
}

func (l *moodyTry) TryLock() bool { return rand.IntN(100) >= l.refusals && l.Mutex.TryLock() }

func TestTryMayFailSpuriouslyButNotForEver(t *testing.T) {
	locktest.Run(noFault(t), func() *moodyTry { return &moodyTry{refusals: 30} }, brief)
	expect(t, failureOf(t, func() *moodyTry { return &moodyTry{refusals: 100} }, impatient), "TryLock keeps failing")
}

// byteTicket is right until more than 255 goroutines wait.
type byteTicket struct {
	spinner
	next, serving atomic.Uint32
}

func (l *byteTicket) Lock() {
	ticket := uint8(l.next.Add(1) - 1)
	l.until(func() bool { return uint8(l.serving.Load()) == ticket })
}

func (l *byteTicket) Unlock() { l.serving.Add(1) }

func TestCrowdOverflowsAByte(t *testing.T) {
	expect(t, failureOf(t, func() *byteTicket { return &byteTicket{spinner: t.Context().Done()} }, untilCaught), "exclusion broken(?s:.*)288 writers")
}

type tokenLock struct {
	sync.RWMutex
	tries *atomic.Int32
}

func (l *tokenLock) RLock() string { l.RWMutex.RLock(); return "token" }

func (l *tokenLock) TryRLock() (bool, string) { l.tries.Add(1); return l.RWMutex.TryRLock(), "token" }

func (l *tokenLock) RUnlock(token string) {
	if token != "token" {
		panic("the wrong token")
	}
	l.RWMutex.RUnlock()
}

func TestTokensAreHandedBack(t *testing.T) {
	var tries atomic.Int32
	locktest.Run(noFault(t), func() *tokenLock { return &tokenLock{tries: &tries} }, brief)
	if tries.Load() == 0 {
		t.Error("TryRLock was never called")
	}
}

type countedTry struct{ sync.Mutex }

func (*countedTry) TryLock(int) bool { return false }

func TestBadInputIsNamed(t *testing.T) {
	mutex := func() *sync.Mutex { return new(sync.Mutex) }
	expect(t, failureOf(t, func() *countedTry { return new(countedTry) }), `cannot use .* TryLock, a func\(int\) bool`)
	expect(t, failureOf(t, func() int { return 0 }), "int has no Lock and Unlock")
	expect(t, failureOf(t, func() *stripes { return new(stripes) }), "use RunKeyed")
	expect(t, failureOf(t, func() sync.Locker { return nil }), "returned nil")
	expect(t, failureOf(t, func() *sync.Mutex { return nil }), "panic: .*nil pointer")
	expect(t, failureOf(t, mutex, locktest.For(0)), "must both be positive")
	expect(t, failureOf(t, mutex, locktest.Capacity(1)), "at least 2")
	t.Setenv("LOCKTEST_SEED", "-1")
	expect(t, failureOf(t, mutex), "LOCKTEST_SEED is")
	t.Setenv("LOCKTEST_TIME", "5")
	expect(t, failureOf(t, mutex), "LOCKTEST_TIME is")
}

func TestEnvironmentOverridesOptions(t *testing.T) {
	t.Setenv("LOCKTEST_SEED", "7")
	t.Setenv("LOCKTEST_TIME", "1ms")
	r := &recorder{TB: t}
	locktest.Run(r, sound[0].new, locktest.Seed(8), locktest.NoOvertime(locktest.For(time.Hour)))
	expect(t, r.log, "no fault .* seed 7")
}

func TestDeadlineIsHonoured(t *testing.T) {
	r := &recorder{TB: t, deadline: time.Now().Add(400 * time.Millisecond)}
	locktest.Run(r, sound[0].new, locktest.For(time.Hour))
	expect(t, r.log+r.failure, "no fault|no verdict")

	r = &recorder{TB: t, deadline: time.Now().Add(200 * time.Millisecond)}
	locktest.Run(r, func() *exclusiveReaders { return new(exclusiveReaders) }, locktest.Patience(time.Hour))
	expect(t, r.failure, "no verdict.*-timeout")
}

func TestAPassMeansChecked(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	r := &recorder{TB: t}
	locktest.Run(r, sound[0].new, locktest.For(time.Millisecond), locktest.KeepProcs())
	expect(t, r.unchecked, "not checked: only one CPU.*allow two CPUs")
	if runtime.NumCPU() > 1 {
		locktest.Run(t, sound[0].new, locktest.For(time.Millisecond))
	}
}

func TestImportsOnlyTheStandardLibrary(t *testing.T) {
	output, err := exec.Command(testutil.Program(t, "go"), "list", "-deps", "-f", "{{if not .Standard}}{{.Name}}{{end}}").Output()
	if got := strings.TrimSpace(string(output)); err != nil || got != "torture\nlocktest" {
		t.Errorf("packages outside the standard library: %q, %v", got, err)
	}
}
