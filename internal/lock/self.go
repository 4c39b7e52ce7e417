package lock

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
)

// Self is a worker's private state: how it adds, spins and takes a wait list's bit.
// It has no exported field or method, so embedding it adds nothing to a public type.
//
//probe:field Probe *probe.Probe
type Self[S atomics.Strategy] struct {
	spinsPerDelay       int
	kernel, hardwareAdd bool
	sleepOnList         bool
	// locked is the bit that guards a wait list, and lockedBit its position.
	lockedBit uint8
	locked    uint32
}

func (s *Self[S]) embedded() *Self[S] { return s }

// SelfOf returns the Self of a *lwlock.Worker.
func SelfOf[S atomics.Strategy](worker interface{ embedded() *Self[S] }) *Self[S] {
	return worker.embedded()
}

// InitSelf prepares s. A spinsPerDelay of zero stands for the default, and locked is
// the bit that guards a wait list.
func InitSelf[S atomics.Strategy](s *Self[S], kernel, addByStrategy, sleepOnList bool, spinsPerDelay int, locked uint32) {
	if spinsPerDelay == 0 {
		spinsPerDelay = defaultSpins
	}
	s.spinsPerDelay, s.kernel = min(max(spinsPerDelay, minSpins), maxSpins), kernel
	s.hardwareAdd = !addByStrategy && !Emulated[S]()
	s.sleepOnList, s.locked, s.lockedBit = sleepOnList, locked, uint8(bits.TrailingZeros32(locked))
}

// SleepsInKernel reports whether the worker sleeps in the kernel.
func SleepsInKernel[S atomics.Strategy](s *Self[S]) bool { return s.kernel }

// Emulated reports whether the strategy guards each word with a spinlock, so that
// no instruction may change a word directly. It is a constant in each instantiation.
//
//probe:replaced
func Emulated[S atomics.Strategy]() bool {
	return unsafe.Sizeof(*new(S)) == unsafe.Sizeof(atomics.Spinlock{})
}

// AddsInHardware is false if the strategy is emulated, or the worker asked for
// its additions.
func AddsInHardware[S atomics.Strategy](s *Self[S]) bool { return s.hardwareAdd }

// Add returns the new value of word.
//
//probe:site caller
func Add[S atomics.Strategy](s *Self[S], word *uint32, v uint32) uint32 {
	if s.hardwareAdd {
		return atomic.AddUint32(word, v)
	}
	return addByStrategy[S](s, word, v)
}

// addByStrategy stands apart so that [Add] is small enough to inline.
//
//go:noinline
//probe:site caller
func addByStrategy[S atomics.Strategy](s *Self[S], word *uint32, v uint32) uint32 {
	return atomics.FetchAdd[S](word, v) + v
}
