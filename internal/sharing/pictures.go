package sharing

import (
	"cmp"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/plots"
)

// Draw writes into dir, for each top-level benchmark, its transfers against
// workers, and for each benchmark with findings its hot lines at the most workers.
func Draw(dir string, benchmarks []Benchmark) (paths []string, err error) {
	var figures []plots.Transfers
	var families [][2]string
	for _, b := range slices.SortedStableFunc(slices.Values(benchmarks), func(a, b Benchmark) int { return cmp.Compare(a.Workers, b.Workers) }) {
		top, _, _ := strings.Cut(b.Name, "/")
		i := slices.Index(families, [2]string{b.Package, top})
		if i < 0 {
			i, families = len(figures), append(families, [2]string{b.Package, top})
			figures = append(figures, plots.Transfers{Name: top, Package: b.Package, Unit: "cache-line transfers an operation"})
			if b.isTest() {
				figures[i].Unit = "cache-line transfers in all"
			}
		}
		figure := &figures[i]
		n := slices.IndexFunc(figure.Curves, func(c plots.TransferCurve) bool { return c.Name == b.Name })
		if n < 0 {
			n, figure.Curves = len(figure.Curves), append(figure.Curves, plots.TransferCurve{Name: b.Name})
		}
		curve := &figure.Curves[n]
		curve.Workers, curve.Counts = append(curve.Workers, float64(b.Workers)), append(curve.Counts, b.PerOperation)
		curve.Summary, curve.Lines = heading(b.Package, b.Workers)+": "+b.summary(), b.hotLines()
	}
	return plots.WriteTransfers(dir, figures)
}

func (b Benchmark) hotLines() (lines []plots.CacheLine) {
	for _, f := range b.Findings[:min(len(b.Findings), shownFindings)] {
		line := plots.CacheLine{Title: b.headline(f), Size: f.LineSize, Note: b.cure(f)}
		if f.OnlyIf == "" {
			line.Note = b.count(f.PerOperation) + " transfers. " + line.Note
		}
		for _, field := range f.Line {
			line.Fields = append(line.Fields, plots.LineField(field))
		}
		lines = append(lines, line)
	}
	return lines
}
