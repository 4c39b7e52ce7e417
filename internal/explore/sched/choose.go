package sched

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/atomstress/atomstress/internal/explore/search"
)

// detour returns the move that the schedule being followed has for g's present decision.
func (w *world) detour(g *goroutine) (search.Move, bool) {
	// They mostly come in order, so the search starts after those taken.
	for i := range w.detours {
		if d := w.detours[(i+len(w.taken))%len(w.detours)]; d.Goroutine == int(g.id) && d.At == g.decisions {
			return search.Move(d.Move), true
		}
	}
	return 0, false
}

// ranking gives each goroutine a random priority.
type ranking struct {
	w          *world
	source     *rand.Rand
	priorities []float64
	lowest     float64
}

// Redundant implements [search.Chooser].
func (*ranking) Redundant() {}

func (r *ranking) best(among []search.Move) search.Move {
	for len(r.priorities) <= len(r.w.all) {
		r.priorities = append(r.priorities, r.source.Float64())
	}
	best := among[0]
	for _, move := range among {
		if r.priorities[move] > r.priorities[best] {
			best = move
		}
	}
	return best
}

func (r *ranking) demote(move search.Move) {
	r.best([]search.Move{move})
	r.lowest--
	r.priorities[move] = r.lowest
}

func (r *ranking) any(moves []search.Move) search.Move { return moves[r.source.IntN(len(moves))] }

// newSampler returns the chooser of one random schedule, of about so many choices.
// No one way of choosing finds every kind of fault, so each has a share.
func newSampler(w *world, source *rand.Rand, choices int) search.Chooser {
	r := ranking{w: w, source: source}
	switch source.IntN(4) {
	case 0:
		// The chance is spread evenly over its orders of magnitude, from that of two
		// preemptions in all to that of lockstep, which is what a long stress test needs.
		const most = 0.5
		least := min(most, 2/float64(choices+1))
		return &byChance{r, least * math.Pow(most/least, source.Float64())}
	case 1:
		return &byOperation{r}
	}
	return &bySite{r, source.Uint64(), math.MaxUint64 >> (1 + source.IntN(3)), source.IntN(2) == 0}
}

// byChance drops the running goroutine below the rest at a few random choices.
// That holds it back for long, as most faults need, where a coin at each choice
// would not (after Burckhardt and others' PCT, ASPLOS 2010).
type byChance struct {
	ranking
	chance float64
}

// Choose implements [search.Chooser].
func (c *byChance) Choose(moves []search.Move, free int) search.Move {
	switch {
	case moves[0] < 0:
		return c.any(moves)
	case c.source.Float64() < c.chance:
		c.demote(moves[0])
		return c.best(moves)
	}
	return c.best(moves[:free])
}

// bySite always preempts at a random set of places in the source. That gathers a
// crowd at one line, or has a goroutine lose the same race many times in a row.
type bySite struct {
	ranking
	salt, share uint64
	// personal gives each goroutine its own set.
	personal bool
}

// Choose implements [search.Chooser].
func (c *bySite) Choose(moves []search.Move, free int) search.Move {
	if moves[0] < 0 {
		return c.any(moves)
	}
	g := c.w.current
	site := mix(mix(c.salt, uint64(g.statement)), uint64(len(g.op.name)))
	if c.personal {
		site = mix(site, uint64(g.id))
	}
	if site > c.share || g.done {
		return c.best(moves[:free])
	}
	c.demote(g.id)
	return c.best(moves)
}

// byOperation gives a new priority to each operation, and to those that it
// competes with (after Yuan, Yang and Gu's partial order sampling, CAV 2018).
type byOperation struct{ ranking }

// Choose implements [search.Chooser].
func (c *byOperation) Choose(moves []search.Move, free int) search.Move {
	if moves[0] < 0 {
		return c.any(moves)
	}
	if g := c.w.current; g.resting && !g.canMove() {
		c.demote(g.id) // Spinning on is slow, and seldom shows anything.
	}
	best := c.best(moves)
	for _, move := range moves {
		if move == best || best != clockMove && move != clockMove && c.w.all[move-1].op.at == c.w.all[best-1].op.at {
			c.priorities[move] = c.source.Float64()
		}
	}
	return best
}

// plainTimeout lets certain timeouts expire with no race: nobody is preempted but
// the goroutine that set the timer, and whoever the timer wakes runs first. A test
// that fails even so has taken for granted that they never expire.
type plainTimeout struct {
	ranking
	statements []uint32
	chance     float64
}

// Choose implements [search.Chooser].
func (c *plainTimeout) Choose(moves []search.Move, free int) search.Move {
	w := c.w
	if moves[0] < 0 {
		return c.any(moves)
	}
	running := moves[0] == w.current.id
	if slices.Contains(moves, clockMove) && c.source.Float64() < c.chance {
		if next := w.clock.timers[0]; slices.Contains(c.statements, next.statement) && (!running || next.setter == w.current) {
			for _, move := range moves {
				c.demote(move)
			}
			return clockMove
		}
	}
	others := slices.DeleteFunc(slices.Clone(moves), func(move search.Move) bool { return move == clockMove })
	if best := c.best(others); running && c.priorities[moves[0]] < 0 && c.priorities[best] >= 0 {
		return best
	}
	return c.best(moves[:free])
}
