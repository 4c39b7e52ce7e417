package results

// Profile is what instrumented slices saw of one variant at one point.
// Each part comes from a slice of its own, and is absent where unavailable.
type Profile struct {
	Point
	Variant string  `json:"variant"`
	Usage   *Usage  `json:"usage,omitempty"`
	Counts  *Counts `json:"counts,omitempty"`
	// Latency is a histogram of nanoseconds per operation, in HdrHistogram's
	// compressed V2 encoding.
	Latency string `json:"latency,omitempty"`
	// Wait says that the histograms hold only the wait for the lock or the atomic
	// operation. Otherwise they hold whole operations, with any hold and think time.
	Wait bool `json:"wait,omitempty"`
	// RoleLatency has such a histogram for each role, in a scenario with roles.
	RoleLatency map[string]string `json:"role_latency,omitempty"`
}

// Usage is what Ops operations of the timed code cost, and who got to do them.
type Usage struct {
	Ops         uint64  `json:"ops"`
	CPUNS       *uint64 `json:"cpu_ns,omitempty"`
	Switches    *uint64 `json:"switches,omitempty"`
	Cycles      *uint64 `json:"cycles,omitempty"`
	CacheMisses *uint64 `json:"cache_misses,omitempty"`
	// Allocs and AllocBytes count what was taken from the Go heap.
	Allocs     *uint64 `json:"allocs,omitempty"`
	AllocBytes *uint64 `json:"alloc_bytes,omitempty"`
	// WorkerFairness is Jain's index of the workers' operations: 1 for equal
	// shares, 1/n when one of n did everything.
	WorkerFairness float64 `json:"worker_fairness,omitempty"`
	// SocketFairness is the same index of each socket's operations per worker.
	// It is zero unless pinned workers ran on several sockets.
	SocketFairness float64 `json:"socket_fairness,omitempty"`
}

// Counts is what happened inside the protocols during Ops operations.
type Counts struct {
	Ops uint64 `json:"ops"`
	// Sites and Locks divide the same atomic operations by place in the
	// protocol and by the lock that they touched.
	Sites map[string]Tries `json:"sites,omitempty"`
	Locks map[string]Tries `json:"locks,omitempty"`
	// The wait-list bit was taken ListHolds times, for ListHoldNS in all.
	ListHolds  uint64 `json:"list_holds,omitempty"`
	ListHoldNS uint64 `json:"list_hold_ns,omitempty"`
	// ListLengths sums the length of the wait list just after each of Enqueues.
	Enqueues    uint64 `json:"enqueues,omitempty"`
	ListLengths uint64 `json:"list_lengths,omitempty"`
	Spins       uint64 `json:"spins,omitempty"`
	SpinSleeps  uint64 `json:"spin_sleeps,omitempty"`
	Parks       uint64 `json:"parks,omitempty"`
	// PageHits and PageMisses count reads of a buffer pool once its first pages have gone.
	PageHits   uint64 `json:"page_hits,omitempty"`
	PageMisses uint64 `json:"page_misses,omitempty"`
}

// Tries counts atomic operations and the compare-and-swaps that failed in them.
type Tries struct {
	Calls  uint64 `json:"calls"`
	Failed uint64 `json:"failed,omitempty"`
}
