// Package loops runs whole batches of one atomic operation.
//
// A call costs a good part of an uncontended operation, so the strategy is
// chosen once for a batch, and the batch is assembly or inlined Go. The loops
// keep private tallies in registers, from which [Check] judges a word at rest.
package loops

import (
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/strategies"
)

// Op is the operation that a loop repeats.
//
// An or of a constant soon stops changing the word, and then no swap can fail.
// So Or sets a bit twice and clears it twice, in turn; And starts from the other
// side. Each of the four counts as one operation.
//
// Twice, because workers outnumber bits. Where several share a bit, an operation
// that follows another's changes the word half the time, whatever the loop does.
// Doubling gives a worker that follows itself the same odds, so the workload is
// the same at any number of workers.
type Op string

const (
	Or       Op = "fetch-or"
	And      Op = "fetch-and"
	Add      Op = "fetch-add"
	Exchange Op = "exchange"
)

// Result is how much of the old value a loop uses.
type Result string

const (
	Used    Result = "used"
	Ignored Result = "ignored"
	// Bit tests one bit of the named operation's result, and ignores the result
	// of its inverse, as a spin bit does.
	Bit Result = "bit"
)

// Results returns the uses that mean something for op.
func (op Op) Results() []Result {
	switch op {
	case Add:
		return []Result{Used, Ignored}
	case Exchange:
		return []Result{Used}
	}
	return []Result{Used, Ignored, Bit}
}

func (op Op) toggles() bool { return op == Or || op == And }

// Spec names a loop.
type Spec struct {
	// Strategy is one of [atomics.Names].
	Strategy string
	Op       Op
	Result   Result
	// Width is 32 or 64.
	Width int
}

// Initial returns the value that the word must start with.
func (spec Spec) Initial() uint64 {
	if spec.Op == And {
		return spec.truncate(^uint64(0))
	}
	return 0
}

func (spec Spec) truncate(v uint64) uint64 { return v << (64 - spec.Width) >> (64 - spec.Width) }

// result returns how the loop uses the result of step, which is its own
// operation or the inverse.
func (spec Spec) result(step Op) Result {
	if spec.Result == Bit && step != spec.Op {
		return Ignored
	}
	return spec.Result
}

// State is one worker's place in a loop, and its tallies.
type State struct {
	// Ops counts the operations so far.
	Ops uint64
	// FailedOrs, FailedAnds and FailedOthers count failed swaps in a [Counting] loop.
	FailedOrs, FailedAnds, FailedOthers uint64

	// operand is the mask of the worker's bit, the addend, or the next value to put.
	operand uint64
	bit     uint64
	think   uint64
	// product is the result of thinking, kept so that the compiler must compute it.
	product uint64
	// orsFound and andsFound count the results that had the worker's bit set.
	orsFound, andsFound uint64
	// sum adds up the results of adds or exchanges, modulo the width.
	sum uint64
	// firstValue is what the first exchange put.
	firstValue uint64
	word       unsafe.Pointer
	// phase is the next operation's place in the cycle of or, or, and, and.
	phase uint8
}

// cycle is the number of phases. The ands begin at half.
const cycle, half = 4, 2

// valueStride separates a worker's exchanged values. It is odd, so they take
// 2^32 operations to repeat, and it fits an immediate operand.
const valueStride = 0x61C88647

// Start returns the state of a worker that does think units of work after each
// operation on word. Rank numbers the workers of one word from zero.
func (spec Spec) Start(word unsafe.Pointer, rank, think int) State {
	s := State{word: word, think: uint64(think), product: uint64(think) | 1, operand: 1}
	switch spec.Op {
	case Or, And:
		s.bit = uint64(rank % spec.Width)
		s.operand = 1 << s.bit
		if spec.Op == And {
			s.phase = half
		}
	case Exchange:
		s.firstValue = uint64(rank+1) * 0xD1B54A32D192ED03
		s.operand = s.firstValue
	}
	return s
}

// Calls returns how many of a worker's operations were step.
func (spec Spec) Calls(s *State, step Op) uint64 {
	own := s.Ops/cycle*half + min(s.Ops%cycle, half)
	switch {
	case !spec.Op.toggles():
		return s.Ops
	case step == spec.Op:
		return own
	}
	return s.Ops - own
}

// Loop performs n operations, for a positive n. Call it through [Loop.Run].
type Loop func(s *State, n int)

// Think is where the loops find the units of work to do after each operation.
func (s *State) Think() *uint64 { return &s.think }

// Run performs n operations.
func (loop Loop) Run(s *State, n int) {
	if n <= 0 {
		return
	}
	loop(s, n)
	s.Ops += uint64(n)
	s.phase = (s.phase + uint8(n)) % cycle
}

// Timed returns the loop that is measured.
func Timed(spec Spec) Loop {
	switch source := strategies.Named(spec.Strategy).Source; {
	case source == strategies.Compiler && spec.Width == 32:
		return intrinsicLoop[uint32](spec)
	case source == strategies.Compiler:
		return intrinsicLoop[uint64](spec)
	case source == strategies.Emulation || !atomics.Assembly:
		return libraryLoopByStrategy[spec.Strategy](spec)
	}
	return assembled[spec]
}

// method returns how the strategy builds step.
func (spec Spec) method(step Op) strategies.Method {
	recipe := strategies.Named(spec.Strategy).Recipe()
	switch result := spec.result(step); {
	case step == Add:
		return recipe.Add
	case step == Exchange:
		return recipe.Exchange
	case result == Ignored:
		return recipe.Blind
	case result == Bit:
		return recipe.Bit
	}
	return recipe.Fetch
}
