package plots

import (
	"hash/fnv"
	"image/color"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/atomstress/atomstress/internal/text"
)

var (
	inkColor   = rgb(0x1a1a1a)
	mutedColor = rgb(0x5c6370)
	ruleColor  = rgb(0x9aa0a8)
	gridColor  = rgb(0xe4e6ea)
	shadeColor = rgb(0xf6f3ec)
)

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 0xff}
}

func translucent(c color.NRGBA, alpha uint8) color.NRGBA {
	c.A = alpha
	return c
}

func sansText(size vg.Length, c color.Color) draw.TextStyle {
	return draw.TextStyle{Color: c, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: plot.DefaultTextHandler}
}

func aligned(style draw.TextStyle, x draw.XAlignment, y draw.YAlignment) draw.TextStyle {
	style.XAlign, style.YAlign = x, y
	return style
}

// textWidth allows an em for each wide character, which the font cannot measure
// and an SVG viewer will draw.
func textWidth(style draw.TextStyle, s string) vg.Length {
	wide := text.Width(s) - utf8.RuneCountInString(s)
	return style.Width(s) + vg.Length(wide)*(style.Font.Size-style.Width("語"))
}

// fitText makes s safe to draw, and cuts it short if it is wider than width.
func fitText(style draw.TextStyle, s string, width vg.Length) string {
	if s = text.Plain(s); len(s) < 1000 && textWidth(style, s) <= width {
		return s
	}
	runes := []rune(s)
	runes = runes[:min(len(runes), 300)]
	for len(runes) > 0 && textWidth(style, string(runes)+"…") > width {
		runes = runes[:len(runes)-1]
	}
	return string(runes) + "…"
}

// wrapText breaks s into at most maxLines lines no wider than width.
func wrapText(style draw.TextStyle, s string, width vg.Length, maxLines int) []string {
	var lines []string
	for _, word := range strings.Fields(text.Plain(s)) {
		if last := len(lines) - 1; last >= 0 && textWidth(style, lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	if len(lines) > maxLines {
		lines = lines[:maxLines]
		lines[maxLines-1] += " …"
	}
	for i := range lines {
		lines[i] = fitText(style, lines[i], width)
	}
	return lines
}

// marker is a regular polygon, or a star if its every other corner is drawn in.
type marker struct {
	corners int
	// angle is in degrees from a corner pointing up.
	angle, radius, waist float64
}

// pen is how one line and its points are drawn. A zero marker draws no points.
type pen struct {
	color  color.NRGBA
	marker marker
	dashes []vg.Length
	hollow bool
}

// palette is Okabe and Ito's colours, which colour-blind readers can tell
// apart, then some of Paul Tol's muted ones. Each has a marker of its own.
var palette = []pen{
	{color: rgb(0x333333), marker: marker{24, 0, 3.4, 1}},
	{color: rgb(0x0072b2), marker: marker{4, 45, 4.2, 1}},
	{color: rgb(0xe69f00), marker: marker{3, 0, 4.8, 1}},
	{color: rgb(0x009e73), marker: marker{3, 180, 4.8, 1}},
	{color: rgb(0xd55e00), marker: marker{4, 0, 4.6, 1}},
	{color: rgb(0xcc79a7), marker: marker{10, 0, 5.4, 0.5}},
	{color: rgb(0x56b4e9), marker: marker{3, 90, 4.8, 1}},
	{color: rgb(0x332288), marker: marker{3, 270, 4.8, 1}},
	{color: rgb(0x882255), marker: marker{8, 45, 5.4, 0.4}},
	{color: rgb(0x999933), marker: marker{5, 0, 4.2, 1}},
	{color: rgb(0x44aa99), marker: marker{8, 0, 5.4, 0.4}},
	{color: rgb(0x117733), marker: marker{12, 0, 5, 0.55}},
}

// housePens is the variants whose pen is the palette's of the same index.
var housePens = []string{"reread", "hoisted", "intrinsic", "gcc", "tuned", "backoff", "spinlock", "sync-rwmutex", "sync-mutex"}

// settingSlots orders the pens for variants whose names carry settings.
var settingSlots = []int{3, 7, 5, 6, 8, 1, 0}

// variantPens gives each variant of a figure a different pen. It depends only on
// the name, unless that has settings or two names would then look alike.
func variantPens(variants []string) map[string]pen {
	pens, taken := map[string]pen{}, map[int]bool{}
	for i, name := range housePens {
		if slices.Contains(variants, name) {
			pens[name], taken[i] = palette[i], true
		}
	}
	for _, name := range slices.Sorted(slices.Values(variants)) {
		if _, done := pens[name]; done {
			continue
		}
		hash := fnv.New32a()
		hash.Write([]byte(name))
		slot := int(hash.Sum32() % uint32(len(palette)))
		// Settings of one variant are drawn together, and need the most unlike colours.
		if free := slices.IndexFunc(settingSlots, func(slot int) bool { return !taken[slot] }); free >= 0 && strings.Contains(name, ":") {
			slot = settingSlots[free]
		}
		for tries := 0; taken[slot] && tries < len(palette); tries++ {
			slot = (slot + 1) % len(palette)
		}
		if taken[slot] {
			slot = len(pens)
		}
		// Past the palette, its colours come round again with other markers.
		pens[name] = pen{color: palette[slot%len(palette)].color, marker: palette[(slot+slot/len(palette))%len(palette)].marker}
		taken[slot] = true
	}
	return pens
}

// forResult sets p apart as belonging to the nth of several overlaid results.
func (p pen) forResult(n int) pen {
	p.hollow = n%2 == 1
	switch n {
	case 0:
	case 1:
		p.dashes = []vg.Length{6, 3}
	case 2:
		p.dashes = []vg.Length{1.5, 2.5}
	default:
		p.dashes = []vg.Length{8, 2.5}
		for range n - 2 {
			p.dashes = append(p.dashes, 1.5, 2.5)
		}
	}
	return p
}

func (p pen) line() draw.LineStyle {
	return draw.LineStyle{Color: p.color, Width: 1.7, Dashes: p.dashes}
}

func (p pen) mark(c draw.Canvas, at vg.Point) {
	m := p.marker
	if m.corners == 0 {
		return
	}
	var outline vg.Path
	for i := range m.corners {
		sin, cos := math.Sincos(m.angle*math.Pi/180 + 2*math.Pi*float64(i)/float64(m.corners))
		radius := 0.85 * m.radius
		if i%2 == 1 {
			radius *= m.waist
		}
		if corner := at.Add(vg.Point{X: vg.Length(radius * sin), Y: vg.Length(radius * cos)}); i == 0 {
			outline.Move(corner)
		} else {
			outline.Line(corner)
		}
	}
	outline.Close()
	c.SetColor(p.color)
	if p.hollow {
		c.SetColor(color.White)
	}
	c.Fill(outline)
	c.SetLineStyle(draw.LineStyle{Color: p.color, Width: 1})
	c.Stroke(outline)
}
