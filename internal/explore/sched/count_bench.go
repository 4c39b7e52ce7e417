package sched

import (
	"context"
	"fmt"
	"io"
	"math/bits"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/explore/findings"
)

// b.N is chosen from counts and never from a time, so that it is the same in every run.
const (
	operationsEach, leastOperations = 1024, 1 << 14
	// workBudget is about a number of turns, and byteBudget what may be allocated while nothing is collected.
	workBudget, byteBudget = 1_600_000, 256 << 20
)

// B embeds the real one to be a [testing.TB].
type B struct {
	*testing.B
	N int

	name   string
	admits func(string) bool
	// given counts the uses of each sub-benchmark's name.
	given       map[string]int
	parallelism int
	cleanups    []func()
	ctx         context.Context
	failure     string
	skipped     bool
	began       time.Time
	loops       int
	// parallel says that RunParallel was called. It has handed out issued operations
	// in all, and had handed out warm when the recording had warmUp accesses.
	parallel             bool
	issued, warm, warmUp int
}

// PB hands out the operations of one call of RunParallel.
type PB struct {
	b    *B
	left *int
}

// Count is the body of every rewritten top-level benchmark.
func Count(real *testing.B, benchmark func(*B)) {
	c := counting
	if r := c.run(real, func(admits func(string) bool) { (&B{B: real, name: real.Name(), admits: admits}).measure(benchmark) }); r != nil {
		c.send(r)
	}
	c.send(&findings.Recording{})
}

// Benchmark stands for testing.Benchmark, whose result would be a time.
func Benchmark(func(*B)) testing.BenchmarkResult {
	panic("testing.Benchmark cannot run under atomstress sharing")
}

// measure runs f with ever more operations, as go test does, and sends the last recording.
func (b *B) measure(f func(*B)) {
	c := counting
	workers := len(c.processors)
	for n := 1; ; {
		before, lapsBefore := len(c.w.all), laps
		b.runOnce(n, f)
		c.subject = b.name
		switch {
		case b.failure != "" && !c.full():
			c.send(&findings.Recording{Name: b.name, Failure: b.failure})
		case b.skipped:
			c.send(&findings.Recording{Name: b.name, Skipped: "it called Skip"})
		case b.given != nil:
		case n > 1 && len(c.w.all) == before+1 && len(c.accesses) == 0:
			c.send(&findings.Recording{Name: b.name, Skipped: "it starts no goroutine"})
		default:
			work := 1 + max(c.turns, len(c.accesses)) + c.polls/64 + (laps-lapsBefore)/128
			next := min(max(operationsEach*workers, leastOperations), int(int64(n)*workBudget/int64(work)), int(uint64(n)*byteBudget/(1+allocatedBytes()-c.bytes)))
			switch {
			case n == 1 && (b.parallel || len(c.accesses) == 0 && len(c.w.all) == before+1):
				next = 4 * workers
			case n == 1:
				next = min(next, 4*workers)
			case next >= workers:
				next = workers << (bits.Len(uint(next/workers)) - 1)
			}
			if next >= 2*n && !c.full() {
				n = next
				continue
			}
			c.send(b.recording())
		}
		return
	}
}

func (b *B) recording() *findings.Recording {
	c := counting
	r := c.recording(0, b.N)
	if b.parallel {
		r.WarmUp, r.Operations, r.Steady = b.warmUp, b.issued-b.warm, true
	}
	if b.parallel && b.warm == 0 || r.Operations <= 0 || c.full() && (!b.parallel || b.failure != "") {
		return &findings.Recording{Name: b.name, Obstacle: "too few operations fit in a recording; try fewer --workers, or smaller operations"}
	}
	return r
}

// runOnce has f run on a goroutine of its own, which Fatal or Skip can end.
func (b *B) runOnce(n int, f func(*B)) {
	c, g := counting, scheduled()
	*b = B{B: b.B, N: n, name: b.name, admits: b.admits, parallelism: 1, began: TimeNow()}
	c.subject = b.name
	c.place(g)
	child := g.spawn(func() {
		running.isTest = true
		defer b.cleanUp()
		defer b.StopTimer()
		c.beginRun()
		f(b)
	})
	c.assign(c.workerOf(g).processor)
	c.allocated = false
	g.block(op{name: waitsForChildren}, func() bool { return child.done })
}

func (b *B) cleanUp() {
	if last := len(b.cleanups) - 1; last >= 0 {
		f := b.cleanups[last]
		b.cleanups = b.cleanups[:last]
		defer b.cleanUp()
		f()
	}
}

func (b *B) Run(name string, f func(*B)) bool {
	if b.given == nil {
		b.given = map[string]int{}
	}
	name = findings.Underscored(name)
	sub := &B{B: b.B, name: b.name + "/" + name, admits: b.admits}
	if b.given[name]++; b.given[name] > 1 || name == "" {
		sub.name += fmt.Sprintf("#%02d", b.given[name]-1)
	}
	if b.admits(sub.name) {
		sub.measure(f)
		counting.subject, counting.stopped = b.name, true
		counting.forget()
	}
	return sub.failure == ""
}

func (b *B) RunParallel(body func(*PB)) {
	c, g := counting, scheduled()
	if !b.parallel {
		c.forget()
	}
	left, unfinished := b.N, b.parallelism*len(c.processors)
	c.place(g)
	for i := range unfinished {
		worker := g.spawn(func() {
			defer func() { unfinished-- }()
			body(&PB{b, &left})
		})
		c.assign(i % len(c.processors))
		c.workerOf(worker).outside = true
	}
	b.parallel, c.stopped, c.gate = true, true, c.turns+longestGate
	g.block(op{name: waitsForChildren}, func() bool { return unfinished == 0 })
	c.stopped = true
}

// Next counts from when every processor has had some operations, until there are no more to hand out.
func (pb *PB) Next() bool {
	c, b, g := counting, pb.b, scheduled()
	c.checkStore()
	if g.op = (op{}); c.gate != 0 {
		c.pause(g, gateIsOpen)
	} else if c.last.by != g {
		c.pause(g, nil) // An operation that touches nothing still takes a turn.
	}
	c.last.by = nil
	more := *pb.left > 0 && !c.full() && b.failure == ""
	if c.stopped, c.workerOf(g).outside = !more, !more; more {
		if b.issued == 0 {
			c.turns, c.polls = 0, 0
		}
		if *pb.left--; b.warm == 0 && b.issued >= len(c.processors)+min(b.N/8, len(c.processors)*operationsEach) || b.warm == 0 && len(c.accesses) > mostAccesses/2 && b.issued >= len(c.processors) {
			b.warm, b.warmUp = b.issued, len(c.accesses)
		}
		b.issued++
	}
	return more
}

func gateIsOpen() bool { return counting.gate == 0 }

func (b *B) Loop() bool {
	if b.loops++; b.loops == 1 {
		b.ResetTimer()
	} else if b.loops > b.N {
		b.StopTimer()
	}
	return b.loops <= b.N
}

func (b *B) SetParallelism(p int) {
	if p >= 1 {
		b.parallelism = p
	}
}

// ResetTimer has no effect on RunParallel, of which only the loops are counted anyway.
func (b *B) ResetTimer() {
	if !b.parallel {
		counting.forget()
	}
}

func (b *B) StartTimer() { counting.stopped = b.parallel }
func (b *B) StopTimer()  { counting.stopped = true }

func (b *B) Elapsed() time.Duration       { return TimeSince(b.began) }
func (b *B) Name() string                 { return b.name }
func (b *B) Helper()                      {}
func (b *B) ReportAllocs()                {}
func (b *B) ReportMetric(float64, string) {}
func (b *B) SetBytes(int64)               {}
func (b *B) Log(...any)                   {}
func (b *B) Logf(string, ...any)          {}
func (b *B) Output() io.Writer            { return io.Discard }
func (b *B) Cleanup(f func())             { b.cleanups = append(b.cleanups, f) }
func (b *B) Failed() bool                 { return b.failure != "" }
func (b *B) Skipped() bool                { return b.skipped }

func (b *B) Context() context.Context {
	if b.ctx == nil {
		ctx, cancel := ContextWithCancel(context.Background())
		b.ctx = ctx
		b.Cleanup(cancel)
	}
	return b.ctx
}

func (b *B) fail(message string) {
	if b.failure == "" {
		b.failure = "failed: " + strings.TrimSpace(message)
	}
}

func (b *B) failNow(message string) {
	b.fail(message)
	runtime.Goexit()
}

func (b *B) Fail()                             { b.fail("it called Fail") }
func (b *B) FailNow()                          { b.failNow("it called FailNow") }
func (b *B) Error(args ...any)                 { b.fail(fmt.Sprintln(args...)) }
func (b *B) Errorf(format string, args ...any) { b.fail(fmt.Sprintf(format, args...)) }
func (b *B) Fatal(args ...any)                 { b.failNow(fmt.Sprintln(args...)) }
func (b *B) Fatalf(format string, args ...any) { b.failNow(fmt.Sprintf(format, args...)) }
func (b *B) Skip(...any)                       { b.SkipNow() }
func (b *B) Skipf(string, ...any)              { b.SkipNow() }

func (b *B) SkipNow() {
	b.skipped = true
	runtime.Goexit()
}
