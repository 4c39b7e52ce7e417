package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/strategies"
)

// use is how much of the old word a step needs. Its value names the single
// instruction that yields so much.
type use string

const (
	whole   use = "Fetch"
	oneBit  use = "Test"
	nothing use = "Blind"
)

// step is one atomic operation in a loop.
type step struct {
	op string // or, and, add or exchange
	// method is the name of a compare-and-swap loop, or else a use.
	method string
	width  int
	// label keeps the step's labels apart from the others in its function.
	label string
}

func newStep(op string, width int, m strategies.Method, u use) step {
	if m.Retries {
		return step{op, strings.ToUpper(m.Name[:1]) + m.Name[1:], width, op}
	}
	return step{op, string(u), width, op}
}

func (st step) again() step {
	st.label += "Again"
	return st
}

// loop is one function: a step for each phase of a toggle, or a single step.
type loop struct {
	name  string
	steps []step
	// specs are the values of loops.Spec that it serves, as Go.
	specs []string
}

// loopsOf lists the loops that the table asks of one architecture.
func loopsOf(recipe func(strategies.Strategy) strategies.Recipe) (all []loop) {
	for _, width := range []int{32, 64} {
		for _, s := range strategies.Table {
			if s.Source != strategies.Assembly {
				continue
			}
			r := recipe(s)
			need := func(spec, name string, steps ...step) {
				name += fmt.Sprint(width)
				i := slices.IndexFunc(all, func(l loop) bool { return l.name == name })
				if i < 0 {
					i, all = len(all), append(all, loop{name: name, steps: steps})
				}
				all[i].specs = append(all[i].specs, fmt.Sprintf("{%q, %s, %d}", s.Name, spec, width))
			}
			toggle := func(spec string, orUse, andUse use) {
				methods := map[use]strategies.Method{whole: r.Fetch, oneBit: r.Bit, nothing: r.Blind}
				or, and := newStep("or", width, methods[orUse], orUse), newStep("and", width, methods[andUse], andUse)
				need(spec, "toggle"+or.method+and.method, or, or.again(), and, and.again())
			}
			repeat := func(spec string, st step) { need(spec, st.op+st.method, st) }

			toggle("Or, Used", whole, whole)
			toggle("Or, Ignored", nothing, nothing)
			toggle("Or, Bit", oneBit, nothing)
			toggle("And, Used", whole, whole)
			toggle("And, Ignored", nothing, nothing)
			toggle("And, Bit", nothing, oneBit)
			repeat("Add, Used", newStep("add", width, r.Add, whole))
			repeat("Add, Ignored", newStep("add", width, r.Add, nothing))
			repeat("Exchange, Used", newStep("exchange", width, r.Exchange, whole))
		}
	}
	return all
}
