// Package rwstress is verify's stress of lwlock.RWMutex, and of its deliberate bugs.
package rwstress

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/atomstress/atomstress/internal/lock/instrumented"
	"github.com/atomstress/atomstress/lwlock"
)

// Config is one stress.
type Config struct {
	// Time is how long to run, or for [Broken] the limit for each bug.
	Time time.Duration
	Seed uint64
	// Workers is the size of every round, or zero for a mix.
	Workers int
}

// Report is what a stress did and saw.
type Report struct {
	Rounds       int    `json:"rounds"`
	Acquisitions int64  `json:"acquisitions"`
	Fault        string `json:"violation,omitempty"`
}

// Violation is empty if none was seen.
func (r *Report) Violation() string { return r.Fault }

func (r *Report) WriteText(w io.Writer) {
	fmt.Fprintf(w, "lwlock.RWMutex: %d acquisitions in %d rounds, on unpinned goroutines\n", r.Acquisitions, r.Rounds)
}

// Run stresses the real lock.
func Run(ctx context.Context, c Config) (*Report, error) {
	const patience = 20 * time.Second
	return c.stress(ctx, patience, func() lock { return shipped{new(lwlock.RWMutex)} })
}

type shipped struct{ *lwlock.RWMutex }

// Spread overlaps reads for long enough that the lock counts its readers apart,
// unless a writer comes first. It never waits.
func (m shipped) Spread() {
	if !m.TryRLock() {
		return
	}
	defer m.RUnlock()
	for n := 400 * runtime.GOMAXPROCS(0); n > 0 && m.TryRLock(); n-- {
		m.RUnlock()
	}
}

func (c Config) stress(ctx context.Context, patience time.Duration, newLock func() lock) (*Report, error) {
	report, random := new(Report), rand.New(rand.NewPCG(c.Seed, 0))
	for start := time.Now(); report.Fault == "" && (report.Rounds == 0 || time.Since(start) < c.Time); report.Rounds++ {
		r := round{lock: newLock(), seed: random.Uint64(), workers: c.Workers, reads: []int{0, 50, 90, 99}[random.IntN(4)]}
		if r.workers == 0 {
			r.workers = 2 + random.IntN([]int{3, 8 * runtime.GOMAXPROCS(0)}[random.IntN(2)])
		}
		fault, err := r.run(ctx, patience)
		if err != nil {
			return nil, err
		}
		if report.Acquisitions += r.acquisitions.Load(); fault != "" {
			report.Fault = fmt.Sprintf("lwlock.RWMutex, round %d, %d goroutines, %d%% reads: %s", report.Rounds+1, r.workers, r.reads, fault)
		}
	}
	return report, nil
}

// BrokenReport says how the stress fared against each deliberate bug.
type BrokenReport struct {
	Bugs []Catch `json:"bugs"`
}

// Catch has a violation if the bug was caught.
type Catch struct {
	Bug instrumented.RWBug `json:"bug"`
	Report
}

// Broken stresses a copy of the lock with each bug in turn. Goroutines that a bug
// leaves asleep stay so.
func Broken(ctx context.Context, c Config) (*BrokenReport, error) {
	const patience = time.Second
	report := new(BrokenReport)
	c.Workers = 0 // Some of the bugs need three goroutines.
	for _, bug := range instrumented.RWBugs {
		r, err := c.stress(ctx, patience, func() lock { return instrumented.NewRWMutex(bug) })
		if err != nil {
			return nil, err
		}
		report.Bugs = append(report.Bugs, Catch{bug, *r})
	}
	return report, nil
}

// Passed reports whether every bug was caught.
func (r *BrokenReport) Passed() bool {
	for _, c := range r.Bugs {
		if c.Fault == "" {
			return false
		}
	}
	return true
}

func (r *BrokenReport) WriteText(w io.Writer) {
	fmt.Fprintln(w, "Deliberate bugs in lwlock.RWMutex:")
	for _, c := range r.Bugs {
		verdict := "caught in round"
		if c.Fault == "" {
			verdict = "ESCAPED up to round"
		}
		fmt.Fprintf(w, "  %-28s %s %d\n", c.Bug, verdict, c.Rounds)
	}
}
