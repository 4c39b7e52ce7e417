package rewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

func (r *rewriter) receive(e *ast.UnaryExpr) string {
	if e.Op != token.ARROW {
		return ""
	}
	if _, withOK := r.Info.TypeOf(e).(*types.Tuple); withOK {
		return r.call("ReceiveOK", r.text(e.X))
	}
	return r.call("Receive", r.text(e.X))
}

func (r *rewriter) goStmt(s *ast.GoStmt) string {
	if literal, ok := s.Call.Fun.(*ast.FuncLit); ok && literal.Type.Params.NumFields()+literal.Type.Results.NumFields() == 0 {
		return r.call("Go", r.text(literal))
	}
	r.deferred[s.Call] = true
	const evaluated = prefix + "evaluated"
	return r.call("GoCall", fmt.Sprintf("func(%s func()) { defer %s; %[1]s() }", evaluated, r.text(s.Call)))
}

// selectStmt makes a switch, in which break and labels mean the same.
func (r *rewriter) selectStmt(s *ast.SelectStmt) string {
	var names, cases []string
	var clauses strings.Builder
	hasDefault := false
	for _, clause := range s.Body.List {
		clause := clause.(*ast.CommClause)
		name := fmt.Sprint(prefix, len(names))
		label := fmt.Sprintf("case %d:", len(names))
		switch comm := clause.Comm.(type) {
		case nil:
			label, hasDefault = "default:", true
		case *ast.SendStmt:
			cases = append(cases, r.at(comm.Pos())+r.call("Sending", r.text(comm.Chan))+".Of("+r.text(comm.Value)+")")
		case *ast.ExprStmt:
			cases = append(cases, r.receiving(comm.X))
		case *ast.AssignStmt:
			cases = append(cases, r.receiving(comm.Rhs[0]))
			label += r.assign(comm.Lhs, comm.Tok, name+".Value", name+".OK")
		}
		if clause.Comm != nil {
			names = append(names, name)
		}
		clauses.WriteString(r.at(clause.Pos()) + label)
		for _, statement := range clause.Body {
			clauses.WriteString("\n" + r.at(statement.Pos()) + r.text(statement))
		}
		clauses.WriteString("\n")
	}
	if !hasDefault {
		// Like the select, the switch must be able to end a function.
		clauses.WriteString("default: for {}")
	}
	prepare := ""
	if len(names) > 0 {
		prepare = strings.Join(names, ", ") + " := " + strings.Join(cases, ", ") + "; "
	}
	choose := r.call("Select", append([]string{fmt.Sprint(hasDefault)}, names...)...)
	return "switch " + prepare + r.at(s.Pos()) + choose + " {" + clauses.String() + "}"
}

func (r *rewriter) receiving(receive ast.Expr) string {
	return r.at(receive.Pos()) + r.call("Receiving", r.text(ast.Unparen(receive).(*ast.UnaryExpr).X))
}

// assign gives each target that is present the value in its place.
func (r *rewriter) assign(targets []ast.Expr, how token.Token, values ...string) string {
	var left, right []string
	for i, target := range targets {
		if target != nil && !isBlank(target) {
			left, right = append(left, r.text(target)), append(right, values[i])
		}
	}
	if len(left) == 0 {
		return ""
	}
	return fmt.Sprintf(" %s %v %s;", strings.Join(left, ", "), how, strings.Join(right, ", "))
}

func isBlank(e ast.Expr) bool {
	id, ok := e.(*ast.Ident)
	return ok && id.Name == "_"
}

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
