// Package atomicity checks under stress that the operations of every strategy
// are atomic.
package atomicity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"text/tabwriter"
	"time"

	"github.com/atomstress/atomstress/internal/loops"
	"github.com/atomstress/atomstress/internal/verify/team"
)

// Config says how long to check, and where.
type Config struct {
	// Time is the budget. Every check runs once on every strategy, however small it is.
	Time time.Duration
	Seed uint64
	// Workers defaults to one for each CPU, and is at least two.
	Workers int
	// CPUs, if any, makes the workers threads that are pinned to these in turn.
	CPUs []int
}

// Report is what the checks covered and found.
type Report struct {
	Workers  int       `json:"workers"`
	Subjects []Subject `json:"subjects"`
	// Overlap covers the rounds that every worker took part in.
	Overlap team.Overlap `json:"overlap"`
	// Failure describes the violation that ended the checks, if one did.
	Failure string `json:"violation,omitempty"`
}

// Subject counts the checks that one strategy passed at one width.
type Subject struct {
	Strategy string `json:"strategy"`
	Width    int    `json:"width"`
	// Adds and Exchanges were checked for A1, and BitOps for A2.
	Adds      uint64 `json:"adds"`
	Exchanges uint64 `json:"exchanges"`
	BitOps    uint64 `json:"bit_ops"`
	// Histories were linearizable. Only the Overlapping ones had two operations
	// in progress at once, and so could have shown a fault in atomicity.
	Histories   uint64 `json:"histories"`
	Overlapping uint64 `json:"overlapping_histories"`
}

// violation is an error that is the fault of the operations.
type violation struct{ error }

func violationf(format string, args ...any) error { return violation{fmt.Errorf(format, args...)} }

// round is one check of one subject.
type round struct {
	ctx  context.Context
	team *team.Team
	// everyone lists the team's workers.
	everyone []int
	random   *rand.Rand
	ops      *loops.Ops
	passed   *Subject
}

type check func(*round) error

// Run checks A1, A2 and linearizability until the time is up or one fails.
// A violation is in the report. An error means that there is no verdict: the
// checks were cancelled or could not start, or a history could not be decided.
func Run(ctx context.Context, c Config) (*Report, error) {
	return run(ctx, c, loops.AllOps(), checkAdds, checkExchanges, checkBits, checkHistories)
}

func run(ctx context.Context, c Config, subjects []loops.Ops, checks ...check) (*Report, error) {
	if c.Workers <= 0 {
		c.Workers = cmp.Or(len(c.CPUs), runtime.GOMAXPROCS(0))
	}
	report := &Report{Workers: max(2, c.Workers)}
	for _, ops := range subjects {
		report.Subjects = append(report.Subjects, Subject{Strategy: ops.Strategy, Width: ops.Width})
	}
	workers, err := team.New(report.Workers, c.CPUs)
	if err != nil {
		return nil, err
	}
	defer workers.Close()
	defer func() { report.Overlap = workers.Overlap }()
	r := round{ctx: ctx, team: workers, random: rand.New(rand.NewPCG(c.Seed, 0))}
	for id := range report.Workers {
		r.everyone = append(r.everyone, id)
	}
	deadline := time.Now().Add(c.Time)
	for turn := 0; turn < len(subjects) || time.Now().Before(deadline); turn++ {
		r.ops, r.passed = &subjects[turn%len(subjects)], &report.Subjects[turn%len(subjects)]
		for _, check := range checks {
			err := check(&r)
			if errors.As(err, &violation{}) || errors.Is(err, team.ErrHang) {
				report.Failure = fmt.Sprintf("%s, %d bits: %v", r.ops.Strategy, r.ops.Width, err)
				return report, nil
			}
			if err != nil {
				return report, err
			}
		}
	}
	return report, nil
}

// Violation describes what failed, or is empty.
func (r *Report) Violation() string { return r.Failure }

// WriteText writes the report for people.
func (r *Report) WriteText(w io.Writer) {
	fmt.Fprintf(w, "Atomic operations, %d workers\n", r.Workers)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "strategy\tbits\tadds (A1)\texchanges (A1)\tbit operations (A2)\tlinearizable histories\twith overlap\t")
	serial := 0
	for _, s := range r.Subjects {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%d\t\n", s.Strategy, s.Width, s.Adds, s.Exchanges, s.BitOps, s.Histories, s.Overlapping)
		if s.Overlapping == 0 {
			serial++
		}
	}
	table.Flush()
	if r.Overlap.Rounds > 0 {
		fmt.Fprintln(w, r.Overlap)
	}
	if r.Failure != "" {
		fmt.Fprintf(w, "Violation: %s\n", r.Failure)
	} else if serial > 0 {
		fmt.Fprintf(w, "In %d rows no two operations overlapped, so they prove little: allow more time, or two idle CPUs.\n", serial)
	}
}
