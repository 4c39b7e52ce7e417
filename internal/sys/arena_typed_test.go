package sys

import (
	"runtime"
	"sync/atomic"
	"testing"
	"weak"
)

func TestTheCollectorSeesEveryPointer(t *testing.T) {
	a, err := NewArena(4096, func([]byte) {})
	if err != nil {
		t.Fatal(err)
	}
	memory := Collected{a}
	type node struct {
		_    int
		next [2]atomic.Pointer[[64]byte]
	}
	for _, n := range []int{1, 3} {
		nodes, target := Make[node](memory, n), new([64]byte)
		nodes[n-1].next[1].Store(target)
		alive := weak.Make(target)
		runtime.GC()
		if alive.Value() == nil || len(nodes) != n {
			t.Errorf("what the last of %d values points to was collected", n)
		}
		runtime.KeepAlive(nodes)
	}
	if Make[[4]atomic.Uint64](memory, 2); !a.UsesHeap || len(a.blocks) != 1 {
		t.Errorf("the heap was used: %v; %d values went to the arena, want 1", a.UsesHeap, len(a.blocks))
	}
}
