package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/results"
)

// Summary is a result reduced to what tables and plots show.
type Summary struct {
	Header results.Header
	// Label names the result: its own label, or else its machine class.
	Label string
	// Curves is in the order of the plan, or else of the file.
	Curves []Curve
	// Loads holds the points that were offered a load, which Curves does not.
	Loads []LoadCurve
	// Warnings holds the result's own and those raised by analysing it, once each.
	Warnings []string
	Complete bool
	// Failed reports that a workload failed its check, hung or crashed. A warning says how.
	Failed bool

	// profiled reports that the result has profiles, and damaged counts their unreadable histograms.
	profiled bool
	damaged  int
}

// RateNote is a sentence on where the rates come from, if they are not counts of operations.
func (s *Summary) RateNote() string {
	if p := s.Header.Plan.Programs; p != nil && p.Duration != "" {
		return "A command's rate is 1 over the time that it printed, so a higher rate is a shorter time."
	}
	return ""
}

// Curve is the points that differ only in their number of workers.
type Curve struct {
	// Key has no Workers.
	results.Key
	// Name is the scenario with just the settings that tell this curve from the
	// scenario's others, such as "lwlock reads=90".
	Name string
	// Title is Name with any further settings that are not the default.
	Title string
	// Unit is the plural name of one operation.
	Unit string
	// Variants starts with the reference, and omits the reference workload.
	Variants []string
	// Points ascends by workers.
	Points []Point

	// telling holds the settings in Name.
	telling []string
	// planned holds the counts of workers that the plan had, measured or not.
	planned []int
}

// Point is what was measured with one number of workers.
type Point struct {
	Workers int
	// Variants follows the curve's order, less any not measured here.
	Variants []Measurement
	// Yardstick is the scenario's fixed reference workload, or nil if there was none.
	Yardstick *Measurement
}

// Variant returns the measurement of the named variant, or nil.
func (p Point) Variant(name string) *Measurement {
	for i := range p.Variants {
		if p.Variants[i].Variant == name {
			return &p.Variants[i]
		}
	}
	return nil
}

// Measurement is one variant at one point.
type Measurement struct {
	Variant string
	// Throughput is in operations per second.
	Throughput Estimate
	// Ratio is to the curve's reference. It is unknown for the reference itself,
	// for the reference workload, and where either mostly did nothing.
	Ratio Estimate
	// Differs reports that the ratio is at least 1% from 1, and further than
	// chance explains given every comparison in the result.
	Differs bool
	// Rates holds each run's operations per second.
	Rates []float64
	// Changing reports that the rate still depended on how long the work had run.
	// Trend is then the later rate over the earlier. It is unknown otherwise.
	Changing bool
	Trend    Estimate
	// SetAside counts the rounds that were left out for outside interference.
	SetAside int
	// Roles is in order of name, and empty unless the scenario has roles.
	Roles []Role
	// Idle is how many workers finished nothing, in the median run.
	Idle int
	// Doubts holds each phrase that qualifies some run's figures, as it is stored.
	// [DoubtText] words it for people.
	Doubts []string
	// Metrics maps the name of a [Metric] to its value, where that is available.
	Metrics map[string]float64
	// Reported holds a Go benchmark's own metrics, by unit.
	Reported map[string]float64
	// Latency says what the latency metrics are of. It is empty without any.
	Latency Latency
	// HottestSite and HottestLock had the most failed compare-and-swaps. They
	// are empty if none failed, or nothing was counted.
	HottestSite, HottestLock string

	series    []results.Series
	logRatios []float64
}

// Hottest is where most compare-and-swaps failed, as "lock/site", or empty.
func (m *Measurement) Hottest() string { return strings.Trim(m.HottestLock+"/"+m.HottestSite, "/") }

// Over estimates m's rate over that of a measurement at another point. The two cannot be
// paired, so their errors add. It is unknown if either did nothing or was still changing.
func (m *Measurement) Over(other *Measurement) Estimate {
	a, b := m.Throughput, other.Throughput
	if !(a.Value > 0 && b.Value > 0) || m.Changing || other.Changing {
		return ratioEstimate(nil, intervalMiss)
	}
	ratio, reach := a.Value/b.Value, math.Exp(math.Hypot(math.Log(a.High/a.Value), math.Log(b.High/b.Value)))
	return Estimate{ratio, ratio / reach, ratio * reach, min(a.Runs, b.Runs)}
}

// stalled reports that the variant ran and finished nothing.
func (m *Measurement) stalled() bool { return m.Throughput.Known() && m.Throughput.Value == 0 }

// failureWarning starts the warning that a sweep stores when a workload fails.
const failureWarning = "the sweep was stopped by "

// Summarize analyses r.
func Summarize(r *results.Result) *Summary {
	s := &Summary{Header: r.Header, Label: cmp.Or(r.Header.Label, r.Header.Machine.Class, "unlabelled"), Complete: r.Complete, profiled: len(r.Profiles) > 0}
	if !r.Complete {
		s.Warnings = append(s.Warnings, "the sweep did not finish, so points or runs may be missing")
	}
	if r.Header.Tool.Harness == 1 {
		s.Warnings = append(s.Warnings, "an early version (harness 1) measured this in a way that misses stalls and slow changes; measure it again with sweep --plan")
	}
	seen := map[string]bool{}
	for _, w := range r.Warnings {
		s.Failed = s.Failed || strings.HasPrefix(w.Text, failureWarning)
		if !seen[w.Text] {
			seen[w.Text] = true
			s.Warnings = append(s.Warnings, w.Text)
		}
	}
	r, s.Loads = splitLoads(r)
	curves, strays := groupCurves(r)
	if strays > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("profiles that match no series are left out (%d in all)", strays))
	}
	for _, g := range curves {
		curve, n := g.summarize()
		s.Curves = append(s.Curves, curve)
		s.damaged += n
	}
	if s.damaged > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("latency is unavailable where a histogram is damaged (%d in all)", s.damaged))
	}
	nameCurves(s.Curves)
	markDifferences(s)
	return s
}

// curveRecords is the part of a result that belongs to one curve.
type curveRecords struct {
	key        results.Key
	experiment results.Experiment
	rank       []int
	variants   []string
	series     map[int]map[string][]results.Series
	profiles   map[variantAt][]results.Profile
}

type variantAt struct {
	workers int
	variant string
}

// groupCurves also counts the profiles that belong to no series.
func groupCurves(r *results.Result) (curves []*curveRecords, strays int) {
	byKey := map[results.Key]*curveRecords{}
	keyOf := func(p results.Point) results.Key {
		p.Workers = 0
		return p.Key()
	}
	for _, s := range r.Series {
		key := keyOf(s.Point)
		g := byKey[key]
		if g == nil {
			g = &curveRecords{key: key, series: map[int]map[string][]results.Series{}, profiles: map[variantAt][]results.Profile{}}
			g.experiment, g.rank = placeInPlan(r.Header.Plan, s.Point)
			byKey[key] = g
			curves = append(curves, g)
		}
		if g.series[s.Workers] == nil {
			g.series[s.Workers] = map[string][]results.Series{}
		}
		point := g.series[s.Workers]
		if point[s.Variant] == nil && s.Variant != results.Yardstick && !slices.Contains(g.variants, s.Variant) {
			g.variants = append(g.variants, s.Variant)
		}
		point[s.Variant] = append(point[s.Variant], s)
	}
	for _, p := range r.Profiles {
		if g := byKey[keyOf(p.Point)]; g != nil && g.series[p.Workers][p.Variant] != nil {
			at := variantAt{p.Workers, p.Variant}
			g.profiles[at] = append(g.profiles[at], p)
		} else {
			strays++
		}
	}
	slices.SortStableFunc(curves, func(a, b *curveRecords) int { return slices.Compare(a.rank, b.rank) })
	return curves, strays
}

// placeInPlan finds the experiment that holds p, and p's position on each of its
// axes. Runs are shuffled, so the order of the file says little.
func placeInPlan(plan results.Plan, p results.Point) (results.Experiment, []int) {
	var best results.Experiment
	bestRank, fewestMisses := []int{math.MaxInt}, math.MaxInt
	for i, e := range plan.Experiments {
		if e.Scenario != p.Scenario {
			continue
		}
		rank, misses := []int{i}, 0
		for _, name := range slices.Sorted(maps.Keys(e.Params)) {
			rank = append(rank, slices.Index(e.Params[name], p.Params[name]))
		}
		mem := slices.IndexFunc(e.Mems, func(mem string) bool { return cmp.Or(mem, "local") == cmp.Or(p.Mem, "local") })
		if len(e.Mems) == 0 && p.Mem == "" {
			mem = 0
		}
		rank = append(rank, mem, slices.Index(e.Places, p.Place), slices.Index([]string{e.Sched}, p.Sched))
		for _, position := range rank {
			if position < 0 {
				misses++
			}
		}
		if misses < fewestMisses {
			best, bestRank, fewestMisses = e, rank, misses
		}
	}
	return best, bestRank
}

// curve has no points yet.
func (g *curveRecords) curve() Curve {
	position := func(variant string) uint { return uint(slices.Index(g.experiment.Variants, variant)) } // unplanned ones last
	slices.SortStableFunc(g.variants, func(a, b string) int { return cmp.Compare(position(a), position(b)) })
	return Curve{Key: g.key, Unit: cmp.Or(g.experiment.Unit, "operations"), Variants: g.variants, planned: g.experiment.Counts}
}

// summarize also counts the damaged histograms.
func (g *curveRecords) summarize() (c Curve, damaged int) {
	c = g.curve()
	for _, workers := range slices.Sorted(maps.Keys(g.series)) {
		measure := func(variant string) *Measurement {
			series := g.series[workers][variant]
			if series == nil {
				return nil
			}
			m := measureSeries(series)
			damaged += m.addProfiles(g.profiles[variantAt{workers, variant}])
			m.addCommandCosts()
			m.addReported()
			return m
		}
		p := Point{Workers: workers, Yardstick: measure(results.Yardstick)}
		for _, variant := range c.Variants {
			m := measure(variant)
			if m == nil {
				continue
			}
			if reference := p.Variant(c.Variants[0]); reference != nil {
				m.logRatios = pairedLogRatios(m.series, reference.series)
				m.Ratio = ratioEstimate(m.logRatios, intervalMiss)
			}
			p.Variants = append(p.Variants, *m)
		}
		c.Points = append(c.Points, p)
	}
	return c, damaged
}

func measureSeries(series []results.Series) *Measurement {
	m := &Measurement{Variant: series[0].Variant, Rates: runRates(series), Ratio: ratioEstimate(nil, intervalMiss), series: series}
	m.Throughput = Throughput(series)
	idle := make([]float64, len(series))
	for i, s := range series {
		idle[i] = float64(s.Idle)
		m.Doubts, m.SetAside = append(m.Doubts, s.Doubts...), m.SetAside+s.SetAside
	}
	// One run's word for it is not enough.
	m.Doubts = slices.DeleteFunc(m.Doubts, func(doubt string) bool { return doubt == changingDoubt })
	if m.Trend, m.Changing = trendOf(series); m.Changing {
		m.Doubts = append(m.Doubts, changingDoubt)
	}
	m.Roles = rolesOf(series)
	m.Idle = int(math.Ceil(medianOf(idle)))
	if slices.Contains(m.Rates, 0) {
		m.Doubts = append(m.Doubts, "a run made no progress")
	}
	slices.Sort(m.Doubts)
	m.Doubts = slices.Compact(m.Doubts)
	return m
}
