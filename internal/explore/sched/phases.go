package sched

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/explore/findings"
	"github.com/atomstress/atomstress/internal/explore/search"
)

const (
	// restarts is how often a bound is begun again when the program has not repeated
	// itself. What it sets up on first use explains a few such times.
	restarts = 8
	// mostChoices is the length beyond which not even one preemption could be tried everywhere.
	mostChoices = 100_000
	// mostStates bounds the memory of one exhaustive search.
	mostStates = 4 << 20
	// mostSeeds is how many random schedules a target gets if only its random numbers are left to vary.
	mostSeeds = 20_000
	// plainTimeouts is how many schedules decide whether the test counts on a timeout, or a fifth as many if they are slow.
	plainTimeouts = 200
)

func (s *survey) openTargets() (open []*target) {
	faulty := map[string]bool{}
	for _, t := range s.targets {
		faulty[t.Family] = faulty[t.Family] || t.Family != "" && t.Fault != nil
	}
	for _, t := range s.targets {
		if t.open() && !faulty[t.Family] {
			open = append(open, t)
		}
	}
	return open
}

// outcome is what one schedule of a search came to.
type outcome int

const (
	passed outcome = iota
	// faulty means that the target now has a fault.
	faulty
	unfinished
	// excused means that it failed because a watchdog expired, which no later schedule will offer.
	excused
)

// try runs one schedule of a search, and judges it.
func (s *survey) try(t *target, o options) outcome {
	r, _ := s.run(t, false, o)
	switch {
	case r.unfinished != "":
		return unfinished
	case r.fault == nil && !r.stalledOut:
		r.fault = s.noteIdlers(t, r, o.seed)
	case len(r.early) > 0 && (r.fault != nil || !t.probed[r.early[0]]) && s.findWatchdogs(t, r.early):
		return excused
	}
	if r.fault == nil {
		return passed
	}
	s.shorten(t, r.fault)
	return faulty
}

// noteIdlers returns a leak if the workers of some go statement are left idle in one schedule, and all end in another.
func (s *survey) noteIdlers(t *target, r result, seed int) *findings.Fault {
	w := &s.scheduler.world
	for _, g := range r.idlers {
		if _, known := t.idled[g.birth]; !known && r.settled {
			t.idled[g.birth] = findings.Schedule{Target: t.Name, Detours: r.taken, Seed: seed, Timeouts: len(r.early) > 0, Leaks: true}
		}
		if !slices.Contains(t.idleBirths, g.birth) {
			t.idleBirths = append(t.idleBirths, g.birth)
			t.Idle = append(t.Idle, event{findings.Step{Goroutine: int(g.id), What: g.op.name}, g.place}.resolve())
		}
	}
	for _, g := range w.all {
		if !t.ended[g.birth] && !slices.ContainsFunc(w.live, func(left *goroutine) bool { return left.birth == g.birth }) {
			t.ended[g.birth] = true
		}
	}
	for _, birth := range t.idleBirths {
		if schedule, idled := t.idled[birth]; idled && t.ended[birth] {
			return &findings.Fault{Kind: findings.Leak, Schedule: schedule}
		}
	}
	return nil
}

// findWatchdogs marks the timeouts that the test counts on not to expire, and
// reports whether there are any among these. It counts on one if it fails when that
// expires with no race, or if it is never seen to pass when that expires.
func (s *survey) findWatchdogs(t *target, statements []uint32) bool {
	w := &s.scheduler.world
	t.probed[statements[0]] = true
	guilty := slices.Clone(statements)
	for i, start := 0, time.Now(); i < 5*plainTimeouts; i++ {
		plain := i < plainTimeouts/5 || i < plainTimeouts && time.Since(start) < s.Time/8
		if !plain && len(guilty) == 0 {
			break
		}
		chooser := newSampler(w, t.source, t.choices)
		if plain {
			chooser = &plainTimeout{ranking{w: w, source: t.source}, statements, math.Pow(0.02, t.source.Float64())}
		}
		r, _ := s.run(t, false, options{chooser: chooser, timeouts: true, asGoTest: true, seed: t.newSeed()})
		if r.unfinished != "" {
			guilty = statements // There is no time to clear them.
			break
		}
		// go test passes a leak, and no test can be said to expect a deadlock on a lock.
		if r.fault == nil || r.fault.Kind == findings.Leak || r.lockedOut {
			guilty = slices.DeleteFunc(guilty, func(statement uint32) bool { return slices.Contains(r.felt, statement) })
		} else if plain && !r.contended && len(r.early) > 0 {
			guilty = r.early
			break
		}
	}
	for _, statement := range guilty {
		s.scheduler.watchdogs[statement] = true
	}
	return len(guilty) > 0
}

// deepen raises the bound of whichever target has had the fewest schedules, so that a
// large one cannot keep a small one from its third preemption.
func (s *survey) deepen(end time.Time) {
	for time.Now().Before(end) {
		open := slices.DeleteFunc(s.openTargets(), func(t *target) bool {
			return t.All || t.stalled || t.choices >= mostChoices || t.Preemptions >= s.Preemptions
		})
		if len(open) == 0 {
			return
		}
		t := slices.MinFunc(open, func(a, b *target) int { return cmp.Compare(a.runs, b.runs) })
		// Most need far less than an equal share, so each may take several.
		bound, allowed, start, before := t.Preemptions+1, time.Until(end)/time.Duration(min(len(open), 3)), time.Now(), s.runs
		if t.hopeless(bound, allowed) {
			allowed /= 8
		}
		s.exhaust(t, bound, allowed)
		t.took, t.runs = time.Since(start), s.runs-before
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
	end := time.Now().Add(allowed)
	for tries := 0; ; {
		// The clock is read here, since a timer's goroutine would look like the test's.
		ctx, cancel := context.WithCancel(context.Background())
		var last outcome
		found, err := search.Systematic{
			Preemptions: bound, Fingerprint: s.scheduler.world.fingerprint, MostStates: mostStates,
			Run: func(c *search.Cursor) bool {
				if last = s.try(t, options{chooser: c, timeouts: true}); last != passed || time.Now().After(end) {
					cancel()
				}
				return false
			},
		}.Search(ctx)
		cancel()
		changed := last == passed && errors.Is(err, search.ErrUnrepeatable)
		switch {
		case last == passed && err == nil:
			t.Preemptions, t.Schedules, t.All = bound, int64(min(found.Schedules, findings.Countless)), !found.Cut
			return
		case last != excused && (!changed || tries == restarts) || time.Now().After(end):
			t.stalled, t.Unrepeatable = true, changed
			return
		case changed:
			tries++
		}
	}
}

// sample runs random schedules of whichever target has had the least time for them.
func (s *survey) sample(end time.Time) {
	const batch = time.Millisecond
	wants := func(t *target) bool { return t.open() && t.tries < s.Random && (!t.All || t.tries < mostSeeds) }
	for time.Now().Before(end) {
		open := slices.DeleteFunc(s.openTargets(), func(t *target) bool { return !wants(t) })
		if len(open) == 0 {
			return
		}
		t, start := slices.MinFunc(open, func(a, b *target) int { return cmp.Compare(a.sampled, b.sampled) }), time.Now()
		for ; wants(t) && time.Since(start) < batch; t.tries++ {
			o := options{chooser: newSampler(&s.scheduler.world, t.source, t.choices), seed: t.newSeed(), timeouts: t.tries%2 == 1}
			if t.Obstacle != "" {
				o.share = s.Time / 32 // It cannot pass, but the start of a schedule may show a fault.
			}
			if s.try(t, o) == passed {
				t.Random++
			}
		}
		t.sampled += time.Since(start)
	}
}

// shorten records the fault with as few detours as it needs.
func (s *survey) shorten(t *target, fault *findings.Fault) {
	end := time.Now().Add(s.Shortening())
	// If even the first schedule fails now, the fault has spoilt some global, and nothing more can be learnt.
	if r, _ := s.run(t, false, options{deadline: end}); r.fault == nil {
		fault.Schedule = fault.Schedule.Shorten(end, func(shorter findings.Schedule) *findings.Fault {
			r, _ := s.run(t, false, following(shorter, end, false))
			if r.fault == nil || r.fault.Kind != fault.Kind {
				return nil
			}
			return r.fault
		})
	}
	s.describe(t, fault)
}
