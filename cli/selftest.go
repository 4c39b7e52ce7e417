package cli

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/gate"
	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/report"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/sweep"
)

func init() {
	register[selftestCmd]("selftest", "Check the harness against known answers on this machine, in up to three minutes.")
}

type selftestCmd struct {
	Time    time.Duration `default:"3m" placeholder:"D" help:"Budget (default 3m). A third of it is used only if a check is inconclusive. More makes the checks sharper."`
	CPUs    string        `name:"cpus" placeholder:"LIST" help:"Use only these CPUs."`
	Sockets string        `placeholder:"LIST" help:"Use only these sockets."`
	Out     string        `placeholder:"DIR" help:"Keep the sweep's result in this folder."`
	JSON    bool          `help:"Print the checks as JSON."`
}

func (*selftestCmd) Help() string {
	return `Sweeps workloads whose rates and tails follow from arithmetic or from a plain long loop, with one worker, on every CPU, across sockets and oversubscribed. Exits with 1 if a figure is confidently wrong, and with 4 if one is too noisy to tell.`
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
	if err := config.Replan(gate.SelftestExperiments(cpus, host.Sockets)); err != nil {
		return err
	}
	if err := config.SetBudget(c.Time); err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "time budget %v; %s\n", c.Time, machine.Using(host))
	dir := c.Out
	outcome, err := gate.Selftest(cpus, host.Sockets, c.Time, func(experiments []results.Experiment, within time.Duration) (*results.Result, error) {
		config := config
		if config.Dir, config.Budget, config.Elastic = dir, within, true; dir != "" {
			dir = filepath.Join(dir, "again")
		}
		if err := config.Replan(experiments); err != nil {
			return nil, err
		}
		defer a.follow(&config).end()
		return sweep.Run(a.ctx, config)
	})
	if err != nil {
		return err
	}
	if c.JSON {
		err = writeJSON(a.stdout, outcome)
	} else {
		_, err = io.WriteString(a.stdout, selftestText(outcome))
	}
	switch {
	case err != nil || outcome.Passed:
		return err
	case outcome.Count(gate.SelfFailed) > 0:
		return exitError{code: exitRegression}
	}
	return exitError{exitCannotJudge, errors.New("the machine is too noisy to finish every check in this time: give more --time, and see atomstress doctor")}
}

func selftestText(r *gate.SelftestReport) string {
	table := text.NewTable(text.Left("check"), text.Left("workers"), text.Right("expected"), text.Left("measured (95% interval)"), text.Left(""))
	words := map[gate.SelfStatus]string{gate.SelfOK: "ok", gate.SelfInconclusive: "inconclusive", gate.SelfFailed: "FAILED"}
	var notes []string
	for _, c := range r.Checks {
		measured := fmt.Sprintf("%.3f (%.3f to %.3f)", c.Measured.Value, c.Measured.Low, c.Measured.High)
		table.Add(c.Name, c.Where(), fmt.Sprintf("%.3f", c.Expected), measured, words[c.Status])
		if failure := c.Name + " failed: " + c.Meaning + "."; c.Status == gate.SelfFailed && !slices.Contains(notes, failure) {
			notes = append(notes, failure)
		}
	}
	if doubts := report.Doubts(r.Summary); doubts != "" {
		notes = append(notes, "doubts: "+doubts)
	}
	verdict := "passed"
	if r.Count(gate.SelfFailed) > 0 {
		verdict = "FAILED"
	} else if !r.Passed {
		verdict = "cannot judge"
	}
	notes = append(notes, fmt.Sprintf("%s: %d of %s ok, %d inconclusive, %d failed",
		verdict, r.Count(gate.SelfOK), text.Count(len(r.Checks), "check"), r.Count(gate.SelfInconclusive), r.Count(gate.SelfFailed)))
	page := table.String() + text.Paragraph("", "", "Each is a ratio: scaling to one worker, ceiling to what the lock allows, plain to a plain long loop, tail to the response time that known freezes give, and the rest to steady work.") + "\n"
	for _, note := range notes {
		page += text.Paragraph("", "", note)
	}
	return page
}
