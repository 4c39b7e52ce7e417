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
	// leases counts in its low bits the vain leases in a row, and from rwUntilLease up
	// how many more must be served before the next.
	leases atomic.Int32
	// overtakes counts the writers that have found the gate free since one was served.
	overtakes atomic.Int32
}

const (
	// rwLeasesPerRound bounds the leases that a queued writer waits through. Each takes
	// about one wakeup, so together they are near sync.Mutex's 1 ms of overtaking.
	rwLeasesPerRound = 8
	// A lease is vain if it did not make the lock busy. One may seem so only because its
	// holder is between processors, so holds are taken to be long after rwVainLeases in a row.
	rwVainLeases, rwUntilLease = 6, 8
	// While holds are long, rwBetweenVainLeases more are served between leases, and
	// rwFirmOvertakes may overtake before the gate stops binding.
	rwBetweenVainLeases, rwFirmOvertakes = 48, 256
	// rwOvertakesPerRound bounds the writes that a queued writer waits through while
	// others spin.
	rwOvertakesPerRound = 2048
)

func (q *rwQueue) served() {
	q.length.Add(-1)
	if leases := q.leases.Load(); leases >= rwUntilLease {
		q.leases.Store(leases - rwUntilLease)
	}
	if q.overtakes.Load() != 0 {
		q.overtakes.Store(0)
	}
}

func (q *rwQueue) overtaken() {
	if q.length.Load() > 0 && !q.futile() {
		q.overtakes.Add(1)
	}
}

// neglected reports that the writer whom the gate has woken is not getting to run.
// Callers that always won by spinning would keep their processors from it.
func (q *rwQueue) neglected() bool {
	return int64(q.overtakes.Load())*int64(q.length.Load()) > rwOvertakesPerRound
}

// futile reports that the gate has failed to get the front of the queue served.
// A long queue is neglected at once, but to unbind it only pays if leases do.
func (q *rwQueue) futile() bool {
	return q.neglected() && (q.leases.Load()%rwUntilLease < rwVainLeases || q.overtakes.Load() >= rwFirmOvertakes)
}

// endLease is for a writer that has waited. One that overtook must not stand aside
// in its place, on a processor that the woken one needs.
func (q *rwQueue) endLease(busy bool) {
	vain := int32(0)
	if !busy {
		vain = q.leases.Load()%rwUntilLease + 1
	}
	if vain >= rwVainLeases {
		q.putOffLeases()
	} else {
		q.leases.Store((1+q.length.Load()/rwLeasesPerRound)*rwUntilLease + vain)
	}
}

func (q *rwQueue) putOffLeases() {
	q.leases.Store((rwBetweenVainLeases+q.length.Load()/rwLeasesPerRound)*rwUntilLease + rwVainLeases)
}

// bindsNewcomers reports whether they must go through the gate.
func (q *rwQueue) bindsNewcomers() bool {
	return q.length.Load() > 0 && q.leases.Load() >= rwUntilLease && !q.futile()
}
