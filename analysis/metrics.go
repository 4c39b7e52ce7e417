package analysis

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	hdr "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// Metric is a figure that helps to explain a curve. It has no interval.
type Metric struct {
	// Name is the key in [Measurement.Metrics], and what plot --metric takes.
	Name string
	// Title reads well in a sentence.
	Title string
	// Unit is "ns" for a time, "bytes" for a size, "index" for a share or a fairness
	// from 0 to 1, and "count" otherwise.
	Unit string

	// absent is why instrumented slices that ran may not have given it.
	absent string
}

// These metrics are of shell commands, and come from the timed invocations.
const (
	CommandCPU = "command-cpu"
	PeakMemory = "peak-memory"
)

// Metrics lists every metric.
func Metrics() []Metric {
	const (
		uncounted = "only the built-in strategies and locks count it; sweep one of those"
		unqueued  = "no worker joined a built-in lock's wait list; sweep lwlock with writers and more workers"
		untimed   = "no operation was timed; give the sweep more --time"
		unmetered = "this system does not report it; measure on Linux"
		noPMU     = "the kernel gave no hardware counters; use bare metal, with kernel.perf_event_paranoid at 2 or less"
		noHeap    = "it is counted only in your own scenarios and locks, where the garbage collector runs"
		noCommand = "it is recorded only for shell commands, and not by older versions; sweep with --command"
	)
	return []Metric{
		{"failed-cas", "failed CAS per operation", "count", uncounted},
		{"list-hold", "wait-list bit hold time", "ns", unqueued},
		{"spins", "spins per operation", "count", uncounted},
		{"spin-sleeps", "spin sleeps per operation", "count", uncounted},
		{"parks", "parks per operation", "count", uncounted},
		{"list-length", "wait-list length", "count", unqueued},
		{"p50", "median latency", "ns", untimed},
		{"p99", "p99 latency", "ns", untimed},
		{"p99.9", "p99.9 latency", "ns", untimed},
		{"max", "maximum latency", "ns", untimed},
		{"fairness", "fairness across workers", "index", untimed},
		{"socket-fairness", "fairness across sockets", "index", "no point had pinned workers on several sockets; sweep more --workers, or --place spread"},
		{"cpu-time", "CPU time per operation", "ns", unmetered},
		{"switches", "context switches per operation", "count", unmetered},
		{"cycles", "cycles per operation", "count", noPMU},
		{"cache-misses", "cache misses per operation", "count", noPMU},
		{"allocs", "allocations per operation", "count", noHeap},
		{"alloc-bytes", "bytes allocated per operation", "count", noHeap},
		{"hit-rate", "buffer hit rate", "index", "only bufstate has one, once its pool has been refilled several times; sweep it with more --time"},
		{CommandCPU, "CPU time of the command", "ns", noCommand},
		{PeakMemory, "peak memory of the command", "bytes", noCommand},
	}
}

// Format gives a value of m to three digits.
func (m Metric) Format(value float64) string {
	switch m.Unit {
	case "ns":
		return text.Nanoseconds(value)
	case "bytes":
		return text.Bytes(value)
	}
	return text.SI(value)
}

// IsLatency reports whether what m means depends on [Measurement.Latency].
func (m Metric) IsLatency() bool { return strings.HasSuffix(m.Title, " latency") }

// Of returns m under a title that says what its latency is of.
func (m Metric) Of(l Latency) Metric {
	m.Title = strings.Replace(m.Title, "latency", cmp.Or(string(l), "latency"), 1)
	return m
}

// Latency is what the latencies of a measurement are the time of.
type Latency string

const (
	// Wait is the wait for the lock, or the atomic operation, and nothing else.
	Wait Latency = "wait"
	// OperationTime is a whole operation, with any hold and think time.
	OperationTime Latency = "operation time"
)

// Meaning explains l in a sentence.
func (l Latency) Meaning() string {
	if l == Wait {
		return "A wait is the time to get the lock, or to do the atomic operation, without hold or think time."
	}
	return "Operation time is that of a whole operation, with any hold and think time."
}

// Has reports whether m is available at any point of c.
func (c Curve) Has(m Metric) bool {
	return slices.ContainsFunc(c.Points, func(p Point) bool {
		return slices.ContainsFunc(p.Variants, func(v Measurement) bool { _, has := v.Metrics[m.Name]; return has })
	})
}

// WhyAbsent gives the cause, and the remedy, where s lacks a metric.
func (s *Summary) WhyAbsent(m Metric) string {
	switch plan := s.Header.Plan; {
	case plan.Sequential:
		return "Go benchmark text does not hold it; measure with atomstress sweep"
	case plan.Benchmarks != nil:
		return "a Go benchmark gives only allocs and alloc-bytes; write the work as a scenario"
	case m.Name == CommandCPU || m.Name == PeakMemory:
		return m.absent
	case plan.Programs != nil && !s.profiled:
		return "it cannot be counted inside a shell command; write the work as a scenario"
	case len(s.Loads) > 0:
		return "it is counted only where the workers run flat out; sweep without --arrivals"
	case plan.NoProfile:
		return "the sweep ran with --no-profile; run it without"
	case !s.Complete:
		return "the sweep did not finish; finish it with sweep --resume"
	case !s.profiled:
		return "the result holds no metrics, as when a baseline is condensed or time ran out; measure again with sweep --plan"
	case m.IsLatency() && s.damaged > 0:
		return "its histograms are damaged; measure again with sweep --plan"
	}
	return m.absent
}

// addCommandCosts derives the metrics of a variant that is a command.
func (m *Measurement) addCommandCosts() {
	var all results.Cost
	for _, s := range m.series {
		all = results.Cost{Invocations: all.Invocations + s.Cost.Invocations, CPU: all.CPU + s.Cost.CPU, PeakBytes: max(all.PeakBytes, s.Cost.PeakBytes)}
	}
	if all.Invocations > 0 {
		m.Metrics[CommandCPU] = float64(all.CPU) / float64(all.Invocations)
	}
	if all.PeakBytes > 0 {
		m.Metrics[PeakMemory] = float64(all.PeakBytes)
	}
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
	// A sweep that another version resumed may hold both kinds, which must not be pooled.
	kind := OperationTime
	if slices.ContainsFunc(profiles, func(p results.Profile) bool { return p.Wait }) {
		kind, profiles = Wait, slices.DeleteFunc(slices.Clone(profiles), func(p results.Profile) bool { return !p.Wait })
	}
	for i := range m.Roles {
		role := &m.Roles[i]
		if latency, damaged := mergeLatency(profiles, func(p results.Profile) string { return p.RoleLatency[role.Name] }); damaged == 0 && latency != nil {
			m.Latency = kind
			role.P50, role.P99 = float64(latency.ValueAtPercentile(50)), float64(latency.ValueAtPercentile(99))
		}
	}
	latency, damaged := mergeLatency(profiles, func(p results.Profile) string { return p.Latency })
	if damaged == 0 && latency != nil {
		m.Latency = kind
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
