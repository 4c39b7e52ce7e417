package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"github.com/atomstress/atomstress/internal/command"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/sweep"
)

func init() {
	register[sweepCmd]("sweep", "Measure scenarios over worker counts: findings, a table, a result file and plots.")
}

type sweepCmd struct {
	Scenarios []string `arg:"" optional:"" name:"scenario" help:"What to measure (default: fetch-or lwlock bufstate). See atomstress list."`

	Variants []string      `group:"What" placeholder:"A,B" help:"What to compare. The first is the reference for ratios. A name may carry settings, as in tuned:spin=100 or tuned:place=spread."`
	Workers  string        `group:"What" placeholder:"LIST" help:"Worker counts: 1,2,8 or 1..16 or 8..64+8 or 1..512*2; cpus and 3cpus count usable CPUs."`
	Set      []string      `group:"What" sep:"none" placeholder:"NAME=V1,V2" help:"Set a parameter. Several values, or a range such as 0..100+25 or 100ns..10us*10, make another axis."`
	Arrivals []string      `group:"What" placeholder:"RATE" help:"Offer so many operations a second in all, at random times, and measure response times. Several loads, or a range such as 100k..1M*2, make another axis."`
	MaxP99   time.Duration `group:"What" name:"max-p99" placeholder:"D" help:"With --arrivals, say the highest load at which each variant's p99 stays under this."`
	Preset   []string      `group:"What" xor:"source" placeholder:"NAME" help:"Run a named plan, or several."`
	Plan     string        `group:"What" xor:"source" placeholder:"RESULT" help:"Run the plan of a stored result."`
	Resume   string        `group:"What" xor:"source" placeholder:"DIR" help:"Finish an interrupted sweep."`

	Place        []string `group:"Where" placeholder:"LIST" help:"Placements: compact, cores (the default), spread, none."`
	CPUs         string   `group:"Where" name:"cpus" placeholder:"LIST" help:"Use only these CPUs, such as 0-17,72-89."`
	Sockets      string   `group:"Where" placeholder:"LIST" help:"Use only these sockets."`
	C2C          string   `group:"Where" name:"c2c" placeholder:"FILE" help:"Place workers by the groups in this map from atomstress c2c, and mark their edges."`
	Mem          []string `group:"Where" placeholder:"LIST" help:"Home of the shared state: local (the default), remote, interleave, or a node number."`
	Sched        string   `group:"Where" placeholder:"kernel|go" help:"Workers are pinned threads (kernel) or plain goroutines (go). The default is kernel, unless a variant needs the Go scheduler."`
	WholeMachine bool     `group:"Where" help:"Refuse to run on part of the machine."`

	Time      time.Duration `group:"How long" placeholder:"D" help:"Budget for the whole sweep, such as 30s or 10m."`
	Runs      decimal       `group:"How long" placeholder:"N" help:"Fresh starts for each point (default: 6 or more)."`
	Slice     time.Duration `group:"How long" placeholder:"D" help:"How long each variant is timed before the next (default: found for each point)."`
	Precision lossThreshold `group:"How long" placeholder:"PERCENT" help:"Stop once every ratio's interval is this tight, such as 1%. Exits 4 if the time runs out first."`
	NoProfile bool          `group:"How long" help:"Count no metrics, such as failed compare-and-swaps or latency."`
	HangAfter time.Duration `group:"How long" placeholder:"D" help:"How long without progress counts as a hang (default 10s), and how long a --command may take (default 2m)."`
	Seed      *decimal      `group:"How long" placeholder:"N" help:"Seed for the order and the memory layout (default: random)."`
	DryRun    bool          `group:"How long" help:"Print the plan and its duration, and measure nothing."`
	Sysroot   string        `group:"How long" placeholder:"DIR" help:"With --dry-run, plan for the machine that topo --capture saved."`

	Out     string `group:"Output" placeholder:"DIR" help:"Where to write (default: a new folder under atomstress-out)."`
	Label   string `group:"Output" placeholder:"TEXT" help:"Name of this result in legends (default: the machine class)."`
	Force   bool   `group:"Output" help:"Overwrite a result in --out."`
	Full    bool   `group:"Output" help:"Print every point, finding and warning, not one screen of the chief ones."`
	NoPlots bool   `group:"Output" help:"Draw nothing."`

	commandFlags `group:"Real programs"`

	Against      string `group:"A verdict" placeholder:"BINARY|REVISION" help:"Interleave with another build, or with a git revision that is built for you. It counts as OLD, and the sweep gives a verdict. Without it, the flags below judge each other --command against the first."`
	verdictFlags `group:"A verdict"`
}

func (*sweepCmd) Help() string {
	return `Every point is measured in several fresh runs, in which the variants are interleaved and their state is checked. What was finished survives an interruption.

Examples:

  atomstress sweep
  atomstress sweep lwlock --set reads=0,90 --variants reread,hoisted,gcc
  atomstress sweep lwlock --variants tuned,tuned:spin=100,tuned:wakeup=once
  atomstress sweep lwlock --variants tuned --set 'spin=1..1000*10' --workers cpus
  atomstress sweep fetch-add --workers '1..512*2' --time 5m
  atomstress sweep fetch-or --place cores,spread --mem interleave
  atomstress sweep lwlock --arrivals '100k..1M*2' --max-p99 100us
  atomstress sweep --preset thread --dry-run
  atomstress sweep lwlock --workers 1 --precision 1%
  atomstress sweep --preset ci --against ./atomstress-old --threshold 1%
  atomstress sweep --command old='./old -t {workers}' --command new='./new -t {workers}' --rate '([0-9.]+) ops/s'
  atomstress sweep --resume atomstress-out/20260301-093000-1`
}

func (c *sweepCmd) Run(a *app, parsed *kong.Context) error {
	typed := typedIn(parsed)
	if err := typed.refuseBlank(); err != nil {
		return err
	}
	config, err := c.configure(a)
	if err != nil {
		return err
	}
	judge, err := c.judgeOf(config)
	switch {
	case err != nil:
		return err
	case c.DryRun:
		return c.describePlan(a, config, typed)
	case judge != nil:
		return c.runJudged(a, config, judge)
	}
	fmt.Fprintf(a.stderr, "time budget %v; %s\n", config.Budget, machine.Using(config.Header.Machine))
	return a.measureAndPresent(config, c.Full, c.NoPlots)
}

// measureAndPresent runs a sweep that gives no verdict.
func (a *app) measureAndPresent(config sweep.Config, full, noPlots bool) error {
	progress, out := a.follow(&config), &presenter{app: a, full: full}
	out.watch(&config, progress)
	session, err := sweep.Start(a.ctx, config)
	if err != nil {
		return err
	}
	out.started = true
	err = session.Measure(a.ctx)
	progress.end()
	if err != nil {
		return a.abandon(session, nil, err)
	}
	dir := sweepDir{path: session.Dir()}
	if !noPlots {
		dir.plots = dir.path
	}
	if err := session.Close(); err != nil {
		return err
	}
	if len(session.Result().Series) == 0 {
		return session.Shortfall()
	}
	spent, timed := session.Spent()
	return errors.Join(out.present(session.Result(), spent, timed, dir), session.Shortfall())
}

// sweepDir is where a sweep writes, and where it draws unless that is empty.
type sweepDir struct{ path, plots string }

func (d sweepDir) file(name string) string { return filepath.Join(d.path, name) }

// abandon ends a sweep that cannot go on, and says what is left of it.
func (a *app) abandon(session *sweep.Session, verdictFlags []string, cause error) error {
	if err := session.Close(); err != nil {
		a.warnf("%v", err)
	}
	fmt.Fprintf(a.stderr, "%d finished series are in %s\n", len(session.Result().Series), filepath.Join(session.Dir(), results.FileName))
	if session.Result().Header.Plan.Benchmarks != nil {
		return cause
	}
	if _, violated := errors.AsType[*sweep.Violation](cause); !violated || session.Result().Header.Plan.Programs != nil {
		resume := slices.Concat([]string{"atomstress", "sweep", "--resume", session.Dir()}, verdictFlags, command.Flags(session.Result().Header.Plan.Programs))
		fmt.Fprintf(a.stderr, "to finish: %s\n", text.Shell(resume...))
	}
	return cause
}
