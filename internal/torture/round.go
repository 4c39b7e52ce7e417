package torture

import (
	"math/rand/v2"
	"sync/atomic"
	"time"
)

// Round starts some workers together, and records how far they overlapped. Workers
// are woken one by one, and waking hundreds takes longer than a round does.
type Round struct {
	// abreast is how many of the workers can be on a CPU at once.
	abreast  int
	patience time.Duration
	// Nobody passes awake until all have come. Those who slept there are again
	// woken one by one, so the first to pass wait briefly at ready.
	awake, ready, done latch
	handshake          handshake
	spans              []span
}

// NewRound prepares for that many workers, who have that many CPUs. A patient round is for
// a busy machine: two workers move to different CPUs, and wait through several of the
// kernel's time slices to run at once.
func NewRound(workers, cpus int, patient bool) *Round {
	r := &Round{abreast: min(workers, cpus), spans: make([]span, workers)}
	if r.patience = time.Duration(300+20*r.abreast) * time.Microsecond; patient {
		r.patience += 30 * time.Millisecond
		r.handshake.moves, r.handshake.firstCPU = true, rand.N(1<<20)
	}
	r.awake.init(workers)
	r.ready.init(r.abreast)
	r.done.init(workers)
	return r
}

var epoch = time.Now()

// Run calls f once every worker has called Run, each with its own rank.
func (r *Round) Run(rank int, f func()) {
	defer r.done.arrive()
	// With more workers than CPUs, spinning would keep the rest from coming.
	if !r.awake.arrive() && (len(r.spans) > r.abreast || !r.awake.spin(r.patience)) {
		<-r.awake.opened
	}
	hopeful := r.abreast > 1 && r.handshake.join(r.patience)
	if !r.ready.arrive() && hopeful {
		r.ready.spin(r.patience)
	}
	start := time.Since(epoch)
	f()
	r.spans[rank] = span{start, time.Since(epoch)}
}

// Done is closed when every worker has left Run.
func (r *Round) Done() <-chan struct{} { return r.done.opened }

// Finished returns how many have left it so far.
func (r *Round) Finished() uint64 { return uint64(len(r.spans)) - uint64(r.done.missing.Load()) }

// Parallel reports whether the round began with two workers running on two CPUs.
func (r *Round) Parallel() bool { return r.handshake.met.Load() }

// spinsPerClock keeps the clock out of most iterations of a waiting loop.
const spinsPerClock = 64

// handshake has the first two workers wait until both are running. They add to one
// counter, and only two CPUs can interleave the additions so often in so short a time.
type handshake struct {
	joined, beats atomic.Int32
	over, met     atomic.Bool
	// If moves is set, they first go to two neighbouring CPUs.
	moves    bool
	firstCPU int
}

// join reports false if the caller waited in vain.
func (h *handshake) join(patience time.Duration) bool {
	const proof = 64
	place := int(h.joined.Add(1))
	if place > 2 {
		return true
	}
	if h.moves {
		moveThread(h.firstCPU + place)
	}
	var last int32
	for spins, interleaved, start := 1, 0, time.Now(); !h.over.Load(); spins++ {
		beat := h.beats.Add(1)
		if beat != last+1 {
			interleaved++
		}
		if last = beat; interleaved == proof {
			h.met.Store(true)
			h.over.Store(true)
		} else if spins%spinsPerClock == 0 && time.Since(start) > patience {
			h.over.Store(true)
		}
	}
	return h.met.Load()
}

// latch opens for good at a set number of arrivals.
type latch struct {
	missing atomic.Int32
	// Spinners watch a line of their own, so as not to slow the arrivals.
	_      [128]byte
	open   atomic.Bool
	opened chan struct{}
	_      [128]byte
}

func (l *latch) init(arrivals int) {
	l.missing.Store(int32(arrivals))
	l.opened = make(chan struct{})
}

// arrive reports whether the caller need not wait.
func (l *latch) arrive() bool {
	missing := l.missing.Add(-1)
	if missing == 0 {
		l.open.Store(true)
		close(l.opened)
	}
	return missing <= 0
}

// spin reports whether the latch opened within the time.
func (l *latch) spin(patience time.Duration) bool {
	for spins, start := 1, time.Now(); !l.open.Load(); spins++ {
		if spins%spinsPerClock == 0 && time.Since(start) > patience {
			return false
		}
	}
	return true
}

// Meeting brings workers into step within a round, before work that lasts about a
// microsecond. It serves once.
type Meeting struct{ arrived atomic.Int32 }

// Attend waits until that many have come, but briefly, since they may share a CPU.
func (m *Meeting) Attend(workers int) {
	const patience = 1 << 14
	m.arrived.Add(1)
	for spins := 0; spins < patience && int(m.arrived.Load()) < workers; spins++ {
	}
}

// Pick returns one of the choices.
func Pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
