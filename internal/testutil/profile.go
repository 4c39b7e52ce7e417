package testutil

import (
	"math"
	"math/rand/v2"

	hdr "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/atomstress/atomstress/results"
)

// profile makes up counts that grow with the workers. It has no hardware counters.
func profile(p results.Point, variant string, rate float64, random *rand.Rand) results.Profile {
	const ops = 100_000
	rivals := float64(p.Workers - 1)
	latency := float64(p.Workers) * 1e9 / max(rate, 1)
	total := func(perOp float64) uint64 { return uint64(perOp * ops * (1 + 0.05*random.Float64())) }
	failed, parks := total(rivals*rivals/(rivals+30)*latency/(latency+5e4)/8), total(rivals/400)
	cpu := total(latency)
	samples := make([]int64, 300)
	for i := range samples {
		samples[i] = int64(latency * math.Exp(random.NormFloat64()))
	}
	return results.Profile{
		Point: p, Variant: variant, Latency: Latency(samples...),
		Usage: &results.Usage{Ops: ops, CPUNS: &cpu, Switches: &parks, WorkerFairness: 1 / (1 + rivals/500)},
		Counts: &results.Counts{
			Ops:       ops,
			Sites:     map[string]results.Tries{"attempt": {Calls: ops, Failed: failed / 4}, "list-lock": {Calls: parks, Failed: failed - failed/4}},
			Locks:     map[string]results.Tries{"wal-write": {Calls: ops, Failed: failed}, "mapping": {Calls: parks}},
			ListHolds: parks, ListHoldNS: parks * uint64(40+6*rivals),
			Enqueues: parks, ListLengths: parks * uint64(1+rivals/3),
			Spins: 20 * parks, SpinSleeps: parks / 100, Parks: parks,
		},
	}
}

// Latency encodes nanoseconds as a profile holds them.
func Latency(samples ...int64) string {
	const highest = 100e9
	h := hdr.New(1, highest, 2)
	for _, ns := range samples {
		if err := h.RecordValue(min(ns, highest)); err != nil {
			panic(err)
		}
	}
	encoded, err := h.Encode(hdr.V2CompressedEncodingCookieBase)
	if err != nil {
		panic(err)
	}
	return string(encoded)
}
