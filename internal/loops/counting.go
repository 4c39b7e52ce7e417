package loops

import (
	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/cpu"
	"github.com/atomstress/atomstress/internal/strategies"
)

// Counting returns a Go version of [Timed] that counts failed swaps. It makes the
// same accesses, but through calls, so it is slower and must not be timed.
// It cannot see a store-exclusive fail.
func Counting(spec Spec) Loop {
	switch emulated := strategies.Named(spec.Strategy).Source == strategies.Emulation; {
	case emulated && spec.Width == 32:
		return countingLoop[atomics.Spinlock, uint32](spec)
	case emulated:
		return countingLoop[atomics.Spinlock, uint64](spec)
	case spec.Width == 32:
		return countingLoop[atomics.Tuned, uint32](spec)
	}
	return countingLoop[atomics.Tuned, uint64](spec)
}

func countingLoop[S atomics.Strategy, W atomics.Word](spec Spec) Loop {
	or := countingStep[S](spec.method(Or), func(old, v W) W { return old | v }, atomics.FetchOr[S, W])
	and := countingStep[S](spec.method(And), func(old, v W) W { return old & v }, atomics.FetchAnd[S, W])
	add := countingStep[S](spec.method(Add), func(old, v W) W { return old + v }, atomics.FetchAdd[S, W])
	exchange := countingStep[S](spec.method(Exchange), func(_, v W) W { return v }, atomics.Exchange[S, W])
	toggles, adds := spec.Op.toggles(), spec.Op == Add
	return func(s *State, n int) {
		word, phase := (*W)(s.word), s.phase
		for range n {
			switch {
			case toggles && phase >= half:
				s.andsFound += uint64(and(word, ^W(s.operand), &s.FailedAnds)) >> s.bit & 1
			case toggles:
				s.orsFound += uint64(or(word, W(s.operand), &s.FailedOrs)) >> s.bit & 1
			case adds:
				s.sum += uint64(add(word, 1, &s.FailedOthers))
			default:
				s.sum += uint64(exchange(word, W(s.operand), &s.FailedOthers))
				s.operand += valueStride
			}
			phase = (phase + 1) % cycle
			s.product = multiply(s.product, s.think)
		}
	}
}

// countingStep builds one operation. A method that is one instruction cannot
// fail, so uncounted stands in for it.
func countingStep[S atomics.Strategy, W atomics.Word](m strategies.Method, next func(old, v W) W, uncounted func(*W, W) W) func(p *W, v W, failed *uint64) W {
	if !m.Retries {
		return func(p *W, v W, _ *uint64) W { return uncounted(p, v) }
	}
	return func(p *W, v W, failed *uint64) W {
		// The timed loops start from a plain load, even under spinlock.
		old := atomics.Load[atomics.Tuned](p)
		for pauses := 1; ; pauses = min(2*pauses, cpu.MaxPauses) {
			seen := atomics.CompareExchange[S](p, old, next(old, v))
			if seen == old {
				return old
			}
			*failed++
			old = seen
			if m.Rereads {
				old = atomics.Load[S](p)
			}
			if m.BacksOff {
				for range pauses {
					atomics.Pause()
				}
			}
		}
	}
}
