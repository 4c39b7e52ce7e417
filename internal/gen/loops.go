package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/strategies"
)

// writeLoops writes the assembly of package loops, and the Go that declares it.
//
// Every loop is the same frame around a different operation, with its head on a
// 64-byte boundary, so that two loops differ in the operation alone.
func writeLoops(files output) {
	const constraint = "//go:build !race\n\n"
	for _, arch := range architectures {
		var asm assembly
		var table, declarations strings.Builder
		for _, l := range loopsOf(arch.recipe) {
			fmt.Fprintf(&asm, "\nTEXT ·%s(SB), NOSPLIT, $0-16\n", l.name)
			arch.writeLoop(&asm, l)
			for _, spec := range l.specs {
				fmt.Fprintf(&table, "%s: %s,\n", spec, l.name)
			}
			fmt.Fprintf(&declarations, "\n//go:noescape\nfunc %s(s *State, n int)\n", l.name)
		}
		name := "internal/loops/assembled_" + arch.name
		files[name+".s"] = []byte(constraint + "#include \"go_asm.h\"\n#include \"textflag.h\"\n" + asm.String())
		files[name+".go"] = fmt.Appendf(nil, "%spackage loops\n\nvar assembled = map[Spec]Loop{\n%s}\n%s", constraint, &table, &declarations)
	}
}

type assembly struct{ strings.Builder }

// emit writes statements that semicolons separate.
func (s *assembly) emit(layout string, args ...any) {
	for line := range strings.SplitSeq(fmt.Sprintf(layout, args...), "; ") {
		if !strings.HasSuffix(line, ":") {
			s.WriteByte('\t')
		}
		s.WriteString(line + "\n")
	}
}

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
