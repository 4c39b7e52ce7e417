package main

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/results"
)

// tightLoops pairs each loop of c/loops.c with the point that runs the same instructions.
var tightLoops = map[string]struct{ title, scenario, variant, result string }{
	"xadd":    {"XADD", "fetch-add", "tuned", "used"},
	"or":      {"LOCK OR", "fetch-or", "tuned", "ignored"},
	"bts":     {"LOCK BTS", "fetch-or", "tuned", "bit"},
	"xchg":    {"XCHG", "exchange", "tuned", "used"},
	"hoisted": {"hoisted loop", "fetch-or", "hoisted", "used"},
	"reread":  {"reread loop", "fetch-or", "reread", "used"},
}

func (b *bench) cLoop(name string) *peer {
	return &peer{Command: []string{b.loops(), name}, Turn: "%s"}
}

func (b *bench) tightLoop(name string) results.Experiment {
	loop := tightLoops[name]
	return experiment(loop.scenario, plan.SchedKernel, b.workersOr(1, 2), []string{loop.variant},
		"result="+loop.result, "width=32", "think=0", "words=shared")
}

func (b *bench) againstC(ctx context.Context, out io.Writer) (err error) {
	t := table{title: "Against C", ours: "atomstress", theirs: "gcc -O2", floor: 0.98, columns: []column{switchesColumn}}
	for _, name := range b.Loops {
		cells, err := b.compare(ctx, tightLoops[name].title, role{Peer: b.cLoop(name)}, b.tightLoop(name))
		if err != nil {
			return err
		}
		t.cells = append(t.cells, cells...)
	}
	if t.controls, err = b.control(ctx, b.tightLoop(b.Loops[0])); err != nil {
		return err
	}
	t.means = []mean{{"all cells", t.cells, 0}}
	return t.write(out)
}

func (b *bench) lockWorkers() []int { return b.workersOr(1, 2, 8, 48) }

// lockControl is the grid's first cell with contention, if it has one.
func (b *bench) lockControl(ctx context.Context, sched, variant string) ([]cell, error) {
	workers := b.lockWorkers()
	e := b.grid(sched, workers[min(1, len(workers)-1)], b.Work, variant)[0]
	e.Params["reads"] = e.Params["reads"][:1]
	return b.control(ctx, e)
}

func (b *bench) againstSync(ctx context.Context, out io.Writer) (err error) {
	const ours, theirs = "rwmutex", "sync-rwmutex"
	t := table{title: "lwlock.RWMutex against sync.RWMutex", ours: "lwlock.RWMutex", theirs: "sync.RWMutex", floor: 0.9, idleTarget: true}
	for _, workers := range b.lockWorkers() {
		s, err := b.measure(ctx, ours, role{Become: b.atomstress()}, "", results.Plan{Experiments: b.grid(plan.SchedGo, workers, b.Work, theirs, ours)})
		if err != nil {
			return err
		}
		t.cells = append(t.cells, cellsOf(ours, s.Result(), ours, s.Result(), theirs)...)
	}
	if t.controls, err = b.lockControl(ctx, plan.SchedGo, theirs); err != nil {
		return err
	}
	nameLockCells(t.cells)
	t.means = []mean{{"all cells", t.cells, 1.4}}
	var all []waits
	for i := range t.cells {
		if t.cells[i].waits, err = b.waitsOf(ctx, t.cells[i]); err != nil {
			return err
		}
		all = append(all, t.cells[i].waits)
	}
	t.columns, t.footer = append([]column{idleColumn}, waitColumns...), summarizeWaits(all)
	if err := t.write(out); err != nil || len(b.Workers) > 0 {
		return err
	}
	return b.crowd(ctx, out)
}

// nameLockCells names cells by mix and work, and puts those of one name together.
func nameLockCells(cells []cell) {
	order := map[string]int{}
	for i := range cells {
		params := cells[i].point.Params
		mix := cmp.Or(map[string]string{"0": "exclusive", "100": "shared"}[params["reads"]], params["reads"]+"% shared")
		name := mix + ", " + cmp.Or(map[string]string{"0": "empty"}[params["hold"]], params["hold"])
		if _, seen := order[name]; !seen {
			order[name] = i
		}
		cells[i].name = name
	}
	slices.SortStableFunc(cells, func(a, b cell) int { return cmp.Compare(order[a.name], order[b.name]) })
}
