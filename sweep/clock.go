package sweep

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/atomstress/atomstress/internal/plan"
)

// clock is the time since a sweep opened, less the time that it was paused.
type clock struct {
	read   func() time.Time
	opened time.Time
	paused time.Duration
}

func newClock(read func() time.Time) *clock { return &clock{read: read, opened: read()} }

func (c *clock) now() time.Duration { return c.read().Sub(c.opened) - c.paused }

// waited discounts a wait that should have ended within a tick. It was a pause if
// it took far longer, or if the child was found stopped.
func (c *clock) waited(since time.Time, tick time.Duration, childStopped bool) {
	if took := time.Since(since); childStopped || took > 3*tick {
		c.paused += took
	}
}

// errOverdue calls off work that has passed the session's limit, or surely will.
var errOverdue = errors.New("the time ran out")

// slownessOf is how many times the usual it took to copy and start a build. An
// emulated or swamped machine is slow at everything, which is not the plan's fault.
func slownessOf(opening time.Duration) int {
	const usual = 250 * time.Millisecond
	return max(1, int(opening/usual))
}

// allow sets the deadline, and beyond it the limit, which leaves room for costs
// that nobody could foresee.
func (s *Session) allow(from, budget, reserve time.Duration) {
	const forFixedRuns = 11 * time.Second
	slowness := time.Duration(s.slowness)
	s.deadline = from + budget
	s.limit = s.deadline + reserve + max(slowness*grace, (budget+reserve)/5)
	switch {
	case s.config.Elastic:
		s.limit = math.MaxInt64
	case s.result.Header.Plan.Runs > 0:
		// A smoke test names its runs and next to no time, and must pass on a busy machine.
		s.limit = max(s.limit, slowness*forFixedRuns)
	}
}

func (s *Session) left() time.Duration { return s.deadline - s.clock.now() }

// fewestRuns is the least that a point may end with.
func (s *Session) fewestRuns() int {
	const forAnInterval = 3
	if runs := s.result.Header.Plan.Runs; runs > 0 {
		return runs
	}
	return forAnInterval
}

// hopeless reports whether the sweep cannot end by its limit, however it is cut.
func (s *Session) hopeless() bool {
	needed := s.clock.now()
	for _, p := range s.points {
		needed += p.barestCost(s.fewestRuns())
	}
	return needed > s.limit
}

// refusal names the time that would do.
func (s *Session) refusal() error {
	needed := s.clock.now()
	for _, p := range s.points {
		needed += p.barestCost(max(s.fewestRuns(), plan.MinRuns)) + p.profileCost()
	}
	return fmt.Errorf("--time %v is too short: the workloads are so slow to start and finish that this plan needs about --time %v, or fewer points, variants, workers or runs",
		s.config.Budget+s.config.Reserve, roundUp(withMargin(needed)))
}
