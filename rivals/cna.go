package rivals

import "sync/atomic"

// CNA is the compact NUMA-aware lock of Dice and Kogan (2019): [MCS], but a holder
// hands over to a waiter of its own socket if there is one, so that the lock and
// its data stay in that socket's cache. On one socket it is MCS.
type CNA struct{ tail atomic.Pointer[CNANode] }

// CNANode is a place in the queue, for one hold at a time. Give it a cache line of its own.
type CNANode struct {
	// Socket is where the node's owner runs. Set it between holds.
	Socket int

	next    atomic.Pointer[CNANode]
	waiting atomic.Bool
	// passed comes with the lock.
	passed sideQueue
}

// sideQueue is the waiters of other sockets that have been passed over, for so many hand-overs.
type sideQueue struct {
	first, last *CNANode
	handOvers   int
}

// mostLocalHandOvers bounds how long the other sockets wait.
const mostLocalHandOvers = 1 << 16

// Lock joins the queue and waits to be handed the lock.
func (l *CNA) Lock(n *CNANode) {
	n.passed = sideQueue{}
	ahead := l.tail.Swap(n)
	if ahead == nil {
		return
	}
	n.waiting.Store(true)
	ahead.next.Store(n)
	awaitHandOver(&n.waiting)
}

// Unlock hands the lock on. It takes the node that Lock did.
func (l *CNA) Unlock(n *CNANode) {
	passed := n.passed
	// With nobody in the main queue, the side queue becomes it.
	if n.next.Load() == nil && l.tail.CompareAndSwap(n, passed.last) {
		if passed.first != nil {
			passed.first.waiting.Store(false)
		}
		return
	}
	next := successor(&n.next)
	if local, before := firstOn(n.Socket, next); local != nil && passed.handOvers < mostLocalHandOvers {
		if before != nil {
			passed.add(next, before)
		}
		if next = local; passed.first != nil {
			passed.handOvers++
			next.passed = passed
		}
	} else if passed.first != nil {
		passed.last.next.Store(next)
		next = passed.first
	}
	next.waiting.Store(false)
	n.next.Store(nil)
}

// firstOn finds the first waiter on a socket, if any, and the one before it.
func firstOn(socket int, queue *CNANode) (found, before *CNANode) {
	for found = queue; found != nil && found.Socket != socket; {
		before, found = found, found.next.Load()
	}
	return found, before
}

// add takes the waiters from first to last out of the main queue.
func (q *sideQueue) add(first, last *CNANode) {
	last.next.Store(nil)
	if q.first == nil {
		q.first = first
	} else {
		q.last.next.Store(first)
	}
	q.last = last
}
