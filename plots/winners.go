package plots

import (
	"fmt"
	"math"
	"slices"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// mapSheets draws a heat map for each result that has two swept dimensions: the
// view's axis across, and its panels down. It shows the winner and its margin, or
// the rate where there is one variant.
func (v *view) mapSheets(o Options) (sheets []sheet) {
	const mostRows = 24
	for _, result := range resultsIn(v.panels) {
		var rows []panel
		for _, p := range v.panels {
			for i, l := range p.layers {
				if l.result == result {
					rows = append(rows, panel{p.key, p.layers[i : i+1]})
				}
			}
		}
		if len(rows) < 2 || !slices.ContainsFunc(rows, func(p panel) bool { return len(p.layers[0].Points) > 1 }) {
			continue
		}
		leads := analysis.Leads(o.narrow(result))
		var own []sheet
		for part := range slices.Chunk(rows, mostRows) {
			own = append(own, v.mapSheet(part, rows, leads))
		}
		sheets = append(sheets, numbered(own)...)
	}
	return sheets
}

// mapSheet draws some rows, on a scale that suits them all.
func (v *view) mapSheet(rows, all []panel, leads map[results.Key]analysis.Lead) sheet {
	common, headings := settingsOf(rows)
	first := rows[0].layers[0]
	h := HeatMap{Subtitles: []string{machineLine(first.result, v.several), common}, Rows: headings, Columns: v.stopsIn(rows...), Across: v.x}
	// find returns a cell's position in its row's layer, or -1.
	find := func(row, column int) (layer, int) {
		l := rows[row].layers[0]
		return l, slices.IndexFunc(l.keys, func(key results.Key) bool { return v.stopOf(key) == h.Columns[column] })
	}
	var legend []legendKey
	if variants := variantsIn(all); len(variants) > 1 {
		h.Title, legend = v.name+": the winner and its margin", v.legend(all)
		h.Footnote = "On a coloured tile, one variant beats every other by more than chance explains, and the figure is its margin over the next. " +
			"A grey tile marks the variants that may be fastest: in a tie they are within 5%, and where it is noisy they may be further apart. " +
			"A question mark is a rate that was still changing, and † a point at which some variant was not measured."
		h.tile = func(row, column int) tile {
			l, i := find(row, column)
			if i < 0 {
				return tile{}
			}
			lead, contested := leads[l.keys[i]]
			if !contested {
				return tile{fill: shadeColor, words: "†"}
			}
			return v.winnerTile(lead)
		}
	} else {
		var traces []trace
		for _, p := range all {
			traces = append(traces, v.values(p)...)
		}
		low, high, _, _ := extent(traces)
		// The scale spans at least a fifth of its top, so that noise makes no pattern.
		h.Low, h.High, h.Unit = min(low, 0.8*high), max(high, 1e-9), "per second"
		h.Title, h.Footnote = v.name+": "+v.q.title(first.Unit), "A question mark is a rate that was still changing."
		h.Cell = func(row, column int) (float64, string) {
			l, i := find(row, column)
			if i < 0 || l.Points[i].Variant(variants[0]) == nil {
				return math.NaN(), ""
			}
			m := l.Points[i].Variant(variants[0])
			if m.Changing {
				return math.NaN(), "?"
			}
			return m.Throughput.Value, text.SI(m.Throughput.Value)
		}
	}
	h.Footnote += " Drawn by atomstress."
	s := h.sheet()
	s.name, s.legend = v.name+"-map", legend
	return s
}

func (v *view) winnerTile(lead analysis.Lead) tile {
	t := tile{fill: gridColor}
	for _, variant := range lead.Variants {
		t.marks = append(t.marks, v.pens[variant])
	}
	switch lead.Outcome {
	case analysis.Changing:
		t.fill, t.words = shadeColor, "?"
	case analysis.Unjudged:
		t.fill, t.words = shadeColor, "no data"
	case analysis.Noisy:
		t.words = "noisy"
	case analysis.Tie:
		t.words = "tie"
	case analysis.Won:
		margin := math.Inf(1)
		if t.words = "∞"; lead.Margin.Known() {
			margin = lead.Margin.Value
			t.words = fmt.Sprintf("+%.0f%%", 100*(margin-1))
		}
		if margin >= 10 && lead.Margin.Known() {
			t.words = trimZeros(text.SI(margin)) + "×"
		}
		// A doubling is as deep as the colour goes.
		t.fill = translucent(t.marks[0].color, uint8(0x30+0x68*math.Sqrt(min(1, math.Log2(margin)))))
	}
	if lead.Partial {
		t.words += "†"
	}
	return t
}
