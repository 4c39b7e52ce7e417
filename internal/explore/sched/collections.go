package sched

import (
	"cmp"
	"iter"
	"reflect"
	"slices"
	"unsafe"
)

// The compiler leaves the accesses of maps, copy and append to the runtime, so
// rewritten code reports them through the functions here.

func accessMap[M any](m M, kind accessKind) {
	if at := *(*unsafe.Pointer)(unsafe.Pointer(&m)); at != nil {
		accessed(at, 1, kind|onMap)
	}
}

// ReadMap comes before a look into a map.
func ReadMap[M any](m M) M {
	accessMap(m, 0)
	return m
}

// WriteMap comes before a change to a map.
func WriteMap[M any](m M) M {
	accessMap(m, writing)
	return m
}

// Held has the maps that a statement will change once its calls have returned.
type Held struct{ maps []unsafe.Pointer }

// Hold adds a map to them.
func Hold[M any](h *Held, m M) M {
	h.maps = append(h.maps, *(*unsafe.Pointer)(unsafe.Pointer(&m)))
	return m
}

// Written comes after the statement.
func (h *Held) Written() {
	for _, m := range h.maps {
		accessMap(m, writing)
	}
}

// Mapping has the operations on a map as methods, which run after their arguments.
type Mapping[K comparable, V any] map[K]V

// MappingOf converts a map.
func MappingOf[M ~map[K]V, K comparable, V any](m M) Mapping[K, V] { return Mapping[K, V](m) }

// Get stands for an index expression.
func (m Mapping[K, V]) Get(key K) V { return ReadMap(m)[key] }

// Lookup stands for one with two results.
func (m Mapping[K, V]) Lookup(key K) (V, bool) {
	value, ok := ReadMap(m)[key]
	return value, ok
}

// Delete stands for the built-in.
func (m Mapping[K, V]) Delete(key K) { delete(WriteMap(m), key) }

// Clear stands for the built-in.
func (m Mapping[K, V]) Clear() { clear(WriteMap(m)) }

func accessSlice[E any](s []E, kind accessKind) {
	if len(s) > 0 {
		accessed(unsafe.Pointer(&s[0]), uintptr(len(s))*unsafe.Sizeof(s[0]), kind)
	}
}

// ReadSlice comes before a conversion to a string.
func ReadSlice[S ~[]E, E any](s S) S {
	accessSlice(s, 0)
	return s
}

// ClearSlice stands for the built-in.
func ClearSlice[S ~[]E, E any](s S) {
	accessSlice(s, writing)
	clear(s)
}

// Copy stands for the built-in.
func Copy[To, From ~[]E, E any](to To, from From) int {
	n := min(len(to), len(from))
	accessSlice(from[:n], 0)
	accessSlice(to[:n], writing)
	return copy(to, from)
}

// CopyString stands for copy from a string.
func CopyString[To ~[]byte, From ~string](to To, from From) int {
	accessSlice(to[:min(len(to), len(from))], writing)
	return copy(to, from)
}

// Append stands for the built-in with a slice to add.
func Append[To, From ~[]E, E any](to To, from From) To {
	accessSlice(from, 0)
	accessAppend(to, len(from))
	return append(to, from...)
}

// AppendString stands for append with a string to add.
func AppendString[To ~[]byte, From ~string](to To, from From) To {
	accessAppend(to, len(from))
	return append(to, from...)
}

func accessAppend[E any](to []E, n int) {
	if len(to)+n <= cap(to) {
		accessSlice(to[len(to):len(to)+n], writing)
	} else {
		accessSlice(to, 0)
	}
}

// Reads comes before a call that looks at one of the standard library's buffers or lists.
func Reads[T any](p *T) *T {
	accessed(unsafe.Pointer(p), 1, 0)
	return p
}

// Changes comes before a call that changes one.
func Changes[T any](p *T) *T {
	accessed(unsafe.Pointer(p), 1, writing)
	return p
}

// Key numbers a key as it is stored, since an address cannot give it a place that is the same in every run.
func Key[K any](key K) K {
	if g := scheduled(); g != nil && !orderedByValue(reflect.TypeFor[K]()) {
		g.w.arrive(key)
	}
	return key
}

func orderedByValue(t reflect.Type) bool {
	return t.Kind() == reflect.String || t.Kind() <= reflect.Uint64
}

func (w *world) arrive(key any) int {
	if w.arrivals == nil {
		w.arrivals = map[any]int{}
	}
	if w.arrivals[key] == 0 {
		w.arrivals[key] = len(w.arrivals) + 1
	}
	return w.arrivals[key]
}

// arrange puts keys in an order that depends on the schedule's seed alone.
func arrange[K any](keys []K) {
	g := scheduled()
	if g == nil || len(keys) < 2 {
		return
	}
	switch keys := any(keys).(type) {
	case []string:
		slices.Sort(keys)
	case []int:
		slices.Sort(keys)
	default:
		g.w.sort(reflect.ValueOf(keys))
	}
	shuffle(g, keys)
}

func (w *world) sort(keys reflect.Value) {
	type entry struct {
		arrival int
		key     reflect.Value
	}
	entries, copied := make([]entry, keys.Len()), reflect.AppendSlice(reflect.Zero(keys.Type()), keys)
	for i := range entries {
		if entries[i].key = copied.Index(i); !orderedByValue(keys.Type().Elem()) {
			entries[i].arrival = w.arrivals[entries[i].key.Interface()]
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.arrival != b.arrival {
			return a.arrival - b.arrival
		}
		return compareKeys(a.key, b.key)
	})
	for i, e := range entries {
		keys.Index(i).Set(e.key)
	}
}

func compareKeys(a, b reflect.Value) (order int) {
	switch kind := a.Kind(); {
	case !a.IsValid() || !b.IsValid():
		return cmp.Compare(kind, b.Kind())
	case a.Type() != b.Type():
		return cmp.Compare(a.Type().String(), b.Type().String())
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case kind == reflect.String:
		return cmp.Compare(a.String(), b.String())
	case kind == reflect.Bool && a.Bool() != b.Bool():
		return map[bool]int{false: -1, true: 1}[a.Bool()]
	case kind == reflect.Pointer || kind == reflect.Chan || kind == reflect.UnsafePointer:
		return cmp.Compare(a.Pointer(), b.Pointer())
	case kind == reflect.Interface:
		return compareKeys(a.Elem(), b.Elem())
	case kind == reflect.Struct:
		for i := 0; i < a.NumField() && order == 0; i++ {
			order = compareKeys(a.Field(i), b.Field(i))
		}
	case kind == reflect.Array:
		for i := 0; i < a.Len() && order == 0; i++ {
			order = compareKeys(a.Index(i), b.Index(i))
		}
	}
	return order
}

// shuffle leaves the order alone under the seed of the exhaustive search.
func shuffle[T any](g *goroutine, items []T) {
	if g.w.drew = g.w.drew || len(items) > 1 && !g.quiet; g.w.seed == 0 {
		return
	}
	for i := len(items) - 1; i > 0; i-- {
		j := g.draw() % uint64(i+1)
		items[i], items[j] = items[j], items[i]
	}
}

// Entries ranges over a map.
type Entries[K comparable, V any] struct {
	of    map[K]V
	keys  []K
	Key   K
	Value V
}

// Ranging starts the range. The zeros declare the loop's variables.
func Ranging[M ~map[K]V, K comparable, V any](of M) (entries *Entries[K, V], key K, value V) {
	keys := make([]K, 0, len(of))
	for key := range ReadMap(of) {
		keys = append(keys, key)
	}
	arrange(keys)
	return &Entries[K, V]{of: of, keys: keys}, key, value
}

// Next moves to the next entry that has not been deleted, and reports whether there is one.
func (e *Entries[K, V]) Next() (present bool) {
	for ReadMap(e.of); !present && len(e.keys) > 0; e.keys = e.keys[1:] {
		e.Key = e.keys[0]
		e.Value, present = e.of[e.Key]
	}
	return present
}

// ranged has methods in place of closures, whose accesses the compiler would report as the program's.
type ranged[K comparable, V any] map[K]V

func (m ranged[K, V]) all(yield func(K, V) bool) {
	for e, _, _ := Ranging(m); e.Next() && yield(e.Key, e.Value); {
	}
}

func (m ranged[K, V]) keys(yield func(K) bool) {
	for e, _, _ := Ranging(m); e.Next() && yield(e.Key); {
	}
}

func (m ranged[K, V]) values(yield func(V) bool) {
	for e, _, _ := Ranging(m); e.Next() && yield(e.Value); {
	}
}

func MapsAll[M ~map[K]V, K comparable, V any](m M) iter.Seq2[K, V] { return ranged[K, V](m).all }
func MapsKeys[M ~map[K]V, K comparable, V any](m M) iter.Seq[K]    { return ranged[K, V](m).keys }
func MapsValues[M ~map[K]V, K comparable, V any](m M) iter.Seq[V]  { return ranged[K, V](m).values }
