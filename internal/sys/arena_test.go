package sys

import (
	"slices"
	"testing"
	"unsafe"
)

func TestBlocksAreZeroApartAndRepeatable(t *testing.T) {
	placed := 0
	a, err := NewArena(4096, func([]byte) { placed++ })
	if err != nil {
		t.Fatal(err)
	}
	a.Skip(3)
	sizes := []int{0, 1, 128, 129, 3000, 1 << 20, 7}
	layout := func(tenant int) (starts []uintptr) {
		a.Admit(tenant)
		for _, size := range sizes {
			p := a.Alloc(size)
			block := unsafe.Slice((*byte)(p), size)
			if uintptr(p)%LineSize != 0 || slices.ContainsFunc(block, func(b byte) bool { return b != 0 }) {
				t.Fatalf("block of %d at %p is misaligned, dirty or overlaps another", size, p)
			}
			for i := range block {
				block[i] = 0xff
			}
			starts = append(starts, uintptr(p))
		}
		return starts
	}
	first := layout(0)
	if again := layout(1); !slices.Equal(first, again) {
		t.Errorf("the same calls gave %x, then %x", first, again)
	}
	if start := uintptr(unsafe.Pointer(&a.First()[3*LineSize])); first[0] != start {
		t.Errorf("the first block is at %x, want %x", first[0], start)
	}
	if placed != len(a.chunks) || placed < 2 {
		t.Errorf("placed %d of %d chunks", placed, len(a.chunks))
	}
}

func TestTenantsFindTheirBlocksAsTheyLeftThem(t *testing.T) {
	a, err := NewArena(4096, func([]byte) {})
	if err != nil {
		t.Fatal(err)
	}
	var counters [3][]*int
	for turn := range 12 {
		tenant := turn % len(counters)
		a.Admit(tenant)
		counters[tenant] = append(counters[tenant], (*int)(a.Alloc(1000*(tenant+1))))
		for age, counter := range slices.Backward(counters[tenant]) {
			if want := (len(counters[tenant]) - 1 - age) * (tenant + 1); *counter != want {
				t.Fatalf("turn %d: block %d of tenant %d holds %d, want %d", turn, age, tenant, *counter, want)
			}
			*counter += tenant + 1
		}
	}
}
