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

// ErrPaused ends a pilot whose process was stopped, and so aged by an unknown time.
var ErrPaused = errors.New("the process was paused")

// Pilot finds a variant's timing. Its slices are evidence of nothing else.
type Pilot struct {
	Workers        int
	Oversubscribed bool
	// Watch is the length of the plain loop with which it starts. Following up
	// a change of rate can take twice as long again.
	Watch time.Duration
	// Twin builds the same workload once more.
	Twin func() (Instance, error)
}

// Run ages a new life. The timing's Slice is the least that suits the workload.
func (p Pilot) Run(life Instance) (results.Timing, error) {
	life = unpaused{life}
	long, err := life.Run(Order{Length: p.Watch})
	if err != nil {
		return results.Timing{}, err
	}
	timing := p.fromStalls(long)
	all := stretches(&long.Timeline, p.Watch, p.Workers)
	last := all[len(all)-1]
	suspects := slices.DeleteFunc(all, func(s stretch) bool { return math.Abs(s.over(last)) <= matters })
	if len(suspects) == 0 {
		return timing, nil
	}
	if again, err := p.recursAfterRest(life, suspects[0], last); err != nil || again {
		timing.Lead, timing.Change = p.leadFor(suspects, last), math.Exp(last.over(suspects[0]))
		timing.Slice = max(timing.Slice, 2*timing.Lead)
		return timing, err
	}
	return p.followAgeing(life, suspects, last, timing)
}

// fromStalls makes slices long against whatever happens now and then.
func (p Pilot) fromStalls(long Outcome) results.Timing {
	const opsEach, collectionsEach, stallShare, longest = 50, 10, 0.03, 2 * time.Second
	t := results.Timing{Watched: p.Watch, WarmUp: p.Watch / Bins}
	workerTime := float64(p.Workers) * float64(long.Time)
	want := opsEach * workerTime / float64(max(1, long.Ops))
	if long.Collections > 1 {
		t.Cycle = long.Time / time.Duration(long.Collections)
		// A new heap takes a cycle or two to reach its size.
		want, t.WarmUp = max(want, collectionsEach*float64(t.Cycle)), max(t.WarmUp, min(2*t.Cycle, p.Watch/4))
	}
	// Workers that take turns on a CPU stall whenever it is another's, and work
	// that always stalls is merely slow.
	if share := 1e9 * long.Stalls.Seconds / workerTime; !p.Oversubscribed && share > stallShare+long.Loss.Share && 2*long.Stalls.Count < long.Total {
		stall := float64(long.Stalls.Typical())
		// A slice starts with nobody stalled, which must be a small part of it.
		want = max(want, max(10, 40*share)*stall)
		t.Cycle = max(t.Cycle, min(p.Watch, time.Duration(stall/share)))
	}
	t.Slice = time.Duration(min(want, float64(longest)))
	return t
}

// recursAfterRest reports whether an old life goes through its first stretch
// again whenever it starts from rest, as a convoy does that takes time to form.
func (p Pilot) recursAfterRest(old Instance, first, last stretch) (bool, error) {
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
func (p Pilot) leadFor(suspects []stretch, last stretch) (lead time.Duration) {
	for _, s := range suspects {
		if s.from != lead || s.to > p.Watch/2 || s.over(last)*suspects[0].over(last) < 0 {
			break
		}
		lead = s.to
	}
	return withMargin(lead)
}

// followAgeing tells a workload that changed from a machine that did. A twin is
// brought to the age of each suspect stretch and takes turns with the old life,
// so that both meet the same machine, until it runs as the old one does.
func (p Pilot) followAgeing(old Instance, suspects []stretch, last stretch, timing results.Timing) (results.Timing, error) {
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
	life, err := p.Twin()
	if err != nil {
		return timing, err
	}
	twin := twin{Instance: unpaused{life}, old: old}
	var first, grown gap
	confirmed := 0
	for _, s := range suspects {
		span := s.to - s.from
		if grown, err = twin.gapAt(s.from+span/8, min(span/2, max(p.Watch/8, timing.Slice))); err != nil {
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
		// The old life must be well the older, to show a change that goes on.
		if _, err := old.Run(Order{Length: young.to}); err != nil {
			return timing, err
		}
		timing.Watched += young.to
		if grown, err = twin.gapAt(withMargin(young.to), p.Watch/8); err != nil {
			return timing, err
		}
	}
	// Two processes can differ by luck. Only what the twin outgrew is age.
	if bearsOut(first.log-grown.log, suspects[0].over(last)) {
		warmFor(young)
		timing.Unsettled = grown.steady && grown.log*first.log > 0 && math.Abs(grown.log) > matters
	}
	return timing, nil
}

type twin struct {
	Instance
	old Instance
	age time.Duration
}

// gap is the logarithm of the twin's rate over the old life's, and whether
// nearly every turn agreed on its sign.
type gap struct {
	log    float64
	steady bool
}

// gapAt brings the twin to an age, and then compares the two for a span of it.
func (t *twin) gapAt(age, span time.Duration) (gap, error) {
	const turns = 8
	if age > t.age {
		if _, err := t.Run(Order{Length: age - t.age}); err != nil {
			return gap{}, err
		}
	}
	t.age = max(t.age, age) + span
	var totals [2]Outcome
	ahead := 0
	for range turns {
		var rates [2]float64
		for i, life := range []Instance{t.Instance, t.old} {
			o, err := life.Run(Order{Length: max(span/turns, 100*time.Microsecond)})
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
	return gap{log, log > 0 && ahead >= turns-1 || log < 0 && ahead <= 1 || math.Abs(log) > 0.3}, nil
}

// bearsOut reports whether a change has the sign of the one expected, and at
// least half its size.
func bearsOut(seen, expected float64) bool { return seen/expected >= 0.5 }

func withMargin(d time.Duration) time.Duration { return d * 5 / 4 }

func halves(t *Timeline) (early, late float64) {
	return t.Sum(0, Bins/2), t.Sum(Bins/2, Bins)
}

type unpaused struct{ Instance }

func (u unpaused) Run(order Order) (Outcome, error) {
	o, err := u.Instance.Run(order)
	if err == nil && o.Paused {
		err = ErrPaused
	}
	return o, err
}
