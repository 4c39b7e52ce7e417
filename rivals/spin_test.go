package rivals

import (
	"runtime"
	"testing"
)

func TestWaitersYieldAllTheTimeOnlyIfTheyFillTheProcessors(t *testing.T) {
	waiters := make([]spinner, min(runtime.GOMAXPROCS(0), runtime.NumCPU()))
	for i := range waiters {
		for range 3 {
			waiters[i].pauses = patience
			waiters[i].pause(1)
		}
		if last := i == len(waiters)-1; waiters[i].crowded != last {
			t.Errorf("waiter %d of %d: %+v", i+1, len(waiters), waiters[i])
		}
	}
	for i := range waiters {
		waiters[i].end()
	}
	if left := impatient.Load(); left != 0 {
		t.Errorf("%d waiters are still counted", left)
	}
}
