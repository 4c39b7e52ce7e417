package verify

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/internal/torture"
	"github.com/atomstress/atomstress/internal/verify/model"
)

// checked returns made-up parts in which everything was checked.
func checked() *Report {
	overlap := torture.Overlap{Workers: 4, Abreast: 2, Rounds: 10, Overlapping: 9, Parallel: 8, Mean: 2.5, Most: 4}
	r := &Report{
		Seed:     new(uint64(7)),
		Atomics:  &atomicsReport{Workers: 4, Overlap: overlap, Subjects: []atomicsSubject{{"tuned", 32, 100, 200, 300, 40, 30, 0}}},
		Ordering: newOrderingReport(2, []barrierSet{{name: control, plain: true}, {name: "tuned", plain: true}}),
		Locks:    newLocksReport(),
		RWMutex:  &rwMutexReport{torture.Report{Rounds: 200, Parallel: 150, Acquisitions: 9000}},
	}
	for row := range r.Ordering.Results {
		b := &batch{threads: 2, together: [mostActors]int{500, 400}}
		for sample := range samplesPerBatch {
			b.loaded[0][sample] = 0b10
		}
		if row == 0 {
			b.loaded[0][0] = 0
		}
		r.Ordering.count(row, b)
	}
	r.Locks.Rounds, r.Locks.Oversubscribed, r.Locks.MostWorkers, r.Locks.Overlap[0] = map[string]uint64{"kernel": 4, "go": 6}, 3, 4, overlap
	r.Locks.Strategies = []coverage{{"tuned", volume{5, 4, 1000}, volume{5, 4, 100}}}
	for i := range r.Locks.Paths {
		r.Locks.Paths[i].Count = uint64(i + 1)
	}
	return r
}

func textOf(r *Report, parts ...part) string {
	var b strings.Builder
	for _, p := range parts {
		r.add(p, &b)
	}
	return b.String() + r.Conclusion()
}

func TestAPass(t *testing.T) {
	r := checked()
	if testutil.Golden(t, "pass.txt", textOf(r, r.Atomics, r.Ordering, r.Locks, r.RWMutex)); !r.Passed {
		t.Error("it did not pass")
	}
}

func TestEachGapAloneIsNoPass(t *testing.T) {
	var conclusions string
	for i, spoil := range []func(*Report){
		func(r *Report) { r.Atomics.Overlap.Parallel = 0 },
		func(r *Report) { r.Atomics.Overlap.Workers, r.Atomics.Overlap.Abreast = 400, 400 },
		func(r *Report) { r.Atomics.Subjects[0].Overlapping = 0 },
		func(r *Report) { r.Atomics.Subjects[0].Undecided = 1 },
		func(r *Report) { r.Atomics.Unpinned = "CPU 3: invalid argument" },
		func(r *Report) { r.Ordering.SawReordering = false },
		func(r *Report) { r.Ordering.Results[3].Together = 0 },
		func(r *Report) {
			r.Locks.Overlap[2] = torture.Overlap{Workers: 16, Abreast: 2, Rounds: 3, Parallel: 3, Most: 1}
		},
		func(r *Report) { r.Locks.Strategies[0].Timed.Parallel = 0 },
		func(r *Report) { r.Locks.Paths = newLocksReport().Paths },
		func(r *Report) { r.Locks.whyUnpinned = "CPU 3: invalid argument" },
		func(r *Report) {
			r.RWMutex.Unchecked = &torture.Gap{Cause: "only 3 of 9 rounds ran on two CPUs at once"}
		},
	} {
		r := checked()
		spoil(r)
		if textOf(r, r.Atomics, r.Ordering, r.Locks, r.RWMutex); r.Passed || len(r.Unchecked) != 1 || r.Violation != "" {
			t.Errorf("gap %d gives %s", i, r.Conclusion())
		}
		conclusions += r.Conclusion()
	}
	testutil.Golden(t, "gaps.txt", conclusions)
}

func TestAViolationOutranksAGap(t *testing.T) {
	r := checked()
	r.Ordering.SawReordering, r.RWMutex.Fault = false, "exclusion broken"
	if textOf(r, r.Ordering, r.RWMutex); r.Passed || r.Unchecked != nil || !strings.Contains(r.Conclusion(), "VIOLATION\nlwlock.RWMutex: exclusion broken") {
		t.Error(r.Conclusion())
	}
}

func TestABugThatEscapesIsNoPass(t *testing.T) {
	caught := &lockFailure{Violation: model.Violation{Invariant: "L7", Detail: "lost wakeup"}}
	r := &Report{
		Seed:          new(uint64(7)),
		Broken:        &lockBugs{[]lockBug{{"M4", "one change", 0.01, 3, caught}, {probe.LastMutation.String(), "another", 30, 9000, nil}}},
		BrokenRWMutex: &rwMutexBugs{[]rwMutexBug{{"first", torture.Report{Rounds: 2, Fault: "hang\nwhile"}}, {"second", torture.Report{Rounds: 900}}}},
	}
	if testutil.Golden(t, "escaped.txt", textOf(r, r.Broken, r.BrokenRWMutex)); r.Passed || r.Violation != "" {
		t.Errorf("%+v", r)
	}
}

func TestOvertimeEndsWithTheLastGapOrTheLimit(t *testing.T) {
	whole, partial := checked().Ordering, new(orderingReport)
	for _, c := range []struct {
		spent time.Duration
		cpus  []int
		part  part
		want  bool
	}{{0, []int{0, 1}, whole, true}, {2, []int{0, 1}, whole, false}, {2, []int{0, 1}, partial, true}, {5, []int{0, 1}, partial, false}, {2, []int{0}, partial, false}} {
		b := Config{Time: time.Hour, CPUs: c.cpus}.budget()
		if b.start = b.start.Add(-c.spent * time.Hour); b.allows(c.part) != c.want {
			t.Errorf("after %d hours on CPUs %v, with gaps %t: want %t", c.spent, c.cpus, c.part == partial, c.want)
		}
	}
}

func TestCancellationIsNoVerdict(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	c := Config{Time: time.Hour}
	_, stress := Stress(ctx, c, io.Discard, io.Discard)
	_, ordering := checkOrdering(ctx, c, barrierSets())
	_, locks := checkLocks(ctx, c)
	_, rwMutex := checkRWMutex(ctx, c)
	_, broken := Broken(ctx, c, io.Discard)
	_, explore := Explore(ctx, time.Hour, io.Discard)
	for i, err := range []error{stress, ordering, locks, rwMutex, broken, explore} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("check %d gives %v", i, err)
		}
	}
}

func TestWorkersArePinnedInTurn(t *testing.T) {
	cpus, err := machine.Affinity()
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip("needs pinning")
	}
	w := startWorkers(5, len(cpus), true, cpus)
	defer w.close()
	members := []int{4, 1, 2}
	_, err = w.round(t.Context(), members, false, func(rank int) {
		want := cpus[members[rank]%len(cpus)]
		if got, err := machine.Affinity(); err != nil || len(got) != 1 || got[0] != want {
			t.Errorf("worker %d may run on %v (%v), want %d", members[rank], got, err, want)
		}
	})
	if err != nil || w.unpinned != "" {
		t.Fatal(err, w.unpinned)
	}
	absent := startWorkers(1, 1, true, []int{8191})
	if absent.close(); absent.unpinned == "" {
		t.Error("pinned a worker to a CPU that does not exist")
	}
}
