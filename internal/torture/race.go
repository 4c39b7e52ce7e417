//go:build race

package torture

import (
	"runtime"
	"sync/atomic"
)

// largestPile is small because the race detector keeps much for each goroutine.
const largestPile = 1 << 12

// Tick advances a clock that goroutines share. The race detector does not take that
// for synchronization, so it hides no race from it.
func Tick(clock *atomic.Int64) int64 {
	runtime.RaceDisable()
	defer runtime.RaceEnable()
	return clock.Add(1)
}
