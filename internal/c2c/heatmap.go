package c2c

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/palette"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// The layout, in pixels from the top left. Cells are painted pixel by pixel,
// because hundreds of antialiased polygons to a side leave seams.
var (
	page    = image.Rect(0, 0, 1900, 1920)
	mapArea = image.Rect(130, 240, 130+1536, 240+1536)
	barArea = image.Rect(1710, mapArea.Min.Y, 1750, mapArea.Max.Y)
)

// maxLabelled is the most CPUs whose cells have room for their figures.
const maxLabelled = 24

// heatMap is a matrix being drawn.
type heatMap struct {
	*Map
	canvas *vgimg.Canvas
	colors palette.ColorMap
	// clipped says that some pairs are slower than the top of the scale.
	clipped bool
}

// PNG draws the matrix as a heat map, ordered and outlined by group.
func (m *Map) PNG(subtitle string) ([]byte, error) {
	// Lightness rises steadily from purple to yellow, so no hue has to be told apart.
	colors, err := moreland.NewLuminance([]color.Color{
		color.NRGBA{68, 1, 84, 255}, color.NRGBA{59, 82, 139, 255}, color.NRGBA{33, 145, 140, 255},
		color.NRGBA{94, 201, 98, 255}, color.NRGBA{250, 230, 60, 255},
	})
	if err != nil {
		return nil, err
	}
	h := heatMap{Map: m, colors: colors,
		canvas: vgimg.NewWith(vgimg.UseWH(vg.Length(page.Dx()), vg.Length(page.Dy())), vgimg.UseDPI(int(vg.Inch)))}
	h.chooseScale()
	var tiers []string
	for _, tier := range m.Tiers {
		tiers = append(tiers, fmt.Sprintf("%s ns within each of %d %ss", rounded(tier.NS), len(tier.Groups), tier.Name))
	}
	tiers[len(tiers)-1] = fmt.Sprintf("%s ns across the machine", rounded(m.Tiers[len(tiers)-1].NS))
	if len(tiers) == 1 {
		tiers[0] += ", with no groups"
	}
	if measured, all := m.Pairs(); measured < all {
		subtitle += fmt.Sprintf("; %d of %d pairs measured, the others drawn as their groups' median", measured, all)
	}
	h.label(mapArea.Min.X, 50, 46, text.XLeft, color.Black, "One-way cache-line latency between CPUs")
	h.label(mapArea.Min.X, 105, 27, text.XLeft, color.Gray{70}, subtitle)
	h.label(mapArea.Min.X, 145, 27, text.XLeft, color.Gray{70}, "medians: "+strings.Join(tiers, ", "))
	h.drawCells()
	h.drawGroups()
	h.drawAxes()
	h.drawScale()
	var png bytes.Buffer
	_, err = vgimg.PngCanvas{Canvas: h.canvas}.WriteTo(&png)
	return png.Bytes(), err
}

// chooseScale keeps a few disturbed pairs from flattening all the others.
func (h *heatMap) chooseScale() {
	times := h.times(anyPair)
	slices.Sort(times)
	top := min(times[len(times)-1], 1.25*max(times[len(times)*99/100], h.Tiers[len(h.Tiers)-1].NS))
	h.clipped = top < times[len(times)-1]
	h.colors.SetMin(0)
	h.colors.SetMax(max(top, 1))
}

func (h *heatMap) color(ns float64) color.Color {
	c, _ := h.colors.At(min(ns, h.colors.Max())) // The value is within the scale.
	return c
}

// edge returns the pixel at which the cells of CPU i start, from the map's corner.
func (h *heatMap) edge(i int) int { return i * mapArea.Dx() / len(h.CPUs) }

func (h *heatMap) drawCells() {
	standIn := h.standIns()
	for i, a := range h.order {
		for j, b := range h.order {
			ns := h.NS[a][b]
			cell := image.Rect(h.edge(j), h.edge(i), h.edge(j+1), h.edge(i+1)).Add(mapArea.Min)
			if i == j {
				h.fill(cell, color.Gray{225})
				continue
			}
			if ns == 0 {
				h.fill(cell, h.color(standIn(a, b)))
				continue
			}
			h.fill(cell, h.color(ns))
			if len(h.CPUs) <= maxLabelled {
				ink := color.Black
				if ns < 0.6*h.colors.Max() {
					ink = color.White
				}
				h.label((cell.Min.X+cell.Max.X)/2, (cell.Min.Y+cell.Max.Y)/2, min(cell.Dx()*3/8, 72), text.XCenter, ink, fmt.Sprintf("%.0f", ns))
			}
		}
	}
}

// standIns gives for a pair that was not measured the median of those between
// the same two groups, or else its tier's.
func (h *heatMap) standIns() func(a, b int) float64 {
	block := func(a, b int) [3]int {
		level := h.level(a, b)
		if level == 0 {
			return [3]int{level, h.Tiers[0].rows[a]}
		}
		below := h.Tiers[level-1].rows
		return [3]int{level, min(below[a], below[b]), max(below[a], below[b])}
	}
	times, medians := map[[3]int][]float64{}, map[[3]int]float64{}
	for a, row := range h.NS {
		for b, ns := range row[:a] {
			if ns > 0 {
				times[block(a, b)] = append(times[block(a, b)], ns)
			}
		}
	}
	for key, values := range times {
		medians[key] = median(values)
	}
	return func(a, b int) float64 { return cmp.Or(medians[block(a, b)], h.Tiers[h.level(a, b)].NS) }
}

// drawGroups outlines each group that is large enough to show it, and names
// those of the largest tier.
func (h *heatMap) drawGroups() {
	divided, corner := h.Tiers[:len(h.Tiers)-1], mapArea.Min
	for level, tier := range divided {
		groups, first := tier.rows.groups(), 0
		for number := 0; first < len(h.order); number++ {
			size := len(groups[tier.rows[h.order[first]]])
			from, to := h.edge(first), h.edge(first+size)
			first += size
			if width := min(2+2*level, (to-from)/20); size > 1 && width > 0 {
				h.outline(image.Rect(from, from, to, to).Add(corner), max(width, 2))
			}
			if level < len(divided)-1 {
				continue
			}
			h.fill(image.Rect(from+3, -12, to-3, -7).Add(corner), color.Gray{70})
			if name := fmt.Sprint(tier.Name, " ", number); to-from > 12*len(name) {
				h.label(corner.X+(from+to)/2, corner.Y-32, 22, text.XCenter, color.Black, name)
			}
		}
	}
}

// outline is white, edged with black, to show on either end of the scale.
func (h *heatMap) outline(r image.Rectangle, width int) {
	frame := func(r image.Rectangle, width int, ink color.Color) {
		in := r.Inset(width)
		h.fill(image.Rect(r.Min.X, r.Min.Y, r.Max.X, in.Min.Y), ink)
		h.fill(image.Rect(r.Min.X, in.Max.Y, r.Max.X, r.Max.Y), ink)
		h.fill(image.Rect(r.Min.X, r.Min.Y, in.Min.X, r.Max.Y), ink)
		h.fill(image.Rect(in.Max.X, r.Min.Y, r.Max.X, r.Max.Y), ink)
	}
	frame(r.Inset(-1), 1, color.Black)
	frame(r, width, color.White)
}

// rounded writes a latency with tenths only where they matter.
func rounded(ns float64) string {
	if ns < 10 {
		return fmt.Sprintf("%.1f", ns)
	}
	return fmt.Sprintf("%.0f", ns)
}

// drawAxes numbers some CPUs.
func (h *heatMap) drawAxes() {
	n, corner := len(h.CPUs), mapArea.Min
	step := 1
	for n > step*maxLabelled {
		step *= 2
	}
	for i := 0; i < n; i += step {
		at, id := (h.edge(i)+h.edge(i+1))/2, fmt.Sprint(h.CPUs[h.order[i]])
		h.fill(image.Rect(at-1, mapArea.Dy(), at+1, mapArea.Dy()+10).Add(corner), color.Black)
		h.fill(image.Rect(-10, at-1, 0, at+1).Add(corner), color.Black)
		h.label(corner.X+at, mapArea.Max.Y+32, 26, text.XCenter, color.Black, id)
		h.label(corner.X-18, corner.Y+at, 26, text.XRight, color.Black, id)
	}
	h.label(corner.X+mapArea.Dx()/2, mapArea.Max.Y+90, 30, text.XCenter, color.Black, "CPU, ordered by measured group")
}

func (h *heatMap) drawScale() {
	top, height := h.colors.Max(), float64(barArea.Dy())
	for y := barArea.Min.Y; y < barArea.Max.Y; y++ {
		h.fill(image.Rect(barArea.Min.X, y, barArea.Max.X, y+1), h.color(top*float64(barArea.Max.Y-y)/height))
	}
	for _, tick := range (plot.DefaultTicks{}).Ticks(0, top) {
		y := barArea.Max.Y - int(math.Round(tick.Value/top*height))
		h.fill(image.Rect(barArea.Max.X, y-1, barArea.Max.X+10, y+1), color.Black)
		h.label(barArea.Max.X+16, y, 26, text.XLeft, color.Black, fmt.Sprintf("%.6g", tick.Value))
	}
	heading := "ns"
	if h.clipped {
		heading = fmt.Sprintf("≥ %.0f ns", top)
	}
	h.label(barArea.Min.X, barArea.Min.Y-30, 28, text.XLeft, color.Black, heading)
}

func (h *heatMap) fill(r image.Rectangle, c color.Color) {
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for x := r.Min.X; x < r.Max.X; x++ {
			h.canvas.Image().Set(x, y, c)
		}
	}
}

// label writes a line of text, smaller than size if it would run off the page.
func (h *heatMap) label(x, y, size int, align text.XAlignment, ink color.Color, line string) {
	style := text.Style{Color: ink, XAlign: align, YAlign: text.YCenter, Handler: plot.DefaultTextHandler,
		Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: vg.Length(size)}}
	if room := vg.Length(page.Dx() - x - 10); align == text.XLeft && style.Width(line) > room {
		style.Font.Size *= room / style.Width(line)
	}
	canvas := draw.New(h.canvas)
	canvas.FillText(style, vg.Point{X: vg.Length(x), Y: vg.Length(page.Dy() - y)}, line)
}
