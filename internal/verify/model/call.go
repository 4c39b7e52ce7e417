package model

import (
	"fmt"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/lwlock"
)

// Call is one use of a protocol, from holding nothing to holding nothing.
type Call struct {
	Kind Kind
	Mode lwlock.Mode
	// Target is a lock, a page or a worker, according to the kind.
	Target int
	// Direct pins the buffer numbered Target, without the map. It is for worlds
	// whose pages are all resident.
	Direct bool
	// Together gives up a content lock and its pin in one call.
	Together bool
}

// Kind is a kind of call.
type Kind uint8

const (
	// These target a lock.
	Acquire Kind = iota
	Conditional
	OrWait
	WaitVar
	Publish
	// Nested holds both locks, and releases the target first.
	Nested
	// These have no target. Split holds a lock that is made of two.
	Split
	Spinlock
	OwnBit
	Add
	// These target a worker. Announce updates the first lock's variable and keeps
	// the lock until its Listen has seen that, so only the update can wake it.
	Stray
	StraySignal
	Announce
	Listen
	// These target a page.
	Visit
	Hint
	// Upgrade reads, and sets a hint if it can without waiting.
	Upgrade
	WriteOut
	Cleanup
	TryCleanup
	Header
	Repin
)

func (c Call) String() string {
	format := [...]string{
		Acquire:     "acquire lock %[1]d %[2]v",
		Conditional: "conditionally acquire lock %[1]d %[2]v",
		OrWait:      "acquire lock %[1]d %[2]v or wait",
		WaitVar:     "wait for the variable of lock %[1]d",
		Publish:     "update and clear the variable of lock %[1]d",
		Nested:      "hold both locks %[2]v",
		Split:       "acquire the split lock %[2]v",
		Spinlock:    "hold the spinlock%.0[2]s",
		OwnBit:      "set and clear its own bit%.0[2]s",
		Add:         "add to the counter%.0[2]s",
		Stray:       "post to worker %[1]d for no reason",
		StraySignal: "signal worker %[1]d for no reason",
		Announce:    "update a variable and wait for worker %[1]d",
		Listen:      "wait for a variable and tell worker %[1]d",
		Visit:       "visit page %[1]d %[2]v",
		Hint:        "set a hint on page %[1]d",
		Upgrade:     "read page %[1]d and try a hint",
		WriteOut:    "write out page %[1]d",
		Cleanup:     "take the cleanup lock of page %[1]d",
		TryCleanup:  "try the cleanup lock of page %[1]d",
		Header:      "lock the header of page %[1]d",
		Repin:       "pin page %[1]d twice",
	}[c.Kind]
	if c.Together {
		format += ", unlocking and unpinning at once"
	}
	return fmt.Sprintf(format, c.Target, c.Mode)
}

func (a *Actor) perform(call Call) {
	switch {
	case call.Kind <= Nested:
		a.useLock(call, &a.world.shared.locks[call.Target])
	case call.Kind == Split:
		a.useSplit(call.Mode)
	case call.Kind <= Add:
		a.useWord(call.Kind)
	case call.Kind <= Listen:
		a.useWorker(call.Kind, a.world.Actors[call.Target])
	default:
		a.usePage(call)
	}
	a.returned()
	if !a.world.Instrumented {
		a.pacer.Step(probe.Access{})
	}
}

// linger lets others move while the worker holds something.
func (a *Actor) linger(at unsafe.Pointer) {
	if a.world.Instrumented {
		a.Probe.Touch(probe.Data, at)
	} else {
		a.pacer.Step(probe.Access{})
	}
}

func (a *Actor) returned() {
	if atomic.LoadUint32(&a.node.Waiting) != lock.NotWaiting || a.node.Prev != nil || a.node.Next != nil {
		a.fail("L5", "returned from a call while still waiting")
	}
}

func (a *Actor) useLock(call Call, g *guarded) {
	switch call.Kind {
	case Acquire:
		a.acquire(g, call.Mode)
	case Conditional:
		if !a.locks.ConditionalAcquire(&g.lock, call.Mode) {
			return
		}
	case OrWait:
		if !a.locks.AcquireOrWait(&g.lock, call.Mode) {
			return
		}
	case WaitVar:
		if value, free := a.locks.WaitForVar(&g.lock, &g.variable, 0); free != (value == 0) {
			a.fail("L1", "was told that the variable is %d and the lock's freedom is %t", value, free)
		}
		return
	case Publish:
		a.acquire(g, lwlock.Exclusive)
		a.mark(acquired)
		a.locks.UpdateVar(&g.lock, &g.variable, uint64(a.id)+1)
		a.hold(call.Target, lwlock.Exclusive)
		if found := g.variable; found != uint64(a.id)+1 {
			a.fail("L8", "set the variable of lock %d to %d, and found it at %d", call.Target, a.id+1, found)
		}
		a.locks.ReleaseClearVar(&g.lock, &g.variable, 0)
		return
	case Nested:
		for i := range Locks {
			a.acquire(&a.world.shared.locks[i], call.Mode)
			a.hold(i, call.Mode)
		}
		a.locks.Release(&g.lock)
		a.locks.ReleaseAll()
		return
	}
	a.hold(call.Target, call.Mode)
	a.locks.Release(&g.lock)
}

func (a *Actor) useSplit(mode lwlock.Mode) {
	a.locks.AcquireSplit(&a.split, mode)
	a.mark(acquired)
	if mode == lwlock.Exclusive {
		a.splitWrites++
	}
	a.work(&a.world.shared.splitData, mode)
	a.locks.ReleaseSplit(&a.split, mode)
}

func (a *Actor) acquire(g *guarded, mode lwlock.Mode) {
	if !a.world.Instrumented || mode == lwlock.Shared || !a.world.TimesWaits {
		a.locks.Acquire(&g.lock, mode)
		return
	}
	start, grants := time.Now(), g.sharedGrants.Load()
	a.locks.Acquire(&g.lock, mode)
	a.Starvation = a.Starvation.Worst(Starvation{time.Since(start), g.sharedGrants.Load() - grants})
}

// hold is the critical section of a lock.
func (a *Actor) hold(lock int, mode lwlock.Mode) {
	const writer = 1 << 32
	g := &a.world.shared.locks[lock]
	a.returned()
	a.mark(holding + lock)
	a.checkLockWord(unsafe.Pointer(g), atomic.LoadUint32(&layout(&g.lock).State))
	weight := int64(1)
	if mode == lwlock.Exclusive {
		weight = writer
		a.writes[lock]++
	}
	if a.world.Instrumented {
		if others := g.holders.Add(weight) - weight; others >= writer || others > 0 && mode == lwlock.Exclusive {
			a.fail("L1", "holds lock %d %v beside %d writers and %d readers", lock, mode, others/writer, others%writer)
		}
		if mode == lwlock.Shared && a.world.TimesWaits {
			g.sharedGrants.Add(1)
		}
	}
	a.work(&g.data, mode)
	if a.world.Instrumented {
		g.holders.Add(-weight)
	}
}

// work uses guarded data with plain accesses, which only the lock orders.
func (a *Actor) work(data *pair, mode lwlock.Mode) {
	if mode == lwlock.Exclusive {
		data.first++
	}
	first := data.first
	a.linger(unsafe.Pointer(data))
	if mode == lwlock.Exclusive {
		data.second++
	}
	if second := data.second; first != second {
		a.fail("L1", "holds %s %v and found its counters at %d and %d", a.world.name(unsafe.Pointer(data)), mode, first, second)
	}
}

func (a *Actor) useWord(kind Kind) {
	s := &a.world.shared
	switch {
	case kind == Spinlock:
		a.locks.SpinLock(&s.spinlock)
		a.spun++
		a.work(&s.spun, lwlock.Exclusive)
		a.locks.SpinUnlock(&s.spinlock)
	case kind == OwnBit && a.id < 32:
		bit := uint32(1) << a.id
		if old := a.words.fetchOr(&s.bits, bit); old&bit != 0 {
			a.fail("A2", "left its bit clear and found the word at %#x", old)
		}
		if !a.words.testAndSet(&s.bits, uint(a.id)) {
			a.fail("A2", "left its bit set and found it clear")
		}
		a.words.and(&s.bits, ^bit)
	default:
		a.added += uint32(a.id) + 1
		a.words.add(&s.sum, uint32(a.id)+1)
	}
}

func (a *Actor) useWorker(kind Kind, other *Actor) {
	g := &a.world.shared.locks[0]
	switch kind {
	case Stray:
		other.strays.Add(1)
		a.words.post(probe.Wake, &other.node.Semaphore)
	case StraySignal:
		a.words.post(probe.CleanupSignal, other.signal)
	case Announce:
		a.locks.Acquire(&g.lock, lwlock.Exclusive)
		a.locks.UpdateVar(&g.lock, &g.variable, 1)
		a.locks.Park()
		a.locks.ReleaseClearVar(&g.lock, &g.variable, 0)
	case Listen:
		a.locks.WaitForVar(&g.lock, &g.variable, 0)
		a.words.post(probe.Wake, &other.node.Semaphore)
	}
}
