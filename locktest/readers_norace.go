//go:build !race

package locktest

// largestPile bounds the memory for stacks, since each hold has a goroutine.
const largestPile = 1 << 16
