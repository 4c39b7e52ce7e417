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
	"github.com/atomstress/atomstress/bench/gate/target"
	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/gate"
	"github.com/atomstress/atomstress/results"
)

// tally counts the verdicts of one experiment. A regression is caught if it
// names the slowed cell, and is false otherwise.
type tally struct {
	checks, passed, caught, mistaken, unjudged int
	took                                       time.Duration
}

func (t *tally) add(e experiment, d gate.Document) {
	named := false
	for _, c := range d.Changes {
		named = named || c.Status == compare.Slower && c.Scenario == target.Scenario && c.Variant == target.Variant && c.Workers == target.Workers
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
		var d gate.Document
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
	fmt.Fprint(w, "| Experiment | Pass | Caught | False regression | Cannot judge | Mean time |\n|---|---|---|---|---|--:|\n")
	peer := ""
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
		fmt.Fprintf(w, "| %v | %s | %s | %s | %s | %v |\n", e, rate(t.passed, t.checks), caught, rate(t.mistaken, t.checks), rate(t.unjudged, t.checks), t.meanTime())
		if e.method == "stored" && e.code != "slower" {
			row, err := s.benchstatRow(e, t.checks)
			if err != nil {
				return err
			}
			peer += row
		}
	}
	if peer != "" {
		fmt.Fprintf(w, "\nbenchstat's test on the same data, with one sample for each run:\n\n| Experiment | Any significant loss | Any beyond 5%% |\n|---|---|---|\n%s", peer)
	}
	return nil
}

func (s *study) benchstatRow(e experiment, checks int) (string, error) {
	old, err := readBaseline(s.baselines(e.plan))
	if err != nil {
		return "", err
	}
	anyLoss, largeLoss := 0, 0
	for check := range checks {
		new, err := results.ReadFile(s.checkDir(e, check))
		if err != nil {
			return "", err
		}
		worst := benchstatLoss(old, new)
		if worst > 0 {
			anyLoss++
		}
		if worst > 0.05 {
			largeLoss++
		}
	}
	return fmt.Sprintf("| %v | %s | %s |\n", e, rate(anyLoss, checks), rate(largeLoss, checks)), nil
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
