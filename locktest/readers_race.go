//go:build race

package locktest

// largestPile is small because the race detector keeps much for each goroutine.
const largestPile = 1 << 12
