package harness

import "time"

// Mode is what a slice records besides its operations.
type Mode int

const (
	Timed   Mode = iota // nothing else
	Metered             // CPU time, context switches, allocations and hardware counters
	Clocked             // the latency of each operation
	Counted             // what an instrumented workload has counted since it was built
	Traced              // stalls and changes of rate, which only short batches can place
)

// Order asks for a slice: an uncounted Lead, and then a window of some Length.
type Order struct {
	Lead   time.Duration `json:"lead,omitempty"`
	Length time.Duration `json:"length"`
	Mode   Mode          `json:"mode,omitempty"`
	// Stagger has each worker go on for its own part of that much more time.
	Stagger time.Duration `json:"stagger,omitempty"`
	// Solo leaves out all workers but one, or one of each role.
	Solo bool `json:"solo,omitempty"`
	// Load, if it has a rate, says when operations are due.
	Load Load `json:"load,omitzero"`
}

// End is when the workers stop starting batches. Times count from the moment at
// which all of them were to start.
func (o Order) End() time.Duration { return o.Lead + o.Length }

// forWorker is one worker's part of the order. Steps of the golden ratio spread
// any number of workers evenly.
func (o Order) forWorker(id int) Order {
	const goldenRatio = 0x9E3779B9
	o.Length += time.Duration(float64(o.Stagger) * float64(uint32(id)*goldenRatio) / (1 << 32))
	return o
}

// batching decides how many operations a worker does between readings of the clock.
//
// On a contended word, a reading is a back-off that changes who wins. So a batch
// must hold many operations however long each has to wait, and is not sized by
// time alone. Batches shrink only towards the edges of the window, so that the
// workers stop together.
type batching struct {
	// short is the least time for a batch, in which a reading costs next to nothing.
	short time.Duration
	// oversubscribed says that a worker may lose its CPU in the middle of a batch.
	oversubscribed bool
}

const (
	// fullBatch is the number of operations at which a reading no longer matters.
	fullBatch = 512
	// longestBatch keeps slow work from looking hung.
	longestBatch = 100 * time.Millisecond
)

// next returns the size of the batch that follows one of n operations, which took
// so long and has just been added to the tally.
func (b batching) next(o Order, t *tally, n int, took time.Duration) int {
	const growth, largest = 4, 1 << 24
	lastCost := float64(max(1, took)) / float64(n)
	size := float64(b.short) / lastCost
	if o.Mode != Traced {
		left := o.End() - t.stopped
		if t.stopped < o.Lead {
			left = o.Lead - t.stopped
		}
		if left /= 2; b.oversubscribed {
			left /= 2
		}
		// One batch can be lucky. The mean includes the waits that the next may have.
		meanCost := float64(t.stopped) / float64(max(1, t.total))
		size = max(size, min(fullBatch, float64(min(left, longestBatch))/max(lastCost, meanCost)))
	}
	return int(max(1, min(size, float64(growth*n), largest)))
}

// run is the timed loop. Batch returns how many of n operations it did.
func (b batching) run(o Order, now func() time.Duration, batch func(n int) int) (t tally) {
	start := now()
	t.started, t.stopped = start, start
	// Starting from one keeps a batch short even if operations are very slow.
	for n := 1; start < o.End(); {
		done := batch(n)
		stop := now()
		t.credit(o, done, start, stop, b.short)
		n, start = b.next(o, &t, n, stop-start), stop
	}
	return t
}
