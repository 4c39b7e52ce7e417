package cli

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/preset"
	"github.com/atomstress/atomstress/scenarios"
)

func init() { register[listCmd]("list", "List scenarios, variants, parameters and presets.") }

type listCmd struct {
	Scenarios []string `arg:"" optional:"" name:"scenario" help:"List only these."`
}

func (c *listCmd) Run(a *app) error {
	offered, err := plan.NewCatalog(a.extra...)
	if err != nil {
		return err
	}
	names := c.Scenarios
	if len(names) == 0 {
		names = offered.Names()
	}
	out := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, name := range names {
		s, err := offered.Find(name)
		if err != nil {
			return err
		}
		listScenario(out, s)
	}
	if len(c.Scenarios) == 0 {
		fmt.Fprintln(out, "Presets (sweep --preset NAME):")
		for _, p := range preset.All() {
			fmt.Fprintf(out, "    %s\t%s\n", p.Name, p.Purpose)
		}
	}
	return out.Flush()
}

func listScenario(out io.Writer, s scenarios.Scenario) {
	fmt.Fprintf(out, "%s: %s\n  variants (* runs by default):\n", s.Name, s.Purpose)
	for _, v := range s.Variants {
		mark := " "
		if slices.Contains(s.Defaults, v.Name) {
			mark = "*"
		}
		fmt.Fprintf(out, "  %s %s\t%s\n", mark, v.Name, v.Purpose)
	}
	if len(s.Params) > 0 {
		fmt.Fprintln(out, "  parameters:")
	}
	for _, p := range s.Params {
		fmt.Fprintf(out, "    %s=%s\t%s [%s]\n", p.Name, p.Default, p.Purpose, p.Range)
	}
	fmt.Fprintf(out, "  yardstick: %s, %s\n", s.Yardstick.Name, s.Yardstick.Purpose)
	if s.Blind != "" {
		fmt.Fprintf(out, "  its check cannot see: %s\n", s.Blind)
	}
	fmt.Fprintln(out)
}
