package workload

import (
	"math"
	"testing"
	"unsafe"
)

var (
	methods   = map[string]LookupMethod{"binary search": LookupBySearch, "hash": LookupByHash, "index": LookupByIndex}
	sequences = map[string]*LookupIDs{"ascending": AscendingIDs(), "random": RandomIDs(), "missing": MissingIDs()}
)

func TestMurmurKnownValues(t *testing.T) {
	for id, want := range map[uint32]uint32{0: 0, 1: 0x514E28B7, 9999: 0xD20B0FA7} {
		if got := murmur(id); got != want {
			t.Errorf("murmur(%d) = %#x, want %#x", id, got, want)
		}
	}
}

func TestEntryHasThePublishedSize(t *testing.T) {
	if size := unsafe.Sizeof(functionEntry{}); unsafe.Sizeof(uintptr(0)) == 8 && size != 32 {
		t.Errorf("an entry takes %d bytes, want 32", size)
	}
}

func TestMethodsFindTheSameEntry(t *testing.T) {
	table, want := builtins(), map[uint32]*functionEntry{}
	for i := range table.entries {
		want[table.entries[i].ID] = &table.entries[i]
	}
	if len(want) != entryCount {
		t.Fatalf("%d distinct ids, want %d", len(want), entryCount)
	}
	ids := []uint32{1<<16 + table.entries[0].ID, 1 << 31, math.MaxUint32}
	for id := range uint32(2 * idLimit) {
		ids = append(ids, id)
	}
	for name, find := range methods {
		for _, id := range ids {
			if got := find(table, id); got != want[id] {
				t.Fatalf("%s of %d = %v, want %v", name, id, got, want[id])
			}
		}
	}
}

func TestSlotsAreInRobinHoodOrder(t *testing.T) {
	slots := &builtins().slots
	for at := range uint32(slotCount) {
		next := (at + 1) % slotCount
		if slots[at].entry != nil && slots[next].entry != nil && slots[next].distance(next) > slots[at].distance(at)+1 {
			t.Errorf("slot %d should have displaced slot %d", next, at)
		}
	}
}

func TestLookupCheckTellsRightFromWrong(t *testing.T) {
	for order, sequence := range sequences {
		passes := func(find LookupMethod) bool {
			var r LookupRunner
			r.Init(find, sequence)
			r.Run(7)
			r.Run(drawCount)
			_, err := r.Check()
			return err == nil
		}
		for name, find := range methods {
			if !passes(find) {
				t.Errorf("%s failed on %s ids", name, order)
			}
		}
		wrongAboutOneID := func(table *functionTable, id uint32) *functionEntry {
			if id == uint32(sequence.ids[3]) {
				return &table.entries[entryCount-1]
			}
			return LookupByIndex(table, id)
		}
		if passes(wrongAboutOneID) {
			t.Errorf("a wrong entry passed on %s ids", order)
		}
	}
}

func TestCheckHoldsPastFourBillionLookups(t *testing.T) {
	for _, sequence := range []*LookupIDs{AscendingIDs(), RandomIDs(), MissingIDs()} {
		var r LookupRunner
		r.Init(LookupByIndex, sequence)
		lap := len(sequence.ids)
		r.Run(lap)
		laps := uint64(1<<32-1) / uint64(lap)
		r.lookups, r.sum = laps*r.lookups, laps*r.sum
		for range 3 {
			r.Run(lap/2 + 1)
			if _, err := r.Check(); err != nil {
				t.Error(err)
			}
		}
	}
}
