package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/alecthomas/kong"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/report"
	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/results"
)

func init() { register[exportCmd]("export", "Print a result as CSV, Markdown or Go benchmarks.") }

type exportCmd struct {
	Result string `arg:"" help:"A result file, a sweep's directory, or - for standard input."`
	Format string `enum:"csv,bench,markdown,table,brief" default:"csv" placeholder:"csv|bench|markdown|table|brief" help:"The format (default csv)."`
	Out    string `default:"-" placeholder:"FILE" help:"Write this file, whole or not at all (default: standard output)."`
}

func (*exportCmd) Help() string {
	return `csv has a row for each variant at each point. bench has a line for each run, for benchstat. markdown has the findings and tables. table is what sweep --full prints, and brief what sweep prints.

Examples:

  atomstress export before --out before.csv
  atomstress export before --format bench | benchstat -col /variant -
  ssh server cat run/result.jsonl | atomstress export - --format brief`
}

func (c *exportCmd) Run(a *app, parsed *kong.Context) error {
	if err := typedIn(parsed).refuseBlank(); err != nil {
		return err
	}
	if c.Out != standardStream && holdsResult(c.Out) {
		return fmt.Errorf("%s is a result, and an export cannot be turned back into one; choose another --out", c.Out)
	}
	var out bytes.Buffer
	var summaries []*analysis.Summary
	err := a.untilInterrupted(func() (err error) {
		if _, summaries, err = a.summarizeFiles([]string{c.Result}); err != nil {
			return err
		}
		return exporters[c.Format](&out, summaries[0])
	})
	if err != nil {
		return err
	}
	return cmp.Or(a.writeOut(c.Out, out.Bytes()), statusOf(summaries))
}

// writeOut writes a file whole or not at all, or standard output.
func (a *app) writeOut(path string, data []byte) error {
	if path != standardStream {
		return sys.WriteFile(path, data)
	}
	_, err := a.stdout.Write(data)
	return err
}

var exporters = map[string]func(io.Writer, *analysis.Summary) error{
	"csv": report.CSV, "bench": report.Bench, "markdown": report.Markdown, "table": report.Table,
	"brief": func(w io.Writer, s *analysis.Summary) error { return report.Brief(w, s, screenLines-warningLines) },
}

func holdsResult(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	_, err := results.ReadFile(path)
	return err == nil
}
