package lwlock

import (
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/lock"
)

// Lock is a reader-writer lock of at most 24 bytes, without padding. Its zero
// value is an unlocked lock. It must not be copied after first use.
//
//probe:shared
type Lock struct {
	_   noCopy
	raw lock.List
}

// The words are reached by casts, as is a worker's node by the checkers. This
// does not compile unless each comes first.
var _ [0]struct{} = [unsafe.Offsetof(Lock{}.raw) + unsafe.Offsetof(lock.List{}.State) +
	unsafe.Offsetof(Spinlock{}.word) + unsafe.Offsetof(Worker[atomics.Tuned]{}.node)]struct{}{}

// word is &l.raw.State without the compiler's test for nil, which is a load
// from the word: one more trip of a contended line before a locked instruction.
func (l *Lock) word() *uint32 { return (*uint32)(unsafe.Pointer(l)) }

// list is &l.raw in the same way.
func (l *Lock) list() *lock.List { return (*lock.List)(unsafe.Pointer(l)) }

// String decodes the state word and lists the waiters. It never blocks, so it
// can describe a lock that is stuck. On a lock in use it is a data race that
// does no harm but may give a list that never existed.
func (l *Lock) String() string { return l.raw.String() }

// Check returns an error unless l is as it must be when no worker holds it or
// is inside a call on it.
func (l *Lock) Check() error {
	state, layout := atomic.LoadUint32(&l.raw.State), l.raw.Version.Layout()
	var want uint32
	if l.raw.Used {
		want = layout.ReleaseOK
	}
	if state&^layout.HasWaiters != want || l.raw.Head != nil || l.raw.Tail != nil {
		return fmt.Errorf("lock is not at rest: %v", l)
	}
	return nil
}

// Mode is a way of holding a lock.
type Mode bool

const (
	// Shared admits other shared holders.
	Shared Mode = false
	// Exclusive admits no other holder.
	Exclusive Mode = true
)

// String returns "shared" or "exclusive".
func (m Mode) String() string { return m.want().String() }

// bits returns what a holder adds to the word, and the bits that refuse it.
func (m Mode) bits(layout *lock.Layout) (unit, conflicts uint32) {
	if m == Exclusive {
		return layout.Exclusive, layout.LockMask
	}
	return 1, layout.Exclusive
}

func (m Mode) want() lock.Want {
	if m == Exclusive {
		return lock.WantExclusive
	}
	return lock.WantShared
}

// noCopy has go vet report copies.
type noCopy struct{}

func (*noCopy) Lock()   {}
func (*noCopy) Unlock() {}
