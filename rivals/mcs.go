package rivals

import "sync/atomic"

// MCS is the queue lock of Mellor-Crummey and Scott (1991). Each waiter spins on
// its own node, so a hand-over costs the same however many wait.
type MCS struct{ tail atomic.Pointer[MCSNode] }

// MCSNode is a place in the queue, for one hold at a time. Give it a cache line of its own.
type MCSNode struct {
	next    atomic.Pointer[MCSNode]
	waiting atomic.Bool
}

// Lock joins the queue and waits to be handed the lock.
func (l *MCS) Lock(n *MCSNode) {
	ahead := l.tail.Swap(n)
	if ahead == nil {
		return
	}
	n.waiting.Store(true)
	ahead.next.Store(n)
	awaitHandOver(&n.waiting)
}

// Unlock hands the lock to the next in the queue. It takes the node that Lock did.
func (l *MCS) Unlock(n *MCSNode) {
	if n.next.Load() == nil && l.tail.CompareAndSwap(n, nil) {
		return
	}
	next := successor(&n.next)
	next.waiting.Store(false)
	n.next.Store(nil)
}

// successor waits for a node that has joined the queue to link itself in.
func successor[Node any](link *atomic.Pointer[Node]) *Node {
	for wait := (spinner{}); ; wait.pause(1) {
		if next := link.Load(); next != nil {
			wait.end()
			return next
		}
	}
}
