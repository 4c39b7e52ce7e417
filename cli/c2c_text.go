package cli

import (
	"fmt"
	"strings"

	"github.com/atomstress/atomstress/internal/c2c"
	"github.com/atomstress/atomstress/internal/sys"
)

func c2cSummary(found *c2c.Map) string {
	var out strings.Builder
	if summary := found.Summary(); len(summary) > 0 {
		fmt.Fprintf(&out, "%-12s %8s %10s %10s %10s\n", "distance", "pairs", "min ns", "median ns", "max ns")
		for _, d := range summary {
			fmt.Fprintf(&out, "%-12s %8d %10.1f %10.1f %10.1f\n", d.Name, d.Pairs, d.Min, d.Median, d.Max)
		}
		out.WriteString("\n")
	}
	fmt.Fprintf(&out, "%-12s %8s %10s %10s %10s  %s\n", "tier", "groups", "min ns", "median ns", "max ns", "such as CPUs")
	var notes []string
	for _, t := range found.Tiers {
		fmt.Fprintf(&out, "%-12s %8d %10.1f %10.1f %10.1f  %s\n", t.Name, len(t.Groups), t.Min, t.NS, t.Max, sys.FormatList(t.Example()))
		if t.Guessed {
			notes = append(notes, "the smallest groups are taken for the threads of a core from their latency alone")
		}
	}
	if len(found.Tiers) == 1 && len(found.CPUs) >= c2c.FewestForGroups {
		notes = append(notes, "the latency takes no clean step, so there are no groups")
	}
	if measured, all := found.Pairs(); measured < all {
		notes = append(notes, fmt.Sprintf("%d of %d pairs were measured", measured, all))
	}
	notes = append(notes, found.Notes...)
	for _, d := range found.Disagreements {
		notes = append(notes, "disagreement: "+d.Text)
	}
	switch {
	case len(found.CPUs) < c2c.FewestForGroups:
		notes = append(notes, "one pair cannot show groups, so sysfs is unchecked")
	case found.Sysfs == nil:
		notes = append(notes, "the file does not say what sysfs showed; --sysroot compares the tiers with a captured machine, and names them")
	case len(found.Disagreements) == 0:
		notes = append(notes, "the tiers agree with sysfs")
	}
	return out.String() + "\n" + strings.Join(notes, "\n") + "\n"
}
