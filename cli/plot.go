package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/plots"
)

func init() { register[plotCmd]("plot", "Draw results again; several stand side by side.") }

type plotCmd struct {
	Results  []string  `arg:"" name:"result" help:"Result files, sweeps' directories, or the output of go test -bench; - is standard input."`
	Out      string    `placeholder:"DIR" help:"Where to draw (default: beside a single result, or the current directory for several)."`
	Format   string    `enum:"png,svg" default:"png" placeholder:"png|svg" help:"The image format (default png)."`
	Metric   string    `default:"throughput" placeholder:"NAME" help:"What to draw (default throughput)."`
	X        string    `placeholder:"workers|per-cpu|NAME" help:"The horizontal axis: workers; per-cpu, which lines up machines of different sizes; or a swept parameter, place or mem."`
	Variants []string  `placeholder:"A,B" help:"Draw only these variants."`
	Overlay  bool      `help:"Draw several results on the same axes."`
	Title    string    `placeholder:"TEXT" help:"The title of the figures."`
	Size     pixelSize `placeholder:"WxH" help:"The size of the figures in pixels, such as 1600x900."`
}

type pixelSize struct{ width, height int }

func (s *pixelSize) UnmarshalText(value []byte) error {
	across, down, _ := strings.Cut(strings.ToLower(string(value)), "x")
	var badWidth, badHeight error
	s.width, badWidth = strconv.Atoi(across)
	s.height, badHeight = strconv.Atoi(down)
	if badWidth != nil || badHeight != nil || min(s.width, s.height) < 1 {
		return fmt.Errorf("%q is not a width and a height in pixels, such as 1600x900", value)
	}
	return nil
}

func (*plotCmd) Help() string {
	metrics := text.NewTable(text.Left(""), text.Left(""))
	metrics.Indent = "  "
	for _, m := range analysis.Metrics() {
		metrics.Add(m.Name, m.Title)
	}
	return `Writes SCENARIO.png for each scenario, or SCENARIO-METRIC.png, and prints the paths. Two swept dimensions add SCENARIO-map.png, a heat map of the winner and its margin, and several placements add SCENARIO-placements.png. Exits 4 if a result lacks the metric.

Metrics, besides throughput:

` + metrics.String() + `
A latency is either the wait for the lock or the time of a whole operation, and each figure says which.

Examples:

  atomstress plot before --format svg
  atomstress plot before --metric failed-cas
  atomstress plot spins --x spin --variants tuned --title "Spin, then sleep" --size 1600x900
  atomstress plot two-sockets four-sockets --x per-cpu --out figures`
}

func (c *plotCmd) Run(a *app, parsed *kong.Context) error {
	if err := typedIn(parsed).refuseBlank(); err != nil {
		return err
	}
	o := plots.Options{
		Format: c.Format, Metric: c.Metric, X: c.X, Overlay: c.Overlay,
		Title: c.Title, Width: c.Size.width, Height: c.Size.height,
	}
	for _, variant := range c.Variants {
		o.Variants = append(o.Variants, strings.TrimSpace(variant))
	}
	if c.Out == standardStream {
		return errors.New("plot writes files, and cannot write to standard output; give --out a directory")
	}
	if c.X == "per-cpu" {
		o.X, o.PerCPU = "", true
	}
	var summaries []*analysis.Summary
	var figures []plots.Figure
	err := a.untilInterrupted(func() (err error) {
		if _, summaries, err = a.summarizeFiles(c.Results); err == nil {
			figures, err = plots.Draw(summaries, o)
		}
		return err
	})
	if errors.Is(err, plots.ErrAbsent) {
		return exitError{exitCannotJudge, err}
	} else if err != nil {
		return err
	}
	if at := slices.IndexFunc(figures, func(f plots.Figure) bool { return f.Warning != "" }); at >= 0 {
		a.warnf("%s", figures[at].Warning)
	}
	paths, err := plots.Save(c.directory(), figures)
	for _, path := range paths {
		fmt.Fprintln(a.stdout, path)
	}
	return cmp.Or(err, statusOf(summaries), c.undrawn(a, summaries))
}

// undrawn warns of each scenario that lacks the metric, and is an error if a whole result does.
func (c *plotCmd) undrawn(a *app, summaries []*analysis.Summary) (err error) {
	at := slices.IndexFunc(analysis.Metrics(), func(m analysis.Metric) bool { return m.Name == c.Metric })
	if at < 0 {
		return nil
	}
	metric := analysis.Metrics()[at]
	for _, s := range summaries {
		has := map[string]bool{}
		for _, curve := range s.Curves {
			has[curve.Scenario] = has[curve.Scenario] || curve.Has(metric)
		}
		lacking := slices.DeleteFunc(slices.Sorted(maps.Keys(has)), func(scenario string) bool { return has[scenario] })
		message := text.Plain(fmt.Sprintf("%s: %s is unavailable for %s: %s", s.Label, metric.Title, text.List(lacking), s.WhyAbsent(metric)))
		if len(lacking) == len(has) {
			err = exitError{exitCannotJudge, errors.New(message)}
		} else if len(lacking) > 0 {
			a.warnf("%s", message)
		}
	}
	return err
}

// directory keeps figures of several sweeps from replacing those of one.
func (c *plotCmd) directory() string {
	if c.Out != "" {
		return c.Out
	}
	if info, err := os.Stat(c.Results[0]); err == nil && len(c.Results) == 1 {
		if info.IsDir() {
			return c.Results[0]
		}
		if info.Mode().IsRegular() {
			return filepath.Dir(c.Results[0])
		}
	}
	return "."
}
