package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/montanaflynn/stats"

	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/results"
)

// enoughDays is how many it takes to show how a contended point varies.
const enoughDays = 3

// storedPoint is what it takes to judge a point's runs of different days.
type storedPoint struct {
	// hasReference reports that both sides ran one reference workload, and
	// reference is then its change.
	hasReference bool
	reference    shift
	// sharingMoved is how far that is from its change at the fewest workers. A slow
	// clock leaves ratios alone, but a new cost of sharing a cache line may fall on
	// one variant only.
	sharingMoved float64
	// relative reports that shifts, each variant's change over all its runs, is
	// against the reference workload.
	relative bool
	shifts   map[string]shift
	// ranked is the variants from the worst shift to the best.
	ranked []string
}

func (j *judge) prepareStored() {
	otherReferences := referenceDifferences(j.Old, j.New)
	contended, fewest := map[string][]*commonPoint{}, map[results.Key]*commonPoint{}
	for _, p := range slices.SortedStableFunc(slices.Values(j.points), func(a, b *commonPoint) int { return a.new.Workers - b.new.Workers }) {
		_, differs := otherReferences[p.new.Scenario]
		p.findShifts(!differs, j.options.Absolute)
		if curve := curveKey(p.new.Point); p.hasReference {
			fewest[curve] = cmp.Or(fewest[curve], p)
			p.sharingMoved = math.Abs(p.reference.value - fewest[curve].reference.value)
		}
		if p.new.Workers > 1 && !j.options.Absolute {
			contended[p.new.Scenario] = append(contended[p.new.Scenario], p)
		}
	}
	for _, points := range contended {
		scatters := map[string]errorPart{}
		for _, p := range points {
			for variant, s := range p.shifts {
				today, known := scatters[variant]
				if !known {
					today = scatter(points, variant)
					scatters[variant] = today
				}
				s.days = errorPart{max(s.days.variance, today.variance), s.days.freedom + today.freedom}
				p.shifts[variant] = s
			}
		}
	}
}

// judged is the runs of one side by which a variant is judged.
func (p *commonPoint) judged(side *pointRuns, variant string) samples {
	if p.relative {
		return side.rates[variant].over(side.reference())
	}
	return side.rates[variant]
}

func (p *commonPoint) findShifts(sameReference, absolute bool) {
	if p.hasReference = sameReference && p.old.reference().rate() > 0 && p.new.reference().rate() > 0; p.hasReference {
		p.reference = shiftBetween(locateDays(p.old.reference()), locateDays(p.new.reference()))
	}
	p.relative, p.shifts = p.hasReference && !absolute && !p.new.loaded(), map[string]shift{}
	for _, variant := range p.variants {
		p.shifts[variant] = shiftBetween(locateDays(p.judged(p.old, variant)), locateDays(p.judged(p.new, variant)))
	}
	shareDays(p.shifts)
	p.ranked = slices.SortedFunc(slices.Values(p.variants), func(a, b string) int { return cmp.Compare(p.shifts[a].value, p.shifts[b].value) })
}

// shareDays lets the variants of a point learn from one another, since a few days
// can agree by chance: none is taken to be steadier than the middle one.
func shareDays(shifts map[string]shift) {
	var variances []float64
	for _, s := range shifts {
		variances = append(variances, s.days.variance)
	}
	middle, _ := stats.Median(variances)
	for variant, s := range shifts {
		s.days = errorPart{max(s.days.variance, middle), s.days.freedom * float64(len(shifts)+1)}
		shifts[variant] = s
	}
}

// scatter is how far the other loops at a scenario's contended points have drawn apart
// today, beyond the noise of their runs. It shows the day-to-day variance that a
// baseline of few days cannot. The estimate is Rousseeuw and Croux's, from the
// closest quarter of all pairs, which holds though some loops have really changed.
func scatter(points []*commonPoint, judged string) errorPart {
	const fewestLoops, mostLoops, quartileOfNormal = 4, 12, 0.3186
	var distances, noises []float64
	freedom := 0.0
	for _, p := range points {
		var values []float64
		if p.relative {
			values = []float64{0} // The reference workload is one of the loops.
		}
		if len(values)+len(p.variants) < fewestLoops {
			continue
		}
		for _, variant := range p.variants[:min(len(p.variants), mostLoops)] {
			if variant == judged {
				continue
			}
			s := p.shifts[variant]
			for _, other := range values {
				distances = append(distances, math.Abs(s.value-other))
			}
			values, noises = append(values, s.value), append(noises, s.runs.variance)
		}
		freedom += float64(len(values) - 1)
	}
	if len(distances) == 0 {
		return errorPart{}
	}
	near, _ := stats.Percentile(distances, 25)
	noise, _ := stats.Median(noises)
	// The estimate is rough, and noise alone can make it three times its own.
	return errorPart{max(0, math.Pow(near/quartileOfNormal, 2)-3*noise), freedom}
}

// excuse is how much of a variant's shift the machine could be blamed for: as much
// as it moved the reference workload, if it moved some other variant half as far.
func (p *commonPoint) excuse(variant string, d direction) float64 {
	blame := math.Inf(1)
	if p.hasReference {
		blame = math.Abs(p.reference.value)
	}
	n := len(p.ranked)
	if n == 1 {
		return blame
	}
	furthest, next := p.ranked[0], p.ranked[1]
	if d.sign > 0 {
		furthest, next = p.ranked[n-1], p.ranked[n-2]
	}
	if furthest == variant {
		furthest = next
	}
	return max(p.sharingMoved, min(blame, 2*d.size(p.shifts[furthest])))
}

// storedRule judges a variant against the reference workload. That vouches for the
// machine only as far as the two move alike. Where they need not, as for a command,
// or plainly did not, the variant's raw rate must pass as well.
func (j *judge) storedRule(p *commonPoint, variant string) rule {
	before, after := locateDays(p.judged(p.old, variant)), p.judged(p.new, variant)
	isCommand := j.New.Plan.Programs.Command(plan.BaseName(variant)) != nil || j.New.Plan.Benchmarks != nil
	return func(span stages, needed proof) finding {
		s := shiftBetween(before, locateDays(after.in(span)))
		s.days, s.relative = p.shifts[variant].days, p.relative
		if j.options.Absolute {
			return j.classify(s, needed)
		}
		proved := func(d direction) bool { return d.proved(s, proof{needed.chance, needed.margin + p.excuse(variant, d)}) }
		f := finding{Status: Unsure, shift: s}
		switch {
		case proved(j.loss):
			f.Status = Slower
		case proved(j.gain):
			f.Status = Faster
		case j.loss.ruledOut(s):
			f.Status = Same
		default:
			// The loss is certain, and what is in doubt is whose it is.
			f.machineMoved = j.loss.proved(s, needed)
		}
		if !p.relative || !isCommand && j.gain.size(s) <= j.gain.threshold {
			return f
		}
		rawShift := shiftBetween(locateDays(p.old.rates[variant]), locateDays(p.new.rates[variant].in(span)))
		if !isCommand {
			rawShift.days = s.days
		}
		return agreed(f, j.classify(rawShift, needed), isCommand)
	}
}

// agreed gives the less favourable of a relative and a raw finding, but calls a
// variant slower only if both do.
func agreed(relative, raw finding, preferRaw bool) finding {
	passes := func(f finding) bool { return f.Status == Same || f.Status == Faster }
	switch {
	case relative.Status == raw.Status && preferRaw:
		return raw
	case passes(relative) && passes(raw):
		if relative.Status != raw.Status {
			raw.Status, relative.Status = Same, Same
		}
		if preferRaw || raw.Status == Same && raw.value < relative.value {
			return raw
		}
		return relative
	case passes(raw):
		raw = relative
	}
	raw.Status, raw.machineMoved = Unsure, raw.machineMoved || raw.Status == Slower
	return raw
}

// referenceMoved reports a change of the machine that is beyond the threshold.
func (j *judge) referenceMoved(p *commonPoint, chance float64) bool {
	size := math.Abs(p.reference.value)
	return p.hasReference && size > j.gain.threshold && p.reference.runs.exceededBy(size, chance)
}

// Limit is a point that a baseline's stored numbers alone cannot judge.
type Limit struct {
	results.Point
	// Why is a phrase.
	Why string
}

// Limits lists the points of a baseline at which even a long check of unchanged
// code is apt to end unsure, or cannot be trusted.
func Limits(baseline *results.Result, o Options) (limits []Limit) {
	for _, p := range gather(baseline).points {
		// The check is taken to be one more day, with runs enough to have no noise.
		shifts := map[string]shift{}
		for _, variant := range p.variants {
			l := locateDays(p.rates[variant].over(p.reference()))
			shifts[variant] = shiftBetween(l, daysLocation{days: 1})
		}
		shareDays(shifts)
		visible := 0.0
		for _, s := range shifts {
			visible = max(visible, -math.Expm1(-s.reach()))
		}
		switch {
		case slices.ContainsFunc(p.variants, func(v string) bool { return p.rates[v].stillChanging(p.reference()) }):
			limits = append(limits, Limit{p.Point, "its rate is still changing"})
		case visible >= 1:
			limits = append(limits, Limit{p.Point, "it has too few runs"})
		case visible > nearThreshold*o.threshold():
			limits = append(limits, Limit{p.Point, "it varies by " + percent(visible)})
		case p.needsMoreDays():
			limits = append(limits, Limit{p.Point, fmt.Sprintf("it is contended, and has fewer than %d days", enoughDays)})
		}
	}
	slices.SortFunc(limits, func(a, b Limit) int {
		return cmp.Or(cmp.Compare(curveKey(a.Point).String(), curveKey(b.Point).String()), a.Workers-b.Workers)
	})
	return limits
}
