package cli

import (
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"github.com/atomstress/atomstress/internal/command"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/results"
)

// commandFlags is a [command.Request] as flags.
type commandFlags struct {
	Command  []string `sep:"none" placeholder:"NAME=COMMAND" help:"Measure a shell command as the variant NAME. {workers}, {cpus} and each parameter of --set are filled in. A stored result needs its commands given again."`
	Rate     string   `placeholder:"REGEXP" help:"Read the rate from the first group of the last match in a command's output (default: count runs a second)."`
	Duration string   `placeholder:"REGEXP" help:"Read a time in the same way, such as 12.5 ms or 1:02.5. Less is better."`
	Decimal  string   `placeholder:".|," help:"The decimal mark in that output, where a number such as 1,234 leaves it open."`
	Setup    []string `sep:"none" placeholder:"NAME=COMMAND" help:"Run this, untimed, each time before NAME's command, as to start a server."`
	Teardown []string `sep:"none" placeholder:"NAME=COMMAND" help:"Run this each time after it, even on a failure or Ctrl-C."`
	Unit     string   `placeholder:"PLURAL" help:"What the rate counts, such as transactions."`

	Limit time.Duration `kong:"-"`
}

func (f commandFlags) request() command.Request { return command.Request(f) }

// AfterApply, which kong calls, passes --hang-after on to the commands only if it
// was typed, since they have a default of their own.
func (c *sweepCmd) AfterApply(parsed *kong.Context) error {
	if slices.ContainsFunc(parsed.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == "hang-after" }) {
		c.Limit = c.HangAfter
	}
	return nil
}

func commandWords(p *results.Programs) []string { return command.Flags(p) }

// withCommands adds the commands to a scenario of offered, and has c ask for it.
func (c *sweepCmd) withCommands(a *app, offered *plan.Catalog, stored *results.Result) (*results.Programs, error) {
	asked := plan.Request{Presets: c.Preset, Scenarios: c.Scenarios, Overrides: plan.Overrides{Variants: c.Variants, Set: c.Set, Sched: c.Sched}}
	p, err := c.request().Join(offered, &asked, stored, c.Resume != "", func(text string) { a.warnf("%s", text) })
	c.Scenarios, c.Variants, c.Set = asked.Scenarios, asked.Variants, asked.Set
	c.NoProfile = c.NoProfile || p != nil && c.Scenarios[0] == command.Scenario
	return p, err
}

func (f commandFlags) recordedIn(p *results.Programs) commandFlags {
	return commandFlags(f.request().Only(p))
}

func (f commandFlags) checkRecorded(baselines []storedBaseline) error {
	var recorded []*results.Programs
	for _, b := range baselines {
		recorded = append(recorded, b.Header.Plan.Programs)
	}
	return f.request().CheckRecorded(recorded)
}
