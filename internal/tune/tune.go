// Package tune finds the fastest setting of a scenario's parameters. Settings race a
// few at a time, and each race covers the part of the grid in which the last one's
// leaders lay. The winner is then measured afresh against the default.
package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/scenarios"
	"github.com/atomstress/atomstress/sweep"
)

// Request says what to tune.
type Request struct {
	// Sweep names one scenario, and one point of it. A parameter to which its Set gives
	// several values is a knob. Its Time is for the whole search, and zero means 30 s
	// or as long as so many workers need.
	Sweep sweep.Request
	// Variant is by default "tuned", or else the scenario's first.
	Variant string
	Limits
	// Progress receives a line before each race.
	Progress func(line string)
}

// Limits is what a setting must keep to. A zero field is no limit.
type Limits struct {
	MaxP99      WaitLimit
	MinFairness float64
}

// WaitLimit is a time, or else a multiple of the default setting's wait.
type WaitLimit struct {
	Time  time.Duration
	Times float64
}

// UnmarshalText reads "50us" or "2x".
func (w *WaitLimit) UnmarshalText(value []byte) (err error) {
	*w = WaitLimit{}
	if number, relative := strings.CutSuffix(string(value), "x"); relative {
		w.Times, err = strconv.ParseFloat(number, 64)
	} else {
		w.Time, err = time.ParseDuration(number)
	}
	if err != nil || !(w.Times > 0 || w.Time > 0) {
		return fmt.Errorf("%q is neither a time such as 50us nor a multiple such as 2x", value)
	}
	return nil
}

// broken names the limit that m is not known to keep, or returns "".
func (l Limits) broken(m, byDefault *analysis.Measurement) string {
	p99, known := m.Metrics["p99"]
	switch {
	case l.MaxP99 != WaitLimit{} && (!known || p99 > float64(l.MaxP99.Time)+l.MaxP99.Times*byDefault.Metrics["p99"]):
		return "--max-p99"
	case m.Metrics["fairness"] < l.MinFairness:
		return "--min-fairness"
	}
	return ""
}

// knob is a parameter and the values to try.
type knob struct {
	scenarios.Param
	values []string
}

// tuning is a search in progress.
type tuning struct {
	Request
	// config holds the one point, with Variant as its only variant.
	config sweep.Config
	knobs  []knob
}

// Run holds the races and the confirmation. If they give no setting that is known to
// keep the limits, it returns a [*sweep.Shortfall] beside the answer.
func Run(ctx context.Context, r Request, extra ...scenarios.Scenario) (*Answer, error) {
	t, err := prepare(r, extra)
	if err != nil {
		return nil, err
	}
	found, confirmation, err := t.search(ctx)
	if err != nil {
		return nil, err
	}
	return t.answer(found, confirmation)
}

func prepare(r Request, extra []scenarios.Scenario) (*tuning, error) {
	if !(0 <= r.MinFairness && r.MinFairness <= 1) {
		return nil, fmt.Errorf("--min-fairness %v is out of range: give 0 to 1, where 1 means equal shares", r.MinFairness)
	}
	offered, err := plan.NewCatalog(extra...)
	if err != nil {
		return nil, err
	}
	scenario, err := offered.Find(r.Sweep.Scenarios[0])
	if err != nil {
		return nil, err
	}
	if r.Variant == "" && plan.Offers(scenario, "tuned") {
		r.Variant = "tuned"
	}
	r.Variant = cmp.Or(r.Variant, scenario.Defaults[0])
	t := &tuning{Request: r}
	if t.knobs, t.Sweep.Set, err = knobsOf(scenario, r.Sweep.Set); err != nil {
		return nil, err
	}
	// With every knob off its default, the request is refused if one would change nothing.
	changed := make(setting, len(t.knobs))
	for i, k := range t.knobs {
		changed[i] = slices.IndexFunc(k.values, func(value string) bool { return value != k.Default })
	}
	point := t.Sweep
	point.Variants, point.Warn = []string{t.Variant, t.variantName(changed)}, once(r.Sweep.Warn)
	if point.Time > 0 && point.Time <= plan.LongestSweep {
		point.Time = 0 // Whether it is enough depends on the races.
	}
	if t.config, err = sweep.Resolve(point, extra...); err != nil {
		return nil, err
	}
	if len(t.config.Header.Plan.Experiments[0].Points()) != 1 {
		return nil, errors.New("tune works at one point: give --workers one count")
	}
	return t, nil
}

// once passes each warning on only the first time, since every race repeats them.
func once(warn func(string)) func(string) {
	seen := map[string]bool{}
	return func(warning string) {
		if !seen[warning] && warn != nil {
			seen[warning] = true
			warn(warning)
		}
	}
}

// knobsOf divides --set into the knobs and the settings that stay fixed.
func knobsOf(scenario scenarios.Scenario, sets []string) (knobs []knob, fixed []string, err error) {
	items, err := plan.ParseSettings(sets)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(items)) {
		p, err := plan.Param(scenario, name)
		if err != nil {
			return nil, nil, err
		}
		values, err := plan.Values(p, items[name])
		if err != nil {
			return nil, nil, err
		}
		if len(values) == 1 {
			fixed = append(fixed, name+"="+values[0])
		} else {
			knobs = append(knobs, knob{p, values})
		}
	}
	if len(knobs) == 0 {
		return nil, nil, errors.New("there is nothing to tune: give a parameter several values, as in --set spin=1..200")
	}
	return knobs, fixed, nil
}

// variantName writes a setting as sweep takes it.
func (t *tuning) variantName(s setting) string {
	name := t.Variant
	for i, k := range t.knobs {
		name += ":" + k.Name + "=" + k.values[s[i]]
	}
	return name
}
