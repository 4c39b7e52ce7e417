package harness

import (
	"math"
	"time"

	"github.com/montanaflynn/stats"
)

// matters is the least change of rate, as a logarithm, that a trial run acts on.
const matters = 0.04

// stretch is a part of a long slice in which the rate held.
type stretch struct {
	from, to time.Duration
	rate     float64
	// opsByEnd counts from the start of the slice.
	opsByEnd float64
}

// over is the logarithm of one stretch's rate over another's.
func (s stretch) over(other stretch) float64 { return logRatio(s.rate, other.rate) }

// logRatio stays finite where one side did nothing.
func logRatio(a, b float64) float64 {
	const least = 1e-3
	return math.Log(max(a, least) / max(b, least))
}

// stretches cuts a timeline at its clearest change, then what follows at its own,
// until the rest is level. The cuts are suspicions: the machine may have made them.
func stretches(t *Timeline, length time.Duration, workers int) (all []stretch) {
	at := func(bin int) time.Duration { return length * time.Duration(bin) / Bins }
	for from := 0; from < Bins; {
		to := from + clearestChange(t[from:], float64(workers))
		all = append(all, stretch{at(from), at(to), t.sum(from, to) / (at(to) - at(from)).Seconds(), t.sum(0, to)})
		from = to
	}
	return all
}

// clearestChange returns how many bins come before it, or all if there is none.
// Each worker has an operation in flight, which may fall on either side of a cut.
func clearestChange(bins []float64, inFlight float64) int {
	const leastScore = 5 // In standard errors; high, since every cut is tried.
	best, bestScore := len(bins), float64(leastScore)
	for cut := 1; cut < len(bins) && len(bins) >= 4; cut++ {
		a, b := stats.Float64Data(bins[:cut]), stats.Float64Data(bins[cut:])
		meanA, _ := a.Mean()
		meanB, _ := b.Mean()
		varianceA, _ := a.PopulationVariance()
		varianceB, _ := b.PopulationVariance()
		na, nb, step := float64(len(a)), float64(len(b)), math.Abs(meanA-meanB)
		variance := (na*varianceA+nb*varianceB)/(na+nb-2) + 1e-9
		score := step / math.Sqrt(variance*(1/na+1/nb))
		if score > bestScore && math.Abs(logRatio(meanA, meanB)) > matters && step*min(na, nb) > 2*inFlight {
			best, bestScore = cut, score
		}
	}
	return best
}
