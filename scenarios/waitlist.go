package scenarios

import (
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/lwlock"
)

var (
	waitlistHold  = workParam("hold", "work while the bit is held", 20*time.Nanosecond, longestWork)
	waitlistThink = workParam("think", "work between operations", 100*time.Nanosecond, longestWork)
)

func init() {
	register(Scenario{
		Name:      "waitlist",
		Purpose:   "Take and drop a lock's wait-list bit while shared holders move the same word",
		Blind:     "an overlap that leaves both counters right; nobody queues, so the list itself stays empty",
		Params:    append([]Param{waitlistHold.Param, waitlistThink.Param, lockAdd.Param, lockList.Param}, preemptParams...),
		Variants:  lockVariants(buildWaitlistByStrategy, buildWaitlistInstrumented),
		Defaults:  patchVariants,
		Yardstick: lockReference,
	})
}

// buildWaitlist counts as one operation what a trip through the queue does to
// the word: an acquisition, the bit taken and dropped, and a release. The bit is
// taken by the lock's own code.
//
//strategies:each
//probe:copy
func buildWaitlist[S atomics.Strategy](rig *lockRig) Workload {
	bank := newLockBankFor[lwlock.Lock](rig.Env, traffic{locks: 1, hold: int(waitlistHold.in(rig.Env)), think: waitlistThink.in(rig.Env)})
	g := bank.locks[0]
	l, ledger := &g.lock, &g.ledger
	word := (*uint32)(unsafe.Pointer(l)) // lwlock asserts that its word comes first
	return lwlockWorkload(rig, bank, wholeLocks(bank), func(w *Worker) Batch {
		t, handle := bank.join(w), newLockWorker[S](rig, w)
		self, preempter := lock.SelfOf[S](handle), newPreempter(rig.Env, w)
		preempts := preempter.every > 0
		return func(n int) {
			for range n {
				handle.Acquire(l, lwlock.Shared)
				lock.LockList[S](self, word)
				t.write(ledger)
				if preempts {
					preempter.hold()
				}
				lock.UnlockList[S](self, word)
				handle.Release(l)
				t.think.Do()
			}
		}
	})
}
