package sched

import (
	"cmp"
	"reflect"
	"slices"
	"sort"
)

// Sorting reads a slice, and writes it unless it is in order already.

func sortOrdered[E cmp.Ordered](s []E) {
	if accessSlice(s, 0); !slices.IsSorted(s) {
		accessSlice(s, writing)
	}
	slices.Sort(s)
}

func SortInts(s []int)         { sortOrdered(s) }
func SortStrings(s []string)   { sortOrdered(s) }
func SortFloat64s(s []float64) { sortOrdered(s) }

func SortSlice(s any, less func(i, j int) bool)       { sort.Sort(watchedSlice(s, less)) }
func SortSliceStable(s any, less func(i, j int) bool) { sort.Stable(watchedSlice(s, less)) }

// sorted reports each swap.
type sorted struct {
	slice reflect.Value
	less  func(i, j int) bool
	swap  func(i, j int)
}

func watchedSlice(s any, less func(i, j int) bool) sorted {
	return sorted{reflect.ValueOf(s), less, reflect.Swapper(s)}
}

func (s sorted) Len() int           { return s.slice.Len() }
func (s sorted) Less(i, j int) bool { return s.less(i, j) }

func (s sorted) Swap(i, j int) {
	for _, at := range [...]int{i, j} {
		accessed(s.slice.Index(at).Addr().UnsafePointer(), s.slice.Type().Elem().Size(), writing)
	}
	s.swap(i, j)
}
