package lwlock

import (
	"math/bits"
	"math/rand/v2"
	"sync/atomic"
	"unsafe"
)

const (
	// One overlapping reader in rwSampleOneIn looks for a sign of writers. Readers
	// spread after as many calm samples as there are slots, so that the cost of
	// spreading and gathering is a small part of the reads that came before.
	rwSampleOneIn = 32

	rwFewestSlots, rwMostSlots = 8, 4096
)

// rwTable counts readers apart. Only the sum of its slots and of the state's
// count has a meaning, so a reader may leave by another slot than it entered by,
// and needs no token. Its length is a power of two, and never changes.
type rwTable struct {
	slots []rwSlot
	_     [rwLine - unsafe.Sizeof([]rwSlot{})]byte
}

// rwSlot holds a count, which wraps, above a bit that says whether it is open.
// An addition to a closed slot counts for nothing, so the reader turns to the
// state and has nothing to take back. Slots are open only under rwSpread.
type rwSlot struct {
	_    [rwLine - 8]byte
	word atomic.Int64
}

const rwOpen, rwSlotReader = 1, 2

// add reports whether the slot was open.
func (s *rwSlot) add(delta int64) bool { return s.word.Add(delta)&rwOpen != 0 }

// rwSlotsFor leaves at least half of the slots free, so that a move soon finds one.
func rwSlotsFor(procs int32) int {
	return min(max(1<<bits.Len32(uint32(2*procs-1)), rwFewestSlots), rwMostSlots)
}

// considerSpreading is called by a reader that has company, and saw s.
func (m *RWMutex) considerSpreading(s uint64) {
	if rand.Uint32()%rwSampleOneIn != 0 || s&rwSpread != 0 {
		return
	}
	contended := m.contendedState()
	if s&rwWritten != 0 {
		m.state.And(^rwWritten)
		contended.calm.Store(0)
	} else if int(contended.calm.Add(1)) >= rwSlotsFor(rwProcs.Load()) {
		contended.calm.Store(0)
		if procs := rwCountProcs(); procs > 1 {
			m.spreadOver(rwSlotsFor(procs))
		}
	}
}

// spreadOver opens at least so many slots, unless a writer is about. It never waits.
func (m *RWMutex) spreadOver(slots int) {
	contended := m.contendedState()
	if !contended.moving.TryLock() {
		return
	}
	defer contended.moving.Unlock()
	t := contended.table.Load()
	if t == nil || len(t.slots) < slots {
		t = m.newTable(slots)
	}
	//bug:spread-under-a-claim if s&rwSpread == 0
	for s := m.state.Load(); s&(rwClaimed|rwQueued|rwSpread) == 0; s = m.state.Load() {
		if m.state.CompareAndSwap(s, s|rwSpread) {
			for i := range t.slots {
				t.slots[i].word.Store(rwOpen)
			}
			contended.table.Store(t)
			m.spread.Store(t)
			return
		}
	}
}

// gather closes the slots, moves their counts to the state, and unlocks contended.moving.
func (m *RWMutex) gather(contended *rwContended) {
	defer contended.moving.Unlock()
	t := m.spread.Swap(nil)
	if t == nil {
		return
	}
	var sum int64
	for i := range t.slots {
		//bug:gather-skips-a-slot before if i == 0 { t.slots[i].word.Swap(0); continue }
		sum += t.slots[i].word.Swap(0) >> 1
	}
	if m.state.Add(uint64(sum)*rwReader-rwSpread)&rwReadersSign != 0 {
		m.misused("lwlock: an earlier RUnlock was of an RWMutex that was not locked for reading")
	}
}
