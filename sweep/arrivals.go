package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// planLoads checks what goes with --arrivals, and completes the plan.
func planLoads(p *results.Plan, r Request) error {
	p.MaxP99 = cmp.Or(r.MaxP99, p.MaxP99)
	switch {
	case r.MaxP99 < 0:
		return fmt.Errorf("--max-p99 %v is out of range: give more than 0, such as 1ms", r.MaxP99)
	case !offersLoad(*p) && r.MaxP99 != 0:
		return errors.New("--max-p99 finds the highest of several loads at which the p99 stays under it: give --arrivals too")
	case !offersLoad(*p):
		return nil
	case p.Programs != nil:
		return errors.New("--arrivals starts each operation at a time of its own, which it cannot do inside a command or a Go benchmark: write the work as a scenario")
	}
	p.NoProfile = true // Instrumented slices run flat out, and would say nothing of the load.
	return nil
}

func offersLoad(p results.Plan) bool {
	return slices.ContainsFunc(p.Experiments, func(e results.Experiment) bool { return len(e.Arrivals) > 0 })
}

// loadOf is zero for the reference workload, which shows the machine's speed only flat out.
func (p *point) loadOf(v *variant) float64 {
	if v.Name == results.Yardstick {
		return 0
	}
	return p.load
}

// shareLeads gives all variants the longest lead, so that their windows hold the same arrivals.
func (p *point) shareLeads() {
	var longest time.Duration
	for _, v := range p.compared() {
		longest = max(longest, v.timing.Lead)
	}
	for _, v := range p.compared() {
		v.timing.Lead = longest
	}
}

// tailWidth is [point.width] under a load: that of the ratios of the p99, or of a
// lone variant's own. More runs do nothing for a load that is not sustained.
func (p *point) tailWidth() (widest float64) {
	reference := p.series[p.variants[0].Name]
	for _, v := range p.compared() {
		r := analysis.ResponseOf(p.series[v.Name], reference)
		judged := r.Tail().Time
		if r.Tail().Ratio.Known() {
			judged = r.Tail().Ratio
		}
		switch {
		case r.Unsustainable || v == p.variants[0] && len(p.compared()) > 1:
		case !judged.HasInterval():
			return math.Inf(1)
		default:
			widest = max(widest, judged.High/judged.Value-1)
		}
	}
	return widest
}

// whyNoTail is empty unless a limit was set on a p99 that could not be measured.
func (s *Session) whyNoTail() string {
	lacking := slices.DeleteFunc(slices.Clone(s.points), func(p *point) bool {
		return s.config.Header.Plan.MaxP99 == 0 || p.load == 0 || !slices.ContainsFunc(p.compared(), func(v *variant) bool {
			r := analysis.ResponseOf(p.series[v.Name], nil)
			return !r.Unsustainable && !r.Tail().Time.Known()
		})
	})
	if len(lacking) == 0 {
		return ""
	}
	return fmt.Sprintf("too few operations arrived at %s for a p99 to hold against --max-p99: give more --time", text.Count(len(lacking), "point"))
}
