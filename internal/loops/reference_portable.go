//go:build !(amd64 || arm64) || race

package loops

import "sync/atomic"

// ReferenceV1 adds one to *word n times, with think multiplications after each.
// It must never change.
func ReferenceV1(word *uint32, n, think int) {
	product := uint64(think) | 1
	for range n {
		atomic.AddUint32(word, 1)
		for range think {
			product *= product
		}
	}
	if product == 0 {
		panic("an odd number squared to zero") // Keeps the multiplications.
	}
}
