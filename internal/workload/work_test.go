package workload

import (
	"testing"
	"time"
)

func TestWorkIsWhatWasAsked(t *testing.T) {
	const units, asked = 100_000, 200 * time.Nanosecond
	for unit := 0.5; unit < 3; unit *= 1.03 {
		try := time.Duration(units * unit)
		calibration := perMicrosecond(units, []time.Duration{9 * try, try, try * 8 / 10, try, try})
		if share := float64(Units(asked, calibration)) * unit / float64(asked); share < 0.99 || share > 1.01 {
			t.Errorf("at %.3f ns a unit, the work is %.3f of what was asked", unit, share)
		}
	}
}

func TestOnlyZeroIsNoWork(t *testing.T) {
	for d, want := range map[time.Duration]int{0: 0, 1: 1, 200: 20, time.Millisecond: 100_000} {
		if got := Units(d, 100); got != want {
			t.Errorf("%v is %d units, want %d", d, got, want)
		}
	}
}
