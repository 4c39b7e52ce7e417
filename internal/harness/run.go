package harness

import (
	"math/rand/v2"
	"time"

	"github.com/atomstress/atomstress/results"
)

// Participant is a new instance, and how it is to be run.
type Participant struct {
	Instance
	results.Timing
	// Load is the operations a second to offer it in the rounds, or zero to run it flat out.
	Load float64
}

// Warm brings the instance to its steady state, and then a part of its cycle further,
// from 0 to 1. Runs that all began at one phase would all miss the same stall.
func (e Participant) Warm(phase float64) error {
	left, stagger := e.WarmUp+time.Duration(phase*float64(e.Cycle)), e.Stagger
	for ops := uint64(0); left+stagger > 0 || ops < e.WarmUpOps; {
		length := max(left, e.WarmUp/8, 100*time.Microsecond)
		o, err := e.Run(Order{Length: length, Stagger: stagger})
		if err != nil {
			return err
		}
		if ops += o.Total; !o.Paused {
			left, stagger = left-length, 0
		}
	}
	return nil
}

// order is that for its slice of a round. Under a load the lead varies with the round's seed,
// so that the windows do not keep step with a freeze that comes by the clock.
func (e Participant) order(seed uint64) Order {
	if e.Load == 0 {
		return Order{Lead: e.Lead, Length: e.Slice}
	}
	lead := max(e.Lead, ShortestLead)
	return Order{Lead: lead/2 + time.Duration(seed%uint64(lead)), Length: e.Slice, Load: Load{e.Load, seed}}
}

// Run is one run of one point: rounds of one slice of each participant.
type Run struct {
	Workers int
	// Builds is how many builds take part, each with the same participants in the same
	// order. Zero means one.
	Builds int
	// Within is the time for the rounds. There is at least one.
	Within time.Duration
	Random *rand.Rand
	// Now reads a clock that stands still during a pause.
	Now func() time.Duration
	// Outside returns what the whole machine says was withheld since it was last
	// asked. It is coarse, and so is asked about several rounds at once.
	Outside func() Loss
}

// round holds each participant's outcome.
type round []Outcome

// Measure returns a series for each of the warm participants, which lacks only its names.
// How many rounds it runs depends on the clock and never on the figures.
func (r Run) Measure(participants []Participant) ([]results.Series, error) {
	const mostRounds, outsideSpan = 20_000, 250 * time.Millisecond
	var rounds []round
	var spent, unasked time.Duration
	paused, judged := 0, 0
	for more := true; more; {
		started := r.Now()
		next, whole, err := r.round(participants)
		if err != nil {
			return nil, err
		}
		if !whole {
			paused++
			r.Outside() // What it says of this span is about the pause.
			judged, unasked = len(rounds), 0
			continue
		}
		rounds = append(rounds, next)
		took := r.Now() - started
		spent, unasked = spent+took, unasked+took
		more = spent+spent/time.Duration(2*len(rounds)) <= r.Within && len(rounds) < mostRounds
		if unasked >= outsideSpan || !more {
			blame(rounds[judged:], r.Outside())
			judged, unasked = len(rounds), 0
		}
	}
	kept := undisturbed(rounds)
	series := make([]results.Series, len(participants))
	for i, e := range participants {
		if e.Load > 0 {
			series[i] = loadedSeries(kept, i, r.Workers, e.Load)
		} else {
			series[i] = seriesOf(kept, i, r.Workers, e.Timing)
		}
		series[i].Timing, series[i].SetAside = e.Timing, paused+len(rounds)-len(kept)
	}
	return series, nil
}

// round runs the participants in a new order. It is not whole if there was a pause.
func (r Run) round(participants []Participant) (_ round, whole bool, err error) {
	outcomes := make(round, len(participants))
	var seed uint64
	if participants[0].Load > 0 {
		seed = r.Random.Uint64()
	}
	for _, i := range r.order(len(participants)) {
		if outcomes[i], err = participants[i].Run(participants[i].order(seed)); err != nil || outcomes[i].Paused {
			return nil, false, err
		}
	}
	return outcomes, true, nil
}

// order shuffles the participants, but keeps a variant's builds next to each other:
// the closer two slices are, the more of the machine's changes of speed they share.
func (r Run) order(participants int) (order []int) {
	builds := max(1, r.Builds)
	variants := participants / builds
	for _, variant := range r.Random.Perm(variants) {
		for _, build := range r.Random.Perm(builds) {
			order = append(order, build*variants+variant)
		}
	}
	return order
}
