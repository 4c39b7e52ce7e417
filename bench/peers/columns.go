package main

import (
	"fmt"

	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// column shows one thing about both sides of a cell.
type column struct {
	title string
	show  func(cell) string
}

func tappedColumn(title string, show func(tapped) string) column {
	return column{title, func(c cell) string { return show(c.ourTaps) + ", " + show(c.theirTaps) }}
}

func latencyColumn(title string, percentile float64) column {
	return tappedColumn(title, func(t tapped) string { return text.Nanoseconds(float64(t.latency.ValueAtPercentile(percentile))) })
}

var (
	idleColumn = column{"Idle workers", func(c cell) string { return fmt.Sprint(idle(c.ours), ", ", idle(c.theirs)) }}

	switchesColumn = tappedColumn("Context switches a second, each worker", func(t tapped) string {
		return text.Number(float64(t.Sleeps+t.Preemptions) / t.Watched.Seconds())
	})
	// A latency is of a whole operation, with its hold and think and a reading of the clock.
	lockColumns = []column{
		tappedColumn("Sleeps in a million", func(t tapped) string { return text.Number(1e6 * float64(t.Sleeps) / float64(t.Ops)) }),
		latencyColumn("p99", 99), latencyColumn("p99.9", 99.9), latencyColumn("Longest", 100), idleColumn,
	}
)

// idle is the figure of the median process.
func idle(series []results.Series) int {
	var counts []int
	for _, s := range series {
		counts = append(counts, s.Idle)
	}
	return middle(counts)
}
