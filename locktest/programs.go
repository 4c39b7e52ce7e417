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
	name string
	program
}

// shape has the number of calls of each goroutine.
type shape []int

// The explorer needs only small programs, and could not cover large ones.
var (
	smallShapes = []shape{{1, 1}, {1, 2}, {1, 1, 1}, {2, 2}, {1, 3}}
	allShapes   = append(slices.Clone(smallShapes), shape{3, 3}, shape{2, 2, 2})
)

// menu sorts an object's operations by their use in a program.
type menu struct {
	// fillers put a value in, and observers have a result.
	all, fillers, observers []string
}

// menuOf is given a history that has every operation.
func menuOf(names []string, h history) menu {
	those := func(did func(Call) bool) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return !slices.ContainsFunc(h, func(c Call) bool { return c.op == name && did(c) })
		})
	}
	m := menu{names, those(func(c Call) bool { return c.valuesDrawn > 0 }), those(func(c Call) bool { return len(c.results) > 0 && c.valuesDrawn == 0 })}
	if len(m.fillers) == 0 {
		m.fillers = names
	}
	if len(m.observers) == 0 {
		m.observers = those(func(c Call) bool { return len(c.results) > 0 })
	}
	return m
}

// mostFills makes an object empty, nearly empty or neither when the goroutines start.
const mostFills = 2

// programs draws different programs of each shape in turn. Those of two calls, and
// the small ones of an object with few operations, are nearly all that there are.
func (m menu) programs(random *rand.Rand, shapes []shape, capacity int) (programs []namedProgram) {
	const perShape, drawsEach = 32, 20
	seen := map[string]bool{}
	for i, shape := range shapes {
		wanted := perShape
		if i == 0 {
			wanted = (mostFills + 1) * len(m.all) * (len(m.all) + 1) / 2
		}
		for draws := drawsEach * wanted; draws > 0 && wanted > 0 && len(shape) <= capacity; draws-- {
			fills, goroutines := random.IntN(mostFills+1), m.drawCalls(random, shape)
			if name := nameOf(fills, goroutines); !seen[name] {
				seen[name], wanted = true, wanted-1
				programs = append(programs, namedProgram{name, m.complete(random, fills, goroutines)})
			}
		}
	}
	return programs
}

// drawCalls returns each goroutine's operations. They are sorted, since goroutines
// that change places make no new program.
func (m menu) drawCalls(random *rand.Rand, shape shape) [][]string {
	goroutines := make([][]string, len(shape))
	for g, calls := range shape {
		for range calls {
			goroutines[g] = append(goroutines[g], torture.Pick(random, m.all...))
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
	name := notInNames.ReplaceAllString(strings.Join(parts, ","), "_")
	if fills > 0 {
		name += fmt.Sprint("-after-", fills)
	}
	return name
}

// notInNames matches what would keep the explorer from replaying a program by its name.
var notInNames = regexp.MustCompile(`[^\pL\pN+,]`)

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
