package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

const (
	// shortestGap is far longer than a reading of the clock or a cache miss, and
	// shorter than an interrupt.
	shortestGap = 2 * time.Microsecond
	// clockSlice holds many of the Go runtime's 10 ms periods.
	clockSlice = 100 * time.Millisecond
)

// clockScenario is watch_clock of c/loops.c, run by the real harness.
var clockScenario = scenarios.Scenario{
	Name: "clock", Purpose: "Watch the clock for gaps", MinSlice: clockSlice,
	Variants: []scenarios.Variant{{Name: "go", Build: buildClock}},
}

type clockWatch struct {
	last, lost time.Duration
	gaps, done uint64
}

func buildClock(e *scenarios.Env) scenarios.Workload {
	epoch, watches := time.Now(), make([]*clockWatch, e.Workers)
	return scenarios.Workload{
		Start: func(w *scenarios.Worker) scenarios.Batch {
			watch := scenarios.Private[clockWatch](w)
			watches[w.ID] = watch
			return func(n int) {
				for range n {
					now := time.Since(epoch)
					// The first operation is tried alone, before the slice.
					if gap := now - watch.last; gap >= shortestGap && watch.done > 1 {
						watch.gaps++
						watch.lost += gap
					}
					watch.last, watch.done = now, watch.done+1
				}
			}
		},
		Check: func(uint64) error { return nil }, // Nothing is shared.
		Counts: func() results.Counts {
			var gaps, lost results.Tries
			for _, watch := range watches {
				gaps.Calls += watch.gaps
				lost.Calls += uint64(watch.lost)
			}
			return results.Counts{Sites: map[string]results.Tries{"gaps": gaps, "lost": lost}}
		},
	}
}

// interruption holds rates for each worker, one of each from every run.
type interruption struct{ gaps, lostPercent, switches []float64 }

func (i *interruption) add(s peerSlice, at harnessSettings) {
	watched := clockSlice * time.Duration(len(at.cpus))
	i.gaps = append(i.gaps, s.Tally/watched.Seconds())
	i.lostPercent = append(i.lostPercent, 100*s.Other/float64(watched))
	i.switches = append(i.switches, float64(s.Sleeps+s.Preemptions)/watched.Seconds())
}

func (i *interruption) row(loop string, workers int) string {
	spread := func(v []float64) string {
		return fmt.Sprintf("%s (%s to %s)", text.Number(middle(v)), text.Number(slices.Min(v)), text.Number(slices.Max(v)))
	}
	return fmt.Sprintf("| %s | %d | %s | %s | %s |\n", loop, workers, spread(i.gaps), spread(i.lostPercent), spread(i.switches))
}

func (b *bench) interrupts(ctx context.Context, out io.Writer) error {
	var rows strings.Builder
	for _, workers := range b.workersOr(1, 2) {
		if workers > len(b.machine.CPUs) {
			continue // Such workers interrupt each other.
		}
		fmt.Fprintf(b.progress, "interrupts, workers [%d]\n", workers)
		var inGo, inC interruption
		for range b.Runs {
			seen, at, err := b.watchInGo(ctx, workers)
			if err != nil {
				return err
			}
			inGo.add(seen, at)
			if seen, err = b.watchInC(at); err != nil {
				return err
			}
			inC.add(seen, at)
		}
		rows.WriteString(inGo.row("a user's scenario", workers) + inC.row("C", workers))
	}
	_, err := fmt.Fprintf(out, "\n### Interruptions of a pinned worker\n\n"+
		"A gap is %v or more between two readings of the clock. Figures are for each worker: the median run, then the range.\n\n"+
		"| Loop | Workers | Gaps a second | %% of time in gaps | Context switches a second |\n|---|--:|--:|--:|--:|\n%s", shortestGap, &rows)
	return err
}

// watchInGo takes the figures from a sweep's profile, and says how it ran.
func (b *bench) watchInGo(ctx context.Context, workers int) (seen peerSlice, at harnessSettings, err error) {
	config, err := b.configure(results.Plan{
		Runs: 1, Calibration: b.calibration,
		Experiments: []results.Experiment{experiment("clock", plan.SchedKernel, []int{workers}, nil)},
	}, "", clockSlice)
	if err != nil {
		return seen, at, err
	}
	s, err := runSweep(ctx, config, role{})
	if err != nil {
		return seen, at, err
	}
	r := s.Result()
	if len(r.Profiles) == 0 || r.Profiles[0].Usage.Switches == nil {
		return seen, at, errors.New("the sweep could not count context switches")
	}
	p := r.Profiles[0]
	seen = peerSlice{Tally: float64(p.Counts.Sites["gaps"].Calls), Other: float64(p.Counts.Sites["lost"].Calls), Preemptions: int64(*p.Usage.Switches)}
	return seen, harnessSettings{think: int(shortestGap), cpus: r.Placements[0].CPUs}, nil
}

func (b *bench) watchInC(at harnessSettings) (peerSlice, error) {
	running, err := b.cLoop("clock").start(at)
	if err != nil {
		return peerSlice{}, err
	}
	seen, err := running.turn(harness.Order{Length: clockSlice})
	if err := errors.Join(err, running.stop()); err != nil {
		return peerSlice{}, err
	}
	return seen, nil
}
