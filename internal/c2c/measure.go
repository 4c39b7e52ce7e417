// Package c2c measures how long a cache line takes to pass between pairs of
// CPUs, and finds the groups of near CPUs in the answer.
//
// Two pinned threads alternately compare-and-swap one word, and the one-way
// latency is half a round trip. An address picks a slice of the cache, so each
// sample uses another line, and a pair's figure is the median of its samples.
//
// The same threads measure [Costs]: what each operation takes on a line that is in a
// known state at a known distance.
package c2c

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/sys"
)

const (
	samples    = 15
	warmTrips  = 50
	timedTrips = 400
	// maxCPUs keeps the matrix to a size that can be stored and drawn.
	maxCPUs = 2048
)

// line is one word, far enough from the next that no prefetch fetches both.
type line struct {
	word atomic.Uint32
	_    [252]byte
}

// Measure times the pairs, and records what disturbed them.
func (s *Survey) Measure(ctx context.Context) (*Matrix, error) {
	// Each spinning thread needs a processor of the Go scheduler.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(len(s.machine.CPUs) + 1))

	meter := machine.NewLoadMeter(s.machine.IDs())
	meter.Start()
	matrix := blankMatrix(s.machine)
	threads := startThreads(ctx, matrix.Sysfs)
	defer threads.close()
	if err := s.fill(matrix, func(round []pair) error { return threads.measure(round, matrix) }); err != nil {
		return nil, err
	}
	matrix.Machine, matrix.Doubts = s.host, meter.Doubts()
	return matrix, nil
}

// pool is one pinned thread for each CPU. A thread with no job sleeps.
type pool struct {
	// ctx ends at the first failure, and frees the partner of a thread that left.
	ctx     context.Context
	fail    context.CancelCauseFunc
	threads []*thread
	// busy counts unfinished jobs, and alive counts threads.
	busy, alive sync.WaitGroup
}

type thread struct {
	cpu  int
	jobs chan func() error
	// lines is on the thread's own node, since the thread touches it first.
	lines *[samples]line
}

func startThreads(ctx context.Context, cpus []machine.CPU) *pool {
	c := &pool{}
	c.ctx, c.fail = context.WithCancelCause(ctx)
	for _, cpu := range cpus {
		t := &thread{cpu: cpu.ID, jobs: make(chan func() error, 1)}
		c.threads = append(c.threads, t)
		c.alive.Go(func() {
			runtime.LockOSThread() // Never unlocked: the pinned thread ends with the goroutine.
			for job := range t.jobs {
				if err := job(); err != nil {
					c.fail(err)
				}
				c.busy.Done()
			}
		})
		c.assign(t, t.pin)
	}
	c.busy.Wait()
	return c
}

func (t *thread) pin() error {
	if err := machine.Pin(t.cpu); err != nil {
		return err
	}
	// Go's heap could hand back pages that another thread had touched.
	const size = int(unsafe.Sizeof(*t.lines))
	memory, err := sys.NewArena(size, func([]byte) {})
	if err == nil {
		t.lines = (*[samples]line)(memory.Alloc(size))
	}
	return err
}

func (c *pool) assign(t *thread, job func() error) {
	c.busy.Add(1)
	t.jobs <- job
}

func (c *pool) close() {
	c.fail(nil)
	for _, t := range c.threads {
		close(t.jobs)
	}
	c.alive.Wait()
}

// measure times the pairs of one round at the same time.
func (c *pool) measure(round []pair, matrix *Matrix) error {
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	for _, p := range round {
		ping, pong := c.threads[p.ping], c.threads[p.pong]
		c.assign(pong, func() error { return pong.answer(c.ctx, ping.lines) })
		c.assign(ping, func() error {
			ns, err := ping.lead(c.ctx)
			matrix.set(p.ping, p.pong, tenths(ns))
			return err
		})
	}
	c.busy.Wait()
	return context.Cause(c.ctx)
}

// lead increments the even values of each of its lines, and returns the median
// one-way time in nanoseconds.
func (t *thread) lead(ctx context.Context) (float64, error) {
	var times [samples]float64
	for i := range t.lines {
		word := &t.lines[i].word
		if err := t.advance(ctx, word, 0, warmTrips); err != nil {
			return 0, err
		}
		start := time.Now()
		if err := t.advance(ctx, word, 2*warmTrips, timedTrips); err != nil {
			return 0, err
		}
		times[i] = float64(time.Since(start)) / (2 * timedTrips)
		word.Store(0) // The last increment was ours, so the partner has moved on.
	}
	if err := t.inPlace(); err != nil {
		return 0, err
	}
	return median(times[:]), nil
}

// answer increments the odd values.
func (t *thread) answer(ctx context.Context, lines *[samples]line) error {
	for i := range lines {
		if err := t.advance(ctx, &lines[i].word, 1, warmTrips+timedTrips-1); err != nil {
			return err
		}
	}
	return t.inPlace()
}

// advance increments word at every other value from first, count times.
func (t *thread) advance(ctx context.Context, word *atomic.Uint32, first, count uint32) error {
	for value := first; value < first+2*count; value += 2 {
		for tries := uint16(1); !word.CompareAndSwap(value, value+1); tries++ {
			// Only a partner that is not running lets the count wrap.
			if tries == 0 {
				if err := errors.Join(ctx.Err(), t.inPlace()); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// inPlace asks the kernel whether the thread is still on its CPU.
func (t *thread) inPlace() error {
	cpu, _, err := machine.Current()
	if err == nil && cpu != t.cpu {
		return fmt.Errorf("the thread pinned to CPU %d was moved to CPU %d: the CPU went offline or left the cpuset; run again", t.cpu, cpu)
	}
	return err
}
