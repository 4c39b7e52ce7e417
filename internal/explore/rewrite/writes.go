package rewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// listed returns the statements that stand in a block or a case, and not in the head of another.
func listed(file *ast.File) map[ast.Stmt]bool {
	set := map[ast.Stmt]bool{}
	for n := range ast.Preorder(file) {
		var list []ast.Stmt
		switch n := n.(type) {
		case *ast.BlockStmt:
			list = n.List
		case *ast.CaseClause:
			list = n.Body
		case *ast.CommClause:
			list = n.Body
		}
		for _, statement := range list {
			switch statement.(type) {
			case *ast.CaseClause, *ast.CommClause:
			default:
				set[statement] = true
			}
		}
	}
	return set
}

// captured returns the variables that a function literal takes from outside itself.
func (p *Package) captured(file *ast.File) map[types.Object]bool {
	set := map[types.Object]bool{}
	for n := range ast.Preorder(file) {
		if literal, ok := n.(*ast.FuncLit); ok && p.UnderTest {
			for n := range ast.Preorder(literal) {
				if id, ok := n.(*ast.Ident); ok {
					if v, ok := p.Info.Uses[id].(*types.Var); ok && (v.Pos() < literal.Pos() || v.Pos() >= literal.End()) {
						set[v] = true
					}
				}
			}
		}
	}
	return set
}

// mayBeShared reports whether a write to e is worth a scheduling point.
func (r *rewriter) mayBeShared(e ast.Expr) bool {
	if !r.UnderTest {
		return false
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v, ok := r.Info.Uses[e].(*types.Var)
		return ok && !v.IsField() && (r.shared[v] || v.Parent() == v.Pkg().Scope())
	case *ast.SelectorExpr:
		return !is[*types.Struct](r.Info.TypeOf(e.X)) || r.mayBeShared(e.X)
	case *ast.IndexExpr:
		return !is[*types.Array](r.Info.TypeOf(e.X)) || r.mayBeShared(e.X)
	}
	return true
}

// probes is "true" if a test writes through a variable that its goroutines share.
// That is how it would notice a lock that fails to exclude.
func (r *rewriter) probes(targets ...ast.Expr) string {
	for _, target := range targets {
		for n := range ast.Preorder(target) {
			if id, ok := n.(*ast.Ident); ok && r.inTest && r.mayBeShared(id) {
				return "true"
			}
		}
	}
	return "false"
}

func (r *rewriter) assignment(s *ast.AssignStmt) string {
	switch {
	case s.Tok == token.DEFINE || !slices.ContainsFunc(s.Lhs, r.mayBeShared):
		return ""
	case s.Tok != token.ASSIGN:
		return r.update(s, s.Lhs[0], fmt.Sprintf(" %v %s", s.Tok, r.text(s.Rhs[0])))
	case len(s.Lhs) == 1 && r.keepsItsType(s.Rhs[0]):
		return r.text(s.Lhs[0]) + " = " + r.call("Stored", r.probes(s.Lhs[0]), r.text(s.Rhs[0]))
	}
	return r.preceded(s, s.Lhs...)
}

// keepsItsType reports whether e has a type of its own, as an argument too.
func (r *rewriter) keepsItsType(e ast.Expr) bool {
	if t := r.Info.Types[e]; t.Type == nil || t.Value != nil || t.IsNil() || is[*types.Signature](t.Type) {
		return false
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.UnaryExpr:
		return r.keepsItsType(e.X)
	case *ast.BinaryExpr:
		const comparison = 3 // its precedence
		shift := e.Op == token.SHL || e.Op == token.SHR
		return e.Op.Precedence() > comparison && (r.keepsItsType(e.X) || !shift && r.keepsItsType(e.Y))
	}
	return true
}

// update splits target++ or target += n.
func (r *rewriter) update(s ast.Stmt, target ast.Expr, rest string) string {
	switch {
	case !r.mayBeShared(target):
		return ""
	case r.Info.Types[target].Addressable():
		return "*" + r.call("Updated", r.probes(target), "&"+r.text(target)) + rest
	}
	return r.preceded(s, target)
}

func (r *rewriter) preceded(s ast.Stmt, targets ...ast.Expr) string {
	if !r.inList[s] {
		return ""
	}
	return r.call("Write", r.probes(targets...)) + "; " + r.within(s)
}
