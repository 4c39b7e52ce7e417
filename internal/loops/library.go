package loops

import "github.com/atomstress/atomstress/atomics"

// libraryLoop calls package atomics for every operation. It serves spinlock,
// which is Go throughout, and platforms that have no assembly.
//
//strategies:each
func libraryLoop[S atomics.Strategy](spec Spec) Loop {
	narrow, wide := toggleLibrary[S, uint32], toggleLibrary[S, uint64]
	switch spec.Op {
	case Add:
		narrow, wide = addLibrary[S, uint32], addLibrary[S, uint64]
	case Exchange:
		narrow, wide = exchangeLibrary[S, uint32], exchangeLibrary[S, uint64]
	}
	if spec.Width == 32 {
		return narrow
	}
	return wide
}

func toggleLibrary[S atomics.Strategy, W atomics.Word](s *State, n int) {
	word, mask, phase := (*W)(s.word), W(s.operand), s.phase
	for range n {
		if phase >= half {
			s.andsFound += uint64(atomics.FetchAnd[S](word, ^mask)) >> s.bit & 1
		} else {
			s.orsFound += uint64(atomics.FetchOr[S](word, mask)) >> s.bit & 1
		}
		phase = (phase + 1) % cycle
		s.product = multiply(s.product, s.think)
	}
}

func addLibrary[S atomics.Strategy, W atomics.Word](s *State, n int) {
	for range n {
		s.sum += uint64(atomics.FetchAdd[S]((*W)(s.word), 1))
		s.product = multiply(s.product, s.think)
	}
}

func exchangeLibrary[S atomics.Strategy, W atomics.Word](s *State, n int) {
	for range n {
		s.sum += uint64(atomics.Exchange[S]((*W)(s.word), W(s.operand)))
		s.operand += valueStride
		s.product = multiply(s.product, s.think)
	}
}
