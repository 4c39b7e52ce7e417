package plain

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestLeakOfASender(t *testing.T) {
	c := make(chan int)
	go func() { time.Sleep(time.Hour); c <- 1 }()
}

func TestLeakOfAWatcher(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	_ = cancel
	for range 2 {
		go func() { <-ctx.Done() }()
	}
}

func TestLeakOfAWorkerThatMissesItsStop(t *testing.T) {
	jobs, stop := make(chan int), make(chan struct{})
	go func() {
		for {
			select {
			case <-jobs:
			case <-stop:
				return
			}
		}
	}()
	time.Sleep(time.Microsecond)
	select {
	case stop <- struct{}{}:
	default:
	}
}

func TestLeakInABubble(t *testing.T) {
	synctest.Test(t, func(*testing.T) { go time.Sleep(time.Second) })
}

func tickForever() {
	go func() {
		for range time.Tick(time.Second) {
		}
	}()
}

func TestLeakBesideATicker(t *testing.T) {
	tickForever()
	go func() { make(chan int) <- 1 }()
}

func TestDeadlockBesideATicker(t *testing.T) {
	tickForever()
	<-make(chan int)
}

func TestSoundWaitsForManyTicks(t *testing.T) {
	tickForever()
	late := make(chan int)
	go func() { <-late }()
	time.AfterFunc(time.Hour/4, func() { close(late) })
}

func TestSoundLeavesAPoolOnACondition(t *testing.T) {
	cond, jobs := sync.NewCond(new(sync.Mutex)), 0
	go func() {
		for cond.L.Lock(); ; jobs-- {
			for jobs == 0 {
				cond.Wait()
			}
		}
	}()
}

func TestSoundLeavesItsWatchdog(t *testing.T) {
	time.AfterFunc(10*time.Second, func() { panic("too slow") })
}

func TestPanicOfALateLog(t *testing.T) {
	done := make(chan struct{})
	go func() { close(done); t.Log("done") }()
	<-done
}

func TestLeakAfterATimeout(t *testing.T) { fetch(0) }

func TestFailureAtAnOrdinaryTimeout(t *testing.T) {
	m := newMailbox()
	got := false
	if together(m.post, func() { got = m.collect() }); !got && !m.kept && len(m.letters) > 0 {
		t.Error("the letter is lost")
	}
}

// The code under test has the timer, but the test counts on it not to expire.
func TestSoundCountsOnATimeout(t *testing.T) {
	if !fetch(1) {
		t.Error("timed out")
	}
}

func TestSoundCountsOnATimeoutAfterSleeps(t *testing.T) {
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() { time.Sleep(time.Second) })
	}
	if !waitBriefly(&group) {
		t.Error("timed out")
	}
}

// Only a goroutine that is preempted with the lock held makes the timeout matter.
func TestSoundCountsOnATimedLock(t *testing.T) {
	l, entered := make(timedLock, 1), 0
	enter := func() {
		if l.lock() {
			entered++
			<-l
		}
	}
	if together(enter, enter); entered != 2 {
		t.Error("timed out")
	}
}

func TestLeakOfASpinner(t *testing.T) {
	var waiting, released atomic.Bool
	go func() {
		for waiting.Store(true); !released.Load(); {
		}
	}()
	released.Store(waiting.Load())
}

func TestPanicLongAfterTheTest(t *testing.T) {
	c := make(chan int)
	close(c)
	time.AfterFunc(time.Minute, func() { close(c) })
}

func TestSoundWatchdogBesideShortTimers(t *testing.T) {
	var stop atomic.Bool
	defer stop.Store(true)
	go func() {
		for !stop.Load() {
			time.Sleep(900 * time.Microsecond)
		}
	}()
	done := make(chan struct{})
	go close(done)
	select {
	case <-done:
	case <-time.After(5 * time.Millisecond):
		t.Error("timed out")
	}
}
