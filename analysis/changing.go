package analysis

import (
	"cmp"
	"math"
	"slices"

	"github.com/atomstress/atomstress/results"
)

// changingDoubt is how a result stores that a rate was still changing.
const changingDoubt = "unsettled"

// DoubtText words a stored doubt for people.
func DoubtText(doubt string) string {
	return cmp.Or(map[string]string{
		changingDoubt:         "rate still changing",
		"few scheduler turns": "slices too short for every worker to run",
	}[doubt], doubt)
}

// trendOf reports whether one variant's rate at one point still depended on how
// long it had run, and if so gives the later rate over the earlier.
//
// Either the trial run saw a change that the runs did not outlast, or the runs agree
// that their halves differ, or that the halves of their slices do.
func trendOf(series []results.Series) (trend Estimate, changing bool) {
	// Halves that differ by this much move the whole by about half of it. The risk
	// is small because every series of a sweep takes the test.
	const matters, falseAlarm = 0.06, 0.001
	var trends, ramps, changes []float64
	doubted := 0
	for _, s := range series {
		if s.Trend > 0 && s.Ramp > 0 {
			trends, ramps = append(trends, math.Log(s.Trend)), append(ramps, math.Log(s.Ramp))
		}
		if s.Timing.Unsettled && s.Timing.Change > 0 {
			changes = []float64{math.Log(s.Timing.Change)}
		}
		if slices.Contains(s.Doubts, changingDoubt) {
			doubted++
		}
	}
	if 2*doubted > len(series) {
		return ratioEstimate(changes, intervalMiss), true
	}
	for _, logs := range [][]float64{trends, ramps} {
		if e := ratioEstimate(logs, intervalMiss); e.Runs >= leastWinRuns && math.Abs(math.Log(e.Value)) > matters && sureLogRatio(ratioEstimate(logs, falseAlarm)) > 0 {
			return e, true
		}
	}
	return ratioEstimate(nil, intervalMiss), false
}

// StillChanging reports whether the rate of one variant at one point still
// depended on how long the work had run.
func StillChanging(series []results.Series) bool {
	_, changing := trendOf(series)
	return changing
}
