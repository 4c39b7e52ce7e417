package verify

import (
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
)

// interleavings returns the outcomes that sequential consistency allows.
func interleavings(t *litmus) map[int]bool {
	seen := map[int]bool{}
	var walk func(next [mostActors]int, memory [2]int, outcome int)
	walk = func(next [mostActors]int, memory [2]int, outcome int) {
		finished, load := true, 0
		for i, actor := range t.actors {
			for step, a := range actor {
				if step == next[i] {
					finished = false
					after, changed := next, memory
					after[i]++
					if a.store {
						changed[a.word] = 1
						walk(after, changed, outcome)
					} else {
						walk(after, memory, outcome|memory[a.word]<<load)
					}
				}
				if !a.store {
					load++
				}
			}
		}
		if finished {
			seen[outcome] = true
		}
	}
	walk([mostActors]int{}, [2]int{}, 0)
	return seen
}

func TestOnlyTheRelaxedOutcomeHasNoInterleaving(t *testing.T) {
	for _, test := range litmusTests {
		possible := interleavings(&test)
		for outcome := range 1 << len(test.loads()) {
			if possible[outcome] == (outcome == test.relaxed) {
				t.Errorf("%s: %s is graded wrongly", test.name, test.describe(outcome))
			}
		}
	}
}

func TestNothingForbiddenIsSeen(t *testing.T) {
	report, err := checkOrdering(t.Context(), Config{Time: 30 * time.Millisecond, Seed: 1}, barrierSets())
	if err != nil || report.Failure != "" {
		t.Fatal(err, report.Failure)
	}
	if len(report.Results) != 4*(len(atomics.Names())+1) {
		t.Errorf("got %d results, want four tests with each strategy and the control", len(report.Results))
	}
	for _, r := range report.Results {
		var sum uint64
		for _, o := range r.Outcomes {
			sum += o.Count
		}
		if sum == 0 || sum != r.Samples {
			t.Errorf("%s with %s: %d outcomes of %d samples", r.Test, r.Barrier, sum, r.Samples)
		}
	}
}

// The machine may be too busy to run two actors at once. These two facts are
// asserted over samples that did run in step, however long that takes.
func TestReorderingIsSeenAndAFalseBarrierCaught(t *testing.T) {
	if runtime.NumCPU() < 2 || (runtime.GOARCH != "amd64" && runtime.GOARCH != "386") {
		t.Skip("needs two CPUs of a kind that is known to buffer stores")
	}
	hollow := barrierSet{"hollow", []barrier{{"no-op", func(unsafe.Pointer) {}}}, true}
	var saw, caught bool
	var together uint64
	for seed, start := uint64(0), time.Now(); !saw || !caught; seed++ {
		report, err := checkOrdering(t.Context(), Config{Time: 1, Seed: seed}, []barrierSet{barrierSets()[0], hollow})
		if err != nil {
			t.Fatal(err)
		}
		saw = saw || report.SawReordering
		caught = caught || strings.Contains(report.Failure, "store buffering with the no-op of hollow")
		if together += min(report.Results[0].Together, report.Results[1].Together); together > 2e6 {
			t.Fatalf("after %d samples in step: control saw reordering %v, false barrier caught %v", together, saw, caught)
		}
		if time.Since(start) > 15*time.Second {
			t.Skip("the machine is too busy to run two actors at once")
		}
	}
}

func TestFourActorsProgressWithoutFourCPUs(t *testing.T) {
	b := &batch{test: &litmusTests[3], threads: mostActors}
	for thread := range b.threads {
		b.run(thread)
	}
	if got := b.outcome(samplesPerBatch - 1); got != 0b1111 || slices.Min(b.together[:]) != 0 {
		t.Errorf("readers that ran after both writers saw %s, in step %v", b.test.describe(got), b.together)
	}
}
