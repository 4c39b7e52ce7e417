package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// addReported averages the figures that a Go benchmark printed beside its time.
func (m *Measurement) addReported() {
	q := quotients{}
	for _, s := range m.series {
		for unit, value := range s.Metrics {
			q.add(unit, value, 1)
		}
	}
	for unit, sums := range q {
		if name, ours := map[string]string{results.AllocsUnit: "allocs", results.BytesUnit: "alloc-bytes"}[unit]; ours {
			m.Metrics[name] = sums[0] / sums[1]
			continue
		}
		if m.Reported == nil {
			m.Reported = map[string]float64{}
		}
		m.Reported[unit] = sums[0] / sums[1]
	}
}

// Scaling is one Go benchmark's curve.
type Scaling struct {
	// Name is go test's, with the settings that tell it from others of that name.
	Name  string
	Curve results.Key
	// From and To have the fewest and the most workers, and Best the highest rate.
	// They are one if the benchmark was measured once.
	From, To, Best ScalingPoint
}

// ScalingPoint is a measurement and its workers.
type ScalingPoint struct {
	*Measurement
	Workers int
}

// Scalings lists the Go benchmarks of a result, in the order of its plan.
func Scalings(s *Summary) (all []Scaling) {
	for _, c := range s.Curves {
		for _, variant := range c.Variants {
			measured := those(c.readings(variant), func(r reading) bool { return !r.missing })
			at := func(r reading) ScalingPoint { return ScalingPoint{r.Measurement, r.workers} }
			name := results.BenchmarkName(c.Scenario, variant) + c.Name[min(len(c.Scenario), len(c.Name)):]
			all = append(all, Scaling{name, c.Key, at(measured[0]), at(measured[len(measured)-1]), at(slices.MaxFunc(measured, byRate))})
		}
	}
	return all
}

// scalingFindings says how each benchmark scales, the furthest from linear first. It
// never ranks one against another, since their operations differ.
func scalingFindings(s *Summary) (found []Finding) {
	for _, b := range Scalings(s) {
		f := Finding{Curve: b.Curve, Workers: []int{b.From.Workers, b.To.Workers}, weight: math.Inf(-1)}
		gain := b.To.Over(b.From.Measurement)
		if b.From == b.To || !gain.Known() {
			f.Text = fmt.Sprintf("%s: %s an operation with %s.", b.Name, text.Nanoseconds(1e9/b.To.Throughput.Value), text.Count(b.To.Workers, "worker"))
			found = append(found, f)
			continue
		}
		f.Text, f.weight = fmt.Sprintf("%s: %.2fx at %d workers", b.Name, gain.Value, b.To.Workers), -gain.Value
		if b.From.Workers > 1 {
			f.Text += fmt.Sprint(" over ", b.From.Workers)
		}
		if gain.HasInterval() {
			f.Text += fmt.Sprintf(" (%.2fx to %.2fx)", gain.Low, gain.High)
		}
		if lead := b.Best.Over(b.To.Measurement); lead.HasInterval() && lead.Low > 1 {
			f.Text += ", and fastest with " + text.Count(b.Best.Workers, "worker")
		}
		f.Text += "."
		found = append(found, f)
	}
	slices.SortStableFunc(found, func(a, b Finding) int { return cmp.Compare(b.weight, a.weight) })
	return found
}
