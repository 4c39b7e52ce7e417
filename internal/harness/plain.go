package harness

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/scenarios"
)

// The self-test holds the timed loop against a plain one, which has no batches,
// no clock in its workers and none of our arithmetic. Both run the same code on
// the same word, so they can differ only in how they are measured.
const (
	SwapScenario = "selftest-cas"
	AddScenario  = "selftest-add"

	PlainVariant = "plain"
	TimedVariant = "timed"
)

// contendedWord is a counter, and on a line of its own a flag that ends all loops.
type contendedWord struct {
	count atomic.Uint64
	_     [sys.LineSize]byte
	stop  atomic.Bool
}

// wordLoop adds one to the counter n times, or until it is told to stop.
type wordLoop func(w *contendedWord, n int) (done int)

var wordLoops = map[string]wordLoop{SwapScenario: swapLoop, AddScenario: addLoop}

func swapLoop(w *contendedWord, n int) (done int) {
	for ; done < n && !w.stop.Load(); done++ {
		for old := w.count.Load(); !w.count.CompareAndSwap(old, old+1); {
			old = w.count.Load()
		}
	}
	return done
}

func addLoop(w *contendedWord, n int) (done int) {
	for ; done < n && !w.stop.Load(); done++ {
		w.count.Add(1)
	}
	return done
}

func wordScenario(name string, reference scenarios.Variant) scenarios.Scenario {
	build := func(env *scenarios.Env) scenarios.Workload { return newPlainLoop(env, wordLoops[name]).workload() }
	return scenarios.Scenario{
		Name: name, Purpose: "One contended word, in a plain loop and in the timed one", Yardstick: reference,
		Variants: []scenarios.Variant{{Name: PlainVariant, Build: build}, {Name: TimedVariant, Build: build}},
		MinSlice: 50 * time.Millisecond, // A plain loop must be long against its start and stop.
	}
}

// plainLoop is a loop on a word.
type plainLoop struct {
	word *contendedWord
	loop wordLoop
}

func newPlainLoop(env *scenarios.Env, loop wordLoop) *plainLoop {
	return &plainLoop{scenarios.Shared[contendedWord](env), loop}
}

func (p *plainLoop) workload() scenarios.Workload {
	return scenarios.Workload{
		Start: func(*scenarios.Worker) scenarios.Batch { return func(n int) { p.loop(p.word, n) } },
		Check: func(ops uint64) error { return sameCount(p.word.count.Load(), ops) },
	}
}

// run lets every worker loop until this thread stops them, and reads the counter
// and the clock at two moments when all of them are at it.
func (p *plainLoop) run(workers *pool, length time.Duration) (o Outcome) {
	var looping atomic.Int32
	var total atomic.Uint64
	p.word.stop.Store(false)
	wait := workers.begin(func(*worker) {
		for looping.Add(1); int(looping.Load()) < workers.Workers; {
			atomics.Pause()
		}
		total.Add(uint64(p.loop(p.word, math.MaxInt)))
	})
	for started := false; !started; sys.Sleep(100 * time.Microsecond) {
		started = int(looping.Load()) == workers.Workers
	}
	first, from := p.word.count.Load(), time.Now()
	sys.Sleep(length)
	last, took := p.word.count.Load(), time.Since(from)
	p.word.stop.Store(true)
	wait()
	o.Ops, o.Time, o.Total = last-first, took, total.Load()
	for bin := range o.Timeline {
		o.Timeline[bin] = float64(o.Ops) / Bins
	}
	return o
}
