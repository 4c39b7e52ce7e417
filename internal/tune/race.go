package tune

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/sweep"
)

const (
	usualTime = 30 * time.Second
	// searchShare is the part of the time for the races. The rest confirms the winner.
	searchShare = 0.75
	// raceShare is the part for one race. The last is of a few settings, and needs half.
	raceShare = searchShare / (races - 0.5)
	// A race has few runs, because its settings pool their noise.
	raceRuns = 3
	// A race holds at most and at least so many settings.
	mostSettings, fewestSettings = 24, 4
)

// search returns no confirmation if no setting kept the limits.
func (t *tuning) search(ctx context.Context) (_ found, confirmation *analysis.Point, err error) {
	field, budget, err := t.size()
	if err != nil {
		return found{}, nil, err
	}
	started, held := t.config.Now(), 0
	left := func(share float64) time.Duration {
		return time.Duration(share*float64(budget)) - t.config.Now().Sub(started)
	}
	s := search{Field: field, Random: rand.New(rand.NewPCG(t.config.Header.Plan.Seed, 0))}
	for _, k := range t.knobs {
		s.Sizes = append(s.Sizes, len(k.values))
	}
	s.Race = func(settings []setting) ([]float64, float64, error) {
		share := 2 * left(searchShare) / time.Duration(max(2, 2*(races-held)-1))
		held++
		t.Progress(fmt.Sprintf("race %d of %d: %s", held, races, text.Count(len(settings), "setting")))
		return t.race(ctx, settings, share)
	}
	best, err := s.run()
	if err != nil || best.Winner == nil {
		return best, nil, err
	}
	winner := t.variantName(best.Winner)
	t.Progress("confirming " + winner)
	// Only these figures are reported, so races that overran take nothing from them.
	reserved := time.Duration((1 - searchShare) * float64(budget))
	confirmation, err = t.measure(ctx, t.configFor([]string{winner}, 0, true), max(left(1), reserved))
	return best, confirmation, err
}

// size returns how many settings fit in a race, and the time for the whole search.
func (t *tuning) size() (field int, budget time.Duration, err error) {
	budget = cmp.Or(t.Sweep.Time, usualTime)
	for field = mostSettings; ; field-- {
		// A large field may also need more threads than there are.
		durations, err := sweep.Estimate(t.configFor(slices.Repeat([]string{t.Variant}, field), raceRuns, t.Limits != Limits{}))
		// The trial runs take about as long again as the least runs.
		needed := (time.Duration(float64(2*durations.Least)/raceShare) + time.Second - 1).Truncate(time.Second)
		switch {
		case err == nil && needed <= budget:
			return field, budget, nil
		case field > fewestSettings:
		case err != nil || t.Sweep.Time == 0:
			return field, needed, err
		default:
			return 0, 0, fmt.Errorf("--time %v is too short: tuning at this point needs at least --time %v", budget, needed)
		}
	}
}

func (t *tuning) race(ctx context.Context, settings []setting, budget time.Duration) (scores []float64, noise float64, err error) {
	names := make([]string, len(settings))
	for i, s := range settings {
		names[i] = t.variantName(s)
	}
	// A small field has the time for more runs, which average out more noise.
	runs := max(raceRuns, min(plan.MinRuns, 36/len(settings)))
	point, err := t.measure(ctx, t.configFor(names, runs, t.Limits != Limits{}), budget)
	if err != nil {
		return nil, 0, err
	}
	var rates [][]float64
	for _, name := range names {
		m := point.Variant(name)
		score := math.Log(m.Throughput.Value)
		if t.broken(m, point.Variant(t.Variant)) != "" {
			score = math.Inf(-1)
		}
		scores, rates = append(scores, score), append(rates, m.Rates)
	}
	return scores, pooledNoise(rates), nil
}

// configFor sets variants beside the default.
func (t *tuning) configFor(variants []string, runs int, profile bool) sweep.Config {
	c := t.config
	p := &c.Header.Plan
	e := p.Experiments[0]
	e.Variants = append([]string{t.Variant}, variants...)
	p.Experiments, p.Runs, p.NoProfile = []results.Experiment{e}, runs, !profile
	return c
}

func (t *tuning) measure(ctx context.Context, c sweep.Config, budget time.Duration) (*analysis.Point, error) {
	// Better late than to lose the races that are already run.
	c.Budget, c.Elastic = max(budget, time.Millisecond), true
	r, err := sweep.Run(ctx, c)
	if err != nil {
		return nil, err
	}
	// The next race does the same work, in another order and layout.
	next := &t.config.Header.Plan
	next.Calibration, next.Seed = r.Header.Plan.Calibration, next.Seed+1
	return &analysis.Summarize(r).Curves[0].Points[0], nil
}
