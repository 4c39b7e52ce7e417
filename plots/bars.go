package plots

import (
	"fmt"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
)

const (
	barPitch vg.Length = 30
	// barFigures is the room after the longest bar for its value and ratio.
	barFigures vg.Length = 165
)

// bar is one variant where there is only one number of workers, and so no curve.
type bar struct {
	name, ratio string
	pen         pen
	value       analysis.Estimate
}

func (v *view) barBodies(panels []panel) (bodies []panelBody) {
	// Bars share a scale and start at zero, so that their lengths compare.
	var all []trace
	for _, p := range panels {
		all = append(all, v.values(p)...)
	}
	_, high, _, highBound := extent(all)
	top := min(highBound, 1.4*high)
	for _, p := range panels {
		var bars []bar
		for _, l := range p.layers {
			for _, m := range l.Points[0].Variants {
				if !slices.Contains(l.Variants, m.Variant) {
					continue
				}
				b := bar{name: m.Variant, pen: v.pens[m.Variant].forResult(l.nth), value: v.q.of(&m)}
				if v.overlay && v.several {
					b.name += " · " + l.result.Label
				}
				if v.q.metric == nil {
					b.ratio = barRatio(l, m)
				}
				bars = append(bars, b)
			}
		}
		caption := v.q.title(p.layers[0].Unit) + " with " + text.Count(p.layers[0].Points[0].Workers, "worker")
		bodies = append(bodies, panelBody{barPitch*vg.Length(len(bars)) + 30, func(c draw.Canvas) { v.drawBars(c, bars, top, caption) }})
	}
	return bodies
}

func barRatio(l layer, m analysis.Measurement) string {
	switch r := m.Ratio; {
	case m.Changing:
		return "still changing"
	case l.Points[0].Changing(m.Variant) != nil:
		return ""
	case r.HasInterval():
		return fmt.Sprintf("%s× (%s to %s)", text.Ratio(r.Value), text.Ratio(r.Low), text.Ratio(r.High))
	case r.Known():
		return text.Ratio(r.Value) + "×"
	case m.Variant == l.reference && len(l.Variants) > 1:
		return "reference"
	}
	return ""
}

func (v *view) drawBars(c draw.Canvas, bars []bar, top float64, caption string) {
	nameStyle := aligned(sansText(11.5, inkColor), draw.XRight, draw.YCenter)
	valueStyle := aligned(sansText(11.5, inkColor), draw.XLeft, draw.YCenter)
	noteStyle := aligned(sansText(9.5, mutedColor), draw.XLeft, draw.YCenter)
	nameWidth := vg.Length(60)
	for _, b := range bars {
		nameWidth = min(max(nameWidth, textWidth(nameStyle, text.Plain(b.name))), 0.38*c.Size().X)
	}
	left := c.Min.X + nameWidth + 8
	room := c.Max.X - left - barFigures
	x := func(value float64) vg.Length {
		if !(top > 0) {
			return left
		}
		return left + room*vg.Length(min(value/top, 1))
	}
	y := c.Max.Y - 6 - barPitch/2
	for _, b := range bars {
		c.FillText(nameStyle, vg.Point{X: left - 8, Y: y}, fitText(nameStyle, b.name, nameWidth))
		end, figure := left, "unavailable"
		if b.value.Known() {
			end, figure = x(b.value.Value), v.q.format(b.value.Value)
			c.SetColor(translucent(b.pen.color, 0xc0))
			if b.pen.hollow {
				c.SetColor(translucent(b.pen.color, 0x60))
			}
			c.Fill(vg.Rectangle{Min: vg.Point{X: left, Y: y - 10}, Max: vg.Point{X: end, Y: y + 10}}.Path())
		}
		if b.value.HasInterval() {
			low, whisker := x(b.value.Low), draw.LineStyle{Color: inkColor, Width: 1}
			end = x(b.value.High)
			c.StrokeLine2(whisker, low, y, end, y)
			c.StrokeLine2(whisker, low, y-4, low, y+4)
			c.StrokeLine2(whisker, end, y-4, end, y+4)
		}
		c.FillText(valueStyle, vg.Point{X: end + 6, Y: y}, figure)
		c.FillText(noteStyle, vg.Point{X: end + 12 + valueStyle.Width(figure), Y: y}, b.ratio)
		y -= barPitch
	}
	c.StrokeLine2(draw.LineStyle{Color: mutedColor, Width: 0.6}, left, c.Max.Y-6, left, y+barPitch/2)
	c.FillText(noteStyle, vg.Point{X: left, Y: y + 4}, fitText(noteStyle, caption, c.Max.X-left))
}
