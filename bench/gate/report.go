package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/perf/benchmath"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// tally counts the verdicts of one experiment. A regression is caught if it
// names the slowed cell, and is false otherwise.
type tally struct {
	checks, passed, caught, mistaken, unjudged int
	took                                       time.Duration
}

func (t *tally) add(e experiment, d compare.Document) {
	named := false
	for _, c := range d.Changes {
		named = named || c.Status == compare.Slower && c.Scenario == slowedScenario && c.Variant == slowedVariant && c.Workers == slowedWorkers
	}
	t.checks++
	switch {
	case d.Verdict == compare.Pass:
		t.passed++
	case d.Verdict == compare.CannotJudge:
		t.unjudged++
	case named && e.code == "slower":
		t.caught++
	default:
		t.mistaken++
	}
}

func (t tally) meanTime() time.Duration {
	return (t.took / time.Duration(max(1, t.checks))).Round(100 * time.Millisecond)
}

func (t tally) String() string {
	return fmt.Sprintf("%d checks of %v: %d pass, %d caught, %d false regression, %d cannot judge", t.checks, t.meanTime(), t.passed, t.caught, t.mistaken, t.unjudged)
}

func (s *study) tally(e experiment) (t tally, err error) {
	for {
		path := filepath.Join(s.checkDir(e, t.checks), outcomeFile)
		record, err := os.ReadFile(path)
		if errors.Is(err, os.ErrNotExist) {
			return t, nil
		}
		var o outcome
		var d compare.Document
		if err := errors.Join(err, json.Unmarshal(record, &o), json.Unmarshal(o.Printed, &d)); err != nil {
			return t, fmt.Errorf("%s: %w", path, err)
		}
		t.add(e, d)
		t.took += o.Took
	}
}

// rate gives k of n with Clopper and Pearson's exact 95% bounds.
func rate(k, n int) string {
	low, high := 0.0, 1.0
	if k > 0 {
		low = distuv.Beta{Alpha: float64(k), Beta: float64(n - k + 1)}.Quantile(0.025)
	}
	if k < n {
		high = distuv.Beta{Alpha: float64(k + 1), Beta: float64(n - k)}.Quantile(0.975)
	}
	return fmt.Sprintf("%d of %d (%.1f%% to %.1f%%)", k, n, 100*low, 100*high)
}

func (s *study) report(w io.Writer) error {
	verdicts := text.NewTable(text.Left("Experiment"), text.Left("Pass"), text.Left("Caught"), text.Left("False regression"), text.Left("Cannot judge"), text.Right("Mean time"))
	peer := text.NewTable(text.Left("Experiment"), text.Left("Any significant loss"), text.Left("Any beyond 5%"))
	for _, e := range s.experiments {
		t, err := s.tally(e)
		if err != nil {
			return err
		}
		if t.checks == 0 {
			continue
		}
		caught := "-"
		if e.code == "slower" {
			caught = rate(t.caught, t.checks)
		}
		verdicts.Add(e.String(), rate(t.passed, t.checks), caught, rate(t.mistaken, t.checks), rate(t.unjudged, t.checks), t.meanTime().String())
		if e.method == "stored" && e.code != "slower" {
			anyLoss, largeLoss, err := s.benchstatAlarms(e, t.checks)
			if err != nil {
				return err
			}
			peer.Add(e.String(), rate(anyLoss, t.checks), rate(largeLoss, t.checks))
		}
	}
	fmt.Fprint(w, verdicts.Markdown())
	if len(peer.Rows) > 0 {
		fmt.Fprintf(w, "\nbenchstat's test on the same data, with one sample for each run:\n\n%s", peer.Markdown())
	}
	return nil
}

func (s *study) benchstatAlarms(e experiment, checks int) (anyLoss, largeLoss int, err error) {
	old, err := readBaseline(s.baselines(e.plan))
	if err != nil {
		return 0, 0, err
	}
	for check := range checks {
		new, err := results.ReadFile(s.checkDir(e, check))
		if err != nil {
			return 0, 0, err
		}
		worst := benchstatLoss(old, new)
		if worst > 0 {
			anyLoss++
		}
		if worst > 0.05 {
			largeLoss++
		}
	}
	return anyLoss, largeLoss, nil
}

// benchstatLoss is the worst loss in raw throughput that benchstat's test, from
// its own package, finds significant.
func benchstatLoss(old, new *results.Result) (worst float64) {
	before := samples(old)
	for cell, is := range samples(new) {
		if was := before[cell]; was != nil {
			if c := benchmath.AssumeNothing.Compare(was, is); c.P <= c.Alpha {
				worst = max(worst, 1-benchmath.AssumeNothing.Summary(is, 0.95).Center/benchmath.AssumeNothing.Summary(was, 0.95).Center)
			}
		}
	}
	return worst
}

func samples(r *results.Result) map[string]*benchmath.Sample {
	byCell := map[string]*benchmath.Sample{}
	for _, curve := range analysis.Summarize(r).Curves {
		for _, p := range curve.Points {
			for _, m := range p.Variants {
				byCell[fmt.Sprint(curve.Key, p.Workers, m.Variant)] = benchmath.NewSample(m.Rates, &benchmath.DefaultThresholds)
			}
		}
	}
	return byCell
}
