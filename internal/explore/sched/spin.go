package sched

import (
	"slices"
	"time"
	"unsafe"
)

// A goroutine that keeps making the same calls and finding the same values is
// spinning. Trying every preemption in every turn would never end, and would
// show nothing new. So it either rests, until something that it looks at has
// changed, or spins on with its steps hidden from the search, until it does
// something else. The second is what gets behind "try 100 times, then park".
const (
	// remembered is how many sightings a goroutine keeps. A longer loop is left to the quantum.
	remembered = 48
	// A loop is a spin when an operation has come this often. One that
	// writes is more likely to be honest work, and gets longer.
	readingTurns, writingTurns = 2, 4
	// LongSpin is how many steps a loop has to end in, and shortSpin how many once it has failed to.
	LongSpin, shortSpin = 200_000, 2500
)

// trail is the set of statements passed since the last step, as a Bloom filter.
// It tells a spin's load from the same load after the spin. A call stack would
// too, at a hundred times the cost; and being a set, it ignores how long a pause was.
var trail [3]uint64

// Pass adds a statement to the trail. The number is a constant, so this is three instructions.
func Pass(statement uint32) {
	trail[0] |= 1 << (statement & 63)
	trail[1] |= 1 << (statement >> 6 & 63)
	trail[2] |= 1 << (statement >> 12 & 63)
}

// laps counts the turns of counted loops in tests. While it moves, a goroutine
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
// whether it is a hidden turn of a spin.
func (g *G) observe(found uint64) (novel, hidden bool) {
	op := &g.op
	seen := sighting{at: op.At, found: found, site: takeTrail(), name: op.Name, size: op.Size, opaque: op.Size == 0 && !op.Local}
	if op.Counts && g.hasCounted(&seen) {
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
	if op.Writes && op.Size == 0 || op.Size != 0 && g.changedWord(op.At, found) {
		g.wroteIn = g.era + 1
	}
	if known.times >= writingTurns || known.times >= readingTurns && g.wroteIn != g.era+1 {
		g.loop = seen.site
		g.rest()
	}
	return novel, false
}

func (g *G) find(s *sighting) *sighting {
	for i := range g.recent {
		if r := &g.recent[i]; r.site == s.site && r.at == s.at && r.found == s.found && r.name == s.name {
			return r
		}
	}
	return nil
}

// hasCounted reports whether an addition has found so many values that it must
// be a tally, such as of failed tries, which would hide a spin.
func (g *G) hasCounted(s *sighting) bool {
	values := 0
	for i := range g.recent {
		if r := &g.recent[i]; r.site == s.site && r.at == s.at {
			values++
		}
	}
	return values >= writingTurns
}

// changedWord reports whether g has seen another value in a word during this era.
func (g *G) changedWord(at unsafe.Pointer, found uint64) bool {
	return slices.ContainsFunc(g.recent, func(r sighting) bool { return r.at == at && r.era == g.era && r.found != found })
}

func (g *G) remember(s sighting) *sighting {
	s.era = g.era
	if len(g.recent) < remembered {
		g.recent = append(g.recent, s)
		return &g.recent[len(g.recent)-1]
	}
	slot := &g.recent[g.oldest]
	*slot, g.oldest = s, (g.oldest+1)%remembered
	return slot
}

func mix(hash, value uint64) uint64 { return (hash ^ hash>>29 ^ value) * 0x9E3779B97F4A7C15 }

func (g *G) rest() {
	g.w.Spins = true
	g.resting, g.restedAt, g.restedIn = true, g.w.Steps, g.era
	g.watched, _ = g.look()
}

// look hashes the words that g's loop reads, and reports whether it reads anything else.
func (g *G) look() (hash uint64, opaque bool) {
	words := false
	for i := range g.recent {
		if r := &g.recent[i]; r.era == g.restedIn {
			hash, words, opaque = mix(hash, peek(r.at, r.size)), words || r.size != 0, opaque || r.opaque
		}
	}
	return hash, opaque || !words
}

// roused reports whether another turn of a resting goroutine's loop might differ.
func (g *G) roused() bool {
	hash, opaque := g.look()
	return hash != g.watched || opaque && g.w.news > g.restedAt
}

func (g *G) spinOn(forced bool) *G {
	g.hiding, g.forced, g.hiddenSteps, g.hiddenSince, g.hiddenLaps = true, forced, 0, g.w.clock.now, laps
	if g.hiddenLimit = LongSpin; g.w.endless[g.loop] {
		g.hiddenLimit = shortSpin
	}
	return g
}

// keepHiding reports whether a repeated operation is hidden too. If not, g rests again.
func (g *G) keepHiding() bool {
	w := g.w
	g.hiddenSteps++
	w.settle()
	counting := laps != g.hiddenLaps
	racesTimer := counting && g.forced && w.clock.pending()
	switch {
	case !g.unblocked():
		g.stopHiding()
		return false
	case racesTimer && g.hiddenSteps > LongSpin:
		// The clock must not leap to the test's timeout, but must get there in the end.
		w.clock.now += max(LongSpin*stepTime, w.clock.now/4)
	case !racesTimer && g.hiddenSteps > g.hiddenLimit || !g.forced && w.clock.now-g.hiddenSince >= w.Stall:
		if w.endless[g.loop], g.exhausted = true, !counting; !g.forced {
			w.Chooser.Redundant()
		}
	case g.forced && (w.clock.due() || slices.ContainsFunc(w.live, func(other *G) bool { return other != g && other.canMove() })):
	default:
		return true
	}
	g.stopHiding()
	g.rest()
	return false
}

func (g *G) stopHiding() {
	if g.hiding {
		g.hiding = false
		g.traceSpin()
	}
}
