package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/sweep"
)

// describePlan is --dry-run. Scripts read its last line.
func (a *app) describePlan(config sweep.Config) error {
	durations, err := sweep.Estimate(config)
	if err != nil {
		return err
	}
	warnings, err := sweep.Warnings(config)
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		a.warnf("%s", text.Plain(warning))
	}
	outlines, err := sweep.Preview(config)
	if err != nil {
		return err
	}
	byPoint := map[results.Key]sweep.Outline{}
	for _, o := range outlines {
		byPoint[o.Point] = o
	}
	var out strings.Builder
	host, p := config.Header.Machine, config.Header.Plan
	fmt.Fprintf(&out, "%s, %s\n", host.Class, machine.Using(host))
	for _, e := range p.Experiments {
		var settings []string
		for _, name := range slices.Sorted(maps.Keys(e.Params)) {
			settings = append(settings, name+"="+strings.Join(e.Params[name], ","))
		}
		fmt.Fprintf(&out, "\n%s %s\n", e.Scenario, strings.Join(settings, " "))
		fmt.Fprintf(&out, "  variants  %s, and the yardstick %s\n", strings.Join(e.Variants, ", "), e.Yardstick)
		fmt.Fprintf(&out, "  workers   %s\n", strings.Trim(fmt.Sprint(e.Counts), "[]"))
		fmt.Fprintf(&out, "  slice     %s\n", perCount(e, byPoint, func(o sweep.Outline) string { return o.Slice.String() }))
		fmt.Fprintf(&out, "  rounds    %s\n", perCount(e, byPoint, func(o sweep.Outline) string { return fmt.Sprint(o.Rounds) }))
		fmt.Fprintf(&out, "  where     place=%s mem=%s sched=%s\n", strings.Join(e.Places, ","), strings.Join(e.Mems, ","), e.Sched)
	}
	out.WriteString("\nIn a round each variant is timed for one slice, as is the yardstick, a fixed workload that shows\n" +
		"when the machine itself changes. Slices and rounds are for each count of workers, in one run. A\n" +
		"workload that stalls or warms up will get longer slices, and fewer rounds.\n")
	if p.Programs != nil {
		fmt.Fprintf(&out, "\nA command runs once in a round, so the rounds and the times here hold only if it is quick:\n  %s\n", text.Plain(text.Shell(commandWords(p.Programs)...)))
	}
	runs := text.Count(outlines[0].Runs, "run")
	if p.Runs == 0 {
		runs += " or more"
	}
	fmt.Fprintf(&out, "\n%s, each in %s; the least that would do is --time %v\n", text.Count(len(outlines), "point"), runs, durations.Least)
	if p.Precision > 0 {
		fmt.Fprintf(&out, "it ends sooner if every ratio comes within ±%.3g%%\n", 100*p.Precision)
	}
	_, err = fmt.Fprintf(a.stdout, "%sestimated time: %v\n", out.String(), config.Budget)
	return err
}

// perCount gives a figure for each of e's worker counts, at its first setting.
func perCount(e results.Experiment, outlines map[results.Key]sweep.Outline, figure func(sweep.Outline) string) string {
	var figures []string
	for _, point := range e.Points()[:len(e.Counts)] {
		figures = append(figures, figure(outlines[point.Key()]))
	}
	return strings.Join(figures, " ")
}
