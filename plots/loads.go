package plots

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// loadLayer is one result's curve on a figure of response times.
type loadLayer struct {
	analysis.LoadCurve
	result *analysis.Summary
}

// loadSheets draws response time against load, in a figure for each curve. Overlaid
// results share the figures of the curves that they have in common.
func loadSheets(summaries []*analysis.Summary, o Options) (sheets []sheet) {
	var figures [][]loadLayer
	var variants []string
	for _, s := range summaries {
		for _, c := range s.Loads {
			variants = append(variants, c.Variants...)
			if c.Variants = slices.DeleteFunc(slices.Clone(c.Variants), func(v string) bool { return !o.shows(v) }); len(c.Variants) == 0 {
				continue
			}
			if i := slices.IndexFunc(figures, func(layers []loadLayer) bool { return layers[0].Key == c.Key }); i >= 0 && o.Overlay {
				figures[i] = append(figures[i], loadLayer{c, s})
			} else {
				figures = append(figures, []loadLayer{{c, s}})
			}
		}
	}
	var distinct []string
	for _, variant := range variants {
		if !slices.Contains(distinct, variant) {
			distinct = append(distinct, variant)
		}
	}
	for _, layers := range figures {
		sheets = append(sheets, loadSheet(layers, variantPens(distinct), len(summaries) > 1))
	}
	return sheets
}

// loadSheet has a column for each percentile, and a row for all operations and for each kind.
func loadSheet(layers []loadLayer, pens map[string]pen, labelled bool) sheet {
	const width, height, heading, mostKinds vg.Length = 380, 230, 20, 4
	first := layers[0]
	kinds := append([]string{""}, first.Kinds()...)
	kinds = kinds[:min(len(kinds), 1+int(mostKinds))]
	s := sheet{
		name: first.Scenario + "-" + results.Arrivals, scenario: first.Scenario, title: first.Scenario + ": response time against load",
		width: vg.Length(len(analysis.Percentiles))*(width+panelGap) - panelGap, footnote: loadFootnote(layers),
	}
	var loads []float64
	var overloaded []loadMark
	for nth, l := range layers {
		s.subtitles = append(s.subtitles, machineLine(l.result, labelled))
		for _, variant := range l.Variants {
			key := legendKey{variant, pens[variant].forResult(nth)}
			if len(layers) > 1 {
				key.name += ", " + l.result.Label
			}
			mark := loadMark{pen: key.pen}
			for _, p := range l.Points {
				if r := p.Variant(variant); r != nil && r.Unsustainable {
					mark.loads = append(mark.loads, p.Load)
				}
				loads = append(loads, p.Load)
			}
			if s.legend = append(s.legend, key); mark.loads != nil {
				overloaded = append(overloaded, mark)
			}
		}
	}
	s.subtitles = append(s.subtitles, first.Title)
	limit := float64(first.result.Header.Plan.MaxP99)
	if limit > 0 {
		s.legend = append(s.legend, legendKey{"limit on the p99, " + trimZeros(text.Nanoseconds(limit)), thresholdLine})
	}
	loads = slices.Compact(slices.Sorted(slices.Values(loads)))
	x := spreadAxis(first.Unit+" offered per second", loads)
	x.mark(loads, nil, width-chartInset, func(i int) string { return trimZeros(text.SI(loads[i])) })

	var charts []chart
	var all []trace
	for _, kind := range kinds {
		for percentile := range analysis.Percentiles {
			ch := chart{x: x, traces: loadTraces(layers, pens, kind, percentile)}
			charts, all = append(charts, ch), append(all, ch.traces...)
		}
	}
	// All share one scale, so that the eye can compare them.
	y, band := timeAxis(all, limit), vg.Length(0)
	if len(overloaded) > 0 {
		band = 6 + landmarkLeading*vg.Length(len(overloaded))
	}
	rows := vg.Length(len(kinds))
	s.height = rows*(heading+band+height+panelGap) - panelGap
	s.body = func(c draw.Canvas) {
		pitch := vg.Point{X: (c.Size().X + panelGap) / vg.Length(len(analysis.Percentiles)), Y: (c.Size().Y + panelGap) / rows}
		for i, ch := range charts {
			row, column := i/len(analysis.Percentiles), i%len(analysis.Percentiles)
			left, top := c.Min.X+vg.Length(column)*pitch.X, c.Max.Y-vg.Length(row)*pitch.Y
			title := analysis.Percentiles[column].Name
			if len(kinds) > 1 {
				title += ", " + cmp.Or(kinds[row], "all "+first.Unit)
			}
			style := aligned(sansText(12.5, inkColor), draw.XLeft, draw.YTop)
			c.FillText(style, vg.Point{X: left + chartInset, Y: top}, fitText(style, title, width-chartInset))
			ch.y = y
			data := ch.draw(draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{
				Min: vg.Point{X: left, Y: top - pitch.Y + panelGap}, Max: vg.Point{X: left + pitch.X - panelGap, Y: top - heading - band}}})
			if at := data.Y(y.fraction(limit)); limit > 0 && column == analysis.P99 {
				data.StrokeLine2(thresholdLine.line(), data.Min.X, at, data.Max.X, at)
			}
			drawOverloads(data, x, overloaded, band)
		}
	}
	return s
}

// loadMark is the loads that one variant could not sustain.
type loadMark struct {
	pen   pen
	loads []float64
}

// drawOverloads marks them in a band above the data, off the scale.
func drawOverloads(data draw.Canvas, x axis, marks []loadMark, band vg.Length) {
	if len(marks) == 0 {
		return
	}
	data.SetColor(shadeColor)
	data.Fill(vg.Rectangle{Min: vg.Point{X: data.Min.X, Y: data.Max.Y + 1}, Max: data.Max.Add(vg.Point{Y: band})}.Path())
	data.FillText(aligned(landmarkStyle(), draw.XRight, draw.YCenter), vg.Point{X: data.Min.X - 3, Y: data.Max.Y + band/2}, "unsustainable")
	for i, m := range marks {
		for _, load := range m.loads {
			m.pen.mark(data, vg.Point{X: data.X(x.fraction(load)), Y: data.Max.Y + band - 3 - landmarkLeading*(vg.Length(i)+0.5)})
		}
	}
}

func loadTraces(layers []loadLayer, pens map[string]pen, kind string, percentile int) (traces []trace) {
	for nth, l := range layers {
		for _, variant := range l.Variants {
			t := trace{name: variant, pen: pens[variant].forResult(nth)}
			for _, p := range l.Points {
				s := sample{x: p.Load}
				if r := p.Variant(variant); r != nil {
					s.Estimate = r.Of(kind).At[percentile].Time
				}
				t.samples = append(t.samples, s)
			}
			traces = append(traces, t)
		}
	}
	return traces
}

// timeAxis is logarithmic, and reaches any limit.
func timeAxis(traces []trace, limit float64) axis {
	if limit > 0 {
		traces = append(slices.Clip(traces), trace{samples: []sample{{Estimate: analysis.Estimate{Value: limit, Runs: 1}}}})
	}
	low, high, _, highBound := extent(traces)
	if !(high > 0) {
		low, high, highBound = 1e3, 1e6, 1e6
	}
	a := padded(low/1.3, max(1.3*high, min(highBound, 2*high)), 0.04, true)
	a.label = "response time (log scale)"
	for _, v := range roundFactors(a.min, a.max, 8) {
		a.ticks = append(a.ticks, plot.Tick{Value: v, Label: trimZeros(text.Nanoseconds(v))})
	}
	return a
}

func loadFootnote(layers []loadLayer) string {
	var runs []int
	var doubts []string
	for _, l := range layers {
		for _, p := range l.Points {
			for _, r := range p.Variants {
				runs = append(runs, r.Served.Runs)
				for _, doubt := range r.Doubts {
					doubts = append(doubts, analysis.DoubtText(doubt))
				}
			}
		}
	}
	count := slices.Compact([]string{fmt.Sprint(slices.Min(runs)), fmt.Sprint(slices.Max(runs))})
	note := "Operations arrive at random times, and are timed from when they were due. Percentiles are of " + strings.Join(count, " to ") +
		" runs together, with 95% intervals, and are left out where too few operations arrived."
	if len(doubts) > 0 {
		note += " Doubts at some points: " + strings.Join(slices.Compact(slices.Sorted(slices.Values(doubts))), "; ") + "."
	}
	return note + " Drawn by atomstress."
}
