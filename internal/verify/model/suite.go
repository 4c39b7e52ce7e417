package model

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/internal/torture"
)

// Report is what the whole suite found.
type Report struct {
	Groups []Group `json:"groups"`
	// Failure is the first schedule on which the real code broke an invariant.
	Failure   *Trace  `json:"failure,omitempty"`
	Mutations []Catch `json:"mutations"`
	// Unfinished counts the cases of the real code that the time limit cut short. Groups leaves them out.
	Unfinished int     `json:"unfinished_cases,omitempty"`
	Seconds    float64 `json:"seconds"`
}

// Group sums the cases that share their code, number of workers and bound.
type Group struct {
	Code    string `json:"code"`
	Workers int    `json:"workers"`
	// Preemptions is their bound, or [unbounded].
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

func caseNamed(name string) (testCase, error) {
	cases := allCases()
	i := slices.IndexFunc(cases, func(c testCase) bool { return c.Name == name })
	if i < 0 {
		return testCase{}, fmt.Errorf("this build has no case named %q", name)
	}
	return cases[i], nil
}

// Explore searches every case on the real code, and a case for each deliberate bug. It
// stops at the limit, if that is positive.
func Explore(ctx context.Context, limit time.Duration) (*Report, error) {
	return explore(ctx, limit, allCases())
}

func explore(ctx context.Context, limit time.Duration, cases []testCase) (*Report, error) {
	start, limited := time.Now(), ctx
	if limit > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	for m := probe.Mutation(1); m <= probe.LastMutation; m++ {
		c, err := caseNamed(witnesses[m])
		if err != nil {
			return nil, err
		}
		c.Setup.Mutation = m
		cases = append(cases, c)
	}
	outcomes, traces, cut := make([]outcome, len(cases)), make([]*Trace, len(cases)), make([]bool, len(cases))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range cases {
		group.Go(func() (err error) {
			if outcomes[i], err = searchCase(limited, c); errors.Is(err, context.DeadlineExceeded) {
				cut[i], err = true, ctx.Err()
			}
			if err == nil && outcomes[i].Failing != nil {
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
		if cut[i] && traces[i] == nil && c.Setup.Mutation == 0 {
			r.Unfinished++
		} else {
			r.add(c, outcomes[i], traces[i])
		}
	}
	return r, nil
}

func (r *Report) add(c testCase, o outcome, failure *Trace) {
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

const replayCommand = "atomstress verify --replay "

// Verdict returns the real code's violation, or failing that what was not checked.
func (r *Report) Verdict() (violation string, unchecked []torture.Gap) {
	if r.Failure != nil {
		return fmt.Sprintf("%v%v\nTo see it again: %s%s", r.Failure, r.Failure.Violation, replayCommand, r.Failure.Token), nil
	}
	const remedy = "give a longer --time, or none"
	if r.Unfinished > 0 {
		unchecked = []torture.Gap{{Cause: "the time ran out with " + text.Count(r.Unfinished, "case") + " not fully explored", Remedy: remedy}}
	}
	var missed []string
	for _, m := range r.Mutations {
		if m.Shortest == nil {
			missed = append(missed, m.Mutation)
		}
	}
	if len(missed) > 0 {
		unchecked = append(unchecked, torture.Gap{
			Cause:  "the search did not catch " + text.List(missed) + ", so it could miss a real bug of that kind",
			Remedy: remedy + "; with none, this is a fault in atomstress to report",
		})
	}
	return "", unchecked
}

func (r *Report) String() string {
	groups := text.NewTable(text.Right("workers"), text.Left("preemptions"), text.Right("cases"), text.Right("states"), text.Right("schedules"), text.Left("code"))
	for _, g := range r.Groups {
		bound := "any"
		if g.Preemptions != unbounded {
			bound = fmt.Sprint("up to ", g.Preemptions)
		}
		groups.Add(fmt.Sprint(g.Workers), bound, fmt.Sprint(g.Cases), fmt.Sprint(g.States), fmt.Sprintf("%.6g", g.Schedules), g.Code)
	}
	bugs := text.NewTable(text.Left("deliberate bug"), text.Left("breaks"), text.Right("steps"), text.Left("shortest schedule"))
	for _, m := range r.Mutations {
		if name := m.Mutation + " " + m.Change; m.Shortest == nil {
			bugs.Add(name, "ESCAPED")
		} else {
			bugs.Add(name, string(m.Shortest.Violation.Invariant), fmt.Sprint(len(m.Shortest.Steps)), m.Shortest.Token)
		}
	}
	return fmt.Sprintf("%v\n%v\nIt took %.1f s. To see a schedule step by step: %sSCHEDULE\n", groups, bugs, r.Seconds, replayCommand)
}
