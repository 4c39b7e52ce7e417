package locktest_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/atomstress/atomstress/locktest"
)

var brief = locktest.NoOvertime(locktest.For(5 * time.Millisecond))

func TestALockFailsOnlyWithItsFault(t *testing.T) {
	for _, lock := range switchables {
		t.Run(lock.name, func(t *testing.T) {
			locktest.Run(noFault(t), func() any { return lock.new(false) }, brief)
			if raceDetector || lock.name == "try-looks-then-locks" && min(runtime.GOMAXPROCS(0), runtime.NumCPU()) < 2 {
				return
			}
			procs, length := runtime.GOMAXPROCS(0), locktest.For(20*time.Millisecond)
			if lock.name == "readers-in-16-bits" || lock.name == "try-looks-then-locks" {
				length = untilCaught
			}
			expect(t, eventually(func() string {
				return failureOf(t, func() any { return lock.new(true) }, impatient, locktest.NoOvertime(length))
			}), lock.symptom)
			if now := runtime.GOMAXPROCS(0); now != procs {
				t.Errorf("GOMAXPROCS was %d and is left at %d", procs, now)
			}
		})
	}
}

// eventually allows for a machine so busy that a Run misses what it should see.
func eventually(see func() string) (seen string) {
	for i := 0; i < 20 && seen == ""; i++ {
		seen = see()
	}
	return seen
}

func logOf[L any](t *testing.T, newLock func() L, options ...locktest.Option) string {
	t.Helper()
	r := &recorder{TB: t}
	if locktest.Run(r, newLock, options...); r.failure != "" {
		t.Error(r.failure)
	}
	return r.log
}

// stack serves its newest waiter first.
type stack struct{ baton }

func (l *stack) Unlock() {
	l.mu.Lock()
	defer l.mu.Unlock()
	last := len(l.waiters) - 1
	if l.held = last >= 0; l.held {
		close(l.waiters[last])
		l.waiters = l.waiters[:last]
	}
}

func TestStarvationIsNoted(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves no time to watch a waiter starve")
	}
	for want, newLock := range map[string]func() any{
		`a writer can starve: \d+ readers`: func() any { return newTally(false, nil) },
		`a reader can starve: \d+ writers`: func() any { return newMonitor(false, 0) },
		`a writer can starve: \d+ writers`: func() any { return new(stack) },
	} {
		expect(t, eventually(func() string {
			if log := logOf(t, newLock, locktest.NoOvertime(locktest.For(40*time.Millisecond))); strings.Contains(log, "starve") {
				return log
			}
			return ""
		}), want)
	}
	if log := logOf(t, sound[1].new, locktest.NoOvertime(locktest.For(40*time.Millisecond))); strings.Contains(log, "starve") {
		t.Errorf("sync.RWMutex is blamed: %s", log)
	}
}

func TestUnusedMethodsAreNamed(t *testing.T) {
	log := logOf(t, func() oddMonitor { return oddMonitor{monitor: newMonitor(false, 0)} }, brief)
	expect(t, log, "not tested.*: LockIntent, LockIsFree, Ping")
}

// limited is sound, and has room for five readers.
type limited struct{ permits *semaphore.Weighted }

func (l limited) Lock()    { _ = l.permits.Acquire(context.Background(), 5) }
func (l limited) RLock()   { _ = l.permits.Acquire(context.Background(), 1) }
func (l limited) Unlock()  { l.permits.Release(5) }
func (l limited) RUnlock() { l.permits.Release(1) }

// strict is sound, and refuses its 2,000th reader.
type strict struct {
	sync.RWMutex
	readers atomic.Int32
}

func (l *strict) RLock() {
	if l.RWMutex.RLock(); l.readers.Add(1) >= 2000 {
		panic("too many readers")
	}
}

func (l *strict) TryRLock() bool { return l.RWMutex.TryRLock() && l.readers.Add(1) > 0 }
func (l *strict) RUnlock()       { l.readers.Add(-1); l.RWMutex.RUnlock() }

func TestALockMayLimitItsReaders(t *testing.T) {
	expect(t, logOf(t, func() limited { return limited{semaphore.NewWeighted(5)} }, brief), "up to [24] read holds")
	logOf(t, func() *strict { return new(strict) }, brief)
}

// watchful reports a goroutine that takes a second hold, as deadlock detectors do.
type watchful struct {
	sync.RWMutex
	holders   sync.Map
	recursive *atomic.Bool
}

func goroutineNumber() string {
	var stack [32]byte
	return strings.Fields(string(stack[:runtime.Stack(stack[:], false)]))[1]
}

func (l *watchful) noteIf(held bool) bool {
	if _, again := l.holders.Load(goroutineNumber()); again {
		l.recursive.Store(true)
	} else if held {
		l.holders.Store(goroutineNumber(), true)
	}
	return held
}

func (l *watchful) RLock()         { l.RWMutex.RLock(); l.noteIf(true) }
func (l *watchful) TryRLock() bool { return l.noteIf(l.RWMutex.TryRLock()) }
func (l *watchful) RUnlock()       { l.holders.Delete(goroutineNumber()); l.RWMutex.RUnlock() }
func (l *watchful) TryLock() bool  { l.noteIf(false); return l.RWMutex.TryLock() }

func TestALockMayForbidRecursiveReading(t *testing.T) {
	var recursive atomic.Bool
	locktest.Run(noFault(t), func() *watchful { return &watchful{recursive: &recursive} }, brief)
	if recursive.Load() {
		t.Error("a goroutine asked for the lock while it had a read hold")
	}
}

func TestCapacityBoundsHandles(t *testing.T) {
	const capacity = 3
	locktest.RunHandles(noFault(t), func() *numbered { return new(numbered) }, func(l *numbered) *sync.RWMutex {
		if l.handles++; l.handles > capacity {
			panic("too many handles")
		}
		return &l.mu
	}, brief, locktest.Capacity(capacity))
}

type numbered struct {
	mu      sync.RWMutex
	handles int
}

func TestKeepProcs(t *testing.T) {
	locktest.Run(noFault(t), func() *shards { return &shards{faulty: true} }, brief, locktest.KeepProcs())
}

// soleUser is a handle that notices two users.
type soleUser struct {
	mu   *sync.RWMutex
	busy atomic.Bool
}

func (s *soleUser) enter() {
	if s.busy.Swap(true) {
		panic("two goroutines have one handle")
	}
}

func (s *soleUser) Lock()    { s.enter(); s.mu.Lock() }
func (s *soleUser) RLock()   { s.enter(); s.mu.RLock() }
func (s *soleUser) Unlock()  { s.mu.Unlock(); s.busy.Store(false) }
func (s *soleUser) RUnlock() { s.mu.RUnlock(); s.busy.Store(false) }

func TestHandles(t *testing.T) {
	newLock := func() *sync.RWMutex { return new(sync.RWMutex) }
	locktest.RunHandles(noFault(t), newLock, func(mu *sync.RWMutex) *soleUser { return &soleUser{mu: mu} }, brief)
	if !raceDetector {
		r := &recorder{TB: t}
		locktest.RunHandles(r, newLock, func(*sync.RWMutex) *soleUser { return &soleUser{mu: newLock()} }, untilCaught)
		expect(t, r.failure, overlap)
	}
}

// stripes is a keyed lock whose keys may share a mutex.
type stripes [2]sync.RWMutex

func (l *stripes) Lock(key string)         { l[len(key)%2].Lock() }
func (l *stripes) TryLock(key string) bool { return l[len(key)%2].TryLock() }
func (l *stripes) Unlock(key string)       { l[len(key)%2].Unlock() }
func (l *stripes) RLock(key string)        { l[len(key)%2].RLock() }
func (l *stripes) RUnlock(key string)      { l[len(key)%2].RUnlock() }

// forgetful drops a key's mutex at each release, even if others wait for it.
type forgetful struct{ mutexes sync.Map }

func (l *forgetful) LockKey(key int) {
	mu, _ := l.mutexes.LoadOrStore(key, new(sync.Mutex))
	mu.(*sync.Mutex).Lock()
}

func (l *forgetful) UnlockKey(key int) error {
	mu, ok := l.mutexes.LoadAndDelete(key)
	if !ok {
		return errors.New("no such key")
	}
	mu.(*sync.Mutex).Unlock()
	return nil
}

func TestKeys(t *testing.T) {
	locktest.RunKeyed(noFault(t), func() *stripes { return new(stripes) }, []string{"a", "bb", "c", "a"}, brief)
	r := &recorder{TB: t}
	locktest.RunKeyed(r, func() *forgetful { return new(forgetful) }, []int{1, 2}, untilCaught, impatient)
	expect(t, r.failure, "no such key|"+overlap)
	locktest.RunKeyed(r, func() *stripes { return new(stripes) }, []string{})
	expect(t, r.failure, "at least one key")
}

// guarding hands out its writer's release as a value, and its reader's as a function.
type guarding struct{ mu sync.RWMutex }

func (l *guarding) Lock() sync.Locker { l.mu.Lock(); return &l.mu }
func (l *guarding) RLock() func()     { l.mu.RLock(); return l.mu.RUnlock }

func TestTokensThatRelease(t *testing.T) {
	expect(t, logOf(t, func() *guarding { return new(guarding) }, brief), "no fault.* read holds")
}
