package sched

import (
	"math/bits"
	"slices"
	"unsafe"
)

// Two orders are kept among the steps of a schedule.
//
// The first is the memory model's "happens before", in vector clocks. Two plain
// accesses that it does not order are a data race.
//
// The second orders any two steps on the same object, unless both only read it.
// Each goroutine has a hash of the steps that lead to its present in that order,
// and their sum is the schedule's fingerprint. In a program with no data race,
// schedules with equal fingerprints are in the same state, so the search goes on
// from only one of them (after Musuvathi and Qadeer's CHESS).

// vector is a vector clock, indexed by goroutine.
type vector []uint32

// mostChecked is how many goroutines of one schedule get vector clocks, whose room grows as its square.
const mostChecked = 4000

func (v *vector) join(other vector) {
	if extra := len(other) - len(*v); extra > 0 {
		*v = append(*v, make(vector, extra)...)
	}
	into := *v
	for i, moment := range other {
		into[i] = max(into[i], moment)
	}
}

// inherit has all that the parent has done happen before g starts.
func (g *goroutine) inherit(parent *goroutine) {
	w := g.w
	if len(w.all) > mostChecked {
		w.unchecked, w.shadow.watching = true, false
		return
	}
	g.seen = make(vector, g.id+1, max(g.id+1, 8))
	parent.release(&g.seen)
	if g.seen[g.id] = 1; g.id > 1 {
		w.watch()
	}
}

func (g *goroutine) acquire(v vector) {
	if !g.w.unchecked {
		g.seen.join(v)
	}
}

// release has g's past happen before whoever acquires v.
func (g *goroutine) release(v *vector) {
	if !g.w.unchecked && len(g.seen) > 0 {
		v.join(g.seen)
		g.seen[g.id]++
	}
}

// snapshot is release to a new vector.
func (g *goroutine) snapshot() (v vector) {
	g.release(&v)
	return v
}

// note adds to g's history.
func (g *goroutine) note(value uint64) {
	next := mix(g.history, value)
	g.w.print += next - g.history
	g.history = next
}

// touch puts g's step after the last write of o and, if it writes, after the reads since.
func (g *goroutine) touch(o *object, writes bool) {
	if !writes {
		g.note(o.written)
		o.read += g.history
		return
	}
	g.note(mix(o.written, o.read))
	o.written, o.read = g.history, 0
}

// fingerprint adds who is running, since preempting it has a price.
func (w *world) fingerprint() uint64 { return mix(w.print, w.current.history) }

// mix is a step of wyhash.
func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0xa0761d6478bd642f, b^0xe7037ed1a0b428db)
	return high ^ low
}

// object is what one schedule knows of a channel, a lock, an atomic word or the like.
type object struct {
	// released is what an acquiring operation comes after.
	released vector
	// written is the history of the last step that changed it, and read the sum of those that have looked since.
	written, read uint64
	// state belongs to the stand-in.
	state state
}

// state is what a stand-in keeps about one of the program's values, outside it
// so that the value keeps the size of the real one.
type state interface {
	// abandon undoes what would spoil a package-level variable for the next schedule.
	abandon()
}

// stateOf returns o's state, which starts as zero.
func stateOf[T any, P interface {
	*T
	state
}](o *object) P {
	s, ok := o.state.(P)
	if !ok {
		s = new(T)
		o.state = s
	}
	return s
}

// objects finds them by address, and reuses their room from schedule to schedule.
type objects struct {
	at   map[unsafe.Pointer]*object
	made []*object
}

func (all *objects) of(at unsafe.Pointer) *object {
	o := all.at[at]
	if o == nil {
		if len(all.made) == len(all.at) {
			all.made = append(all.made, new(object))
		}
		o = all.made[len(all.at)]
		all.at[at] = o
	}
	return o
}

func (all *objects) abandon() {
	for _, o := range all.made[:len(all.at)] {
		if o.state != nil {
			o.state.abandon()
		}
	}
}

func (all *objects) reset() {
	const worthKeeping = 1024
	if len(all.at) > worthKeeping {
		all.at, all.made = map[unsafe.Pointer]*object{}, slices.Clone(all.made[:worthKeeping])
	}
	for _, o := range all.made {
		*o = object{released: o.released[:0]}
	}
	clear(all.at)
}
