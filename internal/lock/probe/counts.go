package probe

import (
	"cmp"

	"github.com/atomstress/atomstress/results"
)

// Sum adds up what resting workers counted during ops operations.
func Sum(ops uint64, probes []*Probe) *results.Counts {
	sum := &results.Counts{Ops: ops, Sites: map[string]results.Tries{}, Locks: map[string]results.Tries{}}
	var sampled, first timedHolds
	for _, p := range probes {
		for site, tries := range p.Sites {
			add(sum.Sites, Site(site).String(), tries)
		}
		for name, tries := range p.Locks {
			add(sum.Locks, name, tries)
		}
		sum.ListHolds += p.ListHolds
		sampled.add(p.sampledHolds)
		first.add(p.firstHolds)
		sum.Enqueues += p.Enqueues
		sum.ListLengths += p.ListLengths
		sum.Spins += p.Spins
		sum.SpinSleeps += p.SpinSleeps
		sum.Parks += p.Parks
		sum.PageHits += p.PageHits
		sum.PageMisses += p.PageMisses
	}
	if timed := cmp.Or(sampled, first); timed.count > 0 {
		sum.ListHoldNS = uint64(float64(timed.took) * float64(sum.ListHolds) / float64(timed.count))
	}
	// A hit rate has no interval, so it needs enough reads to be right within a
	// point. A pool that holds every page has none worth reporting.
	const leastReads = 10_000
	if sum.PageMisses == 0 || sum.PageHits+sum.PageMisses < leastReads {
		sum.PageHits, sum.PageMisses = 0, 0
	}
	return sum
}

func add(to map[string]results.Tries, name string, tries Tries) {
	if tries != (Tries{}) {
		to[name] = results.Tries{Calls: to[name].Calls + tries.Calls, Failed: to[name].Failed + tries.Failed}
	}
}
