package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/lwlock"
)

func init() { register(lwlockScenario()) }

// longestWork bounds hold and think, so that an operation fits in a slice.
const longestWork = 10 * time.Millisecond

// Readers alone never touch the wait list, and with no hold or think one worker
// runs while the rest sleep. These defaults keep the list busy.
var (
	lwlockReads    = intParam("reads", "percent of acquisitions that are shared", 50, 0, 100)
	lwlockHold     = workParam("hold", "work while the lock is held", 200*time.Nanosecond, longestWork)
	lwlockThink    = workParam("think", "work between acquisitions", 200*time.Nanosecond, longestWork)
	lwlockLocks    = intParam("locks", "locks among which each acquisition picks one", 1, 1, 1024)
	lwlockSublocks = intParam("sublocks", "parts of each lock, of which a reader takes one and a writer all", 1, 1, 128)
)

func lwlockScenario() Scenario {
	return Scenario{
		Name:      "lwlock",
		Purpose:   "Acquire a reader-writer lock, work, release, think",
		Blind:     "a lost wakeup that later traffic repairs, and an overlap that leaves both counters right",
		Params:    slices.Concat([]Param{lwlockReads.Param, lwlockHold.Param, lwlockThink.Param, lwlockLocks.Param, lwlockSublocks.Param}, lockParams, preemptParams),
		Variants:  slices.Concat(lockVariants(buildLWLockByStrategy, buildLWLockInstrumented), []Variant{nimbleVariant(buildLWLockByStrategy, buildLWLockInstrumented)}, withoutPreemption(peerLocks())),
		Defaults:  slices.Clone(patchVariants),
		Yardstick: lockReference,
	}
}

//strategies:each
//probe:copy
func buildLWLock[S atomics.Strategy](rig *lockRig) Workload {
	bank := newLockBankFor[lwlock.Lock](rig.Env, lwlockTraffic(rig.Env))
	if lwlockSublocks.in(rig.Env) > 1 || preemptEvery.in(rig.Env) > 0 {
		return splitWorkload[S](rig, bank)
	}
	return lwlockWorkload(rig, bank, wholeLocks(bank), func(w *Worker) Batch {
		t, handle := bank.join(w), newLockWorker[S](rig, w)
		loop := func(t *traffic, lock, n int) {
			for g := notNil(bank.locks[lock]); n > 0; n-- {
				if t.reading() {
					handle.Acquire(&g.lock, lwlock.Shared)
					t.read(&g.ledger)
				} else {
					handle.Acquire(&g.lock, lwlock.Exclusive)
					t.write(&g.ledger)
				}
				handle.Release(&g.lock)
				t.think.Do()
			}
		}
		return func(n int) { t.deal(loop, n) }
	})
}

func wholeLocks(bank *lockBank[lwlock.Lock]) (locks []*lwlock.Lock) {
	for _, g := range bank.locks {
		locks = append(locks, &g.lock)
	}
	return locks
}

// lwlockWorkload adds the check and the description of a bank and its LWLocks.
func lwlockWorkload(rig *lockRig, bank *lockBank[lwlock.Lock], locks []*lwlock.Lock, start func(*Worker) Batch) Workload {
	if len(locks) == 1 {
		rig.Names = []probe.Name{probe.One("lock", bank.locks[0])}
	}
	return Workload{
		Start: bank.timingAcquisitions(start),
		Check: func(ops uint64) error {
			for i, l := range locks {
				if err := l.Check(); err != nil {
					return fmt.Errorf("L6: number %d: %w", i, err)
				}
			}
			return bank.check(ops)
		},
		Describe: func() string {
			var lines []string
			for i, l := range locks {
				if len(locks) == 1 || l.Check() != nil {
					lines = append(lines, fmt.Sprintf("lock %d: %v", i, l))
				}
			}
			return strings.Join(lines, "\n")
		},
	}
}
