package rivals

import (
	"runtime"
	"slices"
	"sync"
	"testing"
)

// served queues waiters on the given sockets behind a holder on socket 0, which
// has had so many hand-overs, and returns their places in the order that they got in.
func served(handOvers int, sockets ...int) (order []int) {
	var l CNA
	var group sync.WaitGroup
	holder := new(CNANode)
	l.Lock(holder)
	holder.passed.handOvers = handOvers
	ahead := holder
	for place, socket := range sockets {
		n := &CNANode{Socket: socket}
		group.Go(func() {
			l.Lock(n)
			order = append(order, place)
			l.Unlock(n)
		})
		for ahead.next.Load() != n {
			runtime.Gosched()
		}
		ahead = n
	}
	l.Unlock(holder)
	group.Wait()
	return order
}

func TestCNAServesItsOwnSocketFirst(t *testing.T) {
	for _, c := range []struct {
		name          string
		handOvers     int
		sockets, want []int
	}{
		{"one socket", 0, []int{0, 0, 0}, []int{0, 1, 2}},
		{"two sockets", 0, []int{1, 0, 1, 1, 0}, []int{1, 4, 0, 2, 3}},
		{"the passed go before later arrivals", 0, []int{1, 0, 2, 1}, []int{1, 0, 3, 2}},
		{"one local hand-over left", mostLocalHandOvers - 1, []int{1, 0, 0, 1}, []int{1, 0, 3, 2}},
	} {
		if got := served(c.handOvers, c.sockets...); !slices.Equal(got, c.want) {
			t.Errorf("%s: served %v, want %v", c.name, got, c.want)
		}
	}
}
