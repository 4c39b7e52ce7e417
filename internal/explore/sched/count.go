package sched

import (
	"encoding/gob"
	"math"
	"os"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/internal/explore/findings"
)

// Under atomstress sharing there is one schedule and no search. Goroutines are
// spread over simulated processors, which take turns to make one access each,
// and the accesses are recorded. The files named count* hold that mode.

const (
	// roundTime is what one turn of every processor takes on the simulated clock.
	roundTime = 10 * time.Nanosecond
	// timeSlice is how many turns a goroutine keeps a processor that another wants.
	timeSlice = 2000
	// headStart is how many accesses a test may make after a go statement before
	// others run, so that a loop which starts workers is part of the set-up.
	headStart = 20_000
	// longestGate is how many turns workers wait for each other's set-up.
	longestGate = 500_000
	// mostTurns ends a run that goes on although its recording is full.
	mostTurns = 20_000_000
)

// counting is nil under explore.
var counting = newCounter()

type counter struct {
	recorder
	w          *world
	processors []processor
	// workers has an entry for each of the world's goroutines that has been given a processor.
	workers []worker
	// cursor is the processor whose turn it is, of the first used.
	cursor, used int
	// head is what is left of a head start, and alone counts a test's turns in a row.
	head, alone int
	// turns and polls measure the work of the present run.
	turns, polls int
	// gate, unless zero, is the turn until which workers wait before their first operation.
	gate int
	// dice gives the random numbers of init and TestMain.
	dice atomic.Uint64

	pattern, file string
	// subject is the benchmark or test that runs.
	subject string
	out     *gob.Encoder
}

type processor struct {
	// queue starts with the goroutine that has the processor.
	queue []*goroutine
	used  int
}

type worker struct {
	processor, pinned int
	// started says that it has had a turn, and outside that it is before or after its loop of pb.Next.
	started, outside bool
}

func newCounter() *counter {
	n, err := strconv.Atoi(os.Getenv(findings.ProcessorsVariable))
	if err != nil {
		return nil
	}
	os.Unsetenv(findings.ProcessorsVariable) // A program that the test starts runs as usual.
	c := &counter{processors: make([]processor, n), pattern: os.Getenv(findings.PatternVariable), file: os.Getenv(findings.RecordingsVariable)}
	startSpans()
	return c
}

// run runs a top-level benchmark or test. It returns a recording if that did not end well.
func (c *counter) run(real testing.TB, main func(admits func(string) bool)) *findings.Recording {
	pattern, err := findings.ParsePattern(c.pattern)
	if err != nil {
		real.Fatal(err)
	}
	file, err := os.Create(c.file)
	if err != nil {
		real.Fatal(err)
	}
	real.Cleanup(func() { file.Close() })
	c.out, c.subject = gob.NewEncoder(file), real.Name()
	if !heapIsReadable() {
		return &findings.Recording{Name: c.subject, Obstacle: "this version of Go lays out its heap in a way that atomstress does not know; install a newer atomstress"}
	}
	s := newScheduler(0)
	c.w = &s.world
	ended := s.run(options{limit: math.MaxInt, deadline: time.Now().AddDate(1, 0, 0)}, func() {
		c.w.unchecked = true
		c.place(running)
		c.workers[0].started = true
		main(pattern.Admits)
	})
	switch {
	case ended.fault != nil:
		return &findings.Recording{Name: c.subject, Failure: string(ended.fault.Kind) + ": " + ended.fault.Message}
	case ended.unfinished != "":
		return &findings.Recording{Name: c.subject, Obstacle: ended.unfinished}
	case ended.skipped:
		return &findings.Recording{Name: c.subject, Skipped: "it counts allocations"}
	}
	return nil
}

func (c *counter) send(r *findings.Recording) {
	if err := c.out.Encode(r); err != nil {
		println("writing the recording:", err.Error())
		os.Exit(1)
	}
}

// countTest takes a whole test for one operation.
func (c *counter) countTest(real *testing.T, test func(*T)) {
	v := &visit{target: real.Name()}
	r := c.run(real, func(admits func(string) bool) {
		v.admits, c.endsWhenFull = admits, true
		c.beginRun()
		(&T{T: real, visit: v, name: real.Name()}).run(test)
	})
	for i := range v.leftovers {
		v.leftovers[len(v.leftovers)-1-i]()
	}
	switch {
	case r != nil:
	case v.failure.Load() != nil:
		r = &findings.Recording{Name: c.subject, Failure: *v.failure.Load()}
	case v.skipped:
		r = &findings.Recording{Name: c.subject, Skipped: "it called Skip"}
	case len(c.w.all) <= 1+v.helpers && !v.parallel:
		r = &findings.Recording{Name: c.subject, Skipped: "it starts no goroutine"}
	default:
		r = c.recording(0, 1)
		r.Cut = c.full()
	}
	c.send(r)
	c.send(&findings.Recording{})
}

// place gives each new goroutine the processor that has least to do.
func (c *counter) place(parent *goroutine) {
	for len(c.workers) < len(c.w.all) {
		best := len(c.workers) % len(c.processors)
		if len(c.w.live) <= 4*len(c.processors) {
			best = c.idlest(parent)
		}
		c.assign(best)
		if parent.isTest {
			c.head, c.allocated = headStart, true
		}
	}
}

// assign places the next new goroutine.
func (c *counter) assign(index int) {
	p := &c.processors[index]
	p.queue = append(p.queue, c.w.all[len(c.workers)])
	c.workers, c.used = append(c.workers, worker{processor: index}), max(c.used, index+1)
}

// idlest would rather share with the parent, which will likely wait for its children, than with
// a goroutine that is blocked, which may be a worker that waits to start.
func (c *counter) idlest(parent *goroutine) (best int) {
	least := math.MaxInt
	for i := range c.processors {
		load := 0
		for _, g := range c.processors[i].queue {
			switch c.polls++; {
			case g == parent:
				load++
			case g.done:
			case g.unblocked():
				load += 3
			case g.op.name != waitsForChildren:
				load += 2
			}
		}
		if load < least {
			if best, least = i, load; load == 0 {
				break
			}
		}
	}
	return best
}

func (c *counter) workerOf(g *goroutine) *worker {
	if int(g.id) > len(c.workers) {
		c.place(g)
	}
	return &c.workers[g.id-1]
}

// pick returns whose turn follows g's.
func (c *counter) pick(g *goroutine) *goroutine {
	w := c.w
	w.current = g
	c.checkStore()
	c.place(g)
	switch {
	case w.endedAt != 0 || c.endsWhenFull && c.full():
		w.over = true
	case c.turns > mostTurns:
		w.over, w.unfinished = true, "it does not end on the simulated processors, or is too long; try fewer --workers"
	case g.op.name == "Gosched":
		c.processors[c.workerOf(g).processor].used = timeSlice
	case g.isTest && c.head > 0 && !g.done && g.unblocked():
		c.head--
		return g
	}
	if c.head, c.turns = 0, c.turns+1; c.turns > c.gate {
		c.gate = 0
	}
	for !w.over {
		for tried := 0; tried < c.used; tried++ {
			if c.cursor++; c.cursor == c.used {
				c.cursor = 0
				w.clock.now += roundTime
				w.fireDue()
				c.place(&w.ringer)
			}
			if next := c.nextOn(&c.processors[c.cursor]); next != nil {
				c.handOver(g, next)
				return next
			}
		}
		if c.gate != 0 {
			c.gate = 0
		} else if !w.clock.due() {
			w.unstick()
		}
		w.fireDue()
		c.place(&w.ringer)
	}
	return nil
}

// nextOn returns the goroutine that p runs now, if any can.
func (c *counter) nextOn(p *processor) *goroutine {
	c.polls++
	if p.used++; p.used > timeSlice && len(p.queue) > 1 && c.workerOf(p.queue[0]).pinned == 0 {
		p.queue, p.used = append(p.queue[1:], p.queue[0]), 0
	}
	for i := 0; i < len(p.queue); i++ {
		switch g := p.queue[i]; {
		case g.done:
			p.queue, i = slices.Delete(p.queue, i, i+1), i-1
		case g.unblocked():
			p.queue = append(p.queue[i:], p.queue[:i]...)
			return g
		}
		p.used = 0
		c.polls += 4
	}
	return nil
}

func (c *counter) handOver(g, next *goroutine) {
	c.workerOf(next).started = true
	if next != g {
		c.begun, c.alone = true, 0
		c.noteSetUp()
	} else if c.alone++; g.isTest && c.alone > timeSlice {
		c.head = timeSlice // It has the machine to itself, so nothing is shared.
	}
}

// pause ends g's turn, and returns in a later one in which ready holds.
func (c *counter) pause(g *goroutine, ready func() bool) {
	g.leaveIfOver()
	g.ready, g.unbroken = ready, 0
	g.switchTo(c.pick(g))
	g.goOn()
}

// await stands for [goroutine.await].
func (c *counter) await(g *goroutine, next op, ready func() bool) {
	g.op = next
	if c.pause(g, nil); ready != nil && !ready() {
		c.operation(g, false)
		c.pause(g, ready)
	}
	c.operation(g, true)
}

// accessed stands for the function of that name.
func (c *counter) accessed(g *goroutine, at unsafe.Pointer, size uintptr, kind accessKind) {
	c.checkStore()
	if !c.records(g) {
		if g.unbroken++; g.unbroken > timeSlice {
			g.op, c.head = op{}, max(0, c.head-timeSlice)
			c.pause(g, nil)
		}
		return
	}
	if base, span, _ := findObject(uintptr(at), 0, 0); base == 0 && span != nil {
		return // No goroutine can reach another's stack.
	}
	var how findings.How
	if kind&onMap != 0 {
		how = findings.Inside
	}
	if kind&writing != 0 {
		how |= findings.Exclusive
	}
	if how != findings.Exclusive || !c.takeBackRead(g, at) {
		g.op = op{}
		c.pause(g, nil)
	}
	if c.record(g, at, size, how); how == findings.Exclusive {
		c.watchStore(g, at, size)
	}
}
