package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/gobench"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// briefBenchmarks prints the chief findings, and then a row for each Go benchmark as go test does.
func briefBenchmarks(w io.Writer, s *analysis.Summary) error {
	var out strings.Builder
	findings := analysis.Findings(s)
	for _, f := range findings[:min(len(findings), mostFindings)] {
		fmt.Fprintln(&out, strings.Join(Paragraph(f.Text, 4), "\n"))
	}
	t := text.NewTable(text.Left("benchmark"), text.Right("workers"), text.Right("time/op"), text.Right("±"), text.Right("scaling"),
		text.Right("allocs/op"), text.Right("B/op"), text.Left("reported"))
	for _, b := range analysis.Scalings(s) {
		rate, reach, scaling := b.To.Throughput, text.None, ""
		if rate.HasInterval() {
			reach = fmt.Sprintf("%.1f%%", 100*(rate.High/rate.Value-1))
		}
		if b.From != b.To {
			scaling = fmt.Sprintf("%.2fx", rate.Value/b.From.Throughput.Value)
		}
		t.Add(strings.TrimPrefix(b.Name, "Benchmark"), strconv.Itoa(b.To.Workers), text.Nanoseconds(1e9/rate.Value), reach, scaling,
			fmt.Sprintf("%.0f", b.To.Metrics["allocs"]), fmt.Sprintf("%.0f", b.To.Metrics["alloc-bytes"]), reported(b.To.Measurement))
	}
	t.DropEmpty()
	_, err := fmt.Fprintf(w, "%s\n%s± is the 95%% interval. Scaling is the rate over that with the fewest workers.\n", &out, t)
	if err == nil {
		_, err = io.WriteString(w, whySlower(s))
	}
	return err
}

// whySlower gives the command that explains the first benchmark which more workers slow down.
func whySlower(s *analysis.Summary) string {
	for _, b := range analysis.Scalings(s) {
		pkg, named := strings.CutPrefix(b.Curve.Params, results.PackageParam+"=")
		if gain := b.To.Over(b.From.Measurement); named && gain.HasInterval() && gain.High < 1 {
			words := []string{"atomstress", "sharing", pkg, "--bench", gobench.Exactly(results.BenchmarkName(b.Curve.Scenario, b.To.Variant)), "--workers", strconv.Itoa(b.To.Workers)}
			if tags := s.Header.Plan.Benchmarks.Tags; tags != "" {
				words = append(words, "--tags", tags)
			}
			return "To see why more workers slow one down: " + text.Plain(text.Shell(words...)) + "\n"
		}
	}
	return ""
}

// reported lists a Go benchmark's own metrics.
func reported(m *analysis.Measurement) string {
	var figures []string
	for _, unit := range slices.Sorted(maps.Keys(m.Reported)) {
		figures = append(figures, text.SI(m.Reported[unit])+" "+unit)
	}
	return strings.Join(figures, ", ")
}
