// Package verify checks the atomic operations, their memory ordering and the locks
// on this machine. A [Report] passes only if everything asked for was checked and held.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/loops"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/internal/torture"
	"github.com/atomstress/atomstress/internal/verify/model"
)

// Config says how long to check, and where.
type Config struct {
	// Time is the budget. Every check runs once on every strategy, however small it is.
	Time time.Duration
	// Seed fixes the sequence of programs and delays, but not the machine's timing.
	Seed uint64
	// CPUs lists the usable CPUs, with neighbours on different sockets. If it is
	// empty, nothing is pinned.
	CPUs []int
	// Workers, if positive, is the size of every round on the atomics and the locks.
	Workers int
	// MaxWorkers, if positive, is a limit on threads to stay within.
	MaxWorkers int
}

// ConfigFor returns a Config that uses all of m, within its limit on threads.
func ConfigFor(m *machine.Machine) (c Config, err error) {
	if _, err := machine.Affinity(); !errors.Is(err, errors.ErrUnsupported) {
		if c.CPUs, err = m.Place("spread", len(m.CPUs)); err != nil {
			return c, err
		}
	}
	// Threads of the last workers may linger while the next start, and the runtime
	// has some of its own. It ends the program at 10,000.
	c.MaxWorkers = 3000
	if limit := machine.Describe("", m).ThreadLimit; limit > 0 {
		c.MaxWorkers = min(c.MaxWorkers, max(limit/3, 1))
	}
	return c, nil
}

func (c Config) parallelism() int { return cmp.Or(len(c.CPUs), runtime.NumCPU()) }

// onePerCPU returns how many workers can run at the same instant.
func (c Config) onePerCPU() int { return min(c.parallelism(), cmp.Or(c.MaxWorkers, c.parallelism())) }

// Report is the verdict, and the parts that were run.
type Report struct {
	Passed bool `json:"passed"`
	// Violation describes the invariant that broke, if one did. Otherwise Unchecked
	// says why the report is no pass.
	Violation string        `json:"violation,omitempty"`
	Unchecked []torture.Gap `json:"unchecked,omitempty"`
	Seed      *uint64       `json:"seed,omitempty"`
	// Again is the command that tries a failed stress again.
	Again string `json:"again,omitempty"`

	Locks         *locksReport    `json:"locks,omitempty"`
	Atomics       *atomicsReport  `json:"atomics,omitempty"`
	Ordering      *orderingReport `json:"ordering,omitempty"`
	RWMutex       *rwMutexReport  `json:"rwmutex,omitempty"`
	Broken        *lockBugs       `json:"broken,omitempty"`
	BrokenRWMutex *rwMutexBugs    `json:"broken_rwmutex,omitempty"`
	Explore       *model.Report   `json:"explore,omitempty"`
	Replay        *model.Trace    `json:"replay,omitempty"`
}

// part is the report of one kind of check.
type part interface {
	// String says what was covered, in whole lines.
	String() string
	// Verdict returns the violation, or failing that what was not checked.
	Verdict() (violation string, unchecked []torture.Gap)
}

// add takes a part's verdict, and writes its text.
func (r *Report) add(p part, out io.Writer) {
	fmt.Fprintln(out, p)
	violation, unchecked := p.Verdict()
	r.Violation, r.Unchecked = cmp.Or(r.Violation, violation), append(r.Unchecked, unchecked...)
	if r.Violation != "" {
		r.Unchecked = nil
	}
	r.Passed = r.Violation == "" && len(r.Unchecked) == 0
}

// Conclusion is the text that follows that of the parts.
func (r *Report) Conclusion() string {
	var b strings.Builder
	switch {
	case r.Violation != "":
		fmt.Fprintf(&b, "VIOLATION\n%s\n", r.Violation)
		if r.Again != "" {
			fmt.Fprintf(&b, "\nThe same seed repeats the programs, though not the machine's timing:\n  %s\n", r.Again)
		}
	case !r.Passed:
		b.WriteString("NOT CHECKED: no violation was seen, but this is no pass.\n")
		for _, gap := range r.Unchecked {
			b.WriteString(text.Paragraph("  - ", "    ", gap.String()))
		}
	case r.Broken != nil:
		fmt.Fprintf(&b, "Every deliberate bug was caught (seed %d).\n", *r.Seed)
	case r.Seed != nil:
		fmt.Fprintf(&b, "No violation was seen (seed %d).\n", *r.Seed)
	case r.Explore != nil:
		b.WriteString("The real code broke no invariant, and every deliberate bug was caught.\n")
	default:
		b.WriteString("No invariant is violated.\n")
	}
	return b.String()
}

// moreTime is the remedy for most gaps.
const moreTime = "give a longer --time, or use a less busy machine"

// Stress checks each part in turn until one has a violation. It writes their texts to
// out and its progress to log, and changes GOMAXPROCS while it runs.
func Stress(ctx context.Context, c Config, out, log io.Writer) (*Report, error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(c.parallelism()))
	r := &Report{Seed: &c.Seed}
	for _, stage := range []struct {
		name  string
		share time.Duration
		run   func(Config) (part, error)
	}{
		{"atomic operations", c.Time / 5, func(c Config) (_ part, err error) {
			r.Atomics, err = checkAtomics(ctx, c, loops.AllOps(), checkAdds, checkExchanges, checkBits, checkHistories)
			return r.Atomics, err
		}},
		{"memory ordering", c.Time / 5, func(c Config) (_ part, err error) {
			r.Ordering, err = checkOrdering(ctx, c, barrierSets())
			return r.Ordering, err
		}},
		{"locks and buffers", c.Time / 2, func(c Config) (_ part, err error) {
			r.Locks, err = checkLocks(ctx, c)
			return r.Locks, err
		}},
		{"lwlock.RWMutex", c.Time / 10, func(c Config) (_ part, err error) {
			r.RWMutex, err = checkRWMutex(ctx, c)
			return r.RWMutex, err
		}},
	} {
		fmt.Fprintf(log, "checking %s for %v\n", stage.name, stage.share)
		own := c
		own.Time = stage.share
		p, err := stage.run(own)
		if err != nil {
			return nil, err
		}
		if r.add(p, out); r.Violation != "" {
			return r, nil
		}
	}
	if c.parallelism() == 1 { // That is the cause of every other gap.
		r.Passed, r.Unchecked = false, []torture.Gap{{
			Cause:  "only one CPU could be used, so no two workers ran at once and no reordering could show",
			Remedy: "allow two CPUs or more (see --cpus, taskset and the cpuset), or run verify --explore, which needs only one",
		}}
	}
	return r, nil
}

// Explore tries every schedule of the model's cases, within the limit if it is positive.
func Explore(ctx context.Context, limit time.Duration, out io.Writer) (r *Report, err error) {
	r = new(Report)
	if r.Explore, err = model.Explore(ctx, limit); err != nil {
		return nil, err
	}
	r.add(r.Explore, out)
	return r, nil
}

// Replay runs one schedule that [Explore] printed.
func Replay(schedule string, out io.Writer) (r *Report, err error) {
	r = new(Report)
	if r.Replay, err = model.Replay(schedule); err != nil {
		return nil, err
	}
	r.add(r.Replay, out)
	return r, nil
}

// budget is the time of one part.
type budget struct {
	start        time.Time
	usual, extra time.Duration
}

// budget lets a part that has not seen enough take four times as long, if that can help.
func (c Config) budget() budget {
	b := budget{start: time.Now(), usual: c.Time}
	if c.parallelism() > 1 {
		b.extra = 3 * c.Time
	}
	return b
}

func (b budget) inOvertime() bool { return b.extra > 0 && time.Since(b.start) >= b.usual }

// allows reports whether the part is to go on.
func (b budget) allows(p part) bool {
	past := time.Since(b.start) - b.usual
	if past < 0 {
		return true
	}
	_, unchecked := p.Verdict()
	return past < b.extra && len(unchecked) > 0
}

// gaps collects what a part did not check.
type gaps []torture.Gap

// addIfAny adds a gap if there are any names for its one verb.
func (g *gaps) addIfAny(format string, names []string) {
	const mostNamed = 4
	if n := len(names); n > mostNamed {
		names = append(names[:mostNamed-1:mostNamed-1], fmt.Sprint(n-mostNamed+1, " more"))
	}
	if len(names) > 0 {
		*g = append(*g, torture.Gap{Cause: fmt.Sprintf(format, text.List(names)), Remedy: moreTime})
	}
}

func (g *gaps) addOverlap(part string, o torture.Overlap) {
	if shortfall := o.Shortfall(); shortfall != "" {
		*g = append(*g, torture.Gap{Cause: part + ": " + shortfall, Remedy: moreTime})
	}
}

func (g *gaps) addUnpinned(part, why string) {
	if why != "" {
		*g = append(*g, torture.Gap{Cause: part + ": threads may not have run across sockets, since they could not be pinned: " + why,
			Remedy: "allow this process to set its affinity, or leave that CPU out with --cpus"})
	}
}
