package loops

import (
	"sync/atomic"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
)

// The compiler picks other instructions for a result that is never used, so the
// use must be known to it: like a strategy, it is the length of an array type.
type (
	ignored [0]byte
	used    [1]byte
	use     interface{ ignored | used }
)

func intrinsicLoop[W atomics.Word](spec Spec) Loop {
	switch {
	case spec.Op == Exchange:
		return exchangeIntrinsic[W]
	case spec.Op == Add && spec.Result == Ignored:
		return addIntrinsic[W, ignored]
	case spec.Op == Add:
		return addIntrinsic[W, used]
	case spec.Result == Used:
		return toggleIntrinsic[W, used, used]
	case spec.Result == Ignored:
		return toggleIntrinsic[W, ignored, ignored]
	case spec.Op == Or:
		return toggleIntrinsic[W, used, ignored]
	}
	return toggleIntrinsic[W, ignored, used]
}

// multiply is the work of package work, inlined as it is in the assembly.
func multiply(x, units uint64) uint64 {
	for ; units != 0; units-- {
		x *= x
	}
	return x
}

// count compiles to no branch.
func count(found bool) uint64 {
	if found {
		return 1
	}
	return 0
}

// toggleIntrinsic must fit in registers: a spill is a store, which the next
// locked instruction would wait for.
func toggleIntrinsic[W atomics.Word, OrUse, AndUse use](s *State, n int) {
	word, mask, think, product := s.word, s.operand, s.think, s.product
	orsFound, andsFound := s.orsFound, s.andsFound
	set := func() {
		var old uint64
		if unsafe.Sizeof(W(0)) == 4 {
			old = uint64(atomic.OrUint32((*uint32)(word), uint32(mask)))
		} else {
			old = atomic.OrUint64((*uint64)(word), mask)
		}
		if len(*new(OrUse)) != 0 {
			orsFound += count(old&mask != 0)
		}
	}
	unset := func() {
		var old uint64
		if unsafe.Sizeof(W(0)) == 4 {
			old = uint64(atomic.AndUint32((*uint32)(word), ^uint32(mask)))
		} else {
			old = atomic.AndUint64((*uint64)(word), ^mask)
		}
		if len(*new(AndUse)) != 0 {
			andsFound += count(old&mask != 0)
		}
	}
	// The rest of a cycle that the last batch began.
	if s.phase == 1 {
		set()
		product, n = multiply(product, think), n-1
	}
	if (s.phase == 1 || s.phase == 2) && n > 0 {
		unset()
		product, n = multiply(product, think), n-1
	}
	if s.phase != 0 && n > 0 {
		unset()
		product, n = multiply(product, think), n-1
	}
	// As in the assembly, a loop without think time does not test for it, and n is
	// tested after each operation. That also stops the compiler from putting off
	// the tallies until it has more results than registers.
	if think == 0 {
		for n > 0 {
			set()
			if n--; n == 0 {
				break
			}
			set()
			if n--; n == 0 {
				break
			}
			unset()
			if n--; n == 0 {
				break
			}
			unset()
			n--
		}
	}
	for n > 0 {
		set()
		product = multiply(product, think)
		if n--; n == 0 {
			break
		}
		set()
		product = multiply(product, think)
		if n--; n == 0 {
			break
		}
		unset()
		product = multiply(product, think)
		if n--; n == 0 {
			break
		}
		unset()
		product = multiply(product, think)
		n--
	}
	s.orsFound, s.andsFound, s.product = orsFound, andsFound, product
}

func addIntrinsic[W atomics.Word, Use use](s *State, n int) {
	word, think, product, sum := s.word, s.think, s.product, s.sum
	add := func() {
		var old uint64
		if unsafe.Sizeof(W(0)) == 4 {
			old = uint64(atomic.AddUint32((*uint32)(word), 1) - 1)
		} else {
			old = atomic.AddUint64((*uint64)(word), 1) - 1
		}
		if len(*new(Use)) != 0 {
			sum += old
		}
	}
	if think == 0 {
		for ; n > 0; n-- {
			add()
		}
	}
	for ; n > 0; n-- {
		add()
		product = multiply(product, think)
	}
	s.sum, s.product = sum, product
}

func exchangeIntrinsic[W atomics.Word](s *State, n int) {
	word, value, think, product, sum := s.word, s.operand, s.think, s.product, s.sum
	exchange := func() {
		if unsafe.Sizeof(W(0)) == 4 {
			sum += uint64(atomic.SwapUint32((*uint32)(word), uint32(value)))
		} else {
			sum += atomic.SwapUint64((*uint64)(word), value)
		}
		value += valueStride
	}
	if think == 0 {
		for ; n > 0; n-- {
			exchange()
		}
	}
	for ; n > 0; n-- {
		exchange()
		product = multiply(product, think)
	}
	s.operand, s.sum, s.product = value, sum, product
}
