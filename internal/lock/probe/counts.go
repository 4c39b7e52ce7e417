// Package counts turns probes into a result record. It stands apart from
// package probe so that the lock libraries import nothing of the harness.
package probe

import (
	"github.com/atomstress/atomstress/results"
)

// Sum adds up what resting workers counted during ops operations.
func Sum(ops uint64, probes []*Probe) *results.Counts {
	sum := &results.Counts{Ops: ops, Sites: map[string]results.Tries{}, Locks: map[string]results.Tries{}}
	for _, p := range probes {
		for site, tries := range p.Sites {
			add(sum.Sites, Site(site).String(), tries)
		}
		for name, tries := range p.Locks {
			add(sum.Locks, name, tries)
		}
		sum.ListHolds += p.ListHolds
		if p.TimedHolds > 0 {
			sum.ListHoldNS += uint64(float64(p.TimedHoldNS) * float64(p.ListHolds) / float64(p.TimedHolds))
		}
		sum.Enqueues += p.Enqueues
		sum.ListLengths += p.ListLengths
		sum.Spins += p.Spins
		sum.SpinSleeps += p.SpinSleeps
		sum.Parks += p.Parks
		sum.PageHits += p.PageHits
		sum.PageMisses += p.PageMisses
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
