package main

import (
	"testing"

	"github.com/atomstress/atomstress/scenarios"
)

func TestSlowDoesUncreditedWork(t *testing.T) {
	for percent, want := range map[int]uint64{0: 8730, 3: 9000, 10: 9700} {
		var done, checked uint64
		w := slow(func(*scenarios.Env) scenarios.Workload {
			return scenarios.Workload{
				Start: func(*scenarios.Worker) scenarios.Batch { return func(n int) { done += uint64(n) } },
				Check: func(ops uint64) error { checked = ops; return nil },
			}
		}, percent)(&scenarios.Env{Workers: slowedWorkers})
		batch := w.Start(&scenarios.Worker{})
		for range 1746 {
			batch(5)
		}
		if err := w.Check(8730); err != nil || done != want || checked != want {
			t.Errorf("%d%%: did %d and checked %d, want %d; %v", percent, done, checked, want, err)
		}
	}
}
