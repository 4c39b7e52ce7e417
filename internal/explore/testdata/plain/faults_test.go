// Package plain has ordinary tests, in a module that knows nothing of atomstress.
// Each name starts with what explore must say of it.
package plain

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func together(actors ...func()) {
	var group sync.WaitGroup
	for _, actor := range actors {
		group.Go(actor)
	}
	group.Wait()
}

// count is how most tests check a lock.
func count[L sync.Locker](t *testing.T, l L, goroutines int) {
	var group sync.WaitGroup
	counter := 0
	for range goroutines {
		group.Add(1)
		go func() {
			defer group.Done()
			l.Lock()
			counter++
			l.Unlock()
		}()
	}
	group.Wait()
	if counter != goroutines {
		t.Fatalf("counted %d", counter)
	}
}

type checkThenSet struct{ held int32 }

func (l *checkThenSet) Lock() {
	for atomic.LoadInt32(&l.held) != 0 {
	}
	atomic.StoreInt32(&l.held, 1)
}

func (l *checkThenSet) Unlock() { atomic.StoreInt32(&l.held, 0) }

func TestRaceOfExclusion(t *testing.T) { count(t, new(checkThenSet), 2) }

type plainFlag struct{ held bool }

func (l *plainFlag) Lock() {
	for l.held {
	}
	l.held = true
}

func (l *plainFlag) Unlock() { l.held = false }

func TestRaceOfPlainFlag(t *testing.T) { count(t, new(plainFlag), 2) }

func TestRaceRightAfterGo(t *testing.T) {
	ran := false
	go func() { ran = true }()
	if ran {
		t.Error("it may start at once")
	}
}

func TestRaceUnderTwoMutexes(t *testing.T) {
	var a, b sync.Mutex
	total := 0
	add := func(l sync.Locker) func() { return func() { l.Lock(); total = total + 1; l.Unlock() } }
	if together(add(&a), add(&b)); total != 2 {
		t.Error("lost one")
	}
}

func TestDeadlockOfOrder(t *testing.T) {
	var a, b struct{ sync.Mutex }
	both := func(first, second sync.Locker) func() {
		lock := second.Lock
		return func() {
			first.Lock()
			defer first.Unlock()
			lock() // blocked here
			second.Unlock()
		}
	}
	together(both(&a, &b), both(&b, &a))
}

var globalA, globalB sync.Mutex

func TestDeadlockOfGlobals(t *testing.T) {
	together(func() { globalA.Lock(); globalB.Lock(); globalB.Unlock(); globalA.Unlock() },
		func() { globalB.Lock(); globalA.Lock(); globalA.Unlock(); globalB.Unlock() })
}

func TestDeadlockOfRecursiveReader(t *testing.T) {
	var l sync.RWMutex
	together(func() { l.RLock(); l.RLock(); l.RUnlock(); l.RUnlock() }, func() { l.Lock(); l.Unlock() })
}

func TestDeadlockOfSignalWithoutLock(t *testing.T) {
	var ready atomic.Bool
	cond := sync.NewCond(new(sync.Mutex))
	together(func() { ready.Store(true); cond.Signal() }, func() {
		cond.L.Lock()
		defer cond.L.Unlock()
		for !ready.Load() {
			cond.Wait()
		}
	})
}

func TestDeadlockOfSendThatDoesNotWait(t *testing.T) {
	var ready atomic.Bool
	wake := make(chan struct{})
	together(func() {
		if !ready.Load() {
			<-wake
		}
	}, func() {
		ready.Store(true)
		select {
		case wake <- struct{}{}:
		default:
		}
	})
}

func TestPanicOfSecondClose(t *testing.T) {
	done := make(chan int)
	finish := func() {
		select {
		case <-done:
		default:
			close(done)
		}
	}
	together(finish, finish)
}

func TestRaceOfSendAndClose(t *testing.T) {
	c := make(chan int)
	together(func() { c <- 1 }, func() { close(c) })
}

func TestPanicOfSecondUnlock(t *testing.T) {
	var l sync.Mutex
	l.Lock()
	together(l.Unlock, l.Unlock)
}

func TestFailureOfTieInSelect(t *testing.T) {
	a, b := make(chan int, 1), make(chan int, 1)
	a <- 1
	b <- 2
	select {
	case <-a:
	case <-b:
		t.Fatal("either may win")
	}
}

func TestLivelockOfFlags(t *testing.T) {
	var wants [2]atomic.Bool
	enter := func(me int) func() {
		return func() {
			for wants[me].Store(true); wants[1-me].Load(); {
				runtime.Gosched()
			}
			wants[me].Store(false)
		}
	}
	together(enter(0), enter(1))
}

// handOff loses a grant that comes as its waiter gives up.
func handOff(t *testing.T, giveUp <-chan struct{}) {
	var mu sync.Mutex
	granted, waiting, taken := make(chan bool, 1), true, false
	together(func() {
		mu.Lock()
		defer mu.Unlock()
		if waiting {
			granted <- true
		}
	}, func() {
		select {
		case taken = <-granted:
		case <-giveUp:
			mu.Lock()
			waiting = false
			mu.Unlock()
		}
	})
	if !taken && len(granted) > 0 {
		t.Error("the grant is lost")
	}
}

func TestFailureAtCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	handOff(t, ctx.Done())
}

func TestFailureAtShortTimeout(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Microsecond)
	defer cancel()
	handOff(t, ctx.Done())
}

func TestSoundWithLongTimeout(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	handOff(t, ctx.Done())
}

func TestFailureBetweenParallelSubtests(t *testing.T) {
	var n atomic.Int32
	for range 2 {
		t.Run("adds one", func(t *testing.T) {
			t.Parallel()
			if before := n.Load(); n.Add(1) != before+1 {
				t.Fail()
			}
		})
	}
}

// parkingTicket spins, and then sleeps as on a futex. If faulty it reads the word
// once more for the value to sleep on, by when its turn may have come.
type parkingTicket struct {
	faulty        bool
	spins         int
	next, serving atomic.Uint32
	mu            sync.Mutex
	sleepers      []chan struct{}
}

func (l *parkingTicket) turn() uint32 { return l.serving.Load() }

func (l *parkingTicket) Lock() {
	mine := l.next.Add(1) - 1
	for spins := 0; ; spins++ {
		seen := l.turn()
		switch {
		case seen == mine:
			return
		case spins < l.spins:
			runtime.Gosched()
		case l.faulty:
			l.sleepWhile(l.turn())
		default:
			l.sleepWhile(seen)
		}
	}
}

func (l *parkingTicket) sleepWhile(seen uint32) {
	wake := make(chan struct{})
	l.mu.Lock()
	if l.serving.Load() != seen {
		close(wake)
	} else {
		l.sleepers = append(l.sleepers, wake)
	}
	l.mu.Unlock()
	<-wake
}

func (l *parkingTicket) Unlock() {
	l.serving.Add(1)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, wake := range l.sleepers {
		close(wake)
	}
	l.sleepers = nil
}

func TestDeadlockBehindSpin(t *testing.T)     { count(t, &parkingTicket{faulty: true, spins: 100}, 2) }
func TestDeadlockBehindLongSpin(t *testing.T) { count(t, &parkingTicket{faulty: true, spins: 5000}, 2) }
func TestSoundBehindSpin(t *testing.T)        { count(t, &parkingTicket{spins: 100}, 2) }

// bell looks up what to sleep on only after it was refused.
type bell struct {
	held atomic.Bool
	next atomic.Pointer[chan bool]
}

func (l *bell) Lock() {
	for !l.held.CompareAndSwap(false, true) {
		<-*l.next.Load()
	}
}

func (l *bell) Unlock() {
	next := make(chan bool)
	l.held.Store(false)
	if rung := l.next.Swap(&next); rung != nil {
		close(*rung)
	}
}

// Only the last release of all can lose a wakeup for good.
func TestDeadlockUnderStress(t *testing.T) {
	var l bell
	l.Unlock()
	work := func() {
		for range 20 {
			l.Lock()
			l.Unlock()
		}
	}
	together(work, work, work, work)
}

func TestFailureOfABA(t *testing.T) {
	var word, changes atomic.Int32
	together(func() {
		if before := changes.Load(); word.CompareAndSwap(word.Load(), 5) && changes.Load() == before+2 {
			t.Error("it changed and changed back")
		}
	}, func() {
		for _, swap := range [][2]int32{{0, 1}, {1, 0}} {
			if word.CompareAndSwap(swap[0], swap[1]) {
				changes.Add(1)
			}
		}
	})
}
