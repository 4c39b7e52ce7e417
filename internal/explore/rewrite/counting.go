package rewrite

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// counted has the stand-ins that only atomstress sharing uses.
var counted = map[string]string{
	"testing.B": "B", "testing.PB": "PB", "testing.Benchmark": "Benchmark",
	"runtime.GOMAXPROCS": "GOMAXPROCS", "runtime.NumCPU": "NumCPU",
}

// sharingPackages are those of the standard library whose calls may write memory that all workers use.
var sharingPackages = []string{"context", "database/sql", "expvar", "log", "log/slog", "net", "net/http", "unique"}

// entry returns the type of testing's that a test or benchmark takes, and the function of sched's that runs it.
func entry(name string) (parameter, runner string) {
	if strings.HasPrefix(name, "Benchmark") {
		return "B", "Count"
	}
	return "T", "Explore"
}

// linkTarget returns what a go:linkname comment binds a function to.
func linkTarget(file *ast.File, name string) string {
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if target, ok := strings.CutPrefix(comment.Text, "//go:linkname "+name+" "); ok {
				return strings.TrimSpace(target)
			}
		}
	}
	return ""
}

// countedCall replaces a call of the runtime's that would answer for the one real processor, or of
// a portable function that stands for one instruction. It notes one whose sharing cannot be seen.
func (r *rewriter) countedCall(call *ast.CallExpr, f *types.Func) string {
	target, results := r.runtime.Links[f.FullName()], f.Signature().Results()
	switch {
	case !r.runtime.Counting:
	case strings.HasPrefix(f.FullName(), "github.com/atomstress/atomstress/internal/cpu.CompareExchange"):
		return r.call("CompareExchange", r.arguments(call)...)
	case strings.HasSuffix(target, "procPin"):
		return r.call("ProcPin")
	case strings.HasSuffix(target, "procUnpin"):
		return r.call("ProcUnpin")
	case strings.HasSuffix(target, "randn") && len(call.Args) == 1 && results.Len() == 1:
		return results.At(0).Type().Underlying().String() + "(" + r.call("Draw") + " >> 32 * uint64(" + r.text(call.Args[0]) + ") >> 32)"
	case slices.Contains(sharingPackages, f.Pkg().Path()) && f.Signature().TypeParams() == nil:
		if hook, _ := r.beyond(f); hook == "" {
			what := r.quoted("the locks and counters inside package %s", f.Pkg().Path())
			return r.assemble(call, r.call("Unseen", what, r.text(call.Fun)), r.arguments(call))
		}
	}
	return ""
}
