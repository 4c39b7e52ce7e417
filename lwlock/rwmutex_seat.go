package lwlock

import (
	"math/rand/v2"
	"sync/atomic"
	"unsafe"
)

// A reader whose seat has been taken moves at one call in rwMoveOneIn, so that
// goroutines which read once or twice seldom write to the seating.
const rwMoveOneIn = 32

// rwSeating gives the goroutines that are running different slots, the same in
// every lock. Go does not say which processor a goroutine is on, so each is known
// by its stack. One that finds its seat taken takes another at random, and so on
// until all that are running have their own. From then on this is only read.
// It affects nothing but speed.
var rwSeating struct {
	_      [rwLine]byte
	seatOf [1 << 16]atomic.Uint32
	sitter [rwMostSlots]atomic.Uint32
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

// ownSlot returns nil if the seat has been taken.
//
//probe:replaced
func (t *rwTable) ownSlot(stack uint32) *rwSlot {
	seat := rwSeating.seatOf[uint16(stack)].Load() & uint32(len(t.slots)-1)
	if rwSeating.sitter[seat%rwMostSlots].Load() != stack {
		return nil
	}
	return &t.slots[seat]
}

// otherSlot shares the old seat, or now and then takes a new one.
//
//probe:replaced
func (t *rwTable) otherSlot(stack uint32) *rwSlot {
	seatOf, mask := &rwSeating.seatOf[uint16(stack)], uint32(len(t.slots)-1)
	seat := seatOf.Load() & mask
	if dice := rand.Uint32(); dice%rwMoveOneIn == 0 {
		seat = dice / rwMoveOneIn & mask
		seatOf.Store(seat)
		rwSeating.sitter[seat].Store(stack)
	}
	return &t.slots[seat]
}
