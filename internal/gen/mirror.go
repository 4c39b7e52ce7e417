package main

import (
	"fmt"
	"go/ast"
	"go/types"
	"strings"
)

// isMirrored reports whether the copy uses the original's own type, so that both work
// the same locks and buffers. From another package, it reaches the type's private
// fields through a mirror of the type, and has its private methods as functions.
func (c *copier) isMirrored(object types.Object) bool {
	name, _ := object.(*types.TypeName)
	if !c.apart || name == nil || name.Pkg() != c.pkg || !name.Exported() {
		return false
	}
	d := c.declared[name]
	return d != nil && !d.generic && !d.marked("copy")
}

func mirrorOf(name *types.TypeName) string { return "mirror" + name.Name() }

func functionFor(method types.Object) string {
	return method.Name() + "Of" + receiverOf(method).Name()
}

func (c *copier) pointerTo(e ast.Expr) string {
	if is[*types.Pointer](c.info.TypeOf(e)) {
		return c.rewrite(e)
	}
	return "&" + c.rewrite(e)
}

// mirroredField returns what a selector becomes, or nothing if it needs no mirror.
func (c *copier) mirroredField(s *ast.SelectorExpr) string {
	owner := nameOf(c.info.Selections[s].Recv())
	if s.Sel.IsExported() || !c.isMirrored(owner) {
		return ""
	}
	c.want(c.declared[owner])
	return fmt.Sprintf("(*%s)(%s(%s)).%s", mirrorOf(owner), c.qualify("unsafe", "Pointer"), c.pointerTo(s.X), s.Sel.Name)
}

func (c *copier) methodAsFunction(f *ast.FuncDecl) string {
	parameters := append(rewriteAll(c, f.Recv.List), rewriteAll(c, f.Type.Params.List)...)
	results := ""
	if f.Type.Results != nil {
		results = c.rewrite(f.Type.Results)
	}
	return fmt.Sprintf("func %s(%s) %s %s", functionFor(c.objectOf(f.Name)), strings.Join(parameters, ", "), results, c.rewrite(f.Body))
}

func (c *copier) callAsFunction(call *ast.CallExpr, selector *ast.SelectorExpr) string {
	method := c.objectOf(selector).(*types.Func)
	c.want(c.declared[method])
	receiver := c.rewrite(selector.X)
	if is[*types.Pointer](method.Signature().Recv().Type()) {
		receiver = c.pointerTo(selector.X)
	}
	return fmt.Sprintf("%s(%s)", functionFor(method), strings.Join(append([]string{receiver}, rewriteAll(c, call.Args)...), ", "))
}
