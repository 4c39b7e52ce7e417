package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/report"
	"github.com/atomstress/atomstress/internal/sys"
)

func init() { register[reportCmd]("report", "Write results as one self-contained HTML page.") }

type reportCmd struct {
	Results      []string      `arg:"" name:"result" help:"Result files, sweeps' directories, or the output of go test -bench; - is standard input."`
	Out          string        `default:"report.html" placeholder:"FILE" help:"The page to write, or - for standard output (default report.html)."`
	Baseline     string        `placeholder:"OLD" help:"Also compare each result with this one."`
	Threshold    lossThreshold `default:"5%" placeholder:"PERCENT" help:"With --baseline, the smallest loss that counts as a regression (default 5%)."`
	Absolute     bool          `help:"With --baseline, compare raw throughput."`
	OtherMachine bool          `help:"With --baseline, compare even across machine classes."`
	Force        bool          `help:"Overwrite a file that is not an HTML page."`
}

func (*reportCmd) Help() string {
	return `The page holds the conclusions, plots, tables, machines, warnings and the commands to reproduce, and works offline. A regression does not change the exit status: compare and check are the gates.

Examples:

  atomstress report before
  atomstress report two-sockets four-sockets --out servers.html
  atomstress report after --baseline before`
}

func (c *reportCmd) Run(a *app) error {
	if !c.Force && c.Out != standardStream && holdsOtherThanHTML(c.Out) {
		return fmt.Errorf("%s exists and is not an HTML page; choose another --out, or overwrite it with --force", c.Out)
	}
	var page bytes.Buffer
	if err := a.untilInterrupted(func() error { return c.compose(a, &page) }); err != nil {
		return err
	}
	if c.Out == standardStream {
		_, err := page.WriteTo(a.stdout)
		return err
	}
	if err := sys.WriteFile(c.Out, page.Bytes()); err != nil {
		return err
	}
	_, err := fmt.Fprintln(a.stdout, c.Out)
	return err
}

func (c *reportCmd) compose(a *app, page io.Writer) error {
	read, summaries, err := a.summarizeFiles(c.Results)
	if err != nil {
		return err
	}
	var comparisons []*compare.Comparison
	if c.Baseline != "" {
		old, err := a.readForVerdict(c.Baseline)
		if err != nil {
			return err
		}
		flags := storedFlags{Absolute: c.Absolute, OtherMachine: c.OtherMachine}
		for i, r := range read {
			r.Header.Label = summaries[i].Label
			comparisons = append(comparisons, compare.Results(old, r, flags.options(c.Threshold)))
		}
	}
	return report.HTML(page, summaries, comparisons)
}

// holdsOtherThanHTML keeps a slip, such as --out before a list of results, from
// costing a result.
func holdsOtherThanHTML(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 512))
	start = bytes.TrimSpace(start)
	return err != nil || len(start) > 0 && start[0] != '<'
}
