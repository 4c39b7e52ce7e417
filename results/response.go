package results

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"time"
)

// Arrivals is the name under which a point's Params hold its load, in a sweep that
// offers one: a whole number of operations a second, over all workers.
const Arrivals = "arrivals"

// Load returns the operations a second that were offered in the run. It is zero if
// the workers ran flat out, as the reference workload always does.
func (s *Series) Load() float64 {
	if s.Response == nil {
		return 0
	}
	load, _ := strconv.ParseUint(s.Params[Arrivals], 10, 64)
	return float64(load)
}

// Response is how a run answered operations that arrived at random times.
type Response struct {
	// Times holds the time from when each operation was due until it was done, by its
	// kind: a role, "read" or "write". Operations of no kind are under "".
	Times map[string]Histogram `json:"times"`
	// In Behind of the Slices, some worker never caught up with its arrivals.
	Slices int `json:"slices"`
	Behind int `json:"behind,omitempty"`
}

// Add pools another response with r.
func (r *Response) Add(other *Response) {
	if r.Times == nil {
		r.Times = map[string]Histogram{}
	}
	for kind, times := range other.Times {
		r.Times[kind] = r.Times[kind].Plus(times)
	}
	r.Slices, r.Behind = r.Slices+other.Slices, r.Behind+other.Behind
}

// Sustained reports that the workers kept up with the load. At exactly the load that
// one worker can just serve, it is behind in half of its slices.
func (r *Response) Sustained() bool { return 3*r.Behind < r.Slices }

// Of returns the times of one kind of operation, or for "" those of all.
func (r *Response) Of(kind string) (times Histogram) {
	if kind != "" {
		return r.Times[kind]
	}
	for _, more := range r.Times {
		times = times.Plus(more)
	}
	return times
}

func (r *Response) check() error {
	const most = 1 << 40 // Sums of so many cannot overflow.
	if r.Slices < 1 || r.Slices > math.MaxInt32>>8 || r.Behind < 0 || r.Behind > r.Slices {
		return errors.New(`"response" needs 1 or more "slices", and no more than that "behind"`)
	}
	for _, h := range r.Times {
		if h.First < 0 || h.First > Buckets-len(h.Counts) || slices.ContainsFunc(h.Counts, func(n uint64) bool { return n > most }) {
			return errors.New(`"response" holds a histogram that is out of range`)
		}
	}
	return nil
}

// Histogram counts times in buckets, 64 to each doubling from 1 ns. Unlike the HdrHistogram
// of a [Profile] it places a quantile inside its bucket, without which runs that
// differ by less than a bucket would seem to agree exactly.
type Histogram struct {
	// Counts starts at the bucket with the number First.
	First  int      `json:"first"`
	Counts []uint64 `json:"counts"`
}

// A bucket's number is the exponent and the first bits of the time as a float64.
const (
	bucketBits  = 6
	droppedBits = 52 - bucketBits
	firstBucket = 1023 << bucketBits

	// Buckets reach beyond an hour.
	Buckets = 42 << bucketBits
)

// BucketOf returns the number of the bucket that counts d.
func BucketOf(d time.Duration) int {
	return min(int(math.Float64bits(float64(max(d, 1)))>>droppedBits)-firstBucket, Buckets-1)
}

func bucketStart(bucket int) float64 {
	return math.Float64frombits(uint64(bucket+firstBucket) << droppedBits)
}

// HistogramOf copies the counts of all buckets, without the empty ones at each end.
func HistogramOf(counts []uint64) Histogram {
	first := slices.IndexFunc(counts, func(n uint64) bool { return n > 0 })
	if first < 0 {
		return Histogram{}
	}
	for counts[len(counts)-1] == 0 {
		counts = counts[:len(counts)-1]
	}
	return Histogram{first, slices.Clone(counts[first:])}
}

// Plus returns the sum of two histograms, and changes neither.
func (h Histogram) Plus(other Histogram) Histogram {
	if len(h.Counts) == 0 {
		return other
	}
	if len(other.Counts) == 0 {
		return h
	}
	sum := Histogram{First: min(h.First, other.First)}
	sum.Counts = make([]uint64, max(h.First+len(h.Counts), other.First+len(other.Counts))-sum.First)
	copy(sum.Counts[h.First-sum.First:], h.Counts)
	for i, n := range other.Counts {
		sum.Counts[other.First-sum.First+i] += n
	}
	return sum
}

// Count returns how many times h holds.
func (h Histogram) Count() (count uint64) {
	for _, n := range h.Counts {
		count += n
	}
	return count
}

// Quantile returns the nanoseconds within which that share of the times lie. It is
// NaN if there are none.
func (h Histogram) Quantile(share float64) float64 {
	left := share * float64(h.Count())
	for i, n := range h.Counts {
		if n > 0 && float64(n) >= left {
			from, to := bucketStart(h.First+i), bucketStart(h.First+i+1)
			return from + (to-from)*left/float64(n)
		}
		left -= float64(n)
	}
	return math.NaN()
}
