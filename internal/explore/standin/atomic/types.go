package atomic

import (
	"sync/atomic"
	"unsafe"

	"github.com/atomstress/atomstress/internal/explore/sched"
)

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

func (x *integer[W, _]) Load() W                        { return load(&x.v) }
func (x *integer[W, _]) Store(v W)                      { store(&x.v, v) }
func (x *integer[W, _]) Swap(v W) W                     { return swap(&x.v, v) }
func (x *integer[W, _]) Add(v W) W                      { return add(&x.v, v) }
func (x *integer[W, _]) And(v W) W                      { return and(&x.v, v) }
func (x *integer[W, _]) Or(v W) W                       { return or(&x.v, v) }
func (x *integer[W, _]) CompareAndSwap(old, new W) bool { return compareAndSwap(&x.v, old, new) }

type Bool struct{ real atomic.Bool }

func (x *Bool) after(name string) *atomic.Bool {
	pointShowing(name, &x.real, sched.Truth)
	return &x.real
}

func (x *Bool) Load() bool       { return x.after("Load").Load() }
func (x *Bool) Store(v bool)     { x.after("Store").Store(v) }
func (x *Bool) Swap(v bool) bool { return x.after("Swap").Swap(v) }
func (x *Bool) CompareAndSwap(old, new bool) bool {
	return x.after("CompareAndSwap").CompareAndSwap(old, new)
}

type Pointer[T any] struct{ real atomic.Pointer[T] }

func (x *Pointer[T]) after(name string) *atomic.Pointer[T] {
	pointShowing(name, &x.real, sched.Address)
	return &x.real
}

func (x *Pointer[T]) Load() *T     { return x.after("Load").Load() }
func (x *Pointer[T]) Store(v *T)   { x.after("Store").Store(v) }
func (x *Pointer[T]) Swap(v *T) *T { return x.after("Swap").Swap(v) }
func (x *Pointer[T]) CompareAndSwap(old, new *T) bool {
	return x.after("CompareAndSwap").CompareAndSwap(old, new)
}

type Value struct{ real atomic.Value }

func (x *Value) after(name string) *atomic.Value {
	sched.Point(sched.Op{Name: name, At: unsafe.Pointer(x), Writes: name != "Load"})
	return &x.real
}

func (x *Value) Load() any      { return x.after("Load").Load() }
func (x *Value) Store(v any)    { x.after("Store").Store(v) }
func (x *Value) Swap(v any) any { return x.after("Swap").Swap(v) }
func (x *Value) CompareAndSwap(old, new any) bool {
	return x.after("CompareAndSwap").CompareAndSwap(old, new)
}
