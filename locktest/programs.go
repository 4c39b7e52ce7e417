package locktest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/torture"
)

// step is a call that a program is to make.
type step struct {
	// column is the number of the goroutine that makes it, or before or after.
	column int
	op     string
	keys   [2]int
	value  int
}

// The test's own goroutine fills the object before the others start, and looks at it after they end.
const before, after = 0, -1

// program has the steps of before, then of each goroutine, and then of after.
type program []step

// goroutines returns the columns that run at once.
func (p program) goroutines() (columns []int) {
	for _, s := range p {
		if s.column > before && !slices.Contains(columns, s.column) {
			columns = append(columns, s.column)
		}
	}
	return columns
}

// namedProgram is called after its goroutines' calls, as in "Pop,Pop+Push-after-2"
// for one that makes two calls before them.
type namedProgram struct {
	name  string
	fills int
	program
}

// shape has the number of calls of each goroutine.
type shape []int

// These follow the pairs of calls. The explorer needs only small programs, and could not cover large ones.
var (
	smallShapes = []shape{{1, 2}, {1, 1, 1}, {2, 2}, {1, 3}}
	allShapes   = append(slices.Clone(smallShapes), shape{3, 3}, shape{2, 2, 2})
)

// menu sorts an object's operations by their use in a program. A wrong guess here only
// makes the programs less searching.
type menu struct {
	// writers change what others return, fillers put a value in, and observers have a result.
	all, writers, fillers, observers []string
}

// survey calls each operation before and after each other, to learn what it is good for.
func (s *spec) survey() (m menu, failure string) {
	backwards := slices.Clone(s.names)
	slices.Reverse(backwards)
	var p program
	for i, name := range slices.Concat(s.names, backwards, s.names) {
		p = append(p, step{op: name, keys: [2]int{1, 1}, value: i + 1})
	}
	h := s.alone(p)
	if c := h.aborted(); c != nil {
		return m, h.describeAbort(c)
	}
	those := func(did func(Call) bool) []string {
		return slices.DeleteFunc(slices.Clone(s.names), func(name string) bool {
			return !slices.ContainsFunc(h, func(c Call) bool { return c.op == name && did(c) })
		})
	}
	fills := func(c Call) bool { return c.valuesDrawn > 0 }
	answers := func(c Call) bool { return len(c.results) > 0 }
	if len(those(answers)) == 0 {
		return m, "no operation calls Returns or Tried, so there is nothing to check"
	}
	m.all = s.names
	m.writers = orElse(those(func(c Call) bool {
		rest := slices.DeleteFunc(slices.Clone(h), func(other Call) bool { return other.begin == c.begin })
		return fills(c) || !slices.EqualFunc(rest, s.alone(rest.program()), func(a, b Call) bool { return a.agrees(&b) })
	}), m.all)
	m.fillers = orElse(those(fills), m.writers)
	m.observers = orElse(those(func(c Call) bool { return answers(c) && !fills(c) }), those(answers))
	return m, ""
}

func orElse(names, others []string) []string {
	if len(names) == 0 {
		return others
	}
	return names
}

// mostFills makes an object empty, nearly empty or neither when the goroutines start.
const mostFills = 2

// programs draws different programs of each shape in turn. They include every pair of
// calls, and for an object with two writers every small program of those.
func (m menu) programs(random *rand.Rand, shapes []shape, capacity int) (programs []namedProgram) {
	const ofAll, drawsEach = 12, 20
	ofWriters := 48
	if len(m.writers) > 2 { // Any number is only a sample, and the explorer must have time for each.
		ofWriters = 28
	}
	seen := map[string]bool{}
	draw := func(shape shape, ops []string, wanted int) {
		first := len(programs)
		for draws := drawsEach * wanted; draws > 0 && len(programs) < first+wanted && len(shape) <= capacity; draws-- {
			fills, goroutines := random.IntN(mostFills+1), drawCalls(random, shape, ops)
			if name := nameOf(fills, goroutines); !seen[name] {
				seen[name] = true
				programs = append(programs, namedProgram{notInNames.ReplaceAllString(name, "_"), fills, m.complete(random, fills, goroutines)})
			}
		}
		slices.SortStableFunc(programs[first:], func(a, b namedProgram) int { return a.fills - b.fills })
	}
	draw(shape{1, 1}, m.all, (mostFills+1)*len(m.all)*(len(m.all)+1)/2)
	for _, shape := range shapes {
		draw(shape, m.writers, ofWriters)
		draw(shape, m.all, ofAll)
	}
	return programs
}

// drawCalls returns each goroutine's operations. They are sorted, since goroutines
// that change places make no new program.
func drawCalls(random *rand.Rand, shape shape, ops []string) [][]string {
	goroutines := make([][]string, len(shape))
	for g, calls := range shape {
		for range calls {
			goroutines[g] = append(goroutines[g], torture.Pick(random, ops...))
		}
	}
	slices.SortFunc(goroutines, func(a, b []string) int { return cmp.Or(len(a)-len(b), slices.Compare(a, b)) })
	return goroutines
}

func nameOf(fills int, goroutines [][]string) string {
	var parts []string
	for _, ops := range goroutines {
		parts = append(parts, strings.Join(ops, "+"))
	}
	name := strings.Join(parts, ",")
	if fills > 0 {
		name += fmt.Sprint("-after-", fills)
	}
	return name
}

// notInNames matches what would keep the explorer from replaying a program by its name.
var notInNames = regexp.MustCompile(`[^\pL\pN+,-]`)

// complete gives the calls their arguments, and adds those before and after them. The
// last calls look at each key, and are enough to empty a queue.
func (m menu) complete(random *rand.Rand, fills int, goroutines [][]string) (p program) {
	keys := torture.Pick(random, 1, 2, 2, 3)
	if len(slices.Concat(goroutines...)) == 2 {
		keys = 1 // Each pair of operations must meet on one key.
	}
	values := 0
	add := func(column int, op string, key int) {
		if slices.Contains(m.fillers, op) {
			values++
		}
		p = append(p, step{column, op, [2]int{key%keys + 1, random.IntN(max(keys, 2)) + 1}, len(p) + 1})
	}
	for i := range fills {
		add(before, torture.Pick(random, m.fillers...), i)
	}
	for g, ops := range goroutines {
		for _, op := range ops {
			add(g+1, op, random.IntN(keys))
		}
	}
	const mostAfter = 12
	order := random.Perm(len(m.observers))
	for i := range min(max(keys*len(order), values+1), mostAfter) {
		add(after, m.observers[order[i/keys%len(order)]], i)
	}
	return p
}
