package plots

import (
	"cmp"
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/atomstress/atomstress/internal/text"
)

// HeatMap is a grid of cells, each coloured by its value.
type HeatMap struct {
	Title     string
	Subtitles []string
	Footnote  string
	// Rows and Columns hold the labels, of which only as many are drawn as fit.
	Rows, Columns []string
	// Across names the horizontal axis.
	Across string
	// Cell gives a cell's value, or NaN for none, and the words to write on it if they fit.
	Cell func(row, column int) (value float64, words string)
	// Low and High are the ends of the scale, to which values are held. Unit heads it.
	Low, High float64
	Unit      string
	// Groups are outlined along the diagonal.
	Groups []Group

	// tile, if set, replaces Cell and the scale.
	tile func(row, column int) tile
}

// Group is the square of cells from From up to To. Its name, if any, stands above the map.
type Group struct {
	From, To int
	Name     string
}

// PNG draws h.
func (h HeatMap) PNG() ([]byte, error) {
	figure, err := h.sheet().render("png")
	return figure.Data, err
}

// tile is how one cell is drawn.
type tile struct {
	fill, ink color.Color
	marks     []pen
	words     string
}

// shading returns the tile of each value. Lightness rises steadily from purple to
// yellow, so that no hue has to be told apart.
func (h HeatMap) shading() func(value float64) tile {
	scale, _ := moreland.NewLuminance([]color.Color{rgb(0x440154), rgb(0x3b528b), rgb(0x21918c), rgb(0x5ec962), rgb(0xfae63c)}) // It fails only if lightness does not rise.
	scale.SetMax(1)
	colors := scale.Palette(256).Colors()
	return func(value float64) tile {
		share := min(max((value-h.Low)/(h.High-h.Low), 0), 1)
		switch {
		case math.IsNaN(share):
			return tile{fill: gridColor}
		case share < 0.55:
			return tile{fill: colors[int(255*share)], ink: color.White}
		}
		return tile{fill: colors[int(255*share)]}
	}
}

const (
	tileWidth, tileHeight vg.Length = 42, 40
	mapFoot, scaleWidth   vg.Length = 40, 80
)

func (h HeatMap) sheet() sheet {
	rowStyle, columnStyle := aligned(sansText(11, inkColor), draw.XRight, draw.YCenter), aligned(sansText(10.5, inkColor), draw.XCenter, draw.YTop)
	rowLabels, left := fitAll(rowStyle, h.Rows, 280)
	columnLabels, columnWidth := fitAll(columnStyle, h.Columns, 120)
	rows, columns := vg.Length(len(h.Rows)), vg.Length(len(h.Columns))
	var right, top vg.Length
	shade := h.shading()
	scaled := h.tile == nil
	if scaled {
		right, top = scaleWidth, 20
		h.tile = func(row, column int) tile {
			value, words := h.Cell(row, column)
			t := shade(value)
			t.words = words
			return t
		}
	}
	size := vg.Point{X: min(columns*max(tileWidth, columnWidth), 1400), Y: min(rows*tileHeight, 960)}
	if rows == columns && rows*tileHeight > 720 {
		size = vg.Point{X: 720, Y: 720}
	}
	s := sheet{title: h.Title, subtitles: h.Subtitles, footnote: h.Footnote, width: max(720, left+size.X+right), height: top + size.Y + mapFoot}
	s.body = func(c draw.Canvas) {
		c = draw.Crop(c, left, -right, mapFoot, -top)
		pitch := vg.Point{X: c.Size().X / columns, Y: c.Size().Y / rows}
		corner := func(row, column int) vg.Point {
			return vg.Point{X: c.Min.X + pitch.X*vg.Length(column), Y: c.Max.Y - pitch.Y*vg.Length(row)}
		}
		h.drawTiles(c, corner, pitch)
		h.drawGroups(c, corner)
		for i := 0; i < len(rowLabels); i += stride(14, pitch.Y) {
			c.FillText(rowStyle, corner(i, 0).Sub(vg.Point{X: 6, Y: pitch.Y / 2}), rowLabels[i])
		}
		for i := 0; i < len(columnLabels); i += stride(columnWidth, pitch.X) {
			c.FillText(columnStyle, corner(len(h.Rows), i).Add(vg.Point{X: pitch.X / 2, Y: -5}), columnLabels[i])
		}
		c.FillText(aligned(sansText(11.5, inkColor), draw.XCenter, draw.YBottom), vg.Point{X: c.Center().X, Y: c.Min.Y - mapFoot + 2}, text.Plain(h.Across))
		if scaled {
			h.drawScale(draw.Crop(c, c.Size().X+14, 28, 0, 0), shade)
		}
	}
	return s
}

// fitAll cuts labels to a width, and returns the room that the widest needs.
func fitAll(style draw.TextStyle, labels []string, most vg.Length) (fitted []string, room vg.Length) {
	for _, label := range labels {
		label = fitText(style, label, most)
		fitted, room = append(fitted, label), max(room, textWidth(style, label)+8)
	}
	return fitted, room
}

// stride is the least power of two of cells that gives a label its room.
func stride(room, pitch vg.Length) int {
	return 1 << int(max(0, math.Ceil(math.Log2(float64(room/pitch))-1e-6)))
}

func (h HeatMap) drawTiles(c draw.Canvas, corner func(row, column int) vg.Point, pitch vg.Point) {
	if pitch.Y > 12 {
		for row := range h.Rows {
			for column := range h.Columns {
				h.tile(row, column).draw(c, vg.Rectangle{Min: corner(row+1, column), Max: corner(row, column+1)})
			}
		}
		return
	}
	// Hundreds of antialiased rectangles to a side are slow to draw, and leave seams.
	pixels := c.Size().Scale(sheetDPI / vg.Inch)
	picture := image.NewRGBA(image.Rect(0, 0, int(pixels.X), int(pixels.Y)))
	width, height := picture.Rect.Dx(), picture.Rect.Dy()
	for y := range height {
		row := y * len(h.Rows) / height
		if y > 0 && row == (y-1)*len(h.Rows)/height {
			copy(picture.Pix[y*picture.Stride:], picture.Pix[(y-1)*picture.Stride:y*picture.Stride])
			continue
		}
		for x := range width {
			picture.Set(x, y, cmp.Or[color.Color](h.tile(row, x*len(h.Columns)/width).fill, color.White))
		}
	}
	c.DrawImage(c.Rectangle, picture)
}

// draw leaves out the words and the marks for which the tile is too narrow.
func (t tile) draw(c draw.Canvas, r vg.Rectangle) {
	if t.fill == nil {
		return
	}
	size, middle := r.Size(), r.Min.Add(r.Size().Scale(0.5))
	gap := vg.Point{X: min(0.75, size.X/30), Y: min(0.75, size.Y/30)}
	c.SetColor(t.fill)
	c.Fill(vg.Rectangle{Min: r.Min.Add(gap), Max: r.Max.Sub(gap)}.Path())
	if n := vg.Length(len(t.marks)); n > 0 && (size.X-4)/n > 6 {
		// A mark has the colour of its tile, and shows only on white.
		pitch := min(11, (size.X-4)/n)
		c.SetColor(color.White)
		c.Fill(vg.Rectangle{Min: middle.Add(vg.Point{X: -n*pitch/2 - 1, Y: 2}), Max: middle.Add(vg.Point{X: n*pitch/2 + 1, Y: 14})}.Path())
		for i, p := range t.marks {
			p.mark(c, middle.Add(vg.Point{X: pitch * (vg.Length(i) - (n-1)/2), Y: 8}))
		}
		middle.Y -= 7
	}
	if style := aligned(sansText(11, cmp.Or[color.Color](t.ink, inkColor)), draw.XCenter, draw.YCenter); style.Width(t.words) < size.X-2 {
		c.FillText(style, middle, t.words)
	}
}

// drawGroups outlines in white edged with black, to show on either end of the scale.
func (h HeatMap) drawGroups(c draw.Canvas, corner func(row, column int) vg.Point) {
	style := aligned(sansText(10, inkColor), draw.XCenter, draw.YBottom)
	for _, g := range h.Groups {
		r := vg.Rectangle{Min: corner(g.To, g.From), Max: corner(g.From, g.To)}
		if r.Size().X > 10 {
			for _, line := range []draw.LineStyle{{Color: color.Black, Width: 2}, {Color: color.White, Width: 1}} {
				c.SetLineStyle(line)
				c.Stroke(r.Path())
			}
		}
		if name := text.Plain(g.Name); textWidth(style, name) < r.Size().X-4 {
			c.FillText(style, vg.Point{X: (r.Min.X + r.Max.X) / 2, Y: c.Max.Y + 5}, name)
		}
	}
}

func (h HeatMap) drawScale(c draw.Canvas, shade func(float64) tile) {
	const steps = 100
	for i := range steps {
		// Each step covers the rest of the one before, so that no seam shows.
		share := float64(i) / steps
		c.SetColor(shade(h.Low + share*(h.High-h.Low)).fill)
		c.Fill(vg.Rectangle{Min: vg.Point{X: c.Min.X, Y: c.Y(share)}, Max: c.Max}.Path())
	}
	style := aligned(sansText(10.5, inkColor), draw.XLeft, draw.YCenter)
	for _, v := range roundSteps(h.Low, h.High, min(8, max(3, int(c.Size().Y/24)))) {
		c.FillText(style, vg.Point{X: c.Max.X + 4, Y: c.Y((v - h.Low) / (h.High - h.Low))}, trimZeros(text.SI(v)))
	}
	c.FillText(style, vg.Point{X: c.Min.X, Y: c.Max.Y + 13}, fitText(style, h.Unit, scaleWidth))
}
