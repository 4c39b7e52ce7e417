package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/alecthomas/kong"

	"github.com/atomstress/atomstress/internal/c2c"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/text"
)

func init() {
	register[costsCmd]("costs", "Time each atomic operation by the state of its cache line and its distance.")
}

type costsCmd struct {
	CPUs    string `name:"cpus" placeholder:"LIST" help:"Use only these CPUs, such as 0-3,8 or 0-15:2."`
	Sockets string `placeholder:"LIST" help:"Use only these sockets."`
	C2C     string `name:"c2c" placeholder:"FILE" help:"Take the distances from the tiers that atomstress c2c measured, not from sysfs."`
	DryRun  bool   `help:"Print the distances and their CPUs, and measure nothing."`
	Sysroot string `placeholder:"DIR" help:"With --dry-run, the machine that topo --capture saved."`
	Out     string `placeholder:"DIR" help:"Directory for costs.png and costs.csv (default: a new one under atomstress-out)."`
	Force   bool   `help:"Replace earlier costs in that directory."`
}

func (*costsCmd) Help() string {
	return `One CPU is timed. A line is its own, shared with another CPU, modified by another CPU, or in memory only.

Examples:

    atomstress costs --out costs
    atomstress costs --cpus 0,48     # one pair
    atomstress costs --c2c map       # at the distances that c2c found`
}

func (c *costsCmd) validate() error {
	switch {
	case c.DryRun && (c.Out != "" || c.Force):
		return errors.New("--dry-run writes nothing: leave out --out and --force")
	case c.Force && c.Out == "":
		return errors.New("--force replaces the costs in --out: name that folder, or leave --force out")
	case c.Sysroot != "" && !c.DryRun:
		return errors.New("--sysroot describes another machine, which cannot be measured from here: add --dry-run")
	}
	return nil
}

func (c *costsCmd) Run(a *app, parsed *kong.Context) error {
	if err := cmp.Or(typedIn(parsed).refuseBlank(), c.validate()); err != nil {
		return err
	}
	m, err := a.readTopology(c.Sysroot, c.CPUs, c.Sockets)
	if err == nil && c.C2C != "" {
		m, err = c2c.WithTiers(m, c.C2C, a.warnf)
	}
	if err != nil {
		return err
	}
	host, costs := machine.Describe(c.Sysroot, m), c2c.PlanCosts(m)
	plan := fmt.Sprintf("%s\ntiming CPU %d, for at most %v\n", machine.Using(host), costs.CPU, costs.TimeLimit())
	if c.DryRun {
		_, err := io.WriteString(a.stdout, plan+"\n"+costs.PlanTable())
		return err
	}
	files := outFiles{c.Out, "costs.png", "costs.csv"}
	if err := files.check(c.Force); err != nil {
		return err
	}
	fmt.Fprint(a.stderr, plan)
	for _, warning := range machine.Warnings(host) {
		a.warnf("%s", warning)
	}
	if err := costs.Measure(a.ctx); err != nil {
		if a.ctx.Err() != nil {
			return err
		}
		return exitError{exitCannotJudge, err}
	}
	// Print first, so that a full disk does not lose the answer.
	_, printErr := io.WriteString(a.stdout, costs.Table())
	data, csvErr := costs.CSV()
	png, pngErr := costs.PNG(text.Plain(cmp.Or(host.Model, host.Class) + ", " + machine.Using(host)))
	if err := errors.Join(csvErr, pngErr); err != nil {
		return err
	}
	if err := errors.Join(printErr, files.save(a, png, data)); err != nil {
		return err
	}
	if err := costs.Unmeasured(); err != nil {
		return exitError{exitCannotJudge, err}
	}
	return nil
}
