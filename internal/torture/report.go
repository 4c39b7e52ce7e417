package torture

import (
	"fmt"
	"slices"
	"time"
)

// Gap is something that was asked for and not checked.
type Gap struct {
	Cause  string `json:"cause"`
	Remedy string `json:"remedy"`
}

func (g Gap) String() string { return g.Cause + "; " + g.Remedy }

// Overlap says how many workers were at work at once, in rounds of like size. A
// worker is at work from its first step to its last, even while it has no CPU.
type Overlap struct {
	// Workers is the size of the largest round, and Abreast the most of them who had a CPU each.
	Workers int `json:"workers"`
	Abreast int `json:"cpus"`
	// In Overlapping of the Rounds, two or more were at work at once. For Parallel, see [Round.Parallel].
	Rounds      uint64 `json:"rounds"`
	Overlapping uint64 `json:"overlapping_rounds"`
	Parallel    uint64 `json:"parallel_rounds"`
	// Mean and Most are of each round's greatest number at work at once.
	Mean float64 `json:"mean_at_once"`
	Most int     `json:"most_at_once"`
}

// Add counts a round that is done.
func (o *Overlap) Add(r *Round) {
	atOnce := peak(r.spans)
	o.Workers, o.Abreast, o.Most = max(o.Workers, len(r.spans)), max(o.Abreast, r.abreast), max(o.Most, atOnce)
	if o.Rounds++; atOnce > 1 {
		o.Overlapping++
	}
	if r.Parallel() {
		o.Parallel++
	}
	o.Mean += (float64(atOnce) - o.Mean) / float64(o.Rounds)
}

// Shortfall says why the rounds did not test so many workers, or is empty if they did.
func (o Overlap) Shortfall() string {
	switch {
	case o.Most < max(2, o.Abreast/2):
		return fmt.Sprintf("in rounds of up to %d workers, no more than %d were ever at work at once", o.Workers, o.Most)
	case o.Parallel == 0:
		return fmt.Sprintf("no round of up to %d workers began on two CPUs at once", o.Workers)
	}
	return ""
}

func (o Overlap) String() string {
	return fmt.Sprintf("With up to %d workers, %d of %d rounds overlapped: %.1f were at work at once on average, and at most %d.",
		o.Workers, o.Overlapping, o.Rounds, o.Mean, o.Most)
}

// span is when one worker's part of a round began and ended.
type span struct{ start, end time.Duration }

// peak returns the most spans that share a moment.
func peak(spans []span) (most int) {
	var starts, ends []time.Duration
	for _, s := range spans {
		starts, ends = append(starts, s.start), append(ends, s.end)
	}
	slices.Sort(starts)
	slices.Sort(ends)
	for i, start := range starts {
		ended, _ := slices.BinarySearch(ends, start+1)
		most = max(most, i+1-ended)
	}
	return most
}
