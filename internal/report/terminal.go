package report

import (
	"io"
	"strings"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
)

// Table prints the tables of each curve, and then every finding. Warnings are
// left to the caller, since they belong on standard error.
func Table(w io.Writer, s *analysis.Summary) error {
	var b strings.Builder
	for _, c := range s.Curves {
		if len(c.Variants) == 0 {
			continue
		}
		b.WriteString(text.Paragraph("", "  ", c.Title))
		throughputTable(c).writeText(&b)
		if roles := roleTable(c); len(roles.Rows) > 0 {
			roles.writeText(&b)
		}
	}
	for _, c := range s.Loads {
		b.WriteString(text.Paragraph("", "  ", c.Title))
		for _, t := range responseTables(c) {
			t.writeText(&b)
		}
	}
	if b.Len() > 0 {
		b.WriteString(text.Paragraph("", "", key(s)) + "\n")
	}
	for _, f := range analysis.Findings(s) {
		b.WriteString(text.Paragraph("", "  ", f.Text))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func (t table) writeText(b *strings.Builder) {
	b.WriteString(text.Paragraph("", "  ", t.Caption) + t.String())
	for _, note := range t.Notes {
		b.WriteString(text.Paragraph("", "  ", note))
	}
	b.WriteByte('\n')
}

// Paragraph breaks s into at most so many lines, none wider than a terminal.
func Paragraph(s string, most int) []string {
	lines := strings.Split(strings.TrimSuffix(text.Paragraph("", "  ", s), "\n"), "\n")
	if len(lines) > most {
		lines = lines[:most]
		// The last word makes way, so that the line stays within its width.
		last := lines[most-1]
		lines[most-1] = last[:strings.LastIndex(last, " ")+1] + "…"
	}
	for i := range lines {
		lines[i] = text.Clip(lines[i], text.LineWidth)
	}
	return lines
}
