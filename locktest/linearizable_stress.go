package locktest

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/atomstress/atomstress/internal/torture"
)

// stressTest runs programs on real goroutines.
type stressTest struct {
	*spec
	*torture.Director
	random *rand.Rand
	// found is the best account of a failure so far. It is what the user needs even
	// if a hang follows, as one does after a panic under a lock.
	found *atomic.Pointer[string]
}

func (s *spec) stress(ctx context.Context, c config) (*torture.Report, error) {
	var found atomic.Pointer[string]
	report, err := torture.Supervise(ctx, c.Config, func(d *torture.Director) {
		(&stressTest{s.watchedBy(d), d, rand.New(rand.NewPCG(c.Seed, 0)), &found}).direct()
	})
	if failure := found.Load(); failure != nil {
		return &torture.Report{Fault: *failure}, nil
	}
	return report, err
}

// watchedBy returns a copy of s whose every call counts as progress.
func (s *spec) watchedBy(d *torture.Director) *spec {
	return &spec{s.names, func() object {
		o := s.newObject()
		d.Step(0)
		return func(c *Call) {
			o(c)
			d.Step(max(c.column, 0))
		}
	}}
}

const mustNotWait = "an operation must not wait for another, so give one that tries"

func (s *stressTest) direct() {
	s.Announce("calling each operation alone; " + mustNotWait)
	m, failure := s.survey()
	s.conclude(failure, nil)
	var programs []namedProgram
	draw := func() { programs = m.programs(s.random, allShapes, s.Capacity) }
	s.Unwatched(draw)
	s.Repeat(s.Time, max(len(programs), torture.EnoughRounds), func() {
		if len(programs) == 0 {
			s.Unwatched(draw)
		}
		next := programs[0]
		s.Announce(fmt.Sprintf("making the calls of %s one at a time; %s", next.name, mustNotWait))
		h := s.alone(next.program)
		if c := h.aborted(); c != nil {
			s.conclude(h.describeAbort(c), nil)
		}
		s.Announce(fmt.Sprintf("running the program %s; if that is no deadlock, %s", next.name, mustNotWait))
		failure, p, parallel := s.round(next.program)
		if s.conclude(failure, p); parallel || s.Abreast() == 1 {
			programs = programs[1:]
		}
	})
}

// round runs p on many objects, since starting goroutines takes far longer than a run.
func (s *stressTest) round(p program) (failure string, needed program, parallel bool) {
	const objects, longestDelay = 32, 10
	runs := make([]*execution, objects)
	for i := range runs {
		runs[i] = s.newExecution(p)
		if runs[i].perform(before) != nil {
			failure, needed = s.finish(runs[i])
			return failure, needed, false
		}
	}
	goroutines, seed := p.goroutines(), s.random.Uint64()
	abreast := min(len(goroutines), s.Abreast())
	parallel = s.Round(len(goroutines), func(rank int) {
		random := rand.New(rand.NewPCG(seed, uint64(rank)))
		for _, r := range runs {
			delay := random.IntN(1 << random.IntN(longestDelay+1))
			r.meeting.Attend(abreast)
			for range delay { // or the last to arrive would always be the first to call
			}
			if c := r.perform(goroutines[rank]); c != nil {
				s.found.CompareAndSwap(nil, new(history{*c}.describeAbort(c)))
				return
			}
		}
	})
	for i := 0; i < len(runs) && failure == ""; i++ {
		failure, needed = s.finish(runs[i])
	}
	return failure, needed, parallel
}

// conclude ends the test if there is a failure. First it drops each call of the
// program without which that still fails.
func (s *stressTest) conclude(failure string, p program) {
	const limit, margin = 5 * time.Second, 30
	if failure == "" {
		return
	}
	s.found.Store(&failure)
	start := time.Now()
	// fails returns the rounds that it took, or zero.
	fails := func(p program, rounds int) (needed program, took int) {
		for took = 1; took <= rounds && len(p.goroutines()) > 1 && time.Since(start) < limit; took++ {
			if failure, needed, _ := s.round(p); needed != nil {
				s.found.Store(&failure)
				return needed, took
			}
		}
		return nil, 0
	}
	// A rare failure needs more rounds before its absence means anything.
	_, took := fails(p, math.MaxInt)
	for i := len(p) - 1; i >= 0; i-- {
		if needed, _ := fails(slices.Delete(slices.Clone(p), i, i+1), margin*took); needed != nil {
			p, i = needed, min(i, len(needed))
		}
	}
	runtime.Goexit()
}
