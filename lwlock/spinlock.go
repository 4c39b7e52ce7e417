package lwlock

import (
	"sync/atomic"
	"unsafe"

	"github.com/atomstress/atomstress/internal/cpu"
	"github.com/atomstress/atomstress/internal/lock"
)

// Spinlock is PostgreSQL's plain spinlock, for holds of a few instructions. It
// is the same under every strategy. Its zero value is unlocked.
//
//probe:shared
type Spinlock struct {
	_    noCopy
	word uint32
}

// address is to s what word is to a [Lock].
func (s *Spinlock) address() *uint32 { return (*uint32)(unsafe.Pointer(s)) }

// SpinLock takes s. It pauses, then sleeps for ever longer, and panics if s
// stays locked for about two minutes.
//
//probe:site Spinlock
func (w *Worker[S]) SpinLock(s *Spinlock) {
	if atomic.SwapUint32(s.address(), 1) == 0 {
		return
	}
	var spin lock.Spin
	for atomic.LoadUint32(s.address()) != 0 || atomic.SwapUint32(s.address(), 1) != 0 {
		lock.SpinDelay[S](&w.self, &spin) //probe:before $.SpinOn(s.address(), 1)
	}
	lock.FinishSpin[S](&w.self, &spin)
}

// SpinUnlock releases s with an ordinary store.
//
//go:nosplit
//probe:site Spinlock
func (w *Worker[S]) SpinUnlock(s *Spinlock) {
	cpu.Store32(s.address(), 0)
}
