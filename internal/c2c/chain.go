package c2c

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/sys"
)

const (
	// chainLines fit in the first cache and the first TLB. The assembly is unrolled for them.
	chainLines = 32
	pageSize   = 4096
	// pageStride spreads a chain over a block, and evenly over the sets of a TLB.
	pageStride = 15
	// blockSize is that of a huge page.
	blockSize    = 2 << 20
	regionBlocks = 4
	// chainsPerRound is how many chains are timed for each operation.
	chainsPerRound = 100
	// longestPreparation is passed only if a thread lost its CPU, and perhaps its cache with it.
	longestPreparation = 200 * time.Microsecond
	// endOfChain is in the last line. No line has this offset.
	endOfChain = 2
)

// region is the memory on one node from which chains are drawn.
type region struct {
	mapping []byte
	// blocks is the part of mapping that is aligned to blockSize.
	blocks []byte
}

// chain is a set of lines in which each holds the offset of the next, so that no
// operation can start before the last has ended. Prefetchers look within a page or
// replay what they have seen. So each line has a page to itself, a chain is used
// once, and it is prepared in another order than it is walked.
type chain struct {
	block unsafe.Pointer
	// offsets ascend, and links holds what belongs at each.
	offsets, links [chainLines]uint32
}

// route is the offsets of a chain in the order of the walk, and then endOfChain.
type route [chainLines + 1]uint32

// draw makes c a new chain in memory, and r its route.
func (c *chain) draw(memory *region, r *route) {
	c.block = unsafe.Pointer(&memory.blocks[rand.N(regionBlocks)*blockSize])
	firstPage := rand.N(blockSize/pageSize - (chainLines-1)*pageStride)
	for i, slot := range shuffled() { // No two lines share a set of the first cache.
		c.offsets[i] = uint32((firstPage+i*pageStride)*pageSize + slot*sys.LineSize)
	}
	next := uint32(endOfChain)
	r[chainLines] = next
	for step, i := range shuffled() {
		c.links[i], next = next, c.offsets[i]
		r[chainLines-1-step] = next
	}
}

func shuffled() (order [chainLines]int) {
	for i := range order {
		j := rand.N(i + 1)
		order[i], order[j] = order[j], i
	}
	return order
}

func (c *chain) word(i int) *uint32 { return (*uint32)(unsafe.Add(c.block, c.offsets[i])) }

func (c *chain) write() {
	for i, link := range c.links {
		*c.word(i) = link
	}
}

func (c *chain) read() {
	for i := range c.offsets {
		atomic.LoadUint32(c.word(i))
	}
}

// mailbox is how the timed thread has its partner write or read a chain.
type mailbox struct {
	_     [sys.LineSize]byte
	chain chain
	_     [sys.LineSize]byte
	// request changes for each job. Its lowest bit is toWrite or toRead.
	request atomic.Uint32
	_       [sys.LineSize]byte
	done    atomic.Uint32
	_       [sys.LineSize]byte
}

const (
	toWrite, toRead = 0, 1
	dismissed       = math.MaxUint32
)

// serve does the partner's jobs. Between them it spins on a line in its own cache,
// which causes no traffic. If it slept, its core might write the chain back.
func (m *mailbox) serve(ctx context.Context, t *thread) (err error) {
	for request := uint32(0); ; m.done.Store(request) {
		if request, err = t.awaitChange(ctx, &m.request, request); err != nil || request == dismissed {
			return err
		}
		if request&1 == toWrite {
			m.chain.write()
		} else {
			m.chain.read()
		}
	}
}

// awaitChange pauses as it spins, to leave the core to a sibling thread.
func (t *thread) awaitChange(ctx context.Context, word *atomic.Uint32, old uint32) (uint32, error) {
	for tries := uint16(1); ; tries++ {
		if value := word.Load(); value != old {
			return value, nil
		}
		if atomics.Pause(); tries == 0 {
			if err := errors.Join(ctx.Err(), t.inPlace()); err != nil {
				return 0, err
			}
		}
	}
}

// walker is the timed thread's side of a round.
type walker struct {
	ctx    context.Context
	thread *thread
	state  State
	memory *region
	mail   *mailbox
	chain  chain
	route  route
}

// ask returns when the partner has done a job on the chain in the mailbox.
func (w *walker) ask(job uint32) error {
	last := w.mail.request.Load()
	w.mail.request.Store(last&^1 + 2 + job)
	_, err := w.thread.awaitChange(w.ctx, &w.mail.done, last)
	return err
}

// prepare draws a chain and puts its lines in the walker's state.
func (w *walker) prepare() (err error) {
	w.chain.draw(w.memory, &w.route)
	w.chain.write() // In every state this fills the TLB.
	switch w.state {
	case Shared, Modified:
		w.mail.chain = w.chain
		if err = w.ask(toWrite); err == nil && w.state == Shared {
			// Some processors hand a modified line over whole to the first that reads it.
			w.chain.read()
			err = w.ask(toRead)
			w.chain.read()
		}
	case Memory:
		for i := range chainLines {
			flush(w.chain.word(i))
		}
		fence()
		// Reads would otherwise meet the writes in the memory controller's queue.
		for start := time.Now(); time.Since(start) < 2*time.Microsecond; {
		}
	}
	fence()
	return err
}

// latency returns the nanoseconds that an operation takes, or NaN if the
// measurement was disturbed.
func (w *walker) latency(op int) (float64, error) {
	var full, empty [chainsPerRound]float64
	walk, nothing, epoch := walks[op], walks[len(Operations)], time.Now()
	for i := range chainsPerRound {
		began := time.Since(epoch)
		if err := w.prepare(); err != nil {
			return 0, err
		}
		time.Since(epoch) // The first reading finds the clock's code and data cold.
		start := time.Since(epoch)
		end := walk(w.chain.block, &w.route)
		middle := time.Since(epoch)
		nothing(w.chain.block, &w.route)
		full[i], empty[i] = float64(middle-start), float64(time.Since(epoch)-middle)
		if start-began > longestPreparation {
			full[i] = math.Inf(1)
		}
		if end != endOfChain {
			return 0, fmt.Errorf("%s returned a wrong value from a %s line", Operations[op], w.state)
		}
	}
	if ns := (uninterruptedMean(full[:]) - uninterruptedMean(empty[:])) / chainLines; ns > 0 {
		return ns, nil
	}
	return math.NaN(), nil
}

// uninterruptedMean leaves out the times that held an interrupt, and is NaN if over
// a tenth did. A median would be no finer than the steps of the clock.
func uninterruptedMean(ns []float64) float64 {
	const shortestInterrupt = 500
	limit, sum, kept := 2*median(ns)+shortestInterrupt, 0.0, 0
	for _, t := range ns {
		if t <= limit && !math.IsInf(t, 1) {
			sum, kept = sum+t, kept+1
		}
	}
	if 10*kept < 9*len(ns) {
		return math.NaN()
	}
	return sum / float64(kept)
}
