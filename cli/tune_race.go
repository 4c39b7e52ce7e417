package cli

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/internal/tune"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/sweep"
)

const (
	// searchShare is the part of the time for the races. The rest confirms the winner.
	searchShare = 0.75
	// A race has few runs, because its settings pool their noise.
	raceRuns = 3
)

// tuning is one run of the tune command.
type tuning struct {
	*tuneCmd
	app *app
	// config holds the one point, with base as its variant.
	config sweep.Config
	base   string
	knobs  []knob
	fixed  []string
	warned []string
}

// variant names a setting as sweep takes it.
func (t *tuning) variant(s tune.Setting) string {
	name := t.base
	for i, k := range t.knobs {
		name += ":" + k.Name + "=" + k.values[s[i]]
	}
	return name
}

func (t *tuning) tune() (*tuneAnswer, error) {
	started := time.Now()
	left := func(share float64) time.Duration { return time.Duration(share*float64(t.Time)) - time.Since(started) }
	search := tune.Search{Random: rand.New(rand.NewPCG(t.config.Header.Plan.Seed, 0))}
	for _, k := range t.knobs {
		search.Sizes = append(search.Sizes, len(k.values))
	}
	var err error
	if search.Field, err = t.field(); err != nil {
		return nil, err
	}
	held := 0
	search.Race = func(settings []tune.Setting) ([]float64, float64, error) {
		// The last race is of a few, and needs half the time.
		budget := 2 * left(searchShare) / time.Duration(max(2, 2*(tune.Races-held)-1))
		held++
		fmt.Fprintf(t.app.stderr, "race %d of %d: %s\n", held, tune.Races, text.Count(len(settings), "setting"))
		return t.race(settings, budget)
	}
	found, err := search.Run()
	if err != nil || found.Winner == nil {
		return t.answer(found, nil), err
	}
	fmt.Fprintln(t.app.stderr, "confirming", t.variant(found.Winner))
	point, err := t.measure(t.configFor([]string{t.variant(found.Winner)}, 0, true), left(1))
	return t.answer(found, point), err
}

// field returns how many settings fit in a race.
func (t *tuning) field() (int, error) {
	const most, fewest = 24, 4
	each := time.Duration(searchShare * float64(t.Time) / (tune.Races - 0.5))
	for n := most; ; n-- {
		durations, err := sweep.Estimate(t.configFor(slices.Repeat([]string{t.base}, n), raceRuns, t.limited()))
		// Pilots take as long again as the least runs.
		needed := 2 * durations.Least
		if err != nil || needed <= each {
			return n, err
		}
		if n == fewest {
			return 0, fmt.Errorf("--time %v is too short: tuning at this point needs at least --time %v", t.Time, (t.Time*(needed*100/each)/100 + time.Second).Truncate(time.Second))
		}
	}
}

func (t *tuning) limited() bool { return t.MaxP99 != nil || t.MinFairness > 0 }

func (t *tuning) race(settings []tune.Setting, budget time.Duration) (scores []float64, noise float64, err error) {
	names := make([]string, len(settings))
	for i, s := range settings {
		names[i] = t.variant(s)
	}
	// A small field has the time for more runs, which average out more luck.
	point, err := t.measure(t.configFor(names, max(raceRuns, min(plan.MinRuns, 36/len(settings))), t.limited()), budget)
	if err != nil {
		return nil, 0, err
	}
	var rates [][]float64
	for _, name := range names {
		m := point.Variant(name)
		score := math.Log(m.Throughput.Value)
		if t.broken(m, point.Variant(t.base)) != "" {
			score = math.Inf(-1)
		}
		scores, rates = append(scores, score), append(rates, m.Rates)
	}
	return scores, tune.Noise(rates), nil
}

// configFor sets variants beside the default.
func (t *tuning) configFor(variants []string, runs int, profile bool) sweep.Config {
	c := t.config
	p := &c.Header.Plan
	e := p.Experiments[0]
	e.Variants = append([]string{t.base}, variants...)
	p.Experiments, p.Runs, p.NoProfile, p.Seed = []results.Experiment{e}, runs, !profile, uint64(rand.Uint32())
	return c
}

func (t *tuning) measure(c sweep.Config, budget time.Duration) (*analysis.Point, error) {
	// Better late than to lose the races that are already run.
	c.Budget, c.Elastic = max(budget, time.Millisecond), true
	c.Warn = func(warning string) {
		if !slices.Contains(t.warned, warning) {
			t.warned = append(t.warned, warning)
			t.app.warnf("%s", text.Plain(warning))
		}
	}
	r, err := sweep.Run(t.app.ctx, c)
	if err != nil {
		return nil, err
	}
	t.config.Header.Plan.Calibration = r.Header.Plan.Calibration
	return &analysis.Summarize(r).Curves[0].Points[0], nil
}
