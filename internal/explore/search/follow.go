package search

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

// Detour is a choice at which a schedule takes another move than the first.
// Its detours are all that is needed to name a schedule.
type Detour struct {
	// At counts the choices before this one.
	At   int
	Move Move
}

// Record is what a run chose.
type Record struct {
	Detours              []Detour
	Choices, Preemptions int
}

func (r *Record) take(moves []Move, free, index int) Move {
	if index > 0 {
		r.Detours = append(r.Detours, Detour{r.Choices, moves[index]})
	}
	if index >= free {
		r.Preemptions++
	}
	r.Choices++
	return moves[index]
}

// Redundant implements [Chooser].
func (*Record) Redundant() {}

// Follower runs one schedule, and passes over any detour that cannot be taken.
type Follower struct {
	Record
	// Ahead holds the detours still to come.
	Ahead []Detour
}

// Choose implements [Chooser].
func (f *Follower) Choose(moves []Move, free int) Move {
	index := 0
	if len(f.Ahead) > 0 && f.Ahead[0].At <= f.Choices {
		index, f.Ahead = max(0, slices.Index(moves, f.Ahead[0].Move)), f.Ahead[1:]
	}
	return f.take(moves, free, index)
}

// Shorten drops every detour that a failing schedule fails without, as far as
// ctx allows.
func Shorten(ctx context.Context, detours []Detour, fails func(Chooser) bool) []Detour {
	for size := max(1, len(detours)/2); size > 0; size /= 2 {
		for end := len(detours); end >= size && ctx.Err() == nil; {
			f := &Follower{Ahead: slices.Delete(slices.Clone(detours), end-size, end)}
			if fails(f) {
				detours = f.Detours
			}
			end = min(end-size, len(detours))
		}
	}
	return detours
}

// Random runs one random schedule. Everybody gets a random priority, and at a
// few random choices the running one drops below the rest. That holds it back
// for long, as most faults need, where a coin at each choice would not (after
// Burckhardt and others' PCT, ASPLOS 2010).
type Random struct {
	Record
	source     *rand.Rand
	priorities []float64
	// chance is that of a preemption at each choice.
	chance float64
}

// NewRandom prepares a schedule of about the given number of choices.
func NewRandom(source *rand.Rand, choices int) *Random {
	// The chance is spread evenly over its orders of magnitude, from that of two
	// preemptions in all to that of lockstep, which is what a long stress test needs.
	const most = 0.5
	least := min(most, 2/float64(choices+1))
	return &Random{source: source, chance: least * math.Pow(most/least, source.Float64())}
}

// Choose implements [Chooser].
func (r *Random) Choose(moves []Move, free int) Move {
	if moves[0] < 0 {
		return r.take(moves, free, r.source.IntN(len(moves)))
	}
	for int(slices.Max(moves)) >= len(r.priorities) {
		r.priorities = append(r.priorities, r.source.Float64())
	}
	among := moves[:free]
	if r.source.Float64() < r.chance {
		among = moves
		r.priorities[moves[0]] = slices.Min(r.priorities) - 1
	}
	best := 0
	for i, move := range among {
		if r.priorities[move] > r.priorities[among[best]] {
			best = i
		}
	}
	return r.take(moves, free, best)
}
