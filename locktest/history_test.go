package locktest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// fifo is a queue for one goroutine.
var fifo = specOf(newFIFO, fifoOps)

func newFIFO() *[]int { return new([]int) }

var fifoOps = Ops[*[]int]{
	"Put": func(q *[]int, c *Call) { *q = append(*q, c.Value()) },
	"Take": func(q *[]int, c *Call) {
		if len(*q) == 0 {
			c.Returns(0, false)
			return
		}
		c.Returns((*q)[0], true)
		*q = (*q)[1:]
	},
}

func put(column, value int, begin, end int64) Call {
	return Call{step: step{column: column, op: "Put", value: value}, arguments: []int{value}, begin: begin, end: end}
}

func take(column, value int, begin, end int64) Call {
	return Call{step: step{column: column, op: "Take"}, results: []any{value, value > 0}, begin: begin, end: end}
}

func TestAFailureHasAColumnForEachGoroutine(t *testing.T) {
	got, needed := fifo.judge(history{put(before, 1, 1, 2), take(1, 1, 3, 8), put(2, 2, 4, 5), take(2, 1, 6, 7), take(after, 2, 9, 10)})
	const want = `not linearizable: no order of these calls, made one at a time, gives their results

alone    goroutine 1        goroutine 2
Put(1)
         Take() begins
         |                  Put(2)
         |                  Take() = 1, true
         Take() = 1, true

The order that fits longest then has Take() = 2, true.`
	if got != want || len(needed) != 4 {
		t.Errorf("%d calls are needed, and the report is\n%s", len(needed), got)
	}
}

func TestOnlyATryThatOverlapsMayGiveUp(t *testing.T) {
	tried := func(c Call) Call { c.gaveUp = true; return c }
	for want, h := range map[string]history{
		"":                 {put(before, 1, 1, 2), tried(take(1, 0, 3, 6)), put(2, 2, 4, 5)},
		"with Call.Tried":  {put(before, 1, 1, 2), take(1, 0, 3, 6), put(2, 2, 4, 5)},
		"not linearizable": {put(before, 1, 1, 2), tried(take(1, 0, 3, 4)), put(2, 2, 5, 6)},
	} {
		if got, _ := fifo.judge(h); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// explains tries every permutation.
func explains(order, rest history) bool {
	for i, next := range rest {
		if explains(append(slices.Clone(order), next), slices.Delete(slices.Clone(rest), i, i+1)) {
			return true
		}
	}
	if len(rest) > 0 {
		return false
	}
	for i, got := range fifo.alone(order.program()) {
		if !got.agrees(&order[i]) || slices.ContainsFunc(order[i:], func(later Call) bool { return later.end < order[i].begin }) {
			return false
		}
	}
	return true
}

func TestTheSearchAgreesWithTryingEveryOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		for range 10 {
			var h history
			times := random.Perm(2 * (1 + random.IntN(5)))
			for i := 0; i < len(times); i += 2 {
				call := []func(int, int, int64, int64) Call{put, take}[random.IntN(2)]
				h = append(h, call(i+1, random.IntN(3), int64(1+min(times[i], times[i+1])), int64(1+max(times[i], times[i+1]))))
			}
			if got := fifo.search(h, func(*Call) bool { return false }).complete; got != explains(nil, h) {
				t.Fatalf("the search says %t of\n%s", got, h.table())
			}
		}
	})
}

func TestTheSurveyTellsWritersFromObservers(t *testing.T) {
	ops := maps.Clone(fifoOps)
	ops["Len"] = func(q *[]int, c *Call) { c.Returns(len(*q)) }
	m, failure := specOf(newFIFO, ops).survey()
	if got := fmt.Sprint(m.writers, m.fillers, m.observers, failure); got != "[Put Take] [Put] [Len Take]" {
		t.Error(got)
	}
}

func TestProgramsHaveEveryPairAndKeepToTheCapacity(t *testing.T) {
	m, _ := fifo.survey()
	var names []string
	for _, p := range m.programs(rand.New(rand.NewPCG(0, 0)), smallShapes, 2) {
		if names = append(names, p.name); len(p.goroutines()) != 2 || p.program[len(p.program)-1].op != "Take" {
			t.Errorf("%s is %v", p.name, p.program)
		}
	}
	if !slices.Contains(names, "Take,Take+Take+Put-after-2") {
		t.Errorf("the program that shows ABA is not among %q", names)
	}
	for _, pair := range []string{"Put,Put", "Put,Take", "Take,Take"} {
		for _, fills := range []string{"", "-after-1", "-after-2"} {
			if !slices.Contains(names[:9], pair+fills) {
				t.Errorf("%s%s is not among the first of %q", pair, fills, names)
			}
		}
	}
}
