package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

const key = "Rates are operations a second. Ratios are taken within rounds, with 95% intervals across processes. " +
	"A target is met or missed only if the whole interval says so. A control has atomstress on both sides. Pairs are ours, then theirs."

// table is one section's findings.
type table struct {
	title, ours, theirs string
	cells, controls     []cell
	// floor is the target for every cell's ratio.
	floor float64
	means []mean
	// columns follow the ratio. Controls leave them empty.
	columns []column
	// idleTarget adds up the workers that got nothing done.
	idleTarget bool
	// footer is any further items of the list below the table.
	footer string
}

// mean is a geometric mean to report, and its target or zero.
type mean struct {
	of     string
	cells  []cell
	target float64
}

func (t table) write(out io.Writer) error {
	var page strings.Builder
	fmt.Fprintf(&page, "\n### %s\n\n| Cell | Workers | %s | %s | Ratio | At least %v |", t.title, t.ours, t.theirs, t.floor)
	rule := "|---|--:|--:|--:|---|---|"
	for _, column := range t.columns {
		fmt.Fprintf(&page, " %s |", column.title)
		rule += "---|"
	}
	page.WriteString(" Doubts |\n" + rule + "---|\n")
	for i, c := range slices.Concat(t.cells, t.controls) {
		ratio := analysis.Ratio(c.ours, c.theirs)
		verdict := judge(ratio, t.floor)
		if i >= len(t.cells) {
			verdict = judgeControl(ratio)
		}
		fmt.Fprintf(&page, "| %s | %d | %s | %s | %s | %s |", c.name, c.point.Workers,
			text.SI(analysis.Throughput(c.ours).Value), text.SI(analysis.Throughput(c.theirs).Value), showRatio(ratio), verdict)
		for _, column := range t.columns {
			if i < len(t.cells) {
				page.WriteString(" " + column.show(c))
			}
			page.WriteString(" |")
		}
		fmt.Fprintf(&page, " %s |\n", doubts(c))
	}
	page.WriteString("\n")
	for _, m := range t.means {
		if len(m.cells) == 0 {
			continue
		}
		e := geometricMean(m.cells)
		fmt.Fprintf(&page, "- Geometric mean of %s (%d): %s.", m.of, len(m.cells), showRatio(e))
		if m.target > 0 {
			fmt.Fprintf(&page, " At least %v: %s.", m.target, judge(e, m.target))
		}
		page.WriteString("\n")
	}
	if t.idleTarget {
		ours, theirs, worse := 0, 0, 0
		for _, c := range t.cells {
			ours, theirs = ours+idle(c.ours), theirs+idle(c.theirs)
			if idle(c.ours) > idle(c.theirs) {
				worse++
			}
		}
		fmt.Fprintf(&page, "- Idle workers over all cells: %d against %d, and more in %s.\n", ours, theirs, text.Count(worse, "cell"))
	}
	page.WriteString(t.footer)
	_, err := io.WriteString(out, page.String())
	return err
}

func showRatio(e analysis.Estimate) string {
	switch {
	case !e.Known():
		return text.None
	case !e.HasInterval():
		return text.Ratio(e.Value)
	}
	return fmt.Sprintf("%s (%s to %s)", text.Ratio(e.Value), text.Ratio(e.Low), text.Ratio(e.High))
}

func judge(e analysis.Estimate, target float64) string {
	switch {
	case e.HasInterval() && e.Low >= target:
		return "met"
	case e.HasInterval() && e.High < target:
		return "**missed**"
	}
	return "unsure"
}

func judgeControl(e analysis.Estimate) string {
	switch {
	case !e.HasInterval():
		return "unsure"
	case e.Low <= 1 && 1 <= e.High:
		return "covers 1"
	}
	return "**excludes 1**"
}

func doubts(c cell) string {
	var all []string
	for _, s := range slices.Concat(c.ours, c.theirs) {
		all = append(all, s.Doubts...)
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), ", ")
}

// geometricMean takes the mean over the cells within each run, so that its
// interval is across processes as a cell's is. It leaves out a run that any cell lacks.
func geometricMean(cells []cell) analysis.Estimate {
	const scale = 1e9
	var means, ones []results.Series
	for _, first := range cells[0].ours {
		logs := 0.0
		for _, c := range cells {
			run := slices.DeleteFunc(slices.Clone(c.ours), func(s results.Series) bool { return s.Run != first.Run })
			logs += math.Log(analysis.Ratio(run, c.theirs).Value)
		}
		if mean := math.Exp(logs / float64(len(cells))); mean > 0 {
			means = append(means, results.Series{Run: first.Run, Ops: []uint64{uint64(math.Round(mean * scale))}, NS: []int64{1}})
			ones = append(ones, results.Series{Run: first.Run, Ops: []uint64{scale}, NS: []int64{1}})
		}
	}
	return analysis.Ratio(means, ones)
}
