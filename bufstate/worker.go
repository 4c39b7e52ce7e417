package bufstate

import (
	"sync/atomic"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/cpu"
	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/lwlock"
)

// maxPinned is how many buffers one worker may have pinned at once.
const maxPinned = 64

// Worker is one goroutine's private pin counts. Call [Worker.Init] first, and
// do not copy it. No other method allocates, unless it fails.
type Worker[S atomics.Strategy] struct {
	// signal is apart from the locks' semaphore, as PostgreSQL's latch is.
	signal lock.Semaphore
	pool   *Pool
	locks  *lwlock.Worker[S]
	self   *lock.Self[S]
	// The clock positions from claimed to claimEnd are this worker's to visit.
	clockBatch, claimed, claimEnd uint32
	// header is the 64-bit word as w last saw it under the header lock.
	header   uint64
	combined bool
	pinned   int
	pins     [maxPinned]privatePin
}

type privatePin struct {
	buffer *Buffer
	count  int32
	// held is the content lock, in a combined pool.
	held Mode
}

// Init prepares w in place. It takes its locks through the same goroutine's
// initialised lock worker, and follows that worker's configuration.
func (w *Worker[S]) Init(pool *Pool, locks *lwlock.Worker[S]) {
	w.pool, w.locks, w.self, w.pinned = pool, locks, lock.SelfOf[S](locks), 0
	w.combined = pool != nil && pool.combined
	w.clockBatch, w.claimed, w.claimEnd = 1, 0, 0
	w.signal.Init(lock.SleepsInKernel[S](w.self))
}

// Pinned returns how many buffers w has pinned.
func (w *Worker[S]) Pinned() int { return w.pinned }

func (w *Worker[S]) pinOf(b *Buffer) *privatePin {
	for i := w.pinned - 1; i >= 0; i-- {
		if w.pins[i].buffer == b {
			return &w.pins[i]
		}
	}
	return nil
}

func (w *Worker[S]) checkLimit() {
	if w.pinned == maxPinned {
		panic("bufstate: a worker may pin at most 64 buffers")
	}
}

func (w *Worker[S]) recordPin(b *Buffer) {
	w.pins[w.pinned] = privatePin{buffer: b, count: 1}
	w.pinned++
}

func (w *Worker[S]) forgetPin(pin *privatePin) {
	w.pinned--
	*pin = w.pins[w.pinned]
}

// LockHeader takes b's header lock and returns the state, which nobody else can
// change until [Worker.UnlockHeader]. Hold it for a few instructions only.
// In a combined pool others may still unpin.
//
//probe:site LockHeader
func (w *Worker[S]) LockHeader(b *Buffer) State {
	if w.combined {
		w.header = w.lockWide(b)
		return State(w.header)
	}
	var spin lock.Spin
	for {
		old := State(atomics.FetchOr[S](b.word(), uint32(Locked)))
		if old&Locked == 0 {
			lock.FinishSpin[S](w.self, &spin)
			return old | Locked
		}
		lock.SpinDelay[S](w.self, &spin) //probe:before $.SpinOn(b.word(), uint32(Locked))
	}
}

// UnlockHeader replaces b's state and releases the header lock, in one ordinary
// store unless the pool is combined.
//
//go:nosplit
//probe:site UnlockHeader
func (w *Worker[S]) UnlockHeader(b *Buffer, state State) {
	if w.combined {
		w.unlockWide(b, state)
	} else if lock.Emulated[S]() {
		atomics.Store[S](b.word(), uint32(state&^Locked))
	} else {
		cpu.Store32(b.word(), uint32(state&^Locked))
	}
}

// change is an edit of the state word that needs no header lock.
type change struct {
	add, set State
	// The usage count rises by one if it is below this.
	usageBelow State
}

func (c change) apply(s State) State {
	if s&usageMask < c.usageBelow {
		s += usageUnit
	}
	return (s + c.add) | c.set
}

// update applies c at a moment when the header is unlocked, and returns the result.
//
//go:nosplit
//probe:site caller
func (w *Worker[S]) update(b *Buffer, c change) State {
	for old := atomic.LoadUint32(b.word()); ; {
		if State(old)&Locked != 0 { //probe:site WaitUnlocked
			old = atomic.LoadUint32(b.word())
			old = lock.WaitClear[S](w.self, b.word(), old, uint32(Locked))
		}
		new := c.apply(State(old))
		var seen uint32
		if lock.Emulated[S]() {
			seen = atomics.CompareExchange[S](b.word(), old, uint32(new))
		} else { // The same, with one call fewer.
			seen = cpu.CompareExchange32(b.word(), old, uint32(new))
		}
		if seen == old {
			return new
		}
		old = seen
	}
}

// Pin keeps b's page from being replaced until [Worker.Unpin], and reports
// whether the page is valid. Pins nest, and only a worker's first touches the
// word. It panics if w has 64 other buffers pinned.
func (w *Worker[S]) Pin(b *Buffer) (valid bool) { return w.pin(b, MaxUsage*usageUnit) }

// PinForScan is [Worker.Pin] for a bulk scan, which should not make pages look
// popular: it raises the usage count only from zero.
func (w *Worker[S]) PinForScan(b *Buffer) (valid bool) { return w.pin(b, usageUnit) }

//go:nosplit
//probe:site Pin
func (w *Worker[S]) pin(b *Buffer, usageBelow State) (valid bool) {
	if pin := w.pinOf(b); pin != nil {
		pin.count++
		return w.look(b)&Valid != 0
	}
	w.checkLimit()
	w.recordPin(b)
	c := change{add: pinUnit, usageBelow: usageBelow}
	if w.combined {
		return w.updateWide(b, c)&Valid != 0
	}
	return w.update(b, c)&Valid != 0
}

// Unpin undoes one pin. It panics if w has none on b, or if this is its last
// and it still holds the content lock.
//
//probe:site Unpin
func (w *Worker[S]) Unpin(b *Buffer) {
	pin := w.mustPin(b)
	if pin.count > 1 {
		pin.count--
		return
	}
	if _, held := w.locks.Holds(b.content()); held || pin.held != unlocked {
		panic("bufstate: release the content lock before the last pin")
	}
	w.forgetPin(pin)

	const minusOne = ^State(0)
	var state State
	if w.combined {
		state = State(w.subtract(b, uint64(pinUnit)))
	} else {
		//bug:UnpinBySubtraction instead state = State(lock.Add[S](w.self, b.word(), uint32(minusOne)))
		state = w.update(b, change{add: minusOne})
	}
	if state&PinCountWaiter != 0 {
		w.signalWaiter(b)
	}
}
