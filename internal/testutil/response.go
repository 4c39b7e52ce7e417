package testutil

import (
	"time"

	"github.com/atomstress/atomstress/results"
)

// Response makes up a slice that kept up with so many operations. Quantile gives the
// nanoseconds within which a share of them were done.
func Response(count uint64, quantile func(share float64) float64) *results.Response {
	steps, counts := min(count, 2000), make([]uint64, results.Buckets)
	for i := range steps {
		counts[results.BucketOf(time.Duration(quantile((float64(i)+0.5)/float64(steps))))] += count*(i+1)/steps - count*i/steps
	}
	return &results.Response{Times: map[string]results.Histogram{"": results.HistogramOf(counts)}, Slices: 1}
}
