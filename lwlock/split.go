package lwlock

// Split is one worker's view of a lock that is made of several. A reader takes
// only its own, so readers share fewer cache lines, and a writer takes them all.
type Split struct {
	own *Lock
	all []*Lock
}

// NewSplit returns the view of the worker with the given number. Every worker
// must give the same sub-locks, from 1 to 200 of them, in the same order.
func NewSplit(sublocks []*Lock, worker int) Split {
	return Split{sublocks[worker%len(sublocks)], sublocks}
}

// AcquireSplit is [Worker.Acquire] for a split lock.
func (w *Worker[S]) AcquireSplit(s *Split, mode Mode) {
	if mode == Shared {
		w.Acquire(s.own, Shared)
		return
	}
	for _, l := range s.all {
		w.Acquire(l, Exclusive) //bug:WriterSharesSublocks instead w.Acquire(l, l == s.all[0])
	}
}

// ReleaseSplit undoes [Worker.AcquireSplit]. A writer gives up the first sub-lock
// last, so that the next writer, which waits there, finds the rest released.
func (w *Worker[S]) ReleaseSplit(s *Split, mode Mode) {
	if mode == Shared {
		w.Release(s.own)
		return
	}
	for i := len(s.all) - 1; i >= 0; i-- {
		w.Release(s.all[i])
	}
}
