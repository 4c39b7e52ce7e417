package model

import (
	"context"
	"math/bits"
	"slices"

	"github.com/atomstress/atomstress/internal/explore/search"
)

// unbounded is the bound on preemptions that admits every schedule.
const unbounded = search.Unbounded

// testCase is a world and a program for each of its workers.
type testCase struct {
	Name     string
	Setup    Setup
	Programs [][]Call
	// Preemptions bounds the switches away from a worker that could have gone on.
	Preemptions int
}

// outcome is what a search found.
type outcome struct {
	// Schedules counts the complete schedules, and is meaningless after a failure.
	// It can outgrow any integer type.
	Schedules float64
	States    int
	// Failing is the shortest schedule that violates an invariant, or nil.
	Failing []uint8
}

// searchCase tries every schedule of c that is within its bound.
func searchCase(ctx context.Context, c testCase) (outcome, error) {
	m := newScheduler(c)
	return m.search(ctx, c.Preemptions, m.fingerprint)
}

// search runs every schedule in full if fingerprint is nil.
func (m *scheduler) search(ctx context.Context, preemptions int, fingerprint func() uint64) (outcome, error) {
	defer m.close()
	var moves []search.Move
	run := func(c *search.Cursor) (failed bool) {
		m.restart()
		last, movable := search.Move(-1), m.movable()
		if known := c.Known(); len(known) > 0 {
			last = known[len(known)-1]
			for _, worker := range known[:len(known)-1] {
				m.threads[worker].resume()
			}
			movable = m.step(int(last))
		}
		for ; movable != 0; movable = m.step(int(last)) {
			moves = moves[:0]
			for rest := movable; rest != 0; rest &= rest - 1 {
				moves = append(moves, search.Move(bits.TrailingZeros8(rest)))
			}
			free := len(moves)
			if i := slices.Index(moves, last); i >= 0 && preemptions != unbounded {
				moves, free = slices.Insert(slices.Delete(moves, i, i+1), 0, last), 1
			}
			if last = c.Choose(moves, free); c.Spent() {
				return false
			}
		}
		return m.world.Violation() != nil
	}
	found, err := search.Systematic{Run: run, Preemptions: preemptions, Fingerprint: fingerprint}.Search(ctx)
	result := outcome{Schedules: found.Schedules, States: found.States}
	for _, worker := range found.Path {
		result.Failing = append(result.Failing, uint8(worker))
	}
	return result, err
}
