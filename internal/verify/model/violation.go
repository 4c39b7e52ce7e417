package model

import (
	"fmt"
	"strings"

	"github.com/atomstress/atomstress/bufstate"
)

// Invariant is the short name of something that must always hold.
type Invariant string

var statements = map[Invariant]string{
	"A1":    "a counter equals the sum of all additions to it",
	"A2":    "a worker finds its own bit of a shared word as it last left it",
	"L1":    "an exclusive holder is alone, and shared holders see no writer",
	"L2":    "the state word counts real holders, never a writer beside readers, and sets no unused bit",
	"L3":    "one worker at a time is inside the wait list, and the list is well formed",
	"L4":    "a wait list that is not empty has HAS_WAITERS set",
	"L5":    "a worker that returns from a call is not waiting and is on no list",
	"L6":    "at rest the lock is free and allows wakeups, its list is empty, and only stray posts remain",
	"L7":    "nobody sleeps on a lock with no one left to wake them",
	"L8":    "a lock's variable stays as its exclusive holder set it",
	"B1":    "usage is at most 5, and the refcount is the number of workers that hold a pin",
	"B2":    "nobody changes a buffer's state word while another worker holds its header lock",
	"B3":    "a pinned buffer keeps its page, and a cleanup lock excludes other pin holders",
	"B4":    "a page changed since its last write began is dirty, and no cleanup waiter sleeps as the only pin holder",
	"B5":    "each position of the clock is claimed once in each pass, and batches lose no pass",
	"W1":    "a 64-bit word has no other holder beside an exclusive one, a pin for each holder, and no unused bit",
	"W2":    "a share-exclusive holder is the only one, so no page changes while it is written",
	"W3":    "while a worker holds the header lock of a 64-bit word, others only unpin and move the content lock",
	"W4":    "a 64-bit word has HAS_WAITERS set exactly when its wait list is not empty",
	"panic": "correct use of the protocols never panics",
	"hang":  "workers that are free to run make progress",
}

// Violation is a broken invariant, and the shared state when it was noticed.
type Violation struct {
	Invariant Invariant `json:"invariant"`
	Statement string    `json:"statement"`
	Detail    string    `json:"detail"`
	// State has a line for each lock or buffer of interest.
	State []string `json:"state"`
}

func (v *Violation) String() string {
	return fmt.Sprintf("%s is violated. It requires that %s.\n  %s\n  %s", v.Invariant, v.Statement, v.Detail, strings.Join(v.State, "\n  "))
}

// Report records a violation, unless there is one already, and halts the world.
func (w *World) Report(invariant Invariant, format string, args ...any) {
	w.Halt()
	if w.Violation() != nil {
		return
	}
	v := &Violation{Invariant: invariant, Statement: statements[invariant], Detail: fmt.Sprintf(format, args...)}
	for i := range w.shared.locks {
		if l := &w.shared.locks[i].lock; layout(l).Used || l.Check() != nil {
			v.State = append(v.State, fmt.Sprintf("lock %d: %v", i, l))
		}
	}
	for i := range w.shared.sublocks {
		if l := &w.shared.sublocks[i].lock; l.Check() != nil {
			v.State = append(v.State, fmt.Sprintf("sub-lock %d: %v", i, l))
		}
	}
	if w.pool != nil {
		v.State = append(v.State, strings.Split(w.pool.String(), "\n")...)
	}
	if v.State == nil {
		v.State = []string{"no lock is in use"}
	}
	w.violation.CompareAndSwap(nil, v)
}

// ReportStuck records that no unfinished worker can ever move again.
func (w *World) ReportStuck() {
	var onLock, onPins, spinning []int
	var spunOn Invariant
	for _, a := range w.Actors {
		switch {
		case a.Finished():
		case a.parkedOn == &a.node.Semaphore || a.node.Semaphore.Value() < 0, a.parkedOn == &a.futex || a.futex.Value() < 0:
			onLock = append(onLock, a.id)
		case a.parkedOn == a.signal || a.signal.Value() < 0:
			onPins = append(onPins, a.id)
		default:
			spinning, spunOn = append(spinning, a.id), "L6"
			if a.spunOn.Load() == uint32(bufstate.Locked) {
				spunOn = "B1"
			}
		}
	}
	switch {
	case spinning != nil:
		w.Report(spunOn, "a spin bit is set for ever with no holder; spinning on it: %s", workers(spinning))
	case onLock != nil:
		w.Report("L7", "lost wakeup; asleep with no post pending and nobody left to post: %s", workers(onLock))
	default:
		w.Report("B4", "asleep for a cleanup lock with nobody left to unpin: %s", workers(onPins))
	}
}

func workers(ids []int) string {
	noun := "worker "
	if len(ids) > 1 {
		noun = "workers "
	}
	return noun + strings.ReplaceAll(strings.Trim(fmt.Sprint(ids), "[]"), " ", ", ")
}

// CheckAtRest checks a round whose workers have all finished.
func (w *World) CheckAtRest() {
	var total tally
	for _, a := range w.Actors {
		total.added += a.added
		total.spun += a.spun
		total.splitWrites += a.splitWrites
		total.changes += a.changes
		for i := range total.writes {
			total.writes[i] += a.writes[i]
		}
		if posts, strays := a.node.Semaphore.Value(), int(a.strays.Load()); posts != strays {
			w.Report("L6", "the semaphore of worker %d ends at %d; posts injected into it: %d", a.id, posts, strays)
		}
	}
	if w.shared.sum != total.added {
		w.Report("A1", "the counter is %d after additions of %d", w.shared.sum, total.added)
	}
	if w.shared.bits != 0 {
		w.Report("A2", "every worker has cleared its bit, and the word is %#x", w.shared.bits)
	}
	if w.shared.spun != (pair{total.spun, total.spun}) {
		w.Report("L1", "the spinlock's counters are %v after %d holds", w.shared.spun, total.spun)
	}
	if w.shared.splitData != (pair{total.splitWrites, total.splitWrites}) {
		w.Report("L1", "the split lock's counters are %v after %d writes", w.shared.splitData, total.splitWrites)
	}
	for i := range w.shared.sublocks {
		if w.shared.sublocks[i].lock.Check() != nil {
			w.Report("L6", "every worker has finished, and sub-lock %d is not at rest", i)
		}
	}
	for i, writes := range total.writes {
		g := &w.shared.locks[i]
		if g.data != (pair{writes, writes}) {
			w.Report("L1", "the counters of lock %d are %v after %d writes", i, g.data, writes)
		}
		if g.lock.Check() != nil {
			w.Report("L6", "every worker has finished, and lock %d is not at rest", i)
		}
	}
	if w.pool != nil {
		w.checkPool(total.changes)
		w.checkClock()
	}
}

func (w *World) checkPool(changes uint64) {
	var kept uint64
	for page := range w.storage.disk {
		kept += w.storage.disk[page].Load()
	}
	for i := range w.buffers {
		b := &w.buffers[i]
		state := b.State()
		if state.Pins() != 0 || state&bufstate.Locked != 0 || state.Usage() > bufstate.MaxUsage {
			w.Report("B1", "every worker has finished, and buffer %d is %v", i, state)
		}
		if state&bufstate.TagValid == 0 {
			continue
		}
		unwritten := w.storage.frames[i].version.Load() - w.storage.disk[b.Page()].Load()
		if kept += unwritten; unwritten != 0 && state&bufstate.Dirty == 0 {
			w.Report("B4", "buffer %d has %d unwritten changes and is %v", i, unwritten, state)
		}
	}
	if kept != changes {
		w.Report("B4", "the pages were changed %d times, and %d changes survive", changes, kept)
	}
	if err := w.pool.Check(); err != nil {
		w.Report("L6", "%v", err)
	}
}
