package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/gate"
	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/report"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/sweep"
)

func init() {
	register[selftestCmd]("selftest", "Check the harness against known answers on this machine, in about two minutes.")
}

type selftestCmd struct {
	Time    time.Duration `default:"2m" placeholder:"D" help:"Budget (default 2m). More makes the checks sharper."`
	CPUs    string        `name:"cpus" placeholder:"LIST" help:"Use only these CPUs."`
	Sockets string        `placeholder:"LIST" help:"Use only these sockets."`
	Out     string        `placeholder:"DIR" help:"Keep the sweep's result in this folder."`
	JSON    bool          `help:"Print the checks as JSON."`
}

func (*selftestCmd) Help() string {
	return `Sweeps workloads whose rates follow from arithmetic, with one worker, on every CPU, across sockets and oversubscribed. Exits with 1 if a figure is confidently wrong, or if too many are unsettled.`
}

func (c *selftestCmd) Run(a *app) error {
	if c.Time <= 0 {
		return fmt.Errorf("--time %v is out of range: give more than 0", c.Time)
	}
	config, err := sweep.Resolve(sweep.Request{Simulator: a.simulator, Scenarios: []string{harness.CeilingScenario}, CPUs: c.CPUs, Sockets: c.Sockets, NoProfile: true}, harness.Scenarios()...)
	if err != nil {
		return err
	}
	host := config.Header.Machine
	cpus := plan.CPUBudget(host)
	config.Dir = c.Out
	if err := config.Replan(gate.SelftestExperiments(cpus, host.Sockets)); err != nil {
		return err
	}
	if err := config.SetBudget(c.Time); err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "time budget %v; %s\n", c.Time, machine.Using(host))
	progress := a.follow(&config)
	result, err := sweep.Run(a.ctx, config)
	progress.end()
	if violation, ok := errors.AsType[*sweep.Violation](err); ok {
		// These workloads are sound, so the fault is not a lock's.
		return exitError{exitRegression, fmt.Errorf("the self-test failed: %v", violation)}
	} else if err != nil {
		return err
	}
	summary := analysis.Summarize(result)
	outcome := gate.JudgeSelftest(summary, cpus)
	if c.JSON {
		err = writeJSON(a.stdout, outcome)
	} else {
		err = writeSelftest(a.stdout, outcome, report.Doubts(summary))
	}
	if err == nil && !outcome.Passed {
		return exitError{code: exitRegression}
	}
	return err
}

func writeSelftest(w io.Writer, r *gate.SelftestReport, doubts string) error {
	const row = "%-10s %-18s %9s  %-27s %s"
	lines := []string{strings.TrimSpace(fmt.Sprintf(row, "check", "workers", "expected", "measured (95% interval)", ""))}
	var failures []string
	for _, c := range r.Checks {
		measured := fmt.Sprintf("%.3f (%.3f to %.3f)", c.Measured.Value, c.Measured.Low, c.Measured.High)
		lines = append(lines, fmt.Sprintf(row, c.Name, c.Where(), fmt.Sprintf("%.3f", c.Expected), measured, c.Status))
		if failure := c.Name + " failed: " + c.Meaning + "."; c.Status == gate.SelfFailed && !slices.Contains(failures, failure) {
			failures = append(failures, failure)
		}
	}
	lines = append(lines, "Each is a ratio: scaling to one worker, ceiling to what the lock allows, the rest to steady work.", "")
	if doubts != "" {
		failures = append(failures, "doubts: "+doubts)
	}
	counts := fmt.Sprintf("%d of %s ok, %d unsettled, %d failed", r.Count(gate.SelfOK), text.Count(len(r.Checks), "check"), r.Count(gate.SelfUnsettled), r.Count(gate.SelfFailed))
	verdict := "passed: " + counts
	if !r.Passed {
		verdict = "FAILED: " + counts
	}
	if !r.Passed && r.Count(gate.SelfFailed) == 0 {
		verdict += ". The machine is too noisy for sweeps of this length to settle much: see atomstress doctor, or give more --time."
	}
	for _, sentence := range append(failures, verdict) {
		lines = append(lines, strings.TrimSuffix(text.Paragraph("", "  ", sentence), "\n"))
	}
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
	return err
}
