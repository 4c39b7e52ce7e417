package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/preset"
	"github.com/atomstress/atomstress/internal/text"
)

// gainSheets draws, for each preset with a question, the gain that its results
// show beside the published one. It returns no sheet where there is no gain to show.
func gainSheets(summaries []*analysis.Summary, o Options) (sheets []sheet) {
	for _, p := range preset.All() {
		if p.Question == nil {
			continue
		}
		q := p.Question
		s := sheet{
			name: p.Name + "-gain", title: fmt.Sprintf("%s: gain in %s throughput over %s", q.Title, q.Scenario, q.Reference), width: 720, height: 360,
			footnote: "Measured: atomstress's " + q.Scenario + " model, with 95% intervals; rates that were still changing leave gaps.",
		}
		var traces []trace
		for nth, summary := range summaries {
			if !slices.ContainsFunc(preset.Of(summary.Header.Plan), func(own preset.Preset) bool { return own.Name == p.Name }) {
				continue
			}
			measured := gainTraces(q, summary, nth, o)
			if len(measured) > 0 {
				s.subtitles = append(s.subtitles, machineLine(summary, len(summaries) > 1))
			}
			for _, t := range measured {
				if len(summaries) > 1 {
					t.name += " · " + summary.Label
				}
				traces = append(traces, t)
			}
		}
		if len(traces) == 0 {
			continue
		}
		if claim := q.Published; claim != nil {
			s.footnote += fmt.Sprintf(" Published, without intervals: %s, on %s, by %s.", claim.Claim, claim.Machine, claim.Source)
			if len(claim.Curve) > 0 {
				traces = append(traces, publishedTrace(claim))
			}
		}
		ch := gainChart(q, traces)
		for _, t := range ch.traces {
			s.legend = append(s.legend, legendKey{t.name, t.pen})
		}
		s.body = func(c draw.Canvas) { ch.drawCaptions(ch.draw(draw.Crop(c, 0, 0, 0, -captionHeight(1)))) }
		sheets = append(sheets, s)
	}
	return sheets
}

func publishedTrace(claim *preset.Published) trace {
	t := trace{name: claim.Label, pen: pen{color: inkColor, marker: palette[0].marker}.forResult(1)}
	for _, p := range claim.Curve {
		t.samples = append(t.samples, sample{float64(p.Workers) / float64(claim.CPUs), analysis.Estimate{Value: p.After / p.Before, Runs: 1}})
	}
	return t
}

func gainTraces(q *preset.Question, s *analysis.Summary, nth int, o Options) (traces []trace) {
	cpus := s.Header.Machine.CPUs
	curves := slices.DeleteFunc(slices.Clone(s.Curves), func(c analysis.Curve) bool {
		return cpus == 0 || c.Scenario != q.Scenario || len(c.Variants) == 0 || c.Variants[0] != q.Reference
	})
	var asked []panel
	for _, c := range curves {
		if q.ControlAt(c.Key) < 0 {
			asked = append(asked, panel{key: c.Key})
		}
	}
	add := func(c analysis.Curve, variant, name string, control bool) {
		t := trace{name: name}
		for _, p := range c.Points {
			s := sample{x: float64(p.Workers) / float64(cpus)}
			if m := p.Variant(variant); m != nil {
				s.Estimate = steadyRatio(p, m)
			}
			t.samples = append(t.samples, s)
		}
		// A variant keeps its usual pen, unless it has several curves.
		if t.pen = variantPens([]string{variant})[variant]; control {
			t.pen.color = ruleColor
		} else if len(asked) > 1 || slices.ContainsFunc(traces, func(other trace) bool { return other.pen.color == t.pen.color }) {
			t.pen = palette[1+len(traces)%(len(palette)-1)]
		}
		if t.pen = t.pen.forResult(nth); slices.ContainsFunc(t.samples, sample.Known) && o.shows(variant) {
			traces = append(traces, t)
		}
	}
	for _, c := range curves {
		if at := q.ControlAt(c.Key); at >= 0 {
			add(c, q.Proposal.Variant, fmt.Sprintf("%s, %s (control)", q.Proposal.Variant, q.Controls[at].Name), true)
			continue
		}
		_, settings := settingsOf(asked)
		setting := settings[slices.IndexFunc(asked, func(p panel) bool { return p.key == c.Key })]
		for _, contender := range append([]preset.Contender{q.Proposal}, q.Others...) {
			add(c, contender.Variant, strings.TrimSpace(fmt.Sprintf("%s (%s) %s", contender.Variant, contender.Name, setting)), false)
		}
	}
	return traces
}

func gainChart(q *preset.Question, traces []trace) chart {
	last := 0.0
	for _, t := range traces {
		last = max(last, t.samples[len(t.samples)-1].x)
	}
	ch := chart{traces: traces, crowded: 1, level: &pen{color: inkColor}, x: axis{label: cmp.Or(q.Worker, "worker") + "s per hardware thread", min: -0.02 * last, max: 1.03 * last}}
	if last <= 1 {
		ch.crowded = 0
	}
	for _, v := range roundSteps(0, ch.x.max, 9) {
		ch.x.ticks = append(ch.x.ticks, plot.Tick{Value: v, Label: trimZeros(text.Number(v))})
	}
	low, high, lowBound, highBound := extent(traces)
	ch.y = padded(min(max(lowBound, low-0.15), 0.98), min(highBound, high+0.15), 0.05, false)
	ch.y.label = "gain over " + q.Reference
	for _, gain := range roundSteps(ch.y.min-1, ch.y.max-1, 8) {
		label := trimZeros(text.Percent(gain))
		if math.Abs(gain) < 1e-9 {
			label = "0"
		}
		ch.y.ticks = append(ch.y.ticks, plot.Tick{Value: 1 + gain, Label: label})
	}
	return ch
}
