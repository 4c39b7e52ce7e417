package lock

import (
	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/cpu"
)

// Batch is a waker's private list of the nodes that it has taken.
type Batch struct{ First, Last *Node }

// Take moves n from l, whose list the caller has locked, to the end of taken.
// With mark set it leaves n in the third wait state.
//
//probe:site WaitingFlag
//probe:guarded
func Take[S atomics.Strategy](s *Self[S], l *List, n *Node, taken *Batch, mark bool) {
	l.Remove(n)
	if mark {
		cpu.Store32(&n.Waiting, Taken)
	}
	if taken.First == nil {
		taken.First = n
	} else {
		taken.Last.Next = n
	}
	taken.Last = n
}

// Wake lets go of the nodes that were taken, once their list is unlocked.
//
//probe:site WaitingFlag
//probe:guarded
func Wake[S atomics.Strategy](s *Self[S], taken Batch) {
	for next := taken.First; next != nil; {
		// The owner may reuse its node once the flag is clear.
		n := next
		next, n.Next = n.Next, nil
		cpu.Store32(&n.Waiting, NotWaiting)
		n.Semaphore.Post() //probe:site Wake
	}
}
