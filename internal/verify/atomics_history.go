package verify

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/anishathalye/porcupine"

	"github.com/atomstress/atomstress/internal/loops"
	"github.com/atomstress/atomstress/internal/torture"
)

// The search for an order is exponential, so histories are short and many.
const (
	historiesPerRound = 32
	mostClients       = 4
	callsPerClient    = 12
)

// searchLimit is far beyond what any history of this size needs.
var searchLimit = 30 * time.Second

// operation says how to call one, and what it must do to a word.
type operation struct {
	name string
	call func(o *loops.Ops, p unsafe.Pointer, a, b uint64) uint64
	// model returns the new word and the result.
	model func(word, a, b uint64) (next, result uint64)
}

var operations = []operation{
	{"fetch-or", func(o *loops.Ops, p unsafe.Pointer, a, _ uint64) uint64 { return o.FetchOr(p, a) },
		func(w, a, _ uint64) (uint64, uint64) { return w | a, w }},
	{"fetch-and", func(o *loops.Ops, p unsafe.Pointer, a, _ uint64) uint64 { return o.FetchAnd(p, a) },
		func(w, a, _ uint64) (uint64, uint64) { return w & a, w }},
	{"fetch-add", func(o *loops.Ops, p unsafe.Pointer, a, _ uint64) uint64 { return o.FetchAdd(p, a) },
		func(w, a, _ uint64) (uint64, uint64) { return w + a, w }},
	{"exchange", func(o *loops.Ops, p unsafe.Pointer, a, _ uint64) uint64 { return o.Exchange(p, a) },
		func(w, a, _ uint64) (uint64, uint64) { return a, w }},
	{"or", func(o *loops.Ops, p unsafe.Pointer, a, _ uint64) uint64 { o.Or(p, a); return 0 },
		func(w, a, _ uint64) (uint64, uint64) { return w | a, 0 }},
	{"and", func(o *loops.Ops, p unsafe.Pointer, a, _ uint64) uint64 { o.And(p, a); return 0 },
		func(w, a, _ uint64) (uint64, uint64) { return w & a, 0 }},
	{"store", func(o *loops.Ops, p unsafe.Pointer, a, _ uint64) uint64 { o.Store(p, a); return 0 },
		func(_, a, _ uint64) (uint64, uint64) { return a, 0 }},
	{"load", func(o *loops.Ops, p unsafe.Pointer, _, _ uint64) uint64 { return o.Load(p) },
		func(w, _, _ uint64) (uint64, uint64) { return w, w }},
	{testAndSet, func(o *loops.Ops, p unsafe.Pointer, bit, _ uint64) uint64 {
		if o.TestAndSet(p, uint(bit)) {
			return 1
		}
		return 0
	}, func(w, bit, _ uint64) (uint64, uint64) { return w | 1<<bit, w >> bit & 1 }},
	{"compare-exchange", func(o *loops.Ops, p unsafe.Pointer, a, b uint64) uint64 { return o.CompareExchange(p, b, a) },
		func(w, a, expected uint64) (uint64, uint64) {
			if w == expected {
				return a, w
			}
			return w, w
		}},
}

const testAndSet = "test-and-set"

// call is one operation of a history.
type call struct {
	*operation
	worker int
	// previous is the worker's last result, which a compare-exchange expects.
	operand, previous, result uint64
	start, end                int64
}

// recording is one history in the making, on a word that starts at zero.
type recording struct {
	word loops.PaddedWord
	// The clock is a counter, because the CPUs' own clocks may disagree by more
	// than an operation lasts and so accuse a correct one. Its barriers hide
	// faults of ordering, which the litmus tests find.
	clock atomic.Int64
	start torture.Meeting
	calls []call
	_     [128]byte
}

func checkHistories(r *atomicsRound) error {
	clients := min(2+r.random.IntN(mostClients-1), len(r.everyone), max(2, r.workers.cpus))
	members := r.random.Perm(len(r.everyone))[:clients]
	recordings := make([]recording, historiesPerRound)
	for i := range recordings {
		for range clients * callsPerClient {
			recordings[i].calls = append(recordings[i].calls, planCall(r.random, r.ops))
		}
	}
	_, err := r.workers.round(r.ctx, members, r.budget.inOvertime(), func(rank int) {
		for i := range recordings {
			recordings[i].record(r.ops, members, rank)
		}
	})
	if err != nil {
		return err
	}
	for i := range recordings {
		history := recordings[i].calls
		slices.SortFunc(history, func(a, b call) int { return cmp.Compare(a.start, b.start) })
		switch judge(history, r.ops.Mask()) {
		case porcupine.Illegal:
			return violationf("not linearizable: no order of these calls on a word that began at 0 explains their results\n%s", describeHistory(history))
		case porcupine.Unknown:
			r.passed.Undecided++
			return nil
		}
		r.passed.Histories++
		if overlaps(history) {
			r.passed.Overlapping++
		}
	}
	return nil
}

// record makes one client's calls.
func (h *recording) record(ops *loops.Ops, members []int, rank int) {
	h.start.Attend(len(members))
	var previous uint64
	for i := range callsPerClient {
		c := &h.calls[rank*callsPerClient+i]
		c.worker, c.previous = members[rank], previous
		c.start = h.clock.Add(1)
		c.result = c.operation.call(ops, h.word.Pointer(), c.operand, previous)
		c.end = h.clock.Add(1)
		previous = c.result
	}
}

func planCall(random *rand.Rand, ops *loops.Ops) call {
	c := call{operation: &operations[random.IntN(len(operations))], operand: random.Uint64() & ops.Mask()}
	if c.name == testAndSet {
		c.operand %= uint64(ops.Width)
	}
	return c
}

func overlaps(history []call) bool {
	return slices.ContainsFunc(history, func(c call) bool { return c.end != c.start+1 })
}

// judge looks for an order of the calls that agrees with their times and results.
func judge(history []call, mask uint64) porcupine.CheckResult {
	calls := make([]porcupine.Operation, len(history))
	for i := range history {
		calls[i] = porcupine.Operation{Input: &history[i], Call: history[i].start, Return: history[i].end}
	}
	model := porcupine.Model{
		Init: func() any { return uint64(0) },
		Step: func(word, input, _ any) (bool, any) {
			c := input.(*call)
			next, result := c.operation.model(word.(uint64), c.operand, c.previous)
			return result == c.result, next & mask
		},
	}
	return porcupine.CheckOperationsTimeout(model, calls, searchLimit)
}

func describeHistory(history []call) string {
	lines := make([]string, len(history))
	for i, c := range history {
		operands := fmt.Sprintf("%#x", c.operand)
		switch c.name {
		case "load":
			operands = ""
		case "compare-exchange":
			operands = fmt.Sprintf("%#x, %#x", c.previous, c.operand)
		}
		lines[i] = fmt.Sprintf("  ticks %2d-%2d  worker %d  %s(%s) = %#x", c.start, c.end, c.worker, c.name, operands, c.result)
	}
	return strings.Join(lines, "\n")
}
