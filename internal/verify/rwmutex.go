package verify

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/atomstress/atomstress/internal/torture"
	"github.com/atomstress/atomstress/lwlock"
)

// rwMutexReport is how lwlock.RWMutex fared in the checks that package locktest gives any lock.
type rwMutexReport struct{ torture.Report }

// spreading is a lock that now and then has a long run of reads, without which its readers would seldom spread.
type spreading struct{ lwlock.RWMutex }

func newSpreading() *spreading {
	l := new(spreading)
	if rand.N(2) == 0 {
		l.RWMutex.RLock()
		l.readOften()
		l.RUnlock()
	}
	return l
}

func (l *spreading) RLock() {
	if rand.N(1000) == 0 {
		l.readOften()
	}
	l.RWMutex.RLock()
}

func (l *spreading) readOften() {
	for range 2100 {
		l.RWMutex.RLock()
		l.RUnlock()
	}
}

func checkRWMutex(ctx context.Context, c Config) (*rwMutexReport, error) {
	const patience = 20 * time.Second
	report, err := tortureRW(ctx, c, c.budget().extra, patience, newSpreading)
	return &rwMutexReport{report}, err
}

func tortureRW[L any](ctx context.Context, c Config, overtime, patience time.Duration, newLock func() L) (torture.Report, error) {
	report, err := torture.Lock(ctx, torture.Plain(newLock), torture.Config{
		Time: c.Time, Overtime: overtime, Patience: patience, Seed: c.Seed, CPUs: c.parallelism(), Capacity: math.MaxInt, Workers: c.Workers,
	})
	if err != nil {
		return torture.Report{}, err
	}
	return *report, nil
}

func (r *rwMutexReport) Verdict() (violation string, unchecked []torture.Gap) {
	const part = "lwlock.RWMutex: "
	if r.Fault != "" {
		return part + r.Fault, nil
	}
	if r.Unchecked != nil {
		unchecked = []torture.Gap{{Cause: part + r.Unchecked.Cause, Remedy: moreTime}}
	}
	return "", unchecked
}

func (r *rwMutexReport) String() string {
	return fmt.Sprintf("lwlock.RWMutex: %d acquisitions in %d rounds on unpinned goroutines, %d of them on two CPUs at once.\n", r.Acquisitions, r.Rounds, r.Parallel)
}
