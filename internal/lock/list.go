package lock

import (
	"fmt"
	"iter"
	"strings"
	"sync/atomic"
)

// List is a state word, and the list that the word's Locked bit guards.
//
//probe:shared
type List struct {
	State uint32
	// Length is kept by the instrumented copy alone.
	Length uint16
	// Used records that somebody has queued. The first to do so sets ReleaseOK,
	// which means nothing until then, and so the zero Lock is ready for use.
	Used bool
	// Version is that of the first to queue, for those who only look at the lock.
	Version Version
	// Both ends are here, as in PostgreSQL, so that to join a list is to touch
	// the lock and one neighbour.
	Head, Tail *Node
}

// Want is what a waiter waits for.
type Want uint8

const (
	WantShared Want = iota
	WantExclusive
	WantFree
	// WantShareExclusive is for the lock inside a buffer's word alone.
	WantShareExclusive
)

func (w Want) String() string {
	return [...]string{"shared", "exclusive", "until free", "share-exclusive"}[w]
}

// The values of Node.Waiting.
const (
	NotWaiting uint32 = iota
	Queued
	// Taken is used by the three-state dequeue alone.
	Taken
)

// Node is the part of a worker that other workers touch.
//
//probe:shared
type Node struct {
	Next, Prev *Node
	Waiting    uint32
	Want       Want
	ID         int
	Semaphore  Semaphore
}

// PushTail links n last.
//
//go:nosplit
func (l *List) PushTail(n *Node) {
	if n.Prev = l.Tail; n.Prev == nil {
		l.Head = n
	} else {
		n.Prev.Next = n
	}
	l.Tail = n
}

// PushHead links n first.
//
//go:nosplit
func (l *List) PushHead(n *Node) {
	if n.Next = l.Head; n.Next == nil {
		l.Tail = n
	} else {
		n.Next.Prev = n
	}
	l.Head = n
}

// Remove unlinks n, which is on the list.
//
//go:nosplit
func (l *List) Remove(n *Node) {
	if l == nil { // The compiler's own test would be a load from the state word.
		panic("lock: no list")
	}
	next, prev := n.Next, n.Prev
	if prev == nil {
		l.Head = next
	} else {
		prev.Next = next
	}
	if next == nil {
		l.Tail = prev
	} else {
		next.Prev = prev
	}
	n.Next, n.Prev = nil, nil
}

// Contains searches for n from the head.
//
//go:nosplit
func (l *List) Contains(n *Node) bool {
	at := l.Head
	for at != nil && at != n {
		at = at.Next
	}
	return at != nil
}

// Nodes yields the list from its head, and at most limit nodes of it, so that
// it ends even if the links are broken or changing.
func (l *List) Nodes(limit int) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for n, count := l.Head, 0; n != nil && count < limit && yield(n); count++ {
			n = n.Next
		}
	}
}

// String decodes the word and lists the waiters. It takes no lock.
func (l *List) String() string {
	state := atomic.LoadUint32(&l.State)
	return fmt.Sprintf("state %s; waiters: %s", l.layoutAt(state).Describe(state), l.Waiters())
}

// Waiters lists the waiters likewise.
func (l *List) Waiters() string {
	const shown, counted = 32, 1 << 16
	var waiters []string
	count := 0
	for n := range l.Nodes(counted) {
		if count++; count <= shown {
			waiters = append(waiters, fmt.Sprintf("worker %d (%v)", n.ID, n.Want))
		}
	}
	switch {
	case count == 0:
		waiters = []string{"none"}
	case count == counted:
		waiters = append(waiters, "and so on without end")
	case count > shown:
		waiters = append(waiters, fmt.Sprintf("and %d more", count-shown))
	}
	return strings.Join(waiters, ", ")
}
