package model

import (
	"sync/atomic"
	"unsafe"

	"github.com/atomstress/atomstress/bufstate"
	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/internal/lock/probe"
)

// wide is the word of a combined buffer, which lies where its content lock would.
func wide(b *bufstate.Buffer) *uint64 { return (*uint64)(unsafe.Pointer(&b.Content)) }

func (w *World) describeBufferWord(word uint64) string {
	if w.Combined {
		return bufstate.State(word).String() + " with content lock " + lock.DescribeBufWord(word)
	}
	return bufstate.State(word).String()
}

// checkWideWord is W1.
func (a *Actor) checkWideWord(at unsafe.Pointer, word uint64) {
	holders := lock.BufHolders(word)
	if word&lock.BufExclusive != 0 && holders > 1 || holders > bufstate.State(word).Pins() || word&lock.BufUnused != 0 {
		a.fail("W1", "saw %s as %s", a.world.name(at), a.world.describeBufferWord(word))
	}
}

// checkHeader compares a state with the one that the worker's header lock began with.
func (a *Actor) checkHeader(at unsafe.Pointer, locked, now bufstate.State) {
	invariant, unpins := Invariant("B2"), 0
	if a.world.Combined {
		invariant, unpins = "W3", max(locked.Pins()-now.Pins(), 0)
	}
	if now+bufstate.State(unpins) != locked {
		a.fail(invariant, "locked the header of %s as %v, and it is now %v", a.world.name(at), locked, now)
	}
}

// checkWideAccess adds W4, if the access took the header lock.
func (a *Actor) checkWideAccess(access probe.Access) {
	a.checkWideWord(access.At, access.New)
	locking := access.Site == probe.LockHeader || access.Site == probe.ContentListLock
	if !locking || bufstate.State(access.New&^access.Old)&bufstate.Locked == 0 {
		return
	}
	l := (*lock.List)(access.At)
	if word := atomic.LoadUint64((*uint64)(access.At)); (l.Head != nil) != (word&lock.BufHasWaiters != 0) {
		a.fail("W4", "found %s as %s, and waiting: %s", a.world.name(access.At), a.world.describeBufferWord(word), l.Waiters())
	}
	a.checkList(l)
}
