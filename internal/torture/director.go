package torture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Config says how long and how hard to test.
type Config struct {
	// Time is the usual length. Rounds go on for up to Overtime more, until enough
	// of them have run on two CPUs at once.
	Time, Overtime time.Duration
	// Patience is the standstill that counts as a hang.
	Patience time.Duration
	Seed     uint64
	// CPUs, if positive, stands for [runtime.NumCPU].
	CPUs int
	// Capacity is the most goroutines that may use the subject at once. Workers, if
	// positive, is the size of a lock's every random round.
	Capacity, Workers int
	// KeepProcs forbids changing GOMAXPROCS.
	KeepProcs bool
}

// Report is what a [Director] did and saw.
type Report struct {
	Rounds   int64 `json:"rounds"`
	Parallel int64 `json:"parallel_rounds"`
	// Acquisitions counts those in a lock's random rounds.
	Acquisitions int64  `json:"acquisitions"`
	Fault        string `json:"violation,omitempty"`
	// Notes are findings that are no fault.
	Notes []string `json:"notes,omitempty"`
	// Unchecked, if not nil, says why the lack of a fault is no pass.
	Unchecked *Gap `json:"-"`
}

// Director is the goroutine that leads workers through a test, while the caller of
// [Supervise] watches for a fault or a standstill.
type Director struct {
	Config
	procs procs
	// overtime is set once the usual time has proved too short.
	overtime bool
	// racing is set once a round has had two workers.
	racing bool
	// serial says that the last round was not parallel. After two such, the next
	// patientRounds are patient.
	serial        bool
	patientRounds int

	// steps counts progress, on a cache line for each worker.
	steps [64]struct {
		atomic.Uint64
		_ [120]byte
	}
	unwatched atomic.Bool
	// stop asks the workers to finish. They only ever read it, so it orders nothing.
	stop  atomic.Bool
	fault atomic.Pointer[string]
	// over is closed, by end, when the verdict is out and nothing is worth waiting for.
	over <-chan struct{}
	end  context.CancelFunc
	// doing describes the present check, and goroutine is the director's number.
	doing, goroutine atomic.Pointer[string]

	rounds, parallel, acquisitions atomic.Int64
	// These may be read once the director has finished.
	notes     []string
	unchecked *Gap
}

// Supervise runs direct until it returns or there is a fault. An error means that
// ctx ended first. Goroutines that are stuck in the code under test outlive the call.
func Supervise(ctx context.Context, c Config, direct func(*Director)) (*Report, error) {
	watched, end := context.WithCancel(ctx)
	d := &Director{Config: c, over: watched.Done(), end: end}
	d.CPUs = cmp.Or(d.CPUs, runtime.NumCPU())
	d.Announce("starting")
	d.goroutine.Store(new(string))
	defer d.procs.end()
	defer d.stop.Store(true)
	defer end()

	done, returned := make(chan struct{}), false
	go func() {
		defer close(done)
		defer d.catch()
		d.goroutine.Store(&strings.Fields(string(debug.Stack()))[1])
		direct(d)
		returned = true
	}()
	err := Watchdog{c.Patience, d.progress, func(stalled bool) error {
		if stalled {
			letEveryoneRun()
		}
		return nil
	}}.Await(watched, done)
	switch {
	case d.fault.Load() != nil:
	case errors.Is(err, ErrHang):
		d.Fail("%v, as after a lost wakeup or a leaked hold%s", err, stuck(*d.goroutine.Load()))
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%w while %s%s", ctx.Err(), *d.doing.Load(), stuck(*d.goroutine.Load()))
	case !returned:
		d.Fail("the code under test ended its goroutine, as t.Fatal does")
	}
	r := &Report{Rounds: d.rounds.Load(), Parallel: d.parallel.Load(), Acquisitions: d.acquisitions.Load()}
	if fault := d.fault.Load(); fault != nil {
		r.Fault = *fault
	} else {
		r.Notes, r.Unchecked = d.notes, d.unchecked
	}
	return r, nil
}

// Step tells the watchdog that a worker has got somewhere.
func (d *Director) Step(worker int) { d.steps[worker%len(d.steps)].Add(1) }

// Unwatched calls f, which runs none of the code under test and so is never a hang.
func (d *Director) Unwatched(f func()) {
	d.unwatched.Store(true)
	defer d.unwatched.Store(false)
	f()
}

func (d *Director) progress() (steps uint64) {
	if d.unwatched.Load() {
		d.Step(0)
	}
	for i := range d.steps {
		steps += d.steps[i].Load()
	}
	return steps
}

// Announce says what is being done, in words that follow "while" in a fault's report.
func (d *Director) Announce(doing string) { d.doing.Store(&doing) }

// Fail reports a fault, unless there is one already, and ends the test.
func (d *Director) Fail(format string, args ...any) {
	d.fault.CompareAndSwap(nil, new(fmt.Sprintf(format, args...)+"\nwhile "+*d.doing.Load()))
	d.stop.Store(true)
	d.end()
}

// note records something that is no fault.
func (d *Director) note(format string, args ...any) {
	d.notes = append(d.notes, fmt.Sprintf(format, args...))
}

// Abreast returns how many goroutines can now run at once.
func (d *Director) Abreast() int { return min(d.CPUs, runtime.GOMAXPROCS(0)) }

// Round calls work on each of that many new goroutines, waits for them all, and
// returns [Round.Parallel].
func (d *Director) Round(workers int, work func(rank int)) (parallel bool) {
	d.rounds.Add(1)
	if d.Step(0); workers == 0 {
		return false
	}
	d.racing = d.racing || workers > 1
	r := NewRound(workers, d.Abreast(), d.patientRounds > 0)
	for rank := range workers {
		go r.Run(rank, func() {
			defer d.Step(rank)
			defer d.catch()
			work(rank)
		})
	}
	d.await(r.Done())
	if r.Parallel() {
		d.parallel.Add(1)
		d.patientRounds--
	} else if d.serial {
		d.patientRounds = 16
	}
	d.serial = !r.Parallel()
	return r.Parallel()
}

// EnoughRounds is the usual least number for [Director.Repeat].
const EnoughRounds = 100

// Repeat calls play, which runs rounds, for the given time and then until enough of
// them have been parallel. Workers that only take turns would miss a narrow race.
func (d *Director) Repeat(length time.Duration, enough int, play func()) {
	for start := time.Now(); d.rounds.Load() == 0 || time.Since(start) < length; d.quitIfOver() {
		play()
	}
	if !d.racing || d.parallel.Load() >= int64(enough) {
		return
	}
	d.overtime = true
	cpus := d.CPUs
	if cpus > 1 && runtime.GOMAXPROCS(0) == 1 {
		// The 1 may be another test's doing, and then ends with its loan.
		if d.borrowProcs() > 1 {
			d.procs.giveBack()
		} else if d.KeepProcs {
			cpus = 1
		} else {
			d.procs.set(2)
		}
		defer d.procs.giveBack()
	}
	count := &d.parallel
	if cpus == 1 {
		count = &d.rounds // They may still find a fault.
	}
	for start := time.Now(); count.Load() < int64(enough) && time.Since(start) < d.Overtime; d.quitIfOver() {
		play()
	}
	if cpus == 1 {
		d.unchecked = &Gap{"only one CPU could be used, so a race between two instructions would not have shown", "allow two CPUs or more"}
	} else if count.Load() < int64(enough) {
		cause := fmt.Sprintf("only %d of %d rounds ran on two CPUs at once, and %d are needed", count.Load(), d.rounds.Load(), enough)
		d.unchecked = &Gap{cause, "allow more time, or use a less busy machine"}
	}
}

// await waits for an event that must come. The director ends with the verdict.
func (d *Director) await(event <-chan struct{}) {
	select {
	case <-event:
		d.Step(0)
	case <-d.over:
	}
	d.quitIfOver()
}

func (d *Director) quitIfOver() {
	if closed(d.over) {
		runtime.Goexit()
	}
}

// spawn runs f in a goroutine, and turns a panic into a fault.
func (d *Director) spawn(f func()) {
	go func() {
		defer d.catch()
		f()
	}()
}

func (d *Director) spawnIn(group *sync.WaitGroup, f func()) {
	group.Go(func() {
		defer d.catch()
		f()
	})
}

func (d *Director) catch() {
	if cause := recover(); cause != nil {
		d.failPanic(cause)
	}
}

func (d *Director) failPanic(cause any) { d.Fail("panic: %v\n%s", cause, debug.Stack()) }
