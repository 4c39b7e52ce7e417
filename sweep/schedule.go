package sweep

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/results"
)

// Measure runs the plan, or what is left of it, within the budget.
//
// Trial runs come first. Then every point gets the same number of runs, one pass over
// the plan at a time. Unless the plan fixes that number, the last third of the
// time goes to the points whose intervals are widest. [Session.Shortfall] then tells
// whether anything is missing.
func (s *Session) Measure(ctx context.Context) error {
	if s.result.Complete {
		return nil
	}
	s.allow(0, s.config.Budget, s.config.Reserve)
	err := s.measure(ctx)
	if errors.Is(err, errOverdue) {
		if err = s.refusal(); !slices.ContainsFunc(s.points, func(p *point) bool { return p.runs < s.fewestRuns() }) {
			err = s.warn("the time ran out before every point had its share; give more --time")
		}
	}
	if err == nil && len(s.misplaced) > 0 {
		return s.warn(s.whyLeftOut()) // The result stays incomplete, so that it can be resumed.
	}
	if why := s.whyImprecise(); err == nil && why != "" {
		err = s.warn(why)
	}
	s.result.Complete = err == nil
	return err
}

func (s *Session) measure(ctx context.Context) error {
	if err := s.trials(ctx); err != nil || len(s.points) == 0 {
		return err
	}
	runs, err := s.fit()
	switch p := s.result.Header.Plan; {
	case err != nil:
		return err
	case p.Runs > 0 || runs < plan.MinRuns:
		return s.passes(ctx, s.points, shortOf(runs), s.deadline, false)
	case p.Precision > 0:
		return s.untilPrecise(ctx, p.Precision)
	}
	even := s.left() * 2 / 3
	if err := s.passes(ctx, s.points, shortOf(runsFor(s.points, even)), s.clock.now()+even, false); err != nil {
		return err
	}
	return s.whereWidest(ctx)
}

// AgainCells re-measures the named variants of some points, or all where none is
// named, in so many more runs each. Unless there are two builds, the reference
// workload runs too. It stops short if the budget is well overrun.
func (s *Session) AgainCells(ctx context.Context, cells map[results.Key][]string, runs int, budget time.Duration) error {
	var points []*point
	wanted := map[*point]int{}
	for _, p := range s.points {
		if variants, named := cells[p.key]; named {
			points, wanted[p] = append(points, p), p.nextRun+runs
			defer p.narrow(variants)()
		}
	}
	s.stage++
	s.allow(s.clock.now(), budget, 0)
	wants := func(p *point) int {
		return min(wanted[p]-p.nextRun, max(0, plan.MaxSeries-len(s.result.Series))/len(p.variants))
	}
	if err := s.passes(ctx, points, wants, s.deadline, false); err != nil && !errors.Is(err, errOverdue) {
		return err
	}
	if len(s.misplaced) > 0 {
		return s.Shortfall()
	}
	return nil
}

func shortOf(runs int) func(*point) int {
	return func(p *point) int { return max(0, runs-p.runs) }
}

// passes visits the points in a new order each time until none wants a run.
// Sharing the time out again before each run corrects for overruns. A brief run
// takes no more than it can use well.
func (s *Session) passes(ctx context.Context, points []*point, wanted func(*point) int, deadline time.Duration, brief bool) error {
	wants := func(p *point) int {
		if p.leftOut != "" {
			return 0
		}
		return wanted(p)
	}
	var extra time.Duration
	for slices.ContainsFunc(points, func(p *point) bool { return wants(p) > 0 }) {
		for n, i := range s.random.Perm(len(points)) {
			// With many points, the sharing would take longer than a run.
			if n%(1+len(points)/64) == 0 {
				extra = evenExtra(points, wants, deadline-s.clock.now())
			}
			p := points[i]
			share := p.leastCost() + extra
			if brief {
				share = min(share, p.goodCost())
			}
			if wants(p) > 0 {
				if err := s.run(ctx, p, share); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// whereWidest spends the rest of the time on more runs for the points that
// promise to stay widest. It reads the widths once, beforehand: reading them
// after every run would stop each point on a chance string of close figures.
func (s *Session) whereWidest(ctx context.Context) error {
	spread, firstRuns := map[*point]float64{}, 0
	for _, p := range s.points {
		spread[p] = min(p.width(), 1) * math.Sqrt(float64(p.runs))
		firstRuns = max(firstRuns, p.runs)
	}
	for {
		var widest *point
		promise := func(p *point) float64 { return spread[p] / math.Sqrt(float64(p.runs)) }
		for _, p := range s.points {
			if p.runs < 4*firstRuns && s.affords(p) && (widest == nil || promise(p) > promise(widest)) {
				widest = p
			}
		}
		if widest == nil {
			return nil
		}
		// No shorter than the others, or the runs would not be alike.
		if err := s.run(ctx, widest, min(cmp.Or(widest.lastShare, widest.goodCost()), s.left())); err != nil {
			return err
		}
	}
}

func (s *Session) affords(p *point) bool {
	return max(p.leastCost(), p.lastShare/2) < s.left() && len(s.result.Series)+len(p.variants) <= plan.MaxSeries
}

// untilPrecise adds runs until every point's stopper is content or the time is up.
func (s *Session) untilPrecise(ctx context.Context, precision float64) error {
	if err := s.passes(ctx, s.points, shortOf(plan.MinRuns), s.deadline, true); err != nil {
		return err
	}
	for measured := true; measured; {
		measured = false
		points := s.points // A run may leave its point out of the session's.
		for _, i := range s.random.Perm(len(points)) {
			if p := points[i]; !p.stopper.content(p.runs, p.width() <= precision) && s.affords(p) {
				if err := s.run(ctx, p, min(p.goodCost(), s.left())); err != nil {
					return err
				}
				measured = true
			}
		}
	}
	return nil
}

// stopper decides when a point has had enough runs. Stopping as soon as an
// interval is tight would favour samples that happen to look too even, so the
// interval must still be tight after half as many runs again.
type stopper struct{ confirmAt int }

func (s *stopper) content(runs int, tight bool) bool {
	const fewest = 10
	switch {
	case runs < max(fewest, s.confirmAt):
		return false
	case !tight:
		s.confirmAt = 0
		return false
	case s.confirmAt == 0:
		s.confirmAt = runs + (runs+1)/2
		return false
	}
	return true
}

// width is how far the widest of p's ratio intervals reaches from its estimate,
// as a fraction. A lone variant is held against the reference workload, and of
// Go benchmarks it is the rates that count.
func (p *point) width() float64 {
	if p.load > 0 {
		return p.tailWidth()
	}
	rivals, benchmarks := p.compared(), p.variants[0].benchmark != nil
	if !benchmarks {
		rivals = p.variants[1:max(2, len(rivals))]
	}
	widest := 0.0
	for _, rival := range rivals {
		ratio := analysis.Ratio(p.series[rival.Name], p.series[p.variants[0].Name])
		if benchmarks {
			ratio = analysis.Throughput(p.series[rival.Name])
		}
		if !ratio.HasInterval() {
			return math.Inf(1)
		}
		widest = max(widest, ratio.High/ratio.Value-1)
	}
	return widest
}
