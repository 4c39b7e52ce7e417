package verify

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/lock/instrumented"
	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/internal/torture"
)

// Broken gives each deliberate bug the stress that the sound code gets, for up to
// c.Time each. Nothing is aimed at the bug. It writes the parts' texts to out.
func Broken(ctx context.Context, c Config, out io.Writer) (*Report, error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(c.parallelism()))
	r := &Report{Seed: &c.Seed, Broken: new(lockBugs), BrokenRWMutex: new(rwMutexBugs)}
	for m := probe.Mutation(1); m <= probe.LastMutation; m++ {
		hunt, err := huntLockBug(ctx, c, m)
		if err != nil {
			return nil, err
		}
		r.Broken.Mutations = append(r.Broken.Mutations, hunt)
	}
	r.add(r.Broken, out)
	for _, bug := range instrumented.RWBugs {
		hunt, err := huntRWMutexBug(ctx, c, bug, time.Second)
		if err != nil {
			return nil, err
		}
		r.BrokenRWMutex.Bugs = append(r.BrokenRWMutex.Bugs, hunt)
	}
	r.add(r.BrokenRWMutex, out)
	return r, nil
}

// lockBugs is how the stress fared against the bugs in lwlock and bufstate.
type lockBugs struct {
	Mutations []lockBug `json:"mutations"`
}

type lockBug struct {
	Mutation string  `json:"mutation"`
	Change   string  `json:"change"`
	Seconds  float64 `json:"seconds"`
	// Rounds counts those that the bug survived.
	Rounds uint64 `json:"rounds"`
	// Failure is nil if the bug escaped.
	Failure *lockFailure `json:"violation,omitempty"`
}

func huntLockBug(ctx context.Context, c Config, m probe.Mutation) (lockBug, error) {
	length := min(c.Time, 10*time.Millisecond)
	r, plans, start := newLocksReport(), plans(true), time.Now()
	for i := 0; r.Failure == nil && (i == 0 || time.Since(start) < c.Time); i++ {
		s := newSession(c, plans, i)
		s.setup.Mutation = m
		if err := s.run(ctx, length, r); err != nil {
			return lockBug{}, err
		}
	}
	return lockBug{m.String(), m.Change(), time.Since(start).Seconds(), r.rounds(), r.Failure}, nil
}

const escaped = "ESCAPED"

func unseen(bugs []string) (g gaps) {
	if g.addIfAny("the stress did not catch %s, so it could miss a real bug of that kind", bugs); len(g) > 0 {
		g[0].Remedy = "give a longer --time, two or more idle CPUs, and no --workers below 3"
	}
	return g
}

func (r *lockBugs) Verdict() (string, []torture.Gap) {
	var missed []string
	for _, bug := range r.Mutations {
		if bug.Failure == nil {
			missed = append(missed, bug.Mutation)
		}
	}
	return "", unseen(missed)
}

func (r *lockBugs) String() string {
	table := text.NewTable(text.Left("bug in lwlock or bufstate"), text.Right("seconds"), text.Right("rounds survived"), text.Left("caught by"))
	for _, bug := range r.Mutations {
		by := escaped
		if bug.Failure != nil {
			by = fmt.Sprintf("%s: %s", bug.Failure.Invariant, bug.Failure.Detail)
		}
		table.Add(bug.Mutation+" "+bug.Change, fmt.Sprintf("%.3f", bug.Seconds), fmt.Sprint(bug.Rounds), by)
	}
	return table.String()
}

// rwMutexBugs is how it fared against those in lwlock.RWMutex.
type rwMutexBugs struct {
	Bugs []rwMutexBug `json:"bugs"`
}

// rwMutexBug has a fault if the bug was caught.
type rwMutexBug struct {
	Bug instrumented.RWBug `json:"bug"`
	torture.Report
}

// huntRWMutexBug leaves asleep any goroutines that the bug strands.
func huntRWMutexBug(ctx context.Context, c Config, bug instrumented.RWBug, patience time.Duration) (rwMutexBug, error) {
	report, err := tortureRW(ctx, c, 0, patience, func() *instrumented.RWMutex { return instrumented.NewRWMutex(bug) })
	return rwMutexBug{bug, report}, err
}

func (r *rwMutexBugs) Verdict() (string, []torture.Gap) {
	var missed []string
	for _, bug := range r.Bugs {
		if bug.Fault == "" {
			missed = append(missed, string(bug.Bug))
		}
	}
	return "", unseen(missed)
}

func (r *rwMutexBugs) String() string {
	table := text.NewTable(text.Left("bug in lwlock.RWMutex"), text.Right("rounds"), text.Left("caught by"))
	for _, bug := range r.Bugs {
		by, _, _ := strings.Cut(bug.Fault, "\n")
		if by == "" {
			by = escaped
		}
		table.Add(string(bug.Bug), fmt.Sprint(bug.Rounds), by)
	}
	return table.String()
}
