package gate

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

const pageWidth = 100

// page is text for a terminal, in lines of at most pageWidth columns.
type page struct{ strings.Builder }

// say wraps a paragraph, and keeps a flag on the line of the command before it.
func (p *page) say(indent, paragraph string) {
	const glue = "\x00" // Plain leaves none.
	room := pageWidth - len(indent)
	glued := strings.ReplaceAll(text.Plain(paragraph), " --", glue+"--")
	for _, line := range text.Wrap(glued, func(line string) bool { return text.Width(line) <= room }) {
		runes, most := []rune(strings.ReplaceAll(line, glue, " ")), room
		if width := text.Width(line); width > room && width > len(runes) {
			most /= 2 // Some characters take two columns.
		}
		for part := range slices.Chunk(runes, most) {
			fmt.Fprintf(p, "%s%s\n", indent, string(part))
		}
	}
}

// curveRow is a row of a table. Its last cell is a user's name, of any length.
type curveRow struct {
	point results.Point
	cells []string
}

// table gathers rows under a line for each curve, in order of first appearance.
func (p *page) table(head []string, rows []curveRow) {
	last := len(head) - 1
	widths := make([]int, last)
	var titles []string
	byTitle := map[string][][]string{}
	for _, r := range append([]curveRow{{cells: head}}, rows...) {
		for i := range widths {
			widths[i] = max(widths[i], len(r.cells[i]))
		}
	}
	for _, r := range rows {
		title := curveTitle(r.point)
		if byTitle[title] == nil {
			titles = append(titles, title)
		}
		byTitle[title] = append(byTitle[title], r.cells)
	}
	write := func(cells []string) {
		line, name := "", text.Plain(cells[last])
		for i, width := range widths {
			line += fmt.Sprintf("%-*s  ", width, cells[i])
		}
		if len(line)+text.Width(name) <= pageWidth {
			fmt.Fprintln(p, line+name)
		} else {
			fmt.Fprintln(p, strings.TrimSpace(line))
			p.say("    ", cells[last])
		}
	}
	for _, title := range titles {
		p.say("", title)
		write(head)
		for _, cells := range byTitle[title] {
			write(cells)
		}
		p.WriteByte('\n')
	}
}

func curveTitle(point results.Point) string {
	return point.Scenario + " " + analysis.Curve{Key: point.Key()}.Setting()
}

func (p *page) writeTo(w io.Writer) error {
	_, err := io.WriteString(w, p.String())
	return err
}

// WriteText writes c for a terminal, where the end is what is read.
func WriteText(w io.Writer, c *compare.Comparison) error {
	var p page
	if hasSides(c) {
		p.say("", "old: "+Build(c.Old))
		p.say("", "new: "+Build(c.New))
		p.WriteByte('\n')
	}
	var rows []curveRow
	for _, change := range c.Changes {
		// A peer's name may be long, and Markdown and JSON have it.
		if change.Against != "" && change.Against != results.Yardstick {
			change.Against = "peer"
		}
		rows = append(rows, curveRow{change.Point, row(change, c.Threshold)})
	}
	if len(rows) > 0 {
		p.table(columns, rows)
		fmt.Fprintf(&p, "%s\n\n", tally(c))
	}
	for _, l := range lists(c) {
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
func WriteLimits(w io.Writer, plan results.Plan, limits []compare.Limit) error {
	var p page
	if len(limits) == 0 {
		p.say("", "Its stored numbers can judge every point.")
		return p.writeTo(w)
	}
	remedy := "check --rebuild can"
	if plan.Programs != nil {
		remedy = "the old and the new program as two commands of one sweep can"
	}
	p.say("", "Stored numbers alone cannot judge "+text.Count(len(limits), "point")+"; "+remedy+".")
	for i, l := range limits {
		if title := curveTitle(l.Point); i == 0 || title != curveTitle(limits[i-1].Point) {
			p.say("  ", title)
		}
		p.say("    ", text.Count(l.Workers, "worker")+": "+l.Why)
	}
	return p.writeTo(w)
}

// WriteHistory writes the trends of a timeline, with a column for each of its last few days.
func WriteHistory(w io.Writer, title string, days []results.Day, trends []compare.Trend) error {
	const mostColumns = 5
	var p page
	p.say("", title)
	for _, d := range days {
		p.say("  ", fmt.Sprintf("day %d: %s, commit %s", d.Day+1, cmp.Or(d.Started, "time unknown"), cmp.Or(Short(d.Commit), "unknown")))
	}
	p.WriteByte('\n')
	shown, head := days[min(len(days), max(1, len(days)-mostColumns)):], []string{"first/s"}
	for _, d := range shown {
		head = append(head, fmt.Sprint("day ", d.Day+1))
	}
	var rows []curveRow
	drifting := 0
	for _, t := range trends {
		cells := []string{text.SI(t.Days[0].Rate)}
		for _, d := range shown {
			cell := text.None
			if i := slices.IndexFunc(t.Days, func(day compare.TrendDay) bool { return day.Day == d.Day }); i >= 0 {
				cell = text.Percent(t.Days[i].Ratio.Value - 1)
			}
			cells = append(cells, cell)
		}
		drift, interval := text.Percent(t.Drift.Value-1), text.None
		if t.Drift.HasInterval() {
			interval = text.Percent(t.Drift.Low-1) + " to " + text.Percent(t.Drift.High-1)
		}
		if t.Drifts() {
			drift, drifting = drift+"*", drifting+1
		}
		if t.Against == "" {
			drift += " raw"
		}
		rows = append(rows, curveRow{t.Point, append(cells, drift, interval, fmt.Sprint(t.Workers), t.Variant)})
	}
	p.table(append(head, "drift", "95% interval", "workers", "variant"), rows)
	p.say("", "Changes are from the first day, against the yardstick. The drift is that of a line through all days.")
	if len(days) < 3 {
		p.say("", "It takes three days to tell a drift from the luck of a day.")
	} else {
		p.say("", fmt.Sprintf("%d of %d variant-points drift (*). One in twenty would seem to by chance.", drifting, len(trends)))
	}
	return p.writeTo(w)
}
