// Package ordering checks that each strategy's operations order the memory
// accesses around them.
//
// It runs the classic litmus tests with an operation as the barrier, and again
// with none. That control shows whether the harness can see reordering at all.
package ordering

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/cpu"
	"github.com/atomstress/atomstress/internal/loops"
	"github.com/atomstress/atomstress/internal/verify/team"
)

// Config says how long to check, and where.
type Config struct {
	// Time is the budget. Every test runs once with every strategy, however small it is.
	Time time.Duration
	Seed uint64
	// Workers, if positive, limits the threads. There is never more than one to
	// a CPU. Each batch of samples picks its actors from them at random.
	Workers int
	// CPUs, if any, are the ones to pin threads to. Otherwise actors are goroutines.
	CPUs []int
}

// subject is a strategy, or the control.
type subject struct {
	name string
	// barriers take turns. The control has one that is nil.
	barriers []barrier
	// plain says that the barriers promise to order ordinary accesses.
	plain bool
}

type barrier struct {
	name string
	call func(unsafe.Pointer)
}

// Control is the name of the barrier in the batches that have none.
const Control = "none"

func subjects() []subject {
	all := []subject{{Control, []barrier{{}}, true}}
	for _, o := range loops.AllOps() {
		if all[len(all)-1].name != o.Strategy {
			weak := o.Strategy == "intrinsic" && runtime.GOARCH == "arm64" && !cpu.LSE
			all = append(all, subject{name: o.Strategy, plain: atomics.Assembly && !weak})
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

// Run repeats every test with every strategy until the time is up or an outcome
// is forbidden. That is in the report; an error means that there is no verdict.
func Run(ctx context.Context, c Config) (*Report, error) { return run(ctx, c, subjects()) }

func run(ctx context.Context, c Config, subjects []subject) (*Report, error) {
	cpus := distinct(c.CPUs)
	report := newReport(threads(c.Workers, cpus), subjects)
	workers, err := team.New(report.Threads, cpus)
	if err != nil {
		return nil, err
	}
	defer workers.Close()
	defer report.conclude()
	random := rand.New(rand.NewPCG(c.Seed, 0))
	firstBarrier := random.IntN(1 << 16)
	deadline := time.Now().Add(c.Time)
	b := new(batch)
	for turn := 0; report.Failure == "" && (turn < len(report.Results) || time.Now().Before(deadline)); turn++ {
		pass, row := turn/len(report.Results), turn%len(report.Results)
		t, s := &tests[row/len(subjects)], &subjects[row%len(subjects)]
		barrier := s.barriers[(firstBarrier+pass)%len(s.barriers)]
		members := random.Perm(report.Threads)[:min(len(t.actors), report.Threads)]
		*b = batch{test: t, barrier: barrier.call, plain: s.plain, threads: len(members), seed: random.Uint64()}
		switch err := workers.Run(ctx, members, b.run); {
		case errors.Is(err, team.ErrHang):
			report.Failure = fmt.Sprintf("%s, %s: %v", s.name, barrier.name, err)
		case err != nil:
			return report, err
		case report.Results[row].count(b) > 0:
			report.Failure = fmt.Sprintf("%s with the %s of %s as the barrier%s gave %s: %s",
				t.name, barrier.name, s.name, onCPUs(members, cpus), t.describe(t.relaxed), t.meaning)
		}
	}
	return report, nil
}

// distinct drops repeats and keeps the order, which says which CPUs to prefer.
func distinct(cpus []int) (unique []int) {
	for _, cpu := range cpus {
		if !slices.Contains(unique, cpu) {
			unique = append(unique, cpu)
		}
	}
	return unique
}

// threads returns how many actors can run at the same instant.
func threads(limit int, cpus []int) int {
	n := len(cpus)
	if n == 0 {
		n = runtime.NumCPU()
	}
	if limit > 0 {
		n = min(n, limit)
	}
	return min(n, runtime.GOMAXPROCS(0))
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
