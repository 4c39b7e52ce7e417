package analysis

import (
	"maps"
	"slices"

	hdr "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// Metric is a figure from the instrumented slices that helps to explain a curve.
// It has no interval.
type Metric struct {
	// Name is the key in [Measurement.Metrics], and what plot --metric takes.
	Name string
	// Title reads well in a sentence.
	Title string
	// Unit is "ns" for a time, "index" for a share or a fairness from 0 to 1, and "count" otherwise.
	Unit string
}

// Metrics lists every metric.
func Metrics() []Metric {
	return []Metric{
		{"failed-cas", "failed CAS per operation", "count"},
		{"list-hold", "wait-list bit hold time", "ns"},
		{"spins", "spins per operation", "count"},
		{"spin-sleeps", "spin sleeps per operation", "count"},
		{"parks", "parks per operation", "count"},
		{"list-length", "wait-list length", "count"},
		{"p50", "median latency", "ns"},
		{"p99", "p99 latency", "ns"},
		{"p99.9", "p99.9 latency", "ns"},
		{"max", "maximum latency", "ns"},
		{"fairness", "fairness across workers", "index"},
		{"socket-fairness", "fairness across sockets", "index"},
		{"cpu-time", "CPU time per operation", "ns"},
		{"switches", "context switches per operation", "count"},
		{"cycles", "cycles per operation", "count"},
		{"cache-misses", "cache misses per operation", "count"},
		{"allocs", "allocations per operation", "count"},
		{"alloc-bytes", "bytes allocated per operation", "count"},
		{"hit-rate", "buffer hit rate", "index"},
	}
}

// Format gives a value of m to three digits.
func (m Metric) Format(value float64) string {
	if m.Unit == "ns" {
		return text.Nanoseconds(value)
	}
	return text.SI(value)
}

// quotients pools the numerators and denominators of several profiles.
type quotients map[string][2]float64

func (q quotients) add(name string, amount, per float64) {
	if per > 0 {
		q[name] = [2]float64{q[name][0] + amount, q[name][1] + per}
	}
}

// addProfiles derives m's metrics, and counts the damaged histograms.
func (m *Measurement) addProfiles(profiles []results.Profile) (damaged int) {
	if len(profiles) == 0 {
		return 0
	}
	q := quotients{}
	sites, locks := map[string]results.Tries{}, map[string]results.Tries{}
	for _, p := range profiles {
		if p.Usage != nil {
			q.addUsage(p.Usage)
		}
		if p.Counts != nil {
			q.addCounts(p.Counts)
			addTries(sites, p.Counts.Sites)
			addTries(locks, p.Counts.Locks)
		}
	}
	m.HottestSite = hottest(sites)
	if len(locks) > 1 {
		m.HottestLock = hottest(locks)
	}
	m.Metrics = make(map[string]float64, len(q))
	for name, sums := range q {
		m.Metrics[name] = sums[0] / sums[1]
	}
	for i := range m.Roles {
		role := &m.Roles[i]
		if latency, damaged := mergeLatency(profiles, func(p results.Profile) string { return p.RoleLatency[role.Name] }); damaged == 0 && latency != nil {
			role.P50, role.P99 = float64(latency.ValueAtPercentile(50)), float64(latency.ValueAtPercentile(99))
		}
	}
	latency, damaged := mergeLatency(profiles, func(p results.Profile) string { return p.Latency })
	if damaged == 0 && latency != nil {
		for name, percentile := range map[string]float64{"p50": 50, "p99": 99, "p99.9": 99.9, "max": 100} {
			m.Metrics[name] = float64(latency.ValueAtPercentile(percentile))
		}
	}
	return damaged
}

func (q quotients) addUsage(u *results.Usage) {
	for name, amount := range map[string]*uint64{"cpu-time": u.CPUNS, "switches": u.Switches, "cycles": u.Cycles, "cache-misses": u.CacheMisses, "allocs": u.Allocs, "alloc-bytes": u.AllocBytes} {
		if amount != nil {
			q.add(name, float64(*amount), float64(u.Ops))
		}
	}
	for name, index := range map[string]float64{"fairness": u.WorkerFairness, "socket-fairness": u.SocketFairness} {
		if index > 0 {
			q.add(name, min(index, 1), 1)
		}
	}
}

func (q quotients) addCounts(c *results.Counts) {
	ops := float64(c.Ops)
	tries := c.Sites
	if len(tries) == 0 {
		tries = c.Locks
	}
	if len(tries) > 0 {
		var failed uint64
		for _, t := range tries {
			failed += t.Failed
		}
		q.add("failed-cas", float64(failed), ops)
	}
	q.add("spins", float64(c.Spins), ops)
	q.add("spin-sleeps", float64(c.SpinSleeps), ops)
	q.add("parks", float64(c.Parks), ops)
	q.add("list-hold", float64(c.ListHoldNS), float64(c.ListHolds))
	q.add("list-length", float64(c.ListLengths), float64(c.Enqueues))
	q.add("hit-rate", float64(c.PageHits), float64(c.PageHits+c.PageMisses))
}

func addTries(sums, more map[string]results.Tries) {
	for name, t := range more {
		if t != (results.Tries{}) {
			sums[name] = results.Tries{Calls: sums[name].Calls + t.Calls, Failed: sums[name].Failed + t.Failed}
		}
	}
}

func hottest(tries map[string]results.Tries) string {
	worst, failed := "", uint64(0)
	for _, name := range slices.Sorted(maps.Keys(tries)) {
		if tries[name].Failed > failed {
			worst, failed = name, tries[name].Failed
		}
	}
	return worst
}

// mergeLatency returns nil if nothing was recorded.
func mergeLatency(profiles []results.Profile, encoded func(results.Profile) string) (merged *hdr.Histogram, damaged int) {
	for _, p := range profiles {
		if encoded(p) == "" {
			continue
		}
		h, err := hdr.Decode([]byte(encoded(p)))
		switch {
		case err != nil:
			damaged++
		case h.TotalCount() == 0:
		case merged == nil:
			merged = h
		default:
			// Merging drops what lies beyond the receiver's range.
			if h.HighestTrackableValue() > merged.HighestTrackableValue() {
				merged, h = h, merged
			}
			if merged.Merge(h) != 0 {
				damaged++
			}
		}
	}
	return merged, damaged
}
