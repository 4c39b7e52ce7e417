package lwlock

import (
	"fmt"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/lock"
)

// The numbers are PostgreSQL's, written out so that they owe nothing to the layouts.
func TestEachVersionHasItsOwnWord(t *testing.T) {
	for _, c := range []struct {
		config                        Config
		exclusive, listLocked, queued uint32
		waking, woken, rest           uint32
		queuedFlags, wakingFlags      string
	}{
		{Config{}, 0x01000000, 0x11000000, 0x61000000, 0x40000000, 0x60000000, 0x20000000, "RELEASE_OK, HAS_WAITERS", "HAS_WAITERS"},
		{Config{Postgres18: true}, 0x00040000, 0x20040000, 0xC0040000, 0x80000000, 0xC0000000, 0x40000000, "RELEASE_OK, HAS_WAITERS", "HAS_WAITERS"},
		{Config{PostgresMaster: true}, 0x00040000, 0x20040000, 0x80040000, 0xC0000000, 0x80000000, 0, "HAS_WAITERS", "WAKE_IN_PROGRESS, HAS_WAITERS"},
	} {
		var l Lock
		expect := func(when string, state uint32, decoded string) {
			t.Helper()
			if want := fmt.Sprintf("state 0x%08x (%s", state, decoded); l.raw.State != state || !strings.HasPrefix(l.String(), want) {
				t.Errorf("%+v, %s: got %v, want %s", c.config, when, &l, want)
			}
		}
		holder, first, second := startWorker(c.config), startWorker(c.config), startWorker(c.config)
		holder.Acquire(&l, Shared)
		first.Acquire(&l, Shared)
		expect("shared", 2, "2 shared)")
		holder.Release(&l)
		first.Release(&l)

		holder.Acquire(&l, Exclusive)
		expect("exclusive", c.exclusive, "EXCLUSIVE)")
		lock.LockList[atomics.Tuned](&first.self, l.word())
		expect("in the list", c.listLocked, "EXCLUSIVE, LOCKED)")
		lock.UnlockList[atomics.Tuned](&first.self, l.word())

		first.enqueue(&l, lock.WantExclusive)
		second.enqueue(&l, lock.WantExclusive)
		expect("with waiters", c.queued, "EXCLUSIVE, "+c.queuedFlags+")")
		holder.Release(&l)
		expect("waking one", c.waking, "free, "+c.wakingFlags+")")
		first.dequeueSelf(&l)
		expect("once it has run", c.woken, "free")
		second.dequeueSelf(&l)
		expect("at rest", c.rest, "free")
		if err := l.Check(); err != nil {
			t.Error(err)
		}
		if l.raw.State = c.waking; l.Check() == nil {
			t.Errorf("%v passes for a lock at rest", &l)
		}
	}
}

func TestAWorkerWithoutInitIsRefused(t *testing.T) {
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.Contains(cause, "call Init") {
			t.Errorf("got %s", cause)
		}
	}()
	w, l := new(tunedWorker), new(Lock)
	w.Acquire(l, Exclusive)
	w.Release(l)
}
