package plan

import (
	"maps"

	"github.com/atomstress/atomstress/results"
)

// Update gives a stored result the parameters that its scenarios have gained
// since, so that a replay has the same points. It takes each at its default, which
// must therefore be what the scenario did before it had the parameter.
func (c Catalog) Update(r *results.Result) {
	c.fill(r, func(parameter) bool { return true })
}

// Align is [Catalog.Update] for results that are to be compared. It adds only the
// parameters that one of them has.
func (c Catalog) Align(all ...*results.Result) {
	used := map[parameter]bool{}
	for _, r := range all {
		for _, s := range r.Series {
			for name := range s.Params {
				used[parameter{s.Scenario, name}] = true
			}
		}
	}
	for _, r := range all {
		c.fill(r, func(p parameter) bool { return used[p] })
	}
}

type parameter struct{ scenario, name string }

func (c Catalog) fill(r *results.Result, wanted func(parameter) bool) {
	for _, s := range c {
		for _, p := range s.Params {
			value, err := p.Parse(p.Default)
			if err != nil || !wanted(parameter{s.Name, p.Name}) {
				continue
			}
			for i := range r.Header.Plan.Experiments {
				if e := &r.Header.Plan.Experiments[i]; e.Scenario == s.Name {
					e.Params = with(e.Params, p.Name, []string{value})
				}
			}
			complete := func(point *results.Point) {
				if point.Scenario == s.Name {
					point.Params = with(point.Params, p.Name, value)
				}
			}
			for i := range r.Series {
				complete(&r.Series[i].Point)
			}
			for i := range r.Profiles {
				complete(&r.Profiles[i].Point)
			}
			for i := range r.Placements {
				complete(&r.Placements[i].Point)
			}
		}
	}
}

// with returns params if it has name, and otherwise a copy that does. Records may share a map.
func with[V string | []string](params map[string]V, name string, value V) map[string]V {
	if _, has := params[name]; has {
		return params
	}
	more := map[string]V{name: value}
	maps.Copy(more, params)
	return more
}
