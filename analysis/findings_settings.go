package analysis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// placementFindings says what each placement costs or gains against the first, for
// the variant that feels it at the most points.
func placementFindings(placements []curveView) (found []Finding) {
	first := placements[0]
	for _, c := range placements[1:] {
		var differences []reading
		for _, variant := range c.Variants {
			if own := placementDifferences(first.readings(variant), c.readings(variant)); len(own) > len(differences) {
				differences = own
			}
		}
		if len(differences) == 0 {
			continue
		}
		chief, other := winsAndLosses(differences)
		quoted := c.quote(differences)
		if quoted.Ratio.Value < 1 {
			chief, other = other, chief
		}
		sentence := fmt.Sprintf("%s: for %s, %s %s %s at %s, by %s.", c.nameWithoutPlacement(), quoted.Variant, c.placementName(), verb(quoted), first.placementName(), c.span(chief), c.marginOf(chief))
		if len(other) > 0 {
			sentence += fmt.Sprintf(" At %s it %s it, by %s.", c.span(other), verb(other[0]), c.marginOf(other))
		}
		found = append(found, Finding{sentence, c.Key, []int{quoted.workers}, settingTier, sureLogRatio(quoted.Ratio)})
	}
	return found
}

// placementDifferences returns the readings of curve that surely differ from those
// of base, with their ratios to those.
func placementDifferences(base, curve []reading) (differences []reading) {
	for _, r := range curve {
		at := slices.IndexFunc(base, func(b reading) bool { return b.workers == r.workers })
		if at < 0 || !r.surelyFallsTo(base[at]) && !base[at].surelyFallsTo(r) {
			continue
		}
		if ratio := r.Over(base[at].Measurement); ratio.Known() {
			r.Measurement = &Measurement{Variant: r.Variant, Ratio: ratio, Differs: true}
			differences = append(differences, r)
		}
	}
	return differences
}

// parameterFindings compares the curves of each scenario that share a placement, for
// the variant and the workers at which they lie furthest apart.
func parameterFindings(curves []curveView) (found []Finding) {
	var keys []results.Key
	alike := map[results.Key][]curveView{}
	for _, c := range curves {
		key := results.Key{Scenario: c.Scenario, Place: c.Place, Mem: c.Mem}
		if alike[key] == nil {
			keys = append(keys, key)
		}
		alike[key] = append(alike[key], c)
	}
	for _, key := range keys {
		for _, f := range settingComparisons(alike[key]) {
			if at := slices.IndexFunc(found, func(earlier Finding) bool { return earlier.Curve.Scenario == key.Scenario }); at < 0 {
				found = append(found, f)
			} else if f.weight > found[at].weight {
				found[at] = f
			}
		}
	}
	return found
}

// settingComparisons has a finding for each variant and count at which the best of some
// curves surely beats the worst.
func settingComparisons(curves []curveView) (found []Finding) {
	type cell struct {
		variant string
		workers int
	}
	var cells []cell
	across := map[cell][]reading{} // whose positions are those of the curves
	for i, c := range curves {
		for _, variant := range c.Variants {
			for _, r := range those(c.readings(variant), reading.firm) {
				at := cell{variant, r.workers}
				if r.position = i; across[at] == nil {
					cells = append(cells, at)
				}
				across[at] = append(across[at], r)
			}
		}
	}
	setting := func(r reading) string {
		c := curves[r.position]
		return strings.TrimPrefix(c.nameWithoutPlacement(), c.Scenario+" ")
	}
	for _, at := range cells {
		best, worst := slices.MaxFunc(across[at], byRate), slices.MinFunc(across[at], byRate)
		if !best.surelyFallsTo(worst) || worst.stalled() {
			continue
		}
		var rivals []string
		for _, r := range across[at] {
			if r.position != best.position && !(best.clearance(r) > 1) {
				rivals = append(rivals, setting(r))
			}
		}
		c, unjudged := curves[best.position], len(curves)-len(across[at])
		sentence := fmt.Sprintf("%s: for %s at %s, %s beats %s by %s", strings.TrimSpace(c.Scenario+" "+c.placementName()),
			at.variant, c.workersAt(at.workers), setting(best), setting(worst), margin(best.Over(worst.Measurement)))
		if len(rivals) > 0 {
			sentence += fmt.Sprintf("; %s may be as fast", fewOf(rivals, "and", "setting"))
		}
		if unjudged > 0 {
			sentence += fmt.Sprintf("; %s could not be judged there", text.Count(unjudged, "other setting"))
		} else if len(rivals) == 0 && len(curves) > 2 {
			sentence += fmt.Sprintf(", and is the best of the %d settings", len(curves))
		}
		weight := 1 - 1/best.clearance(worst)
		if c.oversubscribed(at.workers) {
			weight--
		}
		found = append(found, Finding{sentence + ".", c.Key, []int{at.workers}, settingTier, weight})
	}
	return found
}
