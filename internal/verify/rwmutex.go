package verify

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/atomstress/atomstress/internal/torture"
	"github.com/atomstress/atomstress/lwlock"
)

// rwMutexReport is how lwlock.RWMutex fared in the checks that package locktest gives any lock.
type rwMutexReport struct{ torture.Report }

type rwLocker interface {
	sync.Locker
	RLock()
	RUnlock()
	TryLock() bool
	TryRLock() bool
}

// spreading is a lock whose readers now and then have it count them apart. Left to
// itself, it would do that only after a long run of overlapping reads.
type spreading struct {
	rwLocker
	spread func()
	oneIn  int
}

func newSpreading(l rwLocker, spread func(), oneIn int) *spreading {
	spread()
	return &spreading{l, spread, oneIn}
}

func (l *spreading) RLock() {
	if rand.N(l.oneIn) == 0 {
		l.spread()
	}
	l.rwLocker.RLock()
}

func checkRWMutex(ctx context.Context, c Config) (*rwMutexReport, error) {
	const patience = 20 * time.Second
	cpus := c.parallelism()
	report, err := c.torture(ctx, c.budget().extra, patience, func() *spreading {
		m := new(lwlock.RWMutex)
		// This overlaps enough reads, unless a writer comes first. It never waits.
		return newSpreading(m, func() {
			if m.TryRLock() {
				for n := 400 * cpus; n > 0 && m.TryRLock(); n-- {
					m.RUnlock()
				}
				m.RUnlock()
			}
		}, 8*cpus)
	})
	return &rwMutexReport{report}, err
}

func (c Config) torture(ctx context.Context, overtime, patience time.Duration, newLock func() *spreading) (torture.Report, error) {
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
