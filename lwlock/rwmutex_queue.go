package lwlock

import "sync/atomic"

// rwQueue follows the writers at the gate, and shares the gate's cache line. It
// affects speed and fairness, and nothing else.
//
// While writers are queued, new ones go through the gate too. If holds are very short
// that costs far more than a hold, so now and then the writer at the gate allows a
// bypass: whoever is running may take the claim directly, until the next has woken.
type rwQueue struct {
	length atomic.Int32
	// bypasses counts in its low bits the useless bypasses in a row, and from rwUntilBypass up
	// how many more must be served before the next.
	bypasses atomic.Int32
	// overtakes counts the writers that have found the gate free since one was served.
	overtakes atomic.Int32
}

const (
	// rwBypassesPerRound bounds the bypasses that a queued writer waits through. Each takes
	// about one wakeup, so together they are near sync.Mutex's 1 ms of overtaking.
	rwBypassesPerRound = 8
	// A bypass is useless if it did not make the lock busy. One may seem so only because its
	// holder is between processors, so holds are taken to be long after rwUselessBypasses in a row.
	rwUselessBypasses, rwUntilBypass = 6, 8
	// While holds are long, rwBetweenUselessBypasses more are served between bypasses, and
	// rwFirmOvertakes may overtake before the gate stops binding.
	rwBetweenUselessBypasses, rwFirmOvertakes = 48, 256
	// rwOvertakesPerRound bounds the writes that a queued writer waits through while
	// others spin.
	rwOvertakesPerRound = 2048
)

func (q *rwQueue) served() {
	q.length.Add(-1)
	if bypasses := q.bypasses.Load(); bypasses >= rwUntilBypass {
		q.bypasses.Store(bypasses - rwUntilBypass)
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
// A long queue is neglected at once, but to unbind it only pays if bypasses do.
func (q *rwQueue) futile() bool {
	return q.neglected() && (q.bypasses.Load()%rwUntilBypass < rwUselessBypasses || q.overtakes.Load() >= rwFirmOvertakes)
}

// endBypass is for a writer that has waited. One that overtook must not stand aside
// in its place, on a processor that the woken one needs.
func (q *rwQueue) endBypass(busy bool) {
	useless := int32(0)
	if !busy {
		useless = q.bypasses.Load()%rwUntilBypass + 1
	}
	if useless >= rwUselessBypasses {
		q.putOffBypasses()
	} else {
		q.bypasses.Store((1+q.length.Load()/rwBypassesPerRound)*rwUntilBypass + useless)
	}
}

func (q *rwQueue) putOffBypasses() {
	q.bypasses.Store((rwBetweenUselessBypasses+q.length.Load()/rwBypassesPerRound)*rwUntilBypass + rwUselessBypasses)
}

// bindsNewcomers reports whether they must go through the gate.
func (q *rwQueue) bindsNewcomers() bool {
	return q.length.Load() > 0 && q.bypasses.Load() >= rwUntilBypass && !q.futile()
}
