package rewrite

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isTest is go test's own rule.
func (p *Package) isTest(decl *ast.FuncDecl, f *types.Func) bool {
	rest, ok := strings.CutPrefix(f.Name(), "Test")
	first, _ := utf8.DecodeRuneInString(rest)
	parameters := f.Signature().Params()
	return ok && !unicode.IsLower(first) && decl.Recv == nil && strings.HasSuffix(p.Fset.File(decl.Pos()).Name(), "_test.go") &&
		parameters.Len() == 1 && strings.HasSuffix(parameters.At(0).Type().String(), "testing.T")
}

// name replaces a test's name, or a name of the standard library's, qualified or imported with a dot.
func (r *rewriter) name(whole ast.Expr, id *ast.Ident) string {
	if r.renamed[r.Info.Defs[id]] && r.Info.Uses[id] == nil {
		// go test finds a function with the old name and the real type.
		r.imports[prefix+"real"] = "testing"
		r.appendix[fmt.Sprintf("func %s(t *%sreal.T) { %s.Explore(t, %s) }", id.Name, prefix, r.use("standin/testing"), prefix+id.Name)] = true
		return prefix + id.Name
	}
	object := r.Info.Uses[id]
	if r.renamed[object] {
		r.appendix["var _ "+r.use("standin/testing")+".T"] = true
		return prefix + id.Name
	}
	if object == nil || object.Pkg() == nil || object.Parent() != object.Pkg().Scope() {
		return ""
	}
	standIn := r.runtime.StandIns[object.Pkg().Path()]
	if !standIn.Names[id.Name] {
		return ""
	}
	r.appendix[mention(object, strings.TrimSuffix(r.between(whole.Pos(), whole.End()), id.Name))] = true
	return r.use("standin/"+standIn.Folder) + "." + id.Name
}

// mention is a declaration that keeps the import of an object's package in use.
func mention(object types.Object, qualifier string) string {
	scope := object.Pkg().Scope()
	for _, name := range scope.Names() {
		if f, ok := scope.Lookup(name).(*types.Func); ok && f.Exported() && f.Signature().TypeParams() == nil {
			return "var _ = " + qualifier + name
		}
	}
	panic("rewrite: no plain function in " + object.Pkg().Path())
}

// outside says why the functions of a package, or one function, are beyond the scheduler.
var outside = []struct {
	why   string
	names []string
}{
	{"I/O", []string{"os", "os/exec", "os/signal", "io/ioutil", "net", "net/http", "net/http/httptest", "net/rpc", "crypto/tls", "database/sql", "log/syslog"}},
	{"system call", []string{"syscall"}},
	{"blocks in the standard library", []string{"io.Pipe", "reflect.Select", "(reflect.Value).Send", "(reflect.Value).Recv", "iter.Pull", "iter.Pull2"}},
	{"runtime hook", []string{"runtime.SetFinalizer", "runtime.AddCleanup", "runtime.GC", "runtime.Stack", "runtime.ReadMemStats", "testing.AllocsPerRun", "testing.Benchmark", "weak", "runtime/pprof"}},
	{"random", []string{"crypto/rand", "hash/maphash"}},
}

// harmless functions of those packages neither wait nor change from run to run.
var harmless = []string{"os.Getenv", "os.LookupEnv", "os.Getpagesize", "os.Getpid", "syscall.Getpagesize"}

func (r *rewriter) callExpr(call *ast.CallExpr) string {
	var id *ast.Ident
	var receiver ast.Expr
	switch f := ast.Unparen(call.Fun).(type) {
	case *ast.Ident:
		id = f
	case *ast.SelectorExpr:
		id, receiver = f.Sel, f.X
	}
	switch f := r.Info.Uses[id].(type) {
	case *types.Builtin:
		if f.Name() == "close" {
			return r.call("Close", r.text(call.Args[0]))
		}
		if f.Name() == "len" && is[*types.Chan](r.Info.TypeOf(call.Args[0])) {
			return "len(" + r.call("Measured", r.text(call.Args[0])) + ")"
		}
	case *types.Func:
		if f.FullName() == "(context.Context).Err" && receiver != nil && len(call.Args) == 0 && types.IsInterface(r.Info.TypeOf(receiver)) {
			return r.call("Polled", r.text(receiver)) + ".Err()"
		}
		if hook, why := r.beyond(f); hook != "" {
			what := r.quoted("%s (%s)", strings.ReplaceAll(f.FullName(), f.Pkg().Path(), f.Pkg().Name()), why)
			return r.noted(call, f, hook, what)
		}
	}
	return ""
}

// noted passes the function of a call through a hook. A generic one is no value,
// and its first argument goes through instead.
func (r *rewriter) noted(call *ast.CallExpr, f *types.Func, hook, what string) string {
	parts := []string{r.text(call.Fun)}
	for _, arg := range call.Args {
		parts = append(parts, r.at(arg.Pos())+r.text(arg))
	}
	hooked := min(f.Signature().TypeParams().Len(), len(call.Args), 1)
	if parts[hooked] = r.call(hook, what, parts[hooked]); call.Ellipsis.IsValid() {
		parts[len(parts)-1] += "..."
	}
	return parts[0] + "(" + strings.Join(parts[1:], ", ") + ")"
}

// beyond returns the function of sched that notes a call of f, and the reason, if f needs one.
func (r *rewriter) beyond(f *types.Func) (hook, why string) {
	if f.Pkg() == nil || slices.Contains(harmless, f.FullName()) {
		return "", ""
	}
	if assembly, bodiless := r.runtime.Bodiless[f.FullName()]; assembly {
		return "Opaque", "assembly, taken as one step"
	} else if bodiless {
		return "Outside", "runtime hook"
	}
	for _, kind := range outside {
		// A package's methods act on what its functions made, so naming those is enough.
		if slices.Contains(kind.names, f.FullName()) || slices.Contains(kind.names, f.Pkg().Path()) && (f.Signature().Recv() == nil || f.Pkg().Path() == "os") {
			return "Outside", kind.why
		}
	}
	return "", ""
}

// is reports whether t is a T underneath, or is a type parameter that can only be one.
func is[T types.Type](t types.Type) bool {
	if t == nil {
		return false
	}
	switch u := t.Underlying().(type) {
	case T:
		return true
	case *types.Interface:
		return slices.ContainsFunc(slices.Collect(u.EmbeddedTypes()), is[T])
	case *types.Union:
		return !slices.ContainsFunc(slices.Collect(u.Terms()), func(term *types.Term) bool { return !is[T](term.Type()) })
	}
	return false
}
