package sched

import (
	"slices"
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/internal/explore/findings"
)

// A goroutine that keeps making the same calls and finding the same values is
// spinning. Trying every preemption in every round would never end, and would
// show nothing new. So it either rests, until something that it looks at has
// changed, or spins on with its steps hidden from the search, until it does
// something else. The second is what gets behind "try 100 times, then park".
const (
	// remembered is how many sightings a goroutine keeps. A longer loop is left to the quantum.
	remembered = 48
	// A loop is a spin when an operation has come this often. One that
	// writes is more likely to be honest work, and gets longer.
	readingRounds, writingRounds = 2, 4
	// longSpin is how many steps a loop has to end in, and shortSpin how many once it has failed to.
	longSpin, shortSpin = findings.LongSpin, 2500
)

// trail is the set of statements passed since the last step, as a Bloom filter.
// It tells a spin's load from the same load after the spin. A call stack would
// too, at a hundred times the cost; and being a set, it ignores how long a pause was.
var trail [3]uint64

// statement is the number of the last that was reached.
var statement uint32

// Pass comes before each statement.
func Pass(number uint32) {
	if strays.Load() > 0 && scheduled() == nil {
		return
	}
	statement = number
	trail[0] |= 1 << (number & 63)
	trail[1] |= 1 << (number >> 6 & 63)
	trail[2] |= 1 << (number >> 12 & 63)
}

// laps counts the rounds of counted loops that wait or are in tests. While it moves, a goroutine
// that seems to spin for ever may only have a lot to do.
var laps int

// Lap starts the body of such a loop.
func Lap() { laps++ }

func takeTrail() (site uint64) {
	site = mix(mix(mix(0, trail[0]), trail[1]), trail[2])
	trail = [3]uint64{}
	return site
}

// sighting is an operation, the way it was reached and what it found.
type sighting struct {
	at          unsafe.Pointer
	found, site uint64
	name        string
	size        uint8
	// opaque says that no word in memory tells whether it would find the same again.
	opaque bool
	// times counts it within era, the last in which it was seen.
	times, era int
}

// spin is a goroutine's part in this.
type spin struct {
	recent []sighting
	oldest int
	// era changes when it does something new, or another goroutine runs.
	era, wroteIn int
	// loop is the site at which it last rested.
	loop uint64

	resting bool
	// exhausted says that it has spun on to no avail since it was last roused.
	exhausted bool
	restedAt  int
	restedIn  int
	watched   uint64

	hiding bool
	// forced says that it spins on because nobody else can move.
	forced                   bool
	hiddenSteps, hiddenLimit int
	hiddenSince              time.Duration
	hiddenLaps               int
}

// observe notes g's next operation. It reports whether that is new to g, and
// whether it is a hidden round of a spin.
func (g *goroutine) observe(found uint64) (novel, hidden bool) {
	op := &g.op
	seen := sighting{at: op.at, found: found, site: takeTrail(), name: op.name, size: op.size, opaque: op.size == 0 && !op.local}
	if op.counts && g.hasCounted(&seen) {
		seen.found, seen.size = 0, 0
	}
	known := g.find(&seen)
	if known == nil || known.era < g.restedIn {
		g.stopHiding()
	}
	if novel = known == nil; novel {
		g.era++
		known = g.remember(seen)
	}
	if known.era != g.era {
		known.era, known.times = g.era, 0
	}
	if known.times++; g.hiding {
		return false, g.keepHiding()
	}
	if op.writes && op.size == 0 || op.size != 0 && g.changedWord(op.at, found) {
		g.wroteIn = g.era + 1
	}
	if known.times >= writingRounds || known.times >= readingRounds && g.wroteIn != g.era+1 {
		g.loop = seen.site
		g.rest()
	}
	return novel, false
}

func (g *goroutine) find(s *sighting) *sighting {
	for i := range g.recent {
		if r := &g.recent[i]; r.site == s.site && r.at == s.at && r.found == s.found && r.name == s.name {
			return r
		}
	}
	return nil
}

// hasCounted reports whether an addition has found so many values that it must
// be a tally, such as of failed tries, which would hide a spin.
func (g *goroutine) hasCounted(s *sighting) bool {
	values := 0
	for i := range g.recent {
		if r := &g.recent[i]; r.site == s.site && r.at == s.at {
			values++
		}
	}
	return values >= writingRounds
}

// changedWord reports whether g has seen another value in a word during this era.
func (g *goroutine) changedWord(at unsafe.Pointer, found uint64) bool {
	return slices.ContainsFunc(g.recent, func(r sighting) bool { return r.at == at && r.era == g.era && r.found != found })
}

func (g *goroutine) remember(s sighting) *sighting {
	s.era = g.era
	if len(g.recent) < remembered {
		g.recent = append(g.recent, s)
		return &g.recent[len(g.recent)-1]
	}
	slot := &g.recent[g.oldest]
	*slot, g.oldest = s, (g.oldest+1)%remembered
	return slot
}

func (g *goroutine) rest() {
	g.w.spins = true
	g.resting, g.restedAt, g.restedIn = true, g.w.steps, g.era
	g.watched, _ = g.look()
}

// look hashes the words that g's loop reads, and reports whether it reads anything else.
func (g *goroutine) look() (hash uint64, opaque bool) {
	words := false
	for i := range g.recent {
		if r := &g.recent[i]; r.era == g.restedIn {
			hash, words, opaque = mix(hash, peek(r.at, r.size)), words || r.size != 0, opaque || r.opaque
		}
	}
	return hash, opaque || !words
}

// roused reports whether another round of a resting goroutine's loop might differ.
func (g *goroutine) roused() bool {
	hash, opaque := g.look()
	return hash != g.watched || opaque && g.w.news > g.restedAt
}

func (g *goroutine) spinOn(forced bool) *goroutine {
	g.hiding, g.forced, g.hiddenSteps, g.hiddenSince, g.hiddenLaps = true, forced, 0, g.w.clock.now, laps
	if g.hiddenLimit = longSpin; g.w.endless[g.loop] {
		g.hiddenLimit = shortSpin
	}
	return g
}

// keepHiding reports whether a repeated operation is hidden too. If not, g rests again.
func (g *goroutine) keepHiding() bool {
	w := g.w
	g.hiddenSteps++
	counting := laps != g.hiddenLaps
	racesTimer := counting && g.forced && len(w.clock.timers) > 0
	limit := g.hiddenLimit
	if counting && limit == longSpin {
		limit *= 3 // It will very likely end.
	}
	switch {
	case !g.unblocked():
		g.stopHiding()
		return false
	case racesTimer && g.hiddenSteps > longSpin:
		// The clock must not leap to the test's timeout, but must get there in the end.
		w.clock.now += max(longSpin*stepTime, w.clock.now/4)
	case !racesTimer && g.hiddenSteps > limit || !g.forced && w.clock.now-g.hiddenSince >= w.stall:
		if w.endless[g.loop], g.exhausted = true, !counting; !g.forced && w.chooser != nil {
			w.chooser.Redundant()
		}
	case g.forced && (w.clock.due() || slices.ContainsFunc(w.live, func(other *goroutine) bool { return other != g && other.canMove() })):
	default:
		return true
	}
	g.stopHiding()
	g.rest()
	return false
}

func (g *goroutine) stopHiding() {
	if g.hiding {
		g.hiding = false
		g.traceSpin()
	}
}
