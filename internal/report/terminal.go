package report

import (
	"io"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
)

const lineWidth = 100

// Table prints a table for each curve, and then the conclusions. Warnings are
// left to the caller, since they belong on standard error.
func Table(w io.Writer, s *analysis.Summary) error {
	var lines []string
	for _, c := range s.Curves {
		if len(c.Variants) > 0 {
			lines = append(append(lines, Throughput(c).lines()...), "")
		}
		if roles := Roles(c); len(roles.Rows) > 0 {
			lines = append(append(lines, roles.lines()...), "")
		}
	}
	if len(lines) > 0 {
		lines = append(append(lines, wrap(Key, "")...), "")
	}
	for _, sentence := range analysis.Conclusions(s) {
		lines = append(lines, wrap(sentence, "  ")...)
	}
	return writeLines(w, lines)
}

func writeLines(w io.Writer, lines []string) error {
	_, err := io.WriteString(w, strings.Join(lines, "\n")+"\n")
	return err
}

func (g Grid) lines() []string {
	lines := slices.Concat(wrap(g.Title, "  "), wrap(g.Caption, "  "))
	rows := append([][]string{nil}, g.Rows...)
	widths := make([]int, len(g.Columns))
	for i, column := range g.Columns {
		rows[0] = append(rows[0], column.Name)
		for _, row := range rows {
			widths[i] = max(widths[i], text.Width(text.Plain(row[i])))
		}
		if !column.Numeric {
			widths[i] = -widths[i]
		}
	}
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = text.Pad(text.Plain(cell), widths[i])
		}
		lines = append(lines, strings.TrimRight(strings.Join(cells, "  "), " "))
	}
	for _, note := range g.Notes {
		lines = append(lines, wrap(note, "    ")...)
	}
	return lines
}

// wrap breaks s into lines for the terminal, all but the first indented by hang.
func wrap(s, hang string) []string {
	s = text.Plain(s)
	lines := text.Wrap(s, func(line string) bool {
		if !strings.HasPrefix(s, line) {
			line = hang + line
		}
		return text.Width(line) <= lineWidth
	})
	for i := 1; i < len(lines); i++ {
		lines[i] = hang + lines[i]
	}
	return lines
}

// Paragraph breaks s into at most so many lines, none wider than a terminal.
func Paragraph(s string, most int) []string {
	lines := wrap(s, "  ")
	if len(lines) > most {
		lines = lines[:most]
		// The last word makes way, so that the line stays within its width.
		last := lines[most-1]
		lines[most-1] = last[:strings.LastIndex(last, " ")+1] + "…"
	}
	for i := range lines {
		lines[i] = text.Clip(lines[i], lineWidth)
	}
	return lines
}
