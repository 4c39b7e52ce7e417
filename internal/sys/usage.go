package sys

import "time"

// Service is a thread's running totals of time on a CPU and of leaving it.
// Where the kernel accounts for stolen time, that is not in CPU.
type Service struct {
	CPU                 time.Duration
	Sleeps, Preemptions int64
}

// Usage is a set of totals. One that could not be read is nil, never zero.
type Usage struct {
	CPUNS, Switches, Cycles, CacheMisses *uint64
}

// Plus adds two costs. A total that either lacks is unavailable.
func (c Usage) Plus(d Usage) Usage {
	return combine(c, d, func(a, b uint64) uint64 { return a + b })
}

// Since returns the cost incurred after an earlier reading.
func (c Usage) Since(earlier Usage) Usage {
	// Scaled counters are estimates, which can step back.
	return combine(c, earlier, func(a, b uint64) uint64 { return a - min(a, b) })
}

func combine(c, d Usage, op func(a, b uint64) uint64) Usage {
	both := func(a, b *uint64) *uint64 {
		if a == nil || b == nil {
			return nil
		}
		return new(op(*a, *b))
	}
	return Usage{both(c.CPUNS, d.CPUNS), both(c.Switches, d.Switches), both(c.Cycles, d.Cycles), both(c.CacheMisses, d.CacheMisses)}
}
