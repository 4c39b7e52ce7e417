package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/command"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/sweep"
)

// peer is the name of the variant that a command is.
const peer = "peer"

// tightLoops pairs each loop of c/loops.c with the point that runs the same instructions.
var tightLoops = map[string]struct{ scenario, variant, result string }{
	"xadd":    {"fetch-add", "tuned", "used"},
	"or":      {"fetch-or", "tuned", "ignored"},
	"bts":     {"fetch-or", "tuned", "bit"},
	"xchg":    {"exchange", "tuned", "used"},
	"hoisted": {"fetch-or", "hoisted", "used"},
	"reread":  {"fetch-or", "reread", "used"},
}

func (b *bench) againstC(ctx context.Context) (cells []cell, err error) {
	for _, name := range b.Loops {
		for _, workers := range b.workersOr(1, 2) {
			loop := tightLoops[name]
			more, err := b.measure(ctx, name, workers, sweep.Request{
				Scenarios: []string{loop.scenario}, Variants: []string{peer, loop.variant}, Set: []string{"result=" + loop.result},
				Slice: b.slice(workers, 20*time.Millisecond), NoProfile: true,
			}, text.Shell(b.loops(), name))
			if cells = append(cells, more...); err != nil {
				return nil, err
			}
		}
	}
	return cells, nil
}

func (b *bench) againstSync(ctx context.Context) ([]cell, error) {
	return b.lockGrid(func(m mix) ([]cell, error) {
		return b.measure(ctx, m.name(), m.workers, m.request("sync-rwmutex", "rwmutex"), "")
	})
}

// mix is one point of the lwlock scenario.
type mix struct {
	workers, reads int
	work           time.Duration
}

func (m mix) name() string { return fmt.Sprintf("%d%% reads, %v", m.reads, m.work) }

func (m mix) request(variants ...string) sweep.Request {
	set := []string{fmt.Sprint("reads=", m.reads), fmt.Sprint("hold=", m.work), fmt.Sprint("think=", m.work)}
	return sweep.Request{Scenarios: []string{"lwlock"}, Variants: variants, Set: set}
}

func (b *bench) lockGrid(measure func(mix) ([]cell, error)) (cells []cell, err error) {
	for _, work := range b.Work {
		for _, reads := range b.Reads {
			for _, workers := range b.workersOr(1, 2, 8, 48) {
				more, err := measure(mix{workers, reads, work})
				if cells = append(cells, more...); err != nil {
					return nil, err
				}
			}
		}
	}
	return cells, nil
}

// slice is a length in which workers that share a CPU all run a few times.
func (b *bench) slice(workers int, least time.Duration) time.Duration {
	return max(least, 12*time.Millisecond*time.Duration((workers+len(b.cpus)-1)/len(b.cpus)))
}

// measure sweeps one point, and returns a cell for each variant but the first. The
// script, if any, is the peer's, and takes the settings of c/plain.h as one more word.
func (b *bench) measure(ctx context.Context, name string, workers int, r sweep.Request, script string) (cells []cell, err error) {
	fmt.Fprintf(os.Stderr, "%s, %s\n", name, text.Count(workers, "worker"))
	if r.Workers = strconv.Itoa(workers); script != "" {
		script = fmt.Sprintf("%s=%s '%d '{workers}' '{cpus}", peer, script, r.Slice.Milliseconds())
		r.Commands = command.Request{Command: []string{script}, Rate: `^(\d+)`}
	}
	config, err := sweep.Resolve(r)
	if err != nil {
		return nil, err
	}
	durations, err := sweep.Estimate(config)
	if err != nil {
		return nil, err
	}
	config.Header.Plan.Calibration = b.calibration
	config.Budget = max(b.CellTime, 2*durations.Least, time.Duration(plan.MinRuns*(len(r.Variants)+2))*r.Slice)
	result, err := sweep.Run(ctx, config)
	if err != nil {
		return nil, err
	}
	measured := analysis.Summarize(result).Curves[0].Points[0].Variants
	for _, ours := range measured[1:] {
		cells = append(cells, cell{name, workers, ours, measured[0]})
	}
	return cells, nil
}
