//go:build !race

package lwlock_test

import (
	"runtime"
	"testing"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/lwlock"
)

// A stray load before a locked instruction fetches a contended line twice, which
// is the very difference between the strategies. The compiler adds such loads to
// test pointers for nil, so only the machine can say that there are none.
func TestTheWordSeesOnlyTheProtocolsAccesses(t *testing.T) {
	t.Run("tuned", func(t *testing.T) { countAccesses[atomics.Tuned](t, 1, 1) })
	t.Run("gcc", func(t *testing.T) { countAccesses[atomics.GCC](t, 2, 1) })
	t.Run("hoisted", func(t *testing.T) { countAccesses[atomics.Hoisted](t, 2, 2) })
	t.Run("reread", func(t *testing.T) { countAccesses[atomics.Reread](t, 2, 2) })
}

// countAccesses takes what S needs to take the list's bit, and to set or clear a
// flag, which is also what it needs to add.
func countAccesses[S atomics.Strategy](t *testing.T, lockList, flag int) {
	const attempt, release, edit = 2, 1, 2
	worker := func(c lwlock.Config) *lwlock.Worker[S] {
		w := new(lwlock.Worker[S])
		w.Init(c)
		return w
	}
	l, variable := new(lwlock.Lock), new(uint64)
	expect := func(what string, want int, f func()) {
		t.Helper()
		if got := testutil.Accesses(t, unsafe.Pointer(l), f); got != want {
			t.Errorf("%s made %d accesses, want %d", what, got, want)
		}
	}
	w, other := worker(lwlock.Config{}), worker(lwlock.Config{})
	adder, quiet := worker(lwlock.Config{SharedByAdd: true}), worker(lwlock.Config{QuietRefusal: true})

	expect("an acquisition by addition", 1, func() { adder.Acquire(l, lwlock.Shared) })
	expect("a release", release, func() { adder.Release(l) })
	builder := worker(lwlock.Config{SharedByAdd: true, AddByStrategy: true})
	expect("an acquisition by the strategy's addition", flag, func() { builder.Acquire(l, lwlock.Shared) })
	expect("a release by the strategy's addition", flag, func() { builder.Release(l) })
	expect("an acquisition", attempt, func() { w.Acquire(l, lwlock.Exclusive) })
	expect("a refusal", attempt, func() { other.ConditionalAcquire(l, lwlock.Shared) })
	expect("a quiet refusal", 1, func() { quiet.ConditionalAcquire(l, lwlock.Shared) })
	expect("a refused addition", 1+release, func() { adder.ConditionalAcquire(l, lwlock.Shared) })
	expect("a look at the variable", 1+lockList+flag, func() { other.WaitForVar(l, variable, 1) })
	expect("ReleaseClearVar", lockList+flag+release, func() { w.ReleaseClearVar(l, variable, 0) })

	awaitSleep := func(w *lwlock.Worker[S]) {
		for (*lock.Node)(unsafe.Pointer(w)).Semaphore.Value() >= 0 {
			runtime.Gosched()
		}
	}
	done := make(chan struct{})
	w.Acquire(l, lwlock.Exclusive)
	go func() {
		awaitSleep(other)
		w.Release(l)
		done <- struct{}{}
	}()
	enqueue := lockList + 2*flag
	expect("an acquisition that sleeps", attempt+enqueue+attempt+flag+attempt, func() { other.Acquire(l, lwlock.Exclusive) })
	<-done

	go func() {
		w.Acquire(l, lwlock.Exclusive)
		done <- struct{}{}
	}()
	awaitSleep(w)
	expect("a release that wakes", release+lockList+edit, func() { other.Release(l) })
	<-done

	spinlock := new(lwlock.Spinlock)
	if got := testutil.Accesses(t, unsafe.Pointer(spinlock), func() { w.SpinLock(spinlock); w.SpinUnlock(spinlock) }); got != 2 {
		t.Errorf("a spinlock's cycle made %d accesses, want 2", got)
	}
}
