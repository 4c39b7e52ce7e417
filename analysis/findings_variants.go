package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// standing is how a variant compares with the reference along one curve.
type standing struct {
	wins, losses []reading
	// use is the variant to use where this one wins, if it is this one, or where it
	// loses, if it is the reference. It is empty for no advice.
	use string
	// unranked holds the further wins of a variant to use, where no leader could be named.
	unranked []reading
}

// variantFindings says which variant to use where, and how the others compare with
// the reference. What holds for every placement is said once.
func variantFindings(placements []curveView, leads map[results.Key]Lead) (found []Finding) {
	standings := make([]map[string]standing, len(placements))
	for i, c := range placements {
		standings[i] = c.standings(leads)
	}
	first := placements[0]
	for _, variant := range first.Variants[1:] {
		if shared, alike := sharedStanding(standings, variant); alike {
			found = append(found, first.standingFinding(shared, leads, true)...)
			continue
		}
		for i, c := range placements {
			found = append(found, c.standingFinding(standings[i][variant], leads, false)...)
		}
	}
	return found
}

// leaders returns the variants than which none is surely faster at a point, or nil
// if that cannot be told of them all.
func (c curveView) leaders(leads map[results.Key]Lead, workers int) []string {
	key := c.Key
	key.Workers = workers
	if lead := leads[key]; !lead.Partial {
		return lead.Variants
	}
	return nil
}

// standings advises as few variants as will do: first the one that leads at the most
// points, and another only where that one does not.
func (c curveView) standings(leads map[results.Key]Lead) map[string]standing {
	all, leading, gains := map[string]standing{}, map[string][]reading{}, map[string]float64{}
	for _, variant := range c.Variants[1:] {
		wins, losses := winsAndLosses(c.readings(variant))
		all[variant] = standing{wins: wins, losses: losses}
		leading[variant] = those(wins, func(r reading) bool { return slices.Contains(c.leaders(leads, r.workers), variant) })
		for _, r := range leading[variant] {
			gains[variant] += r.Ratio.Value
		}
	}
	var advised []string
	for _, variant := range slices.SortedStableFunc(slices.Values(c.Variants[1:]), func(a, b string) int {
		return cmp.Or(len(leading[b])-len(leading[a]), cmp.Compare(gains[b], gains[a]))
	}) {
		own := those(leading[variant], func(r reading) bool {
			return !slices.ContainsFunc(c.leaders(leads, r.workers), func(leader string) bool { return slices.Contains(advised, leader) })
		})
		if len(own) > 0 {
			unranked := those(all[variant].wins, func(r reading) bool { return c.leaders(leads, r.workers) == nil })
			all[variant], advised = standing{own, all[variant].losses, variant, unranked}, append(advised, variant)
		}
	}
	if len(advised) > 0 {
		return all
	}
	// Where the reference beats all the others, its nearest rival says by how much.
	reference, nearest := c.Variants[0], ""
	for _, variant := range c.Variants[1:] {
		beaten := those(all[variant].losses, func(r reading) bool { return slices.Equal(c.leaders(leads, r.workers), []string{reference}) })
		if len(beaten) > 0 && (nearest == "" || c.quote(beaten).Ratio.Value > c.quote(leading[nearest]).Ratio.Value) {
			nearest, leading[variant] = variant, beaten
		}
	}
	if nearest != "" {
		all[nearest] = standing{all[nearest].wins, leading[nearest], reference, nil}
	}
	return all
}

// sharedStanding returns the part of a variant's first standing that the others
// share, if that is at least two thirds of each.
func sharedStanding(standings []map[string]standing, variant string) (shared standing, alike bool) {
	common := func(ours, theirs []reading) []reading {
		return those(ours, func(r reading) bool {
			return slices.ContainsFunc(theirs, func(other reading) bool { return other.workers == r.workers })
		})
	}
	shared = standings[0][variant]
	for _, s := range standings[1:] {
		shared.wins, shared.losses = common(shared.wins, s[variant].wins), common(shared.losses, s[variant].losses)
		shared.unranked = common(shared.unranked, s[variant].unranked)
	}
	return shared, len(standings) > 1 && !slices.ContainsFunc(standings, func(all map[string]standing) bool {
		s := all[variant]
		return s.use != shared.use || 3*len(shared.wins) < 2*len(s.wins) || 3*len(shared.losses) < 2*len(s.losses)
	})
}

func (c curveView) standingFinding(s standing, leads map[results.Key]Lead, everyPlacement bool) []Finding {
	reference, chief, other := c.Variants[0], s.wins, s.losses
	if len(chief) == 0 || s.use == reference {
		chief, other = other, chief
	}
	if len(chief) == 0 {
		return nil
	}
	name, scope, remarks := c.Name, "", []string(nil)
	if everyPlacement {
		name, scope, remarks = c.nameWithoutPlacement(), ", with every placement", []string{c.placementName()}
	}
	quoted := c.quote(chief)
	f := Finding{Curve: c.Key, Workers: []int{quoted.workers}, tier: differenceTier, weight: sureLogRatio(quoted.Ratio)}
	f.Text = fmt.Sprintf("%s: %s %s %s at %s%s, by %s.", name, quoted.Variant, verb(quoted), reference, c.span(chief), scope, c.marginOf(chief, remarks...))
	if s.use != "" {
		f.tier = adviceTier
		f.Text = fmt.Sprintf("%s: use %s at %s%s: %s %s %s by %s.", name, s.use, c.span(chief), scope, quoted.Variant, verb(quoted), reference, c.marginOf(chief, remarks...))
		if rivals := slices.DeleteFunc(slices.Clone(c.leaders(leads, quoted.workers)), func(v string) bool { return v == s.use }); len(rivals) > 0 {
			f.Text += fmt.Sprintf(" There %s may be as fast.", fewOf(rivals, "and", "variant"))
		}
	}
	faster := quoted.Measurement
	if quoted.Ratio.Value < 1 {
		faster = c.Points[quoted.position].Variant(reference)
	}
	if faster.Idle > 0 {
		f.Text += fmt.Sprintf(" But under %s, %s got nothing done.", faster.Variant, text.Count(faster.Idle, "worker"))
	}
	if len(s.unranked) > 0 {
		f.Text += fmt.Sprintf(" It also beats %s at %s, where some other variant could not be judged.", reference, c.span(s.unranked))
	}
	if len(other) > 0 {
		f.Text += fmt.Sprintf(" At %s %s %s %s, by %s.", c.span(other), quoted.Variant, verb(other[0]), reference, c.marginOf(other, remarks...))
	}
	return []Finding{f}
}

func verb(r reading) string {
	if r.Ratio.Value < 1 {
		return "trails"
	}
	return "beats"
}

// marginOf quotes one of some differences, and says which unless there is no other.
func (c curveView) marginOf(differences []reading, remarks ...string) string {
	quoted := c.quote(differences)
	if len(differences) == 1 && len(remarks) == 0 {
		return margin(quoted.Ratio)
	}
	return margin(quoted.Ratio) + " at " + c.workersAt(quoted.workers, remarks...)
}

// remark is what can be said in the same words of several curves.
type remark struct {
	words    string
	curves   []curveView
	readings []reading
}

type remarks []*remark

func (all *remarks) add(words string, c curveView, readings []reading) {
	at := slices.IndexFunc(*all, func(r *remark) bool { return r.words == words })
	if at < 0 {
		at, *all = len(*all), append(*all, &remark{words: words})
	}
	r := (*all)[at]
	r.curves, r.readings = append(r.curves, c), append(r.readings, readings...)
}

func (r *remark) finding(tier tier, ending string) Finding {
	names := make([]string, len(r.curves))
	for i, c := range r.curves {
		names[i] = c.Name
	}
	return Finding{Text: fewOf(names, "and", "curve") + ": " + r.words + ending, Curve: r.curves[0].Key, tier: tier, weight: float64(len(r.readings))}
}

// tieFindings names the variants that nowhere differ from the reference, and says how
// large a difference their intervals could hide.
func tieFindings(curves []curveView) (found []Finding) {
	var ties remarks
	for _, c := range curves {
		var places []string
		variants, readings := map[string][]string{}, map[string][]reading{}
		for _, variant := range c.Variants[1:] {
			judged, where := those(c.readings(variant), reading.judged), ""
			if len(judged) == 0 || slices.ContainsFunc(judged, func(r reading) bool { return r.Differs }) {
				continue
			}
			if len(judged) < len(c.Points) {
				where = " at " + c.span(judged)
			}
			if variants[where] == nil {
				places = append(places, where)
			}
			variants[where], readings[where] = append(variants[where], variant), append(readings[where], judged...)
		}
		for _, where := range places {
			ties.add(fmt.Sprintf("no difference from %s is proven for %s%s", c.Variants[0], text.List(variants[where]), where), c, readings[where])
		}
	}
	for _, tie := range ties {
		allowed := tie.readings[0].Ratio
		for _, r := range tie.readings {
			allowed.Low, allowed.High = min(allowed.Low, r.Ratio.Low), max(allowed.High, r.Ratio.High)
		}
		ending := fmt.Sprintf("; the intervals allow from %s to %s.", fasterOrSlower(allowed.Low), fasterOrSlower(allowed.High))
		if !allowed.within(widestTie) {
			ending += " More --time would narrow that."
		}
		found = append(found, tie.finding(tieTier, ending))
	}
	return found
}

// gapFindings says where no claim could be made, and why.
func gapFindings(curves []curveView) (found []Finding) {
	var gaps remarks
	for _, c := range curves {
		reference := c.readings(c.Variants[0])
		for _, kind := range []struct {
			format string
			is     func(reading) bool
		}{
			{"%s made no progress at %s.", func(r reading) bool { return r.stalled() }},
			{"the rate of %s was still changing at %s, so nothing is claimed there. Give more --time.", func(r reading) bool { return r.Changing }},
			{"nothing was measured at %[2]s.", func(r reading) bool { return len(c.Points[r.position].Variants) == 0 }},
			{"%s was not measured at %s.", func(r reading) bool { return r.missing && len(c.Points[r.position].Variants) > 0 }},
			{"there are too few runs to judge %s at %s: that takes 3. Give more --runs.", func(r reading) bool {
				base := reference[r.position]
				explained := r.missing || r.stalled() || r.ratioChanging || base.missing || base.stalled()
				return r.Variant != base.Variant && !r.judged() && !explained
			}},
		} {
			var variants []string
			var all []reading
			for _, variant := range c.Variants {
				if some := those(c.readings(variant), kind.is); len(some) > 0 {
					variants, all = append(variants, variant), append(all, some...)
				}
			}
			if len(all) > 0 {
				gaps.add(fmt.Sprintf(kind.format, fewOf(variants, "or", "variant"), c.span(all)), c, all)
			}
		}
	}
	for _, gap := range gaps {
		found = append(found, gap.finding(gapTier, ""))
	}
	return found
}
