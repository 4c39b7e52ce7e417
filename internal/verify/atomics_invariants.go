package verify

import (
	"math/rand/v2"

	"github.com/atomstress/atomstress/internal/loops"
)

// steps returns how many operations each worker does in a round. They take
// turns at one word, so a round's length follows their total.
func (r *atomicsRound) steps() int { return max(64, 8192/len(r.everyone)) }

// each runs f on every worker, with a random source of its own.
func (r *atomicsRound) each(f func(id int, random *rand.PCG)) error {
	seed := r.random.Uint64()
	round, err := r.workers.round(r.ctx, r.everyone, r.budget.inOvertime(), func(id int) {
		var random rand.PCG
		random.Seed(seed, uint64(id))
		f(id, &random)
	})
	if err == nil {
		r.overlap.Add(round)
	}
	return err
}

// checkAdds is A1 for counters: one equals the sum of all that was added to it.
func checkAdds(r *atomicsRound) error {
	word, want := new(loops.PaddedWord).Pointer(), r.random.Uint64()
	r.ops.Store(word, want)
	added := make([]uint64, len(r.everyone))
	err := r.each(func(id int, random *rand.PCG) {
		var sum uint64
		for range r.steps() {
			v := random.Uint64()
			r.ops.FetchAdd(word, v)
			sum += v
		}
		added[id] = sum
	})
	if err != nil {
		return err
	}
	for _, sum := range added {
		want += sum
	}
	if got := r.ops.Load(word); got != want&r.ops.Mask() {
		return violationf("A1: a counter holds %#x, but what was added to it sums to %#x", got, want&r.ops.Mask())
	}
	r.passed.Adds += uint64(r.steps() * len(r.everyone))
	return nil
}

// checkExchanges is A1 for exchange: the values 0 to n go in, and each comes out
// once or is the final one.
func checkExchanges(r *atomicsRound) error {
	steps := r.steps()
	// Multiplying by an odd number spreads the values over the word, and keeps them apart.
	spread := r.random.Uint64() | 1
	value := func(i int) uint64 { return uint64(i) * spread & r.ops.Mask() }
	word := new(loops.PaddedWord).Pointer()
	taken := make([]uint64, steps*len(r.everyone))
	err := r.each(func(id int, _ *rand.PCG) {
		for i := id * steps; i < (id+1)*steps; i++ {
			taken[i] = r.ops.Exchange(word, value(i+1))
		}
	})
	if err != nil {
		return err
	}
	times := make(map[uint64]int, len(taken))
	for _, v := range append(taken, r.ops.Load(word)) {
		times[v]++
	}
	for i := range len(taken) + 1 {
		if n := times[value(i)]; n != 1 {
			return violationf("A1: the value %#x went into a word once by exchange, and came out %d times", value(i), n)
		}
	}
	r.passed.Exchanges += uint64(len(taken))
	return nil
}

// checkBits is A2: a worker that alone owns a bit of a shared word finds it, in
// every result, as it last left it.
func checkBits(r *atomicsRound) error {
	// Neighbouring workers get different words, so that each word spans sockets.
	words := make([]loops.PaddedWord, (len(r.everyone)+r.ops.Width-1)/r.ops.Width)
	rotation := r.random.IntN(r.ops.Width)
	owners := make([]bitOwner, len(r.everyone))
	err := r.each(func(id int, random *rand.PCG) {
		o := bitOwner{ops: r.ops, word: &words[id%len(words)], bit: uint((id/len(words) + rotation) % r.ops.Width)}
		for range r.steps() {
			o.step(random.Uint64())
		}
		owners[id] = o
	})
	if err != nil {
		return err
	}
	for id, o := range owners {
		o.saw("a load at rest", r.ops.Load(o.word.Pointer()))
		if o.wrongIn != "" {
			return violationf("A2: worker %d alone owns bit %d, yet %s returned %#x, in which it is not as the worker left it", id, o.bit, o.wrongIn, o.wrong)
		}
	}
	r.passed.BitOps += uint64(r.steps() * len(r.everyone))
	return nil
}

type bitOwner struct {
	ops  *loops.Ops
	word *loops.PaddedWord
	bit  uint
	// left is the word as the owner left it, without the other bits.
	left uint64
	// wrong is the first wrong result, and wrongIn the operation that gave it.
	wrong   uint64
	wrongIn string
}

func (o *bitOwner) saw(operation string, v uint64) {
	if v&(1<<o.bit) != o.left && o.wrongIn == "" {
		o.wrong, o.wrongIn = v, operation
	}
}

func (o *bitOwner) step(choice uint64) {
	p, mask := o.word.Pointer(), uint64(1)<<o.bit
	switch choice % 7 {
	case 0:
		o.saw("fetch-or", o.ops.FetchOr(p, mask))
		o.left = mask
	case 1:
		o.saw("fetch-and", o.ops.FetchAnd(p, ^mask))
		o.left = 0
	case 2:
		o.ops.Or(p, mask)
		o.left = mask
	case 3:
		o.ops.And(p, ^mask)
		o.left = 0
	case 4:
		var old uint64
		if o.ops.TestAndSet(p, o.bit) {
			old = mask
		}
		o.saw("test-and-set", old)
		o.left = mask
	case 5:
		o.saw("fetch-add", o.ops.FetchAdd(p, mask-2*o.left))
		o.left ^= mask
	case 6:
		old := o.ops.Load(p)
		o.saw("load", old)
		seen := o.ops.CompareExchange(p, old, old^mask)
		o.saw("compare-exchange", seen)
		if seen == old {
			o.left ^= mask
		}
	}
}
