package analysis

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/internal/text"
)

// leastFall is the smallest loss along a curve, or between two, that is worth a sentence.
const leastFall = 0.10

// clearance is how far r's interval lies above another's, as a factor. It is above
// 1 only if r is surely the faster. Points are measured apart, and cannot be paired.
func (r reading) clearance(other reading) float64 {
	if !r.firm() || !other.firm() || r.Throughput.Low == 0 {
		return 0
	}
	return r.Throughput.Low / other.Throughput.High
}

// surelyFallsTo demands that half of the least fall be sure, since it is tried on many pairs.
func (r reading) surelyFallsTo(other reading) bool {
	return other.Throughput.Value <= (1-leastFall)*r.Throughput.Value && r.clearance(other) > 1/(1-leastFall/2)
}

// fall is a sure loss from one point of a variant's curve to a later one.
type fall struct{ from, to reading }

func (f fall) ratio() float64 { return f.to.Throughput.Value / f.from.Throughput.Value }

func byDepth(a, b fall) int { return cmp.Compare(b.ratio(), a.ratio()) }

// shapeFindings says where each curve drops at a boundary, falls between them, and peaks.
func shapeFindings(placements []curveView) (found []Finding) {
	var crowded []Finding
	for _, c := range placements {
		var cliffs [][]fall
		var within, beyond []fall
		start := 0
		for i, p := range c.Points {
			cliff, last := c.cliffAfter(i), i == len(c.Points)-1
			full := !last && !c.oversubscribed(p.Workers) && c.oversubscribed(c.Points[i+1].Workers)
			if len(cliff) == 0 && !full && !last {
				continue
			}
			if c.oversubscribed(p.Workers) {
				beyond = append(beyond, c.falls(start, i)...)
			} else {
				within = append(within, c.falls(start, i)...)
			}
			if start = i; len(cliff) > 0 {
				cliffs, start = append(cliffs, cliff), i+1
			}
		}
		found = slices.Concat(found, c.cliffFinding(cliffs), c.fallFinding(within), c.peakFinding())
		// With more workers than CPUs, every placement fills the machine alike.
		if len(crowded) == 0 {
			crowded = c.fallFinding(beyond)
		}
	}
	return append(found, crowded...)
}

// cliffAfter returns the variants' falls from point i to the next, if i is on a
// boundary and the next is so near that the further workers cannot explain them.
func (c curveView) cliffAfter(i int) (falls []fall) {
	const fewest = 4 // Below that, one more worker is a large share more.
	workers := c.Points[i].Workers
	if i == len(c.Points)-1 || c.boundaries[workers] == "" || workers < fewest || c.Points[i+1].Workers > workers+max(1, workers/8) {
		return nil
	}
	for _, variant := range c.Variants {
		if curve := c.readings(variant); curve[i].surelyFallsTo(curve[i+1]) {
			falls = append(falls, fall{curve[i], curve[i+1]})
		}
	}
	return falls
}

func (c curveView) cliffFinding(cliffs [][]fall) []Finding {
	if len(cliffs) == 0 {
		return nil
	}
	f := Finding{Curve: c.Key, tier: cliffTier}
	var clauses []string
	for _, falls := range cliffs {
		from, to := falls[0].from.workers, falls[0].to.workers
		clauses = append(clauses, fmt.Sprintf("%s costs %s, from %d to %d workers", c.pastBoundary(from), c.cost(falls), from, to))
		if f.weight = max(f.weight, 1-slices.MaxFunc(falls, byDepth).ratio()); f.Workers == nil {
			f.Workers = []int{from, to}
		}
	}
	f.Text = c.Name + ": " + strings.Join(clauses, "; ") + "."
	return []Finding{f}
}

// sharedLoss returns the mean of falls between two points, if every variant loses much the same.
func (c curveView) sharedLoss(falls []fall) (ratio float64, shared bool) {
	const alike = 0.1
	for _, f := range falls {
		ratio += f.ratio() / float64(len(falls))
	}
	return ratio, len(falls) == len(c.Variants) && slices.MinFunc(falls, byDepth).ratio()-slices.MaxFunc(falls, byDepth).ratio() < alike
}

// cost gives the loss that the variants share, or else names the extremes.
func (c curveView) cost(falls []fall) string {
	if ratio, shared := c.sharedLoss(falls); shared {
		return percent(ratio)
	}
	worst, mildest := slices.MaxFunc(falls, byDepth), slices.MinFunc(falls, byDepth)
	phrase := worst.to.Variant + " " + percent(worst.ratio())
	if mildest.to.Variant != worst.to.Variant {
		phrase += " and " + mildest.to.Variant + " " + percent(mildest.ratio())
	}
	return phrase
}

// countedParts matches a boundary such as "2 sockets" or "1 cache group (25 ns)".
var countedParts = regexp.MustCompile(`^([1-7]) (socket|node|cache group|group)s?\b`)

// pastBoundary names what the first worker beyond a boundary brings into use.
func (c curveView) pastBoundary(workers int) string {
	name := c.boundaries[workers]
	switch parts := countedParts.FindStringSubmatch(name); {
	case workers == c.cpus:
		return "having more workers than CPUs"
	case parts != nil:
		n, _ := strconv.Atoi(parts[1])
		return "the " + []string{"second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"}[n-1] + " " + parts[2]
	case name == "cache group":
		return "the second cache group"
	case name == "fast cores":
		return "the first slow core"
	case name == allCores:
		return "putting two workers on a core"
	}
	return fmt.Sprintf("going past %q", name)
}

// falls returns each variant's deepest fall from its top between two positions. With more
// workers than CPUs, it stops at half that depth: few would go on to the deepest.
func (c curveView) falls(first, last int) (falls []fall) {
	for _, variant := range c.Variants {
		curve := those(c.readings(variant)[first:last+1], reading.firm)
		if len(curve) == 0 {
			continue
		}
		top := slices.MaxFunc(curve, byRate)
		lower := those(curve, func(r reading) bool { return r.workers > top.workers && !r.stalled() && top.surelyFallsTo(r) })
		if len(lower) == 0 {
			continue
		}
		bottom := slices.MinFunc(lower, byRate)
		if halfway := (top.Throughput.Value + bottom.Throughput.Value) / 2; c.oversubscribed(bottom.workers) {
			bottom = those(lower, func(r reading) bool { return r.Throughput.Value <= halfway })[0]
		}
		falls = append(falls, fall{top, bottom})
	}
	return falls
}

func (c curveView) fallFinding(falls []fall) []Finding {
	if len(falls) == 0 {
		return nil
	}
	f := slices.MaxFunc(falls, byDepth)
	from, to, weight := c.workersAt(f.from.workers), c.workersAt(f.to.workers), 1-f.ratio()
	if c.oversubscribed(f.to.workers) {
		to, weight = c.workersAt(f.to.workers, "more than the CPUs"), weight-1
	}
	loss := f.to.Variant + " loses " + percent(f.ratio())
	alongside := slices.DeleteFunc(falls, func(other fall) bool { return other.from.workers != f.from.workers || other.to.workers != f.to.workers })
	if ratio, shared := c.sharedLoss(alongside); shared && len(c.Variants) > 1 {
		loss = "every variant loses about " + percent(ratio)
	}
	sentence := fmt.Sprintf("%s: %s from %s to %s.%s", c.Name, loss, from, to, whatRose(f))
	return []Finding{{sentence, c.Key, []int{f.from.workers, f.to.workers}, fallTier, weight}}
}

// peakFinding names the top of the fastest variant's curve, if that is surely above
// every other point of it, and is not simply the first.
func (c curveView) peakFinding() []Finding {
	top, known := c.fastest()
	below := those(c.readings(top.Variant), func(r reading) bool { return known && top.clearance(r) > 1 })
	if !known || top.position == 0 || len(below) < len(c.Points)-1 {
		return nil
	}
	format := "%s: %s peaks at %s, with %s."
	if top.position == len(c.Points)-1 {
		format = "%s: %s is still rising at %s, the most tried, with %s."
	}
	return []Finding{{fmt.Sprintf(format, c.Name, top.Variant, c.workersAt(top.workers), c.rate(top.Measurement)), c.Key, []int{top.workers}, peakTier, 0}}
}

// fastest returns the highest of c's rates that were not still changing.
func (c Curve) fastest() (top reading, known bool) {
	top.Measurement = new(Measurement)
	for _, variant := range c.Variants {
		for _, r := range c.readings(variant) {
			if r.Throughput.Known() && !r.Changing && (!known || byRate(r, top) > 0) {
				top, known = r, true
			}
		}
	}
	return top, known
}

// rateFindings gives a bare rate for each scenario of which nothing else was found.
func rateFindings(curves []curveView, others []Finding) (found []Finding) {
	told := map[string]bool{}
	for _, f := range others {
		told[f.Curve.Scenario] = true
	}
	for _, c := range curves {
		if top, known := c.fastest(); !told[c.Scenario] {
			sentence := c.Name + ": no rate was measured."
			if known {
				sentence = fmt.Sprintf("%s reaches %s with %s.", c.Name, c.rate(top.Measurement), text.Count(top.workers, "worker"))
			}
			found = append(found, Finding{Text: sentence, Curve: c.Key, tier: peakTier})
		}
	}
	return found
}

// noticeable gives, for each metric that can explain a fall, a value too small to matter.
var noticeable = map[string]float64{
	"failed-cas": 0.01, "list-hold": 20, "spins": 0.5, "spin-sleeps": 1e-4, "parks": 0.005,
	"list-length": 1, "switches": 0.01, "cache-misses": 0.1,
}

// whatRose is a further sentence on the metrics that grew most during a fall, if any did.
func whatRose(f fall) string {
	factor := func(m Metric) float64 {
		floor, explains := noticeable[m.Name]
		before, had := f.from.Metrics[m.Name]
		after, has := f.to.Metrics[m.Name]
		if !explains || !had || !has {
			return math.NaN()
		}
		return (after + floor) / (before + floor)
	}
	risen := slices.DeleteFunc(Metrics(), func(m Metric) bool { return !(factor(m) >= 1.5) })
	if len(risen) == 0 {
		return ""
	}
	slices.SortStableFunc(risen, func(a, b Metric) int { return cmp.Compare(factor(b), factor(a)) })
	sentence := " For " + f.to.Variant + ", that takes " + metricChanges(risen[:min(len(risen), 3)], f.from.Measurement, f.to.Measurement)
	if hottest := f.to.Hottest(); hottest != "" {
		sentence += "; most CAS failures are at " + hottest
	}
	return sentence + "."
}

// metricChanges lists "NAME from A to B" for those metrics that both measurements have.
func metricChanges(metrics []Metric, before, after *Measurement) string {
	var changes []string
	for _, m := range metrics {
		was, had := before.Metrics[m.Name]
		if is, has := after.Metrics[m.Name]; had && has && max(was, is) > 0 {
			changes = append(changes, fmt.Sprintf("%s from %s to %s", m.Title, m.Format(was), m.Format(is)))
		}
	}
	return text.List(changes)
}
