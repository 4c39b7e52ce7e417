package bufstate

import (
	"fmt"

	"github.com/atomstress/atomstress/lwlock"
)

const dirtied = Dirty | justDirtied

// MarkDirty records a change to b's page. It panics unless w has b pinned and
// holds its content lock exclusively.
//
//probe:site MarkDirty
func (w *Worker[S]) MarkDirty(b *Buffer) {
	if w.mustHold(b) != Exclusive {
		panic("bufstate: MarkDirty needs the content lock exclusively")
	}
	if w.combined {
		w.updateWide(b, change{set: dirtied})
	} else {
		w.update(b, change{set: dirtied})
	}
}

// MarkDirtyHint records a change, such as a hint bit, that was made beside
// readers. It panics unless w has b pinned and holds its content lock, which in a
// combined pool must be more than [Shared].
//
//probe:site CheckDirty
func (w *Worker[S]) MarkDirtyHint(b *Buffer) {
	w.mustExcludeHints(b)
	if w.look(b)&dirtied != dirtied {
		w.UnlockHeader(b, w.LockHeader(b)|dirtied)
	}
}

// WriteOut writes b's page if it is dirty. The page stays dirty if the write
// fails or if it was changed meanwhile. It needs the locks that
// [Worker.MarkDirtyHint] does.
func (w *Worker[S]) WriteOut(b *Buffer) error {
	w.mustExcludeHints(b)
	if !w.startIO(b, Dirty, Dirty) {
		return nil
	}
	// In a combined pool, nothing can change the page while it is written.
	if !w.combined {
		w.UnlockHeader(b, w.LockHeader(b)&^justDirtied)
	}
	if storage := w.pool.storage; storage != nil {
		if err := storage.WritePage(b); err != nil {
			w.endIO(b, w.LockHeader(b), ioError)
			return fmt.Errorf("writing page %d: %w", b.page, err) //probe:guarded
		}
	}
	state := w.LockHeader(b)
	if w.combined || state&justDirtied == 0 {
		state &^= Dirty | checkpointNeeded
	}
	w.endIO(b, state, 0)
	return nil
}

// readIn makes a pinned buffer valid, or waits for the worker that is doing so.
func (w *Worker[S]) readIn(b *Buffer) error {
	if !w.startIO(b, Valid, 0) {
		return nil
	}
	if storage := w.pool.storage; storage != nil {
		if err := storage.ReadPage(b); err != nil {
			w.endIO(b, w.LockHeader(b), ioError)
			return fmt.Errorf("reading page %d: %w", b.page, err) //probe:guarded
		}
	}
	w.endIO(b, w.LockHeader(b), Valid)
	return nil
}

// startIO claims the right to read or write b, if flag still has the value
// that makes the work needed.
func (w *Worker[S]) startIO(b *Buffer, flag, needed State) bool {
	w.locks.Acquire(&b.io, lwlock.Exclusive)
	state := w.LockHeader(b)
	if state&flag != needed {
		w.UnlockHeader(b, state)
		w.locks.Release(&b.io)
		return false
	}
	w.UnlockHeader(b, state|ioInProgress)
	return true
}

// endIO is called with the header locked.
func (w *Worker[S]) endIO(b *Buffer, state, outcome State) {
	w.UnlockHeader(b, state&^(ioInProgress|ioError)|outcome)
	w.locks.Release(&b.io)
}

func (w *Worker[S]) mustPin(b *Buffer) *privatePin {
	pin := w.pinOf(b)
	if pin == nil {
		panic("bufstate: this worker has not pinned the buffer")
	}
	return pin
}

func (w *Worker[S]) mustExcludeHints(b *Buffer) {
	if w.mustHold(b) == Shared {
		panic("bufstate: in a combined pool, hints and writing out need the content lock share-exclusive")
	}
}
