package tune

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// setting picks a value for each knob, by its position in that knob's list.
type setting []int

// race measures settings side by side. It returns the logarithm of each one's rate,
// or minus infinity for one that may not win, and the standard error of any of them.
type race func(settings []setting) (scores []float64, noise float64, err error)

// races is how many races a search holds at most.
const races = 5

// negligible is a difference in score that is not worth a preference.
const negligible = 0.01

// search is a grid and the means to race on it.
type search struct {
	// Sizes gives the number of values of each knob.
	Sizes []int
	// Field is how many settings one race may hold.
	Field  int
	Race   race
	Random *rand.Rand
}

// found is the outcome of a search. Its winner was picked for looking best, so its
// gain must be measured afresh.
type found struct {
	// Winner is nil if no setting may win.
	Winner setting
	// Low and High bound the settings that could not be told from the fastest.
	Low, High setting
}

type box struct{ low, high setting }

type entry struct {
	setting
	score float64
}

// run holds the races.
func (s search) run() (found, error) {
	within := box{make(setting, len(s.Sizes)), make(setting, len(s.Sizes))}
	for knob, size := range s.Sizes {
		within.high[knob] = size - 1
	}
	var ranked, leaders []entry
	var margin float64
	for range races - 1 {
		var err error
		if ranked, margin, err = s.rank(s.field(within, leaders)); err != nil || len(ranked) == 0 {
			return found{}, err
		}
		// Noise may have held the true best back, so a few always go on.
		leaders = ranked[:max(len(tied(ranked, margin)), min(len(ranked), 1+len(s.Sizes)))]
		within = s.around(leaders, within, len(ranked))
	}
	// On a flat top the fastest is a matter of chance, and the middle is safer.
	level := tied(ranked, margin)
	middle := centre(tied(ranked, 2*margin), 2*margin)
	finalists := []setting{middle}
	for _, e := range level[:min(len(level), 3)] {
		finalists = including(finalists, e.setting)
	}
	final, margin, err := s.rank(finalists)
	if err != nil || len(final) == 0 {
		return found{}, err
	}
	winner := final[0]
	if i := slices.IndexFunc(tied(final, margin), func(e entry) bool { return slices.Equal(e.setting, middle) }); i >= 0 {
		winner = final[i]
	}
	good := bounds(append(slices.Clone(level), winner))
	return found{winner.setting, good.low, good.high}, nil
}

// rank races settings, and returns those that may win, the fastest first, and the
// lead that chance would explain.
func (s search) rank(settings []setting) (ranked []entry, margin float64, err error) {
	scores, noise, err := s.Race(settings)
	for i, score := range scores {
		if !math.IsInf(score, -1) {
			ranked = append(ranked, entry{settings[i], score})
		}
	}
	slices.SortStableFunc(ranked, func(a, b entry) int { return cmp.Compare(b.score, a.score) })
	return ranked, max(negligible, 3*noise), err
}

// tied returns those within margin of the first.
func tied(ranked []entry, margin float64) []entry {
	if i := slices.IndexFunc(ranked, func(e entry) bool { return e.score < ranked[0].score-margin }); i >= 0 {
		return ranked[:i]
	}
	return ranked
}

// field returns the best of the leaders and new settings spread over a box: all of
// it if that fits, and otherwise a Latin hypercube, which covers every knob evenly.
func (s search) field(b box, leaders []entry) (settings []setting) {
	if all := b.all(s.Field); all != nil {
		return all
	}
	for _, e := range leaders[:min(len(leaders), s.Field/8+1)] {
		settings = append(settings, e.setting)
	}
	n := max(2, s.Field-len(settings))
	spread := make([]setting, n)
	for knob := range s.Sizes {
		for i, place := range s.Random.Perm(n) {
			// Both ends are tried, since the best setting is often an extreme.
			share := float64(place) / float64(n-1)
			width := b.high[knob] - b.low[knob]
			spread[i] = append(spread[i], b.low[knob]+min(width, int(share*float64(width+1))))
		}
	}
	for _, one := range spread {
		settings = including(settings, one)
	}
	return settings
}

// all lists a box's settings, or returns nil if there are more than most.
func (b box) all(most int) []setting {
	settings := []setting{nil}
	for knob := range b.low {
		if len(settings)*(b.high[knob]-b.low[knob]+1) > most {
			return nil
		}
		var longer []setting
		for _, one := range settings {
			for value := b.low[knob]; value <= b.high[knob]; value++ {
				longer = append(longer, append(slices.Clone(one), value))
			}
		}
		settings = longer
	}
	return settings
}

// around returns the leaders' box, widened by the gap between the settings that were
// tried, in which a better one may lie.
func (s search) around(leaders []entry, was box, tried int) box {
	b := bounds(leaders)
	dimensions := float64(len(s.Sizes))
	for knob, size := range s.Sizes {
		gap := int(math.Round(float64(was.high[knob]-was.low[knob]) / math.Pow(float64(tried), 1/dimensions) / dimensions))
		if size > 2 {
			gap = max(1, gap)
		}
		b.low[knob], b.high[knob] = max(0, b.low[knob]-gap), min(size-1, b.high[knob]+gap)
	}
	return b
}

func bounds(entries []entry) box {
	b := box{slices.Clone(entries[0].setting), slices.Clone(entries[0].setting)}
	for _, e := range entries {
		for knob, value := range e.setting {
			b.low[knob], b.high[knob] = min(b.low[knob], value), max(b.high[knob], value)
		}
	}
	return b
}

// centre weighs each setting by how far it rises above a depth below the first.
func centre(ranked []entry, depth float64) (middle setting) {
	for knob := range ranked[0].setting {
		var sum, weights float64
		for _, e := range ranked {
			weight := e.score - ranked[0].score + depth
			sum, weights = sum+weight*float64(e.setting[knob]), weights+weight
		}
		middle = append(middle, int(math.Round(sum/weights)))
	}
	return middle
}

func including(settings []setting, s setting) []setting {
	if slices.ContainsFunc(settings, func(other setting) bool { return slices.Equal(other, s) }) {
		return settings
	}
	return append(settings, s)
}
