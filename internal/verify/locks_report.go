package verify

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/internal/torture"
	"github.com/atomstress/atomstress/internal/verify/model"
)

// locksReport is what the stress of lwlock and bufstate covered and found.
type locksReport struct {
	Strategies []coverage `json:"strategies"`
	// Rounds counts them by worker model.
	Rounds         map[string]uint64 `json:"rounds"`
	Oversubscribed uint64            `json:"oversubscribed_rounds"`
	MostWorkers    int               `json:"most_workers"`
	// Overlap covers the rounds of a few workers, of up to one for each CPU, and of more.
	Overlap [3]torture.Overlap `json:"overlap"`
	// Unpinned says that some thread could not be kept on its CPU.
	Unpinned    bool `json:"unpinned,omitempty"`
	whyUnpinned string
	// Paths and Starvation come from the rounds with delays between steps.
	Paths      []pathCount      `json:"rare_paths"`
	Starvation model.Starvation `json:"writer_starvation"`
	Failure    *lockFailure     `json:"violation,omitempty"`
}

// coverage is what one strategy passed: as the code that a sweep times, and as
// the instrumented copy, with delays and checks between its steps.
type coverage struct {
	Strategy string `json:"strategy"`
	Timed    volume `json:"timed_code"`
	Delayed  volume `json:"with_delays"`
}

// volume is an amount of stress.
type volume struct {
	Rounds   uint64 `json:"rounds"`
	Parallel uint64 `json:"parallel_rounds"`
	Calls    uint64 `json:"calls"`
}

// pathCount counts the runs of code that only a race reaches.
type pathCount struct {
	Name  string `json:"name"`
	Count uint64 `json:"count"`
}

var rarePaths = []struct {
	name  string
	count func(*probe.Probe) uint64
}{
	{"sleep on a semaphore", func(p *probe.Probe) uint64 { return p.Parks }},
	{"dequeue-self after being taken", func(p *probe.Probe) uint64 { return p.Sites[probe.DequeueReleaseOK].Calls }},
	{"wakeup that finds nobody", func(p *probe.Probe) uint64 { return p.EmptyWakeups }},
	{"wait for a variable", func(p *probe.Probe) uint64 { return p.Sites[probe.WaitVarReleaseOK].Calls }},
	{"shared fetch-add undone", func(p *probe.Probe) uint64 { return p.Sites[probe.AttemptUndo].Calls }},
	{"contest for a futex wait list", func(p *probe.Probe) uint64 { return p.Sites[probe.ListContend].Calls }},
	{"spin that slept", func(p *probe.Probe) uint64 { return p.SpinSleeps }},
	{"wakeup on a 64-bit buffer word", func(p *probe.Probe) uint64 { return p.Sites[probe.ContentWakeup].Calls }},
	{"cleanup waiter", func(p *probe.Probe) uint64 { return p.CleanupWaits }},
	{"clock hand folded against a rival", func(p *probe.Probe) uint64 { return p.Sites[probe.ClockFold].Failed }},
}

// lockFailure is a violation and its circumstances.
type lockFailure struct {
	model.Violation
	Setup   string        `json:"setup"`
	Workers []workerState `json:"workers"`
}

// workerState is a worker just after a violation. Its CPU is the one on which it
// began the round, or -1 if that is unknown.
type workerState struct {
	ID        int      `json:"id"`
	CPU       int      `json:"cpu"`
	State     string   `json:"state"`
	LastSteps []string `json:"last_steps"`
}

func (f *lockFailure) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%v\nThe round ran %s.", &f.Violation, f.Setup)
	for _, w := range f.Workers {
		cpu := "an unknown CPU"
		if w.CPU >= 0 {
			cpu = fmt.Sprint("CPU ", w.CPU)
		}
		fmt.Fprintf(&b, "\nworker %d, on %s, %s", w.ID, cpu, w.State)
		for _, step := range w.LastSteps {
			fmt.Fprintf(&b, "\n    %s", step)
		}
	}
	return b.String()
}

func newLocksReport() *locksReport {
	r := &locksReport{Rounds: map[string]uint64{}}
	for _, strategy := range atomics.Names() {
		r.Strategies = append(r.Strategies, coverage{Strategy: strategy})
	}
	for _, path := range rarePaths {
		r.Paths = append(r.Paths, pathCount{Name: path.name})
	}
	return r
}

func (r *locksReport) addRound(s *session, round *torture.Round, calls int) {
	coverage := &r.Strategies[slices.Index(atomics.Names(), s.setup.Strategy)]
	volume := &coverage.Timed
	if s.setup.Instrumented {
		volume = &coverage.Delayed
	}
	if volume.Rounds++; round.Parallel() {
		volume.Parallel++
	}
	volume.Calls += uint64(calls)
	r.Rounds[workerModel(s.setup.Config.Kernel)]++
	if s.setup.Workers > s.cpus {
		r.Oversubscribed++
	}
	switch n := s.setup.Workers; {
	case n <= few:
		r.Overlap[0].Add(round)
	case n <= s.cpus:
		r.Overlap[1].Add(round)
	default:
		r.Overlap[2].Add(round)
	}
	r.MostWorkers = max(r.MostWorkers, s.setup.Workers)
	for _, a := range s.world.Actors {
		r.Starvation = r.Starvation.Worst(a.Starvation)
		for i, path := range rarePaths {
			r.Paths[i].Count += path.count(&a.Probe)
		}
	}
}

func (r *locksReport) rounds() uint64 {
	return r.Rounds[workerModel(true)] + r.Rounds[workerModel(false)]
}

func (r *locksReport) Verdict() (string, []torture.Gap) {
	const part = "locks and buffers"
	if r.Failure != nil {
		return r.Failure.String(), nil
	}
	var g gaps
	for _, overlap := range r.Overlap {
		if overlap.Rounds > 0 {
			g.addOverlap(part, overlap)
		}
	}
	var serial, unreached []string
	for _, c := range r.Strategies {
		if c.Timed.Parallel == 0 || c.Delayed.Parallel == 0 {
			serial = append(serial, c.Strategy)
		}
	}
	for _, path := range r.Paths {
		if path.Count == 0 {
			unreached = append(unreached, strconv.Quote(path.Name))
		}
	}
	g.addIfAny(part+": no round began on two CPUs at once for the timed or the delayed code of %s", serial)
	g.addIfAny(part+": these rare paths never ran: %s", unreached)
	g.addUnpinned(part, r.whyUnpinned)
	return "", g
}

func (r *locksReport) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Locks and buffers: %d rounds passed on threads and %d on goroutines,\n", r.Rounds[workerModel(true)], r.Rounds[workerModel(false)])
	fmt.Fprintf(&b, "%d of them oversubscribed, with up to %d workers.\n", r.Oversubscribed, r.MostWorkers)
	for _, overlap := range r.Overlap {
		if overlap.Rounds > 0 {
			fmt.Fprintln(&b, overlap)
		}
	}
	calls := text.NewTable(text.Left("strategy"), text.Right("calls of the timed code"), text.Right("calls with delays between steps"))
	for _, c := range r.Strategies {
		calls.Add(c.Strategy, fmt.Sprint(c.Timed.Calls), fmt.Sprint(c.Delayed.Calls))
	}
	paths := text.NewTable(text.Left("rare path"), text.Right("runs"))
	for _, path := range r.Paths {
		paths.Add(path.Name, fmt.Sprint(path.Count))
	}
	fmt.Fprintf(&b, "\n%v\n%v\n", calls, paths)
	fmt.Fprintf(&b, "A writer waited for up to %v, delays included, and was passed by up to %d readers.\n", r.Starvation.Wait.Round(time.Microsecond), r.Starvation.Readers)
	fmt.Fprintln(&b, "The lock is not fair, so that is a measurement and not a violation.")
	return b.String()
}
