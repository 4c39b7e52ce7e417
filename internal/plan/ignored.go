package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

// use is one variant of one experiment.
type use struct {
	scenario scenarios.Scenario
	typed    string
	Setting
	// params is the experiment's.
	params map[string][]string
}

// refuseIgnored returns an error if a parameter that o sets, for the whole plan or in
// a variant's name, would only label figures that were measured without it.
func (o Overrides) refuseIgnored(experiments []results.Experiment, c Catalog) error {
	var uses []use
	for _, e := range experiments {
		s, err := c.Find(e.Scenario)
		if err != nil {
			return err
		}
		for _, typed := range e.Variants {
			setting, err := ParseVariant(s, typed)
			if err != nil {
				return err
			}
			uses = append(uses, use{s, typed, setting, e.Params})
		}
	}
	for _, u := range uses {
		for _, name := range slices.Sorted(maps.Keys(u.Params)) {
			if why := u.whyIgnored(name); why != "" && len(o.Variants) > 0 && u.changes(name) {
				return fmt.Errorf("%s in variant %q would change nothing: %s", name, u.typed, why)
			}
		}
	}
	settings, err := ParseSettings(o.Set)
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if why := whyAllIgnore(uses, name); why != "" {
			return fmt.Errorf("--set %s would change nothing: %s", name, why)
		}
	}
	return err
}

// whyAllIgnore is empty if some variant uses the experiment's values of a parameter,
// or if those are only its default.
func whyAllIgnore(uses []use, name string) string {
	var reasons []string
	for _, u := range uses {
		if _, declared := u.params[name]; !declared {
			continue
		}
		why := u.whyIgnored(name)
		if _, own := u.Params[name]; own {
			why = u.typed + " has its own value"
		}
		if u.Params = nil; why == "" || !u.changes(name) {
			return ""
		}
		reasons = append(reasons, why)
	}
	return strings.Join(distinct(reasons), "; ")
}

func (u use) whyIgnored(name string) string {
	switch p, _ := Param(u.scenario, name); {
	case slices.Contains(u.Variant.Ignores, name):
		return u.Variant.Name + " does not use it"
	case p.Needs != "" && !u.changes(p.Needs):
		return "it needs " + p.Needs + " to be set too"
	}
	return ""
}

// changes reports whether the variant is ever given another value than the default.
func (u use) changes(name string) bool {
	values := u.params[name]
	if own, ok := u.Params[name]; ok {
		values = []string{own}
	}
	p, _ := Param(u.scenario, name)
	return slices.ContainsFunc(values, func(value string) bool { return value != p.Default })
}
