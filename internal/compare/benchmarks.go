package compare

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/montanaflynn/stats"

	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// MetricChange is a figure that a Go benchmark reported on both sides.
type MetricChange struct {
	Unit string `json:"unit"`
	// Old and New are medians of the runs.
	Old float64 `json:"old"`
	New float64 `json:"new"`
	// Regression is only ever true of allocations and bytes.
	Regression bool `json:"regression"`
}

// leastHeapRise keeps out the bytes of set-up, which a run divides by its iterations.
var leastHeapRise = map[string]float64{results.AllocsUnit: 0.5, results.BytesUnit: 4}

func (s samples) metric(unit string) (values []float64) {
	for _, one := range s {
		if value, reported := one.series.Metrics[unit]; reported {
			values = append(values, value)
		}
	}
	return values
}

// metricChanges calls it a regression if every new run takes more from the heap than
// any old one, by the threshold. Runs that vary must be too many for that to be chance.
func metricChanges(old, new samples, threshold float64) (changes []MetricChange) {
	const enoughRuns = 6
	for _, unit := range slices.Sorted(maps.Keys(new[0].series.Metrics)) {
		was, is := old.metric(unit), new.metric(unit)
		if len(was) == 0 {
			continue
		}
		change := MetricChange{Unit: unit}
		change.Old, _ = stats.Median(was)
		change.New, _ = stats.Median(is)
		least, judged := leastHeapRise[unit]
		steady := slices.Min(was) == slices.Max(was) && slices.Min(is) == slices.Max(is)
		change.Regression = judged && (steady || min(len(was), len(is)) >= enoughRuns) && slices.Min(is)-slices.Max(was) >= max(least, threshold*slices.Max(was))
		changes = append(changes, change)
	}
	return changes
}

// AllocatesMore reports a regression in allocations or bytes, which Status does not cover.
func (c Change) AllocatesMore() bool {
	return slices.ContainsFunc(c.Metrics, func(m MetricChange) bool { return m.Regression })
}

func (c Change) worst() Status {
	if c.AllocatesMore() {
		return Slower
	}
	return c.Status
}

func (c *Comparison) heapRises() []string {
	return c.describeMetrics(func(m MetricChange) bool { return m.Regression })
}

// otherMetrics describes the benchmarks' own metrics, and changes of heap use that are no regression.
func (c *Comparison) otherMetrics() []string {
	return c.describeMetrics(func(m MetricChange) bool {
		least, heap := leastHeapRise[m.Unit]
		return !m.Regression && (!heap || math.Abs(m.New-m.Old) >= max(least, c.Threshold*m.Old))
	})
}

func (c *Comparison) describeMetrics(wanted func(MetricChange) bool) (lines []string) {
	for _, change := range c.Changes {
		for _, m := range change.Metrics {
			format := amount
			if _, heap := leastHeapRise[m.Unit]; !heap {
				format = text.SI
			}
			if wanted(m) {
				lines = append(lines, fmt.Sprintf("%s with %s: %s %s, was %s",
					results.BenchmarkName(change.Scenario, change.Variant), text.Count(change.Workers, "worker"), format(m.New), m.Unit, format(m.Old)))
			}
		}
	}
	return lines
}

// scaling gives each Go benchmark's rate with the most workers over that with the fewest.
func (c *Comparison) scaling() (lines []string) {
	if c.New.Plan.Benchmarks == nil {
		return nil
	}
	type curve struct {
		results.Key
		variant string
	}
	fewest, most := map[curve]Change{}, map[curve]Change{}
	for _, change := range slices.SortedFunc(slices.Values(c.Changes), func(a, b Change) int { return cmp.Compare(a.Workers, b.Workers) }) {
		at := curve{curveKey(change.Point), change.Variant}
		if _, begun := fewest[at]; begun {
			most[at] = change
		} else {
			fewest[at] = change
		}
	}
	for at, to := range most {
		from := fewest[at]
		is := to.NewRate / from.NewRate
		line := fmt.Sprintf("%s: %.2fx at %d workers", results.BenchmarkName(to.Scenario, to.Variant), is, to.Workers)
		if from.Workers > 1 {
			line += fmt.Sprint(" over ", from.Workers)
		}
		lines = append(lines, fmt.Sprintf("%s, was %.2fx", line, is*(1+from.Value)/(1+to.Value)))
	}
	slices.Sort(lines)
	return lines
}
