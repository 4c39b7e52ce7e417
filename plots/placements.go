package plots

import (
	"slices"

	"gonum.org/v1/plot/vg/draw"

	"github.com/atomstress/atomstress/analysis"
)

// placementSheets draws, for each piece of work that was measured in several
// placements, the rate of each over that of the first.
func (v *view) placementSheets(o Options) (sheets []sheet) {
	for _, result := range resultsIn(v.panels) {
		for _, curves := range result.Placements() {
			if len(curves) > 1 && curves[0].Scenario == v.name && len(curves[0].Points) > 1 {
				sheets = append(sheets, v.placementSheet(result, curves, o)...)
			}
		}
	}
	return sheets
}

// placementSheet returns no sheet where there is no ratio to show.
func (v *view) placementSheet(result *analysis.Summary, curves []analysis.Curve, o Options) []sheet {
	panels := make([]panel, len(curves))
	for i, c := range curves {
		panels[i].key = c.Key
	}
	common, names := settingsOf(panels)
	s := sheet{
		name: v.name + "-placements", title: v.name + ": each placement against " + names[0], width: 720, height: 330,
		subtitles: []string{machineLine(result, v.several), common},
		footnote: "Below 1 is slower. Placements are measured apart, so the 95% intervals hold the errors of both. " +
			"A rate that was still changing leaves a gap. Drawn by atomstress.",
	}
	first := panel{key: curves[0].Key, layers: []layer{{Curve: curves[0], result: result}}}
	for _, p := range curves[0].Points {
		key := curves[0].Key
		key.Workers = p.Workers
		first.layers[0].keys = append(first.layers[0].keys, key)
	}
	ch := v.workersChart(first, []panel{first}, s.width-chartInset)
	for nth, c := range curves[1:] {
		for _, variant := range c.Variants {
			t := trace{pen: v.pens[variant].forResult(nth)}
			for _, base := range curves[0].Points {
				ratio := sample{x: v.position(first.layers[0], base.Workers)}
				if at := slices.IndexFunc(c.Points, func(p analysis.Point) bool { return p.Workers == base.Workers }); at >= 0 {
					if m, under := c.Points[at].Variant(variant), base.Variant(variant); m != nil && under != nil {
						ratio.Estimate = m.Over(under)
					}
				}
				t.samples = append(t.samples, ratio)
			}
			if o.shows(variant) && slices.ContainsFunc(t.samples, sample.Known) {
				ch.traces, s.legend = append(ch.traces, t), append(s.legend, legendKey{variant + " " + names[nth+1], t.pen})
			}
		}
	}
	if len(ch.traces) == 0 {
		return nil
	}
	ch.y, ch.level = ratioAxis("ratio to "+names[0], ch.traces), &pen{color: inkColor}
	_, rows := ch.captions(s.width - chartInset)
	s.body = func(c draw.Canvas) { ch.drawCaptions(ch.draw(draw.Crop(c, 0, 0, 0, -captionHeight(rows)))) }
	return []sheet{s}
}
