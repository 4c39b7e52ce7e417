package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
)

// cell is one of our variants beside its peer at one point.
type cell struct {
	name         string
	workers      int
	ours, theirs analysis.Measurement
}

func tableOf(cells []cell) string {
	t := text.NewTable(text.Left("Cell"), text.Right("Workers"), text.Left("Variant"), text.Right("Ours"), text.Right("Theirs"),
		text.Left("Ratio"), text.Right("Our p99 wait"), text.Right("Their p99 wait"), text.Left("Doubts"))
	wait := func(m analysis.Measurement) string {
		if ns, known := m.Metrics["p99"]; known {
			return text.Nanoseconds(ns)
		}
		return ""
	}
	var variants []string
	for _, c := range cells {
		doubts := slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.ours.Doubts, c.theirs.Doubts))))
		t.Add(c.name, strconv.Itoa(c.workers), c.ours.Variant, text.SI(c.ours.Throughput.Value), text.SI(c.theirs.Throughput.Value),
			showRatio(c.ours.Ratio), wait(c.ours), wait(c.theirs), strings.Join(doubts, ", "))
		if !slices.Contains(variants, c.ours.Variant) {
			variants = append(variants, c.ours.Variant)
		}
	}
	t.DropEmpty()
	page := t.Markdown() + "\n" + summaryOf("All cells", cells)
	for _, variant := range variants {
		if own := slices.DeleteFunc(slices.Clone(cells), func(c cell) bool { return c.ours.Variant != variant }); len(own) < len(cells) {
			page += summaryOf(variant, own)
		}
	}
	return page
}

func summaryOf(name string, cells []cell) string {
	worst := slices.MinFunc(cells, func(a, b cell) int { return cmp.Compare(a.ours.Ratio.Value, b.ours.Ratio.Value) })
	return fmt.Sprintf("- %s: a geometric mean of %s. The worst is %s, at %s with %s.\n",
		name, showRatio(geometricMean(cells)), showRatio(worst.ours.Ratio), worst.name, text.Count(worst.workers, "worker"))
}

func showRatio(e analysis.Estimate) string {
	return fmt.Sprintf("%s (%s to %s)", text.Ratio(e.Value), text.Ratio(e.Low), text.Ratio(e.High))
}

// geometricMean takes the cells' errors to be independent, as those of separate sweeps are.
func geometricMean(cells []cell) analysis.Estimate {
	var logs, squares float64
	for _, c := range cells {
		logs += math.Log(c.ours.Ratio.Value)
		squares += math.Pow(math.Log(c.ours.Ratio.High/c.ours.Ratio.Value), 2)
	}
	mean, reach := math.Exp(logs/float64(len(cells))), math.Exp(math.Sqrt(squares)/float64(len(cells)))
	return analysis.Estimate{Value: mean, Low: mean / reach, High: mean * reach}
}
