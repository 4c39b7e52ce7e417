package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// probed says what each call that reaches shared memory becomes. $ stands for the
// worker's probe, # for 64 if that is the word's width, @ for the site, and ... for
// the arguments.
var probed = map[string]string{
	"atomic.LoadUint32":       "$.Load(@, ...)",
	"atomic.AddUint32":        "$.Add(@, ...)",
	"atomic.AddUint64":        "$.Add64(@, ...)",
	"atomic.SwapUint32":       "$.Swap(@, ...)",
	"cpu.Store32":             "$.StorePlain(@, ...)",
	"cpu.CompareExchange32":   "$.CAS(@, ...)",
	"cpu.CompareExchange64":   "$.CAS64(@, ...)",
	"atomics.Load":            "$.Load#(@, ...)",
	"atomics.Store":           "$.Store#(@, ...)",
	"atomics.CompareExchange": "$.CAS#(@, ...)",
	"atomics.TestAndSet":      "$.TestAndSet#(@, ...)",
	"atomics.Or":              "$.Modify#(@, probe.Or, probe.Ignored, ...)",
	"atomics.And":             "$.Modify#(@, probe.And, probe.Ignored, ...)",
	"atomics.FetchOr":         "$.Modify#(@, probe.Or, probe.Whole, ...)",
	"atomics.FetchAnd":        "$.Modify#(@, probe.And, probe.Whole, ...)",
	"atomics.FetchAdd":        "$.Modify#(@, probe.Add, probe.Whole, ...)",
	"atomics.Exchange":        "$.Modify#(@, probe.Exchange, probe.Whole, ...)",
	"lock.FutexWait":          "$.Wait(@, ...)",
	"lock.FutexWakeOne":       "$.WakeOne(@, ...)",
	"lock.Semaphore.Take":     "$.Take(@, ...)",
	"lock.Semaphore.Post":     "$.Post(@, ...)",
	// Assembly has no steps, so the lock's own Go form of these runs.
	"cpu.Attempt":        "w.addUnless(...)",
	"cpu.AttemptQuietly": "w.addUnless(...)",
	// A copy learns its strategy when it runs.
	"lock.Emulated": "$.Emulated()",
}

// keyOf names a function as probed does, whatever the source calls it.
func keyOf(object types.Object) string {
	if _, ok := object.(*types.Func); !ok || object.Pkg() == nil {
		return ""
	}
	if receiver := receiverOf(object); receiver != nil {
		return object.Pkg().Name() + "." + receiver.Name() + "." + object.Name()
	}
	return object.Pkg().Name() + "." + object.Name()
}

type accessKind int

const (
	noAccess accessKind = iota
	plainAccess
	atomicAccess
)

// checkAccesses refuses a shared access in a generic function that would escape the probe.
// A copy that quietly lacked a step would pass every check. It follows calls within the
// module, but not through an interface or a function value.
func (c *copier) checkAccesses(d *declaration) {
	ast.PreorderStack(d.Decl, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			if x, ok := n.X.(*ast.Ident); ok && c.objectOf(x) == nil && (x.Name == probeName || x.Name == "probe") {
				return false
			}
		case *ast.Ident:
			object := c.objectOf(n)
			if _, defines := c.info.Defs[n]; object == nil && !defines && n.Name != "_" {
				c.refuse(n, "%s is undefined, so it may be a shared access", n.Name)
			}
			if callee := c.declared[object]; probed[keyOf(object)] != "" || callee != nil && callee.generic && originalOf(object) != nil {
				return false
			}
		}
		switch kind := c.accessAt(n, stack); {
		case kind == atomicAccess:
			c.refuse(n, "%s is a shared access that no probe would see; use an operation of internal/gen/accesses.go, in code that is generic in the strategy", d.between(n.Pos(), n.End()))
		case kind == plainAccess && d.innermost(c.line(n.Pos()), "touch", "guarded") == nil:
			c.refuse(n, "%s is a plain access to shared memory; mark it //probe:touch or //probe:guarded", d.between(n.Pos(), n.End()))
		}
		return true
	})
}

// accessAt says what n itself does to shared memory. Its parent, if any, is last in the stack.
func (l *loader) accessAt(n ast.Node, stack []ast.Node) accessKind {
	if len(stack) > 0 {
		if parent, ok := stack[len(stack)-1].(*ast.UnaryExpr); ok && parent.Op == token.AND {
			return noAccess
		}
	}
	plainIf := func(shared bool) accessKind {
		if shared {
			return plainAccess
		}
		return noAccess
	}
	switch n := n.(type) {
	case *ast.Ident:
		if f, ok := l.objectOf(n).(*types.Func); ok {
			return l.accessBy(f)
		}
	case *ast.SendStmt, *ast.GoStmt:
		return atomicAccess
	case *ast.UnaryExpr:
		if n.Op == token.ARROW {
			return atomicAccess
		}
	case *ast.RangeStmt:
		if is[*types.Chan](l.info.TypeOf(n.X)) {
			return atomicAccess
		}
	case *ast.SelectorExpr:
		// To select a struct, an array or a slice is only a way to its parts.
		t := l.info.TypeOf(n)
		return plainIf(l.shared[l.objectOf(n)] && l.info.Types[n].IsValue() && !is[*types.Struct](t) && !is[*types.Array](t) && !is[*types.Slice](t))
	case *ast.StarExpr:
		return plainIf(l.info.Types[n].IsValue() && is[*types.Basic](l.info.TypeOf(n)))
	case *ast.IndexExpr:
		of := l.info.TypeOf(n.X)
		return plainIf(is[*types.Basic](l.info.TypeOf(n)) && (is[*types.Slice](of) || is[*types.Pointer](of) || l.shared[l.objectOf(n.X)]))
	case *ast.AssignStmt:
		return plainIf(slices.ContainsFunc(slices.Concat(n.Lhs, n.Rhs), func(e ast.Expr) bool {
			named, ok := l.info.TypeOf(e).(*types.Named)
			return ok && l.shared[named.Obj()]
		}))
	}
	return noAccess
}

// synchronizers are the packages whose functions reach shared memory through any pointer that they are given.
var synchronizers = []string{"sync", "sync/atomic", module + "atomics", module + "internal/cpu"}

// accessBy says what a call of f does to shared memory, at any depth.
func (l *loader) accessBy(f *types.Func) accessKind {
	if f.Pkg() != nil && slices.Contains(synchronizers, f.Pkg().Path()) {
		takesPointer := func(v *types.Var) bool { return is[*types.Pointer](v.Type()) }
		if f.Signature().Recv() != nil || slices.ContainsFunc(slices.Collect(f.Signature().Params().Variables()), takesPointer) {
			return atomicAccess
		}
		return noAccess
	}
	d := l.declared[f]
	switch kind, seen := l.kinds[d]; {
	case seen:
		return kind
	case probed[keyOf(f)] != "":
		return atomicAccess
	case d == nil || d.marked("exempt"):
		return noAccess
	case d.marked("guarded"):
		return plainAccess
	}
	l.kinds[d] = noAccess
	ast.PreorderStack(d.Decl, nil, func(n ast.Node, stack []ast.Node) bool {
		kind := l.accessAt(n, stack)
		l.kinds[d] = max(l.kinds[d], kind)
		return true
	})
	return l.kinds[d]
}

// is reports whether t is, underneath, a T.
func is[T types.Type](t types.Type) bool {
	if t == nil {
		return false
	}
	_, ok := t.Underlying().(T)
	return ok
}
