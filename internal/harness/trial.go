package harness

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/atomstress/atomstress/results"
)

// Instance is one built workload. It keeps its state from slice to slice.
type Instance interface {
	Run(Order) (Outcome, error)
}

// ErrPaused ends a trial run whose process was stopped, and so aged by an unknown time.
var ErrPaused = errors.New("the process was paused")

// Trial finds a variant's timing. Its slices are evidence of nothing else.
type Trial struct {
	Workers int
	// Crowd is the most workers that share a CPU.
	Crowd int
	// Watch is the length of the plain loop with which it starts. Following up
	// a change of rate can take twice as long again.
	Watch time.Duration
	// Load is the operations a second that the runs will offer, if any.
	Load float64
	// Fresh builds the same workload once more.
	Fresh func() (Instance, error)
}

// Run ages a new instance. The timing's Slice is the least that suits the workload.
func (p Trial) Run(instance Instance) (results.Timing, error) {
	instance = traced{instance}
	long, err := instance.Run(Order{Length: p.Watch})
	if err != nil {
		return results.Timing{}, err
	}
	timing := p.fromCosts(long)
	seen := long
	if p.Crowd > 1 {
		// Workers that share a CPU also stall whenever it is another's. One alone does not.
		if seen, err = instance.Run(Order{Length: p.Watch / 2, Solo: true}); err != nil {
			return timing, err
		}
	}
	if p.allowForStalls(&timing, seen); p.Load > 0 {
		p.allowForLoad(&timing, long, seen)
	}
	all := stretches(&long.Timeline, p.Watch, p.Workers)
	last := all[len(all)-1]
	suspects := slices.DeleteFunc(all, func(s stretch) bool { return math.Abs(s.over(last)) <= matters })
	if len(suspects) == 0 {
		return timing, nil
	}
	if again, err := p.recursAfterRest(instance, suspects[0], last); err != nil || again {
		timing.Lead, timing.Change = max(timing.Lead, p.leadFor(suspects, last)), math.Exp(last.over(suspects[0]))
		timing.Slice = max(timing.Slice, 2*timing.Lead)
		return timing, err
	}
	return p.followAgeing(instance, suspects, last, timing)
}

const longestSlice = 2 * time.Second

// fromCosts makes slices long against an operation, and against a garbage collection.
func (p Trial) fromCosts(long Outcome) results.Timing {
	const leastOps, collectionsEach = 50, 10
	t := results.Timing{Watched: p.Watch, WarmUp: p.Watch / Bins}
	cost := float64(p.Workers) * float64(long.Time) / float64(max(1, long.Ops))
	want := leastOps * cost
	if p.Workers > 1 {
		// Workers that may contend must spend most of a slice in full batches.
		want = max(want, min(8*fullBatch*cost, float64(longestBatch)*float64(min(max(1, p.Crowd), 3))))
	}
	if long.Collections > 1 {
		t.Cycle = long.Time / time.Duration(long.Collections)
		// A new heap takes a cycle or two to reach its size.
		want, t.WarmUp = max(want, collectionsEach*float64(t.Cycle)), max(t.WarmUp, min(2*t.Cycle, p.Watch/4))
	}
	t.Slice = time.Duration(min(want, float64(longestSlice)))
	return t
}

// allowForStalls makes slices long against the workload's stalls, and spreads the
// runs over their cycle.
func (p Trial) allowForStalls(t *results.Timing, seen Outcome) {
	const leastShare = 0.03
	crowd, share := max(1, p.Crowd), p.stalledShare(seen)
	// Work that always stalls is merely slow.
	if share <= leastShare+seen.Loss.Share || 2*seen.Stalls.Count >= seen.Total {
		return
	}
	stall := float64(seen.Stalls.typical()) * float64(crowd)
	// A slice starts with nobody stalled, which must be a small part of it.
	t.Slice = max(t.Slice, min(longestSlice, time.Duration(max(10, 40*share)*stall)))
	cycle := min(p.Watch, time.Duration(stall/share))
	if t.Cycle = max(t.Cycle, cycle); crowd > 1 {
		t.Stagger = cycle
	}
}

// stalledShare is the part of their time that the workers of a slice spent in stalls.
func (p Trial) stalledShare(seen Outcome) float64 {
	workers := p.Workers
	if p.Crowd > 1 {
		workers = max(1, len(seen.Roles))
	}
	return seen.Stalls.Seconds / (float64(workers) * seen.Time.Seconds())
}

// recursAfterRest reports whether an old instance goes through its first stretch
// again whenever it starts from rest, as a convoy does that takes time to form.
func (p Trial) recursAfterRest(old Instance, first, last stretch) (bool, error) {
	const tries, glance = 3, 10 * time.Millisecond
	if first.from > 0 || first.to > p.Watch/2 {
		return false, nil
	}
	o, err := old.Run(Order{Length: min(first.to, max(glance, p.Watch/Bins))})
	if err != nil || !bearsOut(logRatio(o.Rate(), last.rate), first.over(last)) {
		return false, err
	}
	for range tries {
		o, err := old.Run(Order{Length: 2 * first.to})
		if early, late := halves(&o.Timeline); err != nil || !bearsOut(logRatio(early, late), first.over(last)) {
			return false, err
		}
	}
	return true, nil
}

// leadFor covers the stretches that lean the same way as the first.
func (p Trial) leadFor(suspects []stretch, last stretch) (lead time.Duration) {
	for _, s := range suspects {
		if s.from != lead || s.to > p.Watch/2 || s.over(last)*suspects[0].over(last) < 0 {
			break
		}
		lead = s.to
	}
	return withMargin(lead)
}

// followAgeing tells a workload that changed from a machine that did. A fresh
// instance is brought to the age of each suspect stretch and alternates with the old instance,
// so that both meet the same machine, until it runs as the old one does.
func (p Trial) followAgeing(old Instance, suspects []stretch, last stretch, timing results.Timing) (results.Timing, error) {
	bin := p.Watch / Bins
	warmFor := func(s stretch) {
		timing.WarmUp, timing.WarmUpOps = max(timing.WarmUp, withMargin(s.to)+bin), uint64(s.opsByEnd)
		timing.Change = math.Exp(last.over(suspects[0]))
	}
	// So short a stretch is cheaper to wait out than to look into.
	if suspects[0].to <= 2*bin {
		warmFor(suspects[0])
		if suspects = suspects[1:]; len(suspects) == 0 {
			return timing, nil
		}
	}
	instance, err := p.Fresh()
	if err != nil {
		return timing, err
	}
	fresh := younger{Instance: traced{instance}, old: old}
	var first, grown gap
	confirmed := 0
	for _, s := range suspects {
		span := s.to - s.from
		if grown, err = fresh.gapAt(s.from+span/8, min(span/2, max(p.Watch/8, timing.Slice))); err != nil {
			return timing, err
		}
		if !grown.steady || !bearsOut(grown.log, s.over(last)) {
			break
		}
		if confirmed++; confirmed == 1 {
			first = grown
		}
	}
	if confirmed == 0 {
		return timing, nil
	}
	young := suspects[confirmed-1]
	if confirmed == len(suspects) {
		// The old instance must be well the older, to show a change that goes on.
		if _, err := old.Run(Order{Length: young.to}); err != nil {
			return timing, err
		}
		timing.Watched += young.to
		if grown, err = fresh.gapAt(withMargin(young.to), p.Watch/8); err != nil {
			return timing, err
		}
	}
	// Two processes can differ by chance. Only what the younger one outgrew is age.
	if bearsOut(first.log-grown.log, suspects[0].over(last)) {
		warmFor(young)
		timing.Unsettled = grown.steady && grown.log*first.log > 0 && math.Abs(grown.log) > matters
	}
	return timing, nil
}

// younger is a fresh instance of the same workload as an old one.
type younger struct {
	Instance
	old Instance
	age time.Duration
}

// gap is the logarithm of the younger instance's rate over the old instance's, and whether
// nearly every pair of slices agreed on its sign.
type gap struct {
	log    float64
	steady bool
}

// gapAt brings the younger instance to an age, and then compares the two for a span of it.
func (t *younger) gapAt(age, span time.Duration) (gap, error) {
	const pairs = 8
	if age > t.age {
		if _, err := t.Run(Order{Length: age - t.age}); err != nil {
			return gap{}, err
		}
	}
	t.age = max(t.age, age) + span
	var totals [2]Outcome
	ahead := 0
	for range pairs {
		var rates [2]float64
		for i, instance := range []Instance{t.Instance, t.old} {
			o, err := instance.Run(Order{Length: max(span/pairs, 100*time.Microsecond)})
			if err != nil {
				return gap{}, err
			}
			rates[i], totals[i].Ops, totals[i].Time = o.Rate(), totals[i].Ops+o.Ops, totals[i].Time+o.Time
		}
		if rates[0] > rates[1] {
			ahead++
		}
	}
	log := logRatio(totals[0].Rate(), totals[1].Rate())
	// A gap of a third needs no such agreement, which stalls would spoil.
	return gap{log, log > 0 && ahead >= pairs-1 || log < 0 && ahead <= 1 || math.Abs(log) > 0.3}, nil
}

// bearsOut reports whether a change has the sign of the one expected, and at
// least half its size.
func bearsOut(seen, expected float64) bool { return seen/expected >= 0.5 }

func withMargin(d time.Duration) time.Duration { return d * 5 / 4 }

func halves(t *Timeline) (early, late float64) {
	return t.sum(0, Bins/2), t.sum(Bins/2, Bins)
}

// traced runs every slice of an instance in short batches, and gives up on a pause.
type traced struct{ Instance }

func (u traced) Run(order Order) (Outcome, error) {
	order.Mode = Traced
	o, err := u.Instance.Run(order)
	if err == nil && o.Paused {
		err = ErrPaused
	}
	return o, err
}
