package compare

import (
	"math"
	"slices"
	"time"
)

const (
	// familyAlarm is the chance that some cell of unchanged code seems slower.
	familyAlarm = 0.0025
	// nearThreshold is the part of the threshold from which an estimate may well
	// stand for a loss of all of it. Half the estimates of such a loss fall short.
	nearThreshold = 0.75
	// A loss is confirmed if later runs prove, with this chance of error, that it
	// exceeds this part of the threshold. The margin keeps out a small bias that all
	// the runs share, such as where the linker put a loop.
	confirmChance, confirmMargin = 0.01, 0.5
	// clearOdds is how much likelier no loss must be than one of the threshold, for
	// measuring to stop early. A real loss gets that far about once in so many checks.
	clearOdds = 60
	// A contended point can have several steady rates, and shows them only in
	// contendedRuns. After hopelessRuns an estimate is unlikely to move.
	contendedRuns, hopelessRuns = 12, 24
)

// judge is the state of one comparison.
type judge struct {
	*Comparison
	options    Options
	loss, gain direction
	points     []*commonPoint
	// accusing is each cell's share of familyAlarm.
	accusing, confirming proof
	// measured is about how long the new side took.
	measured time.Duration
}

// commonPoint is a point that both results measured.
type commonPoint struct {
	old, new *pointRuns
	variants []string
	// usualVariance is that of one pair of interleaved runs.
	usualVariance float64
	storedPoint
}

// finding is a status and the shift on which it rests.
type finding struct {
	Status
	shift
	// machineMoved reports a doubt that comes from the reference workload's change.
	machineMoved bool
}

// rule judges one cell on the new runs of some stages.
type rule func(stages, proof) finding

func newJudge(c *Comparison, o Options, before, after resultRuns) *judge {
	loss, gain := -math.Log1p(-c.Threshold), math.Log1p(c.Threshold)
	j := &judge{Comparison: c, options: o, loss: direction{-1, loss, loss}, gain: direction{+1, gain, gain}}
	cells := 0
	for _, new := range after.points {
		p := &commonPoint{old: before.byKey[new.key], new: new}
		if p.variants = slices.DeleteFunc(slices.Clone(new.variants), func(v string) bool { return !p.old.has(v) }); len(p.variants) > 0 {
			j.points, cells = append(j.points, p), cells+len(p.variants)
		}
	}
	j.accusing, j.confirming = proof{familyAlarm / float64(cells), 0}, proof{confirmChance, confirmMargin * loss}
	if !c.Paired {
		j.prepareStored()
		return j
	}
	// Stored numbers get no such help: their error is less surely known.
	j.loss.least *= nearThreshold
	for _, p := range j.points {
		p.usualVariance = p.middleVariance()
	}
	return j
}

// middleVariance is that of one pair of runs, for the middle one of p's variants.
func (p *commonPoint) middleVariance() float64 {
	var variances []float64
	for _, variant := range p.variants {
		if ratios := p.new.rates[variant].over(p.old.rates[variant]); len(ratios) > 1 {
			variances = append(variances, runsLocation(ratios.values()).variance*float64(len(ratios)))
		}
	}
	if len(variances) == 0 {
		return 0
	}
	slices.Sort(variances)
	return variances[(len(variances)-1)/2]
}

// pairedRule has no day-to-day variance, since both sides met the same day. A few
// runs can agree by chance, so no variant counts as steadier than the middle one.
func (j *judge) pairedRule(p *commonPoint, variant string) rule {
	ratios := p.new.rates[variant].over(p.old.rates[variant])
	return func(span stages, needed proof) finding {
		values := ratios.in(span).values()
		l := runsLocation(values)
		l.variance = max(l.variance, p.usualVariance/float64(max(1, len(values))))
		return j.classify(shift{value: l.centre, runs: l.errorPart}, needed)
	}
}

func (j *judge) classify(s shift, needed proof) finding {
	f := finding{Status: Unsure, shift: s}
	switch {
	case j.loss.proved(s, needed):
		f.Status = Slower
	case j.gain.proved(s, needed):
		f.Status = Faster
	case j.loss.ruledOut(s):
		f.Status = Same
	}
	return f
}

// weigh judges a cell on all its runs, unless it was measured again after it seemed
// slower. The runs that accused it were picked for being bad, so it then stands or
// falls by the later ones alone.
func (j *judge) weigh(rule rule, runs samples) (f finding, accused bool) {
	numbers := runs.stageNumbers()
	for _, last := range numbers[:len(numbers)-1] {
		if rule(stages{allStages.first, last}, j.accusing).Status == Slower {
			return rule(stages{last + 1, allStages.last}, j.confirming), true
		}
	}
	return rule(allStages, j.accusing), false
}

func (j *judge) change(p *commonPoint, variant string) Change {
	old, new := p.old.rates[variant], p.new.rates[variant]
	ruleFor, oldControl, newControl := j.storedRule, p.old.reference(), p.new.reference()
	if j.Paired {
		ruleFor, oldControl, newControl = j.pairedRule, new, old
	}
	c := Change{
		Cell: Cell{p.new.Point, variant}, OldRate: old.rate(), NewRate: new.rate(), OldRuns: len(old), NewRuns: len(new),
		StillChanging: old.stillChanging(oldControl) || new.stillChanging(newControl),
	}
	c.Metrics = metricChanges(old, new, j.Threshold)
	f, accused := j.weigh(ruleFor(p, variant), new)
	if c.OldRate == 0 && c.NewRate == 0 {
		f = finding{Status: Unsure, shift: shift{runs: unknownError}}
	}
	reach := f.reach()
	c.Value, c.Low, c.High = math.Expm1(f.value), math.Expm1(f.value-reach), math.Expm1(f.value+reach)
	c.Status, c.Relative, c.Visible = f.Status, f.relative, -math.Expm1(-reach)
	switch {
	case c.StillChanging || f.machineMoved:
		c.Status, c.More, c.Visible = Unsure, math.Inf(1), 1
	case f.Status == Unsure:
		c.More = j.moreToSettle(f.shift)
	default:
		c.Visible = min(c.Visible, j.Threshold)
	}
	c.Confirmed = accused && c.Status == Slower
	c.Need = j.need(c, f.shift, accused)
	// A trend that the first half of the runs did not show may be chance, which more runs undo.
	if c.StillChanging && !old[:(len(old)+1)/2].stillChanging(oldControl) && !new[:(len(new)+1)/2].stillChanging(newControl) {
		c.Need = max(c.Need, Open)
	}
	return c
}

func (j *judge) need(c Change, s shift, accused bool) Need {
	switch {
	case c.Confirmed, c.Status == Faster, math.IsInf(c.More, 1) && c.NewRuns >= hopelessRuns:
		return NoNeed
	case c.Status == Slower, c.Status == Unsure && (accused || c.High < 0 && j.loss.size(s) > nearThreshold*j.loss.threshold):
		return Suspect
	case c.Status == Unsure:
		return Open
	case !j.Paired:
		return NoNeed // The baseline's own error would remain, however many runs were added.
	}
	enough := math.Log(clearOdds)
	if accused {
		enough *= 2
	}
	// The second test ends the measuring of a loss that is real but under the threshold.
	clear := j.loss.evidence(s, 0) > enough || j.loss.evidence(s, j.loss.size(s)) > 2*enough
	if !clear || c.Workers > 1 && c.NewRuns < contendedRuns {
		return Narrow
	}
	return NoNeed
}

// moreToSettle supposes that the estimate stays where it is while both sides
// gain runs. One that sits on the threshold would then never settle, so a
// narrow enough interval counts too.
func (j *judge) moreToSettle(s shift) float64 {
	if math.IsInf(s.runs.variance, 1) {
		const usualRuns = 6
		return usualRuns
	}
	// The degrees of freedom grow too, which matters most far out in the tail.
	for more := 2.0; more <= 1<<20; more *= 2 {
		grown := s
		grown.runs = errorPart{s.runs.variance / more, s.runs.freedom * more}
		if j.classify(grown, j.accusing).Status != Unsure || grown.error().exceededBy(j.loss.threshold/4, intervalTail) {
			return more
		}
	}
	return math.Inf(1)
}
