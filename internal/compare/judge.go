package compare

import (
	"math"
	"slices"

	"github.com/atomstress/atomstress/results"
)

const (
	// familyAlarm is the chance of any false regression in a whole comparison.
	// One judgement spends a part, since later looks give chance more tries. Two
	// builds, which have no luck of the day, get the most out of each.
	familyAlarm, storedTries, pairedTries = 0.005, 2, 10
	// nearThreshold is the part of the threshold from which an estimate may well
	// stand for a loss of all of it. Half the estimates of such a loss fall short.
	nearThreshold = 0.75
	// enoughDays is how many it takes to show how a contended point varies.
	enoughDays = 3
)

// hearing is the state of one comparison.
type hearing struct {
	*Comparison
	options    Options
	loss, gain direction
	points     []*commonPoint
	cells      int
	// contended has the points of each scenario that have several workers.
	contended map[string][]*commonPoint
	// scatters remembers [hearing.scatter] by scenario and variant.
	scatters map[[2]string]errorPart
}

// commonPoint is a point that both results measured.
type commonPoint struct {
	old, new *pointReadings
	variants []string
	// all is every new run, and fresh those that came after the planned ones.
	all, fresh newRuns

	// usualVariance is between two builds.
	usualVariance float64

	hasYardstick bool
	yardstick    shift
	// sharingMoved is how far the yardstick's change here is from its change at
	// the fewest workers. A slow clock leaves ratios alone, but a new cost of
	// sharing a cache line may fall on one variant only.
	sharingMoved float64
}

type newRuns struct {
	processes []*processReading
	views
}

func newHearing(c *Comparison, o Options, before, after resultReadings) *hearing {
	loss, gain := -math.Log1p(-c.Threshold), math.Log1p(c.Threshold)
	h := &hearing{Comparison: c, options: o, loss: direction{-1, loss, loss}, gain: direction{+1, gain, gain}}
	h.contended, h.scatters = map[string][]*commonPoint{}, map[[2]string]errorPart{}
	if c.Paired {
		// Stored numbers get no such help: their error is less surely known.
		h.loss.least *= nearThreshold
	}
	otherYardsticks := yardstickDifferences(c.Old, c.New)
	for _, new := range after.points {
		p := &commonPoint{old: before.byKey[new.Key()], new: new}
		p.variants = slices.DeleteFunc(slices.Clone(new.variants), func(v string) bool { return !p.old.has(v) })
		if len(p.variants) == 0 {
			continue
		}
		_, differs := otherYardsticks[new.Scenario]
		p.hasYardstick = !c.Paired && !differs && p.old.working[results.Yardstick] && new.working[results.Yardstick]
		if p.hasYardstick {
			p.yardstick = unpairedShift(p.old.processes, new.processes, results.Yardstick, "")
		}
		if c.Paired {
			p.usualVariance = usualVariance(p.old.processes, new.processes, p.variants)
		}
		p.all = h.runsOf(p, new.processes)
		p.fresh = h.runsOf(p, slices.DeleteFunc(slices.Clone(new.processes), func(r *processReading) bool { return r.stage == 0 }))
		h.points, h.cells = append(h.points, p), h.cells+len(p.variants)
		if new.Workers > 1 {
			h.contended[new.Scenario] = append(h.contended[new.Scenario], p)
		}
	}
	h.findSharingMoves()
	return h
}

func (h *hearing) runsOf(p *commonPoint, processes []*processReading) newRuns {
	if h.Paired || len(processes) == 0 {
		return newRuns{processes: processes}
	}
	return newRuns{processes, viewsOf(p, func(variant, against string) shift {
		return unpairedShift(p.old.processes, processes, variant, against)
	})}
}

func curveKey(p results.Point) results.Key {
	p.Workers = 0
	return p.Key()
}

func (h *hearing) findSharingMoves() {
	fewest := map[results.Key]*commonPoint{}
	for _, p := range h.points {
		if first := fewest[curveKey(p.new.Point)]; p.hasYardstick && (first == nil || p.new.Workers < first.new.Workers) {
			fewest[curveKey(p.new.Point)] = p
		}
	}
	for _, p := range h.points {
		if p.hasYardstick {
			p.sharingMoved = math.Abs(p.yardstick.value - fewest[curveKey(p.new.Point)].yardstick.value)
		}
	}
}

func (h *hearing) yardstickMoved(p *commonPoint, chance float64) bool {
	size := math.Abs(p.yardstick.value)
	return p.hasYardstick && size > h.gain.threshold && p.yardstick.runs.exceededBy(size, chance)
}

// alarm is one cell's share of the chance of a false regression.
func (h *hearing) alarm() float64 {
	if h.Paired {
		return familyAlarm / pairedTries / float64(h.cells)
	}
	return familyAlarm / storedTries / float64(h.cells)
}

// finding is a status and the shift on which it rests.
type finding struct {
	Status
	shift
	// hidden is as [Change.Hidden].
	hidden float64
}

func (h *hearing) judge(p *commonPoint, variant string) Change {
	f, confirmed := h.weigh(p, p.all, variant, h.alarm()), false
	if len(p.fresh.processes) > 0 {
		// The planned runs chose this point, so they cannot convict it alone. Nor
		// need a bad moment among them keep it open, unless both builds shared it.
		switch second := h.weigh(p, p.fresh, variant, intervalTail); {
		case second.Status == f.Status:
			confirmed = f.Status == Slower || f.Status == Faster
		case second.Status == Same && (f.Status == Slower || f.Status == Unsure && !h.Paired):
			f = second
		case f.Status == Slower:
			f.Status = Unsure
		}
	}
	if !p.old.working[variant] && !p.new.working[variant] {
		f = finding{Status: Unsure, shift: shift{runs: unknownError}}
	}
	reach := f.reach()
	change := Change{
		Cell: Cell{p.new.Point, variant}, Status: f.Status, Against: f.against, Confirmed: confirmed,
		Value: math.Expm1(f.value), Low: math.Expm1(f.value - reach), High: math.Expm1(f.value + reach),
		Visible: -math.Expm1(-reach), Hidden: f.hidden,
		fewDays: !h.Paired && p.old.needsMoreDays(),
	}
	change.OldRate, change.OldRuns = p.old.rate(variant)
	change.NewRate, change.NewRuns = p.new.rate(variant)
	switch {
	case h.unsettled(p, variant):
		change.Status, change.Unsettled, change.Confirmed, change.More = Unsure, true, false, math.Inf(1)
	case f.Status == Slower && h.oneProgram():
		change.Status, change.Confirmed, change.More = Unsure, false, 2
	case f.Status == Unsure:
		change.More = h.moreToSettle(f.shift)
	default:
		change.Visible = min(change.Visible, h.Threshold)
	}
	return change
}

func (h *hearing) unsettled(p *commonPoint, variant string) bool {
	if h.Paired {
		return p.old.unsettledBeside(variant, p.new, variant) || p.new.unsettledBeside(variant, p.old, variant)
	}
	return p.old.unsettled(variant) || p.new.unsettled(variant)
}

// oneProgram reports two builds that are the same bytes, between which a loss can only be luck.
func (c *Comparison) oneProgram() bool {
	return c.Paired && c.Old.Tool.Binary != "" && c.Old.Tool.Binary == c.New.Tool.Binary
}

func (c *Comparison) acrossClasses() bool { return !c.Old.Machine.SameClass(c.New.Machine) }

// weigh judges a variant on some of the new runs.
func (h *hearing) weigh(p *commonPoint, new newRuns, variant string, chance float64) finding {
	switch {
	case h.Paired:
		return h.classify(pairedShift(p.old.processes, new.processes, variant, p.usualVariance), chance)
	case h.options.Absolute:
		return h.classify(new.raw[variant], chance)
	}
	e := h.evidence(p, new.views, variant, h.loss)
	if basis, ok := e.proves(h.loss, chance); ok {
		return finding{Status: Slower, shift: basis}
	}
	basis, ok := e.clears(h.loss, !h.acrossClasses())
	if !ok {
		return finding{Status: Unsure, shift: basis}
	}
	f := finding{Status: Same, shift: basis}
	switch {
	case !p.hasYardstick || h.acrossClasses():
		f.hidden = 1
	case basis.against != results.Yardstick:
		f.hidden = -math.Expm1(e.relative.value - e.relative.reach())
	}
	if gain, ok := h.evidence(p, new.views, variant, h.gain).proves(h.gain, chance); ok {
		f.Status, f.shift = Faster, gain
	}
	return f
}

func (h *hearing) classify(s shift, chance float64) finding {
	f := finding{Status: Unsure, shift: s}
	switch {
	case h.loss.proved(s, chance):
		f.Status = Slower
	case h.gain.proved(s, chance):
		f.Status = Faster
	case h.loss.ruledOut(s):
		f.Status = Same
	}
	return f
}

// moreToSettle supposes that the estimate stays where it is while both sides
// gain runs. One that sits on the threshold would then never settle, so a
// narrow enough interval counts too.
func (h *hearing) moreToSettle(s shift) float64 {
	if math.IsInf(s.runs.variance, 1) {
		const usualRuns = 6
		return usualRuns
	}
	if !h.Paired && !h.options.Absolute && h.loss.proved(s, h.alarm()) {
		return math.Inf(1) // The loss is certain, and what is in doubt is whose it is.
	}
	// The degrees of freedom grow too, which matters most far out in the tail.
	for more := 2.0; more <= 1<<20; more *= 2 {
		grown := s
		grown.runs = errorPart{s.runs.variance / more, s.runs.freedom * more}
		if h.classify(grown, h.alarm()).Status != Unsure || grown.error().exceededBy(h.loss.threshold/4, intervalTail) {
			return more
		}
	}
	return math.Inf(1)
}
