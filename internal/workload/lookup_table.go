package workload

import (
	"math/rand/v2"
	"slices"
	"sync"
)

const (
	entryCount = 2765
	idLimit    = 10_000
	// slotCount is the least power of two that the entries fill to 90% at most.
	slotCount = 4096
	// noPosition cannot be zero, which is the position of the first entry.
	noPosition = 0xFFFF
)

// functionEntry has the layout of PostgreSQL's description of a function, 32 bytes.
// Only the id is read here; the rest spaces the ids out as they were.
type functionEntry struct {
	ID                 uint32
	Name               *byte
	Arguments          int16
	Strict, ReturnsSet bool
	Function           func()
}

// hashSlot repeats the id, so that a probe need not follow the pointer.
type hashSlot struct {
	id    uint32
	entry *functionEntry
}

// functionTable holds the entries, sorted by id, and both structures that lead to them.
type functionTable struct {
	entries   [entryCount]functionEntry
	slots     [slotCount]hashSlot
	positions [idLimit]uint16
}

// LookupMethod returns the built-in function that has an id, or nil. There are the three
// that were proposed for PostgreSQL.
type LookupMethod func(t *functionTable, id uint32) *functionEntry

// builtins is the same in every process, so that results can be compared.
var builtins = sync.OnceValue(func() *functionTable {
	ids := rand.New(rand.NewPCG(entryCount, idLimit)).Perm(idLimit - 1)[:entryCount]
	slices.Sort(ids)
	t := new(functionTable)
	for id := range t.positions {
		t.positions[id] = noPosition
	}
	for position, id := range ids {
		entry := &t.entries[position]
		entry.ID = uint32(id + 1) // zero is not a valid id
		t.positions[entry.ID] = uint16(position)
		t.insert(hashSlot{entry.ID, entry})
	}
	return t
})

// insert follows Robin Hood's rule: whoever is further from home keeps the slot.
func (t *functionTable) insert(moving hashSlot) {
	for at := murmur(moving.id) % slotCount; moving.entry != nil; at = (at + 1) % slotCount {
		if resident := t.slots[at]; resident.entry == nil || resident.distance(at) < moving.distance(at) {
			t.slots[at], moving = moving, resident
		}
	}
}

func (s hashSlot) distance(at uint32) uint32 { return (at - murmur(s.id)) % slotCount }

// murmur is the finaliser of MurmurHash3.
func murmur(h uint32) uint32 {
	h ^= h >> 16
	h *= 0x85EBCA6B
	h ^= h >> 13
	h *= 0xC2B2AE35
	return h ^ h>>16
}

// LookupBySearch is the [LookupMethod] that PostgreSQL 10 used. Unlike the standard
// library's search, it stops at the first match.
func LookupBySearch(t *functionTable, id uint32) *functionEntry {
	for low, high := 0, entryCount-1; low <= high; {
		middle := (low + high) >> 1
		switch entry := &t.entries[middle]; {
		case id == entry.ID:
			return entry
		case id > entry.ID:
			low = middle + 1
		default:
			high = middle - 1
		}
	}
	return nil
}

// LookupByHash is the [LookupMethod] that was first proposed.
func LookupByHash(t *functionTable, id uint32) *functionEntry {
	for at := murmur(id); ; at++ {
		if s := &t.slots[at%slotCount]; s.entry == nil || s.id == id {
			return s.entry
		}
	}
}

// LookupByIndex is the [LookupMethod] that was adopted.
func LookupByIndex(t *functionTable, id uint32) *functionEntry {
	if id >= idLimit || t.positions[id] == noPosition {
		return nil
	}
	return &t.entries[t.positions[id]]
}
