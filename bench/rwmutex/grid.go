package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"golang.org/x/perf/benchmath"

	"github.com/atomstress/atomstress/internal/text"
)

// grid is a set of cells, and the command line.
type grid struct {
	Workers []int           `default:"1,2,8,100,2000" help:"Counts of goroutines."`
	Reads   []float64       `default:"0,50,90,99,99.9,99.99,100" help:"Percentages of shared acquisitions."`
	Work    []time.Duration `default:"0,200ns,5us" help:"Lengths of hold and think."`
	Apart   bool            `help:"Give each goroutine one side: --reads percent of them only read, and the rest only write."`
	Control bool            `help:"Race sync.RWMutex against itself, to show what chance alone gives."`
	Rounds  int             `default:"11" help:"Slices for each lock in a cell. An interval needs six."`
	Turn    time.Duration   `default:"50ms" help:"Length of a slice."`
}

// Validate refuses a grid that cannot be run.
func (g grid) Validate() error {
	switch {
	case len(g.Workers) == 0 || len(g.Reads) == 0 || len(g.Work) == 0:
		return errors.New("--workers, --reads and --work each need a value")
	case g.Rounds < 1 || g.Turn <= 0 || slices.Min(g.Workers) < 1:
		return errors.New("--rounds, --turn and --workers must be positive")
	case slices.Min(g.Reads) < 0 || slices.Max(g.Reads) > 100:
		return errors.New("--reads must be from 0 to 100")
	case slices.Min(g.Work) < 0:
		return errors.New("--work cannot be negative")
	}
	return nil
}

// Write measures every cell, and prints a Markdown table.
func (g grid) Write(out io.Writer) error {
	fmt.Fprint(out, "A ratio is the median of the rounds, with its 95% interval. Waits are lwlock.RWMutex's, then sync.RWMutex's.\n\n")
	table := text.NewTable(text.Right("Reads"), text.Right("Work"), text.Right("Goroutines"), text.Right("sync.RWMutex"), text.Left("Ratio"),
		text.Left("Readers' p99"), text.Left("Writers' p99"), text.Left("Readers' p99.9"), text.Left("Writers' p99.9"), text.Left("Longest"))
	var logs []float64
	var waits, longer, shorter int
	for _, work := range g.Work {
		for _, reads := range g.Reads {
			for _, workers := range g.Workers {
				r := cell{Workers: workers, Reads: reads, Work: work, Apart: g.Apart, Control: g.Control}.Race(g.Rounds, g.Turn)
				ratio := benchmath.AssumeNothing.Summary(benchmath.NewSample(r.Ratios, &benchmath.DefaultThresholds), 0.95)
				logs = append(logs, math.Log(ratio.Center))
				for _, w := range []waitPair{r.Readers(0.99), r.Writers(0.99), r.Readers(0.999), r.Writers(0.999)} {
					if w.Ours == 0 || w.Theirs == 0 {
						continue
					}
					if waits++; muchLonger(w.Ours, w.Theirs) {
						longer++
					} else if muchLonger(w.Theirs, w.Ours) {
						shorter++
					}
				}
				table.Add(fmt.Sprint(reads, "%"), work.String(), fmt.Sprint(workers), fmt.Sprintf("%.3gM", r.Theirs.Rate()/1e6),
					fmt.Sprintf("%.2f (%.2f to %.2f)", ratio.Center, ratio.Lo, ratio.Hi),
					r.Readers(0.99).String(), r.Writers(0.99).String(), r.Readers(0.999).String(), r.Writers(0.999).String(), r.Longest().String())
			}
		}
	}
	sum := 0.0
	for _, l := range logs {
		sum += l
	}
	_, err := fmt.Fprintf(out, "%s\nGeometric mean %.2f, lowest %.2f. Of %d p99 and p99.9 waits, %d are over twice sync.RWMutex's plus 5µs, and %d the reverse.\n",
		table.Markdown(), math.Exp(sum/float64(len(logs))), math.Exp(slices.Min(logs)), waits, longer, shorter)
	return err
}
