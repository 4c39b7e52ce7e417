// Package rewrite turns a Go file into one that runs under package sched.
//
// Most of the work is done by naming a stand-in wherever the file names, say,
// sync.Mutex. Since the type itself changes, calls through interfaces, embedding,
// method values, generics and reflection need nothing more. Only what is syntax
// is rewritten as such. The text is spliced, and every line keeps its number.
package rewrite

import (
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/token"
	"go/types"
	"go/version"
	"hash/crc32"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/internal/explore/findings"
)

// Runtime is the code that rewritten files import.
type Runtime struct {
	// Path is the import path of package sched, and Functions has the names of its functions.
	Path      string
	Functions map[string]bool
	// Bodiless has the full name of each function that is not written in Go.
	// [Package.Rewrite] adds to it, so imports must come first.
	Bodiless map[string]Body
	// Counting rewrites for atomstress sharing, and Links has what go:linkname binds each bodiless function to.
	Counting bool
	Links    map[string]string
}

// Body is where a function's code comes from.
type Body int

// A function is Linked by go:linkname, and Random if that is to the runtime's random numbers.
const (
	Assembly Body = iota + 1
	Linked
	Random
)

// Package is a package that has been parsed and checked.
type Package struct {
	Files   []*ast.File
	Sources map[string][]byte
	Fset    *token.FileSet
	Info    *types.Info
	// Unchecked says that its accesses to memory are not checked for races.
	Unchecked bool
}

// NewInfo returns what the type checker must fill in.
func NewInfo() *types.Info {
	return &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, FileVersions: map[*ast.File]string{},
	}
}

// Rewrite returns the new text of each file that needs one, and the names of the tests.
func (p *Package) Rewrite(runtime *Runtime) (texts map[string]string, tests []string) {
	renamed := map[types.Object]bool{}
	for _, syntax := range p.Files {
		for _, decl := range syntax.Decls {
			f, ok := decl.(*ast.FuncDecl)
			if !ok {
				continue
			}
			if object, ok := p.Info.Defs[f.Name].(*types.Func); ok && f.Body == nil {
				runtime.Bodiless[object.FullName()] = bodyOf(syntax, f.Name.Name)
				runtime.Links[object.FullName()] = linkTarget(syntax, f.Name.Name)
			} else if ok && (p.isEntry(f, object, "Test") || runtime.Counting && p.isEntry(f, object, "Benchmark")) {
				renamed[object], tests = true, append(tests, f.Name.Name)
			}
		}
	}
	texts = map[string]string{}
	for _, syntax := range p.Files {
		file := p.Fset.File(syntax.Pos())
		r := &rewriter{
			Package: p, runtime: runtime, file: file, source: p.Sources[file.Name()], renamed: renamed,
			inTest: strings.HasSuffix(file.Name(), "_test.go"), imports: map[string]string{}, appendix: map[string]bool{},
			language: p.Info.FileVersions[syntax], inList: listed(syntax), targets: assigned(syntax),
			keys: map[*ast.KeyValueExpr]bool{}, deferred: map[*ast.CallExpr]bool{},
		}
		if text := r.rewriteFile(syntax); len(r.imports) > 0 {
			texts[file.Name()] = text
		}
	}
	return texts, tests
}

func bodyOf(file *ast.File, name string) Body {
	switch target := linkTarget(file, name); {
	case target == "":
		return Assembly
	case strings.HasPrefix(target, "runtime.") && strings.Contains(target, "rand"):
		return Random
	}
	return Linked
}

type rewriter struct {
	*Package
	runtime  *Runtime
	file     *token.File
	source   []byte
	inTest   bool
	renamed  map[types.Object]bool
	language string
	// targets is what [assigned] returns, keys has the keys of map literals that
	// hold addresses, and deferred the calls of go and defer statements.
	targets  map[ast.Expr]ast.Stmt
	keys     map[*ast.KeyValueExpr]bool
	deferred map[*ast.CallExpr]bool
	// imports maps a name to a path, and appendix holds declarations to add.
	imports  map[string]string
	appendix map[string]bool
	// inList holds the statements before which another can be put.
	inList map[ast.Stmt]bool
	// laps holds the first statement of each loop that [rewriter.countedLoops] finds.
	laps   map[ast.Stmt]bool
	passed uint32
}

const prefix = findings.Prefix

// oldestLanguage has generics, and is the oldest that a build line can ask for.
const oldestLanguage = "go1.21"

func (r *rewriter) rewriteFile(syntax *ast.File) string {
	r.laps = r.countedLoops(syntax)
	r.appendix[r.openLoops(syntax)] = true
	var body strings.Builder
	at := syntax.Name.End()
	for _, decl := range syntax.Decls {
		body.WriteString(r.between(at, decl.Pos()) + r.text(decl))
		at = decl.End()
	}
	body.WriteString(r.between(at, syntax.FileEnd))

	language := r.language
	if version.Compare(language, oldestLanguage) < 0 {
		language = oldestLanguage
	}
	var text strings.Builder
	fmt.Fprintf(&text, "//go:build %s\n\n//line %s:1:1\n%s", version.Lang(language), r.file.Name(), Unconstrained(r.between(syntax.FileStart, syntax.Name.End())))
	for _, name := range slices.Sorted(maps.Keys(r.imports)) {
		fmt.Fprintf(&text, "; import %s %q", name, r.imports[name])
	}
	return text.String() + body.String() + "\n" + strings.Join(slices.Sorted(maps.Keys(r.appendix)), "\n") + "\n"
}

// Unconstrained blanks the build lines of a file, and drops a byte order mark.
func Unconstrained(source string) string {
	lines := strings.Split(strings.TrimPrefix(source, "\uFEFF"), "\n")
	for i, line := range lines {
		if strings.HasPrefix(line, "package ") {
			break
		}
		if constraint.IsGoBuild(line) || constraint.IsPlusBuild(line) {
			lines[i] = ""
		}
	}
	return strings.Join(lines, "\n")
}

func (r *rewriter) between(from, to token.Pos) string {
	return string(r.source[r.file.Offset(from):r.file.Offset(to)])
}

// at makes what follows seem to be at pos.
func (r *rewriter) at(pos token.Pos) string {
	position := r.file.Position(pos)
	if position.Column == 0 { // The file has line directives of its own.
		return fmt.Sprintf("/*line %s:%d:1*/", position.Filename, position.Line)
	}
	return fmt.Sprintf("/*line :%d:%d*/", position.Line, position.Column)
}

// use imports package sched, and returns its name in this file.
func (r *rewriter) use() string {
	r.imports[prefix+"sched"] = r.runtime.Path
	return prefix + "sched"
}

// call is a call of a function in sched.
func (r *rewriter) call(function string, args ...string) string {
	return r.use() + "." + function + "(" + strings.Join(args, ", ") + ")"
}

// text is the new text of a node.
func (r *rewriter) text(n ast.Node) string {
	if text, ok := r.replace(n); ok {
		return text
	}
	return r.within(n)
}

// within is the text of a node that stays as it is, around its rewritten parts.
func (r *rewriter) within(n ast.Node) string {
	var text strings.Builder
	at := n.Pos()
	ast.Inspect(n, func(part ast.Node) bool {
		if part == n || part == nil {
			return true
		}
		replacement, ok := r.replace(part)
		if ok {
			text.WriteString(r.between(at, part.Pos()) + replacement)
			if at = part.End(); strings.Contains(replacement, "/*line ") || strings.Contains(r.between(part.Pos(), at), "\n") {
				text.WriteString(r.at(at))
			}
		}
		return !ok
	})
	return text.String() + r.between(at, n.End())
}

// replace returns the text of a node that must itself change.
func (r *rewriter) replace(n ast.Node) (text string, ok bool) {
	text = r.translate(n)
	if s, ok := n.(ast.Stmt); ok && r.inList[s] {
		if text == "" {
			text = r.within(s)
		}
		if text = r.pass(s) + text; r.laps[s] {
			text = r.call("Lap") + "; " + text
		}
	}
	return text, text != ""
}

// pass marks a statement, so that the scheduler can tell by which way an operation
// was reached. Neighbours differ in the low bits of their numbers, and others at random.
func (r *rewriter) pass(s ast.Stmt) string {
	r.passed++
	scattered := crc32.ChecksumIEEE(fmt.Append(nil, r.Files[0].Name.Name, filepath.Base(r.file.Name()), r.file.Offset(s.Pos()))) * 0x9E3779B1 >> 7
	number := scattered<<6 | r.passed%64
	if r.inTest {
		number |= findings.InTest
	}
	return r.call("Pass", fmt.Sprint(number)) + "; "
}

// translate returns nothing for a node in which only the parts may change.
func (r *rewriter) translate(n ast.Node) (text string) {
	switch n := n.(type) {
	case *ast.Ident:
		text = r.name(n, n)
	case *ast.SelectorExpr:
		text = r.name(n, n.Sel)
	case *ast.CallExpr:
		text = r.callExpr(n)
	case *ast.UnaryExpr:
		text = r.receive(n)
	case *ast.SendStmt:
		text = r.call("Sending", r.text(n.Chan)) + ".Send(" + r.text(n.Value) + ")"
	case *ast.SelectStmt:
		text = r.selectStmt(n)
	case *ast.RangeStmt:
		text = r.rangeStmt(n)
	case *ast.IndexExpr:
		text = r.index(n)
	case *ast.CompositeLit:
		r.mapLiteral(n)
	case *ast.KeyValueExpr:
		if r.keys[n] {
			text = r.call("Key", r.text(n.Key)) + ": " + r.at(n.Value.Pos()) + r.text(n.Value)
		}
	case *ast.DeferStmt:
		r.deferred[n.Call] = true
	case *ast.GoStmt:
		text = r.goStmt(n)
	case *ast.AssignStmt:
		text = r.assignment(n, n.Lhs...)
	case *ast.IncDecStmt:
		text = r.assignment(n, n.X)
	}
	return text
}

func (r *rewriter) quoted(format string, args ...any) string {
	return strconv.Quote(fmt.Sprintf(format, args...))
}
