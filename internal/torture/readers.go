package torture

import (
	"fmt"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

func (s *session) readTogether(u *subject) {
	s.Announce("one reader held the lock and waited for a second to join it")
	s.dismiss(s.hold(u, 0, s.shape.read), s.hold(u, 1, s.shape.read))
	s.mostReaders = 2
}

// wakeReaders queues ever more readers behind a writer, up to as many as can
// share a free lock. When the writer leaves they must all get in together.
func (s *session) wakeReaders(u *subject) {
	start, hogged := time.Now(), false
	for _, size := range []int{2, 3, 10, 40, 300, 1100} {
		size = min(size, s.mostReaders, s.Capacity-1)
		doing := fmt.Sprintf("%d readers waited behind a writer", size)
		s.Announce(doing)
		writer := s.hold(u, 0, s.shape.write)
		var readers []*caller
		for len(readers) < size && !hogged {
			readers = append(readers, s.start(u, 1+len(readers), caller{method: s.shape.read}))
			// Each test wakes every waiter that spins, so tests grow rarer.
			hogged = len(readers) > 2 && bits.OnesCount(uint(len(readers)-1)) == 1 && time.Since(start) > s.Time && s.hogged()
		}
		s.pause(longPause)
		s.dismiss(writer)
		for in, reader := range readers {
			s.Announce(fmt.Sprintf("%s: it left, and the readers do not share the lock (number %d is still outside)", doing, in+1))
			s.await(reader.returned)
		}
		s.dismiss(readers...)
		if s.checkAtRest(u, "at rest after "+doing); hogged || size == s.mostReaders {
			return
		}
	}
}

// pileSizes are where a count of readers may wrap, turn negative or reach a writer's mark.
var pileSizes = []int{4, 8, 16, 32, 64, 100, 128, 256, 512, 1000, 1 << 10, 1 << 11, 1 << 12, 1 << 13, 10_000, 1 << 14, 1 << 15, 1 << 16}

const (
	// Each hold needs a handle if the lock has them, and handles may be large.
	largestPileOfHandles = 1 << 12
	// Piles up to this size are made however slow the lock.
	smallPile = 32
)

// overflowReaders piles up ever more read holds, until the lock or the time allows no more.
func (s *session) overflowReaders() {
	var perHold time.Duration
	for _, size := range pileSizes {
		tooSlow := size > smallPile && perHold*time.Duration(size) > s.ample()/4
		if tooSlow || size > largestPile || size >= s.Capacity || s.ownHandles && size > largestPileOfHandles {
			return
		}
		var complete bool
		if perHold, complete = s.pileUp(s.newSubject(), size); !complete {
			return
		}
		s.mostReaders = size
	}
}

// pile is many read holds on one lock.
type pile struct {
	*session
	subject *subject
	// writer is the handle for tries.
	writer *handle
	// A reader sends on answered when the lock lets it in or panics, and stays until leave is closed.
	answered, leave chan struct{}
	// refusal is the lock's panic at its limit.
	refusal atomic.Pointer[string]
}

// pileUp takes size read holds. A writer must stay out beside all of them, and
// beside the last that remains. A lock may set a limit, by making a reader wait
// or by a panic of its own, and then the pile is not complete. The time for a hold
// is the median, which a busy machine does not raise.
func (s *session) pileUp(u *subject, size int) (perHold time.Duration, complete bool) {
	doing := fmt.Sprintf("up to %d readers held the lock at once (locktest.Capacity sets a limit)", size)
	s.Announce(doing)
	p := &pile{session: s, subject: u, writer: u.handle(0), answered: make(chan struct{}, 1), leave: make(chan struct{})}
	u.handle(size)
	times := make([]time.Duration, 0, size)
	first := s.hold(u, 1, s.shape.read)
	var readers sync.WaitGroup
	complete = true
	// A goroutine for each hold, since a lock may forbid recursive ones.
	for n := 2; n <= size && complete; n++ {
		start := time.Now()
		s.spawnIn(&readers, func() { p.read(n) })
		complete = s.comes(p.answered, 2*periodsToBlock) && p.refusal.Load() == nil && !s.stop.Load()
		times = append(times, time.Since(start))
		if complete && (n <= 300 || n%256 == 0 || n%250 == 0) {
			p.tryToWrite()
		}
	}
	slices.Sort(times)
	perHold = times[len(times)/2]
	crowd := &caller{leave: p.leave, gone: make(chan struct{})}
	go func() { readers.Wait(); close(crowd.gone) }()
	others := []*caller{crowd}
	if refusal := p.refusal.Load(); refusal != nil {
		// The lock may be in any state, so the holds stay.
		s.note("the lock refused to have %d read holds at once, with the panic %q", size, *refusal)
		return perHold, false
	}
	if complete {
		pause := min(2*shortPause+time.Duration(size)*50, longPause)
		writer := s.start(u, 0, caller{method: s.shape.write})
		s.pause(pause)
		s.dismiss(others...)
		s.pause(pause)
		others = []*caller{writer}
	}
	s.dismiss(append(others, first)...)
	s.checkAtRest(u, "at rest after "+doing)
	return perHold, complete
}

func (p *pile) read(n int) {
	unlock := p.take(n)
	if p.answered <- struct{}{}; unlock == nil {
		return
	}
	if p.stay(p.leave); p.refusal.Load() == nil {
		p.subject.cells[0].inside.Add(-1)
		unlock()
		p.Step(0)
	}
}

// take returns nil if the lock panics.
func (p *pile) take(n int) (unlock func()) {
	defer p.catchRefusal()
	unlock = p.subject.handle(n).take(p.shape.read, p.subject.keys[0])
	p.enter(&p.subject.cells[0], 1)
	return unlock
}

func (p *pile) tryToWrite() {
	for _, m := range p.shape.quitters {
		if m.kind != tries || m.reading {
			continue
		}
		if _, ok := p.writer.attempt(m, call{key: p.subject.keys[0]}); ok {
			p.enter(&p.subject.cells[0], writerWeight)
		}
	}
}

// catchRefusal tells a lock that says "too many readers" from one that crashes.
func (p *pile) catchRefusal() {
	switch cause := recover().(type) {
	case nil:
	case runtime.Error:
		p.failPanic(cause)
	default:
		p.refusal.Store(new(fmt.Sprint(cause)))
	}
}
