package lwlock

import (
	"math/rand/v2"
	"sync/atomic"
	"unsafe"
)

// A reader whose slot has been taken moves at one call in rwMoveOneIn, so that
// goroutines which read once or twice seldom write to the assignments.
const rwMoveOneIn = 32

// rwAssignments gives the goroutines that are running different slots, the same in
// every lock. Go does not say which processor a goroutine is on, so each is known
// by its stack. One that finds its slot taken takes another at random, and so on
// until all that are running have their own. From then on this is only read.
// It affects nothing but speed. Two stacks a multiple of 128 MiB apart compete for one entry.
var rwAssignments struct {
	_      [rwLine]byte
	slotOf [1 << 16]atomic.Uint32
	owner  [rwMostSlots]atomic.Uint32
	_      [rwLine]byte
}

// rwStack numbers the 2 KiB of stack that the caller is on. No two goroutines share those.
//
//probe:replaced
func rwStack() uint32 {
	var here byte
	return uint32(uintptr(unsafe.Pointer(&here)) >> 11)
}

//probe:replaced
func (t *rwTable) slot(stack uint32) *rwSlot {
	if slot := t.ownSlot(stack); slot != nil {
		return slot
	}
	return t.otherSlot(stack)
}

// ownSlot returns nil if the slot has been taken.
//
//probe:replaced
func (t *rwTable) ownSlot(stack uint32) *rwSlot {
	index := rwAssignments.slotOf[uint16(stack)].Load() & uint32(len(t.slots)-1)
	if rwAssignments.owner[index%rwMostSlots].Load() != stack {
		return nil
	}
	return &t.slots[index]
}

// otherSlot shares the old slot, or now and then takes a new one.
//
//probe:replaced
func (t *rwTable) otherSlot(stack uint32) *rwSlot {
	slotOf, mask := &rwAssignments.slotOf[uint16(stack)], uint32(len(t.slots)-1)
	index := slotOf.Load() & mask
	if dice := rand.Uint32(); dice%rwMoveOneIn == 0 {
		index = dice / rwMoveOneIn & mask
		slotOf.Store(index)
		rwAssignments.owner[index].Store(stack)
	}
	return &t.slots[index]
}
