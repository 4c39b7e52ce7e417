package model

import (
	"errors"
	"sync/atomic"
	"unsafe"

	"github.com/atomstress/atomstress/bufstate"
	"github.com/atomstress/atomstress/lwlock"
)

func (a *Actor) usePage(call Call) {
	page := bufstate.Page(call.Target)
	b := a.pin(call)
	if b == nil {
		return
	}
	f := &a.world.storage.frames[b.Index()]
	a.checkPinned(b, page)
	a.mark(pinned + b.Index()*phases)
	if mode, locked := a.lockContent(call, b); locked {
		a.returned()
		a.mark(holding + b.Index()*phases)
		if others := f.lookers.Add(1) - 1; others != 0 && (call.Kind == Cleanup || call.Kind == TryCleanup) {
			a.fail("B3", "was granted the cleanup lock of buffer %d while %d others had it pinned", b.Index(), others)
		}
		a.work(&f.data, mode == bufstate.Exclusive)
		a.change(call.Kind, mode, b)
		if call.Together {
			a.checkPinned(b, page)
			f.lookers.Add(-1)
			a.buffers.UnlockAndUnpin(b)
			return
		}
		a.buffers.Unlock(b)
		a.mark(released + b.Index()*phases)
		a.linger(unsafe.Pointer(&f.lookers))
		f.lookers.Add(-1)
	}
	a.checkPinned(b, page)
	a.mark(unpinning + b.Index()*phases)
	a.buffers.Unpin(b)
}

// pin returns nil if every buffer is pinned, as may well happen in a small pool.
func (a *Actor) pin(call Call) *bufstate.Buffer {
	if call.Direct {
		b := &a.world.buffers[call.Target]
		a.buffers.Pin(b)
		return b
	}
	b, err := a.buffers.Read(bufstate.Page(call.Target))
	if err != nil && !errors.Is(err, bufstate.ErrAllPinned) {
		panic(err)
	}
	return b
}

func (a *Actor) checkPinned(b *bufstate.Buffer, page bufstate.Page) {
	state := b.State()
	a.checkBufferWord(unsafe.Pointer(b), state, 1)
	if a.world.Combined {
		a.checkWideWord(unsafe.Pointer(b), atomic.LoadUint64(wide(b)))
	}
	if held := a.world.storage.frames[b.Index()].page; b.Page() != page || held != page || state&bufstate.Valid == 0 {
		a.fail("B3", "pinned page %d, and buffer %d is %v, tagged as page %d with the bytes of page %d", page, b.Index(), state, b.Page(), held)
	}
}

// lockContent takes the content lock as the call asks. A call that needs none
// does all its work here.
func (a *Actor) lockContent(call Call, b *bufstate.Buffer) (mode bufstate.Mode, locked bool) {
	switch call.Kind {
	case Header:
		state := a.buffers.LockHeader(b)
		a.linger(unsafe.Pointer(&a.world.storage.frames[b.Index()]))
		a.checkHeader(unsafe.Pointer(b), state, b.State())
		a.buffers.UnlockHeader(b, state)
		return mode, false
	case Repin:
		a.buffers.PinForScan(b)
		a.buffers.Unpin(b)
		return mode, false
	case Cleanup:
		return bufstate.Exclusive, a.buffers.LockForCleanup(b) == nil
	case TryCleanup:
		return bufstate.Exclusive, a.buffers.ConditionalLockForCleanup(b)
	case Hint, WriteOut:
		mode = bufstate.ShareExclusive
	default:
		if mode = bufstate.Shared; call.Kind == Visit && call.Mode == lwlock.Exclusive {
			mode = bufstate.Exclusive
		}
	}
	a.buffers.Lock(b, mode)
	return mode, true
}

func (a *Actor) change(kind Kind, mode bufstate.Mode, b *bufstate.Buffer) {
	switch {
	case mode == bufstate.ShareExclusive, kind == Upgrade && a.buffers.Upgrade(b):
		a.hint(kind, b)
	case mode == bufstate.Exclusive:
		a.changes++
		a.world.storage.frames[b.Index()].version.Add(1)
		a.buffers.MarkDirty(b)
	}
}

// hint is the part of a hold in which a worker may set hints or write the page.
func (a *Actor) hint(kind Kind, b *bufstate.Buffer) {
	f := &a.world.storage.frames[b.Index()]
	if a.world.Combined {
		if f.hinters.Add(1) != 1 {
			a.fail("W2", "holds buffer %d share-exclusive, and so does another worker", b.Index())
		}
		defer f.hinters.Add(-1)
		a.linger(unsafe.Pointer(&f.hinters))
	}
	if kind != WriteOut {
		a.changes++
		f.version.Add(1)
		a.buffers.MarkDirtyHint(b)
	} else if err := a.buffers.WriteOut(b); err != nil {
		panic(err)
	}
}
