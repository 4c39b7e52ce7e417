package analysis

import (
	"cmp"
	"slices"

	"github.com/atomstress/atomstress/results"
)

// Finding is one thing that a result shows.
type Finding struct {
	// Text is a sentence or two, and holds the result's own text unescaped.
	Text string
	// Curve is where it shows, or the first of several such.
	Curve results.Key
	// Workers holds the counts at which its chief figure was measured.
	Workers []int

	tier tier
	// weight orders the findings of a tier, the heaviest first.
	weight float64
}

// tier orders findings by how much they bear on what the reader will do.
type tier int

const (
	headlineTier tier = iota
	cliffTier
	settingTier
	gapTier
	costTier
	adviceTier
	differenceTier
	tieTier
	fallTier
	peakTier
)

// Findings says in plain sentences what a result shows, the most useful first: the
// answer to a preset's question, which variant to use where, what each boundary of
// the machine and each placement costs, and what could not be judged. There is
// always at least one.
//
// A sweep of identical variants names a winner at most about once in a hundred.
// Nothing is claimed, not even a tie, of a rate that was still changing, a point
// that is missing, or one with too few runs.
func Findings(s *Summary) []Finding {
	if s.Header.Plan.Benchmarks != nil && len(s.Curves) > 0 {
		return scalingFindings(s)
	}
	var curves []curveView
	var found []Finding
	leads := Leads(s)
	for _, placements := range s.Placements() {
		views := make([]curveView, len(placements))
		for i, c := range placements {
			views[i] = viewOf(s, c)
		}
		curves = append(curves, views...)
		found = slices.Concat(found, variantFindings(views, leads), placementFindings(views), shapeFindings(views))
	}
	if len(curves) == 0 && len(s.Loads) > 0 {
		return loadFindings(s)
	}
	if len(curves) == 0 {
		return append(answers(s), Finding{Text: "Nothing was measured."})
	}
	found = slices.Concat(found, parameterFindings(curves), gapFindings(curves), tieFindings(curves), costFindings(curves))
	found = slices.Concat(loadFindings(s), found, rateFindings(curves, found))
	slices.SortStableFunc(found, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.tier, b.tier), cmp.Compare(b.weight, a.weight)) })
	if answered := answers(s); len(answered) > 0 {
		return append(answered, found...)
	}
	promoteHeadlines(found)
	slices.SortStableFunc(found, func(a, b Finding) int { return cmp.Compare(a.tier, b.tier) })
	return found
}

// promoteHeadlines puts first the chief comparison of variants on each of a few curves.
func promoteHeadlines(found []Finding) {
	const headlines = 3
	headed := map[results.Key]bool{}
	for i, f := range found {
		if (f.tier == adviceTier || f.tier == differenceTier) && len(headed) < headlines && !headed[f.Curve] {
			headed[f.Curve], found[i].tier = true, headlineTier
		}
	}
}

// curveView is a curve and the machine that it was measured on.
type curveView struct {
	Curve
	cpus int
	// boundaries names the worker counts at which its placement fills a part of the machine.
	boundaries map[int]string
}

const allCores = "all cores"

func viewOf(s *Summary, c Curve) curveView {
	m := s.Header.Machine
	v := curveView{c.withGaps(), m.CPUs, map[int]string{m.CPUs: "all CPUs"}}
	if c.Place != "compact" {
		v.boundaries[m.Cores] = allCores
	}
	for _, b := range s.Header.Plan.Boundaries {
		if b.Place == c.Place {
			v.boundaries[b.Workers] = b.Name
		}
	}
	return v
}

// withGaps returns c with an empty point for each that was planned and not measured.
func (c Curve) withGaps() Curve {
	c.Points = slices.Clone(c.Points)
	for _, workers := range c.planned {
		if at, measured := slices.BinarySearchFunc(c.Points, workers, func(p Point, n int) int { return p.Workers - n }); !measured {
			c.Points = slices.Insert(c.Points, at, Point{Workers: workers})
		}
	}
	return c
}

func (c curveView) oversubscribed(workers int) bool { return c.cpus > 0 && workers > c.cpus }

// reading is a measurement and where on its curve it lies.
type reading struct {
	*Measurement
	workers, position int
	// missing reports that the variant was not measured here. The measurement is then empty.
	missing bool
	// ratioChanging reports that its rate, or its reference's, was still changing.
	ratioChanging bool
}

// readings returns one for every point of c.
func (c Curve) readings(variant string) []reading {
	all := make([]reading, len(c.Points))
	for i, p := range c.Points {
		m := p.Variant(variant)
		all[i] = reading{cmp.Or(m, &Measurement{Variant: variant}), p.Workers, i, m == nil, p.Changing(variant) != nil}
	}
	return all
}

// judged reports that r's ratio can bear a claim.
func (r reading) judged() bool { return r.Ratio.Runs >= leastWinRuns && !r.ratioChanging }

// firm reports that r's rate can bear a claim.
func (r reading) firm() bool { return r.Throughput.Runs >= leastWinRuns && !r.Changing }

func byRate(a, b reading) int { return cmp.Compare(a.Throughput.Value, b.Throughput.Value) }

// those returns the readings that pass a test.
func those(readings []reading, pass func(reading) bool) []reading {
	return slices.DeleteFunc(slices.Clone(readings), func(r reading) bool { return !pass(r) })
}

func winsAndLosses(curve []reading) (wins, losses []reading) {
	return those(curve, func(r reading) bool { return r.Differs && r.Ratio.Value > 1 }),
		those(curve, func(r reading) bool { return r.Differs && r.Ratio.Value < 1 })
}

// surest picks by the near end of the ratio's interval, since the largest of many
// estimates is often the one that chance helped most.
func surest(readings []reading) reading {
	return slices.MaxFunc(readings, func(a, b reading) int { return cmp.Compare(sureLogRatio(a.Ratio), sureLogRatio(b.Ratio)) })
}

// quote picks the reading whose figure a sentence gives: the one that fills the
// machine, or else the surest, and one with more workers than CPUs only for want of another.
func (c curveView) quote(readings []reading) reading {
	for _, prefer := range []func(reading) bool{
		func(r reading) bool { return c.boundaries[r.workers] == allCores },
		func(r reading) bool { return r.workers == c.cpus },
		func(r reading) bool { return !c.oversubscribed(r.workers) },
	} {
		if preferred := those(readings, prefer); len(preferred) > 0 {
			return surest(preferred)
		}
	}
	return surest(readings)
}
