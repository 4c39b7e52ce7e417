package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchfmt"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
)

const (
	unsustainable = "unsustainable"
	responseKey   = "Times run from when each operation was due. A dash is for too few operations."
	briefLoadKey  = "± is the 95% interval; * marks a difference from the first variant beyond chance."
)

// responseRows calls add for all the operations of each variant at each load of c, and
// then for each kind. The load and the variant are blank where the row above has them.
func responseRows(c analysis.LoadCurve, kinds []string, add func(load, name string, r *analysis.Response, times analysis.ResponseTimes)) {
	for _, p := range c.Points {
		load := analysis.LoadText(p.Load)
		for _, r := range p.Variants {
			add(load, r.Variant, r, r.Times[0])
			for _, kind := range kinds {
				if !r.Unsustainable {
					add("", "  "+kind, r, r.Of(kind))
				}
			}
			load = ""
		}
	}
}

// responseTables gives c's response times, and their ratios if it has any.
func responseTables(c analysis.LoadCurve) []table {
	columns := []text.Column{text.Right("load"), text.Left("variant")}
	for _, percentile := range analysis.Percentiles {
		columns = append(columns, text.Right(percentile.Name), text.Left("95% interval"))
	}
	times := table{Table: text.NewTable(columns...), Caption: "Response times, with the load in " + c.Unit + " per second. " + responseKey}
	ratios := table{Table: text.NewTable(slices.Clone(columns)...), Caption: "The same, over " + c.Variants[0] + "'s: less is better. A * marks a difference beyond chance."}
	var load, ratioLoad string
	responseRows(c, c.Kinds(), func(newLoad, name string, r *analysis.Response, t analysis.ResponseTimes) {
		load, ratioLoad = cmp.Or(newLoad, load), cmp.Or(newLoad, ratioLoad)
		row, ratioRow := []string{newLoad, name}, []string{ratioLoad, name}
		for _, at := range t.At {
			row = append(row, text.Nanoseconds(at.Time.Value), shortInterval(at.Time))
			ratioRow = append(ratioRow, text.Ratio(at.Ratio.Value), "")
			if at.Ratio.Known() {
				ratioRow[len(ratioRow)-1] = strings.TrimSpace(interval(at.Ratio, text.Ratio) + " " + mark(at))
			}
		}
		if r.Unsustainable {
			row = []string{newLoad, name, unsustainable, "served " + text.SI(r.Served.Value) + "/s", "", "", "", ""}
		}
		if times.Add(row...); t.At[0].Ratio.Known() {
			ratios.Add(ratioRow...)
			ratioLoad = ""
		}
		if t.Kind == "" && len(r.Doubts) > 0 {
			times.Notes = append(times.Notes, fmt.Sprintf("doubts of %s at %s: %s", name, load, strings.Join(doubtTexts(r), "; ")))
		}
	})
	if len(ratios.Rows) == 0 {
		return []table{times}
	}
	return []table{times, ratios}
}

func doubtTexts(r *analysis.Response) (texts []string) {
	for _, doubt := range r.Doubts {
		texts = append(texts, analysis.DoubtText(doubt))
	}
	return texts
}

// shortInterval names a unit that both bounds have only once.
func shortInterval(e analysis.Estimate) string {
	if !e.HasInterval() {
		return ""
	}
	low, high := text.Nanoseconds(e.Low), text.Nanoseconds(e.High)
	if number, unit, _ := strings.Cut(low, " "); strings.HasSuffix(high, " "+unit) {
		low = number
	}
	return low + " to " + high
}

func mark(at analysis.Percentile) string {
	if at.Differs {
		return "*"
	}
	return " "
}

// briefLoads gives the response times in at most so many lines. If there is no room, the
// kinds of operation go first, then the least telling loads, and then the later curves.
func briefLoads(curves []analysis.LoadCurve, most int) string {
	const frame = 4 // a blank line, two of key, and what is left out
	layOut := func(apart bool) (lines []string) {
		t := text.NewTable(text.Right(""), text.Left(""), text.Right(""), text.Right(""), text.Right(""), text.Right(""))
		for _, c := range curves {
			var kinds []string
			if apart {
				kinds = c.Kinds()
			}
			heading := []string{"load", text.Clip(text.Plain(c.Name), widestLabel-10), "median ", "p99 ", "p99.9 ", ""}
			if len(c.Variants) > 1 {
				heading[5] = "p99 ratio "
			}
			t.Add(heading...)
			responseRows(c, kinds, func(load, name string, r *analysis.Response, times analysis.ResponseTimes) {
				row := []string{load, text.Clip(text.Plain(name), widestLabel-10), unsustainable + " ", "", "", ""}
				for i, at := range times.At {
					if !r.Unsustainable {
						row[2+i] = text.Nanoseconds(at.Time.Value) + reach(at.Time) + mark(at)
					}
				}
				if tail := times.At[analysis.P99]; tail.Ratio.Known() {
					row[5] = text.Ratio(tail.Ratio.Value) + reach(tail.Ratio) + mark(tail)
				}
				t.Add(row...)
			})
		}
		return slices.Collect(strings.Lines(t.String()))
	}
	lines := layOut(true)
	all := len(lines)
	if all > most-frame {
		lines = layOut(false)
	}
	curves = slices.Clone(curves)
	for thinned := true; thinned && len(lines) > most-frame; lines = layOut(false) {
		thinned = false
		for i, c := range curves {
			if len(c.Points) > 2 {
				curves[i].Points, thinned = withoutLeastTelling(c.Points), true
			}
		}
	}
	lines = lines[:min(len(lines), max(2, most-frame))]
	out := "\n" + strings.Join(lines, "") + responseKey + "\n" + briefLoadKey + "\n"
	if len(lines) < all {
		out += fmt.Sprintf("These are %d of the %d rows.\n", len(lines), all)
	}
	return out
}

// withoutLeastTelling drops the highest load if most variants cannot sustain it, which a
// finding has said, and otherwise the lowest.
func withoutLeastTelling(points []analysis.LoadPoint) []analysis.LoadPoint {
	highest := points[len(points)-1].Variants
	if sustained := slices.DeleteFunc(slices.Clone(highest), func(r *analysis.Response) bool { return r.Unsustainable }); 2*len(sustained) < len(highest) {
		return points[:len(points)-1]
	}
	return points[1:]
}

// responseColumns names the CSV's columns for one kind of operation, or for "" those for all.
func responseColumns(kind string) (names []string) {
	if kind != "" {
		kind += "_"
	}
	for _, percentile := range []string{"p50", "p99", "p99_9"} {
		for _, figure := range []string{"ns", "low_ns", "high_ns", "ratio", "ratio_low", "ratio_high", "differs"} {
			names = append(names, kind+"response_"+percentile+"_"+figure)
		}
	}
	return append(names, kind+"response_count")
}

// responseCells follows [responseColumns].
func responseCells(t analysis.ResponseTimes) (cells []string) {
	for _, at := range t.At {
		differs := ""
		if at.Ratio.HasInterval() {
			differs = strconv.FormatBool(at.Differs)
		}
		cells = append(cells, number(at.Time.Value), number(at.Time.Low), number(at.Time.High), number(at.Ratio.Value), number(at.Ratio.Low), number(at.Ratio.High), differs)
	}
	return append(cells, strconv.FormatUint(t.Count, 10))
}

// withLoadRows adds a row for each variant under each load to the rows of a CSV, and the
// columns that those need.
func withLoadRows(rows [][]string, s *analysis.Summary) [][]string {
	if len(s.Loads) == 0 {
		return rows
	}
	kinds := []string{""}
	for _, c := range s.Loads {
		kinds = append(kinds, c.Kinds()...)
	}
	kinds = slices.Compact(slices.Sorted(slices.Values(kinds)))
	usual := slices.Clone(rows[0])
	rows[0] = append(rows[0], "arrivals", "sustained")
	for _, kind := range kinds {
		rows[0] = append(rows[0], responseColumns(kind)...)
	}
	for _, c := range s.Loads {
		for _, p := range c.Points {
			for _, r := range p.Variants {
				known := map[string]string{
					"scenario": c.Scenario, "params": p.Params, "place": c.Place, "sched": c.Sched, "workers": strconv.Itoa(c.Workers), "variant": r.Variant,
					"ops_per_sec": number(r.Served.Value), "low": number(r.Served.Low), "high": number(r.Served.High), "mem": c.Mem, "reference": c.Variants[0],
					"runs": strconv.Itoa(r.Served.Runs), "doubts": strings.Join(r.Doubts, "; "), "label": s.Label,
				}
				var row []string
				for _, name := range usual {
					row = append(row, known[name])
				}
				row = append(row, number(p.Load), strconv.FormatBool(!r.Unsustainable))
				for _, kind := range kinds {
					row = append(row, responseCells(r.Of(kind))...)
				}
				rows = append(rows, row)
			}
		}
	}
	for i, row := range rows {
		rows[i] = append(row, make([]string, len(rows[0])-len(row))...)
	}
	return rows
}

// benchLoads writes a line for each run under a load, with that run's own percentiles.
func benchLoads(writer *benchfmt.Writer, line benchfmt.Result, s *analysis.Summary) error {
	for _, c := range s.Loads {
		for _, p := range c.Points {
			for _, r := range p.Variants {
				line.Name = benchName(analysis.Curve{Key: p.Key}, r.Variant, c.Workers)
				for _, run := range r.Runs() {
					line.Values = []benchfmt.Value{{Value: rounded(run.Served.Value), Unit: "ops/s"}}
					for i, at := range run.Times[0].At {
						if at.Time.Known() && !r.Unsustainable {
							line.Values = append(line.Values, benchfmt.Value{Value: rounded(at.Time.Value), Unit: "response-" + analysis.Percentiles[i].Name + "-ns"})
						}
					}
					if err := writer.Write(&line); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}
