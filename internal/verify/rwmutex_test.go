package verify

import (
	"strings"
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
		r, err := huntRWMutexBug(t.Context(), Config{Time: 2 * time.Minute, Seed: 1}, bug, 200*time.Millisecond)
		if err != nil || r.Fault == "" {
			t.Errorf("%s escaped: %v", bug, err)
		}
		cause, _, _ := strings.Cut(r.Fault, "\n")
		t.Log(bug, ": ", cause)
	}
}
