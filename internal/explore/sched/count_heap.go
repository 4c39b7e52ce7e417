package sched

import (
	"runtime"
	"unsafe"

	"github.com/atomstress/atomstress/internal/explore/findings"
)

const (
	pageSize = 4096
	// Several objects without pointers share a slot of tinySize.
	tinySize = 16
	// An object with pointers has its type before it, if its size is between these.
	headerAbove, headerUpTo = 512, 32 << 10
)

// span starts as the runtime's mspan does, which heapIsReadable checks.
type span struct {
	_        [6]uintptr
	_, slots uint16
	_        [2]uint16
	_        uint64
	// survivors has a bit for each slot that was in use at the last collection.
	survivors *[1 << 10]uint8
	_         [2]uintptr
	_         [2]uint32
	inUse     uint16
	// class is odd if the objects hold no pointers.
	class    uint8
	_        [3]uint8
	_        uint16
	slotSize uintptr
}

// blockAt reports false for a stack.
func blockAt(address uintptr) (b findings.Block, shareable bool) {
	base, found, index := findObject(address, 0, 0)
	if base == 0 {
		return findings.Block{Address: uint64(address &^ (pageSize - 1)), Size: pageSize, Static: true}, found == nil
	}
	s := (*span)(found)
	b = findings.Block{Address: uint64(base), Size: uint64(s.slotSize), Late: s.survivors[index/8]>>(index%8)&1 == 0}
	switch pointers := s.class&1 == 0; {
	case pointers && b.Size > headerAbove && b.Size <= headerUpTo:
		b.Header = 8
	case !pointers && b.Size == tinySize && b.Late:
		b.Address = uint64(address) // The rest of the slot may be another worker's.
	}
	return b, true
}

// escaped makes an allocation one of the heap's.
var escaped unsafe.Pointer

func heapIsReadable() bool {
	const size = 48
	early := unsafe.Pointer(new([size]byte))
	escaped = early
	if _, found, _ := findObject(uintptr(early), 0, 0); (*span)(found).slotSize != size {
		return false
	}
	runtime.GC()
	escaped = unsafe.Pointer(new([size]byte))
	first, _ := blockAt(uintptr(early))
	second, _ := blockAt(uintptr(escaped))
	runtime.KeepAlive(early)
	return !first.Late && second.Late
}

// startSpans uses up the free slots for small objects, so that the next of each
// size starts a new span. Which objects share a line then depends on the program
// alone, and not on what the process did before.
func startSpans() {
	const largest, mostTries = 1024, 1 << 20
	for _, pointers := range []bool{false, true} {
		for words := 1; words*8 <= largest; words++ {
			for fresh, tries := false, 0; tries < mostTries; tries++ {
				if pointers {
					escaped = unsafe.Pointer(unsafe.SliceData(make([]*byte, words)))
				} else {
					escaped = unsafe.Pointer(unsafe.SliceData(make([]uint64, words)))
				}
				_, found, index := findObject(uintptr(escaped), 0, 0)
				s := (*span)(found)
				if fresh = fresh || s.inUse == 1; fresh && index == uintptr(s.slots)-1 {
					break
				}
			}
		}
	}
}
