package plots

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/atomstress/atomstress/analysis"
)

const (
	maxPanels           = 6
	panelGap  vg.Length = 16
)

func scenariosIn(summaries []*analysis.Summary) (names []string) {
	for _, s := range summaries {
		for _, c := range s.Curves {
			if !slices.Contains(names, c.Scenario) {
				names = append(names, c.Scenario)
			}
		}
	}
	return names
}

func scenarioSheets(summaries []*analysis.Summary, q quantity, o Options) (sheets []sheet) {
	if q.latency && q.kind == "" {
		// Waits and whole operations must not share an axis.
		return append(scenarioSheets(summaries, q.only(analysis.Wait), o), scenarioSheets(summaries, q.only(analysis.OperationTime), o)...)
	}
	for _, scenario := range scenariosIn(summaries) {
		v := newView(summaries, scenario, cmp.Or(o.X, byWorkers), q, o)
		if v.x != byWorkers && len(v.stops) < 2 {
			continue
		}
		mapped := v
		// With one number of workers, a setting makes the better axis.
		if swept := sweptSettings(summaries, scenario); o.X == "" && !o.PerCPU && v.bars() && len(swept) > 0 {
			if mapped = newView(summaries, scenario, swept[0], q, o); len(mapped.stops) > 2 && allNumeric(mapped.stops) && !mapped.bars() {
				v = mapped
			}
		}
		if !slices.ContainsFunc(v.panels, func(p panel) bool { return len(v.values(p)) > 0 }) {
			continue
		}
		own := v.sheets()
		if q.metric == nil && v.x == byWorkers {
			own = append(own, v.placementSheets(o)...)
		}
		if q.metric == nil {
			own = append(own, mapped.mapSheets(o)...)
		}
		for i := range own {
			if own[i].scenario = scenario; o.X != "" && o.X != byWorkers {
				own[i].name += "-by-" + o.X
			}
		}
		sheets = append(sheets, own...)
	}
	return sheets
}

func (v *view) sheets() (sheets []sheet) {
	// A row holds the results, or else the placements, of one parameter set.
	abreast := len(distinct(v.panels, func(l layer) []string { return []string{l.Place} }))
	if v.several && !v.overlay {
		abreast = len(resultsIn(v.panels))
	}
	perSheet := maxPanels
	if abreast > 4 {
		abreast = 3
	}
	if abreast > 1 && len(v.panels) > maxPanels {
		perSheet -= maxPanels % abreast
	}
	bars := v.bars()
	for panels := range slices.Chunk(v.panels, perSheet) {
		columns := min(abreast, len(panels))
		if columns == 1 && bars {
			columns = []int{1, 1, 1, 2, 2, 2}[len(panels)-1]
		} else if columns == 1 {
			columns = []int{1, 2, 3, 2, 3, 3}[len(panels)-1]
		}
		sheets = append(sheets, v.sheet(panels, columns, bars))
	}
	return numbered(sheets)
}

func numbered(sheets []sheet) []sheet {
	for i := range sheets {
		if len(sheets) > 1 {
			sheets[i].title += fmt.Sprintf(" (%d of %d)", i+1, len(sheets))
		}
	}
	return sheets
}

// panelBody is the least height of a panel below its heading, and how to draw it.
type panelBody struct {
	height vg.Length
	draw   func(draw.Canvas)
}

func (v *view) sheet(panels []panel, columns int, bars bool) sheet {
	width := []vg.Length{720, 480, 420, 380}[columns-1]
	s := sheet{name: v.name, title: v.name + ": throughput", width: vg.Length(columns)*(width+panelGap) - panelGap}
	if v.q.metric != nil {
		s.name, s.title = v.name+"-"+v.q.metric.Name, v.name+": "+v.q.metric.Title
	}
	common, headings := settingsOf(panels)
	var bodies []panelBody
	indent := chartInset
	if bars {
		bodies, indent = v.barBodies(panels), 0
	} else {
		bodies, s.legend = v.curveBodies(panels, width), v.legend(panels)
	}
	for _, result := range resultsIn(panels) {
		s.subtitles = append(s.subtitles, machineLine(result, v.several))
	}
	s.subtitles = append(s.subtitles, common)
	s.footnote = v.footnote(panels)

	headingStyle := aligned(sansText(12.5, inkColor), draw.XLeft, draw.YTop)
	lines := make([][]string, len(panels))
	var headingHeight, bodyHeight vg.Length
	for i, p := range panels {
		if v.several && !v.overlay {
			lines[i] = wrapText(headingStyle, p.layers[0].result.Label, width-chartInset, 1)
		}
		lines[i] = append(lines[i], wrapText(headingStyle, headings[i], width-chartInset, 3)...)
		headingHeight, bodyHeight = max(headingHeight, 16*vg.Length(len(lines[i]))), max(bodyHeight, bodies[i].height)
	}
	rows := vg.Length((len(panels) + columns - 1) / columns)
	s.height = rows*(headingHeight+bodyHeight+panelGap) - panelGap
	s.body = func(c draw.Canvas) {
		pitch := vg.Point{X: (c.Size().X + panelGap) / vg.Length(columns), Y: (c.Size().Y + panelGap) / rows}
		for i, body := range bodies {
			left, top := c.Min.X+vg.Length(i%columns)*pitch.X, c.Max.Y-vg.Length(i/columns)*pitch.Y
			for n, line := range lines[i] {
				c.FillText(headingStyle, vg.Point{X: left + indent, Y: top - 16*vg.Length(n)}, line)
			}
			body.draw(draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{
				Min: vg.Point{X: left, Y: top - pitch.Y + panelGap}, Max: vg.Point{X: left + pitch.X - panelGap, Y: top - headingHeight}}})
		}
	}
	return s
}

func (v *view) legend(panels []panel) (keys []legendKey) {
	for _, variant := range variantsIn(panels) {
		keys = append(keys, legendKey{variant, v.pens[variant]})
	}
	if v.overlay && len(resultsIn(panels)) > 1 {
		type source struct {
			label string
			nth   int
		}
		for _, from := range distinct(panels, func(l layer) []source { return []source{{l.result.Label, l.nth}} }) {
			keys = append(keys, legendKey{from.label, pen{color: mutedColor}.forResult(from.nth)})
		}
	}
	return keys
}

// footnote says what the marks mean, and carries the doubts, since a figure
// travels without its table.
func (v *view) footnote(panels []panel) string {
	var runs []int
	changing := false
	doubts := distinct(panels, func(l layer) (doubts []string) {
		for _, p := range l.Points {
			for _, m := range p.Variants {
				if !slices.Contains(l.Variants, m.Variant) {
					continue
				}
				runs = append(runs, m.Throughput.Runs)
				for _, doubt := range m.Doubts {
					doubts = append(doubts, analysis.DoubtText(doubt))
				}
				changing = changing || m.Changing
			}
		}
		return doubts
	})
	most := slices.Max(append(runs, 0))
	count := fmt.Sprint(most)
	if fewest := slices.Min(append(runs, most)); fewest < most {
		count = fmt.Sprintf("%d to %s", fewest, count)
	}
	note := "Total operations over total time in " + count + " runs, with 95% intervals. Variants were interleaved within each run."
	switch {
	case v.q.latency:
		note = v.q.kind.Meaning() + " No intervals."
	case v.q.metric != nil:
		note = "Metrics have no intervals."
	case slices.ContainsFunc(resultsIn(panels), func(s *analysis.Summary) bool { return s.Header.Plan.Sequential }):
		note = "Total operations over total time in " + count + " repeats, with 95% intervals. Go benchmarks are not interleaved, so a drift of the machine can pass for a difference."
	case most == 1:
		note = "One run at each point, so no intervals."
	}
	if changing && v.q.metric == nil {
		note += " A question mark is a rate that was still changing, and gives no ratio."
	}
	if rates := resultsIn(panels)[0].RateNote(); rates != "" && v.q.metric == nil {
		note += " " + rates
	}
	if len(doubts) > 0 {
		note += " Doubts at some points: " + strings.Join(doubts, "; ") + "."
	}
	return note + " Drawn by atomstress."
}
