package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/results"
)

const (
	mostFindings, mostRoles = 7, 3
	// findingLines is the most that the sentences may take, and leastFindingLines
	// what a long table must leave them.
	findingLines, leastFindingLines = 14, 8

	briefKey = "Under each rate are the ratios to it. ± is the 95% interval; * marks a difference beyond chance."
)

// Brief prints the chief findings and one compact table, in at most so many
// lines, or 18 if that is more.
func Brief(w io.Writer, s *analysis.Summary, most int) error {
	const frame = 4 // a blank line, the key, a note on the rates, and what is left out
	if s.Header.Plan.Benchmarks != nil {
		return briefBenchmarks(w, s)
	}
	most = max(most, 18)
	curves := slices.DeleteFunc(slices.Clone(s.Curves), func(c analysis.Curve) bool { return len(c.Variants) == 0 })
	room := min(findingLines, max(leastFindingLines, most-frame-rowsFor(curves)))
	var lines []string
	var findings []analysis.Finding
	for _, f := range analysis.Findings(s) {
		paragraph := Paragraph(f.Text, 4)
		if len(lines)+len(paragraph) > room || len(findings) == mostFindings {
			break
		}
		lines, findings = append(lines, paragraph...), append(findings, f)
	}
	out := strings.Join(lines, "\n") + "\n"
	if len(curves) == 0 && len(s.Loads) > 0 {
		out += briefLoads(s.Loads, most-len(lines))
	}
	if len(curves) > 0 {
		compact, cells := compactTable(tellingCurves(curves, findings, most-frame-len(lines)), findings, s.Header.Machine.CPUs)
		out += "\n" + compact.String() + briefKey + "\n"
		if note := s.RateNote(); note != "" {
			out += note + "\n"
		}
		if all := measurementsIn(curves); cells < all {
			out += fmt.Sprintf("These are %d of the %d figures.\n", cells, all)
		}
	}
	_, err := io.WriteString(w, out)
	return err
}

func measurementsIn(curves []analysis.Curve) (n int) {
	for _, c := range curves {
		for _, p := range c.Points {
			n += len(p.Variants)
		}
	}
	return n
}

// continues reports whether c can be a further row under the heading of the curve before it.
func continues(c, before analysis.Curve) bool {
	return len(c.Variants) == 1 && slices.Equal(c.Variants, before.Variants) && c.Scenario == before.Scenario &&
		slices.EqualFunc(c.Points, before.Points, func(a, b analysis.Point) bool { return a.Workers == b.Workers })
}

// row is a variant, or one of the roles under it.
type row struct{ variant, role string }

func rowsOf(c analysis.Curve) (rows []row) {
	roles := rolesIn(c)
	for _, variant := range c.Variants {
		rows = append(rows, row{variant: variant})
		for _, role := range roles {
			rows = append(rows, row{variant, role})
		}
	}
	return rows
}

// rolesIn names the first few roles of c.
func rolesIn(c analysis.Curve) (names []string) {
	for _, p := range c.Points {
		for _, m := range p.Variants {
			for _, role := range m.Roles {
				if len(names) < mostRoles && !slices.Contains(names, role.Name) {
					names = append(names, role.Name)
				}
			}
		}
	}
	return names
}

func rowsFor(curves []analysis.Curve) (rows int) {
	for i, c := range curves {
		if rows += len(rowsOf(c)); i == 0 || !continues(c, curves[i-1]) {
			rows++
		}
	}
	return rows
}

// tellingCurves keeps those that fit in so many rows, in the order of the plan.
// The curves of the first findings have first claim.
func tellingCurves(curves []analysis.Curve, findings []analysis.Finding, rows int) (kept []analysis.Curve) {
	rank, planned := map[results.Key]int{}, map[results.Key]int{}
	for i, f := range findings {
		rank[f.Curve] = max(rank[f.Curve], len(findings)-i)
	}
	for i, c := range curves {
		planned[c.Key] = i
	}
	for _, c := range slices.SortedStableFunc(slices.Values(curves), func(a, b analysis.Curve) int { return rank[b.Key] - rank[a.Key] }) {
		c.Variants = tellingVariants(c, (rows-1)/(1+len(rolesIn(c))))
		more := append(slices.Clone(kept), c)
		slices.SortFunc(more, func(a, b analysis.Curve) int { return planned[a.Key] - planned[b.Key] })
		if rowsFor(more) <= rows {
			kept = more
		}
	}
	return kept
}

// tellingVariants keeps the reference and those that differ most from it.
func tellingVariants(c analysis.Curve, most int) []string {
	if len(c.Variants) <= most {
		return c.Variants
	}
	effects := map[string]float64{c.Variants[0]: math.Inf(1)}
	for _, p := range c.Points {
		for _, m := range p.Variants {
			effects[m.Variant] = max(effects[m.Variant], effect(m))
		}
	}
	ranked := slices.SortedStableFunc(slices.Values(c.Variants), func(a, b string) int { return cmp.Compare(effects[b], effects[a]) })
	return slices.DeleteFunc(slices.Clone(c.Variants), func(v string) bool { return !slices.Contains(ranked[:most], v) })
}

// effect is the size of the difference from the reference that is sure.
func effect(m analysis.Measurement) float64 {
	if !m.Differs {
		return 0
	}
	return max(math.Log(m.Ratio.Low), -math.Log(m.Ratio.High))
}

// tellingPoints returns at most so many of c's points: those that the findings quote,
// with both sides of a boundary or neither, then the first, the full machine, the
// clearest difference, and others evenly between.
func tellingPoints(c analysis.Curve, findings []analysis.Finding, cpus, most int) []analysis.Point {
	var wanted [][]int
	for _, f := range findings {
		if f.Curve.Scenario == c.Scenario && f.Curve.Params == c.Params {
			wanted = append(wanted, f.Workers)
		}
	}
	clearest := slices.MaxFunc(c.Points, func(a, b analysis.Point) int { return cmp.Compare(largestEffect(a, cpus), largestEffect(b, cpus)) })
	wanted = append(wanted, []int{c.Points[0].Workers}, []int{cpus}, []int{clearest.Workers})
	for parts := 1; parts <= 2*most; parts++ {
		for part := 1; part <= parts; part++ {
			wanted = append(wanted, []int{c.Points[part*(len(c.Points)-1)/parts].Workers})
		}
	}
	var counts []int
	var picked []analysis.Point
	for _, more := range wanted {
		grown := slices.DeleteFunc(slices.Clone(c.Points), func(p analysis.Point) bool {
			return !slices.Contains(counts, p.Workers) && !slices.Contains(more, p.Workers)
		})
		if len(grown) <= most {
			counts, picked = append(counts, more...), grown
		}
	}
	return picked
}

// largestEffect is zero with more workers than CPUs, which few would run.
func largestEffect(p analysis.Point, cpus int) (largest float64) {
	for _, m := range p.Variants {
		if cpus == 0 || p.Workers <= cpus {
			largest = max(largest, effect(m))
		}
	}
	return largest
}
