package baseline

import (
	"math"
	"slices"

	"github.com/atomstress/atomstress/results"
)

var condensedWarning = results.Warning{Text: "this baseline was condensed to the totals of each run, without profiles or placements"}

// condense replaces the rounds of each series by their totals, which is all that
// a comparison takes from them, and drops profiles and placements.
func condense(r *results.Result) *results.Result {
	small := &results.Result{Header: r.Header, Warnings: slices.Clone(r.Warnings), Complete: r.Complete}
	for _, s := range r.Series {
		small.Series = append(small.Series, totalled(s))
	}
	if !slices.Contains(small.Warnings, condensedWarning) {
		small.Warnings = append(small.Warnings, condensedWarning)
	}
	return small
}

// totalled leaves alone a series whose totals would not fit.
func totalled(s results.Series) results.Series {
	var ops uint64
	var ns int64
	for i := range min(len(s.Ops), len(s.NS)) {
		if s.Ops[i] > math.MaxUint64-ops || s.NS[i] > math.MaxInt64-ns {
			return s
		}
		ops, ns = ops+s.Ops[i], ns+s.NS[i]
	}
	s.Ops, s.NS = []uint64{ops}, []int64{ns}
	return s
}
