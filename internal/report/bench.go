package report

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
)

// Bench writes the Go benchmark format, with a line for each run, since
// benchstat takes its lines to be independent. For the same reason, the metrics
// of a point appear on its first line only.
func Bench(w io.Writer, s *analysis.Summary) error {
	// The label is no configuration line: benchstat would not compare across it.
	out := bytes.NewBufferString("# atomstress: " + text.Plain(s.Label) + "\n")
	for _, unit := range []string{"ops/s", "fairness", "socket-fairness", "hit-rate"} {
		fmt.Fprintf(out, "Unit %s better=higher\n", unit)
	}
	line := benchfmt.Result{Iters: 1}
	machine := s.Header.Machine
	for _, fact := range [][2]string{{"goos", machine.OS}, {"goarch", machine.Arch}, {"cpu", machine.Model}} {
		if fact[1] != "" {
			line.Config = append(line.Config, benchfmt.Config{Key: fact[0], Value: []byte(text.Plain(fact[1])), File: true})
		}
	}
	writer := benchfmt.NewWriter(out)
	for _, c := range s.Curves {
		for _, p := range c.Points {
			for _, m := range withReferenceWorkload(p) {
				line.Name = benchName(c, m.Variant, p.Workers)
				for run, rate := range m.Rates {
					line.Values = nil
					if rate > 0 {
						line.Values = append(line.Values, benchfmt.Value{Value: rounded(1e9 / rate), Unit: "ns/op"})
					}
					line.Values = append(line.Values, benchfmt.Value{Value: rounded(rate), Unit: "ops/s"})
					if run == 0 {
						line.Values = append(line.Values, benchMetrics(m)...)
					}
					if err := writer.Write(&line); err != nil {
						return err
					}
				}
			}
		}
	}
	if err := benchLoads(writer, line, s); err != nil {
		return err
	}
	_, err := out.WriteTo(w)
	return err
}

// benchName ends with the workers, because a last value such as "v-1" would be
// read as GOMAXPROCS.
func benchName(c analysis.Curve, variant string, workers int) benchfmt.Name {
	parts := append([]string{"Sweep", "scenario=" + c.Scenario}, strings.Fields(c.Setting())...)
	parts = append(parts, "variant="+variant, fmt.Sprint("workers=", workers))
	for i, part := range parts {
		parts[i] = url.PathEscape(part)
	}
	return benchfmt.Name(strings.Join(parts, "/"))
}

func benchMetrics(m analysis.Measurement) (values []benchfmt.Value) {
	for _, metric := range analysis.Metrics() {
		unit := metric.Name
		if metric.IsLatency() && m.Latency == analysis.Wait {
			unit += "-wait" // or benchstat would compare it with the time of whole operations
		}
		if metric.Unit == "ns" || metric.Unit == "bytes" {
			unit += "-" + metric.Unit
		}
		if strings.HasSuffix(metric.Title, " per operation") {
			unit += "/op"
		}
		if value, ok := m.Metrics[metric.Name]; ok {
			values = append(values, benchfmt.Value{Value: rounded(value), Unit: unit})
		}
	}
	for _, unit := range slices.Sorted(maps.Keys(m.Reported)) {
		values = append(values, benchfmt.Value{Value: rounded(m.Reported[unit]), Unit: strings.Join(strings.Fields(unit), "_")})
	}
	return values
}
