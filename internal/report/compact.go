package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
)

// cellWidth includes the gap before a cell.
const widestLabel, cellWidth = 40, 16

// compactTable gives each curve a heading of worker counts and a row for each
// variant, and counts the figures. Curves of one variant share a heading.
func compactTable(curves []analysis.Curve, findings []analysis.Finding, cpus int) (t *text.Table, figures int) {
	width := 0
	for _, c := range curves {
		for _, label := range labels(c) {
			width = max(width, text.Width(label))
		}
	}
	columns := (text.LineWidth - width) / cellWidth
	t = text.NewTable(append([]text.Column{text.Left("")}, slices.Repeat([]text.Column{text.Right("")}, columns)...)...)
	var heading analysis.Curve
	for i, c := range curves {
		var rows [][]string
		for _, label := range labels(c) {
			rows = append(rows, []string{label})
		}
		headed := i == 0 || !continues(c, curves[i-1])
		if headed {
			heading = c
		}
		for _, shown := range tellingPoints(heading, findings, cpus, columns) {
			p := c.Points[slices.IndexFunc(c.Points, func(p analysis.Point) bool { return p.Workers == shown.Workers })]
			rows[0] = append(rows[0], text.Count(p.Workers, "worker")+" ")
			for n, r := range rowsOf(c) {
				cell := "not measured "
				if m := p.Variant(r.variant); r.role != "" {
					cell = roleCell(m, r.role)
				} else if m != nil {
					cell, figures = compactCell(p, m), figures+1
				}
				rows[n+1] = append(rows[n+1], text.Clip(cell, cellWidth-2))
			}
		}
		if !headed {
			rows = rows[1:]
		}
		t.Rows = append(t.Rows, rows...)
	}
	return t, figures
}

// labels returns the first column of c's heading and rows.
func labels(c analysis.Curve) []string {
	labels := []string{c.Name}
	for _, r := range rowsOf(c) {
		if r.role != "" {
			labels = append(labels, "    "+r.role)
		} else {
			labels = append(labels, "  "+r.variant)
		}
	}
	if setting, has := strings.CutPrefix(c.Name, c.Scenario+" "); has && len(c.Variants) == 1 {
		labels[0], labels[1] = c.Scenario+", "+c.Variants[0], "  "+setting
	}
	for i := range labels {
		labels[i] = text.Clip(text.Plain(labels[i]), widestLabel)
	}
	return labels
}

func roleCell(m *analysis.Measurement, name string) string {
	if m == nil || m.Changing {
		return ""
	}
	for _, role := range m.Roles {
		if role.Name == name {
			return text.SI(role.Throughput.Value) + "/s" + reach(role.Throughput) + " "
		}
	}
	return ""
}

// compactCell gives m's rate where it has no ratio that means anything.
func compactCell(p analysis.Point, m *analysis.Measurement) string {
	switch {
	case m.Changing:
		return "still changing"
	case !m.Ratio.Known() || p.Changing(m.Variant) != nil:
		return text.SI(m.Throughput.Value) + "/s" + reach(m.Throughput) + " "
	case m.Differs:
		return text.Ratio(m.Ratio.Value) + reach(m.Ratio) + "*"
	}
	return text.Ratio(m.Ratio.Value) + reach(m.Ratio) + " "
}

// reach gives the wider side of e's interval.
func reach(e analysis.Estimate) string {
	switch percent := 100 * max(e.High/e.Value-1, 1-e.Low/e.Value); {
	case !e.HasInterval() || e.Value == 0:
		return ""
	case percent < 9.95:
		return fmt.Sprintf(" ±%.1f%%", percent)
	case percent < 999:
		return fmt.Sprintf(" ±%.0f%%", percent)
	}
	return " noisy"
}
