package plots

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"regexp"
	"strings"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

const sheetDPI = 180

// frame is the size of an image: in points, and in pixels if those were asked for.
type frame struct {
	size   vg.Point
	dpi    int
	pixels image.Point
}

// frameFor holds content of the least size. To fill so many pixels, it scales that
// until one side fits, and lets the other grow.
func frameFor(least vg.Point, pixels image.Point) frame {
	if pixels == (image.Point{}) {
		return frame{size: least, dpi: sheetDPI}
	}
	width, height := vg.Length(pixels.X)*vg.Inch, vg.Length(pixels.Y)*vg.Inch
	dpi := max(1, int(min(width/least.X, height/least.Y)))
	return frame{vg.Point{X: width / vg.Length(dpi), Y: height / vg.Length(dpi)}, dpi, pixels}
}

// paintPNG also reports whether the font lacked some character.
func (f frame) paintPNG(content func(draw.Canvas)) (data []byte, lacked bool, err error) {
	var out bytes.Buffer
	image := vgimg.NewWith(vgimg.UseWH(f.size.X, f.size.Y), vgimg.UseDPI(f.dpi))
	boxed := &boxingCanvas{Canvas: image}
	content(draw.NewCanvas(boxed, f.size.X, f.size.Y))
	_, err = vgimg.PngCanvas{Canvas: image}.WriteTo(&out)
	return out.Bytes(), boxed.lacked, err
}

// boxingCanvas draws a box for each character that the font lacks, which would
// otherwise be left blank.
type boxingCanvas struct {
	vg.Canvas
	lacked bool
}

func (c *boxingCanvas) FillString(face font.Face, at vg.Point, s string) {
	c.Canvas.FillString(face, at, strings.Map(func(r rune) rune {
		if lacks(face, r) {
			c.lacked, r = true, '□'
		}
		return r
	}, s))
}

func lacks(face font.Face, r rune) bool {
	if r < 0x7f {
		return false
	}
	glyph, _ := face.Face.GlyphIndex(nil, r)
	return glyph == 0
}

// measuringCanvas notes the width of each string, or zero where the font cannot tell.
type measuringCanvas struct {
	vg.Canvas
	widths []vg.Length
}

func (c *measuringCanvas) FillString(face font.Face, at vg.Point, s string) {
	width := face.Width(s)
	if strings.ContainsFunc(s, func(r rune) bool { return lacks(face, r) }) {
		width = 0
	}
	c.widths = append(c.widths, width)
	c.Canvas.FillString(face, at, s)
}

var svgSize, svgText = regexp.MustCompile(`<svg width="[^"]*" height="[^"]*"`), regexp.MustCompile(`<text `)

func (f frame) paintSVG(content func(draw.Canvas)) ([]byte, error) {
	var out bytes.Buffer
	image := vgsvg.New(f.size.X, f.size.Y)
	measured := &measuringCanvas{Canvas: image}
	c := draw.NewCanvas(measured, f.size.X, f.size.Y)
	c.SetColor(color.White)
	c.Fill(c.Rectangle.Path())
	content(c)
	_, err := image.WriteTo(&out)
	// SVG only names its font. These others have the same widths.
	const family = `style="font-family:Liberation Sans`
	data := bytes.ReplaceAll(out.Bytes(), []byte(family), []byte(family+",Arial,Helvetica,sans-serif"))
	// A viewer that has none of them must still keep each text to its room.
	data = svgText.ReplaceAllFunc(data, func(tag []byte) []byte {
		width := measured.widths[0]
		if measured.widths = measured.widths[1:]; width == 0 {
			return tag
		}
		return fmt.Appendf(nil, `<text textLength="%.1f" lengthAdjust="spacingAndGlyphs" `, width)
	})
	if f.pixels.X > 0 {
		data = svgSize.ReplaceAll(data, fmt.Appendf(nil, `<svg width="%d" height="%d"`, f.pixels.X, f.pixels.Y))
	}
	return data, err
}
