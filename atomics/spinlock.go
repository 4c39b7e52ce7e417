package atomics

import (
	"math/rand/v2"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/internal/cpu"
)

// The emulation follows PostgreSQL's: compare-and-swap, add and store run under
// the word's spinlock, and the rest are hoisted loops over that swap.

// guard is a spinlock, padded to the pair of lines that a prefetcher moves.
type guard struct {
	held uint32
	_    [124]byte
}

const guardBits = 12

// guards keeps the spinlocks outside the words, so that a structure has the
// same layout under every strategy. Two words may share one.
var guards [1 << guardBits]guard

// lockGuard takes the spinlock of the word at p.
func lockGuard(p unsafe.Pointer) *guard {
	if p == nil {
		// Fault before the guard is held, or a caller that recovers would leave it locked.
		_ = *(*byte)(p)
	}
	const goldenRatio = 0x9E3779B97F4A7C15
	g := &guards[uint64(uintptr(p)>>2)*goldenRatio>>(64-guardBits)]
	if atomic.SwapUint32(&g.held, 1) != 0 {
		g.lockSlow()
	}
	return g
}

// lockSlow spins, and sleeps now and then in case the holder is not running.
func (g *guard) lockSlow() {
	const spinsPerSleep, shortest, longest = 1000, time.Millisecond, time.Second
	sleep := shortest
	for spins := 1; atomic.LoadUint32(&g.held) != 0 || atomic.SwapUint32(&g.held, 1) != 0; spins++ {
		pause()
		if spins%spinsPerSleep == 0 {
			cpu.Sleep(sleep)
			if sleep += rand.N(sleep); sleep > longest {
				sleep = shortest
			}
		}
	}
}

// unlock is a full barrier. After an ordinary store, a later Load, which skips
// the spinlock, could overtake the change to the word.
func (g *guard) unlock() { atomic.StoreUint32(&g.held, 0) }

func emulatedCompareExchange[W Word](p *W, old, new W) (seen W) {
	g := lockGuard(unsafe.Pointer(p))
	if seen = load(p); seen == old {
		store(p, new)
	}
	g.unlock()
	return seen
}

func emulatedAdd[W Word](p *W, v W) (old W) {
	g := lockGuard(unsafe.Pointer(p))
	old = load(p)
	store(p, old+v)
	g.unlock()
	return old
}

func emulatedStore[W Word](p *W, v W) {
	g := lockGuard(unsafe.Pointer(p))
	store(p, v)
	g.unlock()
}

// emulatedUpdate keeps some bits of *p and sets others, which covers or, and
// and exchange.
func emulatedUpdate[W Word](p *W, keep, set W) (old W) {
	old = load(p)
	for {
		seen := emulatedCompareExchange(p, old, old&keep|set)
		if seen == old {
			return old
		}
		old = seen
	}
}
