// Package locks has locks with a window of one instruction, and their sound twins.
// Each name starts with what explore must say of it.
package locks

import (
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/locktest"
)

type slip int

const (
	none slip = iota
	// The waiter links itself in before it says that it waits.
	linksEarly
	// The last holder empties the queue by a look and a store.
	storesTail
	// The holder does not wait for a successor that has yet to link itself in.
	leavesSuccessor
	// The waiter parks by a look and a store.
	parksBlindly
	// A release wakes a sleeper only if it saw one before it moved the ticket on.
	looksEarly
	// A release wakes one sleeper, who need not be the next in turn.
	wakesOne
)

const (
	granted = iota
	spinning
	parked
)

type node struct {
	next  atomic.Pointer[node]
	state atomic.Int32
	wake  chan struct{}
}

type mcs struct {
	slip  slip
	parks bool
	tail  atomic.Pointer[node]
}

func (l *mcs) Lock() *node {
	n := &node{wake: make(chan struct{}, 1)}
	ahead := l.tail.Swap(n)
	if ahead == nil {
		return n
	}
	if l.slip == linksEarly {
		ahead.next.Store(n)
	}
	n.state.Store(spinning)
	ahead.next.Store(n)
	for spins := 0; n.state.Load() != granted; spins++ {
		switch {
		case spins < 100 || !l.parks:
			atomics.Pause()
		case l.slip == parksBlindly:
			n.state.Store(parked)
			<-n.wake
		case n.state.CompareAndSwap(spinning, parked):
			<-n.wake
		}
	}
	return n
}

func (l *mcs) Unlock(n *node) {
	if n.next.Load() == nil {
		if l.slip == storesTail && l.tail.Load() == n {
			l.tail.Store(nil)
			return
		}
		if l.tail.CompareAndSwap(n, nil) || l.slip == leavesSuccessor {
			return
		}
		for n.next.Load() == nil {
			runtime.Gosched()
		}
	}
	if next := n.next.Load(); next.state.Swap(granted) == parked {
		next.wake <- struct{}{}
	}
}

func runMCS(t *testing.T, slip slip, parks bool) {
	locktest.Run(t, func() *mcs { return &mcs{slip: slip, parks: parks} })
}

func TestLivelockOfEarlyLink(t *testing.T)     { runMCS(t, linksEarly, false) }
func TestLivelockOfLeftSuccessor(t *testing.T) { runMCS(t, leavesSuccessor, false) }
func TestDeadlockOfStoredTail(t *testing.T)    { runMCS(t, storesTail, true) }
func TestDeadlockOfBlindParking(t *testing.T)  { runMCS(t, parksBlindly, true) }
func TestSoundMCS(t *testing.T)                { runMCS(t, none, false) }
func TestSoundParkingMCS(t *testing.T)         { runMCS(t, none, true) }
