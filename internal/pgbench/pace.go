package pgbench

import "math/rand/v2"

// pace deals out private work, half a statement at a time.
//
// Clients that started together and all worked alike would reach every lock in
// step, as real ones do not. So each starts at a random point of a transaction,
// and each stretch ends early or late. The next makes up for it, so that chance
// does not change how much work a slice holds.
type pace struct {
	random rand.PCG
	half   int
	// ahead is how much more work has been dealt out than was due.
	ahead int
}

func (p *pace) init(perStatement, statements int, seed uint64) {
	p.random.Seed(seed, 0)
	p.half = (perStatement + 1) / 2
	p.ahead = -p.below(perStatement * statements)
}

func (p *pace) below(n int) int { return int(p.random.Uint64() >> 32 * uint64(n) >> 32) }

func (p *pace) next() int {
	if p.half == 0 {
		return 0
	}
	before := p.ahead
	p.ahead = p.below(p.half)
	return p.half + p.ahead - before
}
