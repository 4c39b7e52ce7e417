package scenarios

import (
	"time"

	"github.com/atomstress/atomstress/internal/workload"
)

var epoch = time.Now()

func now() time.Duration { return time.Since(epoch) }

// withWait has w's latencies be the time of an operation without the thinking that
// follows it, and returns the batch. The batch must read think each time.
func withWait[T Work | uint64](w *Worker, think *T, batch Batch) Batch {
	w.Wait = func() time.Duration {
		units := *think
		*think = 0
		start := now()
		batch(1)
		waited := now() - start
		*think = units
		workload.Work(int(units))
		return waited
	}
	return batch
}

// timingAcquisitions has each worker's latencies be its waits for the bank's locks,
// and tells its reads from its writes.
func (b *lockBank[L]) timingAcquisitions(start func(*Worker) Batch) func(*Worker) Batch {
	return func(w *Worker) Batch {
		batch := start(w)
		t := b.workers[w.ID]
		w.Writes = &t.writes
		w.Wait = func() time.Duration {
			hold := t.hold
			t.hold = ^hold
			asked := now()
			batch(1)
			t.hold = hold
			return t.acquired - asked
		}
		return batch
	}
}

// work is what a holder does. A negative hold is the complement of the real one, and
// asks for the time, so that the timed loop needs no test beyond the one it has.
//
// With a stack check, it would give the runtime its one place to preempt a worker,
// and that would be while it holds the lock.
//
//go:nosplit
//go:noinline
func (t *traffic) work() {
	units := t.hold
	if units < 0 {
		t.acquired, units = now(), ^units
	}
	workload.Work(units)
}
