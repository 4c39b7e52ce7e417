package plots

import (
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
)

// curveBodies draws each panel as curves, above their ratios.
func (v *view) curveBodies(panels []panel, width vg.Length) (bodies []panelBody) {
	upperHeight, lowerHeight := min(max(0.38*width, 210), 270), vg.Length(160)
	uppers := make([]chart, len(panels))
	captionRows := 0
	for i, p := range panels {
		uppers[i] = v.upperChart(p, width-chartInset)
		_, rows := uppers[i].captions(width - chartInset)
		captionRows = max(captionRows, rows)
	}
	above := captionHeight(captionRows)
	for i, p := range panels {
		upper, lower := uppers[i], v.ratioChart(p, uppers[i])
		bodies = append(bodies, panelBody{above + upperHeight + lowerHeight, func(c draw.Canvas) {
			c = draw.Crop(c, 0, 0, 0, -above)
			split := c.Size().Y * lowerHeight / (upperHeight + lowerHeight)
			if len(lower.traces) > 0 {
				lower.draw(draw.Crop(c, 0, 0, 0, split-c.Size().Y-8))
				upper.x.label, upper.x.ticks = "", unlabelled(upper.x.ticks)
				c = draw.Crop(c, 0, 0, split, 0)
			}
			data := upper.draw(c)
			upper.drawCaptions(data)
			if len(upper.traces) == 0 {
				c.FillText(aligned(sansText(14, mutedColor), draw.XCenter, draw.YCenter), data.Center(), "unavailable")
			}
		}})
	}
	return bodies
}

func (v *view) upperChart(p panel, width vg.Length) (ch chart) {
	switch {
	case v.x != byWorkers:
		var places []float64
		ch.x, places = settingAxis(v.x, v.stops)
		ch.x.mark(places, nil, width, func(i int) string { return v.stops[i] })
	case v.perCPU:
		ch = v.workersChart(p, v.panelsLike(p), width)
	default:
		ch = v.workersChart(p, []panel{p}, width)
	}
	ch.traces, ch.y = v.values(p), valueAxis(v.q.title(p.layers[0].Unit), v.alike(p, v.values), v.q.format)
	return ch
}

// workersChart has p's landmarks, on a horizontal axis that spans the workers of some panels.
func (v *view) workersChart(p panel, spanned []panel, width vg.Length) (ch chart) {
	counts := distinct(spanned, v.positions)
	var preferred []float64
	slices.Sort(counts)
	ch.landmarks, ch.crowded = v.landmarks(p)
	if ch.crowded >= counts[len(counts)-1] {
		ch.crowded = 0
	}
	for _, l := range slices.Backward(ch.landmarks) {
		preferred = append(preferred, l.x)
	}
	label := "workers"
	if v.perCPU {
		label, preferred = "workers per CPU", append([]float64{1, 2, 0.5, 0.25}, preferred...)
	}
	ch.x = countAxis(label, counts, preferred, width)
	return ch
}

func (v *view) ratioChart(p panel, upper chart) chart {
	ch := upper
	ch.traces, ch.level = v.ratios(p), &pen{color: inkColor}
	label := "ratio to own reference"
	if references := distinct([]panel{p}, func(l layer) []string { return []string{l.reference} }); len(references) == 1 {
		label = "ratio to " + references[0]
		if own, shown := v.pens[references[0]]; shown {
			*ch.level = own
		}
	}
	ch.y = ratioAxis(label, v.alike(p, v.ratios))
	return ch
}

// panelsLike returns the panels that do the same work as p in other places or on
// other machines. They share their axes, so that the eye can compare them.
func (v *view) panelsLike(p panel) []panel {
	return slices.DeleteFunc(slices.Clone(v.panels), func(other panel) bool { return other.key.Params != p.key.Params })
}

func (v *view) alike(p panel, traces func(panel) []trace) (all []trace) {
	for _, other := range v.panelsLike(p) {
		all = append(all, traces(other)...)
	}
	return all
}

// positions places each of a layer's points on the horizontal axis.
func (v *view) positions(l layer) (xs []float64) {
	for _, key := range l.keys {
		if v.x == byWorkers {
			xs = append(xs, v.position(l, key.Workers))
		} else {
			xs = append(xs, v.places[v.stopOf(key)])
		}
	}
	return xs
}

func (v *view) position(l layer, workers int) float64 {
	if v.perCPU {
		return float64(workers) / float64(l.result.Header.Machine.CPUs)
	}
	return float64(workers)
}

func (v *view) values(p panel) []trace {
	return v.traces(p, func(_ analysis.Point, m *analysis.Measurement) analysis.Estimate { return v.q.of(m) })
}

func (v *view) ratios(p panel) []trace {
	if v.q.metric != nil {
		return nil
	}
	return v.traces(p, steadyRatio)
}

// steadyRatio is unknown where either rate was still changing.
func steadyRatio(p analysis.Point, m *analysis.Measurement) analysis.Estimate {
	if p.Changing(m.Variant) != nil {
		return analysis.Estimate{}
	}
	return m.Ratio
}

// traces returns one for each variant of each layer, less those with nothing known.
func (v *view) traces(p panel, of func(analysis.Point, *analysis.Measurement) analysis.Estimate) (traces []trace) {
	for _, l := range p.layers {
		xs := v.positions(l)
		for _, variant := range l.Variants {
			t := trace{name: variant, pen: v.pens[variant].forResult(l.nth)}
			for i, point := range l.Points {
				s := sample{x: xs[i]}
				if m := point.Variant(variant); m != nil {
					if s.Estimate = of(point, m); s.Known() && v.q.metric == nil && point.Changing(variant) == m {
						t.changing = append(t.changing, s)
					}
				}
				t.samples = append(t.samples, s)
			}
			if slices.ContainsFunc(t.samples, sample.Known) {
				traces = append(traces, t)
			}
		}
	}
	return traces
}

// landmarks names the boundaries of the machine, and says where workers come to
// outnumber CPUs. Of machines that differ it marks only the sizes.
func (v *view) landmarks(p panel) (marks []landmark, crowded float64) {
	boundaries := func(l layer) (marks []landmark) {
		for _, b := range l.result.Header.Plan.Boundaries {
			if b.Place == p.key.Place && b.Workers > 0 {
				marks = append(marks, landmark{v.position(l, b.Workers), b.Name})
			}
		}
		return marks
	}
	sizes := distinct([]panel{p}, func(l layer) []float64 { return []float64{v.position(l, l.result.Header.Machine.CPUs)} })
	if len(sizes) > 1 {
		return distinct([]panel{p}, func(l layer) []landmark {
			if cpus := l.result.Header.Machine.CPUs; cpus > 0 {
				return []landmark{{float64(cpus), "all " + text.Count(cpus, "CPU")}}
			}
			return nil
		}), 0
	}
	marks = boundaries(p.layers[0])
	if slices.ContainsFunc(p.layers, func(l layer) bool { return !slices.Equal(boundaries(l), marks) }) {
		marks = nil
	}
	return marks, sizes[0]
}
