package lwlock

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/lock"
)

type tunedWorker = Worker[atomics.Tuned]

func startWorker(c Config) *tunedWorker {
	w := new(tunedWorker)
	w.Init(c)
	return w
}

func awaitSleep(w *tunedWorker) {
	for w.node.Semaphore.Value() >= 0 {
		runtime.Gosched()
	}
}

func TestLayout(t *testing.T) {
	if size := unsafe.Sizeof(Lock{}); size > 24 {
		t.Errorf("a lock is %d bytes", size)
	}
}

func TestModesConflictAsTheyShould(t *testing.T) {
	for _, config := range []Config{{}, {SharedByAdd: true}, {QuietRefusal: true}, {AddByStrategy: true}} {
		for _, held := range []Mode{Shared, Exclusive} {
			for _, asked := range []Mode{Shared, Exclusive} {
				var l Lock
				a, b := startWorker(config), startWorker(config)
				immediate := a.Acquire(&l, held)
				if mode, ok := a.Holds(&l); !immediate || !ok || mode != held || l.Check() == nil {
					t.Errorf("%+v: after acquiring %v, Holds gives %v, %t and the lock is %v", config, held, mode, ok, &l)
				}
				if got := b.ConditionalAcquire(&l, asked); got != (held == Shared && asked == Shared) {
					t.Errorf("%+v: %v beside %v gives %t", config, asked, held, got)
				}
				a.ReleaseAll()
				b.ReleaseAll()
				if err := l.Check(); err != nil {
					t.Errorf("%+v: %v", config, err)
				}
			}
		}
	}
}

func TestReleaseInAnyOrder(t *testing.T) {
	var locks [maxHeld]Lock
	w := startWorker(Config{})
	for i := range locks {
		w.Acquire(&locks[i], i%3 == 0)
	}
	for i := range locks {
		l := &locks[i*77%maxHeld]
		w.Release(l)
		if _, held := w.Holds(l); held || l.Check() != nil || w.Holding() != maxHeld-1-i {
			t.Fatalf("release %d leaves %v and %d held", i, l, w.Holding())
		}
	}
}

func TestMisusePanicsAndLeavesTheLockAlone(t *testing.T) {
	fill := func(w *tunedWorker) {
		for range maxHeld {
			w.Acquire(new(Lock), Shared)
		}
	}
	for name, misuse := range map[string]func(*tunedWorker, *Lock){
		"release unheld":       func(w *tunedWorker, l *Lock) { w.Release(l) },
		"release another":      func(w *tunedWorker, l *Lock) { w.Acquire(new(Lock), Shared); w.Release(l) },
		"too many":             func(w *tunedWorker, l *Lock) { fill(w); w.Acquire(l, Shared) },
		"too many conditional": func(w *tunedWorker, l *Lock) { fill(w); w.ConditionalAcquire(l, Shared) },
		"too many or wait":     func(w *tunedWorker, l *Lock) { fill(w); w.AcquireOrWait(l, Shared) },
		"update unheld":        func(w *tunedWorker, l *Lock) { w.UpdateVar(l, new(uint64), 1) },
		"clear unheld":         func(w *tunedWorker, l *Lock) { w.ReleaseClearVar(l, new(uint64), 1) },
	} {
		t.Run(name, func(t *testing.T) {
			var l Lock
			defer func() {
				if message := fmt.Sprint(recover()); !strings.HasPrefix(message, "lwlock: ") || l.Check() != nil {
					t.Errorf("panic %q, lock %v", message, &l)
				}
			}()
			misuse(startWorker(Config{}), &l)
		})
	}
}

func TestAcquireStillWaitsAfterAConditionalOnePanicked(t *testing.T) {
	var l Lock
	holder, w := startWorker(Config{}), startWorker(Config{})
	for range maxHeld {
		w.Acquire(new(Lock), Shared)
	}
	func() {
		defer func() { recover() }()
		w.ConditionalAcquire(&l, Shared)
	}()
	w.ReleaseAll()
	holder.Acquire(&l, Exclusive)
	go func() {
		awaitSleep(w)
		holder.Release(&l)
	}()
	if w.Acquire(&l, Exclusive); w.Holding() != 1 {
		t.Error("Acquire returned without the lock")
	}
}

func TestAPassWakesOneWriterOrEveryReader(t *testing.T) {
	const s, x, free = lock.WantShared, lock.WantExclusive, lock.WantFree
	for _, c := range []struct {
		arrivals  []lock.Want
		woken     []int
		releaseOK bool
	}{
		{[]lock.Want{x, x, s}, []int{0}, false},
		{[]lock.Want{s, x, s, x}, []int{0, 2}, false},
		{[]lock.Want{x, s, free, free}, []int{0, 2, 3}, false},
		{[]lock.Want{free}, []int{0}, true},
	} {
		var l Lock
		holder := startWorker(Config{})
		holder.Acquire(&l, Exclusive)
		var waiters []*tunedWorker
		for _, want := range c.arrivals {
			w := startWorker(Config{})
			w.enqueue(&l, want)
			waiters = append(waiters, w)
		}
		holder.Release(&l)
		var woken []int
		for id, w := range waiters {
			if w.node.Semaphore.Value() == 1 {
				woken = append(woken, id)
			}
		}
		if state := l.raw.State; !slices.Equal(woken, c.woken) || (state&holder.layout.ReleaseOK != 0) != c.releaseOK || state&holder.layout.HasWaiters == 0 {
			t.Errorf("of %v, a release woke %v and left %v", c.arrivals, woken, &l)
		}
	}
}

func TestWakeOnceStopsTheSecondOfTwoRacingReleases(t *testing.T) {
	for once, want := range map[bool]int{false: 1, true: 0} {
		var l Lock
		releaser, first, second := startWorker(Config{WakeOnce: once}), startWorker(Config{}), startWorker(Config{})
		first.enqueue(&l, lock.WantExclusive)
		second.enqueue(&l, lock.WantExclusive)
		// Both releases saw RELEASE_OK before either got the list.
		releaser.wakeup(&l)
		releaser.wakeup(&l)
		if first.node.Semaphore.Value() != 1 || second.node.Semaphore.Value() != want || l.raw.State != releaser.layout.HasWaiters {
			t.Errorf("WakeOnce %t: %d and %d posts, leaving %v", once, first.node.Semaphore.Value(), second.node.Semaphore.Value(), &l)
		}
	}
}

func TestCallsSayWhetherTheySlept(t *testing.T) {
	for _, kernel := range []bool{false, true} {
		var l Lock
		holder, acquirer, waiter := startWorker(Config{}), startWorker(Config{Kernel: kernel}), startWorker(Config{Kernel: kernel})
		holder.Acquire(&l, Exclusive)
		holder.Unpark(acquirer)
		var group sync.WaitGroup
		var immediate, acquired bool
		group.Go(func() { immediate = acquirer.Acquire(&l, Shared) })
		group.Go(func() { acquired = waiter.AcquireOrWait(&l, Shared) })
		awaitSleep(acquirer)
		awaitSleep(waiter)
		holder.Release(&l)
		group.Wait()
		if immediate || acquired || acquirer.Holding() != 1 || waiter.Holding() != 0 {
			t.Errorf("Acquire gave %t, AcquireOrWait gave %t, and the lock is %v", immediate, acquired, &l)
		}
		if posts := acquirer.node.Semaphore.Value(); posts != 1 {
			t.Errorf("a stray post became %d", posts)
		}
	}
}

func TestNoAllocationEvenThroughTheQueue(t *testing.T) {
	var l Lock
	holder, waiter := startWorker(Config{Kernel: true}), startWorker(Config{Kernel: true})
	start := make(chan struct{})
	defer close(start)
	go func() {
		for range start {
			waiter.Acquire(&l, Exclusive)
			waiter.Release(&l)
			waiter.Unpark(holder)
		}
	}()
	allocations := testing.AllocsPerRun(50, func() {
		holder.Acquire(&l, Exclusive)
		start <- struct{}{}
		awaitSleep(waiter)
		holder.Release(&l)
		holder.Park()
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkUncontended(b *testing.B) {
	var l Lock
	w := startWorker(Config{})
	for b.Loop() {
		w.Acquire(&l, Exclusive)
		w.Release(&l)
	}
}
