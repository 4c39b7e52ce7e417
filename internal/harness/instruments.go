package harness

import (
	"maps"
	"runtime"
	"slices"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

// instruments is what a slice that is not [Timed] records.
type instruments struct {
	// A metered slice has threads under --sched kernel, and else process.
	threads []sys.Usage
	meters  []*sys.Meter
	process *sys.Meter
	before  sys.Usage
	memory  *runtime.MemStats
	// A clocked slice has latencies.
	latencies []*hdrhistogram.Histogram
}

func (c *pool) instrumentsFor(mode Mode) *instruments {
	in := new(instruments)
	switch {
	case mode == Clocked:
		in.latencies = make([]*hdrhistogram.Histogram, c.Workers)
	case mode == Metered && c.GoScheduled:
		in.process = sys.ProcessMeter()
		in.before = in.process.Read()
	case mode == Metered:
		in.threads, in.meters = make([]sys.Usage, c.Workers), make([]*sys.Meter, c.Workers)
		c.do(func(w *worker) { in.meters[w.id] = sys.ThreadMeter() })
	}
	if mode == Metered && c.Collected {
		in.memory = new(runtime.MemStats)
		runtime.ReadMemStats(in.memory)
	}
	return in
}

// newHistogram holds latencies of up to an hour to within 1%.
func newHistogram() *hdrhistogram.Histogram { return hdrhistogram.New(1, int64(time.Hour), 2) }

// instrument returns a worker's batch, which in a clocked slice times every
// operation. It keeps those that end after the window, because the longest waits
// are the ones that outlast it.
func (r *running) instrument(m member, order Order) scenarios.Batch {
	if r.latencies == nil {
		return m.batch
	}
	latency, timeOne := newHistogram(), m.Wait
	if r.latencies[m.ID] = latency; !r.timesWaits {
		timeOne = func() time.Duration {
			start := now()
			m.batch(1)
			return now() - start
		}
	}
	return func(n int) {
		for ; n > 0; n-- {
			took := timeOne()
			if m.Undone > 0 {
				m.Undone = n
				return
			}
			if order.Lead == 0 || now() > r.pool.start+order.Lead {
				// The only error is a value out of range, which min rules out.
				_ = latency.RecordValue(int64(min(took, time.Hour)))
			}
		}
	}
}

// meter starts a worker's meter, if it has one, and returns what stops it.
func (in *instruments) meter(id int) (stop func()) {
	if in.meters == nil {
		return func() {}
	}
	meter := in.meters[id]
	before := meter.Read()
	return func() {
		in.threads[id] = meter.Read().Since(before)
		meter.Close()
	}
}

// profile returns what the instruments and the workload itself counted, if anything.
func (r *running) profile(ops uint64) (_ *results.Profile, err error) {
	var p results.Profile
	switch r.order.Mode {
	case Timed, Traced:
		return nil, nil
	case Metered:
		p.Usage = r.usage(ops)
	case Counted:
		if r.load.Counts != nil {
			p.Counts = new(r.load.Counts())
			p.Counts.Ops = r.total
		}
	case Clocked:
		p.Wait = r.timesWaits
		if p.Latency, err = r.encodeLatency(""); r.roles != nil {
			p.RoleLatency = map[string]string{}
		}
		for _, role := range r.roleNames {
			if err == nil {
				p.RoleLatency[role], err = r.encodeLatency(role)
			}
		}
	}
	return &p, err
}

// encodeLatency merges the histograms of one role's workers, or of all.
func (r *running) encodeLatency(role string) (string, error) {
	merged := newHistogram()
	for id, latency := range r.latencies {
		if role == "" || r.roles[id] == role {
			merged.Merge(latency)
		}
	}
	if merged.TotalCount() == 0 {
		return "", nil
	}
	encoded, err := merged.Encode(hdrhistogram.V2CompressedEncodingCookieBase)
	return string(encoded), err
}

func (r *running) usage(ops uint64) *results.Usage {
	u := &results.Usage{Ops: ops}
	if r.memory != nil {
		var after runtime.MemStats
		runtime.ReadMemStats(&after)
		u.Allocs, u.AllocBytes = new(after.Mallocs-r.memory.Mallocs), new(after.TotalAlloc-r.memory.TotalAlloc)
	}
	var cost sys.Usage
	if r.process != nil {
		cost = r.process.Read().Since(r.before)
		r.process.Close()
	} else {
		cost = r.threads[0]
		for _, other := range r.threads[1:] {
			cost = cost.Plus(other)
		}
	}
	u.CPUNS, u.Switches, u.Cycles, u.CacheMisses = cost.CPUNS, cost.Switches, cost.Cycles, cost.CacheMisses

	each := make([]float64, len(r.tallies))
	for id := range each {
		each[id] = r.tallies[id].inside
	}
	u.WorkerFairness = jain(each)
	bySocket, workers := map[int]float64{}, map[int]float64{}
	for id, pin := range r.pool.Pins {
		bySocket[pin.Socket] += each[id]
		workers[pin.Socket]++
	}
	if len(bySocket) > 1 {
		for socket := range bySocket {
			bySocket[socket] /= workers[socket]
		}
		u.SocketFairness = jain(slices.Collect(maps.Values(bySocket)))
	}
	return u
}

// jain is Jain's fairness index, or zero if nobody did anything.
func jain(shares []float64) float64 {
	var sum, squares float64
	for _, share := range shares {
		sum += share
		squares += share * share
	}
	if squares == 0 {
		return 0
	}
	return min(1, sum*sum/(float64(len(shares))*squares))
}
