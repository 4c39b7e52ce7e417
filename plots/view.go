package plots

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/results"
)

// byWorkers is the horizontal axis that is not a setting.
const byWorkers = "workers"

// view is all that is drawn of one scenario.
type view struct {
	name   string
	panels []panel
	q      quantity
	// x is byWorkers or the name of a setting, whose values are then in stops.
	x      string
	stops  []string
	places map[string]float64
	perCPU bool
	// several results are drawn: on the same axes if overlay, or else side by side.
	several, overlay bool
	pens             map[string]pen
}

// panel is one setting of everything but the horizontal axis.
type panel struct {
	key    results.Key
	layers []layer
}

// layer is one result's part of a panel. Its points ascend along the horizontal axis.
type layer struct {
	analysis.Curve
	// keys says in full where each point was measured.
	keys []results.Key
	// reference need not be among the variants that are shown.
	reference string
	result    *analysis.Summary
	// nth is the result's position among those overlaid.
	nth int
}

// settingsIn returns k's settings, and its workers if it has any, as name=value.
func settingsIn(k results.Key) []string {
	words := strings.Fields(analysis.Curve{Key: k}.Setting())
	if k.Workers > 0 {
		words = append(words, byWorkers+"="+strconv.Itoa(k.Workers))
	}
	return words
}

// without returns the value that k has on an axis, and the rest of k.
func without(k results.Key, x string) (value string, rest results.Key) {
	params := strings.Fields(k.Params)
	switch at := slices.IndexFunc(params, func(word string) bool { return strings.HasPrefix(word, x+"=") }); {
	case x == byWorkers:
		value, k.Workers = strconv.Itoa(k.Workers), 0
	case at >= 0:
		value = params[at][len(x)+1:]
		k.Params = strings.Join(slices.Delete(params, at, at+1), " ")
	case x == "place":
		value, k.Place = k.Place, ""
	case x == "mem":
		value, k.Mem = cmp.Or(k.Mem, "local"), ""
	}
	return value, k
}

// magnitude reads a whole number or a duration.
func magnitude(value string) (float64, bool) {
	if n, err := strconv.Atoi(value); err == nil {
		return float64(n), true
	}
	d, err := time.ParseDuration(value)
	return float64(d), err == nil
}

func allNumeric(values []string) bool {
	return !slices.ContainsFunc(values, func(value string) bool { _, ok := magnitude(value); return !ok })
}

// stopsOn lists the values that a scenario was measured at on an axis: ascending
// if they are numbers, and otherwise as planned.
func stopsOn(summaries []*analysis.Summary, scenario, x string) (stops []string) {
	seen := map[string]bool{"": true}
	for _, s := range summaries {
		for _, c := range s.Curves {
			for _, p := range c.Points {
				c.Key.Workers = p.Workers
				if value, _ := without(c.Key, x); c.Scenario == scenario && !seen[value] {
					stops, seen[value] = append(stops, value), true
				}
			}
		}
	}
	if allNumeric(stops) {
		slices.SortStableFunc(stops, func(a, b string) int {
			first, _ := magnitude(a)
			second, _ := magnitude(b)
			return cmp.Compare(first, second)
		})
	}
	return stops
}

// sweptSettings lists a scenario's settings that have several values, the most first.
func sweptSettings(summaries []*analysis.Summary, scenario string) (names []string) {
	counts := map[string]int{}
	for _, s := range summaries {
		for _, c := range s.Curves {
			for _, word := range settingsIn(c.Key) {
				if name, _, _ := strings.Cut(word, "="); c.Scenario == scenario && counts[name] == 0 {
					if counts[name] = max(1, len(stopsOn(summaries, scenario, name))); counts[name] > 1 {
						names = append(names, name)
					}
				}
			}
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return counts[b] - counts[a] })
	return names
}

// newView sorts a scenario's points into panels along the axis x.
func newView(summaries []*analysis.Summary, scenario, x string, q quantity, o Options) *view {
	v := &view{name: scenario, q: q, x: x, stops: stopsOn(summaries, scenario, x), perCPU: o.PerCPU && x == byWorkers, several: len(summaries) > 1, overlay: o.Overlay}
	if x != byWorkers && len(v.stops) > 0 {
		_, places := settingAxis(x, v.stops)
		v.places = map[string]float64{}
		for i, stop := range v.stops {
			v.places[stop] = places[i]
		}
	}
	var panels []panel
	position := map[results.Key]int{}
	for nth, s := range summaries {
		for _, l := range v.layersOf(s, o) {
			if l.nth = nth; !v.overlay {
				l.nth = 0
			}
			if _, seen := position[l.Key]; !seen {
				position[l.Key], panels = len(panels), append(panels, panel{key: l.Key})
			}
			p := &panels[position[l.Key]]
			p.layers = append(p.layers, l)
		}
	}
	for _, p := range panels {
		if v.overlay {
			v.panels = append(v.panels, p)
			continue
		}
		for i := range p.layers {
			v.panels = append(v.panels, panel{p.key, p.layers[i : i+1]})
		}
	}
	v.pens = variantPens(variantsIn(v.panels))
	return v
}

func (v *view) layersOf(s *analysis.Summary, o Options) (layers []layer) {
	type line struct {
		key       results.Key
		reference string
	}
	type stop struct {
		layer    int
		variants []string
		point    analysis.Point
		key      results.Key
	}
	at, position := map[string][]stop{}, map[line]int{}
	for _, c := range s.Curves {
		if c.Scenario == v.name && slices.ContainsFunc(c.Variants, o.shows) {
			for _, p := range c.Points {
				c.Key.Workers = p.Workers
				value, rest := without(c.Key, v.x)
				id := line{rest, c.Variants[0]}
				if _, seen := position[id]; !seen && value != "" {
					position[id], layers = len(layers), append(layers, layer{Curve: analysis.Curve{Key: rest, Unit: c.Unit}, reference: id.reference, result: s})
				}
				at[value] = append(at[value], stop{position[id], c.Variants, p, c.Key})
			}
		}
	}
	for _, value := range v.stops {
		for _, here := range at[value] {
			l := &layers[here.layer]
			l.Points, l.keys = append(l.Points, here.point), append(l.keys, here.key)
			for _, variant := range here.variants {
				if o.shows(variant) && !slices.Contains(l.Variants, variant) {
					l.Variants = append(l.Variants, variant)
				}
			}
		}
	}
	return layers
}

// distinct gathers what the layers of some panels give, once each and in order.
func distinct[T comparable](panels []panel, of func(layer) []T) (all []T) {
	seen := map[T]bool{}
	for _, p := range panels {
		for _, l := range p.layers {
			for _, item := range of(l) {
				if !seen[item] {
					all, seen[item] = append(all, item), true
				}
			}
		}
	}
	return all
}

func variantsIn(panels []panel) []string {
	return distinct(panels, func(l layer) []string { return l.Variants })
}

func resultsIn(panels []panel) []*analysis.Summary {
	return distinct(panels, func(l layer) []*analysis.Summary { return []*analysis.Summary{l.result} })
}

func (v *view) stopOf(key results.Key) string {
	value, _ := without(key, v.x)
	return value
}

// stopsIn lists the values on the horizontal axis that some panels have, in its order.
func (v *view) stopsIn(panels ...panel) []string {
	has := map[string]bool{}
	for _, key := range distinct(panels, func(l layer) []results.Key { return l.keys }) {
		has[v.stopOf(key)] = true
	}
	return slices.DeleteFunc(slices.Clone(v.stops), func(value string) bool { return !has[value] })
}

// bars reports that no panel has a curve to draw.
func (v *view) bars() bool {
	return !v.perCPU && !slices.ContainsFunc(v.panels, func(p panel) bool { return len(v.stopsIn(p)) > 1 })
}

// notableSettings leaves out those of k's settings that are the default.
func notableSettings(k results.Key) string {
	return strings.TrimSpace(strings.TrimPrefix(analysis.Heading(k), k.Scenario))
}

// settingsOf parts the settings that all the panels share, less the defaults, from each one's own.
func settingsOf(panels []panel) (common string, own []string) {
	uses := map[string]int{}
	for _, p := range panels {
		for _, word := range settingsIn(p.key) {
			uses[word]++
		}
	}
	pick := func(p panel, shared bool) string {
		return strings.Join(slices.DeleteFunc(settingsIn(p.key), func(word string) bool {
			return (uses[word] >= len(panels)) != shared || shared && analysis.IsDefault(p.key.Scenario, word)
		}), " ")
	}
	for _, p := range panels {
		heading := pick(p, false)
		if p.key.Mem == "" && slices.ContainsFunc(panels, func(q panel) bool { return q.key.Mem != "" }) {
			heading = strings.TrimSpace("mem=local " + heading)
		}
		own = append(own, heading)
	}
	return pick(panels[0], true), own
}
