// Package model runs small programs on the twins of lwlock and bufstate under
// every schedule, with a scheduling point at each shared access and each park.
//
// It assumes sequential consistency, and mimics the assembly loops in Go.
// Schedules that reach the same state are continued once, and counted each time.
package model

import (
	"context"
	"math/bits"
	"slices"

	"github.com/atomstress/atomstress/internal/explore/search"
	"github.com/atomstress/atomstress/internal/verify/program"
)

// Unbounded is the bound on preemptions that admits every schedule.
const Unbounded = search.Unbounded

// Case is a world and a program for each of its workers.
type Case struct {
	Name     string
	Setup    program.Setup
	Programs [][]program.Call
	// Preemptions bounds the switches away from a worker that could have gone on.
	Preemptions int
}

// Outcome is what a search found.
type Outcome struct {
	// Schedules counts the complete schedules, and is meaningless after a failure.
	// It can outgrow any integer type.
	Schedules float64
	States    int
	// Failing is the shortest schedule that violates an invariant, or nil.
	Failing []uint8
}

// Search tries every schedule of c that is within its bound.
func Search(ctx context.Context, c Case) (Outcome, error) {
	m := newMachine(c)
	return m.search(ctx, c.Preemptions, m.fingerprint)
}

// search runs every schedule in full if fingerprint is nil.
func (m *machine) search(ctx context.Context, preemptions int, fingerprint func() uint64) (Outcome, error) {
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
			if i := slices.Index(moves, last); i >= 0 && preemptions != Unbounded {
				moves, free = slices.Insert(slices.Delete(moves, i, i+1), 0, last), 1
			}
			if last = c.Choose(moves, free); c.Spent() {
				return false
			}
		}
		return m.world.Violation() != nil
	}
	found, err := search.Systematic{Run: run, Preemptions: preemptions, Fingerprint: fingerprint}.Search(ctx)
	outcome := Outcome{Schedules: found.Schedules, States: found.States}
	for _, worker := range found.Path {
		outcome.Failing = append(outcome.Failing, uint8(worker))
	}
	return outcome, err
}
