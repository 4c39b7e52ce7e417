package compare

import (
	"maps"
	"math"
	"slices"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// Under a load every variant that keeps up has the same rate, so the tail is judged
// instead. A run's speed is then 1 over a percentile of its response time, and the
// rules for rates apply to that.

// figure is one of the [analysis.Percentiles] of one kind of operation, or of all.
type figure struct {
	kind       string
	percentile int
}

// chiefFigure must be shown not to have grown. The others are too noisy to ask that
// of, but a proven loss in any of them is a regression.
var chiefFigure = figure{"", analysis.P99}

func otherFigures(r *results.Result) (figures []figure) {
	var kinds []string
	for _, s := range r.Series {
		if s.Response == nil {
			continue
		}
		figures = []figure{{"", analysis.P99 + 1}}
		for kind := range s.Response.Times {
			if len(s.Response.Times) > 1 && kind != "" && !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
	}
	for _, kind := range slices.Sorted(slices.Values(kinds)) {
		figures = append(figures, figure{kind, analysis.P99})
	}
	return figures
}

func (f figure) String() string {
	if name := analysis.Percentiles[f.percentile].Name; f.kind != "" {
		return f.kind + " " + name
	}
	return analysis.Percentiles[f.percentile].Name
}

// Tail is the response time by which a cell under a load was judged.
type Tail struct {
	// Figure names it, such as "p99" or "write p99". Where neither side sustained the
	// load it may be "rate served".
	Figure string
	// Old and New are nanoseconds. They are NaN for a load that was not sustained, or too few operations.
	Old, New                           float64
	OldUnsustainable, NewUnsustainable bool

	// disturbed reports that interference left the cell unsure.
	disturbed bool
}

// tailOf is nil unless the runs had a load.
func (f figure) tailOf(old, new samples) *Tail {
	if new[0].series.Response == nil {
		return nil
	}
	was, is := old.response(), new.response()
	return &Tail{f.String(), was.Of(f.kind).At[f.percentile].Time.Value, is.Of(f.kind).At[f.percentile].Time.Value, was.Unsustainable, is.Unsustainable, false}
}

func (s samples) response() *analysis.Response {
	var series []results.Series
	for _, one := range s {
		if one.series.Response != nil {
			series = append(series, *one.series)
		}
	}
	return analysis.ResponseOf(series, nil)
}

// speed is the logarithm of 1 over the figure in one run. It is not known if the run had no such operation.
func (f figure) speed(r *results.Response) (log float64, known bool) {
	ns := r.Of(f.kind).Quantile(analysis.Percentiles[f.percentile].Share)
	return -math.Log(ns), ns > 0
}

// lacking reports that there is no tail to judge: neither side kept up, or one that did had too few operations.
func (t *Tail) lacking() bool {
	return t != nil && (t.overloaded() || math.IsNaN(t.Old) && !t.OldUnsustainable || math.IsNaN(t.New) && !t.NewUnsustainable)
}

// changeIn is [judge.change] for runs that were gathered by a figure. It overrules what
// the runs say where they have no percentile to stand on.
func (j *judge) changeIn(f figure, p *commonPoint, variant string) Change {
	c := j.change(p, variant)
	c.Tail = f.tailOf(p.old.rates[variant], p.new.rates[variant])
	if c.Tail.lacking() || c.Tail != nil && c.Tail.NewUnsustainable && c.Status != Slower {
		c.Status, c.Confirmed, c.Low, c.High, c.Visible, c.More, c.Need = Unsure, false, -1, math.Inf(1), 1, 2, Open
		if c.Tail.OldUnsustainable {
			c.Value, c.More, c.Need = 0, math.Inf(1), NoNeed
		}
	}
	// Interference lengthens a tail far more than it slows the reference workload. Between
	// different days, it can so feign a loss in the new runs, or hide one in the old.
	suspect := p.old.rates[variant]
	if c.Status == Slower {
		suspect = p.new.rates[variant]
	}
	if c.Tail != nil && !j.Paired && c.Status != Unsure && suspect.mostlyDisturbed() {
		c.Status, c.Confirmed, c.Visible, c.More, c.Need, c.Tail.disturbed = Unsure, false, 1, math.Inf(1), NoNeed, true
	}
	return c
}

// mostlyDisturbed reports that something outside kept the workers from their CPUs in most runs.
func (s samples) mostlyDisturbed() bool {
	disturbed := 0
	for _, one := range s {
		if slices.ContainsFunc(one.series.Doubts, func(doubt string) bool { return doubt == "preempted" || doubt == "stolen time" || doubt == "throttled" }) {
			disturbed++
		}
	}
	return 2*disturbed > len(s)
}

// servedFigure stands for the rate at which operations were served.
var servedFigure = figure{percentile: -1}

// judgeOverloads judges the rate served at the loads that neither side sustains, since a
// range of loads usually ends in some. It does so only for a variant that has a tail at
// another load, so that a pass always covers one.
func (j *judge) judgeOverloads(old, new *results.Result) {
	type curve struct {
		results.Key
		variant string
	}
	curveOf := func(c Change) curve {
		c.Params = maps.Clone(c.Params)
		delete(c.Params, results.Arrivals)
		return curve{c.Key(), c.Variant}
	}
	hasTail := map[curve]bool{}
	for _, c := range j.Changes {
		if c.Tail != nil && !c.Tail.lacking() {
			hasTail[curveOf(c)] = true
		}
	}
	var served *judge
	for i, c := range j.Changes {
		if !c.Tail.overloaded() || !hasTail[curveOf(c)] {
			continue
		}
		if served == nil {
			served = newJudge(j.Comparison, j.options, gatherBy(old, servedFigure), gatherBy(new, servedFigure))
		}
		at := slices.IndexFunc(served.points, func(p *commonPoint) bool { return p.new.key == c.Key() })
		c.Tail.Figure = servedName
		j.Changes[i] = served.change(served.points[at], c.Variant)
		j.Changes[i].Tail = c.Tail
	}
}

const servedName = "rate served"

func (t *Tail) overloaded() bool { return t != nil && t.OldUnsustainable && t.NewUnsustainable }

// whyNoTails gives the cause and the remedy if some cells have no tail to judge.
func (c *Comparison) whyNoTails() (why string) {
	for _, change := range c.Changes {
		switch t := change.Tail; {
		case t != nil && t.Figure == servedName:
		case t != nil && t.disturbed:
			return "Something else took the workers' CPUs, which changes a tail: measure both on a quiet machine, or " + howToInterleave(c.New.Plan) + "."
		case t.overloaded():
			return "Neither side sustains the load of " + change.Cell.String() + ", so it has no tail: give lower --arrivals."
		case t.lacking():
			why = "Too few operations arrived for a p99 of " + change.Cell.String() + ": give both sides more --time."
		}
	}
	return why
}

func (t *Tail) cells() (old, new string) {
	word := func(ns float64, unsustainable bool) string {
		if unsustainable {
			return "unsustainable"
		}
		return text.Nanoseconds(ns)
	}
	return word(t.Old, t.OldUnsustainable), word(t.New, t.NewUnsustainable)
}

// judgeOtherFigures puts a loss in another figure in the place of a cell's change. The
// chance of a false regression is shared among them.
func (j *judge) judgeOtherFigures(old, new *results.Result) {
	figures := otherFigures(new)
	for _, f := range figures {
		other := newJudge(j.Comparison, j.options, gatherBy(old, f), gatherBy(new, f))
		other.accusing.chance = j.accusing.chance / float64(len(figures))
		for _, p := range other.points {
			for _, variant := range p.variants {
				change := other.changeIn(f, p, variant)
				if change.Tail == nil || change.Status != Slower {
					continue
				}
				i := slices.IndexFunc(j.Changes, func(c Change) bool { return c.Variant == variant && c.Key() == p.new.key })
				if i >= 0 && j.Changes[i].Status != Slower {
					j.Changes[i] = change
				}
			}
		}
	}
}

func (c *Comparison) hasTails() bool {
	return slices.ContainsFunc(c.Changes, func(change Change) bool { return change.Tail != nil })
}

// columns is those of a table of changes.
func (c *Comparison) columns() []text.Column {
	columns := slices.Clone(changeColumns)
	if c.hasTails() {
		columns[3].Heading, columns[4].Heading, columns[5].Heading = "judged", "old", "new"
	}
	return columns
}

const tailNote = "Under a load, a change is that of 1 over the response time, so -50% is a tail twice as long. " +
	"A pass rules out a loss in the p99. A proven loss in the p99.9, or in the p99 of one kind of operation, is a regression too. " +
	"Where neither side sustains a load, the rate served is judged."
