package rewrite

import (
	"fmt"
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isEntry is go test's own rule for a "Test" or a "Benchmark".
func (p *Package) isEntry(decl *ast.FuncDecl, f *types.Func, kind string) bool {
	rest, ok := strings.CutPrefix(f.Name(), kind)
	first, _ := utf8.DecodeRuneInString(rest)
	parameters := f.Signature().Params()
	return ok && !unicode.IsLower(first) && decl.Recv == nil && strings.HasSuffix(p.Fset.File(decl.Pos()).Name(), "_test.go") &&
		parameters.Len() == 1 && strings.HasSuffix(parameters.At(0).Type().String(), "testing."+kind[:1])
}

// name replaces a test's name, or a name of the standard library's, qualified or imported with a dot.
func (r *rewriter) name(whole ast.Expr, id *ast.Ident) string {
	if r.renamed[r.Info.Defs[id]] && r.Info.Uses[id] == nil {
		// go test finds a function with the old name and the real type.
		r.imports[prefix+"real"] = "testing"
		parameter, runner := entry(id.Name)
		r.appendix[fmt.Sprintf("func %s(t *%sreal.%s) { %s }", id.Name, prefix, parameter, r.call(runner, "t", prefix+id.Name))] = true
		return prefix + id.Name
	}
	object := r.Info.Uses[id]
	if r.renamed[object] {
		r.appendix["var _ "+r.use()+".T"] = true
		return prefix + id.Name
	}
	if object == nil || object.Pkg() == nil || object.Parent() != object.Pkg().Scope() {
		return ""
	}
	standIn := r.runtime.standIn(object)
	if standIn == "" {
		return ""
	}
	r.appendix[mention(object, strings.TrimSuffix(r.between(whole.Pos(), whole.End()), id.Name))] = true
	return r.use() + "." + standIn
}

// replacedTypes has each package that has stand-ins, and its types that do.
var replacedTypes = map[string][]string{
	"context": nil, "iter": nil, "sort": nil, "log": nil, "maps": nil, "math/rand": nil, "math/rand/v2": nil, "net": nil, "os": nil, "runtime": nil, "testing/synctest": nil,
	"hash/maphash": {"Hash"},
	"io":           {"PipeReader", "PipeWriter"},
	"sync":         {"Cond", "Map", "Mutex", "Once", "Pool", "RWMutex", "WaitGroup"},
	"sync/atomic":  {"Bool", "Int32", "Int64", "Pointer", "Uint32", "Uint64", "Uintptr", "Value"},
	"testing":      {"T"},
	"time":         {"Ticker", "Timer"},
}

var atomicFunction = regexp.MustCompile(`^([A-Za-z]+?)((?:Int|Uint)(?:32|64)|Uintptr)$`)

// standIn returns what in package sched stands for a package-level object, if anything.
func (rt *Runtime) standIn(object types.Object) string {
	pkg, name := object.Pkg(), object.Name()
	if standIn := counted[pkg.Path()+"."+name]; rt.Counting && standIn != "" {
		return standIn
	}
	replaced, ok := replacedTypes[pkg.Path()]
	if _, isFunc := object.(*types.Func); !ok || !isFunc {
		if slices.Contains(replaced, name) {
			return name
		}
		return ""
	}
	if named := strings.ToUpper(pkg.Name()[:1]) + pkg.Name()[1:] + name; rt.Functions[named] {
		return named
	}
	if parts := atomicFunction.FindStringSubmatch(name); parts != nil && pkg.Path() == "sync/atomic" {
		return "Atomic" + parts[1] + "[" + strings.ToLower(parts[2]) + "]"
	}
	if pkg.Name() == "rand" && name != "Read" && !strings.HasPrefix(name, "New") {
		return map[string]string{"math/rand": "Rand.", "math/rand/v2": "RandV2."}[pkg.Path()] + name
	}
	return ""
}

// mention is a declaration that keeps the import of an object's package in use.
func mention(object types.Object, qualifier string) string {
	if _, isType := object.(*types.TypeName); isType && object.Name() != "Pointer" {
		return "var _ *" + qualifier + object.Name()
	}
	scope := object.Pkg().Scope()
	for _, name := range scope.Names() {
		if f, ok := scope.Lookup(name).(*types.Func); ok && f.Exported() && f.Signature().TypeParams() == nil {
			return "var _ = " + qualifier + name
		}
	}
	// These have only generic ones.
	return "var _ = " + qualifier + map[string]string{"iter": "Pull[int]", "maps": "Clone[map[int]int]"}[object.Pkg().Path()]
}

// outside says why the functions of a package, or one function, are beyond the scheduler.
var outside = []struct {
	hook, why string
	names     []string
}{
	{"IO", "I/O", []string{"os", "os/exec", "os/signal", "io/ioutil", "net", "net/http", "net/http/httptest", "net/rpc", "crypto/tls", "database/sql", "log/syslog"}},
	{"IO", "system call", []string{"syscall"}},
	{"Outside", "blocks in the standard library", []string{"reflect.Select", "(reflect.Value).Send", "(reflect.Value).Recv", "(reflect.Value).TrySend", "(reflect.Value).TryRecv", "(reflect.Value).Close"}},
	{"Outside", "runtime hook", []string{"runtime.SetFinalizer", "runtime.AddCleanup", "runtime.ReadMemStats", "testing.Benchmark", "weak", "runtime/pprof"}},
	{"Outside", "has locks of its own", []string{"expvar", "unique"}},
	{"Logs", "", []string{"log.New", "log.SetOutput", "(*log.Logger).SetOutput", "log/slog.NewTextHandler", "log/slog.NewJSONHandler"}},
	{"Outside", "random", []string{"crypto/rand"}},
}

// harmless functions of those packages neither wait nor change from run to run.
var harmless = []string{"os.Getenv", "os.LookupEnv", "os.Getpagesize", "os.Getpid", "syscall.Getpagesize", "io/ioutil.ReadAll", "io/ioutil.NopCloser"}

// transferring packages read and write through interfaces, which may lead to I/O.
var transferring = []string{"bufio", "io", "net", "net/http"}

func (r *rewriter) callee(call *ast.CallExpr) types.Object {
	switch f := ast.Unparen(call.Fun).(type) {
	case *ast.Ident:
		return r.Info.Uses[f]
	case *ast.SelectorExpr:
		return r.Info.Uses[f.Sel]
	}
	return nil
}

func (r *rewriter) arguments(call *ast.CallExpr) (texts []string) {
	for _, arg := range call.Args {
		texts = append(texts, r.at(arg.Pos())+r.text(arg))
	}
	return texts
}

func (r *rewriter) callExpr(call *ast.CallExpr) string {
	if r.Info.Types[call].Value != nil {
		return r.between(call.Pos(), call.End()) // A constant must stay one.
	}
	if r.Info.Types[call.Fun].IsType() {
		return r.conversion(call)
	}
	switch f := r.callee(call).(type) {
	case *types.Builtin:
		return r.builtin(f.Name(), call)
	case *types.Func:
		if f.Pkg() != nil && (f.Signature().Recv() != nil || r.runtime.standIn(f) == "") {
			return r.libraryCall(call, f)
		}
	}
	return ""
}

// libraryCall reports a call of a function that is not rewritten, if it matters to the scheduler.
func (r *rewriter) libraryCall(call *ast.CallExpr, f *types.Func) string {
	if text := r.countedCall(call, f); text != "" {
		return text
	}
	if results := f.Signature().Results(); r.runtime.Bodiless[f.FullName()] == Random && len(call.Args) == 0 && results.Len() == 1 {
		return results.At(0).Type().Underlying().String() + "(" + r.call("Draw") + ")"
	}
	if selector, ok := call.Fun.(*ast.SelectorExpr); ok && f.Signature().Recv() != nil {
		if receiver := r.using(selector.X, f.Name(), call); receiver != "" {
			arguments := r.arguments(call)
			if f.Name() == "Write" && is[*types.Slice](r.Info.TypeOf(call.Args[0])) && !r.Info.Types[call.Args[0]].IsNil() {
				arguments[0] = r.call("ReadSlice", arguments[0])
			}
			return r.assemble(call, receiver+"."+f.Name(), arguments)
		}
	}
	if f.Pkg().Path() == "fmt" && strings.HasPrefix(f.Name(), "Fprint") {
		if writer := r.using(call.Args[0], "Write", call); writer != "" {
			return r.assemble(call, r.text(call.Fun), append([]string{writer}, r.arguments(call)[1:]...))
		}
	}
	hook, why := r.beyond(f)
	if hook == "" {
		return ""
	}
	var what []string
	if why != "" {
		what = append(what, r.quoted("%s (%s)", strings.ReplaceAll(f.FullName(), f.Pkg().Path(), f.Pkg().Name()), why))
	}
	// A generic function is no value, so its first argument goes through the hook instead.
	parts := append([]string{r.text(call.Fun)}, r.arguments(call)...)
	hooked := min(f.Signature().TypeParams().Len(), len(call.Args), 1)
	parts[hooked] = r.call(hook, append(what, parts[hooked])...)
	return r.assemble(call, parts[0], parts[1:])
}

func (r *rewriter) assemble(call *ast.CallExpr, function string, arguments []string) string {
	if call.Ellipsis.IsValid() {
		arguments[len(arguments)-1] += "..."
	}
	return function + "(" + strings.Join(arguments, ", ") + ")"
}

// beyond returns the function of sched that notes a call of f, if it needs one, and the reason.
func (r *rewriter) beyond(f *types.Func) (hook, why string) {
	switch r.runtime.Bodiless[f.FullName()] {
	case Assembly:
		return "Outside", "assembly, taken as one step"
	case Linked, Random:
		return "Outside", "runtime hook"
	}
	path := f.Pkg().Path()
	if slices.Contains(harmless, f.FullName()) {
		return "", ""
	}
	for _, kind := range outside {
		// A package's methods act on what its functions made, so naming those is enough.
		if slices.Contains(kind.names, f.FullName()) || slices.Contains(kind.names, path) && (f.Signature().Recv() == nil || path == "os" || path == "os/exec") {
			return kind.hook, kind.why
		}
	}
	if slices.Contains(transferring, path) {
		return "Transfers", ""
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
