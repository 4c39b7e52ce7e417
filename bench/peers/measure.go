package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/sweep"
)

// cell is one comparison. Series with the same Run were interleaved.
type cell struct {
	name         string
	point        results.Point
	ours, theirs []results.Series
	// ourTaps and theirTaps are known against a peer.
	ourTaps, theirTaps tapped
	// waits are known against sync.RWMutex.
	waits waits
}

// experiment is a scenario with settings given as name=value,value.
func experiment(scenario, sched string, workers []int, variants []string, settings ...string) results.Experiment {
	e := results.Experiment{Scenario: scenario, Sched: sched, Counts: workers, Variants: variants, Params: map[string][]string{}}
	for _, setting := range settings {
		name, values, _ := strings.Cut(setting, "=")
		e.Params[name] = strings.Split(values, ",")
	}
	return e
}

// grid is the lwlock scenario at one worker count.
func (b *bench) grid(sched string, workers int, work []time.Duration, variants ...string) (grid []results.Experiment) {
	var reads []string
	for _, percent := range b.Reads {
		reads = append(reads, strconv.Itoa(percent))
	}
	for _, d := range work {
		grid = append(grid, experiment("lwlock", sched, []int{workers}, variants,
			"reads="+strings.Join(reads, ","), fmt.Sprint("hold=", d), fmt.Sprint("think=", d), "locks=1",
			"dequeue=three-state")) // As in every supported release of PostgreSQL.
	}
	return grid
}

// compare measures the one variant of each experiment beside a peer. Our side is
// the twin, which is atomstress's own child with a tap on it.
func (b *bench) compare(ctx context.Context, name string, r role, experiments ...results.Experiment) ([]cell, error) {
	r.Log = filepath.Join(b.dir, "taps.jsonl")
	defer os.Remove(r.Log)
	cells, err := b.twoBuilds(ctx, name, r, b.twin(), experiments)
	for i := 0; i < len(cells) && err == nil; i++ {
		if cells[i].ourTaps, err = readTaps(r.Log, cells[i].point, true); err == nil {
			cells[i].theirTaps, err = readTaps(r.Log, cells[i].point, false)
		}
	}
	return cells, err
}

// control compares the real binary with itself.
func (b *bench) control(ctx context.Context, e results.Experiment) ([]cell, error) {
	return b.twoBuilds(ctx, "control", role{Become: b.atomstress()}, b.atomstress(), []results.Experiment{e})
}

func (b *bench) twoBuilds(ctx context.Context, name string, r role, ours string, experiments []results.Experiment) ([]cell, error) {
	s, err := b.measure(ctx, name, r, ours, results.Plan{Experiments: experiments})
	if err != nil {
		return nil, err
	}
	variant := experiments[0].Variants[0]
	return cellsOf(name, s.Old(), variant, s.Result(), variant), nil
}

func (b *bench) measure(ctx context.Context, name string, r role, against string, p results.Plan) (*sweep.Session, error) {
	p.Runs, p.NoProfile, p.Seed, p.Calibration = b.Runs, true, rand.Uint64(), b.calibration
	config, err := b.configure(p, against, 0)
	if err != nil {
		return nil, err
	}
	durations, err := sweep.Estimate(config)
	if err != nil {
		return nil, err
	}
	for _, e := range config.Header.Plan.Experiments {
		config.Budget += time.Duration(len(e.Points())) * b.CellTime
	}
	config.Budget = max(config.Budget, durations.Uncut)
	fmt.Fprintf(b.progress, "%s, workers %v: up to %v\n", name, p.Experiments[0].Counts, config.Budget)
	return runSweep(ctx, config, r)
}

func (b *bench) configure(p results.Plan, against string, slice time.Duration) (sweep.Config, error) {
	config, err := sweep.Resolve(sweep.Request{Stored: &results.Result{Header: results.Header{Machine: b.described, Plan: p}}, Against: against, Slice: slice, Warn: b.warn}, clockScenario)
	if err != nil {
		return config, err
	}
	config.Budget = 0
	config.Dir, err = os.MkdirTemp(b.dir, "sweep")
	return config, err
}

func runSweep(ctx context.Context, config sweep.Config, r role) (*sweep.Session, error) {
	text, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	if err := os.Setenv(roleVariable, string(text)); err != nil {
		return nil, err
	}
	s, err := sweep.Start(ctx, config)
	if err != nil {
		return nil, err
	}
	return s, errors.Join(s.Measure(ctx), s.Close())
}

func cellsOf(name string, ours *results.Result, ourVariant string, theirs *results.Result, theirVariant string) (cells []cell) {
	pick := func(r *results.Result, variant string, key results.Key) (picked []results.Series) {
		for _, s := range r.Series {
			if s.Variant == variant && s.Key() == key {
				picked = append(picked, s)
			}
		}
		return picked
	}
	for _, e := range ours.Header.Plan.Experiments {
		for _, point := range e.Points() {
			cells = append(cells, cell{name: name, point: point, ours: pick(ours, ourVariant, point.Key()), theirs: pick(theirs, theirVariant, point.Key())})
		}
	}
	return cells
}
