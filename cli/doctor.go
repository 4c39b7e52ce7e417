package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/alecthomas/kong"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

func init() {
	register[doctorCmd]("doctor", "Say what will disturb a measurement here, and how to fix it.")
}

type doctorCmd struct {
	Sysroot string `placeholder:"DIR" help:"Examine a machine saved by topo --capture."`
	C2C     string `name:"c2c" placeholder:"FILE" help:"Compare sysfs with this map from atomstress c2c, instead of measuring one."`
	JSON    bool   `name:"json" help:"Print JSON."`
}

func (*doctorCmd) Help() string {
	return `It changes nothing. A warning will distort a measurement; a note is worth knowing when you read one. It is no gate: it exits 0 whatever it finds, and 4 only if it could check next to nothing, or could not use the map given to --c2c.

To check sysfs it measures the latency between the CPUs, which keeps them busy for up to some seconds.

Examples:

    atomstress doctor
    atomstress doctor --json | jq -e 'all(.findings[]; .status != "warning")'`
}

func (c *doctorCmd) Run(a *app, parsed *kong.Context) error {
	if err := typedIn(parsed).refuseBlank(); err != nil {
		return err
	}
	m, err := a.readTopology(c.Sysroot, "", "")
	if err != nil {
		return err
	}
	findings, err := machine.Examine(a.ctx, c.Sysroot, m)
	if err != nil {
		return err
	}
	described := machine.Describe(c.Sysroot, m)
	tiers, err := c.examineTiers(a, m, described)
	if err != nil {
		return err
	}
	findings = append(findings, tiers...)
	if c.JSON {
		err = writeJSON(a.stdout, struct {
			Machine  results.Machine   `json:"machine"`
			Findings []machine.Finding `json:"findings"`
		}{described, findings})
	} else {
		_, err = io.WriteString(a.stdout, doctorText(described, findings))
	}
	switch d := described; {
	case err != nil:
		return err
	case d.Governor+d.Boost+d.SMT+d.NUMABalancing+d.ClockSource == "" && tiers[0].Status == machine.Unknown:
		return exitError{exitCannotJudge, errors.New("none of the kernel's settings could be read; run doctor on Linux with /sys and /proc mounted, or on what topo --capture saved")}
	case c.C2C != "" && tiers[0].Status == machine.Unknown:
		return exitError{exitCannotJudge, errors.New("the map has too few CPUs to compare with sysfs; make one of more with atomstress c2c")}
	}
	return nil
}

func doctorText(described results.Machine, findings []machine.Finding) string {
	table, counts := text.NewTable(text.Left("").AtLeast(7), text.Left("")), map[machine.Status]int{}
	for _, f := range findings {
		counts[f.Status]++
		table.Add(string(f.Status), f.Name+": "+cmp.Or(f.Value, "the kernel does not say"))
		if f.Status == machine.Warn || f.Status == machine.Note {
			table.Add("", "  effect: "+f.Effect)
			table.Add("", "  fix:    "+f.Fix)
		}
	}
	return fmt.Sprintf("%s, %s\n\n%s\nTo check the harness itself against known answers on this machine: atomstress selftest\n%s, %s, %d not checked. Nothing was changed.\n",
		text.Plain(described.Class), machine.Using(described), table,
		text.Count(counts[machine.Warn], "warning"), text.Count(counts[machine.Note], "note"), counts[machine.Unknown])
}
