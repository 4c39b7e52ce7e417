package rewrite

import (
	"go/ast"
	"go/types"
	"strings"
)

// counted has the stand-ins that only atomstress sharing uses.
var counted = map[string]string{
	"testing.B": "B", "testing.PB": "PB", "testing.Benchmark": "Benchmark",
	"runtime.GOMAXPROCS": "GOMAXPROCS", "runtime.NumCPU": "NumCPU",
}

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

// perProcessor replaces a call of the runtime's that would answer for the one real
// processor, or of a portable function that stands for one instruction.
func (r *rewriter) perProcessor(call *ast.CallExpr, f *types.Func) string {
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
	}
	return ""
}
