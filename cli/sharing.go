package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/explore"
	"github.com/atomstress/atomstress/internal/sharing"
)

func init() {
	register[sharingCmd]("sharing", "Name the cache lines that stop your Go code from scaling, on simulated processors.")
}

type sharingCmd struct {
	Packages  []string       `arg:"" optional:"" name:"package" help:"Packages, as for go test (default: the one here)."`
	Bench     *string        `placeholder:"REGEXP" help:"Count the benchmarks that match, as for go test (default: all, unless --run is given)."`
	Tests     *string        `name:"run" placeholder:"REGEXP" help:"Count the tests that match."`
	Workers   []decimal      `default:"64" placeholder:"N" help:"How many processors to simulate, or a list (default: 64)."`
	Against   *string        `placeholder:"REVISION" help:"Count this git revision too, and exit 1 if transfers have risen."`
	Threshold *lossThreshold `placeholder:"PERCENT" help:"The largest rise that --against lets pass (default: 5%)."`
	Out       *string        `placeholder:"DIR" help:"Draw the hot lines, and transfers against workers, into this directory."`
	Tags      string         `placeholder:"LIST" help:"Build tags, as for go test."`
	Short     bool           `help:"Have testing.Short report true, as go test -short does."`
	Timeout   time.Duration  `default:"5m" placeholder:"D" help:"The most to spend on each top-level benchmark or test (default: 5m)."`
	JSON      bool           `name:"json" help:"Print one JSON document in place of the report."`
}

func (*sharingCmd) Help() string {
	return `Runs unmodified benchmarks or tests on simulated processors, follows who holds each cache line, and counts the transfers that each access causes. The counts do not depend on this machine. It exits 0 whatever it finds, 1 if transfers have risen against a revision, 3 if a benchmark failed, and 4 if one could not be counted or compared.

Examples:

  atomstress sharing . --bench Counter --workers 384
  atomstress sharing --run TestPipeline --out pictures
  atomstress sharing ./... --against origin/main --threshold 10%`
}

const mostSimulated = 4096

func (c *sharingCmd) configure() (config explore.RecordConfig, err error) {
	config = explore.RecordConfig{Packages: c.Packages, Tags: c.Tags, Short: c.Short, Timeout: c.Timeout}
	for _, flag := range []struct {
		name  string
		value *string
	}{{"bench", c.Bench}, {"run", c.Tests}, {"against", c.Against}, {"out", c.Out}} {
		if flag.value != nil && *flag.value == "" {
			return config, fmt.Errorf("--%s is empty: give it a value, or leave it out", flag.name)
		}
	}
	if config.Bench = "."; c.Tests != nil {
		config.Bench, config.Run = "", *c.Tests
	}
	if c.Bench != nil {
		config.Bench = *c.Bench
	}
	for _, n := range c.Workers {
		if n < 1 || n > mostSimulated {
			return config, fmt.Errorf("--workers is %d; give from 1 to %d", n, mostSimulated)
		}
		if !slices.Contains(config.Processors, int(n)) {
			config.Processors = append(config.Processors, int(n))
		}
	}
	switch {
	case len(c.Workers) == 0:
		return config, errors.New("--workers is empty: give it a value, or leave it out")
	case c.Timeout <= 0:
		return config, fmt.Errorf("--timeout is %v; give a positive duration, such as 10m", c.Timeout)
	case c.Threshold != nil && c.Against == nil:
		return config, errors.New("--threshold judges a comparison, so add --against REVISION")
	case c.Out != nil:
		if err := os.MkdirAll(*c.Out, 0o777); err != nil {
			return config, fmt.Errorf("--out: %w", err)
		}
	}
	return config, nil
}

func (c *sharingCmd) Run(a *app) error {
	config, err := c.configure()
	if err != nil {
		return err
	}
	var revision sharing.Revision
	if c.Against != nil {
		if revision, err = sharing.FindRevision(a.ctx, *c.Against); err != nil {
			return fmt.Errorf("--against: %w", err)
		}
	}
	say := func(lines string) {
		if !c.JSON {
			writePlainLines(a.stdout, lines)
		}
	}
	// A curve needs more than one count, so fewer workers are counted for the picture alone.
	counted := config
	if c.Out != nil && len(config.Processors) == 1 {
		for n := 2; n < config.Processors[0]; n *= 4 {
			counted.Processors = append(counted.Processors, n)
		}
	}
	last := ""
	report, err := sharing.Run(a.ctx, counted, func(b sharing.Benchmark) {
		if b.Package != last {
			say(b.Package + "\n")
		}
		if last = b.Package; slices.Contains(config.Processors, b.Workers) {
			say(b.Text())
		}
	})
	if err != nil {
		return err
	}
	if c.Out != nil {
		paths, err := sharing.Draw(*c.Out, report.Benchmarks)
		if err != nil {
			return fmt.Errorf("--out: %w", err)
		}
		for _, path := range paths {
			say("Drew " + path + "\n")
		}
	}
	report.Benchmarks = slices.DeleteFunc(report.Benchmarks, func(b sharing.Benchmark) bool { return !slices.Contains(config.Processors, b.Workers) })
	report.Uncounted = slices.DeleteFunc(report.Uncounted, func(u sharing.Uncounted) bool { return !slices.Contains(config.Processors, u.Workers) })
	for _, u := range report.Uncounted {
		say(u.Text())
	}
	if len(report.Benchmarks) > 0 {
		say("\n" + report.Method)
	}
	var unjudged error
	if c.Against != nil && len(report.Benchmarks) > 0 {
		threshold := 0.05
		if c.Threshold != nil {
			threshold = float64(*c.Threshold)
		}
		if report.Against, err = revision.Judge(a.ctx, config, report, threshold); err != nil {
			unjudged = fmt.Errorf("%s could not be counted: %w", *c.Against, err)
		} else {
			say("\n" + report.Against.Text())
		}
	}
	if c.JSON {
		if err := writeJSON(a.stdout, report); err != nil {
			return err
		}
	}
	return sharingVerdict(report, unjudged)
}

func sharingVerdict(r *sharing.Report, unjudged error) error {
	var changes []sharing.Change
	if r.Against != nil {
		changes = r.Against.Changes
	}
	switch {
	case slices.ContainsFunc(r.Uncounted, func(u sharing.Uncounted) bool { return u.Failure != "" }):
		return exitError{exitViolation, errors.New("a benchmark or test failed on the simulated processors")}
	case slices.ContainsFunc(changes, func(c sharing.Change) bool { return c.Regressed }):
		return exitError{code: exitRegression}
	case errors.Is(unjudged, context.Canceled):
		return unjudged
	case unjudged != nil:
		return exitError{exitCannotJudge, unjudged}
	case slices.ContainsFunc(r.Uncounted, func(u sharing.Uncounted) bool { return u.Obstacle != "" }):
		return exitError{exitCannotJudge, errors.New("not everything could be counted; do what the report says of each, or choose the others with --bench or --run")}
	case len(r.Benchmarks)+len(r.Uncounted) == 0:
		return explore.ErrNoMatch
	case len(r.Benchmarks) == 0:
		return exitError{exitCannotJudge, errors.New("nothing was counted; choose a benchmark or test that runs goroutines, as b.RunParallel does")}
	case slices.ContainsFunc(changes, func(c sharing.Change) bool { return c.Unjudged != "" }):
		return exitError{exitCannotJudge, errors.New("not everything could be compared; choose what both revisions have with --bench or --run")}
	}
	return nil
}
