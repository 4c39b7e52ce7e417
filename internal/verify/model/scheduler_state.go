package model

import (
	"math"

	"github.com/atomstress/atomstress/bufstate"
	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/internal/lock/probe"
)

// fingerprint is equal for two states that have the same future.
//
// Shared memory can be hashed as it lies. A worker's private state is on its
// stack, so what it has seen stands in for that, less what the code is known to
// discard. Forgetting too much would merge states wrongly, and so the tests
// require the same schedule counts from workers that forget nothing.
func (m *scheduler) fingerprint() uint64 {
	hash := m.world.hash()
	for _, t := range m.threads {
		var spinning uint64
		if t.word != nil {
			spinning = 1
		}
		hash = mix(hash, t.history, t.settled, spinning, place(t.next), t.next.Old, t.next.New)
	}
	return hash
}

func place(a probe.Access) uint64 {
	return uint64(uintptr(a.At))<<16 | uint64(a.Site)<<8 | uint64(a.Op)
}

func (t *thread) Mark(state uint64) {
	if !t.scheduler.exact {
		t.history, t.settled = state, state
	}
}

func (t *thread) Did(a probe.Access) {
	t.scheduler.last = a
	layout := &t.scheduler.world.Layout
	learnt := a.Old & used(a.Site, layout)
	switch {
	case a.Op == probe.Plain:
		learnt = t.scheduler.world.readable(a)
	case t.scheduler.exact:
		learnt = a.Old
	case retried(a, layout):
		return
	}
	// A 64-bit word is touched in the middle of its content lock's calls too.
	if t.scheduler.exact || t.scheduler.world.Combined || !outsideLocks(a.Site) {
		t.history = mix(t.history, place(a), learnt)
		return
	}
	// How the lock calls since the last such step went no longer matters.
	t.settled = mix(t.settled, place(a), learnt)
	t.history = t.settled
}

// outsideLocks reports whether a site is in bufstate's own code.
func outsideLocks(site probe.Site) bool {
	return site.Target() == probe.BufferWord || site.Target() == probe.ClockWord || site == probe.Mapping
}

// retried reports whether a is an iteration of a loop that leaves nothing behind but
// the operands of the next access.
func retried(a probe.Access, layout *lock.Layout) bool {
	looked := a.Op == probe.Load || a.Op == probe.FailedCAS
	switch a.Site {
	case probe.CheckVar, probe.SpinForLock, probe.CheckDirty, probe.WaitingFlag, probe.FreeList, probe.ClockFold, probe.DequeueFlag, probe.WakeupCheck,
		probe.Recheck, probe.ClockVisit, probe.Variable:
		return false
	case probe.ListSleep:
		return true
	case probe.ListLock, probe.ListContend:
		return looked || a.Op != probe.Store && uint32(a.Old)&layout.Locked != 0
	case probe.LockHeader, probe.ContentListLock:
		return looked || a.Op != probe.Store && bufstate.State(a.Old)&bufstate.Locked != 0
	}
	return looked
}

// used returns the bits of the value found that the code goes on to use.
func used(site probe.Site, layout *lock.Layout) uint64 {
	switch site {
	case probe.ListUnlock, probe.Wakeup:
		return uint64(lock.Sleepers)
	case probe.ListLock, probe.ListContend, probe.EnqueueFlag, probe.DequeueFlag, probe.DequeueReleaseOK,
		probe.AcquireReleaseOK, probe.WaitVarReleaseOK, probe.MarkDirty,
		probe.UnlockHeader, probe.ContentListLock, probe.ContentListUnlock, probe.ContentFlag, probe.ContentWakeup, probe.ContentUpgrade, probe.CleanupFlag:
		return 0
	case probe.ContentAttempt:
		return lock.BufLockMask
	case probe.ContentRelease:
		return lock.BufLockMask | lock.BufHasWaiters | lock.BufWakeInProgress | uint64(bufstate.PinCountWaiter)
	case probe.Attempt, probe.SpinForLock:
		return uint64(layout.LockMask)
	case probe.CheckVar:
		return uint64(layout.Exclusive)
	case probe.WakeupCheck:
		return uint64(layout.WakeFlag)
	case probe.Pin, probe.Unpin:
		return uint64(bufstate.Valid | bufstate.PinCountWaiter)
	}
	return math.MaxUint64
}
