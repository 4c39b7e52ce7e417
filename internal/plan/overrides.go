package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

// Overrides is what flags change in a list of experiments.
// An empty field changes nothing.
type Overrides struct {
	Variants []string
	// Set holds settings of the form name=value,value.
	Set     []string
	Workers string
	Places  []string
	Mems    []string
	Sched   string
	// Arrivals holds loads, and ranges of them.
	Arrivals []string
}

// apply returns the changed experiments. A variant or parameter goes to the
// scenarios that have it, and is an error only if none does.
func (o Overrides) apply(experiments []results.Experiment, c Catalog) ([]results.Experiment, error) {
	settings, err := ParseSettings(o.Set)
	if err != nil {
		return nil, err
	}
	changed := slices.Clone(experiments)
	var used, params []string
	var planned []scenarios.Scenario
	typed := trimmed(o.Variants)
	for i := range changed {
		e := &changed[i]
		s, err := c.Find(e.Scenario)
		if err != nil {
			return nil, err
		}
		planned, params = append(planned, s), append(params, ParamNames(s)...)
		if len(typed) > 0 {
			e.Variants = slices.DeleteFunc(slices.Clone(typed), func(v string) bool { return !Offers(s, v) })
			if len(e.Variants) == 0 {
				return nil, notOffered(typed[0], s)
			}
			used = append(used, e.Variants...)
		}
		values := map[string][]string{}
		maps.Copy(values, e.Params)
		for _, name := range ParamNames(s) {
			if set, ok := settings[name]; ok {
				values[name] = set
			}
		}
		e.Params = values
		o.applyAxes(e)
	}
	for _, v := range typed {
		if !slices.Contains(used, v) {
			return nil, notOffered(v, planned...)
		}
	}
	return changed, allKnown("parameter", slices.Sorted(maps.Keys(settings)), params)
}

// notOffered says why none of the scenarios has the variant.
func notOffered(typed string, among ...scenarios.Scenario) error {
	var names []string
	for _, s := range among {
		names = append(names, VariantNames(s)...)
		if len(among) == 1 || slices.Contains(names, BaseName(typed)) {
			_, err := ParseVariant(s, typed)
			return err
		}
	}
	return unknown("variant", BaseName(typed), distinct(names))
}

// trimmed drops the spaces that people type after commas.
func trimmed(items []string) []string {
	items = slices.Clone(items)
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	return items
}

func (o Overrides) applyAxes(e *results.Experiment) {
	if o.Workers != "" {
		e.Workers, e.Counts = o.Workers, nil
	}
	if len(o.Places) > 0 {
		e.Places = trimmed(o.Places)
	}
	if len(o.Mems) > 0 {
		e.Mems = trimmed(o.Mems)
	}
	if len(o.Arrivals) > 0 {
		e.Arrivals = o.Arrivals
	}
	if o.Sched != "" {
		e.Sched = o.Sched
	}
}

// ParseSettings gathers the values and ranges that --set gives each parameter.
func ParseSettings(settings []string) (map[string][]string, error) {
	values := map[string][]string{}
	for _, setting := range settings {
		name, list, ok := strings.Cut(setting, "=")
		if !ok {
			return nil, fmt.Errorf("--set %q has no value: write --set name=value, or name=v1,v2 for several", setting)
		}
		name = strings.TrimSpace(name)
		values[name] = append(values[name], strings.Split(list, ",")...)
	}
	return values, nil
}

func allKnown(kind string, names, valid []string) error {
	for _, name := range names {
		if !slices.Contains(valid, name) {
			return unknown(kind, name, distinct(valid))
		}
	}
	return nil
}

// distinct drops repeats and keeps the order.
func distinct(items []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool {
		repeat := seen[item]
		seen[item] = true
		return repeat
	})
}
