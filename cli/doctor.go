package cli

import (
	"fmt"
	"io"
	"strings"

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
	return `It changes nothing, and exits 0 whatever it finds. A warning will distort a measurement; a note is worth knowing when you read one.

To check sysfs it measures the latency between the CPUs, which keeps them busy for up to some seconds.

Examples:

    atomstress doctor
    atomstress doctor --json | jq -e 'all(.findings[]; .status != "warning")'`
}

func (c *doctorCmd) Run(a *app) error {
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
		return writeJSON(a.stdout, struct {
			Machine  results.Machine   `json:"machine"`
			Findings []machine.Finding `json:"findings"`
		}{described, findings})
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s, %s\n\n", described.Class, machine.Using(described))
	counts := map[machine.Status]int{}
	for _, f := range findings {
		counts[f.Status]++
		if f.Value == "" {
			f.Value = "the kernel does not say"
		}
		fmt.Fprintf(&out, "%-8s %s: %s\n", f.Status, f.Name, f.Value)
		if f.Status == machine.Warn || f.Status == machine.Note {
			fmt.Fprintf(&out, "%11seffect: %s\n%11sfix:    %s\n", "", f.Effect, "", f.Fix)
		}
	}
	out.WriteString("\nTo check the harness itself against known answers on this machine, in about two minutes: atomstress selftest\n")
	fmt.Fprintf(&out, "%s, %s, %d unknown. Nothing was changed.\n",
		text.Count(counts[machine.Warn], "warning"), text.Count(counts[machine.Note], "note"), counts[machine.Unknown])
	_, err = io.WriteString(a.stdout, out.String())
	return err
}
