package search

import (
	"errors"
	"fmt"
	"slices"
	"testing"
)

// interleave runs workers of so many steps each, and returns their order.
func interleave(c Chooser, left []int) (order []Move) {
	for {
		var moves []Move
		for worker, steps := range left {
			if steps > 0 {
				moves = append(moves, Move(worker))
			}
		}
		free := len(moves)
		if free == 0 {
			return order
		}
		if len(order) > 0 {
			if i := slices.Index(moves, order[len(order)-1]); i >= 0 {
				moves[0], moves[i], free = moves[i], moves[0], 1
			}
		}
		move := c.Choose(moves, free)
		left[move]--
		order = append(order, move)
	}
}

// preemptionsIn counts the switches away from a worker that runs again later.
func preemptionsIn(order []Move) (n int) {
	for i := 1; i < len(order); i++ {
		if order[i] != order[i-1] && slices.Contains(order[i:], order[i-1]) {
			n++
		}
	}
	return n
}

func TestEveryScheduleWithinTheBoundRunsOnce(t *testing.T) {
	// The expected counts come from filtering all 3^7 sequences.
	want := make([]float64, 6)
	for code := range 2187 {
		var order []Move
		var steps [3]int
		for ; len(order) < 7; code /= 3 {
			order = append(order, Move(code%3))
			steps[code%3]++
		}
		for bound := preemptionsIn(order); steps == [3]int{2, 2, 3} && bound < len(want); bound++ {
			want[bound]++
		}
	}
	for bound, want := range want {
		seen := map[string]int{}
		plain, err := Systematic{Preemptions: bound, Run: func(c *Cursor) bool {
			seen[fmt.Sprint(interleave(c, []int{2, 2, 3}))]++
			return false
		}}.Search(t.Context())
		if err != nil || plain.Schedules != want || float64(len(seen)) != want || plain.Cut != (want < 210) {
			t.Errorf("bound %d: %+v with %d orders, %v; want %v", bound, plain, len(seen), err, want)
		}
		var left []int
		merged, err := Systematic{
			Preemptions: bound,
			Run:         func(c *Cursor) bool { left = []int{2, 2, 3}; interleave(c, left); return false },
			Fingerprint: func() uint64 { return uint64(left[0]<<24 | left[1]<<16 | left[2]<<8) },
		}.Search(t.Context())
		if err != nil || merged.Schedules != want {
			t.Errorf("bound %d with fingerprints: %+v, %v; want %v", bound, merged, err, want)
		}
	}
}

func TestAProgramThatChangesIsNoticed(t *testing.T) {
	workers := []int{2}
	_, err := Systematic{Preemptions: Unbounded, Run: func(c *Cursor) bool {
		workers = append(workers, 2)
		interleave(c, slices.Clone(workers))
		return false
	}}.Search(t.Context())
	if !errors.Is(err, ErrUnrepeatable) {
		t.Errorf("got %v", err)
	}
}
