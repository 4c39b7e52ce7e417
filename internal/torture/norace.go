//go:build !race

package torture

import "sync/atomic"

// largestPile bounds the memory for stacks, since each hold has a goroutine.
const largestPile = 1 << 16

// Tick advances a clock that goroutines share.
func Tick(clock *atomic.Int64) int64 { return clock.Add(1) }
