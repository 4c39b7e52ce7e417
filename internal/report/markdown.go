package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
)

// Markdown writes the conclusions, the warnings, the tables and the machine.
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
		throughput := Throughput(c)
		fmt.Fprintf(&b, "## %s\n\nThe %s.\n\n", text.Markdown(throughput.Title), text.Markdown(throughput.Caption))
		markdownTable(&b, throughput)
		if roles := Roles(c); len(roles.Rows) > 0 {
			fmt.Fprintf(&b, "By role, the %s.\n\n", text.Markdown(roles.Caption))
			markdownTable(&b, roles)
		}
		if metrics := Metrics(c); len(metrics.Rows) > 0 {
			fmt.Fprintf(&b, "<details><summary>Metrics %s</summary>\n\n", metrics.Caption)
			markdownTable(&b, metrics)
			b.WriteString("</details>\n\n")
		}
	}
	fmt.Fprintf(&b, "%s\n\n", text.Markdown(Key))
	if machine := Machines([]*analysis.Summary{s}); len(machine.Rows) > 0 {
		b.WriteString("## Machine\n\n")
		markdownTable(&b, machine)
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

func markdownTable(b *strings.Builder, g Grid) {
	rule := "|"
	for _, column := range g.Columns {
		fmt.Fprintf(b, "| %s ", text.Markdown(column.Name))
		if column.Numeric {
			rule += "--:|"
		} else {
			rule += "---|"
		}
	}
	fmt.Fprintf(b, "|\n%s\n", rule)
	for _, row := range g.Rows {
		for _, cell := range row {
			fmt.Fprintf(b, "| %s ", text.Markdown(cell))
		}
		b.WriteString("|\n")
	}
	b.WriteByte('\n')
	bullets(b, g.Notes)
}
