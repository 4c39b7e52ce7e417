package model

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/bufstate"
	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/lwlock"
)

// saboteur does its damage once, just before the first access at a site.
type saboteur struct {
	site   probe.Site
	damage func()
}

func (s *saboteur) Step(next probe.Access) {
	if damage := s.damage; damage != nil && next.Site == s.site {
		s.damage = nil
		damage()
	}
}
func (*saboteur) Mark(uint64)               {}
func (*saboteur) Did(probe.Access)          {}
func (*saboteur) Spin(*uint32, uint32) bool { return true }
func (*saboteur) Park(*lock.Semaphore)      {}

func newWorld(strategy string, instrumented bool, c lwlock.Config) (*World, *saboteur) {
	s := new(saboteur)
	w := New(Setup{Strategy: strategy, Instrumented: instrumented, Config: c, Workers: 2, Buffers: 2, Pages: 3, Resident: 1}, func(int) Pacer { return s })
	w.Reset()
	return w, s
}

// everyCall has each call that one worker can finish alone, in both modes.
func everyCall() (calls []Call) {
	for kind := Acquire; kind <= Repin; kind++ {
		for i := 0; i < 4 && kind != Announce && kind != Listen; i++ {
			call := Call{Kind: kind, Mode: i%2 == 0, Target: i / 2}
			if kind >= Visit {
				call.Target = i % 3
			}
			calls = append(calls, call)
		}
	}
	return calls
}

func TestTheInstrumentedCopyLeavesMemoryAsTheTimedCodeDoes(t *testing.T) {
	for _, strategy := range atomics.Names() {
		for _, config := range []lwlock.Config{{}, {ThreeStateDequeue: true, AddByStrategy: true, SharedByAdd: true, QuietRefusal: true}} {
			timed, _ := newWorld(strategy, false, config)
			copied, _ := newWorld(strategy, true, config)
			for _, call := range everyCall() {
				for _, w := range []*World{timed, copied} {
					w.Actors[0].Run([]Call{call})
					if w.CheckAtRest(); w.Violation() != nil {
						t.Fatalf("%s, instrumented %t, %v: %v", strategy, w.Instrumented, call, w.Violation())
					}
				}
				sameBuffer := func(i int) bool { return timed.buffers[i].String() == copied.buffers[i].String() }
				if hashObject(&timed.shared) != hashObject(&copied.shared) || !sameBuffer(0) || !sameBuffer(1) {
					t.Fatalf("%s %v: they differ after %v", strategy, Setup{Config: config}.Flags(), call)
				}
			}
		}
	}
}

func lockOf(w *World) *lock.List { return layout(&w.shared.locks[0].lock) }

func setState(w *World, change func(bufstate.State) bufstate.State) {
	pins, b := w.Actors[1].buffers, &w.buffers[0]
	pins.UnlockHeader(b, change(pins.LockHeader(b)))
}

func wantViolation(t *testing.T, w *World, invariant Invariant, detail string) {
	t.Helper()
	if v := w.Violation(); v == nil || v.Invariant != invariant || !strings.Contains(v.Detail, detail) || v.Statement == "" {
		t.Errorf("got %v, want %s about %q", v, invariant, detail)
	}
}

func TestEveryCheckAtRestCanFail(t *testing.T) {
	for _, c := range []struct {
		invariant Invariant
		detail    string
		damage    func(*World)
	}{
		{"A1", "after additions", func(w *World) { w.shared.sum++ }},
		{"A2", "cleared its bit", func(w *World) { w.shared.bits = 4 }},
		{"L1", "spinlock's counters", func(w *World) { w.shared.spun.first++ }},
		{"L1", "counters of lock 1", func(w *World) { w.shared.locks[1].data.second++ }},
		{"L6", "semaphore of worker 1", func(w *World) { w.Actors[1].node.Semaphore.Post() }},
		{"L6", "lock 0 is not at rest", func(w *World) { lockOf(w).State++ }},
		{"L6", "lock 0 is not at rest", func(w *World) { lockOf(w).Tail = w.Actors[1].node }},
		{"B1", "buffer 0", func(w *World) { w.Actors[1].buffers.Pin(&w.buffers[0]) }},
		{"B4", "unwritten", func(w *World) { setState(w, func(s bufstate.State) bufstate.State { return s &^ bufstate.Dirty }) }},
		{"B4", "changes survive", func(w *World) { w.Actors[0].changes++ }},
	} {
		w, _ := newWorld("tuned", false, lwlock.Config{})
		w.Actors[0].Run([]Call{{Kind: Visit, Mode: lwlock.Exclusive}})
		c.damage(w)
		w.CheckAtRest()
		wantViolation(t, w, c.invariant, c.detail)
	}
}

func TestEveryCheckBetweenStepsCanFail(t *testing.T) {
	list := func(w *World, flag, waiting uint32) *lock.Node {
		n := w.Actors[1].node
		n.Waiting = waiting
		lockOf(w).State |= flag
		lockOf(w).PushTail(n)
		return n
	}
	flag, queued := lock.Postgres10.Layout().HasWaiters, lock.Queued
	for _, c := range []struct {
		invariant Invariant
		detail    string
		call      Kind
		site      probe.Site
		damage    func(*World)
	}{
		{"L1", "beside 0 writers and 1 readers", Acquire, probe.Attempt, func(w *World) { w.shared.locks[0].holders.Add(1) }},
		{"L1", "found its counters", Acquire, probe.Data, func(w *World) { w.shared.locks[0].data.second++ }},
		{"L2", "unused bits", Acquire, probe.Release, func(w *World) { lockOf(w).State |= 1 << 31 }},
		{"L2", "EXCLUSIVE, 1 shared", Publish, probe.ListLock, func(w *World) { lockOf(w).State++ }},
		{"L3", "another worker was inside", Publish, probe.ListLock, func(w *World) { w.watchList(lockOf(w)).inside.Add(1) }},
		{"L3", "broken link", Publish, probe.ListLock, func(w *World) { list(w, flag, queued).Prev = new(lock.Node) }},
		{"L3", "broken link", Publish, probe.ListLock, func(w *World) { list(w, flag, queued); lockOf(w).Tail = nil }},
		{"L3", "a tail and no head", Publish, probe.ListLock, func(w *World) { list(w, flag, queued); lockOf(w).Head = nil }},
		{"L3", "not marked", Publish, probe.ListLock, func(w *World) { list(w, flag, lock.NotWaiting) }},
		{"L4", "lacks HAS_WAITERS", Publish, probe.ListLock, func(w *World) { list(w, 0, queued) }},
		{"L5", "still waiting", Acquire, probe.Release, func(w *World) { atomic.StoreUint32(&w.Actors[0].node.Waiting, queued) }},
		{"A2", "left its bit clear", OwnBit, probe.Data, func(w *World) { w.shared.bits = 1 }},
		{"B2", "locked the header", Header, probe.UnlockHeader, func(w *World) { *(*uint32)(unsafe.Pointer(&w.buffers[0])) += 1 }},
		{"B3", "cleanup lock", Cleanup, probe.LockHeader, func(w *World) { w.storage.frames[0].lookers.Add(1) }},
		{"B3", "with the bytes of page 2", Visit, probe.Pin, func(w *World) { w.storage.frames[0].page = 2 }},
		{"panic", "boom", Acquire, probe.Attempt, func(*World) { panic("boom") }},
	} {
		w, s := newWorld("tuned", true, lwlock.Config{})
		s.site, s.damage = c.site, func() { c.damage(w) }
		w.Actors[0].Run([]Call{{Kind: c.call, Mode: lwlock.Exclusive}})
		wantViolation(t, w, c.invariant, c.detail)
	}
}

func TestAFingerprintFollowsMemoryAndResetRestoresIt(t *testing.T) {
	w, _ := newWorld("hoisted", true, lwlock.Config{})
	seen := []uint64{w.hash()}
	for _, call := range []Call{{Kind: Add}, {Kind: Acquire, Mode: lwlock.Exclusive}, {Kind: Stray, Target: 1}, {Kind: Repin}, {Kind: Visit, Target: 2}} {
		if w.Actors[0].Run([]Call{call}); slices.Contains(seen, w.hash()) {
			t.Errorf("%v left no mark", call)
		}
		seen = append(seen, w.hash())
	}
	if w.Reset(); w.hash() != seen[0] {
		t.Error("Reset left something behind")
	}
}
