package harness

import "runtime/metrics"

// heapUse is the process's running totals.
type heapUse struct{ bytes, cycles uint64 }

func (h heapUse) since(old heapUse) heapUse {
	return heapUse{h.bytes - old.bytes, h.cycles - old.cycles}
}

// exceedsOurs reports whether that is more than the harness itself allocates round a slice.
func (h heapUse) exceedsOurs(workers int) bool {
	return h.cycles > 0 || h.bytes > 256<<10+uint64(workers)<<10
}

// heap is cheap, and counts bytes only to within each P's cache.
func (c *pool) heap() heapUse {
	if !c.Collected {
		return heapUse{}
	}
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/cycles/total:gc-cycles"}}
	metrics.Read(samples)
	return heapUse{samples[0].Value.Uint64(), samples[1].Value.Uint64()}
}
