package sweep

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/results"
)

// trialShare is the part of the budget in which trial runs watch for a change of rate.
const trialShare = 0.3

// tailSlices is how many of a variant's shortest slices, which hold some fifty operations
// of each worker, it takes for a p99 to rest on more than the first, cold ones.
const tailSlices = 40

// trials finds each variant's timing at each point, and takes its profile.
// The most crowded points go first, since they show soonest that time is short.
func (s *Session) trials(ctx context.Context) error {
	const longestWatch = 30 * time.Second
	if s.config.benchmarks != nil {
		return s.tryBenchmarks(ctx)
	}
	runs := s.config.plannedRuns()
	s.config.lengthenSlices(s.points)
	fitSlices(s.points, runs, time.Duration((1-trialShare)*float64(s.left())))
	points := slices.DeleteFunc(slices.Clone(s.points), func(p *point) bool { return p.fitted && p.profiled && p.untriedCost() == 0 })
	slices.SortStableFunc(points, func(a, b *point) int { return cmp.Compare(b.Workers, a.Workers) })
	cells := 0
	for _, p := range points {
		cells += len(p.compared())
	}
	ample := min(longestWatch, time.Duration(trialShare*float64(s.config.timeEach(s.points))))
	for i, p := range points {
		s.report(p)
		spare := s.left() - totalCost(s.points, runs)
		watch := max(p.slice, min(ample, spare/time.Duration(2*cells)))
		if err := s.explain(ctx, p, s.tryPoint(ctx, p, watch)); err != nil {
			return err
		}
		cells -= len(p.compared())
		for _, other := range points[i+1:] {
			other.expectLike(p)
		}
	}
	s.makeRoomForCommands(runs)
	return nil
}

// expectLike scales a slow drain to a smaller point of the same workload.
func (p *point) expectLike(tried *point) {
	key := tried.key
	if key.Workers = p.Workers; key == p.key && tried.drain > tried.shortest {
		p.drain = tried.drain * time.Duration(p.Workers) / time.Duration(tried.Workers)
	}
}

func (s *Session) tryPoint(ctx context.Context, p *point, watch time.Duration) error {
	var profiles []results.Profile
	for _, v := range p.compared() {
		profile, err := s.trial(ctx, p, v, watch)
		// A shorter watch is likelier to fit between pauses.
		for shorter := watch; errors.Is(err, harness.ErrPaused); {
			shorter = max(p.shortest, shorter*3/4)
			profile, err = s.trial(ctx, p, v, shorter)
		}
		if err != nil {
			return err
		}
		if profile != nil {
			profiles = append(profiles, *profile)
		}
	}
	if !p.fitted {
		p.variants[len(p.variants)-1].timing.WarmUp = time.Millisecond
		for _, v := range p.workloads() {
			// With nothing to wait for, a warm-up only pages the code in.
			if v.timing.Change == 0 && p.sliceCost(0) > v.timing.WarmUp {
				v.timing.WarmUp = 0
			}
		}
		if p.load > 0 {
			p.shareLeads()
		}
		if s.config.Header.Plan.Slice == 0 {
			p.lengthenAsTried()
		}
	}
	// To cut a slice far below its drain would save little.
	p.shortest = max(p.shortest, min(p.slice, 3*p.drain, shortestCut/5).Truncate(time.Millisecond))
	p.fitted, p.profiled = true, true
	return s.record(s.builds[0], &results.Result{Profiles: profiles})
}

// lengthenAsTried gives each variant the slice that its trial run asked for. Work that
// stalls so gets more of the time, as it must to be as precise, but the rest keep
// enough to be compared with it.
func (p *point) lengthenAsTried() {
	usual, longest := p.slice, p.slice
	for _, v := range p.workloads() {
		longest = max(longest, v.timing.Slice)
	}
	p.shareSlices(func(v *variant) time.Duration { return max(usual, longest/4, v.timing.Slice).Round(time.Millisecond) })
}

// trial finds v's timing unless that is known, and returns its profile if one is due.
func (s *Session) trial(ctx context.Context, p *point, v *variant, watch time.Duration) (_ *results.Profile, err error) {
	r := s.newRun(ctx, p)
	r.trying = true
	if v.isCommand() {
		return nil, r.tryCommand(v)
	}
	defer r.stop()
	fresh := func(instrumented bool) (harness.Instance, error) {
		instances, err := r.start(s.builds[0], []*variant{v}, instrumented)
		if err != nil {
			return nil, err
		}
		return instances[0], nil
	}
	plain, err := fresh(false)
	if err != nil {
		return nil, err
	}
	if p.fitted {
		err = harness.Participant{Instance: plain, Timing: v.timing}.Warm(0)
	} else {
		another := func() (harness.Instance, error) { return fresh(false) }
		v.timing, err = harness.Trial{Workers: p.Workers, Crowd: v.workers.Crowd(), Watch: watch, Load: p.load, Fresh: another}.Run(plain)
	}
	if err != nil {
		return nil, err
	}
	var profile *results.Profile
	if !p.profiled && s.affordsProfile(p) {
		instrumented, err := fresh(true)
		if err != nil {
			return nil, err
		}
		profile = &results.Profile{Point: p.Point, Variant: v.Name}
		order := harness.Order{Lead: v.timing.Lead, Length: max(p.slice, min(watch/4, v.timing.Slice))}
		if err := takeProfile(profile, order, min(watch/2, tailSlices*v.timing.Slice), plain, instrumented); err != nil {
			return nil, err
		}
	} else if !p.profiled {
		err = s.warn("there was no time for the instrumented slices of some points; give more --time")
	}
	_, failed := r.finish()
	return profile, errors.Join(err, failed)
}

// affordsProfile reports whether p's profile leaves time for the runs themselves.
func (s *Session) affordsProfile(p *point) bool {
	needed := profileSlices * p.sliceCost(p.slice)
	if needed < time.Second/2 || s.config.Elastic {
		return true
	}
	for _, other := range s.points {
		needed += other.barestCost(max(s.fewestRuns(), plan.MinRuns))
	}
	return needed < s.left()
}

// takeProfile gives costs, latencies and counts a slice each, so that no
// instrument is seen by another. The one for latencies lasts at least forTails.
func takeProfile(p *results.Profile, order harness.Order, forTails time.Duration, plain, instrumented harness.Instance) error {
	for _, step := range [profileSlices]struct {
		harness.Instance
		mode harness.Mode
		keep func(*results.Profile)
	}{
		{plain, harness.Metered, func(seen *results.Profile) { p.Usage = seen.Usage }},
		{plain, harness.Clocked, func(seen *results.Profile) {
			p.Latency, p.RoleLatency, p.Wait = seen.Latency, seen.RoleLatency, seen.Wait
		}},
		{instrumented, harness.Counted, func(seen *results.Profile) { p.Counts = seen.Counts }},
	} {
		order := order
		if order.Mode = step.mode; order.Mode == harness.Clocked {
			order.Length = max(order.Length, forTails)
		}
		o, err := step.Run(order)
		for err == nil && o.Paused {
			o, err = step.Run(order)
		}
		if err != nil {
			return err
		}
		if o.Profile != nil {
			step.keep(o.Profile)
		}
	}
	return nil
}
