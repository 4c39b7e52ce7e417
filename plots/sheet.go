package plots

import (
	"fmt"
	"image"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/text"
)

const (
	sheetMargin vg.Length = 20
	noteLeading vg.Length = 15
	keyLeading  vg.Length = 19
	keySample   vg.Length = 30
)

// sheet is one image: a title, subtitles and legend above a body, and a footnote
// below it. It grows to hold its text, so nothing covers the data.
type sheet struct {
	// name is the stem of the file's name.
	name      string
	scenario  string
	title     string
	subtitles []string
	legend    []legendKey
	footnote  string
	// pixels, if set, is the size of the whole image.
	pixels image.Point
	// width and height are the least that the body needs.
	width, height vg.Length
	body          func(draw.Canvas)
}

type legendKey struct {
	name string
	pen  pen
}

// lackingGlyphs is said of a PNG whose text the built-in font cannot draw.
const lackingGlyphs = "The PNG font lacks some characters, which are drawn as boxes; --format svg shows them."

func (s sheet) render(format string) (f Figure, err error) {
	f.Title = s.title
	frame, content := s.layOut()
	if format == "svg" {
		f.Data, err = frame.paintSVG(content)
		return f, err
	}
	lacked := false
	if f.Data, lacked, err = frame.paintPNG(content); lacked {
		s.subtitles, f.Warning = append(slices.Clip(s.subtitles), lackingGlyphs), lackingGlyphs
		frame, content = s.layOut()
		f.Data, _, err = frame.paintPNG(content)
	}
	return f, err
}

func (s sheet) layOut() (frame, func(draw.Canvas)) {
	titleStyle := aligned(sansText(18, inkColor), draw.XLeft, draw.YTop)
	noteStyle := aligned(sansText(11, mutedColor), draw.XLeft, draw.YTop)
	footStyle := aligned(sansText(9.5, mutedColor), draw.XLeft, draw.YTop)
	var notes []string
	for _, subtitle := range s.subtitles {
		notes = append(notes, wrapText(noteStyle, subtitle, s.width, 3)...)
	}
	foot := wrapText(footStyle, s.footnote, s.width, 4)
	keys, keyRows := s.layLegend()
	above := 27 + noteLeading*vg.Length(len(notes)) + 8 + keyLeading*vg.Length(keyRows) + 8
	below := 10 + 12*vg.Length(len(foot))

	return frameFor(vg.Point{X: s.width + 2*sheetMargin, Y: above + s.height + below + 1.6*sheetMargin}, s.pixels), func(c draw.Canvas) {
		c = draw.Crop(c, sheetMargin, -sheetMargin, 0.6*sheetMargin, -sheetMargin)
		at := vg.Point{X: c.Min.X, Y: c.Max.Y}
		c.FillText(titleStyle, at, fitText(titleStyle, s.title, s.width))
		at.Y -= 27
		for _, note := range notes {
			c.FillText(noteStyle, at, note)
			at.Y -= noteLeading
		}
		at.Y -= 8 + keyLeading/2
		for i, key := range s.legend {
			key.draw(c, at.Add(keys[i]), s.width/2)
		}
		s.body(draw.Crop(c, 0, 0, below, -above))
		for i, line := range foot {
			c.FillText(footStyle, vg.Point{X: c.Min.X, Y: c.Min.Y + 12*vg.Length(len(foot)-i)}, line)
		}
	}
}

func keyStyle() draw.TextStyle { return aligned(sansText(12, inkColor), draw.XLeft, draw.YCenter) }

// layLegend flows the keys into rows, and returns the offset of each.
func (s sheet) layLegend() (offsets []vg.Point, rows int) {
	x := s.width
	for _, key := range s.legend {
		width := keySample + 6 + textWidth(keyStyle(), fitText(keyStyle(), key.name, s.width/2))
		if x+width > s.width {
			x, rows = 0, rows+1
		}
		offsets = append(offsets, vg.Point{X: x, Y: -keyLeading * vg.Length(rows-1)})
		x += width + 18
	}
	return offsets, rows
}

func (k legendKey) draw(c draw.Canvas, at vg.Point, width vg.Length) {
	c.StrokeLine2(k.pen.line(), at.X, at.Y, at.X+keySample, at.Y)
	k.pen.mark(c, at.Add(vg.Point{X: keySample / 2}))
	c.FillText(keyStyle(), at.Add(vg.Point{X: keySample + 6}), fitText(keyStyle(), k.name, width))
}

// machineLine says where a result comes from.
func machineLine(s *analysis.Summary, labelled bool) string {
	m, tool := s.Header.Machine, s.Header.Tool
	parts := []string{m.Model, "", strings.TrimSpace(tool.Go + " " + tool.Level)}
	if m.CPUs > 0 {
		if parts[1] = machine.Using(m); m.Sockets == 0 {
			parts[1], _, _ = strings.Cut(parts[1], ",")
		}
	}
	if m.Quota > 0 {
		parts[1] += fmt.Sprintf(", under a quota of %.3g", m.Quota)
	}
	if !s.Complete {
		parts = append(parts, "unfinished sweep")
	} else if len(s.Warnings) > 0 {
		parts = append(parts, text.Count(len(s.Warnings), "warning"))
	}
	if labelled || s.Label != m.Class || m.Model == "" {
		parts = slices.Insert(parts, 0, s.Label)
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}
