package workload

import (
	"math/rand/v2"
	"slices"
	"sync"
)

// This file finds a built-in function by its id in the three ways that
// were proposed for PostgreSQL: binary search, a hash table and a direct index.

const (
	entryCount = 2765
	idLimit    = 10_000
	// slotCount is the least power of two that the entries fill to 90% at most.
	slotCount = 4096
	// noPosition cannot be zero, which is the position of the first entry.
	noPosition = 0xFFFF
)

// Entry has the layout of PostgreSQL's description of a function, 32 bytes.
// Only the id is read here; the rest spaces the ids out as they were.
type Entry struct {
	ID                 uint32
	Name               *byte
	Arguments          int16
	Strict, ReturnsSet bool
	Function           func()
}

// slot repeats the id, so that a probe need not follow the pointer.
type slot struct {
	id    uint32
	entry *Entry
}

// Table holds the entries, sorted by id, and both structures that lead to them.
type Table struct {
	entries   [entryCount]Entry
	slots     [slotCount]slot
	positions [idLimit]uint16
}

// LookupMethod returns the entry that has an id, or nil.
type LookupMethod func(t *Table, id uint32) *Entry

// builtins is the same in every process, so that results can be compared.
var builtins = sync.OnceValue(func() *Table {
	ids := rand.New(rand.NewPCG(entryCount, idLimit)).Perm(idLimit - 1)[:entryCount]
	slices.Sort(ids)
	t := new(Table)
	for id := range t.positions {
		t.positions[id] = noPosition
	}
	for position, id := range ids {
		entry := &t.entries[position]
		entry.ID = uint32(id + 1) // zero is not a valid id
		t.positions[entry.ID] = uint16(position)
		t.insert(slot{entry.ID, entry})
	}
	return t
})

// insert follows Robin Hood's rule: whoever is further from home keeps the slot.
func (t *Table) insert(moving slot) {
	for at := murmur(moving.id) % slotCount; moving.entry != nil; at = (at + 1) % slotCount {
		if resident := t.slots[at]; resident.entry == nil || resident.distance(at) < moving.distance(at) {
			t.slots[at], moving = moving, resident
		}
	}
}

func (s slot) distance(at uint32) uint32 { return (at - murmur(s.id)) % slotCount }

// murmur is the finaliser of MurmurHash3.
func murmur(h uint32) uint32 {
	h ^= h >> 16
	h *= 0x85EBCA6B
	h ^= h >> 13
	h *= 0xC2B2AE35
	return h ^ h>>16
}

// BinarySearch is the [Method] that PostgreSQL 10 used. Unlike the standard
// library's search, it stops at the first match.
func BinarySearch(t *Table, id uint32) *Entry {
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

// Hash is the [Method] that was first proposed.
func Hash(t *Table, id uint32) *Entry {
	for at := murmur(id); ; at++ {
		if s := &t.slots[at%slotCount]; s.entry == nil || s.id == id {
			return s.entry
		}
	}
}

// Index is the [Method] that was adopted.
func Index(t *Table, id uint32) *Entry {
	if id >= idLimit || t.positions[id] == noPosition {
		return nil
	}
	return &t.entries[t.positions[id]]
}
