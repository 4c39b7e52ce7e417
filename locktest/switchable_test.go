package locktest_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// switchable is a lock with a fault that can be switched off.
type switchable struct {
	name, symptom string
	new           func(faulty bool) any
}

const (
	tryWaits = "must return at once"
	noShare  = "do not share"
	stranded = "stranded|hang"
)

var switchables = []switchable{
	{"read-try-waits-behind-writer", tryWaits, func(f bool) any { return &turnstile{faulty: f} }},
	{"try-waits-a-while", tryWaits, func(f bool) any { return &patientTry{make(channelLock, 1), f} }},
	{"try-looks-then-locks", tryWaits, func(f bool) any { return &peekingTry{faulty: f} }},
	{"signal-for-broadcast", noShare, func(f bool) any { return newMonitor(f, 1) }},
	{"wakes-64-readers", noShare, func(f bool) any { return newMonitor(f, 64) }},
	{"timed-writer-wakes-nobody", stranded, func(f bool) any { return timedMonitor{newMonitor(false, 0), f} }},
	{"oddly-named-writer-wakes-nobody", stranded, func(f bool) any { return oddMonitor{newMonitor(false, 0), f} }},
	{"quitter-drops-the-handover", stranded, func(f bool) any { return &baton{faulty: f} }},
	{"deaf-to-cancellation", "waits on", func(f bool) any { return deaf{make(channelLock, 1), f} }},
	{"writer-scans-fewer-slots", overlap, func(f bool) any { return &slots{faulty: f} }},
	{"unlock-counts-procs-again", "GOMAXPROCS went", func(f bool) any { return &shards{faulty: f} }},
	{"readers-in-int8", overlap, func(f bool) any { return newTally(f, func(n int) int { return int(int8(n)) }) }},
	{"readers-in-16-bits", overlap, func(f bool) any { return newTally(f, func(n int) int { return n & 0xffff }) }},
	{"readers-modulo-1000", overlap, func(f bool) any { return newTally(f, func(n int) int { return n % 1000 }) }},
	{"readers-saturate", overlap, func(f bool) any { return newTally(f, func(n int) int { return min(n, 4095) }) }},
}

// turnstile's writers wait with the gate shut, and its TryRLock waits at the gate.
type turnstile struct {
	faulty bool
	gate   sync.Mutex
	room   sync.RWMutex
}

func (l *turnstile) Lock()    { l.gate.Lock(); l.room.Lock(); l.gate.Unlock() }
func (l *turnstile) Unlock()  { l.room.Unlock() }
func (l *turnstile) RLock()   { l.room.RLock() }
func (l *turnstile) RUnlock() { l.room.RUnlock() }

func (l *turnstile) RTryLock() bool {
	if l.faulty {
		l.gate.Lock()
		defer l.gate.Unlock()
	}
	return l.room.TryRLock()
}

type patientTry struct {
	slot   channelLock
	faulty bool
}

func (l *patientTry) Acquire() { l.slot.Lock() }
func (l *patientTry) Release() { l.slot.Unlock() }

func (l *patientTry) TryAcquire() bool {
	if !l.faulty {
		return l.slot.TryLock()
	}
	select {
	case l.slot <- struct{}{}:
		return true
	case <-time.After(50 * time.Millisecond):
		return false
	}
}

// peekingTry waits if it loses the race for a lock that it saw free.
type peekingTry struct {
	faulty bool
	mu     sync.Mutex
	held   atomic.Bool
}

func (l *peekingTry) Lock()   { l.mu.Lock(); l.held.Store(true) }
func (l *peekingTry) Unlock() { l.held.Store(false); l.mu.Unlock() }

func (l *peekingTry) TryLock() bool {
	if l.held.Load() || !l.faulty && !l.mu.TryLock() {
		return false
	}
	if l.faulty {
		l.mu.Lock()
	}
	l.held.Store(true)
	return true
}

// monitor prefers writers. With a batch, a writer that leaves wakes only so many.
type monitor struct {
	mu                     sync.Mutex
	changed                *sync.Cond
	readers, wanted, batch int
	writing                bool
}

func newMonitor(faulty bool, batch int) *monitor {
	l := new(monitor)
	if l.changed = sync.NewCond(&l.mu); faulty {
		l.batch = batch
	}
	return l
}

func (l *monitor) Lock() { l.write(context.Background(), false) }

func (l *monitor) write(ctx context.Context, quietly bool) bool {
	// An alarm that rang on after the call would mend the fault.
	rung := make(chan struct{})
	stop := context.AfterFunc(ctx, func() { l.with(l.changed.Broadcast); close(rung) })
	defer stop()
	l.with(func() { l.wanted++ })
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.writing || l.readers > 0 {
		if ctx.Err() != nil {
			l.mu.Unlock()
			<-rung
			time.Sleep(time.Microsecond)
			l.mu.Lock()
			if l.wanted--; !quietly {
				l.changed.Broadcast()
			}
			return false
		}
		l.changed.Wait()
	}
	l.wanted--
	l.writing = true
	return true
}

func (l *monitor) with(f func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f()
}

func (l *monitor) Unlock() {
	l.with(func() {
		if l.writing = false; l.batch == 0 || l.wanted > 0 {
			l.changed.Broadcast()
		}
		for range l.batch {
			l.changed.Signal()
		}
	})
}

func (l *monitor) RLock() {
	l.with(func() {
		for l.writing || l.wanted > 0 {
			l.changed.Wait()
		}
		l.readers++
	})
}

func (l *monitor) RUnlock() {
	l.with(func() {
		if l.readers--; l.readers == 0 {
			l.changed.Broadcast()
		}
	})
}

type timedMonitor struct {
	*monitor
	faulty bool
}

func (l timedMonitor) TryLockFor(d time.Duration) bool {
	ctx, cancel := context.WithTimeout(context.Background(), d)
	defer cancel()
	return l.write(ctx, l.faulty)
}

// oddMonitor has a way in whose name says nothing, and two methods that only look like one.
type oddMonitor struct {
	*monitor
	faulty bool
}

func (l oddMonitor) Seize(ctx context.Context) bool   { return l.write(ctx, l.faulty) }
func (l oddMonitor) Ping(context.Context) error       { return nil }
func (l oddMonitor) Close(context.Context) error      { panic("closed") }
func (l oddMonitor) LockIsFree() (free bool)          { l.with(func() { free = !l.writing }); return free }
func (l oddMonitor) LockIntent(context.Context) error { panic("a third mode") }
func (l oddMonitor) UnlockIntent()                    {}

// baton hands the lock to its first waiter, which may be giving up just then.
type baton struct {
	faulty, held bool
	mu           sync.Mutex
	waiters      []chan struct{}
}

func (l *baton) Lock() { _ = l.LockOrDone(nil) }

func (l *baton) LockOrDone(done <-chan struct{}) error {
	l.mu.Lock()
	if !l.held {
		l.held = true
		l.mu.Unlock()
		return nil
	}
	turn := make(chan struct{})
	l.waiters = append(l.waiters, turn)
	l.mu.Unlock()
	select {
	case <-turn:
		return nil
	case <-done:
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, other := range l.waiters {
		if other == turn {
			l.waiters = append(l.waiters[:i], l.waiters[i+1:]...)
			return errGaveUp
		}
	}
	if l.faulty {
		return errGaveUp
	}
	return nil
}

var errGaveUp = errors.New("gave up")

func (l *baton) Unlock() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held = len(l.waiters) > 0; l.held {
		close(l.waiters[0])
		l.waiters = l.waiters[1:]
	}
}

// deaf looks at its context only before it waits. It has no other way in.
type deaf struct {
	slot   channelLock
	faulty bool
}

func (l deaf) Lock(ctx context.Context) (unlock func(), err error) {
	done := ctx.Done()
	if l.faulty && ctx.Err() == nil {
		done = nil
	}
	select {
	case l.slot <- struct{}{}:
		return l.slot.Unlock, nil
	case <-done:
		return nil, ctx.Err()
	}
}

// slots counts readers in one slot for each processor, and its writer looks only
// at the slots of the processors that there are now.
type slots struct {
	faulty bool
	gate   sync.Mutex
	counts [16]atomic.Int32
}

func (l *slots) RLock() *atomic.Int32 {
	l.gate.Lock()
	defer l.gate.Unlock()
	count := &l.counts[rand.N(runtime.GOMAXPROCS(0))%len(l.counts)]
	count.Add(1)
	return count
}

func (l *slots) RUnlock(count *atomic.Int32) { count.Add(-1) }
func (l *slots) Unlock()                     { l.gate.Unlock() }

func (l *slots) Lock() {
	l.gate.Lock()
	for i := range l.counts {
		for (!l.faulty || i < runtime.GOMAXPROCS(0)) && l.counts[i].Load() > 0 {
			time.Sleep(time.Microsecond)
		}
	}
}

// shards is a mutex that takes a shard for each processor, and may give back fewer.
type shards struct {
	faulty bool
	taken  int
	shards [1024]sync.Mutex
}

func (l *shards) Lock() {
	n := min(runtime.GOMAXPROCS(0), len(l.shards))
	for i := range n {
		l.shards[i].Lock()
	}
	l.taken = n
}

func (l *shards) Unlock() {
	n := l.taken
	if l.faulty {
		n = min(n, runtime.GOMAXPROCS(0))
	}
	for ; n > 0; n-- {
		l.shards[n-1].Unlock()
	}
}

// tally prefers readers, has no try, and keeps its count of readers in too little room.
type tally struct {
	mu      sync.Mutex
	empty   *sync.Cond
	readers int
	fit     func(int) int
}

func newTally(faulty bool, fit func(int) int) *tally {
	l := &tally{fit: func(n int) int { return n }}
	if l.empty = sync.NewCond(&l.mu); faulty {
		l.fit = fit
	}
	return l
}

func (l *tally) Lock() {
	for l.mu.Lock(); l.readers > 0; {
		l.empty.Wait()
	}
}

func (l *tally) Unlock()  { l.mu.Unlock() }
func (l *tally) RLock()   { l.count(1) }
func (l *tally) RUnlock() { l.count(-1) }

func (l *tally) count(change int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.readers = l.fit(l.readers + change); l.readers <= 0 {
		l.empty.Broadcast()
	}
}
