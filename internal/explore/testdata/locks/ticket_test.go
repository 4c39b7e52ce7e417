package locks

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/locktest"
	"github.com/atomstress/atomstress/lwlock"
)

type ticket struct {
	slip                    slip
	next, serving, sleepers uint32
	cond                    sync.Cond
}

func (l *ticket) Lock() {
	mine := atomics.FetchAdd[atomics.Tuned](&l.next, 1)
	for range 100 {
		if atomics.Load[atomics.Tuned](&l.serving) == mine {
			return
		}
		runtime.Gosched()
	}
	l.cond.L.Lock()
	defer l.cond.L.Unlock()
	atomics.FetchAdd[atomics.Tuned](&l.sleepers, 1)
	for atomics.Load[atomics.Tuned](&l.serving) != mine {
		l.cond.Wait()
	}
	atomics.FetchAdd[atomics.Tuned](&l.sleepers, ^uint32(0))
}

func (l *ticket) Unlock() {
	unseen := l.slip == looksEarly && atomics.Load[atomics.Tuned](&l.sleepers) == 0
	atomics.FetchAdd[atomics.Tuned](&l.serving, 1)
	if unseen || atomics.Load[atomics.Tuned](&l.sleepers) == 0 {
		return
	}
	l.cond.L.Lock()
	defer l.cond.L.Unlock()
	if l.slip == wakesOne {
		l.cond.Signal()
	} else {
		l.cond.Broadcast()
	}
}

func runTicket(t *testing.T, slip slip) {
	locktest.Run(t, func() *ticket { return &ticket{slip: slip, cond: sync.Cond{L: new(sync.Mutex)}} })
}

func TestDeadlockOfEarlyLook(t *testing.T) { runTicket(t, looksEarly) }
func TestDeadlockOfWakingOne(t *testing.T) { runTicket(t, wakesOne) }
func TestSoundTicket(t *testing.T)         { runTicket(t, none) }

// sloppyTry looks and then stores.
type sloppyTry struct{ held uint32 }

func (l *sloppyTry) Unlock() { atomics.Store[atomics.Hoisted](&l.held, 0) }

func (l *sloppyTry) Lock() {
	for atomics.TestAndSet[atomics.Hoisted](&l.held, 0) {
	}
}

func (l *sloppyTry) TryLock() bool {
	free := atomics.Load[atomics.Hoisted](&l.held) == 0
	if free {
		atomics.Store[atomics.Hoisted](&l.held, 1)
	}
	return free
}

func TestFailureOfSloppyTry(t *testing.T) {
	locktest.Run(t, func() *sloppyTry { return new(sloppyTry) })
}

type channelLock chan struct{}

func (l channelLock) Lock()   { l <- struct{}{} }
func (l channelLock) Unlock() { <-l }

func (l channelLock) TryLockFor(d time.Duration) bool {
	select {
	case l <- struct{}{}:
		return true
	case <-time.After(d):
		return false
	}
}

// weighted comes from the module cache.
type weighted struct{ permits *semaphore.Weighted }

func (l weighted) LockContext(ctx context.Context) error { return l.permits.Acquire(ctx, 8) }
func (l weighted) Unlock()                               { l.permits.Release(8) }
func (l weighted) RLock()                                { l.permits.Acquire(context.Background(), 1) }
func (l weighted) RUnlock()                              { l.permits.Release(1) }

func TestSoundMutex(t *testing.T) { locktest.Run(t, func() *sync.Mutex { return new(sync.Mutex) }) }
func TestSoundRWMutex(t *testing.T) {
	locktest.Run(t, func() *sync.RWMutex { return new(sync.RWMutex) })
}
func TestSoundChannel(t *testing.T) {
	locktest.Run(t, func() channelLock { return make(channelLock, 1) })
}
func TestSoundOurs(t *testing.T) {
	locktest.Run(t, func() *lwlock.RWMutex { return new(lwlock.RWMutex) })
}

func TestSoundSemaphore(t *testing.T) {
	locktest.Run(t, func() weighted { return weighted{semaphore.NewWeighted(8)} })
}

func TestFailureOfOwnCheck(t *testing.T) {
	locktest.Explore(t, func() locktest.Program {
		var l sloppyTry
		won := make(chan bool, 2)
		try := func() { won <- l.TryLock() }
		return locktest.Program{Actors: []func(){try, try}, Check: func() error {
			if <-won == <-won {
				return errors.New("not exactly one winner")
			}
			return nil
		}}
	})
}
