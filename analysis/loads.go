package analysis

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// LoadCurve is the points that differ only in the load that was offered.
type LoadCurve struct {
	// Key has its Workers, and its Params lack the load.
	results.Key
	// Name and Title are as a [Curve]'s, and end with the workers.
	Name, Title string
	// Unit and Variants are as a [Curve]'s.
	Unit     string
	Variants []string
	// Points ascends by load.
	Points []LoadPoint
}

// LoadPoint is what was measured under one load.
type LoadPoint struct {
	// Key has the load among its Params.
	results.Key
	// Load is in operations a second.
	Load float64
	// Variants follows the curve's order, less any not measured here.
	Variants []*Response
}

// Variant returns the response of the named variant, or nil.
func (p LoadPoint) Variant(name string) *Response {
	if i := slices.IndexFunc(p.Variants, func(r *Response) bool { return r.Variant == name }); i >= 0 {
		return p.Variants[i]
	}
	return nil
}

// Kinds lists the kinds of operation that c tells apart. One kind alone is none.
func (c LoadCurve) Kinds() (kinds []string) {
	for _, p := range c.Points {
		for _, r := range p.Variants {
			for _, times := range r.Times[1:] {
				kinds = append(kinds, times.Kind)
			}
		}
	}
	if kinds = slices.Compact(slices.Sorted(slices.Values(kinds))); len(kinds) == 1 {
		return nil
	}
	return kinds
}

// LoadText writes a load briefly and exactly: 1.5M/s.
func LoadText(load float64) string {
	factor, prefix := text.Scale(load)
	return strconv.FormatFloat(load/factor, 'f', -1, 64) + prefix + "/s"
}

// splitLoads takes the points that were offered a load out of r, and analyses them.
func splitLoads(r *results.Result) (flatOut *results.Result, curves []LoadCurve) {
	if !slices.ContainsFunc(r.Series, func(s results.Series) bool { return s.Response != nil }) {
		return r, nil
	}
	loads := map[results.Key]float64{}
	for i := range r.Series {
		if s := &r.Series[i]; s.Response != nil {
			loads[s.Key()] = s.Load()
		}
	}
	// Without their loads, the points group as others do, and each count of workers is a curve.
	rest, unloaded := *r, results.Result{Header: r.Header}
	rest.Series = nil
	points := map[results.Key]map[results.Key]map[string][]results.Series{}
	for _, s := range r.Series {
		key := s.Key()
		if _, loaded := loads[key]; !loaded {
			rest.Series = append(rest.Series, s)
		} else if s.Response != nil {
			bare := s
			bare.Params = maps.Clone(s.Params)
			delete(bare.Params, results.Arrivals)
			curve := bare.Key()
			if unloaded.Series = append(unloaded.Series, bare); points[curve] == nil {
				points[curve] = map[results.Key]map[string][]results.Series{}
			}
			if points[curve][key] == nil {
				points[curve][key] = map[string][]results.Series{}
			}
			points[curve][key][s.Variant] = append(points[curve][key][s.Variant], s)
		}
	}
	groups, _ := groupCurves(&unloaded)
	named := make([]Curve, len(groups))
	for i, g := range groups {
		named[i] = g.curve()
	}
	nameCurves(named)
	for i, g := range groups {
		for _, workers := range slices.Sorted(maps.Keys(g.series)) {
			of, count := named[i], ", "+text.Count(workers, "worker")
			c := LoadCurve{Key: g.key, Name: of.Name + count, Title: of.Title + count, Unit: of.Unit, Variants: of.Variants}
			c.Workers = workers
			for key, series := range points[c.Key] {
				c.Points = append(c.Points, c.point(key, loads[key], series))
			}
			slices.SortFunc(c.Points, func(a, b LoadPoint) int { return cmp.Or(cmp.Compare(a.Load, b.Load), cmp.Compare(a.Params, b.Params)) })
			curves = append(curves, c)
		}
	}
	markTailDifferences(curves)
	return &rest, curves
}

func (c LoadCurve) point(key results.Key, load float64, series map[string][]results.Series) LoadPoint {
	p := LoadPoint{Key: key, Load: load}
	var reference []results.Series
	for i, variant := range c.Variants {
		if series[variant] != nil {
			p.Variants = append(p.Variants, ResponseOf(series[variant], reference))
		}
		if i == 0 {
			reference = series[variant]
		}
	}
	return p
}

func markTailDifferences(curves []LoadCurve) {
	var judged []*Percentile
	for _, c := range curves {
		for _, p := range c.Points {
			for _, r := range p.Variants {
				for i := range r.Times {
					for n := range Percentiles {
						if at := &r.Times[i].At[n]; at.Ratio.Runs >= leastWinRuns {
							judged = append(judged, at)
						}
					}
				}
			}
		}
	}
	for _, at := range judged {
		at.Differs = differs(at.Ratio, at.logRatios, len(judged))
	}
}

// highestUnder returns the highest load at which a variant's p99 is within so many
// nanoseconds, with none below it at which it surely is not. It is nil if there is none.
func (c LoadCurve) highestUnder(variant string, limit float64) (highest *LoadPoint) {
	for i, p := range c.Points {
		r := p.Variant(variant)
		if r == nil {
			continue
		}
		switch tail := r.Tail().Time; {
		case r.Unsustainable || tail.Value > limit && !(tail.Low <= limit):
			return highest
		case tail.Value <= limit:
			highest = &c.Points[i]
		}
	}
	return highest
}
