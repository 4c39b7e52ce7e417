package c2c

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/plots"
)

const storeNote = "A store is timed with the full fence after it, which waits until other CPUs can see it."

// PlanTable says what each row will use.
func (c *Costs) PlanTable() string {
	t := text.NewTable(text.Left("distance"), text.Left("state"), text.Right("memory node"), text.Left("prepared by CPUs"))
	for _, row := range c.Rows {
		node := ""
		if row.Node >= 0 {
			node = fmt.Sprint(row.Node)
		}
		t.Add(row.Distance, string(row.State), node, sys.FormatList(row.Partners))
	}
	t.DropEmpty()
	return t.String()
}

// Table gives the figures for a terminal, and what a reader must know of them.
func (c *Costs) Table() string {
	t := text.NewTable(text.Left("distance"), text.Left("state"))
	for _, op := range Operations {
		t.Columns = append(t.Columns, text.Right(op))
	}
	t.Columns = append(t.Columns, text.Right("±"))
	for _, row := range c.Rows {
		cells, widest := []string{row.Distance, string(row.State)}, 0.0
		for op, ns := range row.NS {
			cells, widest = append(cells, text.Number(row.value(op))), max(widest, ns.High/ns.Value-1, 1-ns.Low/ns.Value)
		}
		if row.Missing == nil {
			cells = append(cells, fmt.Sprintf("%.0f%%", math.Ceil(100*widest)))
		}
		t.Add(cells...)
	}
	out := t.String() + "\n"
	for _, note := range append([]string{c.caption() + "; ± is the row's widest 95% interval.", storeNote}, c.notes()...) {
		out += text.Paragraph("", "", note)
	}
	return out
}

// value is NaN for a row that has no figures.
func (r CostRow) value(op int) float64 {
	if r.Missing != nil {
		return math.NaN()
	}
	return r.NS[op].Value
}

func (c *Costs) caption() string {
	return fmt.Sprintf("Nanoseconds for one operation on CPU %d, as the median of the rounds", c.CPU)
}

func (c *Costs) notes() (notes []string) {
	disturbed, clean, cas := 0, 0, slices.Index(Operations[:], "cas")
	for _, row := range c.Rows {
		disturbed, clean = disturbed+row.disturbed, clean+len(row.rounds[0])
		if row.State != Modified || row.Missing != nil {
			continue
		}
		times := slices.Sorted(slices.Values(row.rounds[cas]))
		if low, high := times[len(times)/10], times[len(times)*9/10]; high > 1.5*low {
			notes = append(notes, fmt.Sprintf("%q is not one distance: cas on a modified line took %s ns in some rounds and %s ns in others. "+
				"Either a hypervisor moves the CPUs, or they fall into groups, which atomstress c2c finds and --c2c follows.", row.Distance, text.Number(low), text.Number(high)))
		}
	}
	if disturbed > 0 {
		notes = append(notes, fmt.Sprintf("%d of %d rounds were disturbed and left out.", disturbed, disturbed+clean))
	}
	return notes
}

// Unmeasured says which figures are missing and why, or is nil.
func (c *Costs) Unmeasured() error {
	var causes []error
	rows := map[error][]string{}
	for _, row := range c.Rows {
		if row.Missing == nil {
			continue
		}
		if rows[row.Missing] == nil {
			causes = append(causes, row.Missing)
		}
		rows[row.Missing] = append(rows[row.Missing], row.Distance+" "+string(row.State))
	}
	for i, cause := range causes {
		causes[i] = fmt.Errorf("no figures for %s: %w", text.List(rows[cause]), cause)
	}
	if len(c.machine.CPUs) < 2 {
		causes = append(causes, errors.New("shared and modified lines need a second CPU, and only one is usable; widen --cpus, the affinity mask or the cpuset"))
	}
	return errors.Join(causes...)
}

// CSV has a line for each figure that was measured, nearest first.
func (c *Costs) CSV() ([]byte, error) {
	records := [][]string{{"operation", "state", "distance", "ns", "low", "high"}}
	for _, row := range c.Rows {
		for op, ns := range row.NS {
			if row.Missing == nil {
				records = append(records, []string{Operations[op], string(row.State), row.Distance, fmt.Sprintf("%.2f", ns.Value), fmt.Sprintf("%.2f", ns.Low), fmt.Sprintf("%.2f", ns.High)})
			}
		}
	}
	var out bytes.Buffer
	err := csv.NewWriter(&out).WriteAll(records)
	return out.Bytes(), err
}

// PNG draws the table as a heat map.
func (c *Costs) PNG(subtitle string) ([]byte, error) {
	h := plots.HeatMap{
		Title: "What one atomic operation costs", Subtitles: []string{subtitle, c.caption()}, Columns: Operations[:], Across: "operation", Unit: "ns", High: 1,
		Footnote: strings.Join(slices.Concat([]string{storeNote}, c.notes(), []string{"Drawn by atomstress."}), " "),
		Cell: func(row, op int) (float64, string) {
			return c.Rows[row].value(op), text.Number(c.Rows[row].value(op))
		},
	}
	for _, row := range c.Rows {
		h.Rows = append(h.Rows, row.Distance+" · "+string(row.State))
		for _, ns := range row.NS {
			h.High = max(h.High, ns.Value)
		}
	}
	return h.PNG()
}
