package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/plots"
	"github.com/atomstress/atomstress/results"
)

func init() { register[compareCmd]("compare", "Judge whether one result is slower than another.") }

// verdictFlags are the flags of every command that ends in a verdict. Each is zero
// unless it was given. Parsing rejects their bad values.
type verdictFlags struct {
	Threshold lossThreshold `placeholder:"PERCENT" help:"The smallest loss that counts as a regression (default 5%)."`
	Unsure    *string       `enum:"pass,fail" placeholder:"pass|fail" help:"What to do when noise leaves a regression open: exit 0, or exit 4 (the default)."`
	JSON      bool          `name:"json" xor:"verdict-format" help:"Print the verdict as JSON, for scripts."`
	Markdown  bool          `xor:"verdict-format" help:"Print the verdict as Markdown, for a pull request."`
}

// storedFlags apply to results that were not interleaved.
type storedFlags struct {
	Absolute     bool `help:"Gate on raw throughput, so that a slower machine is a regression too."`
	OtherMachine bool `help:"Compare even with a result from another machine class."`
}

func (f storedFlags) options(threshold lossThreshold) compare.Options {
	return compare.Options{Threshold: float64(threshold), Absolute: f.Absolute, OtherMachine: f.OtherMachine}
}

// lossThreshold is a fraction. It demands its percent sign, because 0.5 could
// mean a half or a two-hundredth.
type lossThreshold float64

func (t *lossThreshold) UnmarshalText(value []byte) error {
	number, signed := strings.CutSuffix(strings.TrimSpace(string(value)), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if !signed || err != nil || !(0 < percent/100 && percent < 100) {
		return fmt.Errorf("%q is not a percentage above 0%% and below 100%%, such as 5%% or 0.5%%", value)
	}
	*t = lossThreshold(percent / 100)
	return nil
}

type compareCmd struct {
	Old string `arg:"" help:"The baseline: a result file or a sweep's directory."`
	New string `arg:"" help:"The result to judge."`
	Out string `placeholder:"DIR" help:"Draw old against new into this directory, with regressions marked."`
	verdictFlags
	storedFlags
}

func (*compareCmd) Help() string {
	return `Each variant at each point is slower, faster, same (a loss beyond the threshold is ruled out) or unsure. Changes are taken against the reference workload that ran in the same rounds, so a slow day is no regression. OLD and NEW may also be the output of go test -bench.

Exits 0 for no regression, 1 for a regression, and 4 if it cannot judge.

Examples:

  atomstress sweep --out before
  atomstress sweep --plan before --out after
  atomstress compare before after --out changes
  atomstress compare before after --threshold 2% --markdown`
}

func (c *compareCmd) Run(a *app, parsed *kong.Context) error {
	if err := typedIn(parsed).refuseBlank(); err != nil {
		return err
	}
	return a.untilInterrupted(func() error { return c.compare(a) })
}

func (c *compareCmd) compare(a *app) error {
	old, err := a.readForVerdict(c.Old)
	if err != nil {
		return err
	}
	new, err := a.readForVerdict(c.New)
	if err != nil {
		return err
	}
	if err := a.align(old, new); err != nil {
		return err
	}
	return a.deliverVerdict(compare.Results(old, new, c.options(c.Threshold)), c.verdictFlags, c.Out)
}

// readForVerdict passes on the result's warnings, which a verdict does not show.
func (a *app) readForVerdict(path string) (*results.Result, error) {
	r, err := readResult(path)
	if err != nil {
		return nil, err
	}
	for _, w := range r.Warnings {
		a.warnf("%s", text.Plain(path+": "+w.Text))
	}
	return r, nil
}

// deliverVerdict prints c, draws it into dir unless that is empty, and returns
// its exit status.
func (a *app) deliverVerdict(c *compare.Comparison, f verdictFlags, dir string) error {
	write := compare.WriteText
	switch {
	case f.JSON:
		write = compare.WriteJSON
	case f.Markdown:
		write = compare.WriteMarkdown
	}
	if err := write(a.stdout, c); err != nil {
		return err
	}
	if dir != "" && len(c.Changes) > 0 {
		paths, err := plots.WriteComparison(dir, c, "png")
		if err != nil {
			return err
		}
		for _, path := range paths {
			fmt.Fprintf(a.stderr, "wrote %s\n", text.Plain(path))
		}
	}
	return a.verdictStatus(c, f.Unsure)
}

// verdictStatus is the exit status for c, given the value of --unsure.
func (a *app) verdictStatus(c *compare.Comparison, unsure *string) error {
	switch {
	case c.Verdict == compare.Pass:
		return nil
	case c.Verdict == compare.Regression:
		return exitError{code: exitRegression}
	case c.Reason == compare.TooNoisy && unsure != nil && *unsure == "pass":
		a.warnf("a regression is not ruled out; passing because of --unsure pass")
		return nil
	}
	return exitError{code: exitCannotJudge}
}
