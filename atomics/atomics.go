package atomics

import (
	"sync/atomic"
	"unsafe"

	"github.com/atomstress/atomstress/internal/cpu"
)

// FetchOr sets the bits of v in *p and returns the previous value.
//
// On amd64 it is a loop under every strategy, because no instruction there
// yields the old word. Prefer [Or] or [TestAndSet] where they will do.
func FetchOr[S Strategy, W Word](p *W, v W) (old W) { return fetchOr[S](p, v) }

// FetchAnd clears the bits of *p that v lacks and returns the previous value.
// It costs what [FetchOr] does.
func FetchAnd[S Strategy, W Word](p *W, v W) (old W) { return fetchAnd[S](p, v) }

// FetchAdd adds v to *p, wrapping around, and returns the previous value.
// To subtract, add the negation.
// It is one instruction under [Intrinsic], [GCC] and [Tuned].
func FetchAdd[S Strategy, W Word](p *W, v W) (old W) { return fetchAdd[S](p, v) }

// Exchange stores v in *p and returns the previous value.
// It is one instruction under [Intrinsic] and [Tuned].
func Exchange[S Strategy, W Word](p *W, v W) (old W) { return exchange[S](p, v) }

// Or is [FetchOr] without the result.
// It is one instruction under [Intrinsic], [GCC] and [Tuned].
func Or[S Strategy, W Word](p *W, v W) { or[S](p, v) }

// And is [FetchAnd] without the result. It costs what [Or] does.
func And[S Strategy, W Word](p *W, v W) { and[S](p, v) }

// TestAndSet sets one bit of *p and reports whether it was set already. Bits
// count from the least significant, modulo the width of the word.
// It is one instruction under [Tuned], and otherwise costs what [FetchOr] does.
func TestAndSet[S Strategy, W Word](p *W, bit uint) (wasSet bool) { return testAndSet[S](p, bit) }

// CompareExchange stores new in *p if it holds old, and returns the value it
// saw there. It has succeeded if that equals old; it never fails spuriously.
// It is the same instruction under every strategy but [Spinlock].
func CompareExchange[S Strategy, W Word](p *W, old, new W) (seen W) {
	var s S
	switch {
	case len(s) == spinlock:
		return emulatedCompareExchange(p, old, new)
	case unsafe.Sizeof(old) == 4:
		return W(cpu.CompareExchange32(as32(p), uint32(old), uint32(new)))
	}
	return W(cpu.CompareExchange64(as64(p), uint64(old), uint64(new)))
}

// Load returns *p. It is one unlocked instruction, except for a uint64 under
// [Spinlock], which stands for a machine that cannot read one in a piece.
func Load[S Strategy, W Word](p *W) W {
	var s S
	if len(s) == spinlock && unsafe.Sizeof(*p) == 8 {
		return emulatedCompareExchange(p, 0, 0)
	}
	return load(p)
}

// Store sets *p to v after all earlier accesses. On amd64 it is an ordinary
// store, where [sync/atomic] uses a locked exchange; use [Exchange] if later
// loads must wait for it. Under [Spinlock] it takes the word's spinlock.
func Store[S Strategy, W Word](p *W, v W) {
	var s S
	if len(s) == spinlock {
		emulatedStore(p, v)
		return
	}
	store(p, v)
}

// Pause tells the processor that the caller is spinning: PAUSE on amd64, ISB on
// arm64. It does not yield to any scheduler.
func Pause() { pause() }

func store[W Word](p *W, v W) {
	if unsafe.Sizeof(v) == 4 {
		cpu.Store32(as32(p), uint32(v))
		return
	}
	cpu.Store64(as64(p), uint64(v))
}

func load[W Word](p *W) W {
	if unsafe.Sizeof(*p) == 4 {
		return W(atomic.LoadUint32((*uint32)(unsafe.Pointer(p))))
	}
	return W(atomic.LoadUint64((*uint64)(unsafe.Pointer(p))))
}

func as32[W Word](p *W) *uint32 { return (*uint32)(unsafe.Pointer(p)) }
func as64[W Word](p *W) *uint64 { return (*uint64)(unsafe.Pointer(p)) }

// bitMask returns the word that has only the given bit, modulo its width.
func bitMask[W Word](bit uint) W { return 1 << (bit % uint(8*unsafe.Sizeof(W(0)))) }
