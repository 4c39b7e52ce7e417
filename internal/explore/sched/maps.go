package sched

import (
	"cmp"
	"maps"
	"slices"
)

// Entries ranges over a map in the order of its keys, since a schedule could not
// be run again if the order changed.
type Entries[K cmp.Ordered, V any] struct {
	of    map[K]V
	keys  []K
	Key   K
	Value V
}

// Sorted starts the range. The zeros declare the loop's variables.
func Sorted[M ~map[K]V, K cmp.Ordered, V any](of M) (entries *Entries[K, V], key K, value V) {
	return &Entries[K, V]{of: of, keys: slices.Sorted(maps.Keys(of))}, key, value
}

// Next moves to the next entry that has not been deleted, and reports whether there is one.
func (e *Entries[K, V]) Next() (present bool) {
	for ; !present && len(e.keys) > 0; e.keys = e.keys[1:] {
		e.Key = e.keys[0]
		e.Value, present = e.of[e.Key]
	}
	return present
}
