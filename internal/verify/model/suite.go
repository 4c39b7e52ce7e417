package model

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/atomstress/atomstress/internal/lock/probe"
)

// Report is what the whole suite found.
type Report struct {
	Groups []Group `json:"groups"`
	// Failure is the first schedule on which the real code broke an invariant.
	Failure   *Trace  `json:"failure,omitempty"`
	Mutations []Catch `json:"mutations"`
	Seconds   float64 `json:"seconds"`
}

// Group sums the cases that share their code, number of workers and bound.
type Group struct {
	Code    string `json:"code"`
	Workers int    `json:"workers"`
	// Preemptions is their bound, or [Unbounded].
	Preemptions int     `json:"preemptions"`
	Cases       int     `json:"cases"`
	States      int     `json:"states"`
	Schedules   float64 `json:"schedules"`
}

// Catch is the search for one mutation.
type Catch struct {
	Mutation string `json:"mutation"`
	Change   string `json:"change"`
	States   int    `json:"states"`
	// Shortest is nil if the mutation escaped.
	Shortest *Trace `json:"shortest,omitempty"`
}

// witnesses names, for each mutation, a case of the suite that can show it.
var witnesses = [probe.LastMutation + 1]string{
	probe.OrNotAtomic:                  "tuned/x,x",
	probe.StaleRetry:                   "hoisted/x,x",
	probe.WriterIgnoresReaders:         "tuned/x,s",
	probe.NoSecondAttempt:              "tuned/x,x",
	probe.NoHasWaiters:                 "tuned/x,x",
	probe.NoReleaseOKAfterSleep:        "tuned/x,x",
	probe.NoReleaseOKWhenTaken:         "tuned/x,x",
	probe.NoSleepWhenTaken:             "tuned/x,x",
	probe.WakeupClearsHasWaiters:       "tuned/x,x,x",
	probe.ListUnlockNotAtomic:          "tuned/x,x",
	probe.UnpinBySubtraction:           "hoisted/pin,header",
	probe.SignalAtZero:                 "hoisted/clean,pin",
	probe.WriterSharesSublocks:         "tuned/splitx,splits",
	probe.WakeupLeavesSleepers:         "tuned+sleep-on-list/x,x",
	probe.FoldByStore:                  "hoisted+clock-batch/read2,read3,add",
	probe.HeaderUnlockStores:           "tuned+combined/pin,header",
	probe.PinIgnoresHeader:             "tuned+combined/pin,header",
	probe.AttemptIgnoresShareExclusive: "tuned+combined/hint,hint",
	probe.UpgradeIgnoresShareExclusive: "tuned+combined/upgrade,upgrade",
	probe.WakeStaysInProgress:          "tuned+combined/change,look",
	probe.UnlockAndUnpinWakesNobody:    "tuned+combined/change,lookleave",
	probe.UnlockAndUnpinSignalsNobody:  "tuned+combined/clean,lookleave",
	probe.CleanupWithoutRecount:        "tuned+combined/clean,pin",
	probe.ReleaseBeforeExchange:        "tuned+postgres-18/publish,publish",
	probe.ExchangeAfterWaking:          "tuned+postgres-18/announce,listen",
}

func caseNamed(name string) (Case, error) {
	cases := Cases()
	i := slices.IndexFunc(cases, func(c Case) bool { return c.Name == name })
	if i < 0 {
		return Case{}, fmt.Errorf("this build has no case named %q", name)
	}
	return cases[i], nil
}

// Run searches every case on the real code, and a case for each mutation.
func Run(ctx context.Context) (*Report, error) {
	start := time.Now()
	cases := Cases()
	for m := probe.Mutation(1); m <= probe.LastMutation; m++ {
		c, err := caseNamed(witnesses[m])
		if err != nil {
			return nil, err
		}
		c.Setup.Mutation = m
		cases = append(cases, c)
	}
	outcomes := make([]Outcome, len(cases))
	traces := make([]*Trace, len(cases))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range cases {
		group.Go(func() (err error) {
			if outcomes[i], err = Search(ctx, c); err == nil && outcomes[i].Failing != nil {
				traces[i], err = follow(c, outcomes[i].Failing)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	r := &Report{Seconds: time.Since(start).Seconds()}
	for i, c := range cases {
		r.add(c, outcomes[i], traces[i])
	}
	return r, nil
}

func (r *Report) add(c Case, o Outcome, failure *Trace) {
	if m := c.Setup.Mutation; m != 0 {
		r.Mutations = append(r.Mutations, Catch{m.String(), m.Change(), o.States, failure})
		return
	}
	if r.Failure == nil {
		r.Failure = failure
	}
	code := "lwlock "
	if c.Setup.Buffers > 0 {
		code = "bufstate "
	}
	code += strings.Join(append([]string{c.Setup.Strategy}, c.Setup.Flags()...), "+")
	i := slices.IndexFunc(r.Groups, func(g Group) bool {
		return g.Code == code && g.Workers == len(c.Programs) && g.Preemptions == c.Preemptions
	})
	if i < 0 {
		i, r.Groups = len(r.Groups), append(r.Groups, Group{Code: code, Workers: len(c.Programs), Preemptions: c.Preemptions})
	}
	r.Groups[i].Cases++
	r.Groups[i].States += o.States
	r.Groups[i].Schedules += o.Schedules
}

func (r *Report) caught() (n int) {
	for _, m := range r.Mutations {
		if m.Shortest != nil {
			n++
		}
	}
	return n
}

// Passed reports whether the real code held and every mutation was caught.
func (r *Report) Passed() bool { return r.Failure == nil && r.caught() == len(r.Mutations) }

// WriteText writes the report for people.
func (r *Report) WriteText(w io.Writer) {
	const replay = "atomstress verify --replay "
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "workers\tpreemptions\tcases\tstates\tschedules\tcode")
	for _, g := range r.Groups {
		bound := "any"
		if g.Preemptions != Unbounded {
			bound = fmt.Sprint("up to ", g.Preemptions)
		}
		fmt.Fprintf(table, "%d\t%s\t%d\t%d\t%.6g\t%s\n", g.Workers, bound, g.Cases, g.States, g.Schedules, g.Code)
	}
	fmt.Fprintln(table, "\nmutation\tbreaks\tsteps\tshortest schedule")
	for _, m := range r.Mutations {
		if m.Shortest == nil {
			fmt.Fprintf(table, "%s %s\tESCAPED\t\t\n", m.Mutation, m.Change)
		} else {
			fmt.Fprintf(table, "%s %s\t%s\t%d\t%s\n", m.Mutation, m.Change, m.Shortest.Violation.Invariant, len(m.Shortest.Steps), m.Shortest.Token)
		}
	}
	table.Flush()
	fmt.Fprintf(w, "\nTo see a schedule step by step: %sSCHEDULE\n", replay)
	verdict := "The real code broke no invariant."
	if r.Failure != nil {
		fmt.Fprintf(w, "\n%v\nTo see it again: %s%s\n\n", r.Failure, replay, r.Failure.Token)
		verdict = "The real code BROKE an invariant."
	}
	fmt.Fprintf(w, "%s %d of %d mutations were caught. It took %.1f s.\n", verdict, r.caught(), len(r.Mutations), r.Seconds)
}
