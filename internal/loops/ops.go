package loops

import (
	"sync/atomic"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/strategies"
)

// Ops is the operations of one strategy at one width, as values, so that one check can
// run on every strategy and on a faulty stand-in. Operands are cut to that width.
type Ops struct {
	Strategy string
	Width    int

	FetchOr, FetchAnd, FetchAdd, Exchange func(p unsafe.Pointer, v uint64) (old uint64)
	Or, And, Store                        func(p unsafe.Pointer, v uint64)
	TestAndSet                            func(p unsafe.Pointer, bit uint) (wasSet bool)
	CompareExchange                       func(p unsafe.Pointer, old, new uint64) (seen uint64)
	Load                                  func(p unsafe.Pointer) uint64
}

// Mask returns the word that has every bit set.
func (o *Ops) Mask() uint64 { return ^uint64(0) >> (64 - o.Width) }

// AllOps returns every strategy, in order, at 32 and then 64 bits.
func AllOps() (all []Ops) {
	for _, s := range strategies.Table {
		all = append(all, bothWidthsByStrategy[s.Name]()...)
	}
	return all
}

//strategies:each
func bothWidths[S atomics.Strategy]() []Ops { return []Ops{opsOf[S, uint32](), opsOf[S, uint64]()} }

func opsOf[S atomics.Strategy, W atomics.Word]() Ops {
	return Ops{
		Strategy:   atomics.Name[S](),
		Width:      8 * int(unsafe.Sizeof(W(0))),
		FetchOr:    func(p unsafe.Pointer, v uint64) uint64 { return uint64(atomics.FetchOr[S]((*W)(p), W(v))) },
		FetchAnd:   func(p unsafe.Pointer, v uint64) uint64 { return uint64(atomics.FetchAnd[S]((*W)(p), W(v))) },
		FetchAdd:   func(p unsafe.Pointer, v uint64) uint64 { return uint64(atomics.FetchAdd[S]((*W)(p), W(v))) },
		Exchange:   func(p unsafe.Pointer, v uint64) uint64 { return uint64(atomics.Exchange[S]((*W)(p), W(v))) },
		Or:         func(p unsafe.Pointer, v uint64) { atomics.Or[S]((*W)(p), W(v)) },
		And:        func(p unsafe.Pointer, v uint64) { atomics.And[S]((*W)(p), W(v)) },
		Store:      func(p unsafe.Pointer, v uint64) { atomics.Store[S]((*W)(p), W(v)) },
		TestAndSet: func(p unsafe.Pointer, bit uint) bool { return atomics.TestAndSet[S]((*W)(p), bit) },
		Load:       func(p unsafe.Pointer) uint64 { return uint64(atomics.Load[S]((*W)(p))) },
		CompareExchange: func(p unsafe.Pointer, old, new uint64) uint64 {
			return uint64(atomics.CompareExchange[S]((*W)(p), W(old), W(new)))
		},
	}
}

// PaddedWord holds a word of either width, on cache lines of its own.
type PaddedWord struct {
	// This type is aligned to 8 bytes even on 32-bit platforms.
	value atomic.Uint64
	_     [120]byte
}

// Pointer returns the word's address.
func (w *PaddedWord) Pointer() unsafe.Pointer { return unsafe.Pointer(&w.value) }
