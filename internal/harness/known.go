package harness

import (
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/scenarios"
)

// Shape is private work whose cost depends on how much of it a worker has done.
type Shape struct {
	Name, Purpose string
	// Cost is that of operation number i, in microseconds.
	Cost func(i int, random *rand.Rand) float64
	// Ratio is the rate that it sustains, over that of the first shape.
	Ratio float64
}

func costs(cost float64, when bool) float64 {
	if when {
		return cost
	}
	return 1
}

// Shapes starts with the reference.
var Shapes = []Shape{
	{"steady", "1 µs an operation", func(int, *rand.Rand) float64 { return 1 }, 1},
	{"identical", "the same again", func(int, *rand.Rand) float64 { return 1 }, 1},
	{"slower", "1.5 µs an operation", func(int, *rand.Rand) float64 { return 1.5 }, 1 / 1.5},
	{"stalling", "a 5 ms stall every 10,000 operations", func(i int, _ *rand.Rand) float64 { return costs(5001, i%10_000 == 9_999) }, 1 / 1.5},
	{"erratic", "a 3 ms stall in one operation in 9,000", func(_ int, r *rand.Rand) float64 { return costs(3001, r.IntN(9_000) == 0) }, 0.75},
	{"decaying", "half the speed after 25,000 operations", func(i int, _ *rand.Rand) float64 { return costs(2, i >= 25_000) }, 0.5},
	{"warming", "a quarter of the speed for 6,000 operations", func(i int, _ *rand.Rand) float64 { return costs(4, i < 6_000) }, 1},
}

// Hold is how long each operation of the ceiling scenario keeps all others out.
const Hold = time.Millisecond

// The freeze scenario does nothing, and cannot even do that for Freeze in every FreezePeriod.
const Freeze, FreezePeriod = 5 * time.Millisecond, 50 * time.Millisecond

// FrozenFor returns the time within which that share of the freeze scenario's operations are
// done. One in ten is due in a freeze, at any moment of it alike, and waits for its end.
func FrozenFor(share float64) time.Duration {
	return max(0, Freeze-time.Duration((1-share)*float64(FreezePeriod)))
}

// The scenarios' names.
const (
	ShapesScenario  = "selftest-shapes"
	CeilingScenario = "selftest-ceiling"
	PairScenario    = "selftest-pair"
	FreezeScenario  = "selftest-freeze"
)

// Scenarios returns the self-test's workloads, whose answers are known: the shapes,
// a lock that cannot be taken more often than once a [Hold], two identical variants
// that fight over a word, work that freezes, and contended work in a plain loop beside
// the timed one.
func Scenarios() []scenarios.Scenario {
	shapes := scenarios.Scenario{Name: ShapesScenario, Purpose: "Private work at known rates"}
	for _, s := range Shapes {
		shapes.Variants = append(shapes.Variants, scenarios.Variant{Name: s.Name, Purpose: s.Purpose, Build: s.build})
	}
	// Sharing nothing, like the shapes, it is as steady as they are.
	shapes.Yardstick = scenarios.Variant{Name: "private-1", Build: Shapes[0].build}
	return []scenarios.Scenario{shapes, {
		Name: CeilingScenario, Purpose: "A lock that is held for a known time", Yardstick: shapes.Yardstick,
		Variants: []scenarios.Variant{{Name: "held", Build: buildCeiling}},
	}, {
		Name: PairScenario, Purpose: "The same contended work twice", Yardstick: shapes.Yardstick,
		Variants: []scenarios.Variant{{Name: "first", Build: buildContended}, {Name: "second", Build: buildContended}},
	}, {
		Name: FreezeScenario, Purpose: "Work that freezes at known times", Yardstick: shapes.Yardstick,
		Variants: []scenarios.Variant{{Name: "frozen", Build: buildFreeze}},
	}, wordScenario(SwapScenario, shapes.Yardstick), wordScenario(AddScenario, shapes.Yardstick)}
}

func buildContended(env *scenarios.Env) scenarios.Workload {
	return newPlainLoop(env, addLoop).workload()
}

func (s Shape) build(env *scenarios.Env) scenarios.Workload {
	type state struct {
		done   int
		source rand.PCG
		random rand.Rand
	}
	states := make([]*state, env.Workers)
	return scenarios.Workload{
		Start: func(w *scenarios.Worker) scenarios.Batch {
			own := scenarios.Private[state](w)
			own.source.Seed(env.Seed, uint64(w.ID))
			own.random, states[w.ID] = *rand.New(&own.source), own
			return func(n int) {
				for range n {
					scenarios.Work(s.Cost(own.done, &own.random) * env.Calibration).Do()
					own.done++
				}
			}
		},
		Check: func(ops uint64) error {
			var done uint64
			for _, own := range states {
				done += uint64(own.done)
			}
			return sameCount(done, ops)
		},
	}
}

// buildCeiling holds its lock by the clock, so that no calibration is involved.
// Waiters sleep, as they must where they outnumber the CPUs.
func buildCeiling(env *scenarios.Env) scenarios.Workload {
	type lock struct {
		held  atomic.Uint32
		taken uint64
	}
	l := scenarios.Shared[lock](env)
	batch := func(n int) {
		for range n {
			for l.held.Swap(1) != 0 {
				sys.FutexWait(&l.held, 1)
			}
			for taken := time.Now(); time.Since(taken) < Hold; {
				atomics.Pause()
			}
			l.taken++
			l.held.Store(0)
			sys.FutexWake(&l.held, 1)
		}
	}
	return scenarios.Workload{
		Start: func(*scenarios.Worker) scenarios.Batch { return batch },
		Check: func(ops uint64) error { return sameCount(l.taken, ops) },
	}
}

func buildFreeze(env *scenarios.Env) scenarios.Workload {
	counts := make([]*uint64, env.Workers)
	return scenarios.Workload{
		Start: func(w *scenarios.Worker) scenarios.Batch {
			done := scenarios.Private[uint64](w)
			counts[w.ID] = done
			return func(n int) {
				for range n {
					for now()%FreezePeriod < Freeze {
						atomics.Pause()
					}
					*done++
				}
			}
		},
		Check: func(ops uint64) error {
			var done uint64
			for _, count := range counts {
				done += *count
			}
			return sameCount(done, ops)
		},
	}
}

func sameCount(done, counted uint64) error {
	if done != counted {
		return fmt.Errorf("the workers did %d operations, and the harness counted %d", done, counted)
	}
	return nil
}
