package team

import (
	"errors"
	"testing"

	"github.com/atomstress/atomstress/internal/machine"
)

func TestWorkersArePinnedInTurn(t *testing.T) {
	cpus, err := machine.Affinity()
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip("needs pinning")
	}
	team, err := New(5, cpus)
	if err != nil {
		t.Fatal(err)
	}
	defer team.Close()
	members := []int{4, 1, 2}
	err = team.Run(t.Context(), members, func(rank int) {
		want := cpus[members[rank]%len(cpus)]
		if got, err := machine.Affinity(); err != nil || len(got) != 1 || got[0] != want {
			t.Errorf("worker %d may run on %v (%v), want %d", members[rank], got, err, want)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := New(1, []int{8191}); err == nil {
		t.Error("pinned a worker to a CPU that does not exist")
	}
}
