package gotest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
)

// goroutineStarters returns the functions of a package's tests that hold a go statement,
// or that name one which does.
func goroutineStarters(p listedPackage) map[string]bool {
	namedBy, pending := map[string][]string{}, []string(nil)
	for _, name := range slices.Concat(p.TestGoFiles, p.XTestGoFiles) {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			continue // It has just compiled, so its Go is newer than ours.
		}
		for _, declaration := range file.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok && f.Recv == nil {
				for node := range ast.Preorder(f) {
					switch node := node.(type) {
					case *ast.GoStmt:
						pending = append(pending, f.Name.Name)
					case *ast.Ident:
						namedBy[node.Name] = append(namedBy[node.Name], f.Name.Name)
					}
				}
			}
		}
	}
	starters := map[string]bool{}
	for ; len(pending) > 0; pending = pending[1:] {
		if name := pending[0]; !starters[name] {
			starters[name], pending = true, append(pending, namedBy[name]...)
		}
	}
	return starters
}

// trustSource calls a function's benchmarks parallel if it starts goroutines, and no probe
// saw which of them does. One that nothing waits for may get no CPU in so short a time.
func trustSource(benchmarks []*Benchmark, p listedPackage) {
	unexplained := goroutineStarters(p)
	for _, b := range benchmarks {
		if function, _ := b.Cell(); b.Parallel {
			delete(unexplained, function)
		}
	}
	for _, b := range benchmarks {
		function, _ := b.Cell()
		b.Parallel = b.Parallel || unexplained[function]
	}
}
