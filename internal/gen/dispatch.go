package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/strategies"
)

// operation is a function of package atomics whose code the strategy chooses.
type operation struct {
	// Name is the dispatching function's. Operands and Result complete its
	// signature, and Emulated is its value under the emulation.
	Name, Operands, Result, Emulated string
	method                           func(strategies.Recipe) strategies.Method
	// Suffixes end the names of its leaves: the direct one, the compiler's, and
	// a loop, which always yields the old word.
	direct, compiled, looped string
}

func fetchOf(r strategies.Recipe) strategies.Method    { return r.Fetch }
func bitOf(r strategies.Recipe) strategies.Method      { return r.Bit }
func blindOf(r strategies.Recipe) strategies.Method    { return r.Blind }
func addOf(r strategies.Recipe) strategies.Method      { return r.Add }
func exchangeOf(r strategies.Recipe) strategies.Method { return r.Exchange }

var operations = []operation{
	{"fetchOr", "v W", "W", "emulatedUpdate(p, ^W(0), v)", fetchOf, "FetchOr", "FetchOr", "Or"},
	{"fetchAnd", "v W", "W", "emulatedUpdate(p, v, 0)", fetchOf, "FetchAnd", "FetchAnd", "And"},
	{"fetchAdd", "v W", "W", "emulatedAdd(p, v)", addOf, "FetchAdd", "FetchAdd", "Add"},
	{"exchange", "v W", "W", "emulatedUpdate(p, 0, v)", exchangeOf, "Exchange", "Exchange", "Exchange"},
	{"or", "v W", "", "emulatedUpdate(p, ^W(0), v)", blindOf, "Or", "Or", "Or"},
	{"and", "v W", "", "emulatedUpdate(p, v, 0)", blindOf, "And", "And", "And"},
	{"testAndSet", "bit uint", "bool", "emulatedUpdate(p, ^W(0), v)", bitOf, "TestAndSet", "FetchOr", "Or"},
}

// dispatch is one architecture's way from each operation to its leaves.
type dispatch struct {
	recipe    func(strategies.Strategy) strategies.Recipe
	Functions []dispatcher
	// Leaves declares the assembly that the functions call.
	Leaves []string
}

type dispatcher struct {
	operation
	Cases []*dispatchCase
}

// dispatchCase is the strategies that share a statement, at each width.
type dispatchCase struct {
	Strategies   []string
	Narrow, Wide string
}

func dispatchOf(recipe func(strategies.Strategy) strategies.Recipe) *dispatch {
	d := &dispatch{recipe: recipe}
	for _, op := range operations {
		f := dispatcher{operation: op}
		for _, s := range strategies.Table {
			narrow, wide := d.statement(op, s, 32), d.statement(op, s, 64)
			i := slices.IndexFunc(f.Cases, func(c *dispatchCase) bool { return c.Narrow == narrow })
			if i < 0 {
				i, f.Cases = len(f.Cases), append(f.Cases, &dispatchCase{Narrow: narrow, Wide: wide})
			}
			f.Cases[i].Strategies = append(f.Cases[i].Strategies, constantOf(s))
		}
		d.Functions = append(d.Functions, f)
	}
	slices.Sort(d.Leaves)
	d.Leaves = slices.Compact(d.Leaves)
	return d
}

// constantOf names the length of a strategy's type.
func constantOf(s strategies.Strategy) string { return strings.ToLower(s.Type) }

// statement returns the Go that performs op under s, and notes its assembly.
func (d *dispatch) statement(op operation, s strategies.Strategy, width int) string {
	expand := strings.NewReplacer("#", fmt.Sprint(width)).Replace
	const operands, yieldsWord = "#(as#(p), uint#(v))", "#(p *uint#, v uint#) (old uint#)"
	declare := func(leaf string) { d.Leaves = append(d.Leaves, expand(leaf)) }
	var call string
	switch method := op.method(d.recipe(s)); {
	case s.Source == strategies.Emulation:
		call = op.Emulated
	case s.Source == strategies.Compiler:
		call = "intrinsic" + op.compiled + operands
	case method.Retries:
		declare(method.Name + op.looped + yieldsWord)
		call = method.Name + op.looped + operands
	case op.Result == "bool":
		declare(method.Name + op.direct + "#(p *uint#, bit uint#) (wasSet bool)")
		return expand("return " + method.Name + op.direct + "#(as#(p), uint#(bit%#))")
	case op.Result == "":
		declare(method.Name + op.direct + "#(p *uint#, v uint#)")
		call = method.Name + op.direct + operands
	default:
		declare(method.Name + op.direct + yieldsWord)
		call = method.Name + op.direct + operands
	}
	return expand(fmt.Sprintf(map[string]string{"": "%s", "W": "return W(%s)", "bool": "return W(%s)&v != 0"}[op.Result], call))
}
