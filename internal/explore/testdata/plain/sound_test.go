package plain

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// spinner is a lock that calls try until it succeeds.
type spinner struct {
	try    func() bool
	unlock func()
}

func (l spinner) Unlock() { l.unlock() }

func (l spinner) Lock() {
	for !l.try() {
	}
}

func TestSoundSpinners(t *testing.T) {
	var mu sync.Mutex
	var word, tries atomic.Int32
	held, token := false, make(chan bool, 1)
	swap, clear := func() bool { return word.Swap(1) == 0 }, func() { word.Store(0) }
	for name, l := range map[string]spinner{
		"swap":     {swap, clear},
		"try":      {mu.TryLock, mu.Unlock},
		"counting": {func() bool { tries.Add(1); return swap() }, clear},
		"sleeping": {func() bool { time.Sleep(time.Duration(rand.N(5)+1) * time.Millisecond); return swap() }, clear},
		"polling": {func() bool {
			mu.Lock()
			defer mu.Unlock()
			was := held
			held = true
			return !was
		}, func() { mu.Lock(); held = false; mu.Unlock() }},
		"select": {func() bool {
			select {
			case token <- true:
				return true
			default:
				return false
			}
		}, func() { <-token }},
	} {
		t.Run(name, func(t *testing.T) { count(t, l, 2) })
	}
}

func TestSoundUntilStopped(t *testing.T) {
	var stop atomic.Bool
	var work atomic.Int64
	time.AfterFunc(time.Millisecond/4, func() { stop.Store(true) })
	for !stop.Load() {
		work.Add(1)
	}
}

func TestSoundGenerator(t *testing.T) {
	numbers, done := make(chan int, 1), make(chan struct{})
	together(func() {
		for {
			select {
			case numbers <- 1:
				<-numbers
			case <-done:
				return
			}
		}
	}, func() { close(done) })
}

func TestSoundSlowlyBeatsItsTimeout(t *testing.T) {
	var word atomic.Int32
	done := make(chan struct{})
	go func() {
		for range 500_000 {
			word.Load()
		}
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(time.Second):
		t.Fatal("timed out")
	}
}

func TestSoundClock(t *testing.T) {
	start := time.Now()
	ticker, timer := time.NewTicker(time.Hour), time.NewTimer(90*time.Minute)
	defer ticker.Stop()
	<-ticker.C
	if !timer.Reset(2 * time.Hour) {
		t.Error("the timer had stopped")
	}
	<-timer.C
	if took := time.Since(start).Round(time.Second); took != 3*time.Hour || timer.Stop() {
		t.Errorf("took %v", took)
	}
	for start = time.Now(); time.Since(start) < time.Millisecond; {
		runtime.Gosched()
	}
}

func TestSoundContexts(t *testing.T) {
	why := errors.New("why")
	parent, cancelParent := context.WithCancelCause(context.Background())
	soon, cancelSoon := context.WithTimeoutCause(parent, time.Second, why)
	defer cancelSoon()
	late, cancelLate := context.WithDeadline(parent, time.Now().Add(time.Hour))
	defer cancelLate()
	child, cancelChild := context.WithCancel(soon)
	defer cancelChild()
	called := make(chan struct{})
	context.AfterFunc(child, func() { close(called) })
	<-called
	if child.Err() != context.DeadlineExceeded || context.Cause(child) != why || late.Err() != nil {
		t.Errorf("after the timeout: %v, %v, %v", child.Err(), context.Cause(child), late.Err())
	}
	if cancelParent(why); late.Err() != context.Canceled || context.Cause(late) != why {
		t.Errorf("after the parent: %v, %v", late.Err(), context.Cause(late))
	}
}

func TestSoundBubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		done := false
		go func() { done = true }()
		if synctest.Wait(); !done {
			t.Error("Wait did not")
		}
	})
}

var lazily = sync.OnceValue(func() *atomic.Int32 { return new(atomic.Int32) })

func TestSoundContainers(t *testing.T) {
	var m sync.Map
	var once sync.Once
	pool := sync.Pool{New: func() any { return new(int) }}
	calls := 0
	use := func() {
		once.Do(func() { calls++ })
		pool.Put(pool.Get())
		m.LoadOrStore("key", lazily())
	}
	together(use, use)
	m.Range(func(any, any) bool { calls++; return true })
	if calls != 2 {
		t.Error(calls)
	}
}

func TestSoundSubtestsThatNeedEachOther(t *testing.T) {
	made := false
	t.Run("make", func(*testing.T) { made = true })
	t.Run("use", func(t *testing.T) {
		if together(runtime.Gosched, runtime.Gosched); !made {
			t.Fail()
		}
	})
}

func TestSoundLeavesAWorker(t *testing.T) {
	jobs := make(chan int)
	go func() {
		for range jobs {
		}
	}()
	go runtime.Goexit()
	jobs <- 1
}
