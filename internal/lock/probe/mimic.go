package probe

import (
	"math/bits"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/cpu"
	"github.com/atomstress/atomstress/internal/strategies"
)

// Use is what the caller does with an operation's result, which decides the
// instructions that some strategies choose.
type Use uint8

const (
	Whole Use = iota
	Ignored
	OneBit
)

// Emulated reports whether the strategy guards each word with a spinlock.
func (p *Probe) Emulated() bool { return p.emulated }

// load reads a word.
func load[W atomics.Word](p *Probe, site Site, word *W) W {
	before(p, site, Load, word, 0, 0)
	var v W
	if p.emulated {
		v = atomics.Load[atomics.Spinlock](word)
	} else {
		v = atomics.Load[atomics.Tuned](word)
	}
	after(p, site, Load, word, v, v)
	return v
}

// store writes a word that the strategy owns.
func store[W atomics.Word](p *Probe, site Site, word *W, v W) {
	if !p.emulated {
		storePlain(p, site, word, v)
		return
	}
	before(p, site, Store, word, 0, v)
	atomics.Store[atomics.Spinlock](word, v)
	after(p, site, Store, word, v, v)
}

// storePlain writes a word that no strategy emulates.
func storePlain[W atomics.Word](p *Probe, site Site, word *W, v W) {
	before(p, site, Store, word, 0, v)
	atomics.Store[atomics.Tuned](word, v)
	after(p, site, Store, word, v, v)
}

// cas is one try of a loop that goes on until it succeeds, so it is the success
// that counts as the call.
func cas[W atomics.Word](p *Probe, site Site, word *W, old, new W) (seen W) {
	before(p, site, CAS, word, old, new)
	if p.emulated {
		seen = atomics.CompareExchange[atomics.Spinlock](word, old, new)
	} else {
		seen = atomics.CompareExchange[atomics.Hoisted](word, old, new)
	}
	if seen == old {
		p.count(site, unsafe.Pointer(word), 1, 0)
		after(p, site, CAS, word, old, new)
	} else {
		p.count(site, unsafe.Pointer(word), 0, 1)
		after(p, site, FailedCAS, word, seen, seen)
	}
	return seen
}

// modify performs Or, And, Add or Exchange as the strategy would. The result
// holds only as much of the old value as use asks for.
func modify[W atomics.Word](p *Probe, site Site, op Op, use Use, word *W, v W) (old W) {
	if op == Or && p.Mutation == OrNotAtomic {
		old = load(p, site, word)
		store(p, site, word, apply(op, old, v))
		return old
	}
	method := [...]*strategies.Method{Whole: &p.recipe.Fetch, Ignored: &p.recipe.Blind, OneBit: &p.recipe.Bit}[use]
	switch op {
	case Add:
		method = &p.recipe.Add
	case Exchange:
		method = &p.recipe.Exchange
	}
	if !method.Retries {
		return instruction(p, site, op, use, word, v)
	}
	old = load(p, site, word)
	new := apply(op, old, v)
	for pauses := 1; ; {
		seen := cas(p, site, word, old, new)
		if seen == old {
			return old
		}
		switch {
		case method.Rereads:
			seen = load(p, site, word)
		case method.BacksOff:
			for range pauses {
				atomics.Pause()
			}
			pauses = min(2*pauses, cpu.MaxPauses)
		}
		if old = seen; p.Mutation != StaleRetry {
			new = apply(op, old, v)
		}
	}
}

// instruction performs op in one step that cannot fail.
func instruction[W atomics.Word](p *Probe, site Site, op Op, use Use, word *W, v W) (old W) {
	before(p, site, op, word, 0, v)
	if p.Observer != nil {
		use = Whole // the observer is owed the value
	}
	switch {
	case op == Add && p.emulated:
		old = atomics.FetchAdd[atomics.Spinlock](word, v)
	case use == OneBit:
		if atomics.TestAndSet[atomics.Tuned](word, uint(bits.TrailingZeros64(uint64(v)))) {
			old = v
		}
	case unsafe.Sizeof(v) == 8:
		old = W(native64(op, use, (*uint64)(unsafe.Pointer(word)), uint64(v)))
	default:
		old = W(native32(op, use, (*uint32)(unsafe.Pointer(word)), uint32(v)))
	}
	p.count(site, unsafe.Pointer(word), 1, 0)
	after(p, site, op, word, old, apply(op, old, v))
	return old
}

func apply[W atomics.Word](op Op, old, v W) W {
	switch op {
	case Or:
		return old | v
	case And:
		return old & v
	case Add:
		return old + v
	}
	return v
}
