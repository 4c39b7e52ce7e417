package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/atomstress/atomstress/internal/baseline"
	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/plots"
	"github.com/atomstress/atomstress/results"
)

type baselineHistoryCmd struct {
	Results []string `arg:"" optional:"" name:"result" help:"Follow these results or baselines (default: each baseline in --dir)."`
	Dir     string   `placeholder:"DIR" help:"Where baselines are kept (default baselines)."`
	Name    string   `help:"Follow only the baseline of this name."`
	Out     string   `placeholder:"DIR" help:"Draw the trends into this directory."`
}

func (*baselineHistoryCmd) Help() string {
	return `A loss of 2% a month passes every check. This shows it: each variant against its first day, and the drift of a line through all days. A baseline's days include those of its earlier versions in git.

Examples:

  atomstress baseline history --name ci --out history
  atomstress baseline history nightly/*/result.jsonl`
}

func (c *baselineHistoryCmd) Run(a *app, parsed *kong.Context) error {
	if err := typedIn(parsed).refuseBlank(); err != nil {
		return err
	}
	return a.untilInterrupted(func() error {
		if len(c.Results) > 0 {
			if c.Name+c.Dir != "" {
				return errors.New("--name and --dir pick a baseline: to follow one together with other results, give its path")
			}
			return a.showHistory(c.Results, c.Out)
		}
		c.Dir = cmp.Or(c.Dir, "baselines")
		files, err := baseline.List(c.Dir)
		if err != nil {
			return err
		}
		if files = slices.DeleteFunc(files, func(f baseline.File) bool { return c.Name != "" && f.Name != c.Name }); len(files) == 0 {
			return fmt.Errorf("%s has no such baseline; atomstress baseline list shows what it has", c.Dir)
		}
		for _, file := range files {
			out := c.Out
			if out != "" && len(files) > 1 {
				out = filepath.Join(out, file.Class, file.Name)
			}
			if err := a.showHistory([]string{file.Path}, out); err != nil {
				return err
			}
		}
		return nil
	})
}

func (a *app) showHistory(paths []string, out string) error {
	var all []*results.Result
	for _, path := range paths {
		r, err := results.ReadFile(path)
		if err != nil {
			return err
		}
		earlier, warnings := baseline.Committed(a.ctx, path)
		for _, warning := range warnings {
			a.warnf("%s", text.Plain(warning))
		}
		all = append(append(all, earlier...), r)
	}
	if err := a.align(all...); err != nil {
		return err
	}
	timeline, leftOut := baseline.Timeline(all)
	if leftOut > 0 {
		a.warnf("left out %s of another machine class or harness than the last", text.Count(leftOut, "result"))
	}
	title, trends := paths[len(paths)-1], compare.Trends(timeline)
	if len(trends) == 0 {
		return fmt.Errorf("%s holds no measurements", title)
	}
	if len(paths) > 1 {
		title = text.Count(len(paths), "result") + " on " + timeline.Header.Machine.Class
	}
	if err := compare.WriteHistory(a.stdout, title, timeline.Header.Days, trends); err != nil || out == "" {
		return err
	}
	drawn, err := plots.WriteHistory(out, timeline.Header, trends, "png")
	for _, path := range drawn {
		fmt.Fprintln(a.stderr, "wrote", text.Plain(path))
	}
	return err
}
