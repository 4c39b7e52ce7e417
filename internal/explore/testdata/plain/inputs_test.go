package plain

import (
	"hash/maphash"
	"math/rand"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// These are found only at random, so the tests of the exhaustive search leave them out.

var built, builders atomic.Int32

func TestFailureAtRandomOnFirstUse(t *testing.T) {
	build := func() {
		if built.Load() == 0 {
			builders.Add(1)
			built.Store(1)
		}
	}
	if together(build, build); builders.Load() != 1 {
		t.Error("built twice")
	}
}

func TestFailureAtRandomOfMapOrder(t *testing.T) {
	keys := []*int{new(int), new(int), new(int)}
	set := map[*int]bool{}
	for _, key := range keys {
		set[key] = true
	}
	for key := range set {
		if key == keys[2] {
			t.Error("the last came first")
		}
		break
	}
}

func TestFailureAtRandomOfADraw(t *testing.T) {
	if rand.Intn(30) == 7 && rand.New(rand.NewSource(time.Now().UnixNano())).Intn(5) == 0 {
		t.Error("drawn")
	}
}

func TestFailureAtRandomOfAHash(t *testing.T) {
	if seed := maphash.MakeSeed(); maphash.String(seed, "a")%64 == maphash.Comparable(seed, 5)%64 {
		t.Error("they collide")
	}
}

func TestFailureAtRandomInACrowd(t *testing.T) {
	var inside atomic.Int32
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			if inside.Add(1) == 16 {
				t.Error("all are inside")
			}
			inside.Store(inside.Load() - 1)
		})
	}
	group.Wait()
}

func TestFailureAtRandomAfterManyLostRaces(t *testing.T) {
	var word atomic.Int32
	add := func() (tries int) {
		for tries = 1; ; tries++ {
			if old := word.Load(); word.CompareAndSwap(old, old+1) {
				return tries
			}
		}
	}
	together(func() {
		if add() > 9 {
			t.Error("starved")
		}
	}, func() {
		for range 10 {
			add()
		}
	})
}
