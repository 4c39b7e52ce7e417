package sched

import (
	"sync/atomic"
	"unsafe"
)

// The stand-in for a function of the standard library is named after its package
// and itself, as TimeSleep is. That for a type has the type's own name, which an
// embedded field takes, and its size and alignment, so that no field moves.

// atomicStep is the scheduling point before an atomic operation, and what was there.
type atomicStep struct {
	g     *goroutine
	o     *object
	found uint64
	shows format
}

func beginAtomic(name string, at unsafe.Pointer, size uintptr, shows format) atomicStep {
	g := synchronizing()
	if g == nil {
		return atomicStep{}
	}
	g.await(op{name: name, at: at, size: uint8(size), writes: name != "Load", counts: name == "Add"}, nil)
	return atomicStep{g, g.w.objects.of(at), peek(at, uint8(size)), shows}
}

// end comes after the real operation, and returns whether that wrote.
func (s atomicStep) end(wrote bool) bool {
	g := s.g
	if g == nil {
		return wrote
	}
	next, kind := &g.op, atomically
	if g.touch(s.o, wrote); next.name == "Store" {
		s.o.released = s.o.released[:0] // A store observes nothing, and hides what came before it.
	}
	if g.acquire(s.o.released); wrote {
		kind |= writing
	}
	if g.logging() {
		s.trace(wrote)
	}
	if g.access(next.at, max(1, uintptr(next.size)), kind); wrote {
		g.release(&s.o.released)
	}
	return wrote
}

func (s atomicStep) trace(wrote bool) {
	g, next := s.g, &s.g.op
	outcome := ""
	if next.name == "CompareAndSwap" {
		outcome = map[bool]string{true: " succeeds", false: " fails"}[wrote]
	}
	if next.size == 0 {
		g.amend(outcome)
		return
	}
	found := g.w.show(s.found, next.size, s.shows)
	if wrote {
		g.log(next.name + outcome + ": " + found + " -> " + g.w.show(peek(next.at, next.size), next.size, s.shows))
	} else {
		g.log(next.name + outcome + ": finds " + found)
	}
}

type word interface {
	int32 | int64 | uint32 | uint64 | uintptr
}

func beginWord[W word](name string, p *W) atomicStep {
	shows := unsigned
	if ^W(0) < 0 {
		shows = signed
	}
	return beginAtomic(name, unsafe.Pointer(p), unsafe.Sizeof(*p), shows)
}

func read[W word](p *W) W { return W(peek(unsafe.Pointer(p), uint8(unsafe.Sizeof(*p)))) }

func replace[W word](p *W, old, new W) bool {
	if unsafe.Sizeof(*p) == 4 {
		return atomic.CompareAndSwapUint32((*uint32)(unsafe.Pointer(p)), uint32(old), uint32(new))
	}
	return atomic.CompareAndSwapUint64((*uint64)(unsafe.Pointer(p)), uint64(old), uint64(new))
}

// update keeps some bits of *p, sets others and adds, which covers every operation that cannot fail.
func update[W word](name string, p *W, keep, set, add W) (old W) {
	step := beginWord(name, p)
	for {
		if old = read(p); replace(p, old, (old&keep|set)+add) {
			step.end(true)
			return old
		}
	}
}

// These stand for the functions of every width: AddInt32 is AtomicAdd[int32].

func AtomicStore[W word](p *W, v W)  { update("Store", p, 0, v, 0) }
func AtomicSwap[W word](p *W, v W) W { return update("Swap", p, 0, v, 0) }
func AtomicAdd[W word](p *W, v W) W  { return update("Add", p, ^W(0), 0, v) + v }
func AtomicAnd[W word](p *W, v W) W  { return update("And", p, v, 0, 0) }
func AtomicOr[W word](p *W, v W) W   { return update("Or", p, ^W(0), v, 0) }

func AtomicLoad[W word](p *W) W {
	defer beginWord("Load", p).end(false)
	return read(p)
}

func AtomicCompareAndSwap[W word](p *W, old, new W) bool {
	return beginWord("CompareAndSwap", p).end(replace(p, old, new))
}

func beginPointer(name string, p *unsafe.Pointer) atomicStep {
	return beginAtomic(name, unsafe.Pointer(p), unsafe.Sizeof(*p), address)
}

func AtomicLoadPointer(p *unsafe.Pointer) unsafe.Pointer {
	defer beginPointer("Load", p).end(false)
	return atomic.LoadPointer(p)
}

func AtomicStorePointer(p *unsafe.Pointer, v unsafe.Pointer) {
	defer beginPointer("Store", p).end(true)
	atomic.StorePointer(p, v)
}

func AtomicSwapPointer(p *unsafe.Pointer, v unsafe.Pointer) unsafe.Pointer {
	defer beginPointer("Swap", p).end(true)
	return atomic.SwapPointer(p, v)
}

func AtomicCompareAndSwapPointer(p *unsafe.Pointer, old, new unsafe.Pointer) bool {
	return beginPointer("CompareAndSwap", p).end(atomic.CompareAndSwapPointer(p, old, new))
}

// integer is a W with the alignment of Real.
type integer[W word, Real any] struct {
	_ [0]Real
	v W
}

type (
	Int32   = integer[int32, atomic.Int32]
	Int64   = integer[int64, atomic.Int64]
	Uint32  = integer[uint32, atomic.Uint32]
	Uint64  = integer[uint64, atomic.Uint64]
	Uintptr = integer[uintptr, atomic.Uintptr]
)

func (x *integer[W, _]) Load() W                        { return AtomicLoad(&x.v) }
func (x *integer[W, _]) Store(v W)                      { AtomicStore(&x.v, v) }
func (x *integer[W, _]) Swap(v W) W                     { return AtomicSwap(&x.v, v) }
func (x *integer[W, _]) Add(v W) W                      { return AtomicAdd(&x.v, v) }
func (x *integer[W, _]) And(v W) W                      { return AtomicAnd(&x.v, v) }
func (x *integer[W, _]) Or(v W) W                       { return AtomicOr(&x.v, v) }
func (x *integer[W, _]) CompareAndSwap(old, new W) bool { return AtomicCompareAndSwap(&x.v, old, new) }

type Bool struct{ real atomic.Bool }

func (x *Bool) begin(name string) atomicStep { return beginAtomic(name, unsafe.Pointer(x), 4, truth) }

func (x *Bool) Load() bool {
	defer x.begin("Load").end(false)
	return x.real.Load()
}

func (x *Bool) Store(v bool) {
	defer x.begin("Store").end(true)
	x.real.Store(v)
}

func (x *Bool) Swap(v bool) bool {
	defer x.begin("Swap").end(true)
	return x.real.Swap(v)
}

func (x *Bool) CompareAndSwap(old, new bool) bool {
	return x.begin("CompareAndSwap").end(x.real.CompareAndSwap(old, new))
}

type Pointer[T any] struct {
	_ [0]*T
	v unsafe.Pointer
}

func (x *Pointer[T]) Load() *T     { return (*T)(AtomicLoadPointer(&x.v)) }
func (x *Pointer[T]) Store(v *T)   { AtomicStorePointer(&x.v, unsafe.Pointer(v)) }
func (x *Pointer[T]) Swap(v *T) *T { return (*T)(AtomicSwapPointer(&x.v, unsafe.Pointer(v))) }
func (x *Pointer[T]) CompareAndSwap(old, new *T) bool {
	return AtomicCompareAndSwapPointer(&x.v, unsafe.Pointer(old), unsafe.Pointer(new))
}

type Value struct{ real atomic.Value }

func (x *Value) begin(name string) atomicStep {
	return beginAtomic(name, unsafe.Pointer(x), 0, address)
}

func (x *Value) Load() any {
	defer x.begin("Load").end(false)
	return x.real.Load()
}

func (x *Value) Store(v any) {
	defer x.begin("Store").end(true)
	x.real.Store(v)
}

func (x *Value) Swap(v any) any {
	defer x.begin("Swap").end(true)
	return x.real.Swap(v)
}

func (x *Value) CompareAndSwap(old, new any) bool {
	return x.begin("CompareAndSwap").end(x.real.CompareAndSwap(old, new))
}
