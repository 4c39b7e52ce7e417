package c2c

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/internal/text"
)

const csvShape = "expected one row and one column for each CPU, with no header or labels"

// csvRow is the cells of one line.
type csvRow struct {
	line  int
	cells []string
}

func (r csvRow) empty() bool { return strings.Join(r.cells, "") == "" }

// blank reports whether a cell is one of the ways to write no latency.
func blank(cell string) bool {
	ns, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	return err == nil && (ns == 0 || math.IsNaN(ns)) || slices.Contains([]string{"", "-", "na", "n/a", "null"}, strings.ToLower(cell))
}

// decimalMark finds the mark that the file uses, from the cells that can be read in
// only one way. A cell such as 2,018 cannot.
func decimalMark(rows []csvRow, separator rune) (string, error) {
	mark, doubtful, plain := "", "", 0
	for _, row := range rows {
		for _, cell := range row.cells {
			if blank(cell) {
				continue
			}
			_, withPoint := text.ParseNumber(cell, ".")
			_, withComma := text.ParseNumber(cell, ",")
			switch {
			case withPoint == nil && withComma != nil:
				mark = cmp.Or(mark, ".")
			case withPoint != nil && withComma == nil:
				mark = cmp.Or(mark, ",")
			case withPoint != nil:
			case strings.ContainsAny(cell, ".,"):
				doubtful = cmp.Or(doubtful, cell)
			default:
				plain++
			}
		}
	}
	switch {
	case mark != "" || doubtful == "":
		return mark, nil
	case strings.Contains(doubtful, ".") && (plain == 0 || separator == ','):
		return ".", nil
	}
	return "", fmt.Errorf("%q could have a decimal mark or a mark of thousands, and no other cell tells which: save the numbers with a decimal point, and no marks of thousands", doubtful)
}

// parseCSV reads the output of core-to-core-latency --csv, where row i has the
// latencies to the CPUs before it, and CPUs are numbered by their rows.
func parseCSV(data []byte) (*Matrix, error) {
	rows, separator, err := csvRows(data)
	if err != nil {
		return nil, err
	}
	width := 0
	for _, row := range rows {
		width = max(width, len(row.cells))
	}
	// The first row is empty, so an editor may drop it, or add others like it.
	if len(rows) != width {
		rows = slices.DeleteFunc(rows, csvRow.empty)
	}
	if len(rows) > 0 && !blank(rows[0].cells[0]) {
		rows = slices.Insert(rows, 0, csvRow{})
	}
	n := len(rows)
	if err := checkSize(n); err != nil {
		return nil, fmt.Errorf("%w; %s", err, csvShape)
	}
	if labels := rows[0].cells; len(labels) > 2 && slices.Contains([]string{"0 1", "1 2"}, labels[1]+" "+labels[2]) {
		return nil, fmt.Errorf("line %d numbers the columns; %s", rows[0].line, csvShape)
	}
	if width > n {
		return nil, fmt.Errorf("it has %d columns and %d rows, so it is cut short or its lines end in an extra separator; %s", width, n, csvShape)
	}
	decimal, err := decimalMark(rows, separator)
	if err != nil {
		return nil, err
	}
	m := newMatrix(singles(n))
	for i, row := range rows {
		for j, cell := range row.cells {
			if blank(cell) {
				continue
			}
			ns, err := text.ParseNumber(cell, decimal)
			if err == nil {
				err = m.add(i, j, ns)
			}
			if err != nil {
				return nil, fmt.Errorf("line %d, column %d: %w; %s", row.line, j+1, err, csvShape)
			}
		}
		if len(row.cells) < i {
			return nil, fmt.Errorf("line %d has %d of its %d latencies, so the file may be cut short; %s", row.line, len(row.cells), i, csvShape)
		}
	}
	return m, nil
}

// csvRows splits at semicolons or tabs if there are any, as spreadsheets write
// them where the comma is the decimal mark.
func csvRows(data []byte) (rows []csvRow, separator rune, err error) {
	data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	reader := csv.NewReader(bytes.NewReader(data))
	reader.FieldsPerRecord = -1
	if i := bytes.IndexAny(data, ";\t|"); i >= 0 {
		reader.Comma = rune(data[i])
	} else if !bytes.Contains(data, []byte(",")) {
		reader.Comma, reader.TrimLeadingSpace = ' ', true // as numpy saves a matrix
	}
	for line := range bytes.Lines(data) {
		if bytes.Count(line, []byte{byte(reader.Comma)}) > maxCPUs {
			return nil, 0, fmt.Errorf("it has more columns than the limit of %d CPUs", maxCPUs)
		}
	}
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, reader.Comma, nil
		}
		if err != nil {
			return nil, 0, fmt.Errorf("%w; %s", err, csvShape)
		}
		if len(rows) > 2*maxCPUs {
			return nil, 0, fmt.Errorf("it has more rows than the limit of %d CPUs", maxCPUs)
		}
		if reader.Comma == ' ' && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		if line, _ := reader.FieldPos(0); len(cells) > 0 {
			rows = append(rows, csvRow{line, cells})
		}
	}
}
