package main

import (
	"fmt"
	"strings"
)

// bug is an edit of a function that a probe.Mutation switches on.
type bug struct{ mutation, in, old, new string }

// The first two mutations are faults of the atomic operations, so the probe has them.
var bugs = []bug{
	{"WriterIgnoresReaders", "lwlock.Acquire", "mode.bits(&w.layout)", "mode.bits(&w.layout); conflicts &= w.layout.Exclusive"},
	{"NoSecondAttempt", "lwlock.await", "w.ConditionalAcquire(l, mode) {\n\t\t\tw.dequeueSelf", "false {\nw.dequeueSelf"},
	{"NoHasWaiters", "lwlock.enqueue", "flags := w.layout.HasWaiters", "flags := uint32(0)"},
	{"NoReleaseOKAfterSleep", "lwlock.await", "w.allowWakeups(l)", ""},
	{"NoReleaseOKWhenTaken", "lwlock.dequeueSelf", "w.allowWakeups(l)", ""},
	{"NoSleepWhenTaken", "lwlock.dequeueSelf", "w.repost(w.sleep())", ""},
	{"WakeupClearsHasWaiters", "lwlock.wakeup", "taken.First == nil", "true"},
	{"ListUnlockNotAtomic", "proc.UnlockList", "atomics.And[S](word, ", "atomics.Store[S](word, atomic.LoadUint32(word)&"},
	{"UnpinBySubtraction", "bufstate.Unpin", "w.update(b, change{add: minusOne})", "State(proc.Add[S](w.self, b.word(), uint32(minusOne)))"},
	{"SignalAtZero", "bufstate.signalWaiter", "state.Pins() != 1", "state.Pins() != 0"},
	{"WriterSharesSublocks", "lwlock.AcquireSplit", "w.Acquire(l, Exclusive)", "w.Acquire(l, l == s.all[0])"},
	{"WakeupLeavesSleepers", "lwlock.wakeup", "proc.PassList[S](&w.self, l.word(), old)", ""},
	{"FoldByStore", "bufstate.foldHand", "seen := atomics.CompareExchange[S](&p.hand, hand, hand%n)", "seen := hand; atomics.Store[S](&p.hand, hand%n)"},
	{"HeaderUnlockStores", "bufstate.unlockWide", "w.subtract(b, uint64(Locked))", "atomics.Store[S, uint64](b.wide(), w.header+edit)"},
	{"PinIgnoresHeader", "bufstate.updateWide", "State(old)&Locked != 0", "false"},
	{"AttemptIgnoresShareExclusive", "bufstate.attempt", "modes[mode].conflicts", "modes[mode].conflicts&^bufword.ShareExclusive"},
	{"UpgradeIgnoresShareExclusive", "bufstate.Upgrade", "old&bufword.ShareExclusive == 0", "old&bufword.Exclusive == 0"},
	{"WakeStaysInProgress", "bufstate.await", "atomics.And[S, uint64](b.wide(), ^bufword.WakeInProgress)", ""},
	{"UnlockAndUnpinWakesNobody", "bufstate.UnlockAndUnpin", "needsWakeup(word, mode)", "false"},
	{"UnlockAndUnpinSignalsNobody", "bufstate.UnlockAndUnpin", "State(word)&PinCountWaiter != 0", "false"},
	{"CleanupWithoutRecount", "bufstate.LockForCleanup", "if w.combined {", "if false {"},
	{"ReleaseBeforeExchange", "lwlock.ReleaseClearVar", "w.exchangeVar(l, variable, value)", "w.Release(l); atomics.Exchange[S, uint64](variable, value); return"},
	{"ExchangeAfterWaking", "lwlock.UpdateVar", "w.exchangeVar(l, variable, value)\n\t\tproc.LockList[S](&w.self, l.word())",
		"proc.LockList[S](&w.self, l.word()); w.wakeWatchers(l); w.exchangeVar(l, variable, value); return"},

	{"GroupEndsUncounted", "pgbench.leadGroup", "p.end(int(link - 1))", "p.end(int(link - 1)); p.ended--"},
	{"CountSavedAfterRelease", "pgbench.reuseOrTakeSnapshot", "c.locks.Release(&p.lock.Lock)",
		"c.locks.Release(&p.lock.Lock); " + touch("Data", "p") + "; c.snapshot.ended = p.ended"},
	{"LockDroppedBeforeCopy", "pgbench.insertRecord", "c.locks.SpinUnlock(&log.positionLock)",
		"c.locks.SpinUnlock(&log.positionLock); c.locks.Release(&slot.lock); c.locks.Acquire(&slot.lock, lwlock.Exclusive)"},
	{"AdvanceByStore", "pgbench.awaitInserted", "atomics.CompareExchange[S, uint64](inserted, old, safe)", "old; atomics.Store[S, uint64](inserted, safe)"},
	{"FlushedBeforeWritten", "pgbench.publishFlush", "atomics.Store[S, uint64](&log.written, position)",
		"atomics.Store[S, uint64](&log.flushed, position); atomics.Store[S, uint64](&log.written, position)"},
}

// plant has d begin by turning to an edited copy of its body, if b is switched on.
func (b bug) plant(d *declaration, plainBody string) error {
	if n := strings.Count(plainBody, b.old); n != 1 {
		return fmt.Errorf("bugs.go: %s edits %q, which occurs %d times in %s", b.mutation, b.old, n, b.in)
	}
	edited := strings.TrimSuffix(strings.Replace(plainBody, b.old, b.new, 1), "}")
	if d.void {
		edited += "return\n"
	}
	d.text = fmt.Sprintf("%s\nif $.Mutation == probe.%s %s}%s", d.text[:d.body+1], b.mutation, edited, d.text[d.body+1:])
	return nil
}
