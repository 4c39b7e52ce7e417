package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/baseline"
	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

func init() {
	register[checkCmd]("check", "Measure this machine's baselines again and judge the result. The one command for CI.")
}

type checkCmd struct {
	Dir          string         `default:"baselines" placeholder:"DIR" help:"Where baselines are kept (default baselines)."`
	Name         string         `help:"Check only the baseline of this name (default: all of this machine's)."`
	Rebuild      bool           `help:"Where stored numbers cannot settle a point, build the baseline's commit and interleave the two builds."`
	Time         *time.Duration `placeholder:"D" help:"Budget for the whole check, without building (default: each baseline's own time, and as much again for doubtful points)."`
	CPUs         string         `name:"cpus" placeholder:"LIST" help:"Use only these CPUs (default: those that the baseline used)."`
	Sockets      string         `placeholder:"LIST" help:"Use only these sockets."`
	WholeMachine bool           `help:"Refuse to run on part of the machine."`
	Out          string         `placeholder:"DIR" help:"Where to keep the result and plots (default: a new folder under atomstress-out)."`
	Force        bool           `help:"Overwrite a result in --out."`
	NoPlots      bool           `help:"Draw nothing."`
	verdictFlags
	commandFlags `group:"Real programs"`
}

func (*checkCmd) Help() string {
	return `Replays the plan of each baseline of this machine class, measures suspect and unsure points again in fresh processes, and prints what compare would. It stops as soon as it has a verdict.

Contended points vary from day to day by more than stored numbers can follow. --rebuild settles them, and needs git, the go command and the baseline's commit.

Exits 0 for no regression, 1 for a regression, 3 for a violation or a hang, and 4 if it cannot judge, as when there is no baseline.

Examples:

  atomstress check --rebuild
  atomstress check --name ci --time 30s --markdown
  atomstress check --threshold 10% --unsure pass --out check-result`
}

// storedBaseline is a baseline and what it holds.
type storedBaseline struct {
	baseline.File
	*results.Result
}

func (c *checkCmd) Run(a *app) error {
	sweep := sweepCmd{Time: c.Time, CPUs: c.CPUs, Sockets: c.Sockets, WholeMachine: c.WholeMachine, Out: c.Out, Force: c.Force, NoProfile: true}
	if err := sweep.validate(); err != nil {
		return err
	}
	if c.Rebuild && c.Absolute {
		return errors.New("--absolute fails a slower machine, which --rebuild cannot see: choose one")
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
		return a.deliverVerdict(&compare.Comparison{
			Verdict: compare.CannotJudge, Reason: compare.NoBaseline, Threshold: float64(c.Threshold),
			Explanation: fmt.Sprintf("Cannot judge: %s has %s for this machine class, %s. See what it has with atomstress baseline list, "+
				"or make one with atomstress sweep --preset ci and atomstress baseline save.", c.Dir, which, class),
		}, c.verdictFlags, "")
	}

	if err := c.checkRecorded(found); err != nil {
		return err
	}
	if c.Time != nil {
		sweep.Time = new(*c.Time / time.Duration(len(found)))
	}
	var outcome error
	for _, b := range found {
		if len(found) > 1 && c.Out != "" {
			sweep.Out = filepath.Join(c.Out, b.Class, b.Name)
		}
		err := c.checkOne(a, b, sweep)
		if err != nil && !isVerdict(err) {
			if len(found) > 1 && c.Time != nil {
				a.warnf("%d baselines share --time; --name picks one", len(found))
			}
			return fmt.Errorf("checking %s: %w", b.Path, err)
		}
		if outcome == nil || errors.Is(err, exitError{code: exitRegression}) {
			outcome = err
		}
	}
	return outcome
}

func isVerdict(err error) bool {
	return errors.Is(err, exitError{code: exitRegression}) || errors.Is(err, exitError{code: exitCannotJudge})
}

// find returns the baselines to check, and this machine's class. A baseline of
// part of the machine counts if its own --cpus and --sockets give its class.
func (c *checkCmd) find(a *app) (found []storedBaseline, class string, err error) {
	whole, err := machine.Read(a.root())
	if err != nil {
		return nil, "", err
	}
	part, err := whole.Restrict(c.CPUs, c.Sockets)
	if err != nil {
		return nil, "", err
	}
	host := machine.Describe(a.root(), part)
	files, err := baseline.List(c.Dir)
	if err != nil {
		return nil, "", err
	}
	var foreign []storedBaseline
	here := baseline.FiledFor(files, host)
	for _, file := range slices.DeleteFunc(files, func(f baseline.File) bool { return f.Name != cmp.Or(c.Name, f.Name) }) {
		filedHere := slices.Contains(here, file)
		if !filedHere && len(baseline.FiledFor([]baseline.File{file}, host)) > 0 {
			continue // It has been saved again under the class's present name.
		}
		r, err := results.ReadFile(file.Path)
		if err != nil && filedHere {
			return nil, "", err
		}
		if err != nil {
			a.warnf("%s", text.Plain(err.Error()))
			continue
		}
		ownLists := c.CPUs+c.Sockets == "" && r.Header.Plan.CPUs+r.Header.Plan.Sockets != ""
		if r.Header.Machine.SameClass(host) || ownLists && whole.StoredPart(a.root(), r.Header) != nil {
			found = append(found, storedBaseline{file, r})
		} else {
			foreign = append(foreign, storedBaseline{file, r})
		}
	}
	if len(found) == 0 && c.OtherMachine {
		found = foreign
	}
	return found, host.Class, nil
}

func (c *checkCmd) checkOne(a *app, b storedBaseline, sweep sweepCmd) error {
	if len(b.Series) == 0 || !b.Complete {
		reason := compare.Incomplete
		if len(b.Series) == 0 {
			reason = compare.NoBaseline
		}
		return a.deliverVerdict(&compare.Comparison{
			Verdict: compare.CannotJudge, Reason: reason, Threshold: float64(c.Threshold),
			Explanation: fmt.Sprintf("Cannot judge: %s is empty or truncated. Restore it, or replace it with atomstress baseline save --force.", b.Path),
		}, c.verdictFlags, "")
	}
	sweep.commandFlags = c.recordedIn(b.Header.Plan.Programs)
	return (&replay{app: a, flags: c, baseline: b, sweep: sweep}).run()
}
