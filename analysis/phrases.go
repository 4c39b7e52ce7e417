package analysis

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/internal/text"
)

// percent gives how far a ratio lies from 1, which is how every sentence writes one.
func percent(ratio float64) string { return percentTo(ratio, false) }

// percentTo gives tenths if asked, and where whole numbers would mislead.
func percentTo(ratio float64, tenths bool) string {
	p := 100 * math.Abs(ratio-1)
	if 0 < ratio && ratio < 0.01 {
		p, tenths = min(p, 99.9), true // 100% would say that nothing was done.
	}
	if tenths || p < 9.95 {
		return fmt.Sprintf("%.1f%%", p)
	}
	return fmt.Sprintf("%.0f%%", p)
}

// margin gives a ratio whose interval excludes 1: "27% (25% to 29%)".
func margin(e Estimate) string {
	near, far, narrow := e.Low, e.High, e.High-e.Low < 0.02
	if e.Value < 1 {
		near, far = far, near
	}
	return fmt.Sprintf("%s (%s to %s)", percentTo(e.Value, narrow), percentTo(near, narrow), percentTo(far, narrow))
}

func fasterOrSlower(ratio float64) string {
	if ratio < 1 {
		return percent(ratio) + " slower"
	}
	return percent(ratio) + " faster"
}

// change gives any ratio: "0.3% faster (1.2% slower to 1.8% faster)".
func change(e Estimate) string {
	if !e.HasInterval() {
		return fasterOrSlower(e.Value) + " (no interval)"
	}
	return fmt.Sprintf("%s (%s to %s)", fasterOrSlower(e.Value), fasterOrSlower(e.Low), fasterOrSlower(e.High))
}

// workersAt gives a count with the boundary that it lies on, and any further
// remarks: "192 workers (all cores)".
func (c curveView) workersAt(workers int, remarks ...string) string {
	if name := c.boundaries[workers]; name != "" {
		remarks = append([]string{name}, remarks...)
	}
	if len(remarks) == 0 {
		return text.Count(workers, "worker")
	}
	return fmt.Sprintf("%s (%s)", text.Count(workers, "worker"), strings.Join(remarks, ", "))
}

// span says where on c some readings lie: "1 and 4 to 16 workers".
func (c curveView) span(readings []reading) string {
	readings = slices.SortedFunc(slices.Values(readings), func(a, b reading) int { return a.position - b.position })
	readings = slices.CompactFunc(readings, func(a, b reading) bool { return a.position == b.position })
	if len(readings) == 1 {
		return text.Count(readings[0].workers, "worker")
	}
	var spans []string
	for i := 0; i < len(readings); i++ {
		last := i
		for last+1 < len(readings) && readings[last+1].position == readings[last].position+1 {
			last++
		}
		span := strconv.Itoa(readings[i].workers)
		switch end := readings[last]; {
		case last < i+2:
		case end.position == len(c.Points)-1 && c.oversubscribed(end.workers):
			span, i = span+" or more", last
		default:
			span, i = fmt.Sprintf("%s to %d", span, end.workers), last
		}
		spans = append(spans, span)
	}
	if len(spans) > 4 {
		return fmt.Sprintf("%d of the counts from %d to %d workers", len(readings), readings[0].workers, readings[len(readings)-1].workers)
	}
	return text.List(spans) + " workers"
}

// fewOf lists names, and past three only counts the others.
func fewOf(names []string, conjunction, noun string) string {
	if len(names) > 3 {
		names = append(names[:2:2], text.Count(len(names)-2, "other "+noun))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " " + conjunction + " " + names[last]
	}
	return strings.Join(names, "")
}

// rate gives a measurement's throughput with its unit.
func (c Curve) rate(m *Measurement) string {
	return text.SI(m.Throughput.Value) + " " + c.Unit + "/s"
}
