package gate

import (
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/results"
)

// SelftestExperiments is a sweep of workloads with known answers. It covers one worker,
// every CPU, twice as many, and on several sockets a few workers on each.
func SelftestExperiments(cpus, sockets int) (all []results.Experiment) {
	for _, s := range harness.Scenarios() {
		e := results.Experiment{Scenario: s.Name, Places: []string{"cores"}, Counts: slices.Compact([]int{1, cpus, 2 * cpus})}
		switch s.Name {
		case harness.PairScenario:
			e.Counts = e.Counts[1:]
		case harness.SwapScenario, harness.AddScenario:
			e.Counts = []int{cpus}
		case harness.FreezeScenario:
			for _, workers := range e.Counts {
				all = append(all, freezeExperiment("cores", workers))
			}
			continue
		}
		all = append(all, e)
		if sockets > 1 {
			all = append(all, results.Experiment{Scenario: s.Name, Places: []string{"spread"}, Counts: []int{min(cpus, 2*sockets)}})
		}
	}
	return all
}

// freezeExperiment gives each worker many arrivals in every freeze, and little to do.
func freezeExperiment(place string, workers int) results.Experiment {
	const each = 10_000
	return results.Experiment{Scenario: harness.FreezeScenario, Places: []string{place}, Counts: []int{workers}, Arrivals: []string{fmt.Sprint(each * workers)}, Variants: []string{"frozen"}}
}

// Selftest sweeps the known answers within a time, and judges what the harness made
// of them. It keeps a third of the time for the points that stay inconclusive.
func Selftest(cpus, sockets int, within time.Duration, sweep func([]results.Experiment, time.Duration) (*results.Result, error)) (*SelftestReport, error) {
	result, err := sweep(SelftestExperiments(cpus, sockets), within-within/3)
	if err != nil {
		return nil, err
	}
	first := judgeSelftest(analysis.Summarize(result), cpus)
	var open []results.Experiment
	for _, c := range first.Checks {
		if c.Status == SelfInconclusive {
			open = append(open, c.again)
		}
	}
	if len(open) == 0 {
		return first, nil
	}
	more, err := sweep(merged(open), within/3)
	if err != nil {
		return nil, err
	}
	beyond := len(result.Series) // No run of the first sweep has so high a number.
	for _, s := range more.Series {
		s.Run += beyond
		result.Series = append(result.Series, s)
	}
	return judgeSelftest(analysis.Summarize(result), cpus), nil
}

// merged joins the variants of experiments that are otherwise the same.
func merged(experiments []results.Experiment) (all []results.Experiment) {
	for _, e := range experiments {
		i := slices.IndexFunc(all, func(other results.Experiment) bool {
			return other.Scenario == e.Scenario && slices.Equal(other.Places, e.Places) && slices.Equal(other.Counts, e.Counts)
		})
		if i < 0 {
			all = append(all, e)
		} else if last := e.Variants[len(e.Variants)-1]; !slices.Contains(all[i].Variants, last) {
			all[i].Variants = append(all[i].Variants, last)
		}
	}
	return all
}

// SelfStatus is the outcome of one check.
type SelfStatus string

// The statuses. An inconclusive figure is too noisy to be called right or wrong.
const (
	SelfOK           SelfStatus = "ok"
	SelfInconclusive SelfStatus = "unsettled"
	SelfFailed       SelfStatus = "failed"
)

// SelfCheck is one measured figure beside its known answer.
type SelfCheck struct {
	Name    string `json:"name"`
	Place   string `json:"place"`
	Workers int    `json:"workers"`
	// The figure passes from Least to Most.
	Expected float64           `json:"expected"`
	Least    float64           `json:"least"`
	Most     float64           `json:"most"`
	Measured analysis.Estimate `json:"measured"`
	Status   SelfStatus        `json:"status"`
	// Meaning says what a check that did not pass implies for a sweep.
	Meaning string `json:"meaning,omitempty"`

	// again measures it once more.
	again results.Experiment
}

// SelftestReport is the outcome of a self-test.
type SelftestReport struct {
	// Passed requires that every check is ok.
	Passed bool        `json:"passed"`
	Checks []SelfCheck `json:"checks"`
	// Summary is what was measured.
	Summary *analysis.Summary `json:"-"`
}

// Count returns how many checks have a status.
func (r *SelftestReport) Count(status SelfStatus) int {
	return len(slices.DeleteFunc(slices.Clone(r.Checks), func(c SelfCheck) bool { return c.Status != status }))
}

const tolerance, tailTolerance = 0.05, 0.1

const tailMeaning = "a known freeze does not show in response times as it should, so --arrivals misstates tails; the machine's own stalls can do that, see atomstress doctor"

var meanings = map[string]string{
	"identical":  "equal variants do not measure alike, so a sweep may name a winner that is none",
	"slower":     "ratios are out of scale, so a sweep misstates every gain and loss",
	"stalling":   "regular stalls are miscounted, so a sweep misjudges work that pauses to catch up",
	"erratic":    "rare stalls are miscounted, so a sweep misjudges convoys and long waits",
	"decaying":   "a sweep may report a rate that the work does not sustain",
	"warming":    "a sweep may count start-up against work that runs well once warm",
	"contended":  "equal variants do not measure alike under contention, so a sweep may name a winner that is none",
	"plain cas":  "a contended compare-and-swap loop does not read as it does in a plain long loop, so the strategies' ratios are wrong",
	"plain add":  "a contended fetch-add does not read as it does in a plain long loop, so the strategies' ratios are wrong",
	"ceiling":    "a lock was counted as taken more often than it can be, or far less, so rates of contended work are wrong",
	"tail p99":   tailMeaning,
	"tail p99.9": tailMeaning,
	"scaling":    "private work does not scale with the CPUs, so a bend in a curve may be the machine's and not the lock's; see atomstress doctor",
}

// judgeSelftest holds a sweep of [SelftestExperiments] on so many CPUs to the known answers.
func judgeSelftest(s *analysis.Summary, cpus int) *SelftestReport {
	r := &SelftestReport{Summary: s}
	var alone *analysis.Measurement
	for _, curve := range s.Curves {
		for _, p := range curve.Points {
			first := &p.Variants[0]
			add := func(name, variant string, expected, least, most float64, measured analysis.Estimate, settled bool) {
				again := results.Experiment{Scenario: curve.Scenario, Places: []string{curve.Place}, Counts: []int{p.Workers}, Variants: slices.Compact([]string{first.Variant, variant})}
				r.add(SelfCheck{name, curve.Place, p.Workers, expected, least, most, measured, SelfOK, "", again}, settled)
			}
			ratio := func(name, variant string, expected float64) {
				if m := p.Variant(variant); m != nil {
					add(name, variant, expected, expected*(1-tolerance), expected*(1+tolerance), m.Ratio, p.Changing(variant) == nil)
				}
			}
			switch curve.Scenario {
			case harness.PairScenario:
				ratio("contended", "second", 1)
			case harness.SwapScenario:
				ratio("plain cas", harness.TimedVariant, 1)
			case harness.AddScenario:
				ratio("plain add", harness.TimedVariant, 1)
			case harness.CeilingScenario:
				// Handing the lock over takes time, but nothing can add any.
				add("ceiling", first.Variant, 1, 0.8, 1.01, scaled(first.Throughput, float64(harness.Hold)/float64(time.Second)), true)
			case harness.ShapesScenario:
				for _, shape := range harness.Shapes[1:] {
					ratio(shape.Name, shape.Name, shape.Ratio)
				}
				if p.Workers == 1 {
					alone = first
				} else if alone != nil {
					// A full chip runs at a lower clock rate than one core does.
					busy := float64(min(p.Workers, cpus))
					add("scaling", first.Variant, busy, 0.65*busy, (1+tolerance)*busy, quotient(first.Throughput, alone.Throughput), !first.Changing && !alone.Changing)
				}
			}
		}
	}
	for _, curve := range s.Loads {
		for i, percentile := range analysis.Percentiles {
			if known := harness.FrozenFor(percentile.Share); known > 0 {
				measured := scaled(curve.Points[0].Variants[0].Times[0].At[i].Time, 1/float64(known))
				r.add(SelfCheck{"tail " + percentile.Name, curve.Place, curve.Workers, 1, 1 - tailTolerance, 1 + tailTolerance, measured, SelfOK, "", freezeExperiment(curve.Place, curve.Workers)}, true)
			}
		}
	}
	r.Passed = len(r.Checks) > 0 && r.Count(SelfOK) == len(r.Checks)
	return r
}

func (r *SelftestReport) add(c SelfCheck, settled bool) {
	if c.Status = c.judge(settled); c.Status != SelfOK {
		c.Meaning = meanings[c.Name]
	}
	r.Checks = append(r.Checks, c)
}

// judge fails a figure only if it is out of range and sure of itself. With dozens
// of checks, a 95% interval would miss in most self-tests, so it takes a wider one.
func (c SelfCheck) judge(settled bool) SelfStatus {
	const falseFailure = 0.001
	m := c.Measured
	switch {
	case !m.HasInterval() || !settled:
		return SelfInconclusive
	case c.Least <= m.Value && m.Value <= c.Most:
		// With an interval far wider than the range, to fall inside it is mere chance.
		if m.High/m.Low > math.Pow(c.Most/c.Least, 2) {
			return SelfInconclusive
		}
		return SelfOK
	}
	t := distuv.StudentsT{Sigma: 1, Nu: float64(m.Runs - 1)}
	if reach := math.Log(m.High/m.Value) * t.Quantile(falseFailure/2) / t.Quantile(0.025); math.Abs(math.Log(m.Value/c.Expected)) < reach {
		return SelfInconclusive
	}
	return SelfFailed
}

func scaled(e analysis.Estimate, by float64) analysis.Estimate {
	e.Value, e.Low, e.High = e.Value*by, e.Low*by, e.High*by
	return e
}

// quotient is the ratio of two rates that were not measured together.
func quotient(a, b analysis.Estimate) analysis.Estimate {
	value, reach := a.Value/b.Value, math.Exp(math.Hypot(math.Log(a.High/a.Value), math.Log(b.High/b.Value)))
	return analysis.Estimate{Value: value, Low: value / reach, High: value * reach, Runs: min(a.Runs, b.Runs)}
}

// Where says at which point the check was made.
func (c SelfCheck) Where() string {
	if c.Place == "spread" {
		return fmt.Sprint(c.Workers, " across sockets")
	}
	return fmt.Sprint(c.Workers)
}
