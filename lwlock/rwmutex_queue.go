package lwlock

import "sync/atomic"

// rwQueue follows the writers at the gate, and shares the gate's cache line. It
// affects speed and fairness, and nothing else.
//
// While writers are queued, new ones go through the gate too. If holds are very short
// that costs far more than a hold, so now and then the writer at the gate grants a
// lease: whoever is running may take the claim directly, until the next has woken.
type rwQueue struct {
	length atomic.Int32
	// untilLease is how many more must be served before the next lease.
	untilLease atomic.Int32
	// overtakes counts the writers that have found the gate free since one was served.
	overtakes atomic.Int32
}

const (
	// rwLeasesPerRound bounds the leases that a queued writer waits through. Each takes
	// about one wakeup, so together they are near sync.Mutex's 1 ms of overtaking.
	rwLeasesPerRound = 8
	// rwAfterVainLease are served after a lease that did not make the lock busy.
	rwAfterVainLease = 48
	// rwOvertakesPerRound bounds the writes that a queued writer waits through while
	// others spin.
	rwOvertakesPerRound = 2048
)

func (q *rwQueue) served() {
	q.length.Add(-1)
	q.untilLease.Store(max(0, q.untilLease.Load()-1))
	q.overtakes.Store(0)
}

func (q *rwQueue) overtaken() {
	if q.length.Load() > 0 && !q.neglected() {
		q.overtakes.Add(1)
	}
}

// neglected reports that the writer whom the gate has woken is not getting to run.
// Callers that always won by spinning would keep their processors from it.
func (q *rwQueue) neglected() bool {
	return int64(q.overtakes.Load())*int64(q.length.Load()) > rwOvertakesPerRound
}

// endLease is for a writer that has waited. One that overtook must not stand aside
// in its place, on a processor that the woken one needs.
func (q *rwQueue) endLease(busy bool) {
	if busy {
		q.untilLease.Store(1 + q.length.Load()/rwLeasesPerRound)
	} else {
		q.untilLease.Store(rwAfterVainLease + q.length.Load()/rwLeasesPerRound)
	}
}

// bindsNewcomers reports whether they must go through the gate. That is of no use
// once it has failed to get the front of the queue served.
func (q *rwQueue) bindsNewcomers() bool {
	return q.length.Load() > 0 && q.untilLease.Load() > 0 && !q.neglected()
}
