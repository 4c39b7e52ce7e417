package workload

import (
	"math"
	"slices"
	"time"
)

// Work performs n units of private computation, which stands for time spent holding a
// lock or thinking. A unit is one multiplication that depends on the one before,
// so its cost follows the clock rate and not code alignment.
func Work(n int) {
	if n > 0 {
		Multiply(n)
	}
}

// Calibrate measures units of work per microsecond.
func Calibrate() float64 {
	const units, tries = 100_000, 301
	took := make([]time.Duration, tries)
	for i := range took {
		start := time.Now()
		Work(units)
		took[i] = time.Since(start)
	}
	return perMicrosecond(units, took)
}

// perMicrosecond goes by the median try. The fastest would be a burst of a clock
// rate that the work does not get, and the mean would count interruptions.
func perMicrosecond(units int, took []time.Duration) float64 {
	slices.Sort(took)
	rate := float64(units) * float64(time.Microsecond) / float64(max(1, took[len(took)/2]))
	return max(0.1, math.Round(10*rate)/10)
}

// Units converts d to work at a calibration. Only zero converts to no work.
func Units(d time.Duration, perMicrosecond float64) int {
	if d <= 0 {
		return 0
	}
	return max(1, int(math.Round(float64(d)/float64(time.Microsecond)*perMicrosecond)))
}
