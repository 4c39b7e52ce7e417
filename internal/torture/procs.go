package torture

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"
)

// procsToken lets one director at a time change GOMAXPROCS.
var procsToken = make(chan struct{}, 1)

// procs is a director's loan of GOMAXPROCS. The supervisor ends it if the director cannot.
type procs struct {
	mu sync.Mutex
	// original is zero unless the loan is running.
	original       int
	changed, ended bool
}

// borrowProcs waits for the loan, and returns GOMAXPROCS.
func (d *Director) borrowProcs() int {
	for ; ; time.Sleep(time.Millisecond) {
		if original := d.procs.tryBorrow(); original > 0 {
			return original
		}
		d.Step(0)
	}
}

func (p *procs) tryBorrow() (original int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended {
		runtime.Goexit()
	}
	select {
	case procsToken <- struct{}{}:
		p.original = runtime.GOMAXPROCS(0)
	default:
	}
	return p.original
}

func (p *procs) set(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.ended {
		runtime.GOMAXPROCS(n)
		p.changed = true
	}
}

func (p *procs) giveBack() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.original == 0 {
		return
	}
	// Setting a number stops the runtime from following the CPU limit.
	if p.changed && os.Getenv("GOMAXPROCS") == "" {
		runtime.SetDefaultGOMAXPROCS()
	}
	if p.changed && runtime.GOMAXPROCS(0) != p.original {
		runtime.GOMAXPROCS(p.original)
	}
	p.original, p.changed = 0, false
	<-procsToken
}

// end gives back any loan, and refuses another.
func (p *procs) end() {
	p.mu.Lock()
	p.ended = true
	p.mu.Unlock()
	p.giveBack()
}

// changeProcs shrinks and grows GOMAXPROCS during holds, as the runtime does when
// a container's CPU limit changes.
func (s *session) changeProcs() {
	usual := s.borrowProcs()
	defer s.procs.giveBack()
	// A reader may pick its shard at random, so many locks are held at once.
	copies := 4 * len(s.shape.modes())
	if s.waitersHog() {
		copies = 1
	}
	wide := max(8, 2*usual)
	var locks []*subject
	for _, n := range []int{usual, 1, wide} {
		s.procs.set(n)
		for range copies {
			locks = append(locks, s.newSubject())
		}
	}
	for _, change := range [][2]int{{wide, 1}, {1, wide}, {wide, usual}, {usual, wide}} {
		for _, holder := range s.shape.modes() {
			s.holdAcross(locks, holder, change[0], change[1])
		}
	}
}

// waitersHog is hogged with a single waiter, on one processor.
func (s *session) waitersHog() bool {
	s.Announce("a writer waited behind another, with GOMAXPROCS at 1")
	s.procs.set(1)
	u := s.newSubject()
	defer s.dismiss(s.hold(u, 0, s.shape.write), s.start(u, 1, caller{method: s.shape.write}))
	return s.hogged()
}

func (s *session) holdAcross(locks []*subject, holder *method, from, to int) {
	doing := fmt.Sprintf("GOMAXPROCS went from %d to %d during a %s's hold", from, to, holder.role())
	s.Announce(doing)
	s.procs.set(from)
	var callers []*caller
	for _, u := range locks {
		callers = append(callers, s.hold(u, 0, holder))
	}
	s.procs.set(to)
	rivals := append(s.shape.modes(), s.shape.quittersOf(tries)...)
	for i, u := range locks {
		c := caller{method: rivals[i%len(rivals)]}
		if holder.reading && c.reading {
			c.method = s.shape.write
		}
		if c.kind == tries {
			c.quit = 1
		}
		callers = append(callers, s.start(u, 1, c))
	}
	s.pause(4 * shortPause)
	s.dismiss(callers...)
	// A shard that was left locked shows only while it is in use.
	s.procs.set(max(from, to))
	for _, u := range locks {
		s.checkAtRest(u, "at rest after "+doing)
	}
}
