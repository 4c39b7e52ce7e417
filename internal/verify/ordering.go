package verify

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/cpu"
	"github.com/atomstress/atomstress/internal/loops"
	"github.com/atomstress/atomstress/internal/torture"
)

// barrierSet is the operations of a strategy, or the control.
type barrierSet struct {
	name string
	// barriers are used in turn. The control has one that is nil.
	barriers []barrier
	// plain says that the barriers promise to order ordinary accesses.
	plain bool
}

type barrier struct {
	name string
	call func(unsafe.Pointer)
}

// control is the name of the barrier in the batches that have none.
const control = "none"

func barrierSets() []barrierSet {
	all := []barrierSet{{control, []barrier{{}}, true}}
	for _, o := range loops.AllOps() {
		if all[len(all)-1].name != o.Strategy {
			weak := o.Strategy == "intrinsic" && runtime.GOARCH == "arm64" && !cpu.LSE
			all = append(all, barrierSet{name: o.Strategy, plain: atomics.Assembly && !weak})
		}
		s := &all[len(all)-1]
		for _, b := range []barrier{
			{"fetch-or", func(p unsafe.Pointer) { o.FetchOr(p, 1) }},
			{"fetch-and", func(p unsafe.Pointer) { o.FetchAnd(p, 1) }},
			{"fetch-add", func(p unsafe.Pointer) { o.FetchAdd(p, 1) }},
			{"exchange", func(p unsafe.Pointer) { o.Exchange(p, 1) }},
			{"or", func(p unsafe.Pointer) { o.Or(p, 1) }},
			{"and", func(p unsafe.Pointer) { o.And(p, 1) }},
			{"test-and-set", func(p unsafe.Pointer) { o.TestAndSet(p, 0) }},
			{"compare-exchange", func(p unsafe.Pointer) { o.CompareExchange(p, 0, 0) }},
		} {
			s.barriers = append(s.barriers, barrier{fmt.Sprintf("%d-bit %s", o.Width, b.name), b.call})
		}
	}
	return all
}

// checkOrdering runs the classic litmus tests with each operation as the barrier, and
// with none. That control shows whether reordering can be seen here at all. Each batch
// picks its actors at random from threads that have a CPU each.
func checkOrdering(ctx context.Context, c Config, sets []barrierSet) (*orderingReport, error) {
	report := newOrderingReport(c.onePerCPU(), sets)
	workers := startWorkers(report.Threads, c.parallelism(), len(c.CPUs) > 0, c.CPUs)
	defer workers.close()
	defer func() { report.Unpinned = workers.unpinned }() // Overtime would not mend that.
	random := rand.New(rand.NewPCG(c.Seed, 0))
	firstBarrier := random.IntN(1 << 16)
	budget, b := c.budget(), new(batch)
	for i := 0; report.Failure == "" && (i < len(report.Results) || budget.allows(report)); i++ {
		pass, row := i/len(report.Results), i%len(report.Results)
		t, s := &litmusTests[row/len(sets)], &sets[row%len(sets)]
		barrier := s.barriers[(firstBarrier+pass)%len(s.barriers)]
		members := random.Perm(report.Threads)[:min(len(t.actors), report.Threads)]
		*b = batch{test: t, barrier: barrier.call, plain: s.plain, threads: len(members), seed: random.Uint64()}
		switch _, err := workers.round(ctx, members, budget.inOvertime(), b.run); {
		case errors.Is(err, torture.ErrHang):
			report.Failure = fmt.Sprintf("%s, %s: %v", s.name, barrier.name, err)
		case err != nil:
			return nil, err
		case report.count(row, b) > 0:
			report.Failure = fmt.Sprintf("%s with the %s of %s as the barrier%s gave %s: %s",
				t.name, barrier.name, s.name, onCPUs(members, c.CPUs), t.describe(t.relaxed), t.meaning)
		}
	}
	return report, nil
}

func onCPUs(members, cpus []int) string {
	if len(cpus) == 0 {
		return ""
	}
	used := make([]int, len(members))
	for i, id := range members {
		used[i] = cpus[id]
	}
	return fmt.Sprintf(", on CPUs %v,", used)
}
