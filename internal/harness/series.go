package harness

import (
	"cmp"
	"math"
	"slices"

	"github.com/montanaflynn/stats"

	"github.com/atomstress/atomstress/results"
)

// tolerated is the share of a slice that may be withheld from the workers.
const tolerated = 0.02

// blame prefers the outside cause in a tie: throttled workers also start late.
func blame(rounds []round, loss Loss) {
	for _, r := range rounds {
		for i := range r {
			r[i].Loss = loss.worse(r[i].Loss)
		}
	}
}

func (r round) loss() (share float64) {
	for i := range r {
		share = max(share, r[i].Loss.Share)
	}
	return share
}

// undisturbed sets aside the rounds that lost most, but no more than half: what
// disturbs more is how this machine runs, and earns a doubt. Rates play no part,
// so a workload's own stalls stay in.
func undisturbed(rounds []round) []round {
	worstFirst := slices.SortedFunc(slices.Values(rounds), func(a, b round) int { return cmp.Compare(b.loss(), a.loss()) })
	limit := max(tolerated, worstFirst[len(rounds)/2].loss())
	return slices.DeleteFunc(slices.Clone(rounds), func(r round) bool { return r.loss() > limit })
}

func seriesOf(rounds []round, participant, workers int, timing results.Timing) (s results.Series) {
	var idle, early, late []float64
	var instance []float64
	uneven := 0.0
	for _, r := range rounds {
		o := &r[participant]
		s.Ops, s.NS, idle = append(s.Ops, o.Ops), append(s.NS, int64(o.Time)), append(idle, float64(o.Idle))
		a, b := halves(&o.Timeline)
		early, late, instance = append(early, a), append(late, b), append(instance, a, b)
		// Either half may hold one more operation of each worker, or one more cycle.
		uneven += float64(workers) + (a+b)*float64(timing.Cycle)/float64(max(1, timing.Slice))
		for role, ops := range o.Roles {
			if s.Roles == nil {
				s.Roles = map[string]float64{}
			}
			s.Roles[role] += float64(o.Ops) * float64(ops) / float64(max(1, o.Total))
		}
	}
	middle, _ := stats.Median(idle)
	s.Idle = int(middle)
	s.Ramp = growth(early, late, uneven)
	s.Trend = growth(instance[:len(rounds)], instance[len(rounds):], uneven/float64(len(rounds)))
	s.Doubts = lossDoubts(rounds, participant)
	return s
}

// lossDoubts names the causes of more loss than is tolerated.
func lossDoubts(rounds []round, participant int) (doubts []string) {
	lost := map[string]float64{}
	for _, r := range rounds {
		loss := r[participant].Loss
		lost[loss.Cause] += loss.Share / float64(len(rounds))
	}
	for cause, share := range lost {
		if share > tolerated {
			doubts = append(doubts, cause)
		}
	}
	slices.Sort(doubts)
	return doubts
}

// growth is the later operations over the earlier, less so many as may be only an
// uneven cut. It is zero if unknown.
func growth(earlier, later []float64, uneven float64) float64 {
	a, _ := stats.Sum(earlier)
	b, _ := stats.Sum(later)
	if a < b {
		a = min(b, a+uneven)
	} else {
		b = min(a, b+uneven)
	}
	if a == 0 {
		return 0
	}
	return math.Round(1e4*b/a) / 1e4
}
