package main

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/lwlock"
)

// cell is a workload: Reads percent of the calls read, and each holds the lock
// for Work and then thinks for as long.
type cell struct {
	Workers int
	Reads   float64
	Work    time.Duration
	// Apart has Reads percent of the goroutines, rounded down, only read, and the rest only write.
	Apart bool
	// Control runs sync.RWMutex on both sides.
	Control bool
}

// tally is what one lock did in all its slices.
type tally struct {
	ops              int
	took             time.Duration
	readers, writers []time.Duration
}

// Rate is in operations a second.
func (s tally) Rate() float64 { return float64(s.ops) / s.took.Seconds() }

func (s *tally) add(other tally) {
	s.ops += other.ops
	s.took += other.took
	s.readers = append(s.readers, other.readers...)
	s.writers = append(s.writers, other.writers...)
}

// result has lwlock.RWMutex as ours, and the ratio of the rates in each round.
type result struct {
	Ours, Theirs tally
	Ratios       []float64
}

// Race gives each lock so many slices. They alternate in going first.
func (c cell) Race(rounds int, slice time.Duration) (r result) {
	ourLoop := (*worker).ours
	if c.Control {
		ourLoop = (*worker).theirs
	}
	for round := range rounds {
		var ours, theirs tally
		if round%2 == 0 {
			ours, theirs = c.run(slice, ourLoop), c.run(slice, (*worker).theirs)
		} else {
			theirs, ours = c.run(slice, (*worker).theirs), c.run(slice, ourLoop)
		}
		r.Ratios = append(r.Ratios, ours.Rate()/theirs.Rate())
		r.Ours.add(ours)
		r.Theirs.add(theirs)
	}
	return r
}

// shared has the data that each lock guards right after it, as a program would.
// Its size, 512 bytes, makes the allocator align it.
type shared struct {
	ours      lwlock.RWMutex
	ourData   uint64
	_         [128 - 8 - unsafe.Sizeof(lwlock.RWMutex{})]byte
	theirs    sync.RWMutex
	theirData uint64
	_         [128 - 8 - unsafe.Sizeof(sync.RWMutex{})]byte
	stop      atomic.Bool
	end       time.Duration
	_         [256 - 16]byte
}

type worker struct {
	*shared
	tally
	dice, readBelow, sink uint64
	steps                 int
	data                  *uint64
	// These choose the calls to time. To time them all would thin the contention, but rare writes need more samples.
	timedReadsBelow, timedWritesBelow uint16
	_                                 [128]byte
}

func (c cell) run(slice time.Duration, loop func(*worker)) (total tally) {
	const samplePeriod = 4 * time.Microsecond
	s, workers := new(shared), make([]worker, c.Workers)
	timedOneIn := max(2, int(samplePeriod/(2*c.Work+30)))
	var ready, done sync.WaitGroup
	begin := make(chan struct{})
	for i := range workers {
		w := &workers[i]
		*w = worker{shared: s, dice: rand.Uint64(), readBelow: c.readOdds(i),
			steps: int(float64(c.Work) * stepsPerNS()), timedReadsBelow: uint16(1 << 16 / timedOneIn)}
		w.timedWritesBelow = uint16(min(1<<15, uint64(w.timedReadsBelow)<<32/max(1, 1<<32-w.readBelow)))
		ready.Add(1)
		done.Go(func() {
			ready.Done()
			<-begin
			loop(w)
		})
	}
	ready.Wait()
	runtime.GC()
	start := time.Since(epoch)
	s.end = start + slice
	close(begin)
	done.Wait()
	total.took = time.Since(epoch) - start
	for i := range workers {
		total.add(workers[i].tally)
	}
	return total
}

// readOdds is out of 1<<32.
func (c cell) readOdds(worker int) uint64 {
	switch {
	case !c.Apart:
		return uint64(c.Reads / 100 * (1 << 32))
	case worker < int(float64(c.Workers)*c.Reads/100):
		return 1 << 32
	}
	return 0
}

var epoch = time.Now()

func (w *worker) next() (reading, timed bool) {
	w.ops++
	w.dice = w.dice*6364136223846793005 + 1442695040888963407
	if w.dice>>32 < w.readBelow {
		return true, uint16(w.dice>>16) < w.timedReadsBelow
	}
	return false, uint16(w.dice>>16) < w.timedWritesBelow
}

// The two loops are written out, so that each lock's methods inline as they do in a program.

func (w *worker) ours() {
	w.data = &w.ourData
	for s := w.shared; !s.stop.Load(); w.work() {
		switch reading, timed := w.next(); {
		case timed:
			w.timed(reading, &s.ours, s.ours.RLocker())
		case reading:
			s.ours.RLock()
			w.read()
			s.ours.RUnlock()
		default:
			s.ours.Lock()
			w.write()
			s.ours.Unlock()
		}
	}
}

func (w *worker) theirs() {
	w.data = &w.theirData
	for s := w.shared; !s.stop.Load(); w.work() {
		switch reading, timed := w.next(); {
		case timed:
			w.timed(reading, &s.theirs, s.theirs.RLocker())
		case reading:
			s.theirs.RLock()
			w.read()
			s.theirs.RUnlock()
		default:
			s.theirs.Lock()
			w.write()
			s.theirs.Unlock()
		}
	}
}

func (w *worker) timed(reading bool, lock, readLock sync.Locker) {
	waits, hold := &w.writers, w.write
	if reading {
		lock, waits, hold = readLock, &w.readers, w.read
	}
	start := time.Since(epoch)
	lock.Lock()
	wait := time.Since(epoch) - start
	hold()
	lock.Unlock()
	*waits = append(*waits, wait)
	// A sleeping timekeeper could wait seconds for a processor behind thousands of workers.
	if start+wait > w.end {
		w.stop.Store(true)
	}
}

func (w *worker) read()  { w.sink += *w.data; w.work() }
func (w *worker) write() { *w.data++; w.work() }

func (w *worker) work() {
	x := w.sink
	for range w.steps {
		x = x*x + 1
	}
	w.sink = x
}

var stepsPerNS = sync.OnceValue(func() (fastest float64) {
	w := &worker{steps: 1 << 18}
	for range 20 {
		start := time.Now()
		w.work()
		fastest = max(fastest, float64(w.steps)/float64(max(1, time.Since(start))))
	}
	return fastest
})
