package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/atomstress/atomstress/bench/rwmutex/plain"
)

// mostWaitRatio is the target for lwlock.RWMutex's p99 wait over sync.RWMutex's.
const mostWaitRatio = 2

type waits struct{ readers, writers plain.Waits }

var waitColumns = []column{
	{"Readers' p99 wait", func(c cell) string { return showWaits(c.waits.readers) }},
	{"Writers' p99 wait", func(c cell) string { return showWaits(c.waits.writers) }},
}

// waitsOf runs a cell's workload again in plain loops, since the harness does not time single calls.
func (b *bench) waitsOf(ctx context.Context, c cell) (waits, error) {
	reads, badReads := strconv.Atoi(c.point.Params["reads"])
	work, badWork := time.ParseDuration(c.point.Params["hold"])
	if err := errors.Join(ctx.Err(), badReads, badWork); err != nil {
		return waits{}, err
	}
	const rounds = 2
	r := plain.Cell{Workers: c.point.Workers, Reads: reads, Work: work}.Race(rounds, b.CellTime/10)
	return waits{r.Readers(0.99), r.Writers(0.99)}, nil
}

// crowd measures in plain loops a count for which the harness's slices would take minutes.
func (b *bench) crowd(ctx context.Context, out io.Writer) error {
	const goroutines, rounds = 2000, 6
	fmt.Fprintf(out, "\n### The same with %d goroutines, in plain loops\n\n", goroutines)
	return plain.Grid{Workers: []int{goroutines}, Reads: b.Reads, Work: b.Work, Rounds: rounds, Turn: b.CellTime / 10}.Write(ctx, out)
}

func tooLong(w plain.Waits) bool { return w.Known() && w.Ours > mostWaitRatio*w.Theirs }

func showWaits(w plain.Waits) string {
	if tooLong(w) {
		return "**" + w.String() + "**"
	}
	return w.String()
}

func summarizeWaits(all []waits) string {
	known, over := 0, 0
	for _, cell := range all {
		for _, w := range []plain.Waits{cell.readers, cell.writers} {
			if w.Known() {
				known++
			}
			if tooLong(w) {
				over++
			}
		}
	}
	return fmt.Sprintf("- Waits are ours, then theirs, from a sample of the calls in plain loops. They include one reading of the clock and have no interval. "+
		"Ours is over %d times theirs, and in bold, in %d of %d pairs.\n", mostWaitRatio, over, known)
}
