package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/alecthomas/kong"

	"github.com/atomstress/atomstress/internal/baseline"
	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/gate"
	"github.com/atomstress/atomstress/internal/gotest"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/sweep"
)

func init() {
	register[checkCmd]("check", "Measure this machine's baselines again and judge the result. The one command for CI.")
}

type checkCmd struct {
	Dir          string        `default:"baselines" placeholder:"DIR" help:"Where baselines are kept (default baselines)."`
	Name         string        `help:"Check only the baseline of this name (default: all of this machine's)."`
	Rebuild      *bool         `negatable:"" help:"Insist on building the baseline's commit, or use only its stored numbers (default: build it if that can be done)."`
	Time         time.Duration `placeholder:"D" help:"Most time for the whole check, without building (default: 6 times each baseline's own, or twice for stored numbers)."`
	CPUs         string        `name:"cpus" placeholder:"LIST" help:"Use only these CPUs (default: those that the baseline used)."`
	Sockets      string        `placeholder:"LIST" help:"Use only these sockets."`
	WholeMachine bool          `help:"Refuse to run on part of the machine."`
	Out          string        `placeholder:"DIR" help:"Where to keep the result and plots (default: a new folder under atomstress-out)."`
	Force        bool          `help:"Overwrite a result in --out."`
	NoPlots      bool          `help:"Draw nothing."`
	verdictFlags
	storedFlags
	commandFlags `group:"Real programs"`
}

func (*checkCmd) Help() string {
	return `Builds the commit of each baseline of this machine class, and measures it side by side with this build on the baseline's plan. Doubtful points are measured again until there is a verdict.

That needs git, the go command and the source. Without them, check compares with the baseline's stored numbers, which can seldom judge a contended point.

Exits 0 for no regression, 1 for a regression, 3 for a violation or a hang, and 4 if it cannot judge, as when there is no baseline.

Examples:

  atomstress check
  atomstress check --rebuild --name ci --time 60s --markdown
  atomstress check --threshold 10% --unsure pass --out check-result`
}

func (c *checkCmd) validate() error {
	switch {
	case c.Time < 0 || c.Time > plan.LongestSweep:
		return fmt.Errorf("--time %v is out of range: give more than 0 and at most %v", c.Time, plan.LongestSweep)
	case c.rebuild() == gate.Always && c.Absolute:
		return errors.New("--absolute fails a slower machine, which --rebuild cannot see: choose one")
	case c.Force && c.Out == "":
		return errors.New("--force overwrites a result in --out: give that too, or leave it out")
	}
	return nil
}

func (c *checkCmd) rebuild() gate.Rebuild {
	switch {
	case c.Rebuild == nil:
		return gate.IfPossible
	case *c.Rebuild:
		return gate.Always
	}
	return gate.Never
}

func (c *checkCmd) Run(a *app, parsed *kong.Context) error {
	if err := cmp.Or(typedIn(parsed).refuseBlank(), c.validate()); err != nil {
		return err
	}
	found, class, err := c.find(a)
	if err != nil {
		return err
	}
	if len(found) == 0 {
		which := "no baseline"
		if c.Name != "" {
			which += " named " + c.Name
		}
		return a.deliverVerdict(compare.Unjudged(c.options(c.Threshold), compare.NoBaseline, "%s has %s for this machine class, %s. See what it has with atomstress baseline list, "+
			"or make one with atomstress sweep --preset ci and atomstress baseline save.", c.Dir, which, class), c.verdictFlags, "")
	}
	var recorded []*results.Programs
	for _, b := range found {
		recorded = append(recorded, b.Header.Plan.Programs)
	}
	if err := c.request().CheckRecorded(recorded); err != nil {
		return err
	}
	var outcome error
	for _, b := range found {
		switch err := c.checkOne(a, b, len(found)); {
		case errors.Is(err, exitError{code: exitRegression}):
			outcome = err
		case errors.Is(err, exitError{code: exitCannotJudge}):
			outcome = cmp.Or(outcome, err)
		case err != nil:
			if len(found) > 1 && c.Time > 0 {
				a.warnf("%d baselines share --time; --name picks one", len(found))
			}
			return fmt.Errorf("checking %s: %w", b.Path, err)
		}
	}
	return outcome
}

// find returns the baselines to check, and this machine's class. A baseline of
// part of the machine counts if its own --cpus and --sockets give its class.
func (c *checkCmd) find(a *app) (found []baseline.Stored, class string, err error) {
	whole, err := machine.Read(a.root())
	if err != nil {
		return nil, "", err
	}
	part, err := whole.Restrict(c.CPUs, c.Sockets)
	if err != nil {
		return nil, "", err
	}
	host := machine.Describe(a.root(), part)
	found, foreign, err := baseline.Search{
		Dir: c.Dir, Name: c.Name, Host: host,
		IsPart: func(h results.Header) bool {
			return c.CPUs+c.Sockets == "" && h.Plan.CPUs+h.Plan.Sockets != "" && whole.StoredPart(a.root(), h) != nil
		},
		Warn: func(err error) { a.warnf("%s", text.Plain(err.Error())) },
	}.Find()
	if len(found) == 0 && c.OtherMachine {
		found = foreign
	}
	return found, host.Class, err
}

// checkOne checks one of so many baselines.
func (c *checkCmd) checkOne(a *app, b baseline.Stored, of int) error {
	request := sweep.Request{
		Stored: b.Result, CPUs: c.CPUs, Sockets: c.Sockets, WholeMachine: c.WholeMachine, NoProfile: true,
		Commands: c.request().Only(b.Header.Plan.Programs),
	}
	if c.Time > 0 {
		request.Time = max(1, c.Time/time.Duration(of))
	}
	dir := c.Out
	if of > 1 && dir != "" {
		dir = filepath.Join(dir, b.Class, b.Name)
	}
	catalog, err := plan.NewCatalog(a.extra...)
	if err != nil {
		return err
	}
	build := func(commit string) (baseline.Build, error) {
		return baseline.Rebuild(a.ctx, commit, a.announceBuild, ".", c.Dir)
	}
	if b.Header.Plan.Benchmarks != nil {
		suite, err := gotest.Open(a.ctx, a.storedBenchmarks(b.Header.Plan))
		if err != nil {
			return err
		}
		defer suite.Close()
		request.Benchmarks, build = suite, func(commit string) (baseline.Build, error) { return suite.Rebuild(a.ctx, commit) }
	}
	progress := new(progress)
	out, err := gate.Check{
		Baseline: b, Options: c.options(c.Threshold), Rebuild: c.rebuild(), Catalog: catalog,
		Replay: func() (sweep.Config, error) {
			config, err := a.resolve(request)
			config.Dir, config.Force = dir, c.Force
			progress = a.follow(&config)
			return config, err
		},
		Build: build,
	}.Run(a.ctx)
	if progress.end(); err != nil {
		return err
	}
	return a.deliverOutcome(out, c.verdictFlags, c.NoPlots)
}
