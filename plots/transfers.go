package plots

import (
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
)

// Transfers is what atomstress sharing counted of one benchmark and its sub-benchmarks.
type Transfers struct {
	Name, Package, Unit string
	Curves              []TransferCurve
}

// TransferCurve has a count for each ascending number of workers, and the hot lines at the last.
type TransferCurve struct {
	Name, Summary   string
	Workers, Counts []float64
	Lines           []CacheLine
}

// CacheLine is one of Size bytes.
type CacheLine struct {
	Title, Note string
	Size        int
	Fields      []LineField
}

// LineField is some bytes of a line, and how many workers write and read them. Worker is one of those.
type LineField struct {
	Name                                   string
	Offset, Size, Writers, Readers, Worker int
}

const countedNote = "Counted on simulated processors that take turns to make one access each; not a time. Drawn by atomstress."

var (
	contestedColor, readColor = rgb(0xf0a39a), rgb(0xd9dde3)
	ownerColors               = []color.NRGBA{rgb(0x9ecae1), rgb(0xa9dba0), rgb(0xffe08a), rgb(0xc9b8e8), rgb(0x8fd9cf), rgb(0xf7c6e0), rgb(0xd7e58a), rgb(0xe0c9a6)}
)

// WriteTransfers draws each figure's curves, and each curve's lines, as PNG files in dir.
func WriteTransfers(dir string, all []Transfers) (paths []string, err error) {
	var sheets []sheet
	for _, t := range all {
		sheets = append(sheets, t.sheet())
		for _, c := range t.Curves {
			if len(c.Lines) > 0 {
				sheets = append(sheets, c.sheet())
			}
		}
	}
	figures, err := renderSheets(sheets, "png")
	if err != nil {
		return nil, err
	}
	return Save(dir, figures)
}

func (t Transfers) sheet() sheet {
	s := sheet{name: "transfers-" + t.Name, title: t.Name + ": transfers against workers", subtitles: []string{t.Package}, footnote: countedNote, width: 700, height: 340}
	var names []string
	var workers []float64
	for _, c := range t.Curves {
		names, workers = append(names, c.Name), append(workers, c.Workers...)
	}
	slices.Sort(workers)
	workers = slices.Compact(workers)
	pens := variantPens(names)
	var traces []trace
	for _, c := range t.Curves {
		line := trace{pen: pens[c.Name]}
		for i, count := range c.Counts {
			line.samples = append(line.samples, sample{c.Workers[i], analysis.Estimate{Value: count, Low: count, High: count, Runs: 1}})
		}
		traces, s.legend = append(traces, line), append(s.legend, legendKey{c.Name, line.pen})
	}
	x, y := countAxis("workers", workers, workers[len(workers)-1:], s.width-chartInset), valueAxis(t.Unit, traces, text.Number)
	s.body = func(c draw.Canvas) { chart{x: x, y: y, traces: traces}.draw(c) }
	return s
}

func (c TransferCurve) sheet() sheet {
	const width, rowHeight = 820, 122
	return sheet{
		name: "lines-" + c.Name, title: c.Name + ": hot cache lines", width: width, height: rowHeight * vg.Length(len(c.Lines)), footnote: countedNote,
		subtitles: []string{c.Summary, "Red bytes have several writers, grey ones are only read, and white ones are not used. Any other colour is one worker's."},
		body: func(canvas draw.Canvas) {
			owners := map[int]color.NRGBA{}
			for i, line := range c.Lines {
				line.draw(canvas, vg.Point{X: canvas.Min.X, Y: canvas.Max.Y - rowHeight*vg.Length(i)}, width, owners)
			}
		},
	}
}

// draw adds to owners, which has each worker's colour.
func (l CacheLine) draw(c draw.Canvas, corner vg.Point, width vg.Length, owners map[int]color.NRGBA) {
	title, note := aligned(sansText(12, inkColor), draw.XLeft, draw.YTop), aligned(sansText(10.5, mutedColor), draw.XLeft, draw.YTop)
	c.FillText(title, corner, fitText(title, l.Title, width))
	c.FillText(note, corner.Add(vg.Point{Y: -16}), fitText(note, l.Note, width))
	top, bottom := corner.Y-36, corner.Y-88
	x := func(offset int) vg.Length { return corner.X + width*vg.Length(offset)/vg.Length(l.Size) }
	box := func(from, to int) []vg.Point {
		return []vg.Point{{X: x(from), Y: top}, {X: x(to), Y: top}, {X: x(to), Y: bottom}, {X: x(from), Y: bottom}, {X: x(from), Y: top}}
	}
	for offset := 0; offset <= l.Size; offset++ {
		if c.StrokeLine2(draw.LineStyle{Color: gridColor, Width: 0.5}, x(offset), top, x(offset), bottom); offset%8 == 0 {
			c.FillText(aligned(sansText(9.5, mutedColor), draw.XCenter, draw.YTop), vg.Point{X: x(offset), Y: bottom - 3}, fmt.Sprint(offset))
		}
	}
	for _, f := range l.Fields {
		fill := readColor
		if f.Writers > 1 {
			fill = contestedColor
		} else if f.Writers == 1 {
			if _, known := owners[f.Worker]; !known {
				owners[f.Worker] = ownerColors[len(owners)%len(ownerColors)]
			}
			fill = owners[f.Worker]
		}
		c.FillPolygon(fill, box(f.Offset, f.Offset+f.Size))
		c.StrokeLines(draw.LineStyle{Color: mutedColor, Width: 0.6}, box(f.Offset, f.Offset+f.Size))
	}
	c.StrokeLines(draw.LineStyle{Color: inkColor, Width: 0.8}, box(0, l.Size))
	label := aligned(sansText(10, inkColor), draw.XLeft, draw.YTop)
	for i, f := range l.Fields {
		// A label may run on over the unused bytes after its field.
		room := x(l.Size) - x(f.Offset) - 5
		if i+1 < len(l.Fields) {
			room = x(l.Fields[i+1].Offset) - x(f.Offset) - 5
		}
		for row, words := range f.labels() {
			if room > 15 {
				c.FillText(label, vg.Point{X: x(f.Offset) + 3, Y: top - 5 - 14*vg.Length(row)}, fitText(label, words, room))
			}
		}
	}
}

func (f LineField) labels() []string {
	labels := []string{f.Name}
	if f.Writers == 1 {
		labels = append(labels, fmt.Sprint("worker ", f.Worker))
	} else if f.Writers > 1 {
		labels = append(labels, text.Count(f.Writers, "writer"))
	}
	if f.Readers > 0 {
		labels = append(labels, text.Count(f.Readers, "reader"))
	}
	return labels
}
