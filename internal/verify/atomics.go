package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/atomstress/atomstress/internal/loops"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/internal/torture"
)

// atomicsReport is what the checks of atomicity covered and found.
type atomicsReport struct {
	Workers  int              `json:"workers"`
	Subjects []atomicsSubject `json:"subjects"`
	// Overlap covers the rounds for A1 and A2, which every worker takes part in.
	Overlap  torture.Overlap `json:"overlap"`
	Unpinned string          `json:"unpinned,omitempty"`
	// Failure describes the violation that ended the checks, if one did.
	Failure string `json:"violation,omitempty"`
}

// atomicsSubject counts the checks that one strategy passed at one width.
type atomicsSubject struct {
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
	// The search for an order of the Undecided histories ran out of time.
	Undecided uint64 `json:"undecided_histories,omitempty"`
}

func (s *atomicsSubject) name() string { return fmt.Sprintf("%d-bit %s", s.Width, s.Strategy) }

// violation is an error that is the fault of the operations.
type violation struct{ error }

func violationf(format string, args ...any) error { return violation{fmt.Errorf(format, args...)} }

// atomicsRound is one check of one subject.
type atomicsRound struct {
	ctx      context.Context
	budget   budget
	workers  *workers
	everyone []int
	random   *rand.Rand
	ops      *loops.Ops
	passed   *atomicsSubject
	overlap  *torture.Overlap
}

type atomicsCheck func(*atomicsRound) error

// checkAtomics gives each subject each check in turn, until the time is up or one fails.
func checkAtomics(ctx context.Context, c Config, subjects []loops.Ops, checks ...atomicsCheck) (*atomicsReport, error) {
	report := &atomicsReport{Workers: max(2, cmp.Or(c.Workers, c.onePerCPU()))}
	for _, ops := range subjects {
		report.Subjects = append(report.Subjects, atomicsSubject{Strategy: ops.Strategy, Width: ops.Width})
	}
	workers := startWorkers(report.Workers, c.parallelism(), len(c.CPUs) > 0, c.CPUs)
	defer workers.close()
	defer func() { report.Unpinned = workers.unpinned }() // Overtime would not mend that.
	r := atomicsRound{ctx: ctx, budget: c.budget(), workers: workers, everyone: workers.everyone(), random: rand.New(rand.NewPCG(c.Seed, 0)), overlap: &report.Overlap}
	for i := 0; i < len(subjects) || r.budget.allows(report); i++ {
		r.ops, r.passed = &subjects[i%len(subjects)], &report.Subjects[i%len(subjects)]
		for _, check := range checks {
			if err := check(&r); errors.As(err, &violation{}) || errors.Is(err, torture.ErrHang) {
				report.Failure = fmt.Sprintf("%s: %v", r.passed.name(), err)
				return report, nil
			} else if err != nil {
				return nil, err
			}
		}
	}
	return report, nil
}

func (r *atomicsReport) Verdict() (string, []torture.Gap) {
	const part = "atomic operations"
	var serial, undecided []string
	for _, s := range r.Subjects {
		if s.Overlapping == 0 {
			serial = append(serial, s.name())
		}
		if s.Undecided > 0 {
			undecided = append(undecided, s.name())
		}
	}
	var g gaps
	g.addOverlap(part, r.Overlap)
	g.addIfAny(part+": no two overlapped in any history of %s", serial)
	if g.addIfAny(part+": the search for an order of the calls ran out of time on a history of %s", undecided); len(undecided) > 0 {
		g[len(g)-1].Remedy = "try again on a less busy machine"
	}
	g.addUnpinned(part, r.Unpinned)
	return r.Failure, g
}

func (r *atomicsReport) String() string {
	table := text.NewTable(text.Left("strategy"), text.Right("bits"), text.Right("adds (A1)"), text.Right("exchanges (A1)"),
		text.Right("bit operations (A2)"), text.Right("linearizable histories"), text.Right("with overlap"))
	for _, s := range r.Subjects {
		table.Add(s.Strategy, fmt.Sprint(s.Width), fmt.Sprint(s.Adds), fmt.Sprint(s.Exchanges), fmt.Sprint(s.BitOps), fmt.Sprint(s.Histories), fmt.Sprint(s.Overlapping))
	}
	return fmt.Sprintf("Atomic operations, %d workers\n%v%v\n", r.Workers, table, r.Overlap)
}
