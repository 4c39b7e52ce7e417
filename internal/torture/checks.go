package torture

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// These are just past what 16 and 8 bits can count.
const (
	enduranceHolds = 1<<16 + 100
	largestCrowd   = 1<<8 + 32
)

// Lock runs the scripted checks on the recipe's locks, and then random rounds.
func Lock(ctx context.Context, r *Recipe, c Config) (*Report, error) {
	return Supervise(ctx, c, func(d *Director) { (&session{Director: d, Recipe: r}).direct() })
}

// session is one call of [Lock].
type session struct {
	*Director
	*Recipe
	// broken says that exclusion has failed.
	broken atomic.Bool
	// mostReaders is the most read holds that the lock was seen to allow at once.
	mostReaders int
}

// ample is the time by which the checks that grow with a lock's speed are sized.
func (s *session) ample() time.Duration { return max(s.Time, min(8*s.Time, 2*time.Second)) }

// direct keeps one lock throughout, to collect wear.
func (s *session) direct() {
	start := time.Now()
	veteran := s.newSubject()
	s.checkAtRest(veteran, "checking a new lock")
	s.adoptCandidates()
	if s.shape.read != nil {
		s.readTogether(veteran)
	}
	s.checkTries(veteran)
	if s.shape.read != nil {
		s.overflowReaders()
		s.note("the lock had up to %d read holds at once", s.mostReaders)
		s.wakeReaders(veteran)
	}
	s.checkQuitters(veteran)
	s.endure(veteran)
	s.crowd(veteran)
	if !s.KeepProcs {
		s.changeProcs()
	}
	s.checkStarvation()
	if len(s.shape.untested) > 0 {
		s.note("not tested, for want of a known way to take and release the lock by them: %s", strings.Join(s.shape.untested, ", "))
	}
	s.playRounds(veteran, max(s.Time-time.Since(start), s.Time*3/4))
}

// enter counts a holder in.
func (s *session) enter(c *cell, weight int64) {
	if n := c.inside.Add(weight); n > writerWeight {
		s.broken.Store(true)
		s.Fail("exclusion broken: %d writers and %d readers held the lock at once", n/writerWeight, n%writerWeight)
	}
}

// newSubject ends the director if the lock cannot be used.
func (s *session) newSubject() *subject {
	defer s.doing.Store(s.doing.Load())
	s.Announce("making a lock")
	u, err := s.build()
	if err != nil {
		s.Fail("%v", err)
		runtime.Goexit()
	}
	s.Step(0)
	return u
}

// playRounds gives half its rounds a new lock, to catch faults of first use.
func (s *session) playRounds(veteran *subject, length time.Duration) {
	start := time.Now()
	random := rand.New(rand.NewPCG(s.Seed, 0))
	var inQueues time.Duration
	s.Repeat(length, EnoughRounds, func() {
		u := veteran
		if random.IntN(2) == 0 {
			u = s.newSubject()
		}
		switch tries := s.shape.quittersOf(tries); {
		case random.IntN(6) == 0:
			// Queues are slow on a lock that spins, and must leave time for the rounds.
			if q, began := s.randomQueue(random), time.Now(); inQueues <= began.Sub(start)/4 {
				s.lineUp(u, q)
				inQueues += time.Since(began)
			}
		case random.IntN(12) == 0 && len(tries) > 0:
			s.duel(u, [2]*method{Pick(random, tries...), Pick(random, tries...)})
		default:
			s.play(u, s.randomTraffic(random))
		}
	})
}

// checkAtRest makes sure that the lock is free, by every way of taking it.
func (s *session) checkAtRest(u *subject, doing string) {
	const retry = 50 * time.Microsecond
	s.quitIfOver()
	h := u.handle(0)
	for _, key := range u.keys {
		for _, m := range s.shape.quitters {
			s.Announce(fmt.Sprintf("%s: %s keeps failing although nobody holds the lock", doing, m.name))
			for {
				s.quitIfOver()
				if unlock, ok := h.attempt(m, call{key: key, ctx: context.Background(), wait: time.Second}); ok {
					unlock()
					break
				}
				time.Sleep(retry)
			}
		}
		s.Announce(doing + ": taking the lock, which nobody holds")
		for _, m := range s.shape.modes() {
			h.take(m, key)()
		}
		s.Step(0)
	}
}

// endure takes the lock alone, often enough to wrap a small counter. A slow lock is
// let off after a time. It is judged by its quickest stretch, which load cannot slow.
func (s *session) endure(u *subject) {
	const stretch = 64
	s.Announce(fmt.Sprintf("one goroutine took and released the lock %d times", enduranceHolds))
	for _, m := range s.shape.modes() {
		h, quickest := u.handle(0), time.Hour
		for holds := 0; holds < enduranceHolds && !s.stop.Load(); holds += stretch {
			if holds > 2*stretch && quickest*time.Duration(holds/stretch) > s.ample()/6 {
				s.note("the time allowed only %d calls of %s in a row", holds, m.name)
				break
			}
			start := time.Now()
			for range stretch {
				h.take(m, u.keys[0])()
				s.Step(0)
			}
			quickest = min(quickest, time.Since(start))
		}
	}
}

// crowd lines up ever more waiters behind a writer. It stops early for waiters that
// spin without yielding, hundreds of whom would take minutes.
func (s *session) crowd(u *subject) {
	start := time.Now()
	for size := largestCrowd / 32; size <= largestCrowd; size *= 2 {
		waiters := min(size, s.Capacity-1)
		doing := fmt.Sprintf("%d writers waited behind one (locktest.Capacity sets a limit)", waiters)
		s.Announce(doing)
		var group sync.WaitGroup
		var arrived atomic.Int32
		holder := s.hold(u, 0, s.shape.write)
		for id := range waiters {
			h := u.handle(id + 1)
			s.spawnIn(&group, func() {
				arrived.Add(1)
				s.Step(id)
				unlock := h.take(s.shape.write, u.keys[0])
				s.enter(&u.cells[0], writerWeight)
				u.cells[0].inside.Add(-writerWeight)
				unlock()
				s.Step(id)
			})
		}
		for int(arrived.Load()) < waiters {
			runtime.Gosched()
		}
		last := size < largestCrowd && time.Since(start) > s.Time/3 && s.hogged()
		s.dismiss(holder)
		group.Wait()
		s.checkAtRest(u, "at rest after "+doing)
		if last {
			s.note("waiters are slow to yield, so only %d waited at once", waiters)
			return
		}
	}
}
