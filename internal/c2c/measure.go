// Package c2c measures how long a cache line takes to pass between pairs of
// CPUs, finds the groups of near CPUs in the answer, and draws it.
//
// Two pinned threads take turns to compare-and-swap one word, and the one-way
// latency is half a round trip. An address picks a slice of the cache, so each
// sample uses another line, and a pair's figure is the median of its samples.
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

// Measure times the pairs of m's CPUs.
func Measure(ctx context.Context, m *machine.Machine, o Options) (*Matrix, error) {
	if err := Measurable(m); err != nil {
		return nil, err
	}
	// Each spinning thread needs a processor of the Go scheduler.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(len(m.CPUs) + 1))

	matrix := blankMatrix(m)
	court := open(ctx, matrix.Sysfs)
	defer court.close()
	if err := matrix.survey(o, func(round []pair) error { return court.play(round, matrix) }); err != nil {
		return nil, err
	}
	return matrix, nil
}

// Measurable says why m has too few or too many CPUs for a map, if it has.
func Measurable(m *machine.Machine) error {
	switch n := len(m.CPUs); {
	case n < 2:
		return errors.New("a latency needs two CPUs, and only one is usable; widen --cpus, the affinity mask or the cpuset")
	case n > maxCPUs:
		return fmt.Errorf("%d CPUs are past the map's limit of %d; choose some with --cpus or --sockets", n, maxCPUs)
	}
	return nil
}

// court is one pinned thread for each CPU. A thread with no job sleeps.
type court struct {
	// ctx ends at the first failure, and frees the partner of a thread that left.
	ctx     context.Context
	fail    context.CancelCauseFunc
	players []*player
	// busy counts unfinished jobs, and alive counts threads.
	busy, alive sync.WaitGroup
}

type player struct {
	cpu  int
	jobs chan func() error
	// lines is on the player's own node, since the player touches it first.
	lines *[samples]line
}

func open(ctx context.Context, cpus []machine.CPU) *court {
	c := &court{}
	c.ctx, c.fail = context.WithCancelCause(ctx)
	for _, cpu := range cpus {
		p := &player{cpu: cpu.ID, jobs: make(chan func() error, 1)}
		c.players = append(c.players, p)
		c.alive.Go(func() {
			runtime.LockOSThread() // Never unlocked: the pinned thread ends with the goroutine.
			for job := range p.jobs {
				if err := job(); err != nil {
					c.fail(err)
				}
				c.busy.Done()
			}
		})
		c.assign(p, p.takeSeat)
	}
	c.busy.Wait()
	return c
}

func (p *player) takeSeat() error {
	if err := machine.Pin(p.cpu); err != nil {
		return err
	}
	// Go's heap could hand back pages that another thread had touched.
	const size = int(unsafe.Sizeof(*p.lines))
	memory, err := sys.NewArena(size, func([]byte) {})
	if err == nil {
		p.lines = (*[samples]line)(memory.Alloc(size))
	}
	return err
}

func (c *court) assign(p *player, job func() error) {
	c.busy.Add(1)
	p.jobs <- job
}

func (c *court) close() {
	c.fail(nil)
	for _, p := range c.players {
		close(p.jobs)
	}
	c.alive.Wait()
}

// play measures the pairs of one round at the same time.
func (c *court) play(round []pair, matrix *Matrix) error {
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	for _, match := range round {
		ping, pong := c.players[match.ping], c.players[match.pong]
		c.assign(pong, func() error { return pong.answer(c.ctx, ping.lines) })
		c.assign(ping, func() error {
			ns, err := ping.serve(c.ctx)
			matrix.set(match.ping, match.pong, tenths(ns))
			return err
		})
	}
	c.busy.Wait()
	return context.Cause(c.ctx)
}

// serve takes the even turns on each of its lines, and returns the median
// one-way time in nanoseconds.
func (p *player) serve(ctx context.Context) (float64, error) {
	var times [samples]float64
	for i := range p.lines {
		word := &p.lines[i].word
		if err := p.rally(ctx, word, 0, warmTrips); err != nil {
			return 0, err
		}
		start := time.Now()
		if err := p.rally(ctx, word, 2*warmTrips, timedTrips); err != nil {
			return 0, err
		}
		times[i] = float64(time.Since(start)) / (2 * timedTrips)
		word.Store(0) // The last turn was ours, so the partner has moved on.
	}
	if err := p.inPlace(); err != nil {
		return 0, err
	}
	return median(times[:]), nil
}

// answer takes the odd turns.
func (p *player) answer(ctx context.Context, lines *[samples]line) error {
	for i := range lines {
		if err := p.rally(ctx, &lines[i].word, 1, warmTrips+timedTrips-1); err != nil {
			return err
		}
	}
	return p.inPlace()
}

// rally advances word at every other value from first, turns times.
func (p *player) rally(ctx context.Context, word *atomic.Uint32, first, turns uint32) error {
	for turn := first; turn < first+2*turns; turn += 2 {
		for tries := uint16(1); !word.CompareAndSwap(turn, turn+1); tries++ {
			// Only a partner that is not running lets the count wrap.
			if tries == 0 {
				if err := errors.Join(ctx.Err(), p.inPlace()); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// inPlace asks the kernel whether the thread is still on its CPU.
func (p *player) inPlace() error {
	cpu, _, err := machine.Current()
	if err == nil && cpu != p.cpu {
		return fmt.Errorf("the thread pinned to CPU %d was moved to CPU %d: the CPU went offline or left the cpuset; run again", p.cpu, cpu)
	}
	return err
}
