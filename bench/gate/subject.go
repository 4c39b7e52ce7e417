package main

import (
	"log"
	"slices"

	"github.com/atomstress/atomstress/cli"
	"github.com/atomstress/atomstress/scenarios"
)

// subjectVariable, in the environment, makes this program the subject of the study.
const subjectVariable = "ATOMSTRESS_GATE_SUBJECT"

// The cell that is slowed. Both plans have it on a machine with two, four or eight CPUs.
const (
	slowedScenario = "lwlock"
	slowedVariant  = "hoisted"
	slowedWorkers  = 2
)

// beSubject is atomstress with a real regression built in: at one point, one variant
// does work that it gets no credit for. Even a build with no loss has the wrapper,
// so that only the loss differs.
func beSubject() {
	for _, s := range scenarios.Builtin() {
		i := slices.IndexFunc(s.Variants, func(v scenarios.Variant) bool { return v.Name == slowedVariant })
		if s.Name == slowedScenario && i >= 0 {
			s.Variants[i].Build = slow(s.Variants[i].Build, lossPercent)
			cli.Main(s)
		}
	}
	log.Fatalf("no scenario %q has a variant %q", slowedScenario, slowedVariant)
}

// slow makes a workload perform 100 operations for every 100-percent that it is
// asked for.
func slow(build func(*scenarios.Env) scenarios.Workload, percent int) func(*scenarios.Env) scenarios.Workload {
	type tally struct{ owed, extra int }
	return func(e *scenarios.Env) scenarios.Workload {
		honest := build(e)
		if e.Workers != slowedWorkers {
			return honest
		}
		tallies := make([]*tally, e.Workers)
		slowed := honest
		slowed.Start = func(w *scenarios.Worker) scenarios.Batch {
			batch, t := honest.Start(w), scenarios.Private[tally](w)
			tallies[w.ID] = t
			return func(n int) {
				t.owed += n * percent
				extra := t.owed / (100 - percent)
				t.owed -= extra * (100 - percent)
				t.extra += extra
				batch(n + extra)
			}
		}
		slowed.Check = func(ops uint64) error {
			for _, t := range tallies {
				if t != nil {
					ops += uint64(t.extra)
				}
			}
			return honest.Check(ops)
		}
		return slowed
	}
}
