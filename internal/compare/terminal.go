package compare

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// page is text for a terminal.
type page struct{ strings.Builder }

func (p *page) say(indent, paragraph string) {
	p.WriteString(text.Paragraph(indent, indent, paragraph))
}

func (p *page) writeTo(w io.Writer) error {
	_, err := io.WriteString(w, p.String())
	return err
}

// writeCurves gives each curve a title and a table, in order of first appearance.
func writeCurves[Item any](p *page, columns []text.Column, items []Item, row func(Item) (results.Point, []string)) {
	var titles []string
	tables := map[string]*text.Table{}
	for _, item := range items {
		point, cells := row(item)
		title := curveTitle(point)
		if tables[title] == nil {
			titles, tables[title] = append(titles, title), text.NewTable(columns...)
		}
		tables[title].Add(cells...)
	}
	for _, title := range titles {
		p.say("", title)
		fmt.Fprintln(p, tables[title])
	}
}

// WriteText writes c for a terminal, where the end is what is read.
func WriteText(w io.Writer, c *Comparison) error {
	var p page
	if c.hasSides() {
		p.WriteString(text.Paragraph("old: ", "     ", Build(c.Old)) + text.Paragraph("new: ", "     ", Build(c.New)) + "\n")
	}
	if len(c.Changes) > 0 {
		writeCurves(&p, c.columns(), c.Changes, func(change Change) (results.Point, []string) {
			if c.New.Plan.Benchmarks != nil { // A package's benchmarks share a table.
				change.Scenario, change.Variant = "benchmarks", results.BenchmarkName(change.Scenario, change.Variant)
			}
			return change.Point, c.row(change)
		})
		fmt.Fprintf(&p, "%s\n\n", c.tally())
	}
	for _, l := range c.lists() {
		p.say("", l.title+":")
		for _, item := range l.items {
			p.say("  ", item)
		}
		p.WriteByte('\n')
	}
	p.say("", c.Explanation)
	return p.writeTo(w)
}

// WriteLimits says which points of a baseline its stored numbers cannot judge.
func WriteLimits(w io.Writer, plan results.Plan, limits []Limit) error {
	var p page
	if len(limits) == 0 {
		p.say("", "Its stored numbers can judge every point.")
		return p.writeTo(w)
	}
	remedy := "check can, where it can rebuild the baseline's commit"
	if plan.Programs != nil {
		remedy = "the old and the new program as two commands of one sweep can"
	}
	p.say("", "Stored numbers alone cannot judge "+text.Count(len(limits), "point")+"; "+remedy+".")
	limits = slices.SortedStableFunc(slices.Values(limits), func(a, b Limit) int { return cmp.Compare(a.Why, b.Why) })
	var counts []string
	for i, l := range limits {
		if i == 0 || l.Why != limits[i-1].Why {
			p.say("  ", l.Why+":")
		}
		counts = append(counts, fmt.Sprint(l.Workers))
		if next := i + 1; next == len(limits) || limits[next].Why != l.Why || curveTitle(limits[next].Point) != curveTitle(l.Point) {
			p.say("    ", curveTitle(l.Point)+" workers="+strings.Join(counts, ","))
			counts = nil
		}
	}
	return p.writeTo(w)
}

// WriteHistory writes the trends of a timeline, with a column for each of its last few days.
func WriteHistory(w io.Writer, title string, days []results.Day, trends []Trend) error {
	const mostColumns = 5
	var p page
	p.say("", title)
	for _, d := range days {
		p.say("  ", fmt.Sprintf("day %d: %s, commit %s", d.Day+1, cmp.Or(d.Started, "time unknown"), cmp.Or(Short(d.Commit), "unknown")))
	}
	p.WriteByte('\n')
	shown, columns := days[min(len(days), max(1, len(days)-mostColumns)):], []text.Column{text.Right("first/s")}
	for _, d := range shown {
		columns = append(columns, text.Right(fmt.Sprint("day ", d.Day+1)))
	}
	columns = append(columns, text.Right("drift"), text.Right("95% interval"), text.Right("workers"), text.Left("variant"))
	drifting := 0
	writeCurves(&p, columns, trends, func(t Trend) (results.Point, []string) {
		cells := []string{text.SI(t.Days[0].Rate)}
		for _, d := range shown {
			cell := text.None
			if i := slices.IndexFunc(t.Days, func(day TrendDay) bool { return day.Day == d.Day }); i >= 0 {
				cell = text.Percent(t.Days[i].Ratio.Value - 1)
			}
			cells = append(cells, cell)
		}
		drift, interval := text.Percent(t.Drift.Value-1), text.None
		if t.Drift.HasInterval() {
			interval = text.Percent(t.Drift.Low-1) + " to " + text.Percent(t.Drift.High-1)
		}
		if t.Drifts() {
			drift, drifting = "*"+drift, drifting+1
		}
		if t.Against == "" {
			drift = "raw " + drift
		}
		return t.Point, append(cells, drift, interval, fmt.Sprint(t.Workers), t.Variant)
	})
	p.say("", "Changes are from the first day, against the reference workload. The drift is that of a line through all days.")
	if slices.ContainsFunc(trends, func(t Trend) bool { return t.OfTail }) {
		p.say("", "Under a load they are raw changes of 1 over the p99, so a longer tail is a fall.")
	}
	if len(days) < enoughDays {
		p.say("", "It takes three days to tell a drift from day-to-day variance.")
	} else {
		p.say("", fmt.Sprintf("%d of %d rows drift (*). One in twenty would seem to by chance.", drifting, len(trends)))
	}
	return p.writeTo(w)
}
