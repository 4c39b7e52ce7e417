package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// WriteComparison draws old against new into dir, as [Save] does.
func WriteComparison(dir string, c *compare.Comparison, format string) (paths []string, err error) {
	figures, err := DrawComparison(c, format)
	if err != nil {
		return nil, err
	}
	return Save(dir, figures)
}

// DrawComparison returns a "png" or "svg" figure for each curve that the two
// results share: old and new throughput, above the changes that were judged.
func DrawComparison(c *compare.Comparison, format string) ([]Figure, error) {
	// Changes come worst first. A file's name must not depend on that.
	changes := slices.SortedFunc(slices.Values(c.Changes), func(a, b compare.Change) int {
		return cmp.Or(cmp.Compare(curveOf(a).String(), curveOf(b).String()), cmp.Compare(a.Workers, b.Workers), cmp.Compare(a.Variant, b.Variant))
	})
	var sheets []sheet
	for len(changes) > 0 {
		n := 1
		for n < len(changes) && curveOf(changes[n]) == curveOf(changes[0]) {
			n++
		}
		sheets, changes = append(sheets, comparisonSheet(c, changes[:n])), changes[n:]
	}
	return renderSheets(sheets, format)
}

func curveOf(c compare.Change) results.Key {
	key := c.Key()
	key.Workers = 0
	return key
}

var (
	slowerColor   = rgb(0xc00000)
	thresholdLine = pen{color: slowerColor, dashes: []vg.Length{4, 3}}
)

// comparisonSheet draws the changes of one curve, which ascend by workers.
func comparisonSheet(c *compare.Comparison, changes []compare.Change) sheet {
	const width, upperHeight, lowerHeight = 720, 240, 220
	curve := curveOf(changes[0])
	s := sheet{
		name: "compare-" + curve.Scenario, title: curve.Scenario + ": old against new", width: width, height: upperHeight + lowerHeight,
		subtitles: []string{
			"old: " + sideLine(c.Old),
			"new: " + sideLine(c.New),
			notableSettings(curve),
			c.Explanation,
		},
		footnote: "Above: raw throughput. Below: the change that was judged, with its 95% interval; the change of the reference workload is taken out, unless the comparison " +
			"was absolute or of two interleaved builds. Red rings mark regressions, and grey ones unsure points. Drawn by atomstress.",
	}
	var variants []string
	var counts []float64
	for _, change := range changes {
		if !slices.Contains(variants, change.Variant) {
			variants = append(variants, change.Variant)
		}
		counts = append(counts, float64(change.Workers))
	}
	counts = slices.Compact(counts)

	lower := chart{x: countAxis("workers", counts, nil, width-chartInset), level: &pen{color: inkColor}}
	if cpus := float64(c.New.Machine.CPUs); cpus < counts[len(counts)-1] {
		lower.crowded = cpus
	}
	position := func(change compare.Change) float64 { return float64(change.Workers) }
	if len(counts) == 1 {
		// With no curve to draw, the variants stand side by side.
		position = func(change compare.Change) float64 { return float64(slices.Index(variants, change.Variant)) }
		lower.crowded, lower.x = 0, axis{label: text.Count(changes[0].Workers, "worker"), min: -0.5, max: float64(len(variants)) - 0.5}
		for _, change := range changes {
			name := fitText(keyStyle(), change.Variant, (width-chartInset)/vg.Length(len(variants)))
			lower.x.ticks = append(lower.x.ticks, plot.Tick{Value: position(change), Label: name})
		}
	}
	upper, pens := lower, variantPens(variants)
	upper.level, upper.x.label, upper.x.ticks = nil, "", unlabelled(lower.x.ticks)
	for _, variant := range variants {
		old, new, judged := trace{pen: pens[variant].forResult(1)}, trace{pen: pens[variant]}, trace{pen: pens[variant]}
		for _, change := range changes {
			if x := position(change); change.Variant == variant {
				was, is := change.OldRate, change.NewRate
				if change.Tail != nil {
					was, is = change.Tail.Old, change.Tail.New
				}
				old.samples, new.samples = append(old.samples, bareSample(x, was)), append(new.samples, bareSample(x, is))
				judged.samples = append(judged.samples, sample{x, ratioOf(change)})
			}
		}
		upper.traces, lower.traces = append(upper.traces, old, new), append(lower.traces, judged)
		s.legend = append(s.legend, legendKey{variant, pens[variant]})
	}
	s.legend = append(s.legend, legendKey{"old", pen{color: mutedColor}.forResult(1)}, legendKey{"new", pen{color: mutedColor}},
		legendKey{"threshold, " + trimZeros(text.Percent(-c.Threshold)), thresholdLine})
	upper.y = valueAxis(unitOf(c.New.Plan, curve.Scenario)+" per second", upper.traces, text.SI)
	ratioLabel := "new over old"
	if changes[0].Tail != nil {
		upper.y, ratioLabel = timeAxis(upper.traces, 0), "old time over new"
		s.footnote = "Above: the p99 response time, or the percentile that got worse; an unsustainable load has none. Below: the change that was judged, with its 95% interval; where neither side sustained the load, it is that of the rate served. " +
			"Red rings mark regressions, and grey ones unsure points. Drawn by atomstress."
	}
	threshold := trace{samples: []sample{{Estimate: analysis.Estimate{Value: 1 - c.Threshold, Runs: 1}}}}
	lower.y = ratioAxis(ratioLabel, append(slices.Clone(lower.traces), threshold))

	s.body = func(canvas draw.Canvas) {
		upper.drawCaptions(upper.draw(draw.Crop(canvas, 0, 0, lowerHeight, -captionHeight(1))))
		data := lower.draw(draw.Crop(canvas, 0, 0, 0, -upperHeight-6))
		y := data.Y(lower.y.fraction(1 - c.Threshold))
		data.StrokeLine2(draw.LineStyle{Color: slowerColor, Width: 1, Dashes: thresholdLine.dashes}, data.Min.X, y, data.Max.X, y)
		for _, change := range changes {
			ringChange(data, lower.at(data, position(change), 1+change.Value), change.Status)
		}
	}
	return s
}

// bareSample has no interval, and is unknown for a NaN.
func bareSample(x, value float64) sample {
	if math.IsNaN(value) {
		return sample{x: x}
	}
	return sample{x, analysis.Estimate{Value: value, Runs: 1}}
}

// sideLine tells the two sides apart even if they differ only in their build.
func sideLine(h results.Header) string {
	line := machineLine(&analysis.Summary{Header: h, Label: h.Label, Complete: true}, false)
	if h.Tool.Binary != "" {
		line += fmt.Sprintf(" · binary %.12s", h.Tool.Binary)
	}
	return line
}

func ratioOf(c compare.Change) analysis.Estimate {
	// A total loss has no place on a log scale.
	const least = 1e-9
	e := analysis.Estimate{Value: max(1+c.Value, least), Runs: 1}
	if c.Bounded() {
		e.Low, e.High, e.Runs = max(1+c.Low, least), max(1+c.High, least), c.NewRuns
	}
	return e
}

func unitOf(plan results.Plan, scenario string) string {
	for _, e := range plan.Experiments {
		if e.Scenario == scenario && e.Unit != "" {
			return e.Unit
		}
	}
	return "operations"
}

func ringChange(c draw.Canvas, at vg.Point, status compare.Status) {
	// Weight tells the two apart where colour does not.
	style, marked := map[compare.Status]draw.LineStyle{
		compare.Slower: {Color: slowerColor, Width: 2.4},
		compare.Unsure: {Color: mutedColor, Width: 0.8},
	}[status]
	if !marked {
		return
	}
	const radius = 8.5
	var ring vg.Path
	ring.Move(at.Add(vg.Point{X: radius}))
	ring.Arc(at, radius, 0, 2*math.Pi)
	ring.Close()
	c.SetLineStyle(style)
	c.Stroke(ring)
}
