package survey

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/explore/findings"
	"github.com/atomstress/atomstress/internal/explore/sched"
	"github.com/atomstress/atomstress/internal/explore/search"
)

const (
	// shortening is how long to look for a shorter way to a fault, in each of two ways.
	shortening = time.Second
	// restarts is how often a bound is begun again when the program has not repeated
	// itself. What it sets up on first use explains a few such times.
	restarts = 8
	// mostChoices is the length beyond which not even one preemption could be tried everywhere.
	mostChoices = 100_000
)

func (s *survey) openTargets() (open []*target) {
	for _, t := range s.targets {
		if t.open() && !s.faultIn(t.Family) {
			open = append(open, t)
		}
	}
	return open
}

// fails runs a schedule of t, which is taken for a livelock once it is far longer than the first.
func (s *survey) fails(t *target, chooser search.Chooser, seed int) *findings.Fault {
	limit := min(10*sched.LongSpin+20*t.steps, sched.MostSteps)
	result, _ := s.run(t, false, sched.Options{Chooser: chooser, Seed: seed, Limit: limit})
	if result.Busy && 20*t.steps > limit {
		return nil
	}
	return result.Fault
}

// deepen raises the bound of whichever target has had the fewest schedules, so
// that a large one cannot keep a small one from its third preemption.
func (s *survey) deepen(end time.Time) {
	for time.Now().Before(end) {
		open := slices.DeleteFunc(s.openTargets(), func(t *target) bool {
			return t.stalled || t.choices >= mostChoices || t.Preemptions >= s.Preemptions
		})
		if len(open) == 0 {
			return
		}
		t := slices.MinFunc(open, func(a, b *target) int { return cmp.Compare(a.Schedules, b.Schedules) })
		// Most need far less than an equal share, so each may take several.
		bound, allowed, start := t.Preemptions+1, time.Until(end)/time.Duration(min(len(open), 3)), time.Now()
		if t.hopeless(bound, allowed) {
			allowed /= 8
		}
		s.exhaust(t, bound, allowed)
		t.took = time.Since(start)
	}
}

// hopeless guesses that a bound cannot be finished, so that random schedules are
// the better use of the time. A crowd can start in too many orders, and a
// preemption can come at any choice.
func (t *target) hopeless(bound int, allowed time.Duration) bool {
	const crowd, margin = 12, 30
	if bound == 0 {
		return t.Goroutines > crowd
	}
	return t.took.Seconds()*float64(t.choices/bound) > margin*allowed.Seconds()
}

func (s *survey) exhaust(t *target, bound int, allowed time.Duration) {
	// The clock is read here, since a timer's goroutine would look like the test's.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	end := time.Now().Add(allowed)
	var fault *findings.Fault
	systematic := search.Systematic{Preemptions: bound, Run: func(c *search.Cursor) bool {
		found := s.fails(t, c, 0)
		if fault == nil && found != nil {
			fault, end = found, time.Now().Add(shortening)
		}
		if time.Now().After(end) {
			cancel()
		}
		return found != nil
	}}
	outcome, err := systematic.Search(ctx)
	for try := 0; try < restarts && errors.Is(err, search.ErrUnrepeatable) && !outcome.Failed; try++ {
		outcome, err = systematic.Search(ctx)
	}
	switch {
	case outcome.Failed:
		s.shorten(t, outcome.Detours, 0, fault)
	case err != nil:
		t.stalled, t.Unrepeatable = true, errors.Is(err, search.ErrUnrepeatable)
	default:
		t.Preemptions, t.Schedules, t.All = bound, int64(outcome.Schedules), !outcome.Cut
	}
}

// sample runs random schedules of each target in turn.
func (s *survey) sample(end time.Time) {
	source := rand.New(rand.NewPCG(rand.Uint64(), 0))
	open := s.openTargets()
	for round := 0; round < s.Random && len(open) > 0 && (round == 0 || time.Now().Before(end)); round++ {
		for _, t := range open {
			random, seed := search.NewRandom(source, t.choices), 0
			if s.scheduler.Dice {
				seed = round
			}
			t.Random++
			if fault := s.fails(t, random, seed); fault != nil {
				s.shorten(t, random.Detours, seed, fault)
				open = s.openTargets()
				break
			}
		}
	}
}

func (s *survey) shorten(t *target, detours []search.Detour, seed int, fault *findings.Fault) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	end := time.Now().Add(shortening)
	// If even the first schedule fails now, the fault has spoilt some global, and nothing more can be learnt.
	if s.fails(t, new(search.Follower), 0) == nil {
		detours = search.Shorten(ctx, detours, func(c search.Chooser) bool {
			if time.Now().After(end) {
				cancel()
			}
			return s.fails(t, c, seed) != nil
		})
	}
	s.describe(t, findings.Schedule{Target: t.Name, Detours: detours, Seed: seed}, fault)
}
