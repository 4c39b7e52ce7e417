package plots

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/atomstress/atomstress/analysis"
)

// chartInset is the room left of the data for the vertical axis. It is fixed, so
// that charts above one another line up.
const chartInset vg.Length = 64

// trace is one curve. An unknown sample leaves a gap in it.
type trace struct {
	name    string
	pen     pen
	samples []sample
	// changing holds the samples that get a question mark.
	changing []sample
}

type sample struct {
	x float64
	analysis.Estimate
}

// landmark is a named place on the horizontal axis.
type landmark struct {
	x    float64
	name string
}

// chart is traces on a pair of axes.
type chart struct {
	x, y      axis
	traces    []trace
	landmarks []landmark
	// crowded, if not zero, is where workers start to outnumber CPUs.
	crowded float64
	// level, if set, draws a line across at y = 1.
	level *pen
}

// draw fills c, and returns the part of it that holds the data.
func (ch chart) draw(c draw.Canvas) draw.Canvas {
	// Package plot would shrink the data to suit the ticks' text, and misjudges
	// that on a logarithmic axis. So the axes are drawn here.
	foot := vg.Length(6)
	if ch.x.label != "" {
		foot = 38
	}
	data := draw.Crop(c, chartInset, 0, foot, 0)
	ch.drawBackdrop(data)
	ch.drawAxes(c, data)
	for _, t := range ch.traces {
		ch.drawIntervals(data, t)
	}
	for _, t := range ch.traces {
		ch.drawTrace(data, t)
	}
	return data
}

func (ch chart) drawAxes(c, data draw.Canvas) {
	rule, tickStyle := draw.LineStyle{Color: mutedColor, Width: 0.6}, sansText(10.5, inkColor)
	data.StrokeLines(rule, []vg.Point{{X: data.Min.X, Y: data.Max.Y}, data.Min, {X: data.Max.X, Y: data.Min.Y}})
	for _, tick := range ch.x.ticks {
		at := ch.at(data, tick.Value, ch.y.min)
		data.StrokeLine2(rule, at.X, at.Y, at.X, at.Y-4)
		data.FillText(aligned(tickStyle, draw.XCenter, draw.YTop), at.Sub(vg.Point{Y: 5}), tick.Label)
	}
	for _, tick := range ch.y.ticks {
		at := ch.at(data, ch.x.min, tick.Value)
		data.StrokeLine2(rule, at.X, at.Y, at.X-4, at.Y)
		data.FillText(aligned(tickStyle, draw.XRight, draw.YCenter), at.Sub(vg.Point{X: 7}), tick.Label)
	}
	across := aligned(sansText(11.5, inkColor), draw.XCenter, draw.YBottom)
	c.FillText(across, vg.Point{X: data.Center().X, Y: c.Min.Y}, fitText(across, ch.x.label, data.Size().X))
	up := aligned(across, draw.XCenter, draw.YTop)
	// A long name of a variant is worth smaller type.
	for up.Font.Size > 8.5 && textWidth(up, ch.y.label) > c.Size().Y {
		up.Font.Size -= 0.5
	}
	label := fitText(up, ch.y.label, c.Size().Y)
	up.Rotation = math.Pi / 2
	c.FillText(up, vg.Point{X: c.Min.X, Y: data.Center().Y}, label)
}

func unlabelled(ticks []plot.Tick) (bare []plot.Tick) {
	for _, tick := range ticks {
		bare = append(bare, plot.Tick{Value: tick.Value})
	}
	return bare
}

func (ch chart) at(c draw.Canvas, x, y float64) vg.Point {
	return vg.Point{X: c.X(ch.x.fraction(x)), Y: c.Y(ch.y.fraction(y))}
}

func (ch chart) shows(x float64) bool { return ch.x.min <= x && x <= ch.x.max }

func (ch chart) drawBackdrop(c draw.Canvas) {
	if ch.crowded > 0 {
		c.SetColor(shadeColor)
		c.Fill(vg.Rectangle{Min: ch.at(c, ch.crowded, ch.y.min), Max: c.Max}.Path())
	}
	for _, tick := range ch.y.ticks {
		y := c.Y(ch.y.fraction(tick.Value))
		c.StrokeLine2(draw.LineStyle{Color: gridColor, Width: 0.6}, c.Min.X, y, c.Max.X, y)
	}
	for _, l := range ch.landmarks {
		if x := c.X(ch.x.fraction(l.x)); ch.shows(l.x) {
			c.StrokeLine2(draw.LineStyle{Color: ruleColor, Width: 0.6, Dashes: []vg.Length{2, 2}}, x, c.Min.Y, x, c.Max.Y)
		}
	}
	if ch.level != nil {
		y := c.Y(ch.y.fraction(1))
		c.StrokeLine2(draw.LineStyle{Color: ch.level.color, Width: 1}, c.Min.X, y, c.Max.X, y)
	}
}

// stretches splits samples at those that fail a test, and drops them.
func stretches(samples []sample, keep func(sample) bool) (parts [][]sample) {
	start := 0
	for i := 0; i <= len(samples); i++ {
		if i == len(samples) || !keep(samples[i]) {
			if i > start {
				parts = append(parts, samples[start:i])
			}
			start = i + 1
		}
	}
	return parts
}

func (ch chart) drawIntervals(c draw.Canvas, t trace) {
	for _, part := range stretches(t.samples, sample.HasInterval) {
		var band []vg.Point
		for _, s := range part {
			band = append(band, ch.at(c, s.x, s.High))
		}
		for _, s := range slices.Backward(part) {
			band = append(band, ch.at(c, s.x, s.Low))
		}
		if len(part) == 1 {
			c.StrokeLines(draw.LineStyle{Color: translucent(t.pen.color, 0x50), Width: 6}, band)
		} else {
			c.FillPolygon(translucent(t.pen.color, 0x24), band)
		}
	}
}

func (ch chart) drawTrace(c draw.Canvas, t trace) {
	for _, part := range stretches(t.samples, sample.Known) {
		var line []vg.Point
		for _, s := range part {
			line = append(line, ch.at(c, s.x, s.Value))
		}
		if len(line) > 1 {
			c.StrokeLines(t.pen.line(), line)
		}
		// Markers that would touch hide the line and say nothing more.
		stride := 1 + len(line)*9/max(int(c.Size().X), 9)
		for i := 0; i < len(line); i += stride {
			t.pen.mark(c, line[i])
		}
	}
	for _, s := range t.changing {
		c.FillText(aligned(sansText(13, t.pen.color), draw.XLeft, draw.YBottom), ch.at(c, s.x, s.Value).Add(vg.Point{X: 3, Y: 1}), "?")
	}
}

const landmarkLeading vg.Length = 11

// captionHeight is the room that so many rows of captions need.
func captionHeight(rows int) vg.Length { return 6 + landmarkLeading*vg.Length(rows) }

func landmarkStyle() draw.TextStyle {
	return aligned(sansText(9, mutedColor), draw.XLeft, draw.YBottom)
}

// caption is a landmark's name, placed in a row above a chart.
type caption struct {
	name        string
	left, right vg.Length
	// stem is where the landmark's line is, or negative for none.
	stem vg.Length
	row  int
}

// captions stacks the names of the landmarks so that none overlap, above data of
// the given width.
func (ch chart) captions(width vg.Length) (placed []caption, rows int) {
	place := func(name string, middle, stem vg.Length) {
		name = fitText(landmarkStyle(), name, width/2)
		size := landmarkStyle().Width(name)
		next := caption{name: name, left: min(max(middle-size/2, 0), width-size), stem: stem}
		next.right = next.left + size
		for slices.ContainsFunc(placed, func(p caption) bool { return p.row == next.row && p.left < next.right+5 && next.left < p.right+5 }) {
			next.row++
		}
		if next.row < 4 {
			placed, rows = append(placed, next), max(rows, next.row+1)
		}
	}
	for _, l := range ch.landmarks {
		if x := width * vg.Length(ch.x.fraction(l.x)); ch.shows(l.x) {
			place(l.name, x, x)
		}
	}
	if ch.crowded > 0 {
		place("workers > CPUs", width*vg.Length(ch.x.fraction(ch.crowded)+1)/2, -1)
	}
	return placed, rows
}

// drawCaptions writes above the data canvas c.
func (ch chart) drawCaptions(c draw.Canvas) {
	placed, _ := ch.captions(c.Size().X)
	for _, p := range placed {
		y := c.Max.Y + 2 + landmarkLeading*vg.Length(p.row)
		c.FillText(landmarkStyle(), vg.Point{X: c.Min.X + p.left, Y: y}, p.name)
		crosses := slices.ContainsFunc(placed, func(q caption) bool { return q.row < p.row && q.left <= p.stem && p.stem <= q.right })
		if p.stem >= 0 && p.row > 0 && !crosses {
			c.StrokeLine2(draw.LineStyle{Color: ruleColor, Width: 0.6, Dashes: []vg.Length{2, 2}}, c.Min.X+p.stem, c.Max.Y, c.Min.X+p.stem, y)
		}
	}
}
