package bufstate

import (
	"sync/atomic"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/cpu"
	"github.com/atomstress/atomstress/internal/lock"
)

// Combine gives p the buffers of PostgreSQL's development branch after release 18.
// Call it after [Pool.Init] and before any [Worker.Init].
//
// A buffer then has one 64-bit word, with the content lock above the [State].
// Take that lock by [Worker.Lock], never through [Buffer.Content]. The header lock
// guards its wait list too, and no longer stops unpins or content locks, so its
// holder never stores the word. A worker may hold one header lock at a time.
// The clock has no free list and takes no header lock.
func (p *Pool) Combine() {
	p.combined = true
	for i := range p.buffers {
		b := &p.buffers[i]
		*b.wide(), b.state = uint64(b.state), movedState
	}
}

// movedState, which has an impossible usage count, marks the 32-bit word as unused.
const movedState = ^uint32(0)

// The 64-bit word takes the place of whatever precedes the list in Content.
var _ [0]struct{} = [unsafe.Offsetof(lock.List{}.Head) - 8 + unsafe.Offsetof(Buffer{}.Content)%8]struct{}{}

func (b *Buffer) wide() *uint64 { return (*uint64)(unsafe.Pointer(b.content())) }

func (b *Buffer) list() *lock.List { return (*lock.List)(unsafe.Pointer(b.content())) }

// lockWide is LockBufHdr, and returns the word as it left it.
//
//probe:site caller
func (w *Worker[S]) lockWide(b *Buffer) uint64 {
	for {
		old := atomics.FetchOr[S](b.wide(), uint64(Locked))
		if State(old)&Locked == 0 {
			return old | uint64(Locked)
		}
		w.awaitHeader(b)
	}
}

// awaitHeader is WaitBufHdrUnlocked, for a word just seen locked.
//
//probe:site WaitUnlocked
func (w *Worker[S]) awaitHeader(b *Buffer) (word uint64) {
	var spin lock.Spin
	for word = uint64(Locked); State(word)&Locked != 0; word = atomics.Load[S](b.wide()) {
		lock.SpinDelay[S](w.self, &spin) //probe:before $.SpinOn64(b.wide(), uint32(Locked))
	}
	lock.FinishSpin[S](w.self, &spin)
	return word
}

// unlockWide is UnlockBufHdr and UnlockBufHdrExt. Others may have unpinned or moved
// the content lock meanwhile, so it applies the holder's edits as a difference.
//
//probe:site UnlockHeader
func (w *Worker[S]) unlockWide(b *Buffer, state State) {
	edit := uint64(state&^Locked) - uint64(State(w.header))
	if state|Locked == State(w.header) {
		w.subtract(b, uint64(Locked)) //bug:HeaderUnlockStores instead atomics.Store[S](b.wide(), w.header+edit)
		return
	}
	for old := w.header; ; {
		seen := atomics.CompareExchange[S](b.wide(), old, old+edit)
		if seen == old {
			break
		}
		old = seen
	}
}

// subtract returns the new value of the word.
//
//probe:site caller
func (w *Worker[S]) subtract(b *Buffer, v uint64) uint64 {
	if lock.AddsInHardware[S](w.self) {
		return atomic.AddUint64(b.wide(), -v)
	}
	return atomics.FetchAdd[S](b.wide(), -v) - v
}

// updateWide is update. It has the same depth of calls, so that the two compare fairly.
//
//probe:site caller
func (w *Worker[S]) updateWide(b *Buffer, c change) State {
	for old := atomics.Load[S](b.wide()); ; {
		if State(old)&Locked != 0 { //bug:PinIgnoresHeader if false
			old = w.awaitHeader(b)
		}
		state := c.apply(State(old))
		new := old>>32<<32 | uint64(state)
		var seen uint64
		if lock.Emulated[S]() {
			seen = atomics.CompareExchange[S](b.wide(), old, new)
		} else {
			seen = cpu.CompareExchange64(b.wide(), old, new)
		}
		if seen == old {
			return state
		}
		old = seen
	}
}

// look loads the state from whichever word has it.
//
//probe:site caller
func (w *Worker[S]) look(b *Buffer) State {
	if w.combined {
		return State(atomics.Load[S](b.wide()))
	}
	return State(atomic.LoadUint32(b.word()))
}

// ageWide is the clock's visit to b, and returns the state that it found.
//
//probe:site ClockVisit
func (w *Worker[S]) ageWide(b *Buffer) State {
	for old := atomics.Load[S](b.wide()); ; {
		found := State(old)
		switch {
		case found.Pins() > 0:
			return found
		case found&Locked != 0:
			old = w.awaitHeader(b)
			continue
		}
		seen := atomics.CompareExchange[S](b.wide(), old, old>>32<<32|uint64(aged(found)))
		if seen == old {
			return found
		}
		old = seen
	}
}

// flagAndRecount sets PinCountWaiter under the header lock, and returns the state
// after that. A worker that unpinned since LockHeader saw no flag and will signal
// nobody, so the count that LockHeader returned is no ground for sleeping.
//
//probe:site CleanupFlag
func (w *Worker[S]) flagAndRecount(b *Buffer) State {
	atomics.Or[S](b.wide(), uint64(PinCountWaiter))
	w.header = atomics.Load[S](b.wide()) //probe:site Recheck
	return State(w.header)
}
