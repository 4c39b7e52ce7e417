package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/command"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/sweep"
)

// describePlan is --dry-run. Scripts read its last line.
func (c *sweepCmd) describePlan(a *app, config sweep.Config, parsed typedFlags) error {
	outline, err := sweep.Preview(config)
	if err != nil {
		return err
	}
	for _, warning := range outline.Warnings {
		a.warnf("%s", text.Plain(warning))
	}
	var out strings.Builder
	host, p := config.Header.Machine, config.Header.Plan
	fmt.Fprintf(&out, "%s, %s\n", host.Class, machine.Using(host))
	for _, e := range p.Experiments {
		describeExperiment(&out, e, outline)
	}
	out.WriteString("\n" + text.Paragraph("", "", "In a round each variant is timed for one slice, as is a fixed reference workload that shows when the machine itself changes. "+
		"Slices and rounds are for each count of workers, in one run. A workload that stalls or warms up will get longer slices, and fewer rounds."))
	if p.Programs != nil {
		fmt.Fprintf(&out, "\nA command runs once in a round, so the rounds and the times here hold only if it is quick:\n  %s\n", text.Plain(text.Shell(command.Flags(p.Programs)...)))
	}
	runs := text.Count(outline.Runs, "run")
	if p.Runs == 0 {
		runs += " or more"
	}
	fmt.Fprintf(&out, "\n%s, each in %s; the least that would do is --time %v\n", text.Count(len(outline.Slices), "point"), runs, outline.Least)
	if p.Precision > 0 {
		fmt.Fprintf(&out, "it ends sooner if every ratio comes within ±%.3g%%\n", 100*p.Precision)
	}
	// These flags do not show in the plan, and take effect only in a real sweep.
	if later := parsed.among("against", "threshold", "unsure", "no-profile", "hang-after", "seed", "rate", "duration", "decimal", "unit", "label", "force", "full", "no-plots"); len(later) > 0 {
		out.WriteString(text.Paragraph("", "  ", "it would run with "+text.List(later)))
	}
	fmt.Fprintf(&out, "it would write to %s\n", text.Plain(cmp.Or(config.Dir, "a new folder under atomstress-out")))
	_, err = fmt.Fprintf(a.stdout, "%sestimated time: %v\n", out.String(), config.Budget)
	return err
}

func describeExperiment(out *strings.Builder, e results.Experiment, outline sweep.Outline) {
	heading := []string{e.Scenario}
	for _, name := range slices.Sorted(maps.Keys(e.Params)) {
		heading = append(heading, name+"="+strings.Join(e.Params[name], ","))
	}
	// The first setting stands for all.
	var workers, lengths, rounds []string
	for _, point := range e.Points()[:len(e.Counts)] {
		if length, planned := outline.Slices[point.Key()]; planned {
			workers, lengths, rounds = append(workers, fmt.Sprint(point.Workers)), append(lengths, length.String()), append(rounds, fmt.Sprint(outline.Rounds[point.Key()]))
		}
	}
	table := listing("  ")
	table.Add("variants", strings.Join(e.Variants, ", ")+", and the reference workload "+e.Yardstick)
	if len(e.Arrivals) > 0 {
		table.Add("arrivals", strings.Join(e.Arrivals, " ")+" a second")
	}
	table.Add("workers", strings.Join(workers, " "))
	table.Add("slice", strings.Join(lengths, " "))
	table.Add("rounds", strings.Join(rounds, " "))
	table.Add("where", fmt.Sprintf("place=%s mem=%s sched=%s", strings.Join(e.Places, ","), strings.Join(e.Mems, ","), e.Sched))
	fmt.Fprintf(out, "\n%s\n%s", text.Plain(strings.Join(heading, " ")), table)
}
