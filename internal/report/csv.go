package report

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
)

// CSV writes a row for each variant at each point, the reference workload included.
// A figure that does not exist is an empty cell.
func CSV(w io.Writer, s *analysis.Summary) error {
	head := strings.Split("scenario,params,place,sched,workers,variant,ops_per_sec,low,high,ratio,ratio_low,ratio_high,"+
		"mem,reference,differs,runs,idle,doubts,label,hottest_lock,hottest_site", ",")
	metrics := analysis.Metrics()
	for _, metric := range metrics {
		head = append(head, columnName(metric))
	}
	rows := [][]string{append(head, "latency_of")}
	for _, c := range s.Curves {
		for _, p := range c.Points {
			for _, m := range withReferenceWorkload(p) {
				ratio, reference, differs := m.Ratio, "", ""
				if p.Judged(m.Variant) {
					differs = strconv.FormatBool(m.Differs)
				}
				if ratio.Known() {
					reference = c.Variants[0]
				} else if len(c.Variants) > 0 && m.Variant == c.Variants[0] {
					ratio, reference = analysis.Estimate{Value: 1, Low: 1, High: 1}, m.Variant
				}
				row := []string{
					c.Scenario, c.Params, c.Place, c.Sched, strconv.Itoa(p.Workers), m.Variant,
					number(m.Throughput.Value), number(m.Throughput.Low), number(m.Throughput.High),
					number(ratio.Value), number(ratio.Low), number(ratio.High),
					c.Mem, reference, differs, strconv.Itoa(m.Throughput.Runs), strconv.Itoa(m.Idle),
					strings.Join(m.Doubts, "; "), s.Label, m.HottestLock, m.HottestSite,
				}
				for _, metric := range metrics {
					cell := ""
					if value, ok := m.Metrics[metric.Name]; ok {
						cell = number(value)
					}
					row = append(row, cell)
				}
				rows = append(rows, append(row, string(m.Latency)))
			}
		}
	}
	rows = withLoadRows(rows, s)
	for _, row := range rows {
		for i := range row {
			row[i] = text.Cell(row[i]) // no figure here is negative
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func columnName(m analysis.Metric) string {
	name := strings.NewReplacer("-", "_", ".", "_").Replace(m.Name)
	if m.Unit == "ns" {
		name += "_ns"
	}
	return name
}

func withReferenceWorkload(p analysis.Point) []analysis.Measurement {
	if p.Yardstick == nil {
		return p.Variants
	}
	return append(p.Variants[:len(p.Variants):len(p.Variants)], *p.Yardstick)
}

func number(v float64) string {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return ""
	}
	return strconv.FormatFloat(rounded(v), 'f', -1, 64)
}

// rounded drops the digits that only floating-point arithmetic put there.
func rounded(v float64) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 10, 64), 64)
	return v
}
