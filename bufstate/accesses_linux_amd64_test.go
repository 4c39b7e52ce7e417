//go:build !race

package bufstate

import (
	"testing"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/lwlock"
)

// The test of the same name in lwlock says why.
func TestTheWordSeesOnlyTheProtocolsAccesses(t *testing.T) {
	pool, locks, w := new(Pool), new(lwlock.Worker[atomics.Hoisted]), new(Worker[atomics.Hoisted])
	pool.Init(make([]Buffer, 2), make([]Slot, TableLen(2)), 2, nil)
	locks.Init(lwlock.Config{})
	w.Init(pool, locks)
	expect := func(what string, word unsafe.Pointer, want int, f func()) {
		t.Helper()
		if got := testutil.Accesses(t, word, f); got != want {
			t.Errorf("%s made %d accesses, want %d", what, got, want)
		}
	}

	const loadAndSwap = 2
	b := &pool.buffers[0]
	state, word := State(0), unsafe.Pointer(b)
	expect("Pin", word, loadAndSwap, func() { w.Pin(b) })
	expect("LockHeader", word, loadAndSwap, func() { state = w.LockHeader(b) })
	expect("UnlockHeader", word, 1, func() { w.UnlockHeader(b, state) })
	locks.Acquire(&b.Content, lwlock.Exclusive)
	expect("MarkDirty", word, loadAndSwap, func() { w.MarkDirty(b) })
	locks.Release(&b.Content)
	expect("Unpin", word, loadAndSwap, func() { w.Unpin(b) })

	// Page 0 is in the first partition, and page 1 is not.
	for page, want := range []int{loadAndSwap + 1, 0} {
		expect("a read, of the first partition's lock,", unsafe.Pointer(&pool.partitions[0].lock), want, func() {
			if _, err := w.Read(Page(page)); err != nil {
				t.Error(err)
			}
		})
	}
}
