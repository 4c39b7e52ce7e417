// Package plots draws analysed results as PNG or SVG.
//
// A scenario gets one figure, with a panel for each parameter set, placement and
// result, and further figures past six. Two swept dimensions add a heat map, and
// several placements a figure of their ratios.
package plots

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// Options says what to draw. The zero value is throughput against workers, as PNG.
type Options struct {
	// Format is "png" or "svg".
	Format string
	// Metric is "throughput" or the name of an [analysis.Metric].
	Metric string
	// PerCPU divides the workers by the machine's CPUs, so that machines of
	// different sizes line up.
	PerCPU bool
	// X is the horizontal axis: "workers", "place", "mem" or a parameter. By default
	// it is the workers, or a swept number where there is only one count of them.
	X string
	// Overlay draws several results on the same axes, each with its own dashes,
	// and not side by side.
	Overlay bool
	// Variants lists those to draw. Empty means all.
	Variants []string
	// Title replaces that of every figure.
	Title string
	// Width and Height are in pixels. Without both, a figure is as large as it needs.
	Width, Height int
}

func (o Options) shows(variant string) bool {
	return len(o.Variants) == 0 || slices.Contains(o.Variants, variant)
}

// narrow returns s with only the measurements of the variants that are shown.
func (o Options) narrow(s *analysis.Summary) *analysis.Summary {
	narrowed := &analysis.Summary{Curves: slices.Clone(s.Curves)}
	for i, c := range narrowed.Curves {
		points := slices.Clone(c.Points)
		for n, p := range points {
			points[n].Variants = slices.DeleteFunc(slices.Clone(p.Variants), func(m analysis.Measurement) bool { return !o.shows(m.Variant) })
		}
		narrowed.Curves[i].Points = points
		narrowed.Curves[i].Variants = slices.DeleteFunc(slices.Clone(c.Variants), func(variant string) bool { return !o.shows(variant) })
	}
	return narrowed
}

// check refuses what the results cannot show.
func (o Options) check(summaries []*analysis.Summary) error {
	const leastPixels, mostPixels = 300, 8000
	if sized := o.Width != 0 || o.Height != 0; sized && (min(o.Width, o.Height) < leastPixels || max(o.Width, o.Height) > mostPixels) {
		return fmt.Errorf("a size of %dx%d is out of range: each side must be %d to %d pixels", o.Width, o.Height, leastPixels, mostPixels)
	}
	if o.Overlay && len(summaries) < 2 {
		return errors.New("--overlay draws several results on the same axes; name another result, or leave it out")
	}
	var variants []string
	for _, s := range summaries {
		if o.PerCPU && s.Header.Machine.CPUs == 0 {
			return fmt.Errorf("%q does not say how many CPUs it had, so it cannot be drawn per CPU; use --x workers", s.Label)
		}
		for _, c := range s.Curves {
			variants = append(variants, c.Variants...)
		}
		for _, c := range s.Loads {
			variants = append(variants, c.Variants...)
		}
		if len(s.Curves) == 0 && len(s.Loads) > 0 && (o.PerCPU || cmp.Or(o.X, results.Arrivals) != results.Arrivals) {
			return fmt.Errorf("%q holds response times, which are drawn against the load; leave out --x", s.Label)
		}
	}
	for _, name := range o.Variants {
		if !slices.Contains(variants, name) {
			return fmt.Errorf("no variant %q was measured; choose from %s", name, listOnce(variants))
		}
	}
	axes := []string{byWorkers}
	if slices.ContainsFunc(summaries, func(s *analysis.Summary) bool { return len(s.Loads) > 0 }) {
		axes = append(axes, results.Arrivals)
	}
	for _, scenario := range scenariosIn(summaries) {
		axes = append(axes, sweptSettings(summaries, scenario)...)
	}
	if o.X != "" && !slices.Contains(axes, o.X) {
		return fmt.Errorf("nothing called %q was swept over several values; choose --x from %s", o.X, listOnce(append(axes, "per-cpu")))
	}
	return nil
}

func listOnce(names []string) string {
	return text.Plain(strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", "))
}

// Figure is a finished image.
type Figure struct {
	// Name is a file name without a directory, unique among those drawn together.
	Name  string
	Title string
	Data  []byte
	// Scenario is the one that it shows, or empty if it answers a preset's question.
	Scenario string
	// Warning says what of its text could not be drawn, if anything.
	Warning string
}

// Write draws the figures into dir, which it creates if need be, and returns
// their paths. It replaces files of the same names.
func Write(dir string, summaries []*analysis.Summary, o Options) (paths []string, err error) {
	figures, err := Draw(summaries, o)
	if err != nil {
		return nil, err
	}
	return Save(dir, figures)
}

// ErrAbsent is wrapped by the error for a metric that there is no figure of.
var ErrAbsent = errors.New("is unavailable")

// Draw returns the figures. Results that hold no series give none.
func Draw(summaries []*analysis.Summary, o Options) ([]Figure, error) {
	q, err := quantityNamed(o.Metric)
	if err != nil {
		return nil, err
	}
	if err := o.check(summaries); err != nil {
		return nil, err
	}
	sheets := scenarioSheets(summaries, q, o)
	if q.metric != nil && len(sheets) == 0 && len(summaries) > 0 {
		return nil, fmt.Errorf("%s %w: %s", q.metric.Title, ErrAbsent, summaries[0].WhyAbsent(*q.metric))
	}
	if q.metric == nil && cmp.Or(o.X, byWorkers) == byWorkers {
		sheets = append(sheets, gainSheets(summaries, o)...)
	}
	if q.metric == nil {
		sheets = append(sheets, loadSheets(summaries, o)...)
	}
	for i := range sheets {
		s := &sheets[i]
		if s.pixels = image.Pt(o.Width, o.Height); o.Title != "" {
			s.title, s.subtitles = o.Title, slices.Insert(s.subtitles, 0, s.title)
		}
	}
	return renderSheets(sheets, cmp.Or(o.Format, "png"))
}

// renderSheets numbers the sheets that would share a name: lwlock, lwlock-2.
func renderSheets(sheets []sheet, format string) ([]Figure, error) {
	if format != "png" && format != "svg" {
		return nil, fmt.Errorf("unknown format %q; choose png or svg", format)
	}
	figures := make([]Figure, len(sheets))
	taken := map[string]bool{} // in lower case, for file systems that fold it
	for i, s := range sheets {
		stem := text.FileName(s.name)
		name := stem
		for n := 2; taken[strings.ToLower(name)]; n++ {
			name = fmt.Sprintf("%s-%d", stem, n)
		}
		taken[strings.ToLower(name)] = true
		figure, err := s.render(format)
		if err != nil {
			return nil, fmt.Errorf("drawing %s: %w", name, err)
		}
		figure.Name, figure.Scenario = name+"."+format, s.scenario
		figures[i] = figure
	}
	return figures, nil
}

// Save writes figures into dir as [Write] does, each whole or not at all.
func Save(dir string, figures []Figure) (paths []string, err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	for _, f := range figures {
		path := filepath.Join(dir, f.Name)
		if err := sys.WriteFile(path, f.Data); err != nil {
			return paths, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// quantity is what the vertical axis shows: a metric, or throughput if that is nil.
type quantity struct {
	metric *analysis.Metric
	// A metric that is a latency shows only the measurements of one kind.
	latency bool
	kind    analysis.Latency
}

func (q quantity) only(kind analysis.Latency) quantity {
	return quantity{new(q.metric.Of(kind)), true, kind}
}

func quantityNamed(name string) (quantity, error) {
	if name == "" || name == "throughput" {
		return quantity{}, nil
	}
	names := []string{"throughput"}
	for _, metric := range analysis.Metrics() {
		if metric.Name == name {
			return quantity{metric: &metric, latency: metric.IsLatency()}, nil
		}
		names = append(names, metric.Name)
	}
	return quantity{}, fmt.Errorf("unknown metric %q; choose from %s", name, strings.Join(names, ", "))
}

func (q quantity) of(m *analysis.Measurement) analysis.Estimate {
	if q.metric == nil {
		return m.Throughput
	}
	if value, ok := m.Metrics[q.metric.Name]; ok && (!q.latency || m.Latency == q.kind) {
		return analysis.Estimate{Value: value, Runs: 1}
	}
	return analysis.Estimate{}
}

func (q quantity) title(unit string) string {
	if q.metric == nil {
		return unit + " per second"
	}
	return q.metric.Title
}

func (q quantity) format(v float64) string {
	if q.metric == nil {
		return text.SI(v)
	}
	return q.metric.Format(v)
}
