package torture

import (
	"context"
	"runtime"
	"time"
)

// caller is a goroutine that takes the lock once, on the first key, and leaves
// when the director says so.
//
// The director cannot know that a caller has reached the lock's queue; it can
// only give it time. So a check may demand only what holds in every order of
// arrival, and demands it by waiting, which the supervisor ends if it is a hang.
type caller struct {
	*method
	// quit makes the caller give up after so long, or, if its method cancels,
	// when cancel is called. At zero it insists.
	quit time.Duration
	// leaving, if set, is given the release to make.
	leaving func(unlock func())

	cancel                context.CancelFunc
	began                 time.Time
	returned, leave, gone chan struct{}
	// held and took may be read once returned is closed.
	held bool
	took time.Duration
}

// start returns as c is about to call the lock.
func (s *session) start(u *subject, user int, c caller) *caller {
	h, calling := u.handle(user), make(chan struct{})
	ctx, cancel := context.WithCancel(context.Background())
	c.cancel, c.returned, c.leave, c.gone = cancel, make(chan struct{}), make(chan struct{}), make(chan struct{})
	s.spawn(func() {
		defer cancel()
		c.began = time.Now()
		close(calling)
		var unlock func()
		if start := time.Now(); c.quit > 0 {
			unlock, c.held = h.attempt(c.method, call{key: u.keys[0], ctx: ctx, wait: c.quit})
			c.took = time.Since(start)
		} else {
			unlock, c.held = h.take(c.method, u.keys[0]), true
		}
		if c.held {
			s.enter(&u.cells[0], c.weight())
		}
		s.Step(user)
		close(c.returned)
		if c.held {
			s.stay(c.leave)
			u.cells[0].inside.Add(-c.weight())
			if c.leaving != nil {
				c.leaving(unlock)
			} else {
				unlock()
			}
		}
		s.Step(user)
		close(c.gone)
	})
	s.await(calling)
	return &c
}

// hold returns a caller that holds the lock.
func (s *session) hold(u *subject, user int, m *method) *caller {
	c := s.start(u, user, caller{method: m})
	s.await(c.returned)
	return c
}

// dismiss lets the callers leave, in any order, and waits until they have.
func (s *session) dismiss(callers ...*caller) {
	for _, c := range callers {
		if !closed(c.leave) {
			close(c.leave)
		}
	}
	for _, c := range callers {
		s.await(c.gone)
	}
}

// stay keeps a holder inside until leave is closed or the verdict is out. Once
// exclusion is broken it never releases: that could be a fatal error, which
// would take the report with it.
func (s *session) stay(leave <-chan struct{}) {
	select {
	case <-leave:
	case <-s.over:
	}
	if s.broken.Load() {
		runtime.Goexit()
	}
}

// A goroutine that gets nowhere in this many scheduler periods is taken to be waiting.
const periodsToBlock = 8

// comes waits for an event that need not come, until nobody has got anywhere for
// so many scheduler periods. Its "no" is a good guess, which must never fail a lock.
func (s *session) comes(event <-chan struct{}, periods int) bool {
	for idle := 0; idle < periods; idle++ {
		s.Step(0)
		before := s.progress()
		select {
		case <-event:
			return true
		case <-s.over:
			runtime.Goexit()
		case <-time.After(time.Millisecond):
		}
		if s.progress() == before {
			letEveryoneRun()
		}
		if s.progress() != before {
			idle = -1
		}
	}
	return closed(event)
}

const (
	// A short pause lets a caller reach the lock's queue. A long one outlasts the
	// spinning that some locks do first.
	shortPause = 100 * time.Microsecond
	longPause  = 3 * time.Millisecond
)

// pause lets the other goroutines run. A sleep would last a millisecond at least.
func (s *session) pause(d time.Duration) {
	for start := time.Now(); time.Since(start) < d; {
		runtime.Gosched()
	}
	runtime.Gosched()
	s.Step(0)
}

// hogged reports whether waiters spin without yielding, so that each one costs every
// other goroutine a time slice. A busy machine delays only some yields.
func (s *session) hogged() bool {
	const slice, tries = 5 * time.Millisecond, 3
	for range tries {
		start := time.Now()
		s.pause(0)
		if s.pause(0); time.Since(start) < slice {
			return false
		}
	}
	return true
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
