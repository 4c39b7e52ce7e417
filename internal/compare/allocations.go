package compare

import (
	"fmt"
	"math"

	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// heapUse is the least and the most that a cell's profiles took for one operation.
type heapUse struct{ least, most float64 }

// allocationRises describes the cells whose every new profile takes more from the
// heap than any old one, by more than the threshold.
func allocationRises(old, new *results.Result, threshold float64) (rises []string) {
	type cell struct {
		results.Key
		variant string
	}
	for _, measure := range []struct {
		unit string
		// noticeable keeps out what the runtime itself allocates in a slice.
		noticeable float64
		of         func(*results.Usage) *uint64
	}{
		{"Allocations", 0.5, func(u *results.Usage) *uint64 { return u.Allocs }},
		{"Bytes allocated", 4, func(u *results.Usage) *uint64 { return u.AllocBytes }},
	} {
		uses := func(r *results.Result) (order []cell, all map[cell]heapUse) {
			all = map[cell]heapUse{}
			for _, p := range r.Profiles {
				if p.Usage == nil || p.Usage.Ops == 0 || measure.of(p.Usage) == nil {
					continue
				}
				at, each := cell{p.Key(), p.Variant}, float64(*measure.of(p.Usage))/float64(p.Usage.Ops)
				use, seen := all[at]
				if !seen {
					order, use.least = append(order, at), math.Inf(1)
				}
				all[at] = heapUse{min(use.least, each), max(use.most, each)}
			}
			return order, all
		}
		_, before := uses(old)
		order, after := uses(new)
		for _, at := range order {
			was, known := before[at]
			if is := after[at].least; known && is-was.most >= max(measure.noticeable, threshold*was.most) {
				rises = append(rises, fmt.Sprintf("%s per operation rose from %s to %s in %s at %v.", measure.unit, amount(was.most), amount(is), at.variant, at.Key))
			}
		}
	}
	return rises
}

// amount keeps a whole number exact, as go test printed it.
func amount(v float64) string {
	if v == math.Trunc(v) {
		return fmt.Sprintf("%.0f", v)
	}
	return text.Number(v)
}
