package main

import (
	"testing"
	"time"
)

func TestQuantileNeedsSamplesBeyondIt(t *testing.T) {
	var waits []time.Duration
	for i := range 1000 {
		waits = append(waits, time.Duration(1000-i))
	}
	if p99, p999 := quantile(waits, 0.99), quantile(waits, 0.999); p99 != 991 || p999 != 0 {
		t.Errorf("p99 %d and p99.9 %d, want 991 and none", p99, p999)
	}
}

func TestWaitsGoToTheirOwnSide(t *testing.T) {
	for _, reads := range []float64{0, 100} {
		r := cell{Workers: 3, Reads: reads}.Race(2, time.Millisecond)
		for _, s := range []tally{r.Ours, r.Theirs} {
			// Only a timed call can end a run, so the side in use always has waits.
			if len(r.Ratios) != 2 || (len(s.readers) > 0) != (reads == 100) || (len(s.writers) > 0) != (reads == 0) {
				t.Errorf("%v%% reads: %d ratios, %d readers' and %d writers' waits", reads, len(r.Ratios), len(s.readers), len(s.writers))
			}
		}
	}
}
