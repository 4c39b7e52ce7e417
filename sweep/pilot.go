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

// pilotShare is the part of the budget in which pilots watch for a change of rate.
const pilotShare = 0.3

// pilots settles each variant's timing at each point, and takes its profile.
// The most crowded points go first, since they show soonest that time is short.
func (s *Session) pilots(ctx context.Context) error {
	const longestWatch = 30 * time.Second
	runs := cmp.Or(s.result.Header.Plan.Runs, plan.MinRuns)
	s.config.lengthenSlices(s.sites)
	fitSlices(s.sites, runs, time.Duration((1-pilotShare)*float64(s.left())))
	sites := slices.DeleteFunc(slices.Clone(s.sites), func(p *site) bool { return p.fitted && p.profiled && p.untriedCost() == 0 })
	slices.SortStableFunc(sites, func(a, b *site) int { return cmp.Compare(b.Workers, a.Workers) })
	cells := 0
	for _, p := range sites {
		cells += len(p.compared())
	}
	ample := min(longestWatch, time.Duration(pilotShare*float64(s.config.timeEach(s.sites))))
	for i, p := range sites {
		s.report(p)
		spare := s.left() - totalCost(s.sites, runs)
		watch := max(p.slice, min(ample, spare/time.Duration(2*cells)))
		if err := s.pilotSite(ctx, p, watch); err != nil {
			return s.explain(ctx, p, err)
		}
		cells -= len(p.compared())
		for _, other := range sites[i+1:] {
			other.expectLike(p)
		}
	}
	s.makeRoomForCommands(runs)
	return nil
}

// expectLike scales a slow drain to a smaller point of the same workload.
func (p *site) expectLike(piloted *site) {
	key := piloted.key
	if key.Workers = p.Workers; key == p.key && piloted.drain > piloted.shortest {
		p.drain = piloted.drain * time.Duration(p.Workers) / time.Duration(piloted.Workers)
	}
}

func (s *Session) pilotSite(ctx context.Context, p *site, watch time.Duration) error {
	var profiles []results.Profile
	for _, v := range p.compared() {
		profile, err := s.pilot(ctx, p, v, watch)
		// A shorter watch is likelier to fit between pauses.
		for shorter := watch; errors.Is(err, harness.ErrPaused); {
			shorter = max(p.shortest, shorter*3/4)
			profile, err = s.pilot(ctx, p, v, shorter)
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
		if s.config.Slice == 0 {
			p.lengthenForPilots()
		}
	}
	// To cut a slice far below its drain would save little.
	p.shortest = max(p.shortest, min(p.slice, 3*p.drain, shortestCut/5).Truncate(time.Millisecond))
	p.fitted, p.profiled = true, true
	return s.record(s.builds[0], &results.Result{Profiles: profiles})
}

// lengthenForPilots gives each variant the slice that its pilot asked for. Work that
// stalls so gets more of the time, as it must to be as precise, but the rest keep
// enough to be compared with it.
func (p *site) lengthenForPilots() {
	usual, longest := p.slice, p.slice
	for _, v := range p.workloads() {
		longest = max(longest, v.timing.Slice)
	}
	p.shareSlices(func(v *variant) time.Duration { return max(usual, longest/4, v.timing.Slice).Round(time.Millisecond) })
}

// pilot finds v's timing unless that is known, and returns its profile if one is due.
func (s *Session) pilot(ctx context.Context, p *site, v *variant, watch time.Duration) (_ *results.Profile, err error) {
	r := s.newRun(ctx, p)
	r.piloting = true
	if v.isCommand() {
		return nil, r.pilotCommand(v)
	}
	defer r.stop()
	fresh := func(instrumented bool) (harness.Instance, error) {
		lives, err := r.start(s.builds[0], []*variant{v}, instrumented)
		if err != nil {
			return nil, err
		}
		return lives[0], nil
	}
	life, err := fresh(false)
	if err != nil {
		return nil, err
	}
	if p.fitted {
		err = harness.Entrant{Instance: life, Timing: v.timing}.Warm(0)
	} else {
		twin := func() (harness.Instance, error) { return fresh(false) }
		v.timing, err = harness.Pilot{Workers: p.Workers, Oversubscribed: v.crew.Turn > 0, Watch: watch, Twin: twin}.Run(life)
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
		if err := takeProfile(profile, order, life, instrumented); err != nil {
			return nil, err
		}
	} else if !p.profiled {
		err = s.warn("there was no time for the instrumented slices of some points; give more --time")
	}
	_, failed := r.finish()
	return profile, errors.Join(err, failed)
}

// affordsProfile reports whether p's profile leaves time for the runs themselves.
func (s *Session) affordsProfile(p *site) bool {
	needed := profileSlices * p.sliceCost(p.slice)
	if needed < time.Second/2 {
		return true
	}
	for _, other := range s.sites {
		needed += other.barestCost(max(s.fewestRuns(), plan.MinRuns))
	}
	return needed < s.left()
}

// takeProfile gives costs, latencies and counts a slice each, so that no
// instrument is seen by another.
func takeProfile(p *results.Profile, order harness.Order, plain, instrumented harness.Instance) error {
	for _, step := range [profileSlices]struct {
		harness.Instance
		mode harness.Mode
		keep func(*results.Profile)
	}{
		{plain, harness.Metered, func(seen *results.Profile) { p.Usage = seen.Usage }},
		{plain, harness.Clocked, func(seen *results.Profile) { p.Latency, p.RoleLatency = seen.Latency, seen.RoleLatency }},
		{instrumented, harness.Counted, func(seen *results.Profile) { p.Counts = seen.Counts }},
	} {
		order.Mode = step.mode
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
