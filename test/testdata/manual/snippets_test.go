package main

import (
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/bufstate"
	"github.com/atomstress/atomstress/locktest"
	"github.com/atomstress/atomstress/lwlock"
	"github.com/atomstress/atomstress/rivals"
	"github.com/atomstress/atomstress/scenarios"
)

type MyLock = sync.Mutex

// SNIPPET func TestOneWinner

// SNIPPET var mu lwlock.RWMutex

type Lock = lwlock.RWMutex

// SNIPPET func TestLock

func TestAtomics(t *testing.T) {
	const dirty, lockBit = 1, 5
	// SNIPPET var state uint32
	if old != 0 || state != dirty {
		t.Errorf("the word went from %#x to %#x", old, state)
	}
}

func TestProducerGivesUp(t *testing.T) {
	rest := make(chan struct{})
	close(rest)
	w := &scenarios.Worker{Rest: rest}
	items, item := make(chan int), 1
	func(n int) {
		// SNIPPET for ; n > 0; n--
	}(3)
	if w.Undone != 3 {
		t.Errorf("%d operations are undone, want 3", w.Undone)
	}
}

// These names appear only in the manual's prose and tables.
var _ = []any{
	locktest.For(time.Second), locktest.Seed(1), locktest.Patience(time.Second), locktest.Capacity(1), locktest.KeepProcs(),
	locktest.RunKeyed[*Lock, int],
	scenarios.Lock[sync.RWMutex]("sync", nil), scenarios.LockWithNodes[rivals.MCS, rivals.MCSNode],
	scenarios.LockWithHandles[Lock, *sync.Mutex], scenarios.Private[int], scenarios.Int, scenarios.Duration, scenarios.Choice,
	(*scenarios.Env).Work, scenarios.Worker{}.Role,
	scenarios.Scenario{Roles: []scenarios.Role{{Name: "producer"}, {Name: "consumer", Share: 3}}},
	atomics.FetchAnd[atomics.Reread, uint32], atomics.FetchAdd[atomics.Intrinsic, uint64], atomics.Exchange[atomics.GCC, uint32],
	atomics.Or[atomics.Backoff, uint64], atomics.CompareExchange[atomics.Spinlock, uint32],
	atomics.Load[atomics.Tuned, uint32], atomics.Store[atomics.Tuned, uint32],
	lwlock.Config{
		Postgres18: true, PostgresMaster: true, AddByStrategy: true, ThreeStateDequeue: true, SharedByAdd: true,
		QuietRefusal: true, SpinBeforeQueue: 1, WakeOnce: true, SleepOnList: true,
	},
	(*bufstate.Pool).Combine,
}
