package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
)

// Markdown writes the findings, the warnings, the tables and the machine.
func Markdown(w io.Writer, s *analysis.Summary) error {
	var b strings.Builder
	fmt.Fprintf(&b, "# atomstress: %s\n\n", text.Markdown(s.Label))
	var findings []string
	for _, f := range analysis.Findings(s) {
		findings = append(findings, f.Text)
	}
	bullets(&b, findings)
	if len(s.Warnings) > 0 {
		b.WriteString("## Warnings\n\n")
		bullets(&b, s.Warnings)
	}
	for _, c := range s.Curves {
		if len(c.Variants) == 0 {
			continue
		}
		fmt.Fprintf(&b, "## %s\n\n", text.Markdown(c.Title))
		throughputTable(c).writeMarkdown(&b)
		if roles := roleTable(c); len(roles.Rows) > 0 {
			roles.writeMarkdown(&b)
		}
		if metrics := metricTable(s, c); len(metrics.Rows) > 0 {
			b.WriteString("<details><summary>Metrics</summary>\n\n")
			metrics.writeMarkdown(&b)
			b.WriteString("</details>\n\n")
		}
	}
	for _, c := range s.Loads {
		fmt.Fprintf(&b, "## %s\n\n", text.Markdown(c.Title))
		for _, t := range responseTables(c) {
			t.writeMarkdown(&b)
		}
	}
	fmt.Fprintf(&b, "%s\n\n", text.Markdown(key(s)))
	if machine := machines(s); len(machine.Rows) > 0 {
		fmt.Fprintf(&b, "## Machine\n\n%s\n", machine.Markdown())
	}
	_, err := io.WriteString(w, strings.TrimSuffix(b.String(), "\n"))
	return err
}

func bullets(b *strings.Builder, items []string) {
	for _, item := range items {
		fmt.Fprintf(b, "- %s\n", text.Markdown(item))
	}
	if len(items) > 0 {
		b.WriteByte('\n')
	}
}

func (t table) writeMarkdown(b *strings.Builder) {
	fmt.Fprintf(b, "%s\n\n%s\n", text.Markdown(t.Caption), t.Table.Markdown())
	bullets(b, t.Notes)
}
