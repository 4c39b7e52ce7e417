package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/montanaflynn/stats"

	"github.com/atomstress/atomstress/results"
)

// view is the change of each variant of a point, seen in one way.
type view map[string]shift

// views are the three ways to see a change between results of different days.
type views struct {
	raw view
	// relative is against the yardstick, or raw where there is none.
	relative view
	// peer is against the other variant whose change is the middle one. A variant
	// that is alone has none.
	peer view
	// pairs has each variant against the yardstick and against every other.
	pairs map[string][]shift
}

// viewsOf gives each shift the luck of the day that the stored days show.
func viewsOf(p *commonPoint, shiftOf func(variant, against string) shift) views {
	v := views{view{}, view{}, view{}, map[string][]shift{}}
	for _, variant := range p.variants {
		v.raw[variant] = shiftOf(variant, "")
		if v.relative[variant] = v.raw[variant]; p.hasYardstick {
			v.relative[variant] = shiftOf(variant, results.Yardstick)
			v.pairs[variant] = []shift{v.relative[variant]}
		}
		var peers []shift
		for _, peer := range p.variants {
			if peer != variant && p.old.working[peer] && p.new.working[peer] {
				peers = append(peers, shiftOf(variant, peer))
			}
		}
		v.pairs[variant] = append(v.pairs[variant], peers...)
		if len(peers) > 0 {
			// Of two in the middle, the one less inclined to accuse.
			slices.SortFunc(peers, func(a, b shift) int { return cmp.Compare(b.value, a.value) })
			v.peer[variant] = peers[(len(peers)-1)/2]
		}
	}
	v.raw.shareDays()
	v.relative.shareDays()
	v.peer.shareDays()
	return v
}

// shareDays lets the variants of a point learn from one another, since a few days
// can agree by chance: none is taken to be steadier than the middle one.
func (v view) shareDays() {
	var variances []float64
	for _, s := range v {
		variances = append(variances, s.days.variance)
	}
	middle, _ := stats.Median(variances)
	for variant, s := range v {
		s.days = errorPart{max(s.days.variance, middle), s.days.freedom * float64(len(v)+1)}
		v[variant] = s
	}
}

// scatter is how far the other loops of a contended scenario have drawn apart
// today, beyond the noise of their runs. It is Rousseeuw and Croux's estimate, from
// the closest quarter of all pairs, which holds though some of them have changed.
func (h *hearing) scatter(p *commonPoint, variant string) errorPart {
	const fewestPairs, quartileOfNormal = 3, 0.3186
	var distances, noises []float64
	freedom := 0.0
	for _, other := range h.contended[p.new.Scenario] {
		var here []shift
		for name, pairs := range other.all.pairs {
			for _, s := range pairs {
				if name != variant && s.against != variant && (name < s.against || s.against == results.Yardstick) {
					here = append(here, s)
				}
			}
		}
		if len(here) < fewestPairs {
			continue
		}
		freedom += float64(len(other.variants) - 1)
		for _, s := range here {
			distances, noises = append(distances, math.Abs(s.value)), append(noises, s.runs.variance)
		}
	}
	if len(distances) == 0 {
		return errorPart{}
	}
	near, _ := stats.Percentile(distances, 25)
	noise, _ := stats.Mean(noises)
	return errorPart{max(0, math.Pow(near/quartileOfNormal, 2)-noise), freedom}
}

// today returns a variant's shift with the luck of this day, the most of three:
// what the stored days show; least; and how far the other variants went in this
// view, beyond the noise of their runs, up to a deviation of limit.
// counted says how much of another variant's change bears on this one's.
func (v view) today(variant string, counted func(shift) float64, limit float64, least errorPart) shift {
	squares := 0.0
	for other, s := range v {
		if size := counted(s); other != variant || len(v) == 1 {
			squares += max(0, size*size-s.runs.variance)
		}
	}
	s := v[variant]
	luck := errorPart{min(squares/float64(max(1, len(v)-1)), limit*limit), math.Inf(1)}
	s.days = errorPart{max(s.days.variance, luck.variance, least.variance), s.days.freedom + least.freedom}
	if s.days.variance == luck.variance {
		s.days = luck
	}
	return s
}

// evidence is one variant's change, in each view.
type evidence struct {
	*commonPoint
	raw, relative, peer shift
	hasPeer             bool
	// program marks a command. Neither the yardstick nor another program need move
	// with it, so they may excuse a change in its rate but cannot make one.
	program bool
}

func (h *hearing) evidence(p *commonPoint, v views, variant string, d direction) evidence {
	// The machine cannot be blamed for more than it moved the yardstick: that is
	// taken as the 95% bound, two deviations, on what it did to any ratio.
	limit, counted := max(math.Abs(p.yardstick.value), p.sharingMoved)/2, func(s shift) float64 { return max(0, d.size(s)) }
	if !p.hasYardstick || h.acrossClasses() {
		limit = math.Inf(1)
	}
	if h.acrossClasses() {
		counted = func(s shift) float64 { return s.value }
	}
	var least errorPart
	if p.new.Workers > 1 {
		key, known := [2]string{p.new.Scenario, variant}, false
		if least, known = h.scatters[key]; !known {
			least = h.scatter(p, variant)
			h.scatters[key] = least
		}
	}
	e := evidence{commonPoint: p, raw: v.raw[variant], relative: v.relative.today(variant, counted, limit, least)}
	e.program = h.New.Plan.Programs.Command(variant) != nil
	if _, e.hasPeer = v.peer[variant]; e.hasPeer {
		e.peer = v.peer.today(variant, counted, limit, least)
	}
	return e
}

// proves needs a second view to agree, since each view also moves when only the
// thing that it is measured against has.
func (e evidence) proves(d direction, chance float64) (shift, bool) {
	agrees := func(s, with shift) bool { return d.size(s) > d.size(with)/2 }
	proved := func(s shift) bool { return d.size(s) > e.sharingMoved && d.proved(s, chance) }
	if e.program && !d.proved(e.raw, chance) {
		return e.raw, false
	}
	if proved(e.relative) && (e.hasPeer && agrees(e.peer, e.relative) || e.hasYardstick && agrees(e.raw, e.relative)) {
		return e.relative, true
	}
	return e.peer, e.hasPeer && proved(e.peer) && agrees(e.relative, e.peer) && !d.ruledOut(e.relative)
}

// clears lets one view rule out a loss, unless both the others show it. Failing
// that, it returns the view that keeps the question open.
func (e evidence) clears(loss direction, byPeers bool) (shift, bool) {
	shows := func(s shift) bool { return loss.size(s) > nearThreshold*loss.threshold }
	switch {
	case e.program && loss.ruledOut(e.raw):
		return e.raw, true
	case !e.hasPeer:
		return e.relative, loss.ruledOut(e.relative)
	case loss.ruledOut(e.relative) && shows(e.peer) && (shows(e.raw) || !e.hasYardstick):
		return e.peer, false
	case loss.ruledOut(e.relative):
		return e.relative, true
	case byPeers && loss.ruledOut(e.peer) && !(shows(e.relative) && shows(e.raw)):
		return e.peer, true
	}
	return e.relative, false
}
