package sys

import (
	"reflect"
	"unsafe"
)

// Allocator is an [Arena], or something that stands for one.
type Allocator interface {
	Alloc(size int) unsafe.Pointer
}

// Collected is an arena in a process whose garbage collector may run.
type Collected struct{ *Arena }

// NoteHeap records that some of the state that belongs in a lies on the Go heap.
func NoteHeap(a Allocator) {
	if arena, ok := a.(interface{ noteHeap() }); ok {
		arena.noteHeap()
	}
}

func (a *Arena) noteHeap() { a.UsesHeap = true }

// Make returns n adjacent zero values on lines of their own. It never puts a
// pointer where a running collector would miss it.
func Make[T any](from Allocator, n int) []T {
	size := int(reflect.TypeFor[T]().Size())
	collected, ok := from.(Collected)
	if !ok || !holdsPointers(reflect.TypeFor[T]()) {
		return unsafe.Slice((*T)(from.Alloc(n*size)), n)
	}
	if n == 1 {
		return unsafe.Slice(OnHeap[T](from), 1)
	}
	collected.noteHeap()
	margin := (LineSize + size - 1) / size
	return make([]T, n+2*margin)[margin : margin+n : margin+n]
}

// OnHeap returns a zero value on lines of its own, which belongs in a but lies on the Go heap.
func OnHeap[T any](a Allocator) *T {
	NoteHeap(a)
	return &new(padded[T]).value
}

type padded[T any] struct {
	_     [LineSize]byte
	value T
	_     [LineSize]byte
}

func holdsPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() > 0 && holdsPointers(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if holdsPointers(field.Type) {
				return true
			}
		}
		return false
	case reflect.Chan, reflect.Func, reflect.Interface, reflect.Map, reflect.Pointer, reflect.Slice, reflect.String, reflect.UnsafePointer:
		return true
	}
	return false
}
