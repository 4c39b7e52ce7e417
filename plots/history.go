package plots

import (
	"fmt"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// WriteHistory draws a "png" or "svg" figure for each curve of the trends into
// dir, with a panel for each worker count. h heads the result that they follow.
func WriteHistory(dir string, h results.Header, trends []compare.Trend, format string) (paths []string, err error) {
	var curves []results.Key
	byCurve := map[results.Key][]compare.Trend{}
	for _, t := range trends {
		curve := t.Key()
		if curve.Workers = 0; byCurve[curve] == nil {
			curves = append(curves, curve)
		}
		byCurve[curve] = append(byCurve[curve], t)
	}
	var sheets []sheet
	for _, curve := range curves {
		sheets = append(sheets, historySheet(h, curve, byCurve[curve]))
	}
	figures, err := renderSheets(sheets, format)
	if err != nil {
		return nil, err
	}
	return Save(dir, figures)
}

func historySheet(h results.Header, curve results.Key, trends []compare.Trend) sheet {
	const width, panelHeight, titleHeight, mostNamed = 760, 220, 18, 2
	var variants []string
	var counts []int
	lastDay := 0
	for _, t := range trends {
		if !slices.Contains(variants, t.Variant) {
			variants = append(variants, t.Variant)
		}
		counts, lastDay = append(counts, t.Workers), max(lastDay, t.Days[len(t.Days)-1].Day)
	}
	slices.Sort(counts)
	counts = slices.Compact(counts)
	columns := min(2, len(counts))
	rows := (len(counts) + columns - 1) / columns
	panelWidth := vg.Length(width / columns)

	s := sheet{
		name: "history-" + curve.Scenario, title: curve.Scenario + ": change since the first day", width: width, height: vg.Length(rows) * panelHeight,
		subtitles: []string{h.Machine.Class + datesOf(h.Days), notableSettings(curve)},
		footnote:  "Each variant is taken against the reference workload of its own day, where there is one. Bands are the 95% intervals of each day's runs. Drawn by atomstress.",
	}
	pens, panels := variantPens(variants), make([][]trace, len(counts))
	drifts := make([][]string, len(counts))
	for _, variant := range variants {
		s.legend = append(s.legend, legendKey{variant, pens[variant]})
	}
	for _, t := range trends {
		line := trace{pen: pens[t.Variant]}
		for _, day := range t.Days {
			line.samples = append(line.samples, sample{float64(day.Day), day.Ratio})
		}
		at := slices.Index(counts, t.Workers)
		panels[at] = append(panels[at], line)
		if t.Drifts() {
			drifts[at] = append(drifts[at], t.Variant)
		}
	}
	label := "throughput over the first day's"
	if trends[0].OfTail {
		label, s.footnote = "the first day's p99 over each day's", "A longer tail is a fall. Bands are the 95% intervals of each day's runs. Drawn by atomstress."
	}
	x, y := dayAxis(h.Days, lastDay, panelWidth-chartInset), ratioAxis(label, slices.Concat(panels...))
	s.body = func(canvas draw.Canvas) {
		for i, traces := range panels {
			left, top := vg.Length(i%columns)*panelWidth, vg.Length(i/columns)*panelHeight
			panel := draw.Crop(canvas, left, left+panelWidth-width-8, s.height-top-panelHeight+6, -top-titleHeight)
			data := chart{x: x, y: y, traces: traces, level: &pen{color: inkColor}}.draw(panel)
			title := text.Count(counts[i], "worker")
			if n := len(drifts[i]); n > mostNamed {
				title += fmt.Sprintf(": drift in %d variants", n)
			} else if n > 0 {
				title += ": drift in " + text.Plain(text.List(drifts[i]))
			}
			canvas.FillText(aligned(sansText(12, inkColor), draw.XLeft, draw.YBottom), vg.Point{X: data.Min.X, Y: data.Max.Y + 3}, title)
		}
	}
	return s
}

// datesOf gives the span of the days, if it is known, to follow other words.
func datesOf(days []results.Day) string {
	if len(days) == 0 || days[0].Started == "" || days[len(days)-1].Started == "" {
		return ""
	}
	return text.Plain(fmt.Sprintf(", from %.10s to %.10s", days[0].Started, days[len(days)-1].Started))
}

// dayAxis names as many days as fit, the last among them, by their number and their commit.
func dayAxis(days []results.Day, last int, width vg.Length) axis {
	const labelWidth = 75
	step := 1 + (last+1)*labelWidth/int(width)
	a := axis{label: "day and commit", min: -0.5, max: float64(last) + float64(step)/2}
	for day := last % step; day <= last; day += step {
		label := fmt.Sprint(day + 1)
		if i := slices.IndexFunc(days, func(d results.Day) bool { return d.Day == day && d.Commit != "" }); i >= 0 {
			label += fmt.Sprintf(": %.7s", text.Plain(days[i].Commit))
		}
		a.ticks = append(a.ticks, plot.Tick{Value: float64(day), Label: label})
	}
	return a
}
