package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/baseline"
	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/gate"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/report"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/sweep"
)

type judgeFunc func(context.Context, sweep.Config, compare.Options) (gate.Outcome, error)

// judgeOf returns nil unless the flags ask for a verdict: on this build against
// another, or else on the other commands against the first.
func (c *sweepCmd) judgeOf(config sweep.Config) (judgeFunc, error) {
	switch {
	case c.Against != "":
		return gate.TwoBuilds, nil
	case c.verdictFlags == verdictFlags{}:
		return nil, nil
	}
	_, err := gate.JudgedCommands(config.Header.Plan)
	return gate.Commands, err
}

func (c *sweepCmd) runJudged(a *app, config sweep.Config, judge judgeFunc) error {
	options := compare.Options{Threshold: float64(c.Threshold)}
	var build baseline.Build
	if info, err := os.Stat(c.Against); c.Against != "" && (err != nil || info.IsDir()) {
		repo, err := baseline.OpenRepository(a.ctx, ".")
		if err == nil {
			config.AgainstCommit, err = repo.Resolve(a.ctx, c.Against)
		}
		if err != nil {
			return fmt.Errorf("--against %s names no file, and no revision: %w", text.Shell(c.Against), err)
		}
		if build, err = repo.Build(a.ctx, config.AgainstCommit, a.announceBuild); a.ctx.Err() != nil {
			return a.ctx.Err()
		} else if err != nil {
			return a.deliverVerdict(compare.Unjudged(options, compare.CannotRebuild, "%v.", err), c.verdictFlags, "")
		}
		config.Against = build.Path
	}
	fmt.Fprintf(a.stderr, "time budget %v; %s\n", config.Budget, machine.Using(config.Header.Machine))
	progress := a.follow(&config)
	out, err := judge(a.ctx, config, options)
	progress.end()
	switch {
	case err != nil && out.Session != nil:
		return a.abandon(out.Session, c.verdictWords(), err)
	case err != nil:
		return err
	}
	if c.Full && out.Session != nil {
		if err := report.Table(a.stdout, analysis.Summarize(out.Session.Result())); err != nil {
			return err
		}
	}
	out.Notes = append(out.Notes, build.Caveats...)
	return a.deliverOutcome(out, c.verdictFlags, c.NoPlots)
}

// verdictWords returns the flags that ask for the same verdict again.
func (c *sweepCmd) verdictWords() (words []string) {
	if c.Against != "" {
		words = []string{"--against", c.Against}
	}
	if c.Against == "" || c.Threshold != 0 {
		words = append(words, "--threshold", fmt.Sprintf("%.6g%%", 100*cmp.Or(float64(c.Threshold), compare.DefaultThreshold)))
	}
	return words
}

func (a *app) announceBuild(commit string) { fmt.Fprintf(a.stderr, "building commit %.12s\n", commit) }

// deliverOutcome is [app.deliverVerdict] for a verdict that may have a sweep behind it.
func (a *app) deliverOutcome(out gate.Outcome, f verdictFlags, noPlots bool) error {
	plots := ""
	if s := out.Session; s != nil {
		fmt.Fprintln(a.stderr, "wrote", text.Plain(filepath.Join(s.Dir(), results.FileName)))
		if s.Old() != nil {
			fmt.Fprintln(a.stderr, "wrote", text.Plain(filepath.Join(s.Dir(), sweep.OldFile)))
		}
		if !noPlots {
			plots = s.Dir()
		}
	}
	return a.deliverVerdict(out.Comparison, f, plots)
}
