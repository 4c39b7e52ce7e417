package text

import (
	"html"
	"slices"
	"strings"
)

// Table lays out cells for a terminal, Markdown or HTML. Cells and headings are
// raw text, which each form escapes.
type Table struct {
	Columns []Column
	// A row may have fewer cells than there are columns.
	Rows [][]string
	// Indent starts each line in a terminal.
	Indent string
}

// Column is a heading, and how the cells under it are set.
type Column struct {
	Heading string
	Right   bool
	// Width is the least that the column takes in a terminal.
	Width int
}

// Left is a column of names.
func Left(heading string) Column { return Column{Heading: heading} }

// Right is a column of figures.
func Right(heading string) Column { return Column{Heading: heading, Right: true} }

// AtLeast returns c with a least width, for a table that is printed a [Table.Line] at a time.
func (c Column) AtLeast(width int) Column {
	c.Width = width
	return c
}

// NewTable returns a table with no rows. If no column has a heading, a terminal
// gets no line of headings.
func NewTable(columns ...Column) *Table { return &Table{Columns: columns} }

// Add appends a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

// Headings returns the heading of each column.
func (t *Table) Headings() []string {
	headings := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		headings[i] = c.Heading
	}
	return headings
}

// DropEmpty removes the columns that have no text in any row.
func (t *Table) DropEmpty() {
	for i := len(t.Columns) - 1; i >= 0; i-- {
		if slices.ContainsFunc(t.Rows, func(row []string) bool { return cellAt(row, i) != "" }) {
			continue
		}
		t.Columns = slices.Delete(t.Columns, i, i+1)
		for r, row := range t.Rows {
			if i < len(row) {
				t.Rows[r] = slices.Delete(row, i, i+1)
			}
		}
	}
}

// String lays the table out for a terminal. Every line ends in a newline.
func (t *Table) String() string {
	rows := t.Rows
	if headings := t.Headings(); strings.Join(headings, "") != "" {
		rows = append([][]string{headings}, rows...)
	}
	return t.layOut(rows)
}

// Line lays out one row without adding it, for figures that are printed as they
// arrive. Such rows line up as long as their cells fit the columns' least widths.
func (t *Table) Line(cells ...string) string { return t.layOut([][]string{cells}) }

func (t *Table) layOut(rows [][]string) string {
	widths := make([]int, len(t.Columns))
	for i, c := range t.Columns {
		widths[i] = max(c.Width, Width(Plain(c.Heading)))
		for _, row := range rows {
			widths[i] = max(widths[i], Width(Plain(cellAt(row, i))))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		line := t.Indent
		for i, c := range t.Columns {
			if cell := Plain(cellAt(row, i)); c.Right {
				line += terminal.FillLeft(cell, widths[i]) + "  "
			} else {
				line += terminal.FillRight(cell, widths[i]) + "  "
			}
		}
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return out.String()
}

// Markdown returns the table as GitHub reads it. Every line ends in a newline.
func (t *Table) Markdown() string {
	var out strings.Builder
	for r, row := range append([][]string{t.Headings()}, t.Rows...) {
		rule := "|"
		for i, c := range t.Columns {
			out.WriteString("| " + Markdown(cellAt(row, i)) + " ")
			if c.Right {
				rule += "--:|"
			} else {
				rule += "---|"
			}
		}
		out.WriteString("|\n")
		if r == 0 {
			out.WriteString(rule + "\n")
		}
	}
	return out.String()
}

// HTML returns a table element. Cells that are set to the right have the class "right".
func (t *Table) HTML() string {
	var out strings.Builder
	write := func(tag string, row []string) {
		out.WriteString("<tr>")
		for i, c := range t.Columns {
			class := ""
			if c.Right {
				class = ` class="right"`
			}
			out.WriteString("<" + tag + class + ">" + html.EscapeString(Plain(cellAt(row, i))) + "</" + tag + ">")
		}
		out.WriteString("</tr>\n")
	}
	out.WriteString("<table>\n")
	write("th", t.Headings())
	for _, row := range t.Rows {
		write("td", row)
	}
	return out.String() + "</table>"
}

func cellAt(row []string, i int) string {
	if i < len(row) {
		return row[i]
	}
	return ""
}
