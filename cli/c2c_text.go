package cli

import (
	"fmt"
	"strings"

	"github.com/atomstress/atomstress/internal/c2c"
	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/text"
)

func c2cSummary(found *c2c.Map) string {
	out := ""
	tenths := func(ns float64) string { return fmt.Sprintf("%.1f", ns) }
	if summary := found.Summary(); len(summary) > 0 {
		distances := text.NewTable(text.Left("distance"), text.Right("pairs"), text.Right("min ns"), text.Right("median ns"), text.Right("max ns"))
		for _, d := range summary {
			distances.Add(d.Name, fmt.Sprint(d.Pairs), tenths(d.Min), tenths(d.Median), tenths(d.Max))
		}
		out = distances.String() + "\n"
	}
	tiers := text.NewTable(text.Left("tier"), text.Right("groups"), text.Right("min ns"), text.Right("median ns"), text.Right("max ns"), text.Left("such as CPUs"))
	var notes []string
	for _, t := range found.Tiers {
		tiers.Add(t.Name, fmt.Sprint(len(t.Groups)), tenths(t.Min), tenths(t.NS), tenths(t.Max), sys.FormatList(t.Example()))
		if t.Guessed {
			notes = append(notes, "the smallest groups are called cores only because their latency is so low")
		}
	}
	if len(found.Tiers) == 1 && len(found.CPUs) >= c2c.FewestForGroups {
		notes = append(notes, "no set of CPUs is clearly nearer than the rest, so there are no groups")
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
	return out + tiers.String() + "\n" + strings.Join(notes, "\n") + "\n"
}
