// Package atomic stands in for sync/atomic. Each operation is a scheduling
// point and then the real thing, on types of the same size.
package atomic

import (
	"sync/atomic"
	"unsafe"

	"github.com/atomstress/atomstress/internal/explore/sched"
)

type word interface {
	int32 | int64 | uint32 | uint64 | uintptr
}

func point[W word](name string, p *W) {
	shows := sched.Unsigned
	if ^W(0) < 0 {
		shows = sched.Signed
	}
	pointShowing(name, p, shows)
}

func pointShowing[T any](name string, p *T, shows sched.Format) {
	sched.Point(sched.Op{Name: name, At: unsafe.Pointer(p), Size: uint8(unsafe.Sizeof(*p)), Writes: name != "Load", Counts: name == "Add", Shows: shows})
}

func read[W word](p *W) W {
	if unsafe.Sizeof(*p) == 4 {
		return W(atomic.LoadUint32((*uint32)(unsafe.Pointer(p))))
	}
	return W(atomic.LoadUint64((*uint64)(unsafe.Pointer(p))))
}

func replace[W word](p *W, old, new W) bool {
	if unsafe.Sizeof(*p) == 4 {
		return atomic.CompareAndSwapUint32((*uint32)(unsafe.Pointer(p)), uint32(old), uint32(new))
	}
	return atomic.CompareAndSwapUint64((*uint64)(unsafe.Pointer(p)), uint64(old), uint64(new))
}

// update keeps some bits of *p, sets others and adds, which covers every operation that cannot fail.
func update[W word](name string, p *W, keep, set, add W) (old W) {
	point(name, p)
	for {
		if old = read(p); replace(p, old, (old&keep|set)+add) {
			return old
		}
	}
}

func load[W word](p *W) W      { point("Load", p); return read(p) }
func store[W word](p *W, v W)  { update("Store", p, 0, v, 0) }
func swap[W word](p *W, v W) W { return update("Swap", p, 0, v, 0) }
func add[W word](p *W, v W) W  { return update("Add", p, ^W(0), 0, v) + v }
func and[W word](p *W, v W) W  { return update("And", p, v, 0, 0) }
func or[W word](p *W, v W) W   { return update("Or", p, ^W(0), v, 0) }
func compareAndSwap[W word](p *W, old, new W) bool {
	point("CompareAndSwap", p)
	return replace(p, old, new)
}

func LoadInt32(p *int32) int32                          { return load(p) }
func StoreInt32(p *int32, v int32)                      { store(p, v) }
func SwapInt32(p *int32, v int32) int32                 { return swap(p, v) }
func AddInt32(p *int32, v int32) int32                  { return add(p, v) }
func AndInt32(p *int32, v int32) int32                  { return and(p, v) }
func OrInt32(p *int32, v int32) int32                   { return or(p, v) }
func CompareAndSwapInt32(p *int32, old, new int32) bool { return compareAndSwap(p, old, new) }

func LoadInt64(p *int64) int64                          { return load(p) }
func StoreInt64(p *int64, v int64)                      { store(p, v) }
func SwapInt64(p *int64, v int64) int64                 { return swap(p, v) }
func AddInt64(p *int64, v int64) int64                  { return add(p, v) }
func AndInt64(p *int64, v int64) int64                  { return and(p, v) }
func OrInt64(p *int64, v int64) int64                   { return or(p, v) }
func CompareAndSwapInt64(p *int64, old, new int64) bool { return compareAndSwap(p, old, new) }

func LoadUint32(p *uint32) uint32                          { return load(p) }
func StoreUint32(p *uint32, v uint32)                      { store(p, v) }
func SwapUint32(p *uint32, v uint32) uint32                { return swap(p, v) }
func AddUint32(p *uint32, v uint32) uint32                 { return add(p, v) }
func AndUint32(p *uint32, v uint32) uint32                 { return and(p, v) }
func OrUint32(p *uint32, v uint32) uint32                  { return or(p, v) }
func CompareAndSwapUint32(p *uint32, old, new uint32) bool { return compareAndSwap(p, old, new) }

func LoadUint64(p *uint64) uint64                          { return load(p) }
func StoreUint64(p *uint64, v uint64)                      { store(p, v) }
func SwapUint64(p *uint64, v uint64) uint64                { return swap(p, v) }
func AddUint64(p *uint64, v uint64) uint64                 { return add(p, v) }
func AndUint64(p *uint64, v uint64) uint64                 { return and(p, v) }
func OrUint64(p *uint64, v uint64) uint64                  { return or(p, v) }
func CompareAndSwapUint64(p *uint64, old, new uint64) bool { return compareAndSwap(p, old, new) }

func LoadUintptr(p *uintptr) uintptr                          { return load(p) }
func StoreUintptr(p *uintptr, v uintptr)                      { store(p, v) }
func SwapUintptr(p *uintptr, v uintptr) uintptr               { return swap(p, v) }
func AddUintptr(p *uintptr, v uintptr) uintptr                { return add(p, v) }
func AndUintptr(p *uintptr, v uintptr) uintptr                { return and(p, v) }
func OrUintptr(p *uintptr, v uintptr) uintptr                 { return or(p, v) }
func CompareAndSwapUintptr(p *uintptr, old, new uintptr) bool { return compareAndSwap(p, old, new) }

func LoadPointer(p *unsafe.Pointer) unsafe.Pointer {
	pointShowing("Load", p, sched.Address)
	return atomic.LoadPointer(p)
}

func StorePointer(p *unsafe.Pointer, v unsafe.Pointer) {
	pointShowing("Store", p, sched.Address)
	atomic.StorePointer(p, v)
}

func SwapPointer(p *unsafe.Pointer, v unsafe.Pointer) unsafe.Pointer {
	pointShowing("Swap", p, sched.Address)
	return atomic.SwapPointer(p, v)
}

func CompareAndSwapPointer(p *unsafe.Pointer, old, new unsafe.Pointer) bool {
	pointShowing("CompareAndSwap", p, sched.Address)
	return atomic.CompareAndSwapPointer(p, old, new)
}
