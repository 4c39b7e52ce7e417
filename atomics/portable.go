//go:build !(amd64 || arm64) || race

package atomics

import (
	"sync/atomic"
	"unsafe"

	"github.com/atomstress/atomstress/internal/cpu"
	"github.com/atomstress/atomstress/internal/strategies"
)

// Assembly reports whether the strategies are the instructions they describe.
// Here they are portable Go, whose compare-and-swap does not return what it
// saw, so every loop reads again.
const Assembly = false

func fetchOr[S Strategy, W Word](p *W, v W) W  { return orBy[S](rowOf[S]().Recipe().Fetch, p, v) }
func fetchAnd[S Strategy, W Word](p *W, v W) W { return andBy[S](rowOf[S]().Recipe().Fetch, p, v) }
func or[S Strategy, W Word](p *W, v W)         { orBy[S](rowOf[S]().Recipe().Blind, p, v) }
func and[S Strategy, W Word](p *W, v W)        { andBy[S](rowOf[S]().Recipe().Blind, p, v) }

func testAndSet[S Strategy, W Word](p *W, bit uint) bool {
	mask := bitMask[W](bit)
	return orBy[S](rowOf[S]().Recipe().Bit, p, mask)&mask != 0
}

func orBy[S Strategy, W Word](m strategies.Method, p *W, v W) W {
	switch {
	case retries[S](m):
		return retry[S](m, p, func(old W) W { return old | v })
	case unsafe.Sizeof(v) == 4:
		return W(atomic.OrUint32(as32(p), uint32(v)))
	}
	return W(atomic.OrUint64(as64(p), uint64(v)))
}

func andBy[S Strategy, W Word](m strategies.Method, p *W, v W) W {
	switch {
	case retries[S](m):
		return retry[S](m, p, func(old W) W { return old & v })
	case unsafe.Sizeof(v) == 4:
		return W(atomic.AndUint32(as32(p), uint32(v)))
	}
	return W(atomic.AndUint64(as64(p), uint64(v)))
}

func fetchAdd[S Strategy, W Word](p *W, v W) W {
	var s S
	switch m := rowOf[S]().Recipe().Add; {
	case len(s) == spinlock:
		return emulatedAdd(p, v)
	case retries[S](m):
		return retry[S](m, p, func(old W) W { return old + v })
	case unsafe.Sizeof(v) == 4:
		return W(atomic.AddUint32(as32(p), uint32(v))) - v
	}
	return W(atomic.AddUint64(as64(p), uint64(v))) - v
}

func exchange[S Strategy, W Word](p *W, v W) W {
	switch m := rowOf[S]().Recipe().Exchange; {
	case retries[S](m):
		return retry[S](m, p, func(W) W { return v })
	case unsafe.Sizeof(v) == 4:
		return W(atomic.SwapUint32(as32(p), uint32(v)))
	}
	return W(atomic.SwapUint64(as64(p), uint64(v)))
}

// retries reports whether the loop is ours to write, and not the compiler's.
func retries[S Strategy](m strategies.Method) bool {
	return m.Retries && rowOf[S]().Source != strategies.Compiler
}

// retry replaces *p with next of it, by compare-and-swap.
func retry[S Strategy, W Word](m strategies.Method, p *W, next func(W) W) (old W) {
	old = load(p)
	for pauses := 1; ; pauses = min(2*pauses, cpu.MaxPauses) {
		seen := CompareExchange[S](p, old, next(old))
		if seen == old {
			return old
		}
		if old = seen; m.Rereads {
			old = load(p)
		}
		if m.BacksOff {
			for range pauses {
				pause()
			}
		}
	}
}

//go:noinline
func pause() {}
