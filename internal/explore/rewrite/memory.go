package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// The compiler reports plain accesses to the scheduler, except for those that it
// leaves to the runtime or the standard library. Those are reported from here.

// assigned maps each expression that a file assigns to, to its statement. That is
// nil for a range, or for a select's receive, whose operands have been evaluated by then.
func assigned(file *ast.File) map[ast.Expr]ast.Stmt {
	targets, received := map[ast.Expr]ast.Stmt{}, map[ast.Stmt]bool{}
	for n := range ast.Preorder(file) {
		switch n := n.(type) {
		case *ast.CommClause:
			received[n.Comm] = true
		case *ast.AssignStmt:
			for _, target := range n.Lhs {
				if targets[ast.Unparen(target)] = n; received[n] {
					targets[ast.Unparen(target)] = nil
				}
			}
		case *ast.IncDecStmt:
			targets[ast.Unparen(n.X)] = n
		case *ast.RangeStmt:
			targets[ast.Unparen(n.Key)], targets[ast.Unparen(n.Value)] = nil, nil
		}
	}
	return targets
}

// computing holds packages whose functions order no goroutine after another.
var computing = []string{"bytes", "errors", "fmt", "math", "strconv", "strings", "unicode", "unicode/utf8"}

// maySynchronize reports whether evaluating the nodes could take a step. An
// access that comes after them must not be reported before them.
func maySynchronize[N ast.Node](r *rewriter, nodes ...N) (may bool) {
	for _, node := range nodes {
		ast.Inspect(node, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.FuncLit:
				return false
			case *ast.UnaryExpr:
				may = may || n.Op == token.ARROW
			case *ast.CallExpr:
				f, _ := r.callee(n).(*types.Func)
				harmless := r.Info.Types[n.Fun].IsType() || r.Info.Types[n.Fun].IsBuiltin() || f != nil && f.Pkg() != nil && slices.Contains(computing, f.Pkg().Path())
				may = may || !harmless
			}
			return true
		})
	}
	return may
}

const held = prefix + "held"

func (r *rewriter) index(e *ast.IndexExpr) string {
	if r.Unchecked || r.Info.Types[e].IsType() || !is[*types.Map](r.Info.TypeOf(e.X)) {
		return ""
	}
	m, key := r.text(e.X), r.at(e.Index.Pos())+r.text(e.Index)
	statement, written := r.targets[e]
	switch _, withOK := r.Info.TypeOf(e).(*types.Tuple); {
	case written && (statement == nil || !maySynchronize(r, statement)):
		m = r.call("WriteMap", m)
	case written && r.inList[statement]:
		m = r.call("Hold", "&"+held, m)
	case written:
	case !maySynchronize(r, e.Index):
		m = r.call("ReadMap", m)
	case withOK:
		return r.call("MappingOf", m) + ".Lookup(" + key + ")"
	default:
		return r.call("MappingOf", m) + ".Get(" + key + ")"
	}
	if written && r.hasAddress(e.Index) {
		key = r.call("Key", key)
	}
	return m + "[" + key + "]"
}

// hasAddress reports whether a key may hold an address, by which it cannot be sorted.
func (r *rewriter) hasAddress(key ast.Expr) bool {
	t := r.Info.Types[key]
	_, literal := key.(*ast.CompositeLit)
	return t.Type != nil && !t.IsNil() && !is[*types.Basic](t.Type) && (!literal || key.(*ast.CompositeLit).Type != nil)
}

// assignment reports a change to a map after the calls in its statement.
func (r *rewriter) assignment(s ast.Stmt, targets ...ast.Expr) string {
	changesMap := slices.ContainsFunc(targets, func(target ast.Expr) bool {
		e, ok := ast.Unparen(target).(*ast.IndexExpr)
		return ok && is[*types.Map](r.Info.TypeOf(e.X))
	})
	if r.Unchecked || !changesMap || !r.inList[s] || !maySynchronize(r, s) {
		return ""
	}
	return "{ var " + held + " " + r.use() + ".Held; " + r.within(s) + "; " + r.at(s.Pos()) + held + ".Written() }"
}

// mapLiteral numbers the keys that hold addresses.
func (r *rewriter) mapLiteral(e *ast.CompositeLit) {
	for _, element := range e.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok && is[*types.Map](r.Info.TypeOf(e)) && r.hasAddress(pair.Key) {
			r.keys[pair] = true
		}
	}
}

func (r *rewriter) builtin(name string, call *ast.CallExpr) string {
	if len(call.Args) == 0 {
		return ""
	}
	first, last := r.Info.TypeOf(call.Args[0]), r.Info.TypeOf(call.Args[len(call.Args)-1])
	switch {
	case name == "close":
		return r.call("Close", r.arguments(call)...)
	case name == "len" && is[*types.Chan](first):
		return r.call("Len", r.arguments(call)...)
	case name == "cap" && is[*types.Chan](first):
		return r.call("Cap", r.arguments(call)...)
	case r.Unchecked:
	case name == "delete" && len(call.Args) == 2 && is[*types.Map](first):
		return r.call("MappingOf", r.text(call.Args[0])) + ".Delete(" + r.at(call.Args[1].Pos()) + r.text(call.Args[1]) + ")"
	case name == "clear" && is[*types.Map](first):
		return r.call("MappingOf", r.text(call.Args[0])) + ".Clear()"
	case name == "clear" && is[*types.Slice](first):
		return r.call("ClearSlice", r.arguments(call)...)
	case len(call.Args) != 2 || !is[*types.Slice](first):
	case name == "copy" || name == "append" && call.Ellipsis.IsValid():
		function := map[string]string{"copy": "Copy", "append": "Append"}[name]
		if basic, ok := last.Underlying().(*types.Basic); ok && basic.Info()&types.IsString != 0 {
			return r.call(function+"String", r.arguments(call)...)
		} else if is[*types.Slice](last) && !r.Info.Types[call.Args[1]].IsNil() {
			return r.call(function, r.arguments(call)...)
		}
	}
	return ""
}

// conversion reports the reading of bytes that become a string.
func (r *rewriter) conversion(call *ast.CallExpr) string {
	from := r.Info.Types[call.Args[0]]
	if _, isSlice := from.Type.Underlying().(*types.Slice); r.Unchecked || !isSlice || from.IsNil() || !is[*types.Basic](r.Info.TypeOf(call)) {
		return ""
	}
	return r.text(call.Fun) + "(" + r.call("ReadSlice", r.text(call.Args[0])) + ")"
}

// unshareable holds types of the standard library that two goroutines must not
// use at once, and looking those of their methods that change nothing.
var (
	unshareable = []string{"bufio.Reader", "bufio.Writer", "bytes.Buffer", "container/list.List", "strings.Builder"}
	looking     = []string{"Available", "AvailableBuffer", "Back", "Buffered", "Bytes", "Cap", "Front", "Len", "Size", "String"}
)

// using returns an operand of a call, if it is of such a type, as a pointer that reports its use.
func (r *rewriter) using(operand ast.Expr, method string, call *ast.CallExpr) string {
	t, address := r.Info.TypeOf(operand), "&"
	if pointer, ok := t.(*types.Pointer); ok {
		t, address = pointer.Elem(), ""
	}
	if r.Unchecked || t == nil || !slices.Contains(unshareable, t.String()) || r.deferred[call] || maySynchronize(r, call.Args...) ||
		address != "" && !r.Info.Types[operand].Addressable() {
		return ""
	}
	if slices.Contains(looking, method) {
		return r.call("Reads", address+r.text(operand))
	}
	return r.call("Changes", address+r.text(operand))
}
