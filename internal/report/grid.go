package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
)

// Grid is a table of unescaped text.
type Grid struct {
	Title, Caption string
	Columns        []Column
	// Rows has an empty first cell where a row has the workers of the one above.
	Rows [][]string
	// Notes explains the numbers in the column of doubts.
	Notes []string
}

// Column is a heading, and whether the cells under it are set to the right.
type Column struct {
	Name    string
	Numeric bool
}

// Key explains the columns of [Throughput].
const Key = "Intervals are across runs, each a fresh start. A * marks a difference from the reference that chance does not explain, " +
	"given every comparison in the sweep. An unsettled rate depends on how long the work has run; its trend is the later rate over the earlier. " +
	"Idle counts the workers that got nothing done while the others were timed, and set aside the rounds that something outside disturbed. " +
	"Hottest is the lock and the site where most compare-and-swaps failed."

// Unavailable stands for a metric that was not counted.
const Unavailable = "unavailable"

// unsettled stands for a ratio that still depends on how long the work has run.
const unsettled = "unsettled"

// Throughput gives each variant's rate and ratio at each point of c.
func Throughput(c analysis.Curve) Grid {
	g := Grid{
		Title: strings.TrimSpace(c.Scenario + " " + c.Setting()), Caption: c.Unit + " per second",
		Columns: []Column{{"workers", true}, {"variant", false}, {"rate", true}, {"95% interval", false},
			{"ratio", true}, {"95% interval", false}, {"idle", true}, {"set aside", true}, {"doubts", false}, {"hottest", false}},
	}
	if len(c.Variants) > 1 {
		g.Caption += "; ratios to " + c.Variants[0]
	}
	var doubts []string
	g.addRows(c, func(p analysis.Point, m analysis.Measurement) []string {
		var ratio, ratioInterval string
		if m.Variant != c.Variants[0] {
			ratio, ratioInterval = text.Ratio(m.Ratio.Value), interval(m.Ratio, text.Ratio)
		}
		if p.Unsettled(m.Variant) != nil {
			ratio, ratioInterval = unsettled, ""
		}
		if m.Unsettled && m.Trend.Known() {
			ratioInterval = "trend " + text.Ratio(m.Trend.Value)
		}
		if m.Differs {
			ratioInterval += " *"
		}
		for _, doubt := range m.Doubts {
			if !slices.Contains(doubts, doubt) {
				doubts = append(doubts, doubt)
				g.Notes = append(g.Notes, fmt.Sprintf("doubt %d: %s", len(doubts), doubt))
			}
		}
		var marks []string
		for i, doubt := range doubts {
			if slices.Contains(m.Doubts, doubt) {
				marks = append(marks, strconv.Itoa(i+1))
			}
		}
		return []string{text.SI(m.Throughput.Value), interval(m.Throughput, text.SI), ratio, ratioInterval,
			strconv.Itoa(m.Idle), unlessZero(m.SetAside), strings.Join(marks, ","), strings.Trim(m.HottestLock+"/"+m.HottestSite, "/")}
	})
	g.dropColumns("")
	return g
}

// Roles gives each role's rate and wait at each point of c. It has no rows unless
// the scenario has roles.
func Roles(c analysis.Curve) Grid {
	g := Grid{
		Title: c.Scenario + " by role", Caption: c.Unit + " per second, and how long one took",
		Columns: []Column{{"workers", true}, {"variant", false}, {"role", false}, {"rate", true}, {"95% interval", false}, {"median", true}, {"p99", true}},
	}
	took := func(ns float64) string {
		if ns == 0 {
			return ""
		}
		return text.Nanoseconds(ns)
	}
	for _, p := range c.Points {
		workers := strconv.Itoa(p.Workers)
		for _, m := range p.Variants {
			for _, role := range m.Roles {
				g.Rows = append(g.Rows, []string{workers, m.Variant, role.Name, text.SI(role.Throughput.Value), interval(role.Throughput, text.SI), took(role.P50), took(role.P99)})
				workers = ""
			}
		}
	}
	g.dropColumns("")
	return g
}

// Metrics gives what the instrumented slices saw at each point of c. It has no
// rows if they saw nothing.
func Metrics(c analysis.Curve) Grid {
	g := Grid{Title: strings.TrimSpace(c.Scenario + " " + c.Setting()), Caption: "counted apart from the timing, without intervals", Columns: []Column{{"workers", true}, {"variant", false}}}
	metrics := analysis.Metrics()
	for _, metric := range metrics {
		g.Columns = append(g.Columns, Column{metric.Title, true})
	}
	g.addRows(c, func(_ analysis.Point, m analysis.Measurement) (cells []string) {
		for _, metric := range metrics {
			cell := text.None
			if value, ok := m.Metrics[metric.Name]; ok {
				cell = metric.Format(value)
			}
			cells = append(cells, cell)
		}
		return cells
	})
	dropped := g.dropColumns(text.None)
	if len(dropped) == len(metrics) {
		return Grid{}
	}
	if len(dropped) > 0 {
		g.Notes = []string{text.List(dropped) + ": " + Unavailable}
	}
	return g
}

func (g *Grid) addRows(c analysis.Curve, cells func(analysis.Point, analysis.Measurement) []string) {
	for _, p := range c.Points {
		workers := strconv.Itoa(p.Workers)
		for _, m := range p.Variants {
			g.Rows = append(g.Rows, append([]string{workers, m.Variant}, cells(p, m)...))
			workers = ""
		}
	}
}

// dropColumns removes the columns of figures that hold only blank, and names them.
func (g *Grid) dropColumns(blank string) (names []string) {
	for i := len(g.Columns) - 1; i >= 2; i-- {
		if slices.ContainsFunc(g.Rows, func(row []string) bool { return row[i] != blank }) {
			continue
		}
		names = slices.Insert(names, 0, g.Columns[i].Name)
		g.Columns = slices.Delete(g.Columns, i, i+1)
		for r, row := range g.Rows {
			g.Rows[r] = slices.Delete(row, i, i+1)
		}
	}
	return names
}

func interval(e analysis.Estimate, format func(float64) string) string {
	if !e.HasInterval() {
		return "none"
	}
	return format(e.Low) + " to " + format(e.High)
}
