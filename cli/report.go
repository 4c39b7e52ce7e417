package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/report"
	"github.com/atomstress/atomstress/internal/text"
)

func init() { register[reportCmd]("report", "Write results as one self-contained HTML page.") }

type reportCmd struct {
	Results      []string      `arg:"" name:"result" help:"Result files, sweeps' directories, or the output of go test -bench; - is standard input."`
	Out          string        `default:"report.html" placeholder:"FILE" help:"The page to write, or - for standard output (default report.html)."`
	Baseline     string        `placeholder:"OLD" help:"Also compare each result with this one."`
	Threshold    lossThreshold `placeholder:"PERCENT" help:"With --baseline, the smallest loss that counts as a regression (default 5%)."`
	Absolute     bool          `help:"With --baseline, compare raw throughput."`
	OtherMachine bool          `help:"With --baseline, compare even across machine classes."`
	Unsure       *string       `enum:"pass,fail" placeholder:"pass|fail" help:"With --baseline, what to do when noise leaves a regression open: exit 0, or exit 4 (the default)."`
	Force        bool          `help:"Overwrite a file that is not an HTML page."`
}

func (*reportCmd) Help() string {
	return `The page holds the findings, plots, tables, machines, warnings and the commands to reproduce, and works offline. With --baseline it exits as compare does, once the page is written: 1 for a regression, and 4 if it cannot judge.

Examples:

  atomstress report before
  atomstress report two-sockets four-sockets --out servers.html
  atomstress report after --baseline before`
}

func (c *reportCmd) Run(a *app, parsed *kong.Context) error {
	if err := typedIn(parsed).refuseBlank(); err != nil {
		return err
	}
	switch comparing := typedIn(parsed).among("threshold", "absolute", "other-machine", "unsure"); {
	case c.Baseline == "" && len(comparing) > 0:
		return fmt.Errorf("%s would do nothing without --baseline: name the result to compare with", text.List(comparing))
	case c.Force && c.Out == standardStream:
		return errors.New("--force would do nothing, since --out - replaces no file: leave it out")
	case !c.Force && c.Out != standardStream && holdsOtherThanHTML(c.Out):
		return fmt.Errorf("%s exists and is not an HTML page; choose another --out, or overwrite it with --force", c.Out)
	}
	var page bytes.Buffer
	var summaries []*analysis.Summary
	var comparisons []*compare.Comparison
	if err := a.untilInterrupted(func() (err error) {
		if summaries, comparisons, err = c.read(a); err != nil {
			return err
		}
		return report.HTML(&page, summaries, comparisons)
	}); err != nil {
		return err
	}
	if err := a.writeOut(c.Out, page.Bytes()); err != nil {
		return err
	}
	if c.Out != standardStream {
		fmt.Fprintln(a.stdout, c.Out)
	}
	status := statusOf(summaries)
	// A regression in one result outranks doubt about another.
	if at := slices.IndexFunc(comparisons, func(v *compare.Comparison) bool { return v.Verdict == compare.Regression }); at >= 0 {
		comparisons = comparisons[at : at+1]
	}
	for _, verdict := range comparisons {
		if err := a.verdictStatus(verdict, c.Unsure); err != nil {
			fmt.Fprint(a.stderr, text.Paragraph("", "  ", verdict.New.Label+": "+verdict.Explanation))
			status = cmp.Or(status, err)
		}
	}
	return status
}

func (c *reportCmd) read(a *app) (summaries []*analysis.Summary, comparisons []*compare.Comparison, err error) {
	read, summaries, err := a.summarizeFiles(c.Results)
	if err != nil || c.Baseline == "" {
		return summaries, nil, err
	}
	old, err := a.readForVerdict(c.Baseline)
	if err != nil {
		return nil, nil, err
	}
	if err := a.align(append(read, old)...); err != nil {
		return nil, nil, err
	}
	flags := storedFlags{Absolute: c.Absolute, OtherMachine: c.OtherMachine}
	for i, r := range read {
		r.Header.Label = summaries[i].Label
		comparisons = append(comparisons, compare.Results(old, r, flags.options(c.Threshold)))
	}
	return summaries, comparisons, nil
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
