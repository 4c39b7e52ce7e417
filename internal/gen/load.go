package main

import (
	"errors"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// loader type-checks packages from source, with their directives expanded.
//
// It goes on past type errors, since the copies that it is about to replace may not
// compile, and what directives add names a probe that the plain code lacks. Within
// a protocol, [copier.checkAccesses] refuses whatever was left without a type.
type loader struct {
	root     string
	readFile func(name string) ([]byte, error)
	files    *token.FileSet
	packages map[string]*types.Package

	// The rest concerns the module's own packages.
	info         *types.Info
	declarations map[*types.Package][]*declaration
	declared     map[types.Object]*declaration
	// shared has the types marked so and their fields, but for the fixed ones.
	shared map[types.Object]bool
	kinds  map[*declaration]accessKind
	errs   []error
}

// declaration is a top-level declaration.
type declaration struct {
	ast.Decl
	text string
	// textStart is the position of text, which is the whole file.
	textStart  token.Pos
	directives []directive
	// generic says that it has a strategy as a type parameter.
	generic bool
}

func (d *declaration) between(from, to token.Pos) string {
	return d.text[from-d.textStart : to-d.textStart]
}

// marked reports whether the doc comment has a directive that starts with these words.
func (d *declaration) marked(words string) bool {
	return d != nil && slices.ContainsFunc(d.directives, func(m directive) bool {
		return m.inDoc && strings.HasPrefix(m.verb+" "+m.text+" ", words+" ")
	})
}

func newLoader(root string) *loader {
	return &loader{
		root: root, readFile: os.ReadFile, files: token.NewFileSet(),
		packages: map[string]*types.Package{"unsafe": types.Unsafe},
		info: &types.Info{
			Types: map[ast.Expr]types.TypeAndValue{}, Selections: map[*ast.SelectorExpr]*types.Selection{},
			Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		},
		declarations: map[*types.Package][]*declaration{}, declared: map[types.Object]*declaration{},
		shared: map[types.Object]bool{}, kinds: map[*declaration]accessKind{},
	}
}

// Import loads a package of the module or of the standard library.
func (l *loader) Import(path string) (*types.Package, error) {
	if pkg, seen := l.packages[path]; pkg != nil {
		return pkg, nil
	} else if seen {
		return nil, errors.New("cannot import " + path)
	}
	l.packages[path] = nil

	// One platform's files are read on all, so that all generate the same.
	platform := build.Default
	platform.GOOS, platform.GOARCH, platform.CgoEnabled = "linux", "amd64", false
	dir := filepath.Join(platform.GOROOT, "src", path)
	within, ours := strings.CutPrefix(path, module)
	if ours {
		dir = filepath.Join(l.root, within)
	}
	found, err := platform.ImportDir(dir, 0)
	if err != nil {
		return nil, err
	}
	var syntax []*ast.File
	var declarations []*declaration
	for _, name := range found.GoFiles {
		if name == copyFile {
			continue
		}
		file, declared, err := l.parse(filepath.Join(dir, name))
		if err != nil {
			l.errs = append(l.errs, err)
			return nil, err
		}
		syntax, declarations = append(syntax, file), append(declarations, declared...)
	}
	config := types.Config{Importer: l, IgnoreFuncBodies: !ours, Error: func(error) {}}
	if !ours {
		l.packages[path], _ = config.Check(path, l.files, syntax, nil)
		return l.packages[path], nil
	}
	pkg, _ := config.Check(path, l.files, syntax, l.info)
	l.packages[path], l.declarations[pkg] = pkg, declarations
	for _, d := range declarations {
		l.index(d)
	}
	return pkg, nil
}

func (l *loader) parse(name string) (file *ast.File, declarations []*declaration, err error) {
	plain, err := l.readFile(name)
	if err != nil {
		return nil, nil, err
	}
	text, directives, err := expand(name, string(plain))
	if err != nil {
		return nil, nil, err
	}
	if file, err = parser.ParseFile(l.files, name, text, parser.SkipObjectResolution); err != nil {
		return nil, nil, err
	}
	for _, syntax := range file.Decls {
		d := &declaration{Decl: syntax, text: text, textStart: file.FileStart}
		for _, m := range directives {
			if l.line(d.Pos()) <= m.first && m.first <= l.line(d.End()) {
				d.directives = append(d.directives, m)
			}
		}
		declarations = append(declarations, d)
	}
	return file, declarations, nil
}

// index records what d declares.
func (l *loader) index(d *declaration) {
	for n := range ast.Preorder(d.Decl) {
		name, _ := n.(*ast.Ident)
		object := l.info.Defs[name]
		if object == nil {
			continue
		}
		if isStrategy(object) {
			d.generic = true
		} else if _, isFunction := object.(*types.Func); isFunction || isTopLevel(object) {
			l.declared[object] = d
		}
		if d.marked("shared") && d.innermost(l.line(name.Pos()), "fixed") == nil {
			l.shared[object] = true
		}
	}
}

func (l *loader) line(at token.Pos) int { return l.files.Position(at).Line }

// objectOf returns what a name, or a selector, refers to. For a member of an
// instantiation, that is the generic original.
func (l *loader) objectOf(e ast.Expr) types.Object {
	if selector, ok := e.(*ast.SelectorExpr); ok {
		e = selector.Sel
	}
	name, _ := e.(*ast.Ident)
	switch object := l.info.Uses[name].(type) {
	case nil:
		return l.info.Defs[name]
	case *types.Func:
		return object.Origin()
	case *types.Var:
		return object.Origin()
	default:
		return object
	}
}

func isTopLevel(object types.Object) bool {
	return object != nil && object.Pkg() != nil && object.Parent() == object.Pkg().Scope()
}

// isStrategy reports whether object is a type parameter that stands for a strategy.
func isStrategy(object types.Object) bool {
	name, _ := object.(*types.TypeName)
	if name == nil {
		return false
	}
	parameter, ok := name.Type().(*types.TypeParam)
	return ok && parameter.Constraint().String() == module+"atomics.Strategy"
}

// receiverOf returns the type that a method belongs to, or nil for anything else.
func receiverOf(object types.Object) *types.TypeName {
	if f, ok := object.(*types.Func); ok && f.Signature().Recv() != nil {
		return nameOf(f.Signature().Recv().Type())
	}
	return nil
}

// nameOf returns the name of a type, or of the type that it points to.
func nameOf(t types.Type) *types.TypeName {
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := t.(*types.Named); ok {
		return named.Obj()
	}
	return nil
}
