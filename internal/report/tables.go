package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
)

// table is one of a curve's tables. A row's first cell is empty if it has the
// workers of the row above.
type table struct {
	*text.Table
	// Caption and Notes are sentences to go before and after it.
	Caption string
	Notes   []string
}

// newTable has the rows that cells gives for each measurement, under the columns
// that any of them fills.
func newTable(c analysis.Curve, columns []text.Column, cells func(analysis.Point, *analysis.Measurement) [][]string) table {
	t := text.NewTable(append([]text.Column{text.Right("workers"), text.Left("variant")}, columns...)...)
	for _, p := range c.Points {
		workers := strconv.Itoa(p.Workers)
		for _, m := range p.Variants {
			for _, row := range cells(p, &m) {
				t.Add(append([]string{workers, m.Variant}, row...)...)
				workers = ""
			}
		}
	}
	t.DropEmpty()
	return table{Table: t}
}

// key explains those marks and columns of the throughput tables that the results need.
func key(summaries ...*analysis.Summary) string {
	sentences := []string{"Intervals are across runs, each a fresh start."}
	add := func(needed bool, sentence string) {
		if needed && sentence != "" && !slices.Contains(sentences, sentence) {
			sentences = append(sentences, sentence)
		}
	}
	for _, s := range summaries {
		add(true, s.RateNote())
		for _, c := range s.Curves {
			for _, p := range c.Points {
				for _, m := range p.Variants {
					add(m.Ratio.Known(), "A * marks a difference that chance does not explain, given how many comparisons were made; its absence does not prove a tie.")
					add(m.Changing, "A changing rate depended on how long the work had run, so no ratio is taken of it or to it.")
					add(m.Idle > 0, "Idle counts the workers that got nothing done.")
					add(m.SetAside > 0, "Set aside counts the rounds left out because something outside disturbed them.")
					add(m.Hottest() != "", "Hottest is the lock, and the place in its code, where most compare-and-swaps failed.")
				}
			}
		}
	}
	return strings.Join(sentences, " ")
}

// throughputTable gives each variant's rate and ratio at each point of c.
func throughputTable(c analysis.Curve) table {
	var doubts []string
	t := newTable(c, []text.Column{
		text.Right("rate"), text.Left("95% interval"), text.Right("ratio"), text.Left("95% interval"), text.Right("idle"), text.Right("set aside"),
		text.Left("doubts"), text.Left("hottest"), text.Right("CPU time"), text.Right("peak memory"), text.Left("reported"),
	}, func(p analysis.Point, m *analysis.Measurement) [][]string {
		var marks []string
		for _, doubt := range m.Doubts {
			if !slices.Contains(doubts, doubt) {
				doubts = append(doubts, doubt)
			}
			marks = append(marks, strconv.Itoa(slices.Index(doubts, doubt)+1))
		}
		slices.Sort(marks)
		ratio, bounds := ratioCells(c, p, m)
		return [][]string{{
			text.SI(m.Throughput.Value), interval(m.Throughput, text.SI), ratio, bounds, unlessZero(m.Idle), unlessZero(m.SetAside),
			strings.Join(marks, ","), m.Hottest(), ifKnown(text.Nanoseconds, m.Metrics[analysis.CommandCPU]), ifKnown(text.Bytes, m.Metrics[analysis.PeakMemory]), reported(m),
		}}
	})
	t.Caption = "Rates are " + c.Unit + " per second."
	if len(c.Variants) > 1 {
		t.Caption += " Ratios are to " + c.Variants[0] + "."
	}
	for i, doubt := range doubts {
		t.Notes = append(t.Notes, fmt.Sprintf("doubt %d: %s", i+1, analysis.DoubtText(doubt)))
	}
	return t
}

func ratioCells(c analysis.Curve, p analysis.Point, m *analysis.Measurement) (ratio, bounds string) {
	switch {
	case m.Changing && m.Trend.Known():
		return "changing", "by " + text.Percent(m.Trend.Value-1)
	case m.Changing:
		return "changing", ""
	case m.Variant == c.Variants[0]:
		return "", ""
	case !m.Ratio.Known() || p.Changing(m.Variant) != nil:
		return text.None, ""
	case m.Differs:
		return text.Ratio(m.Ratio.Value), interval(m.Ratio, text.Ratio) + " *"
	}
	return text.Ratio(m.Ratio.Value), interval(m.Ratio, text.Ratio)
}

// latencies gathers the kinds of latency in a table.
type latencies []analysis.Latency

// of returns the cell that says what m's latencies are of.
func (all *latencies) of(m *analysis.Measurement) string {
	if m.Latency != "" && !slices.Contains(*all, m.Latency) {
		*all = append(*all, m.Latency)
	}
	return string(m.Latency)
}

func (all latencies) meanings() (sentences []string) {
	for _, l := range all {
		sentences = append(sentences, l.Meaning())
	}
	return sentences
}

// roleTable gives each role's rate and latency at each point of c. It has no rows
// unless the scenario has roles.
func roleTable(c analysis.Curve) table {
	var kinds latencies
	t := newTable(c, []text.Column{
		text.Left("role"), text.Right("rate"), text.Left("95% interval"), text.Left("latency of"), text.Right("median"), text.Right("p99"),
	}, func(_ analysis.Point, m *analysis.Measurement) (rows [][]string) {
		for _, role := range m.Roles {
			rows = append(rows, []string{role.Name, text.SI(role.Throughput.Value), interval(role.Throughput, text.SI),
				kinds.of(m), ifKnown(text.Nanoseconds, role.P50), ifKnown(text.Nanoseconds, role.P99)})
		}
		return rows
	})
	t.Caption, t.Notes = "The same, by role.", kinds.meanings()
	return t
}

// metricTable gives what the instrumented slices saw at each point of c, and why the
// other metrics are absent. It has no rows if they saw nothing.
func metricTable(s *analysis.Summary, c analysis.Curve) table {
	var present []analysis.Metric
	var columns []text.Column
	var causes []string
	absent := map[string][]string{}
	for _, metric := range analysis.Metrics() {
		switch cause := s.WhyAbsent(metric); {
		case metric.Name == analysis.CommandCPU || metric.Name == analysis.PeakMemory: // These stand beside the rates.
		case c.Has(metric):
			present, columns = append(present, metric), append(columns, text.Right(metric.Title))
		default:
			if absent[cause] == nil {
				causes = append(causes, cause)
			}
			absent[cause] = append(absent[cause], metric.Title)
		}
	}
	if len(present) == 0 {
		return table{Table: text.NewTable()}
	}
	var kinds latencies
	t := newTable(c, append([]text.Column{text.Left("latency of")}, columns...), func(_ analysis.Point, m *analysis.Measurement) [][]string {
		cells := []string{kinds.of(m)}
		for _, metric := range present {
			cell := text.None
			if value, ok := m.Metrics[metric.Name]; ok {
				cell = metric.Format(value)
			}
			cells = append(cells, cell)
		}
		return [][]string{cells}
	})
	t.Caption, t.Notes = "These were counted in slices of their own, and have no intervals.", kinds.meanings()
	for _, cause := range causes {
		t.Notes = append(t.Notes, fmt.Sprintf("No %s: %s.", text.List(absent[cause]), cause))
	}
	return t
}

func ifKnown(format func(float64) string, v float64) string {
	if v == 0 {
		return ""
	}
	return format(v)
}

func interval(e analysis.Estimate, format func(float64) string) string {
	if !e.HasInterval() {
		return "none"
	}
	return format(e.Low) + " to " + format(e.High)
}
