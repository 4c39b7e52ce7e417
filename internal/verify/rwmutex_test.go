package verify

import (
	"testing"
	"time"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/lock/instrumented"
)

func TestRWMutexAndItsSoundCopyPass(t *testing.T) {
	c := Config{Time: 10 * time.Millisecond, Seed: 1}
	if r, err := checkRWMutex(t.Context(), c); err != nil || r.Fault != "" || r.Rounds == 0 {
		t.Errorf("%+v, %v", r, err)
	}
	if r, err := huntRWMutexBug(t.Context(), c, "", time.Minute); err != nil || r.Fault != "" || r.Rounds == 0 {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestStressCatchesEveryRWMutexBug(t *testing.T) {
	if !atomics.Assembly {
		t.Skip("the race detector may be on, and would object first")
	}
	for _, bug := range instrumented.RWBugs {
		t.Run(string(bug), func(t *testing.T) {
			// Each try is short, so that the scripted checks stay small.
			for seed, start := uint64(0), time.Now(); time.Since(start) < 5*time.Minute; seed++ {
				if r, err := huntRWMutexBug(t.Context(), Config{Time: 20 * time.Millisecond << min(seed, 8), Seed: seed}, bug, 200*time.Millisecond); err != nil {
					t.Fatal(err)
				} else if r.Fault != "" {
					return
				}
			}
			t.Error("it escaped")
		})
	}
}
