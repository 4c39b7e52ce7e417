package verify

import (
	"math/rand/v2"
	"sync/atomic"
	"unsafe"

	"github.com/atomstress/atomstress/internal/loops"
	"github.com/atomstress/atomstress/internal/workload"
)

const (
	samplesPerBatch = 512
	mostActors      = 4
)

// padded keeps a word off the cache lines of its neighbours.
type padded struct {
	value uint32
	_     [124]byte
}

// batch is many samples of one test, each on words of its own.
type batch struct {
	test *litmus
	// barrier operates on a word that only its caller uses.
	barrier func(unsafe.Pointer)
	// plain makes the accesses ordinary ones, and not those of sync/atomic.
	plain bool
	// threads may be fewer than the actors, which then run one after another.
	threads int
	seed    uint64

	words [samplesPerBatch][2]padded
	// reached is how many samples each thread has begun.
	reached [mostActors]padded
	// loaded holds each thread's share of each outcome.
	loaded [mostActors][samplesPerBatch]uint8
	// together is how many samples each thread began in step with the others.
	together [mostActors]int
}

// run is one thread's part of the batch.
func (b *batch) run(thread int) {
	own := new(loops.PaddedWord).Pointer()
	var random rand.PCG
	random.Seed(b.seed, uint64(thread))
	together := 0
	for sample := range samplesPerBatch {
		if b.meet(thread, sample, together == sample) {
			together++
		}
		// The last thread to arrive has a head start. Jitter evens that out.
		workload.Work(int(random.Uint64() % 64))
		b.loaded[thread][sample] = b.act(thread, &b.words[sample], own)
	}
	b.together[thread] = together
}

// meet announces a sample and, if asked to, waits briefly for the other threads
// to reach it. One that does not come is not running, and is not awaited again.
func (b *batch) meet(thread, sample int, wait bool) (met bool) {
	const patience = 1 << 15
	atomic.StoreUint32(&b.reached[thread].value, uint32(sample+1))
	if !wait {
		return false
	}
	for other, spins := 0, 0; other < b.threads; spins++ {
		switch reached := int(atomic.LoadUint32(&b.reached[other].value)); {
		case reached > sample+2 || spins > patience:
			return false
		case reached > sample:
			other++
		}
	}
	return true
}

// act runs a thread's actors on one sample's words.
func (b *batch) act(thread int, words *[2]padded, own unsafe.Pointer) (outcome uint8) {
	loads := 0
	for i, actor := range b.test.actors {
		mine := i%b.threads == thread
		for step, a := range actor {
			if mine && step > 0 && b.barrier != nil {
				b.barrier(own)
			}
			switch p := &words[a.word].value; {
			case mine && a.store:
				store(p, b.plain)
			case mine:
				outcome |= uint8(load(p, b.plain)) << loads
			}
			if !a.store {
				loads++
			}
		}
	}
	return outcome
}

// The calls keep the compiler from reordering what the processor is tested on.

//go:noinline
//go:norace
func store(p *uint32, plain bool) {
	if plain {
		*p = 1
	} else {
		atomic.StoreUint32(p, 1)
	}
}

//go:noinline
//go:norace
func load(p *uint32, plain bool) uint32 {
	if plain {
		return *p
	}
	return atomic.LoadUint32(p)
}

// outcome returns what the loads of a finished sample saw.
func (b *batch) outcome(sample int) (outcome int) {
	for thread := range b.threads {
		outcome |= int(b.loaded[thread][sample])
	}
	return outcome
}
