package rivals

import "sync/atomic"

// Ticket serves goroutines in order of arrival. All waiters read one word, so a
// hand-over slows as their number grows.
type Ticket struct{ next, serving atomic.Uint32 }

// Lock takes a ticket and waits for its turn, looking less often from further back.
func (l *Ticket) Lock() {
	var wait spinner
	mine := l.next.Add(1) - 1
	for ahead := mine - l.serving.Load(); ahead != 0; ahead = mine - l.serving.Load() {
		wait.pause(int(ahead))
	}
	wait.end()
}

// TryLock takes a ticket only if it would be served at once.
func (l *Ticket) TryLock() bool {
	turn := l.serving.Load()
	return l.next.CompareAndSwap(turn, turn+1)
}

// Unlock serves the next ticket.
func (l *Ticket) Unlock() { l.serving.Add(1) }
