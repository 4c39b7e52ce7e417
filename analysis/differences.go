package analysis

import (
	"cmp"
	"math"
	"slices"

	"github.com/atomstress/atomstress/results"
)

const (
	// falseWinRisk bounds the chance that a sweep of identical variants names
	// any winner. It is shared out among the comparisons (Bonferroni).
	falseWinRisk = 0.01
	// leastWin keeps out differences that mere code layout can make.
	leastWin = 0.01
	// leastWinRuns is 3 because two coarse ratios can agree exactly by chance.
	leastWinRuns = 3
	// widestTie is the largest difference that the intervals of a tie may hide.
	widestTie = 0.05
)

// Changing returns the measurement that keeps a variant's ratio from meaning
// anything, because its rate still depended on how long the work had run: the
// variant's own, or else the reference's. It is nil if neither was still changing.
func (p Point) Changing(variant string) *Measurement {
	m := p.Variant(variant)
	switch {
	case m == nil:
		return nil
	case m.Changing:
		return m
	case m.Ratio.Known() && p.Variants[0].Changing:
		return &p.Variants[0]
	}
	return nil
}

// Judged reports whether a variant's ratio can bear a claim, be it a difference or a tie.
func (p Point) Judged(variant string) bool {
	m := p.Variant(variant)
	return m != nil && m.Ratio.Runs >= leastWinRuns && p.Changing(variant) == nil
}

// judgedRatios returns the measurements whose ratios can be judged at all.
func judgedRatios(s *Summary) (judged []*Measurement) {
	for _, c := range s.Curves {
		for _, p := range c.Points {
			for i := range p.Variants {
				if m := &p.Variants[i]; p.Judged(m.Variant) {
					judged = append(judged, m)
				}
			}
		}
	}
	return judged
}

func markDifferences(s *Summary) {
	judged := judgedRatios(s)
	for _, m := range judged {
		m.Differs = differs(m.Ratio, m.logRatios, len(judged))
	}
}

func differs(ratio Estimate, logRatios []float64, comparisons int) bool {
	// The wide interval is dear to compute, and can only matter past the narrow one.
	return ratio.Runs >= leastWinRuns && math.Abs(ratio.Value-1) >= leastWin && sureLogRatio(ratio) > 0 &&
		sureLogRatio(ratioEstimate(logRatios, falseWinRisk/float64(max(1, comparisons)))) > 0
}

// sureLogRatio is how far a ratio's interval stays from 1, on either side.
func sureLogRatio(e Estimate) float64 { return max(math.Log(e.Low), -math.Log(e.High), 0) }

// Outcome is what can be said of the variants at a point.
type Outcome int

const (
	// Unjudged is for a variant with too few runs, or a point where nothing was done.
	Unjudged Outcome = iota
	// Changing is for a point at which some variant's rate was still changing.
	Changing
	// Noisy has no winner, and intervals that could hide a difference of over 5%.
	Noisy
	// Tie has no winner, and intervals that rule such a difference out.
	Tie
	// Won has a variant that differs from every other, by the rule of [Measurement.Differs].
	Won
)

// Lead is how the fastest variant at a point stands to the others.
type Lead struct {
	Outcome Outcome
	// Variants starts with the fastest, and goes on with those that cannot be told
	// from it. It is empty if the outcome is Unjudged or Changing.
	Variants []string
	// Margin is the ratio of the fastest to the next. It is unknown if that did nothing.
	Margin Estimate
	// Partial reports that some variant of the curve was not measured here.
	Partial bool
}

// Leads returns the lead at each point that has several variants.
func Leads(s *Summary) map[results.Key]Lead {
	leads, comparisons := map[results.Key]Lead{}, len(judgedRatios(s))
	for _, c := range s.Curves {
		for _, p := range c.Points {
			if key := c.Key; len(p.Variants) > 1 {
				lead := p.lead(comparisons)
				key.Workers, lead.Partial = p.Workers, len(p.Variants) < len(c.Variants)
				leads[key] = lead
			}
		}
	}
	return leads
}

func (p Point) lead(comparisons int) Lead {
	if slices.ContainsFunc(p.Variants, func(m Measurement) bool { return m.Changing }) {
		return Lead{Outcome: Changing}
	}
	// Paired ratios rank more finely than rates, which drift with the machine.
	standing := func(m Measurement) float64 {
		if m.Ratio.Known() {
			return m.Ratio.Value * p.Variants[0].Throughput.Value
		}
		return m.Throughput.Value
	}
	ranked := slices.SortedStableFunc(slices.Values(p.Variants), func(a, b Measurement) int { return cmp.Compare(standing(b), standing(a)) })
	best := ranked[0]
	lead := Lead{Outcome: Won, Variants: []string{best.Variant}}
	for i, rival := range ranked[1:] {
		logs := pairedLogRatios(best.series, rival.series)
		ratio := ratioEstimate(logs, intervalMiss)
		if i == 0 {
			lead.Margin = ratio
		}
		switch {
		case rival.stalled() && !best.stalled() && min(rival.Throughput.Runs, best.Throughput.Runs) >= leastWinRuns:
		case ratio.Runs < leastWinRuns:
			return Lead{Outcome: Unjudged}
		case ratio.Value > 1 && differs(ratio, logs, comparisons):
		case ratio.within(widestTie):
			lead.Outcome, lead.Variants = min(lead.Outcome, Tie), append(lead.Variants, rival.Variant)
		default:
			lead.Outcome, lead.Variants = Noisy, append(lead.Variants, rival.Variant)
		}
	}
	return lead
}
