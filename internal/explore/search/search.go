// Package search goes through the schedules of a concurrent program, up to a
// number of preemptions.
//
// Real code cannot step back, so a program is run from its start for every
// schedule, and asks a [Chooser] wherever more than one thing could happen.
// The package is copied into users' tests, and imports only the standard library.
package search

import (
	"context"
	"errors"
	"math"
	"slices"
)

// Move is one thing that can happen next. From zero up it names who runs, and
// below zero it is a choice that the running one makes.
type Move int32

// Chooser steers one run of a program.
type Chooser interface {
	// Choose picks one of moves. Those from index free on cost a preemption. The
	// first is always free, and taking it every time must be fair to everybody.
	Choose(moves []Move, free int) Move
	// Redundant says that the rest of this run would repeat another schedule.
	Redundant()
}

// Unbounded is the bound on preemptions that admits every schedule.
const Unbounded = -1

// ErrUnrepeatable says that a program did not do the same after the same choices.
var ErrUnrepeatable = errors.New("the program does not repeat itself")

// Systematic is a depth-first search of every schedule within a bound.
type Systematic struct {
	// Run runs the program once, and reports whether it failed.
	Run func(*Cursor) (failed bool)
	// Preemptions is the bound, or [Unbounded].
	Preemptions int
	// Fingerprint, if not nil, is equal for states that have the same future.
	// Schedules that meet in a state are continued once, and counted each time.
	Fingerprint func() uint64
	// MostStates, if not zero, is how many states are remembered.
	MostStates int
}

// Outcome is what a search found.
type Outcome struct {
	// Schedules counts those that were completed, and is meaningless after a
	// failure. With fingerprints it can outgrow any integer type.
	Schedules float64
	States    int
	// Cut says that the bound kept a schedule out.
	Cut bool
	// Failed says that Path is the shortest that fails.
	Failed bool
	Path   []Move
}

// fork is a choice on the path being run.
type fork struct {
	// Its moves are Cursor.moves[start:start+offered].
	start, offered, free int
	taken                int
	// left is the preemptions that remained on arriving.
	left      int
	state     uint64
	schedules float64
}

// visit is how many schedules lead on from a state, and the fewest choices in
// which it has been reached.
type visit struct {
	schedules float64
	depth     int
}

// Cursor is the [Chooser] of a [Systematic] search.
type Cursor struct {
	Systematic
	forks []fork
	moves []Move
	path  []Move
	// depth counts the choices of this run, and left its remaining preemptions.
	depth, left int
	// spent says that the search wants no more of this run, which then stands for worth schedules.
	spent    bool
	worth    float64
	diverged bool
	seen     map[uint64]visit
	longest  int
	outcome  Outcome
}

// Search goes on after a failure, in search of a shorter one. If ctx ends first
// it returns what it has, and the context's error.
func (s Systematic) Search(ctx context.Context) (Outcome, error) {
	c := &Cursor{Systematic: s, longest: math.MaxInt, seen: map[uint64]visit{}}
	for {
		if err := ctx.Err(); err != nil {
			return c.finish(), err
		}
		c.depth, c.left, c.spent, c.worth = 0, s.Preemptions, false, 1
		failed := s.Run(c)
		if failed && (!c.outcome.Failed || !c.spent) {
			c.keep()
		}
		if c.diverged || c.depth < len(c.forks) {
			return c.finish(), ErrUnrepeatable
		}
		if !c.backtrack() {
			return c.finish(), nil
		}
	}
}

func (c *Cursor) finish() Outcome {
	for _, f := range c.forks {
		c.outcome.Schedules += f.schedules
	}
	c.outcome.States = len(c.seen)
	return c.outcome
}

func (c *Cursor) keep() {
	c.outcome.Failed, c.outcome.Path = true, slices.Clone(c.path[:c.depth])
	c.longest = c.depth - 1
}

// backtrack turns the path into the start of the next schedule, if there is one.
func (c *Cursor) backtrack() bool {
	schedules := c.worth
	for last := len(c.forks) - 1; last >= 0; last-- {
		f := &c.forks[last]
		f.schedules += schedules
		if f.taken++; f.taken < f.offered && last < c.longest {
			if f.taken < f.free || f.left != 0 {
				c.path[last] = c.moves[f.start+f.taken]
				return true
			}
			c.outcome.Cut = true
		}
		if schedules = f.schedules; c.Fingerprint != nil && (c.MostStates == 0 || len(c.seen) < c.MostStates) {
			c.seen[f.state] = visit{schedules, last}
		}
		c.forks, c.path, c.moves = c.forks[:last], c.path[:last], c.moves[:f.start]
	}
	c.outcome.Schedules = schedules
	return false
}

// Known returns the moves that this run starts with, and takes them as made. It
// spares a program that is sure to repeat itself from working out its choices.
func (c *Cursor) Known() []Move {
	if c.depth = len(c.forks); c.depth > 0 {
		c.pay(&c.forks[c.depth-1])
	}
	return c.path
}

func (c *Cursor) pay(f *fork) {
	if c.left = f.left; f.taken >= f.free && c.left > 0 {
		c.left--
	}
}

// Choose implements [Chooser].
func (c *Cursor) Choose(moves []Move, free int) Move {
	switch {
	case c.spent:
		return moves[0]
	case c.depth < len(c.forks):
		f := &c.forks[c.depth]
		if !slices.Equal(moves, c.moves[f.start:f.start+f.offered]) {
			c.diverged, c.spent = true, true
			return moves[0]
		}
		c.pay(f)
		c.depth++
		return moves[f.taken]
	case c.depth >= c.longest:
		c.Redundant()
		return moves[0]
	}
	f := fork{start: len(c.moves), offered: len(moves), free: free, left: c.left}
	if c.Fingerprint != nil {
		f.state = c.state(moves[:free])
		// A shorter way to a state may be a shorter way to a failure.
		if known, ok := c.seen[f.state]; ok && (!c.outcome.Failed || known.depth <= c.depth) {
			c.spent, c.worth = true, known.schedules
			return moves[0]
		}
	}
	c.forks, c.moves, c.path = append(c.forks, f), append(c.moves, moves...), append(c.path, moves[0])
	c.depth++
	return moves[0]
}

// state adds to the fingerprint what the bound makes part of a state's future.
func (c *Cursor) state(free []Move) uint64 {
	const odd = 0x9E3779B97F4A7C15
	hash := c.Fingerprint()
	if c.Preemptions == Unbounded {
		return hash
	}
	hash = (hash ^ uint64(c.left)) * odd
	for _, move := range free {
		hash = (hash ^ hash>>32 ^ uint64(move+1)) * odd
	}
	return hash
}

// Redundant implements [Chooser].
func (c *Cursor) Redundant() {
	if !c.spent && c.depth >= len(c.forks) {
		c.spent, c.worth = true, 0
	}
}

// Spent reports whether the search has what it wants of this run. The program
// may stop, or go on to its end if that is easier.
func (c *Cursor) Spent() bool { return c.spent }
