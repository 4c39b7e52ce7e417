package rewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"path/filepath"
	"slices"
	"strings"
)

// rangeStmt makes a loop of three clauses over a channel or a map.
func (r *rewriter) rangeStmt(s *ast.RangeStmt) string {
	const cursor = prefix + "range"
	var start string
	var fields []string
	switch over := r.Info.TypeOf(s.X); {
	case is[*types.Chan](over):
		start, fields = "Draining", []string{cursor + ".Value"}
	case is[*types.Map](over) && !hasFloatKeys(over):
		start, fields = "Ranging", []string{cursor + ".Key", cursor + ".Value"}
	default:
		return ""
	}
	// Before Go 1.22 the rounds share their variables, so the first clause declares them.
	shared, how := s.Tok == token.DEFINE && version.Compare(r.language, "go1.22") < 0, s.Tok
	variables, declared := []ast.Expr{s.Key, s.Value}[:len(fields)], cursor
	for _, variable := range variables {
		if variable != nil && shared {
			declared, how = declared+", "+r.text(variable), token.ASSIGN
		} else {
			declared += ", _"
		}
	}
	return fmt.Sprintf("for %s := %s; %s%s.Next(); {%s%s%s}",
		declared, r.call(start, r.text(s.X)), r.at(s.Pos()), cursor, r.assign(variables, how, fields...), r.at(s.Body.Pos()), r.text(s.Body))
}

// hasFloatKeys reports whether a map may have NaN for a key, which cannot be looked up again.
func hasFloatKeys(t types.Type) bool {
	m, ok := t.Underlying().(*types.Map)
	if !ok {
		return false
	}
	key, ok := m.Key().Underlying().(*types.Basic)
	return ok && key.Info()&(types.IsFloat|types.IsComplex) != 0
}

// loopBody returns nil for a node that is no loop. A loop is counted if its end
// seems not to depend on another goroutine.
func (r *rewriter) loopBody(n ast.Node) (body *ast.BlockStmt, counted bool) {
	switch n := n.(type) {
	case *ast.RangeStmt:
		return n.Body, !is[*types.Chan](r.Info.TypeOf(n.X))
	case *ast.ForStmt:
		if test, ok := n.Cond.(*ast.BinaryExpr); ok && test.Op != token.EQL && test.Op != token.NEQ {
			_, counted = test.X.(*ast.Ident)
		}
		return n.Body, counted
	}
	return nil, false
}

// countedLoops returns the first statement of each counted loop that is in a test, or itself waits.
func (r *rewriter) countedLoops(file *ast.File) map[ast.Stmt]bool {
	set := map[ast.Stmt]bool{}
	for n := range ast.Preorder(file) {
		if body, counted := r.loopBody(n); counted && len(body.List) > 0 {
			set[body.List[0]] = r.inTest || r.waits(body)
		}
	}
	return set
}

func (r *rewriter) waits(body *ast.BlockStmt) bool {
	for n := range ast.Preorder(body) {
		switch n := n.(type) {
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				return true
			}
		case *ast.CallExpr:
			if f, ok := r.callee(n).(*types.Func); ok && f.FullName() == "time.Sleep" {
				return true
			}
		}
	}
	return false
}

// openLoops returns a call that tells the scheduler which lines are in loops with
// no set number of rounds, which is where an idle worker waits.
func (r *rewriter) openLoops(file *ast.File) string {
	var ranges []string
	var walk func(root ast.Node, depth int)
	walk = func(root ast.Node, depth int) {
		ast.Inspect(root, func(n ast.Node) bool {
			if n == root || n == nil {
				return true
			}
			first, last, inner := r.file.Position(n.Pos()).Line, r.file.Position(n.End()).Line, 0
			body, counted := r.loopBody(n)
			switch n := n.(type) {
			case *ast.BranchStmt:
				if n.Tok == token.GOTO && r.Info.Uses[n.Label].Pos() < n.Pos() {
					ranges = append(ranges, fmt.Sprint(r.file.Position(r.Info.Uses[n.Label].Pos()).Line, ", ", last, ", ", depth+1))
				}
				return false
			case *ast.FuncDecl:
				if r.endsInItself(n) {
					inner = 1
				}
			case *ast.GoStmt:
			case *ast.FuncLit:
				if last > first {
					first, last = first+1, last-1 // The line of a call that it is given to stays in the loop.
				} else {
					first++
				}
			case *ast.RangeStmt:
				if counted && !is[*types.Signature](r.Info.TypeOf(n.X)) {
					return true
				}
				inner = depth + 1
			default:
				if body == nil || counted || runsOnce(body) {
					return true
				}
				inner = depth + 1
			}
			if inner != depth {
				ranges = append(ranges, fmt.Sprint(first, ", ", last, ", ", inner))
			}
			walk(n, inner)
			return false
		})
	}
	if walk(file, 0); ranges == nil {
		return ""
	}
	return "func init() { " + r.call("Loops", r.quoted("%s", filepath.ToSlash(r.file.Position(file.Name.Pos()).Filename)), strings.Join(ranges, ", ")) + " }"
}

// runsOnce reports whether a loop's body always returns.
func runsOnce(body *ast.BlockStmt) bool {
	for n := range ast.Preorder(body) {
		if _, branches := n.(*ast.BranchStmt); branches {
			return false
		}
	}
	return slices.ContainsFunc(body.List, func(s ast.Stmt) bool {
		_, returns := s.(*ast.ReturnStmt)
		return returns
	})
}

// endsInItself reports whether a function loops by calling itself last.
func (r *rewriter) endsInItself(f *ast.FuncDecl) bool {
	if f.Body == nil || len(f.Body.List) == 0 {
		return false
	}
	last, ok := f.Body.List[len(f.Body.List)-1].(*ast.ExprStmt)
	if !ok {
		return false
	}
	call, ok := last.X.(*ast.CallExpr)
	return ok && r.callee(call) == r.Info.Defs[f.Name]
}
