package model

import (
	"sync/atomic"
	"unsafe"

	"github.com/atomstress/atomstress/bufstate"
	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/internal/lock/probe"
)

// observer is an actor as its probe sees it. It checks the invariants that hold
// in the middle of a call.
type observer Actor

// watch is where a worker is in the protocol.
type watch struct {
	lists  map[*lock.List]*listWatch
	inList *listWatch
	// header is the word as the worker's last LockHeader left it.
	header bufstate.State
	// parkedOn is set while the pacer holds the worker back from a take.
	parkedOn                   *lock.Semaphore
	spunOn                     atomic.Uint32
	spins, progress, completed atomic.Uint64
}

// listWatch counts the workers that believe they hold one wait-list bit.
type listWatch struct {
	lock   *lock.List
	inside atomic.Int32
}

func (o *observer) Before(next probe.Access) {
	a, site, at := (*Actor)(o), next.Site, next.At
	a.pacer.Step(next)
	a.obeyHalt()
	switch {
	case a.inList != nil && (site == probe.ListUnlock || site == probe.Wakeup):
		a.checkList(a.inList.lock)
		a.inList.inside.Add(-1)
		a.inList = nil
	case site == probe.UnlockHeader && a.world.Combined:
		a.checkHeader(at, a.header, bufstate.State(atomic.LoadUint64((*uint64)(at))))
	case site == probe.UnlockHeader:
		a.checkHeader(at, a.header, bufstate.State(atomic.LoadUint32((*uint32)(at))))
	}
}

func (o *observer) After(access probe.Access) {
	a := (*Actor)(o)
	if changes(a.recent[(a.events-1)%len(a.recent)].access, access) {
		a.progress.Add(1)
	}
	a.remember(event{access: access})
	a.pacer.Did(access)
	switch access.Site.Target() {
	case probe.LockWord:
		a.checkLockWord(access.At, uint32(access.New))
	case probe.ClockWord:
		if access.Site == probe.ClockHand && access.Op != probe.FailedCAS {
			a.claims.add(access.Old, access.New, a.world.Buffers)
		}
	case probe.BufferWord:
		a.checkBufferWord(access.At, bufstate.State(access.New), 0)
		if access.Site == probe.LockHeader || access.Site == probe.CleanupFlag {
			a.header = bufstate.State(access.New)
		}
		if a.world.Combined {
			a.checkWideAccess(access)
		}
	}
}

// changes reports whether an access is progress. Storing back what was just
// loaded is not, or a spinner whose fetch-or is broken would never look stuck.
func changes(previous, access probe.Access) bool {
	if access.Op == probe.Store {
		return previous.Op != probe.Load || previous.At != access.At || previous.Old != access.New
	}
	return access.Op == probe.Post || access.Old != access.New
}

func (o *observer) EnterList(l *lock.List) {
	a := (*Actor)(o)
	if a.inList = a.lists[l]; a.inList == nil {
		a.inList = a.world.watchList(l)
		a.lists[l] = a.inList
	}
	if a.inList.inside.Add(1) != 1 {
		a.fail("L3", "entered the wait list of %s while another worker was inside", a.world.name(unsafe.Pointer(l)))
	}
	if l.Head != nil && atomic.LoadUint32(&l.State)&a.world.Layout.HasWaiters == 0 {
		a.fail("L4", "found a wait list in %s that is not empty and lacks HAS_WAITERS", a.world.name(unsafe.Pointer(l)))
	}
	a.checkList(l)
}

func (o *observer) Spin(word *uint32, busy uint32) bool {
	o.spunOn.Store(busy)
	o.spins.Add(1)
	return o.pacer.Spin(word, busy)
}

func (o *observer) Park(_ probe.Site, s *lock.Semaphore) {
	o.parkedOn = s
	o.pacer.Park(s)
	o.parkedOn = nil
	(*Actor)(o).obeyHalt()
}

func (w *World) watchList(l *lock.List) *listWatch {
	w.listsMu.Lock()
	defer w.listsMu.Unlock()
	for _, list := range w.lists {
		if list.lock == l {
			return list
		}
	}
	w.lists = append(w.lists, &listWatch{lock: l})
	return w.lists[len(w.lists)-1]
}

func (a *Actor) checkList(l *lock.List) {
	if l.Head == nil && l.Tail != nil {
		a.fail("L3", "found that the list of %s has a tail and no head", a.world.name(unsafe.Pointer(l)))
	}
	var last *lock.Node
	count, pastFree := 0, false
	for n := range l.Nodes(a.world.Workers + 1) {
		var fault string
		switch count++; {
		case count > a.world.Workers:
			fault = "appears twice"
		case n.Prev != last || n.Next == nil && l.Tail != n:
			fault = "has a broken link"
		case atomic.LoadUint32(&n.Waiting) != lock.Queued:
			fault = "is not marked as waiting"
		case n.Want == lock.WantFree && pastFree:
			fault = "waits until free behind a worker that wants the lock"
		default:
			last, pastFree = n, n.Want != lock.WantFree
			continue
		}
		a.fail("L3", "found that worker %d, on the list of %s, %s", n.ID, a.world.name(unsafe.Pointer(l)), fault)
	}
}

func (a *Actor) checkLockWord(at unsafe.Pointer, state uint32) {
	layout := &a.world.Layout
	readers := layout.Shared(state)
	// A reader that attempts by addition is counted until it has undone it.
	mixed := readers > 0 && state&layout.Exclusive != 0 && !a.world.Config.SharedByAdd
	if mixed || readers > a.world.Workers || state&layout.Unused() != 0 {
		a.fail("L2", "saw %s as %s", a.world.name(at), layout.Describe(state))
	}
}

func (a *Actor) checkBufferWord(at unsafe.Pointer, state bufstate.State, ownPins int) {
	if state.Usage() > bufstate.MaxUsage || state.Pins() > a.world.Workers || state.Pins() < ownPins {
		a.fail("B1", "saw %s as %v", a.world.name(at), state)
	}
}
