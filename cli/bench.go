package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/baseline"
	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/gate"
	"github.com/atomstress/atomstress/internal/gotest"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/report"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/sweep"
)

func init() {
	register[benchCmd]("bench", "Measure how a module's Go benchmarks scale, or judge them against a git revision.")
}

type benchCmd struct {
	Packages []string `arg:"" optional:"" name:"package" help:"Packages, as go test takes them (default: the one here)."`

	Bench   string `group:"What" placeholder:"REGEXP" help:"Which benchmarks, as go test -bench takes it (default: all)."`
	Skip    string `group:"What" placeholder:"REGEXP" help:"Which to leave out, as go test -skip takes it."`
	Tags    string `group:"What" placeholder:"A,B" help:"Build tags."`
	Workers string `group:"What" placeholder:"LIST" help:"Values of GOMAXPROCS: 1,2,8 or 1..16 or 1..cpus*2 (default: several up to the CPUs, or 1,cpus with --against)."`
	Plan    string `group:"What" placeholder:"RESULT" help:"Run the plan of a stored result of bench."`

	Place        []string `group:"Where" placeholder:"LIST" help:"Placements: compact, cores (the default), spread, none."`
	CPUs         string   `group:"Where" name:"cpus" placeholder:"LIST" help:"Use only these CPUs, such as 0-17,72-89."`
	Sockets      string   `group:"Where" placeholder:"LIST" help:"Use only these sockets."`
	C2C          string   `group:"Where" name:"c2c" placeholder:"FILE" help:"Place workers by the groups in this map from atomstress c2c."`
	WholeMachine bool     `group:"Where" help:"Refuse to run on part of the machine."`

	Time      time.Duration `group:"How long" placeholder:"D" help:"Budget for the measuring, such as 30s or 10m. A verdict stops once it is sure."`
	Runs      decimal       `group:"How long" placeholder:"N" help:"Runs of each benchmark, each in a new layout of code (default: 6 or more)."`
	Slice     time.Duration `group:"How long" placeholder:"D" help:"go test's -benchtime (default: the shortest that gives the rate of a long run)."`
	Precision lossThreshold `group:"How long" placeholder:"PERCENT" help:"Stop once every rate's interval is this tight, such as 1%. Exits 4 if the time runs out first."`
	HangAfter time.Duration `group:"How long" placeholder:"D" help:"How long one benchmark may overrun before it counts as hung (default 1m)."`
	Seed      *decimal      `group:"How long" placeholder:"N" help:"Seed for the order and the layouts (default: random)."`
	DryRun    bool          `group:"How long" help:"List the benchmarks and the duration, and measure nothing."`

	Out     string `group:"Output" placeholder:"DIR" help:"Where to write (default: a new folder under atomstress-out)."`
	Label   string `group:"Output" placeholder:"TEXT" help:"Name of this result in legends (default: the machine class)."`
	Force   bool   `group:"Output" help:"Overwrite a result in --out."`
	Full    bool   `group:"Output" help:"Print every point, finding and warning."`
	NoPlots bool   `group:"Output" help:"Draw nothing."`

	Against      string `group:"A verdict" placeholder:"REVISION" help:"Interleave the work tree with this git revision, and give a verdict."`
	verdictFlags `group:"A verdict"`
}

func (*benchCmd) Help() string {
	return `Run it in your module, which needs no change. Every invocation of a benchmark is a new process, and every run has a new layout of code. A benchmark that does not use several processors is measured once.

Exits 1 for a regression in time, allocations or bytes, 3 if a benchmark fails, panics or hangs, and 4 if it cannot judge.

Examples:

  atomstress bench ./...
  atomstress bench ./... --bench 'Map|Counter' --against origin/main
  atomstress bench --workers '1..cpus*2' --place cores,spread`
}

func (c *benchCmd) validate(typed typedFlags) error {
	switch replaced := typed.among("bench", "skip", "tags", "workers", "place", "runs", "slice", "precision"); {
	case c.Plan != "" && len(replaced)+len(c.Packages) > 0:
		return errors.New("--plan says which benchmarks run, and how: leave it out, or the packages, --bench, --skip, --tags, --workers, --place, --runs, --slice and --precision")
	case c.Against == "" && c.verdictFlags != verdictFlags{}:
		return errors.New("--threshold, --unsure, --json and --markdown ask for a verdict, which takes --against; for the figures use atomstress export")
	}
	shared := sweepCmd{DryRun: c.DryRun, Full: c.Full, Force: c.Force, Out: c.Out, verdictFlags: c.verdictFlags}
	return cmp.Or(typed.refuseBlank(), shared.validate())
}

func (c *benchCmd) Run(a *app, parsed *kong.Context) (err error) {
	if err := c.validate(typedIn(parsed)); err != nil {
		return err
	}
	request := sweep.Request{
		Workers: c.Workers, Places: c.Place, CPUs: c.CPUs, Sockets: c.Sockets, C2C: c.C2C, WholeMachine: c.WholeMachine,
		Time: c.Time, Slice: c.Slice, HangAfter: c.HangAfter, Runs: int(min(c.Runs, math.MaxInt32)), Precision: float64(c.Precision),
		Seed: (*uint64)(c.Seed), Label: c.Label,
	}
	// Building takes a while, and bad flags need not wait for it.
	if err := request.Check(); err != nil {
		return err
	}
	options, err := c.options(a, &request)
	if err != nil {
		return err
	}
	var repo baseline.Repository
	if c.Against != "" {
		if repo, err = baseline.OpenRepository(a.ctx, "."); err == nil {
			request.Against, err = repo.Resolve(a.ctx, c.Against)
		}
		if err != nil {
			return fmt.Errorf("--against %s names no revision: %w", text.Shell(c.Against), err)
		}
	}
	suite, err := gotest.Open(a.ctx, options)
	if err != nil {
		return err
	}
	defer suite.Close()
	var caveats []string
	if request.Benchmarks = suite; c.Against != "" {
		caveats, err = suite.AddOld(a.ctx, repo, request.Against)
		if _, failed := errors.AsType[*gotest.Failure](err); failed || a.ctx.Err() != nil {
			return cmp.Or(a.ctx.Err(), err)
		} else if err != nil {
			return a.deliverVerdict(compare.Unjudged(c.compareOptions(), compare.CannotRebuild, "%v.", err), c.verdictFlags, "")
		}
		if len(suite.Unmatched(gotest.New)) == len(suite.List(gotest.New)) {
			verdict := compare.Unjudged(c.compareOptions(), compare.NoCommonPoint, "%s has none of these benchmarks. Choose a later revision.", c.Against)
			return a.deliverVerdict(withUnmatched(verdict, suite), c.verdictFlags, "")
		}
	}
	config, err := a.resolve(request)
	if err != nil {
		return err
	}
	config.Dir, config.Force = c.Out, c.Force
	if c.DryRun {
		return c.describePlan(a, config)
	}
	fmt.Fprintf(a.stderr, "%s; %s\n", c.estimate(config), machine.Using(config.Header.Machine))
	if c.Against == "" {
		return a.measureAndPresent(config, c.Full, c.NoPlots)
	}
	return c.judge(a, config, suite, caveats)
}

// options also gives r its stored plan, if there is one.
func (c *benchCmd) options(a *app, r *sweep.Request) (o gotest.Options, err error) {
	o = gotest.Options{Packages: c.Packages, Benchmarks: results.Benchmarks{Pattern: cmp.Or(c.Bench, "."), Skip: c.Skip, Tags: c.Tags}, Note: a.note}
	if len(c.Packages) == 0 {
		o.Packages = []string{"."}
	}
	if c.Plan != "" {
		if r.Stored, err = results.ReadFile(c.Plan); err != nil {
			return o, err
		}
		if r.Stored.Header.Plan.Benchmarks == nil {
			return o, fmt.Errorf("%s is not a result of atomstress bench: repeat it with atomstress sweep --plan", c.Plan)
		}
		o = a.storedBenchmarks(r.Stored.Header.Plan)
	}
	o.HangAfter = c.HangAfter
	return o, nil
}

func (a *app) storedBenchmarks(p results.Plan) gotest.Options {
	var packages []string
	for _, e := range p.Experiments {
		packages = append(packages, e.Params[results.PackageParam]...)
	}
	return gotest.Options{Packages: slices.Compact(packages), Benchmarks: *p.Benchmarks, Stored: true, Note: a.note}
}

func (a *app) note(remark string) { fmt.Fprintln(a.stderr, text.Plain(remark)) }

func (c *benchCmd) compareOptions() compare.Options {
	return compare.Options{Threshold: float64(c.Threshold)}
}

func (c *benchCmd) estimate(config sweep.Config) string {
	if c.Against == "" {
		return fmt.Sprintf("estimated time: %v", config.Budget)
	}
	return fmt.Sprintf("estimated time: %v, or up to %v if some stay in doubt", (config.Budget / 3).Round(time.Second), config.Budget)
}

func (c *benchCmd) describePlan(a *app, config sweep.Config) error {
	outline, err := sweep.Preview(config)
	if err != nil {
		return err
	}
	for _, warning := range outline.Warnings {
		a.warnf("%s", text.Plain(warning))
	}
	table := text.NewTable(text.Left("package"), text.Left("benchmark"), text.Left("workers"))
	for _, e := range config.Header.Plan.Experiments {
		for _, variant := range e.Variants {
			table.Add(text.List(e.Params[results.PackageParam]), results.BenchmarkName(e.Scenario, variant), strings.Trim(fmt.Sprint(e.Counts), "[]"))
		}
	}
	_, err = fmt.Fprintf(a.stdout, "%s\n%s; the least that would do is --time %v\n%s\n", table, machine.Using(config.Header.Machine), outline.Least, c.estimate(config))
	return err
}

func (c *benchCmd) judge(a *app, config sweep.Config, suite *gotest.Suite, caveats []string) error {
	progress := a.follow(&config)
	out, err := gate.TwoBuilds(a.ctx, config, c.compareOptions())
	if progress.end(); err != nil && out.Session != nil {
		return a.abandon(out.Session, nil, err)
	} else if err != nil {
		return err
	}
	if c.Full {
		if err := report.Table(a.stdout, analysis.Summarize(out.Session.Result())); err != nil {
			return err
		}
	}
	withUnmatched(out.Comparison, suite).Notes = append(out.Notes, caveats...)
	return a.deliverOutcome(out, c.verdictFlags, c.NoPlots)
}

func withUnmatched(c *compare.Comparison, suite *gotest.Suite) *compare.Comparison {
	for side, list := range map[gotest.Side]*[]string{gotest.New: &c.Added, gotest.Old: &c.Removed} {
		for _, id := range suite.Unmatched(side) {
			*list = append(*list, id.Name+" in "+id.Package)
		}
	}
	return c
}
