package torture

import (
	"context"
	"time"
)

// adoptCandidates finds out which of the methods with unknown names take the
// lock, and in which mode, by calling each on a lock of its own.
func (s *session) adoptCandidates() {
	for _, m := range s.shape.candidates {
		s.Announce("calling " + m.name + " to see whether it takes the lock")
		if s.takesLock(s.newSubject(), m) {
			s.shape.quitters = append(s.shape.quitters, m)
		} else if m.kind != tries || wordsOf(m.name).has(takingWords) {
			s.shape.untested = append(s.shape.untested, m.name)
		}
	}
}

// takesLock calls m on a free lock, and sees whom that keeps out.
func (s *session) takesLock(u *subject, m *method) bool {
	// A wrong "yes" would fail a sound lock, so the others get ample time.
	const periods, calls = 5 * periodsToBlock, 20
	if !s.shape.pair(m, false) && !s.shape.pair(m, true) {
		return false
	}
	h, ok := u.handle(0), false
	var unlock func()
	returned, leave, gone := make(chan struct{}), make(chan struct{}), make(chan struct{})
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	s.spawn(func() {
		defer close(gone)
		func() {
			defer close(returned)
			defer func() { _ = recover() }() // A method that panics here is not a way in.
			for i := 0; i < calls && !ok && ctx.Err() == nil; i++ {
				unlock, ok = h.attempt(m, call{key: u.keys[0], ctx: ctx, wait: 10 * time.Millisecond})
			}
		}()
		select {
		case <-leave:
			unlock()
		case <-ctx.Done():
		}
	})
	if !s.comes(returned, periods) || !ok {
		return false
	}
	for _, other := range []*method{s.shape.read, s.shape.write} {
		if other == nil {
			continue
		}
		c := s.start(u, 1, caller{method: other})
		if s.comes(c.returned, periods) {
			s.dismiss(c)
			continue
		}
		if !s.shape.pair(m, s.shape.read != nil && !other.reading) {
			return false
		}
		close(leave)
		s.await(gone)
		s.dismiss(c)
		return true
	}
	return false
}
