package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/atomstress/atomstress/internal/baseline"
	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

func init() { register[baselineCmd]("baseline", "Keep results to check against.") }

type baselineCmd struct {
	Save    baselineSaveCmd    `cmd:"" help:"File a result as a baseline for its machine class."`
	List    baselineListCmd    `cmd:"" help:"List the baselines."`
	History baselineHistoryCmd `cmd:"" help:"Show each point's trend over the stored days and commits."`
}

type baselineSaveCmd struct {
	Result    string        `arg:"" help:"A result file or a sweep's directory."`
	Dir       string        `default:"baselines" placeholder:"DIR" help:"Where baselines are kept (default baselines)."`
	Name      string        `help:"The baseline's name within its machine class (default: the preset, or else \"default\")."`
	Add       bool          `xor:"existing" help:"Join the result to the baseline as another day, so that it learns the day-to-day variance."`
	Force     bool          `xor:"existing" help:"Replace the baseline. This accepts a new level of speed."`
	Widen     bool          `help:"With --add, join a day that is slower or faster, because the code is equally fast."`
	Commit    string        `placeholder:"REVISION" help:"The commit that was measured, for check to rebuild (default: the build's own, if that can be found)."`
	Threshold lossThreshold `default:"5%" placeholder:"PERCENT" help:"Name the points at which stored numbers cannot judge a loss of this size (default 5%)."`
}

func (*baselineSaveCmd) Help() string {
	return `Writes DIR/CLASS/NAME.jsonl, for you to commit and for atomstress check to replay. A result of 1 MB or more is condensed to the totals of each run.

Examples:

  atomstress sweep --preset ci --out monday
  atomstress baseline save monday
  atomstress sweep --plan monday --out tuesday
  atomstress baseline save tuesday --add`
}

func (c *baselineSaveCmd) Run(a *app, parsed *kong.Context) error {
	if err := typedIn(parsed).refuseBlank(); err != nil {
		return err
	}
	mode := baseline.Create
	switch {
	case c.Add && c.Widen:
		mode = baseline.Widen
	case c.Widen:
		return errors.New("--widen goes with --add")
	case c.Add:
		mode = baseline.AddDay
	case c.Force:
		mode = baseline.Replace
	}
	r, err := a.readForVerdict(c.Result)
	if err != nil {
		return err
	}
	commit, noCommit := c.commitOf(a, r.Header)
	if noCommit != nil && (c.Commit != "" || a.ctx.Err() != nil) {
		return noCommit
	}
	// A stamp that says "modified" is never rebuilt, and so may stay.
	if noCommit == nil || baseline.CheckStored(r.Header.Tool.Commit) == nil {
		r.Header.Tool.Commit = commit
	}
	saved, err := baseline.Save(c.Dir, c.Name, r, mode)
	if err != nil {
		return err
	}
	if c.Add && saved.Result == r {
		others := ""
		if len(saved.Others) > 0 {
			others = "; this machine also has " + text.List(saved.Others)
		}
		a.warnf("there was no baseline named %s to add to, so this starts a new one%s", saved.Name, text.Plain(others))
	}
	if saved.Bytes >= baseline.SizeGoal {
		a.warnf("the baseline is over 1 MB even when condensed; fewer points, runs or days would make it smaller")
	}
	facts := text.Count(saved.Days, "day") + ", " + text.SI(float64(saved.Bytes)) + "B"
	if saved.Condensed {
		facts += ", condensed"
	}
	switch stored := saved.Result.Header.Tool.Commit; {
	case baseline.CheckStored(stored) == nil:
		facts += fmt.Sprintf(", commit %.12s", stored)
	case r.Header.Plan.Programs != nil: // No commit could be rebuilt into its commands.
	case saved.Result == r:
		a.warnf("the baseline does not know its commit, so check cannot rebuild it: %s. If you know the commit, save with --force --commit REVISION", text.Plain(noCommit.Error()))
	default:
		a.warnf("the baseline's first day does not know its commit, so check cannot rebuild it")
	}
	fmt.Fprintf(a.stdout, "saved %s (%s)\n", text.Plain(saved.Path), facts)
	return compare.WriteLimits(a.stdout, saved.Result.Header.Plan, compare.Limits(saved.Result, compare.Options{Threshold: float64(c.Threshold)}))
}

// commitOf returns the commit that was measured, by the user's word if there is one.
func (c *baselineSaveCmd) commitOf(a *app, h results.Header) (string, error) {
	switch {
	case c.Commit == "" && h.Plan.Benchmarks != nil:
		return h.Tool.Commit, baseline.CheckStored(h.Tool.Commit)
	case c.Commit == "":
		return baseline.MeasuredCommit(a.ctx, h.Tool)
	}
	repo, err := baseline.OpenRepository(a.ctx, ".", c.Dir)
	if err != nil {
		return "", err
	}
	return repo.Resolve(a.ctx, c.Commit)
}

type baselineListCmd struct {
	Dir string `default:"baselines" placeholder:"DIR" help:"Where baselines are kept (default baselines)."`
}

func (c *baselineListCmd) Run(a *app, parsed *kong.Context) error {
	if err := typedIn(parsed).refuseBlank(); err != nil {
		return err
	}
	files, err := baseline.List(c.Dir)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		fmt.Fprintf(a.stderr, "no baselines in %s; make one with atomstress baseline save RESULT\n", text.Plain(c.Dir))
		return nil
	}
	table := text.NewTable(text.Left("machine class"), text.Left("name"), text.Right("days"), text.Left("first measured"), text.Left("commit"), text.Left("Go"), text.Left("scenarios"))
	var failures []error
	for _, file := range files {
		r, err := results.ReadFile(file.Path)
		if err != nil {
			failures = append(failures, err)
			table.Add(file.Class, file.Name, text.None, text.None, text.None, text.None, "(unreadable)")
			continue
		}
		var contents []string
		for _, e := range r.Header.Plan.Experiments {
			contents = append(contents, e.Scenario)
		}
		if !r.Complete {
			contents = append(contents, "(truncated)")
		}
		table.Add(file.Class, file.Name, fmt.Sprint(len(baseline.Days(r))), cmp.Or(r.Header.Started, text.None),
			cmp.Or(compare.Short(r.Header.Tool.Commit), "unknown"), cmp.Or(r.Header.Tool.Go, text.None), strings.Join(contents, " "))
	}
	_, err = fmt.Fprint(a.stdout, table)
	return errors.Join(append(failures, err)...)
}
