package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
)

const widestLabel, cellWidth = 40, 15

// compactRows gives each curve a heading of worker counts and a row for each
// variant, and counts the figures. Curves of one variant share a heading.
func compactRows(curves []analysis.Curve, cpus int) (rows []string, figures int) {
	width := 0
	for _, c := range curves {
		for _, label := range labels(c) {
			width = max(width, min(text.Width(label), widestLabel))
		}
	}
	for i, c := range curves {
		lines := labels(c)
		for n, label := range lines {
			lines[n] = text.Pad(text.Clip(label, width), -width)
		}
		for _, at := range tellingPoints(c, cpus, (lineWidth-width)/cellWidth) {
			p := c.Points[at]
			lines[0] += text.Pad(text.Count(p.Workers, "worker")+" ", cellWidth)
			for n, r := range rowsOf(c) {
				cell := ""
				if m := p.Variant(r.variant); m != nil && r.role != "" {
					cell = roleCell(*m, r.role)
				} else if m != nil {
					cell, figures = compactCell(p, *m, n == 0), figures+1
				}
				lines[n+1] += text.Pad(text.Clip(cell, cellWidth-1), cellWidth)
			}
		}
		if i > 0 && continues(c, curves[i-1]) {
			lines = lines[1:]
		}
		for _, line := range lines {
			rows = append(rows, strings.TrimRight(line, " "))
		}
	}
	return rows, figures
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
		labels[i] = text.Plain(labels[i])
	}
	return labels
}

func roleCell(m analysis.Measurement, name string) string {
	at := slices.IndexFunc(m.Roles, func(role analysis.Role) bool { return role.Name == name })
	if at < 0 || m.Unsettled {
		return ""
	}
	rate := m.Roles[at].Throughput
	return text.SI(rate.Value) + "/s" + reach(rate) + " "
}

func compactCell(p analysis.Point, m analysis.Measurement, reference bool) string {
	if trend := m.Trend.Value; m.Unsettled && trend < 1.995 {
		return fmt.Sprintf("%s %+.0f%%", unsettled, 100*(trend-1))
	} else if m.Unsettled && trend < 99 {
		return fmt.Sprintf("%s %.2gx", unsettled, trend)
	}
	if p.Unsettled(m.Variant) != nil {
		return unsettled + " "
	}
	e, figure, mark := m.Ratio, text.Ratio(m.Ratio.Value), " "
	if reference || !e.Known() {
		e, figure = m.Throughput, text.SI(m.Throughput.Value)+"/s"
	}
	if m.Differs {
		mark = "*"
	}
	return figure + reach(e) + mark
}

// reach gives the wider side of e's interval, in six columns.
func reach(e analysis.Estimate) string {
	switch percent := 100 * max(e.High/e.Value-1, 1-e.Low/e.Value); {
	case !e.HasInterval() || e.Value == 0:
		return ""
	case percent < 9.95:
		return fmt.Sprintf(" ±%.1f%%", percent)
	case percent < 999:
		return text.Pad(fmt.Sprintf("±%.0f%%", percent), 6)
	}
	return "  wide"
}
