package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/preset"
	"github.com/atomstress/atomstress/internal/text"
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
	out := new(strings.Builder)
	for _, name := range names {
		s, err := offered.Find(name)
		if err != nil {
			return err
		}
		listScenario(out, s)
	}
	if len(c.Scenarios) == 0 {
		presets := listing("    ")
		for _, p := range preset.All() {
			presets.Add(p.Name, p.Purpose)
		}
		fmt.Fprintf(out, "Presets (sweep --preset NAME):\n%s", presets)
	}
	_, err = fmt.Fprint(a.stdout, out)
	return err
}

// listing is a table of names, each on one line with what it means.
func listing(indent string) *text.Table {
	t := text.NewTable(text.Left(""), text.Left(""))
	t.Indent = indent
	return t
}

func listScenario(out *strings.Builder, s scenarios.Scenario) {
	variants, params := listing("  "), listing("    ")
	for _, v := range s.Variants {
		mark := "  "
		if slices.Contains(s.Defaults, v.Name) {
			mark = "* "
		}
		variants.Add(mark+v.Name, v.Purpose)
	}
	fmt.Fprintf(out, "%s: %s\n  variants (* runs by default):\n%s", s.Name, text.Plain(s.Purpose), variants)
	for _, p := range s.Params {
		params.Add(p.Name+"="+p.Default, p.Purpose+" ["+p.Range+"]")
	}
	if len(s.Params) > 0 {
		fmt.Fprintf(out, "  parameters:\n%s", params)
	}
	fmt.Fprintf(out, "  reference workload: %s\n", text.Plain(s.Yardstick.Name+", "+s.Yardstick.Purpose))
	if s.Blind != "" {
		fmt.Fprintf(out, "  its check cannot see: %s\n", text.Plain(s.Blind))
	}
	fmt.Fprintln(out)
}
