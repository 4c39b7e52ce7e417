package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path"
	"slices"
	"strings"
)

const (
	copyDir  = "internal/lock/instrumented"
	copyFile = "instrumented.go"
	probeDir = "internal/lock/probe"
)

// original is a package that has an instrumented copy. With no bug switched on,
// the copy takes the very steps of the plain code.
type original struct {
	dir string
	// probe is how its generic code finds the worker's probe, and all of that code is
	// copied. A package with none only calls the locks, and marks what to copy.
	probe string
	// apart puts the copy in package instrumented, where it adds nothing to a public package.
	// Otherwise it is in the original's instrumented.go, and its names end in Instrumented.
	apart bool
	// worker is the name of its Worker in package instrumented.
	worker string
}

var originals = []original{
	{dir: "internal/lock", probe: "s.Probe", apart: true},
	{dir: "lwlock", probe: "w.Probe", apart: true, worker: "LockWorker"},
	{dir: "bufstate", probe: "w.self.Probe", apart: true, worker: "BufferWorker"},
	{dir: "internal/pgbench", probe: "c.locks.Probe"},
	{dir: "scenarios"},
}

func originalOf(object types.Object) *original {
	if i := slices.IndexFunc(originals, func(o original) bool { return module+o.dir == object.Pkg().Path() }); i >= 0 {
		return &originals[i]
	}
	return nil
}

func (o original) copyPath() string {
	if o.apart {
		return path.Join(copyDir, path.Base(o.dir)+".go")
	}
	return path.Join(o.dir, copyFile)
}

func writeCopies(files output, l *loader) error {
	for _, o := range originals {
		files[o.copyPath()] = l.copy(o)
	}
	return errors.Join(l.errs...)
}

// copier writes the copy of one package.
type copier struct {
	*loader
	original
	pkg *types.Package
	// wanted grows by whatever the copied declarations use.
	wanted  []*declaration
	imports map[string]bool
	// current is the declaration being copied.
	current *declaration
}

// copy returns the text of a package's copy, or adds to l.errs.
func (l *loader) copy(o original) []byte {
	pkg, err := l.Import(module + o.dir)
	if err != nil {
		l.errs = append(l.errs, err)
		return nil
	}
	c := copier{loader: l, original: o, pkg: pkg, imports: map[string]bool{}}
	for _, d := range l.declarations[pkg] {
		if d.marked("copy") || d.generic && o.probe != "" {
			c.want(d)
		}
	}
	texts := map[*declaration]string{}
	for i := 0; i < len(c.wanted); i++ {
		c.current = c.wanted[i]
		if c.current.generic && o.probe != "" && !c.current.marked("exempt") {
			c.checkAccesses(c.current)
		}
		texts[c.current] = c.declaration() + "\n\n"
	}
	var body, rwBugs strings.Builder
	for _, d := range l.declarations[pkg] {
		body.WriteString(texts[d])
		for _, m := range d.directives {
			if texts[d] == "" && !m.inDoc && m.verb != "fixed" {
				c.refuse(d, "this is not copied, so the directive for line %d would do nothing", m.first)
			}
			if m.bug != "" && !d.generic {
				fmt.Fprintf(&rwBugs, "%q,\n", m.bug)
			}
		}
	}
	if rwBugs.Len() > 0 {
		fmt.Fprintf(&body, "var RWBugs = []RWBug{\n%s}\n", &rwBugs)
	}
	text := "package " + path.Base(path.Dir(o.copyPath())) + "\n\nimport (\n"
	for _, imported := range slices.Sorted(maps.Keys(c.imports)) {
		text += fmt.Sprintf("%q\n", imported)
	}
	bare, err := withoutComments(text + ")\n\n" + body.String())
	if err != nil {
		l.errs = append(l.errs, fmt.Errorf("the copy of %s: %w", o.dir, err))
	}
	return bare
}

func withoutComments(text string) ([]byte, error) {
	var bare bytes.Buffer
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", text, parser.SkipObjectResolution)
	if err == nil {
		err = format.Node(&bare, files, file)
	}
	return bare.Bytes(), err
}

func (c *copier) want(d *declaration) {
	if !d.marked("replaced") && !slices.Contains(c.wanted, d) {
		c.wanted = append(c.wanted, d)
	}
}

func (c *copier) refuse(n ast.Node, format string, args ...any) {
	at := c.files.Position(n.Pos())
	c.errs = append(c.errs, fmt.Errorf("%s:%d: %s", at.Filename, at.Line, fmt.Sprintf(format, args...)))
}

// qualify returns a name of another package, which it imports.
func (c *copier) qualify(importPath, name string) string {
	c.imports[importPath] = true
	return path.Base(importPath) + "." + name
}

func (c *copier) declaration() string {
	switch d := c.current.Decl.(type) {
	case *ast.FuncDecl:
		if c.isMirrored(receiverOf(c.objectOf(d.Name))) {
			return c.methodAsFunction(d)
		}
	case *ast.GenDecl:
		if spec, ok := d.Specs[0].(*ast.TypeSpec); ok {
			name := c.objectOf(spec.Name).(*types.TypeName)
			if c.isMirrored(name) {
				return "type " + mirrorOf(name) + " " + c.rewrite(spec.Type)
			}
			if named, ok := name.Type().(*types.Named); ok {
				for method := range named.Methods() {
					c.want(c.declared[method])
				}
			}
		}
	}
	return c.rewrite(c.current.Decl)
}

// rewrite returns the source of root, with replacements made.
func (c *copier) rewrite(root ast.Node) string {
	var text strings.Builder
	at := root.Pos()
	ast.Inspect(root, func(n ast.Node) bool {
		replacement := c.replace(n)
		if replacement != "" {
			text.WriteString(c.current.between(at, n.Pos()) + replacement)
			at = n.End()
		}
		return replacement == ""
	})
	return text.String() + c.current.between(at, root.End())
}

func rewriteAll[N ast.Node](c *copier, list []N) (texts []string) {
	for _, n := range list {
		texts = append(texts, c.rewrite(n))
	}
	return texts
}

// replace returns what n becomes, or nothing if only its parts may change.
func (c *copier) replace(n ast.Node) string {
	switch n := n.(type) {
	case *ast.CallExpr:
		return c.call(n)
	case *ast.IndexExpr:
		if isStrategy(c.objectOf(n.Index)) {
			return c.rewrite(n.X)
		}
	case *ast.FieldList:
		if len(n.List) == 1 && len(n.List[0].Names) == 1 && isStrategy(c.objectOf(n.List[0].Names[0])) {
			return " "
		}
		if f, ok := c.current.Decl.(*ast.FuncDecl); ok && n == f.Type.Params && c.current.marked("site caller") {
			return fmt.Sprintf("(site %s, %s)", c.qualify(module+probeDir, "Site"), strings.Join(rewriteAll(c, n.List), ", "))
		}
	case *ast.SelectorExpr:
		if c.info.Selections[n] != nil {
			return c.mirroredField(n)
		}
		return c.name(n)
	case *ast.Ident:
		return c.name(n)
	}
	return ""
}

// checked has the copy's stand-ins for locks whose misuse is fatal, so that a planted bug can be reported.
var checked = map[string]string{"sync.Mutex": "checkedMutex", "sync.RWMutex": "checkedRWMutex"}

// name returns what the copy calls a name, which may be qualified, or nothing if that is the same.
func (c *copier) name(e ast.Expr) string {
	object := c.objectOf(e)
	if imported, ok := object.(*types.PkgName); ok {
		c.imports[imported.Imported().Path()] = true
	}
	d := c.declared[object]
	switch name, _ := e.(*ast.Ident); {
	case object == nil && name != nil && name.Name == probeName:
		return c.probe
	case object == nil && name != nil && name.Name == "probe":
		c.imports[module+probeDir] = true
	case c.dir == "lwlock" && object != nil && checked[object.Type().String()] != "" && isTopLevel(object):
		return checked[object.Type().String()]
	case isStrategy(object):
		c.refuse(e, "the copy has no strategy; use it only as the sole type argument of code that is copied")
	case c.current.generic && c.probe != "" && probed[keyOf(object)] != "" && !c.current.marked("exempt"):
		c.refuse(e, "%s must be called directly for a probe to see it", keyOf(object))
	case d == nil || !isTopLevel(object):
	case d.generic:
		return c.nameOfCopy(e, object)
	case !c.apart || object.Pkg() != c.pkg || object.Pos() == e.Pos():
	case c.isMirrored(object) || object.Exported() && !d.marked("copy"):
		return c.qualify(c.pkg.Path(), object.Name())
	default:
		c.want(d)
	}
	return ""
}

func (c *copier) nameOfCopy(at ast.Node, generic types.Object) string {
	owner, name := originalOf(generic), generic.Name()
	if owner == nil {
		c.refuse(at, "%s.%s is generic in a strategy, and has no instrumented copy", generic.Pkg().Name(), name)
		return name
	}
	home := owner.dir
	if !owner.apart {
		name += "Instrumented"
	} else if home = copyDir; name == "Worker" {
		name = owner.worker
	}
	if generic.Pkg() == c.pkg {
		c.want(c.declared[generic])
	}
	if home == path.Dir(c.copyPath()) {
		return name
	}
	return c.qualify(module+home, name)
}

// call sends a shared access through the probe, and passes a site to a function that needs one.
func (c *copier) call(call *ast.CallExpr) string {
	function, strategy := ast.Unparen(call.Fun), ast.Expr(nil)
	switch instance := function.(type) {
	case *ast.IndexExpr:
		function, strategy = instance.X, instance.Index
	case *ast.IndexListExpr:
		function, strategy = instance.X, instance.Indices[0]
	}
	callee := c.objectOf(function)
	method, _ := function.(*ast.SelectorExpr)
	form := probed[keyOf(callee)]
	var arguments []string
	switch {
	case form != "" && c.current.generic && c.probe != "" && !c.current.marked("exempt"):
		if strategy != nil && !isStrategy(c.objectOf(strategy)) {
			c.refuse(call, "a probe can mimic only the worker's own strategy")
		}
		if receiverOf(callee) != nil {
			arguments = append(arguments, c.pointerTo(method.X))
		}
	case c.declared[callee].marked("site caller"):
		form = c.rewrite(call.Fun) + "(@, ...)"
	case c.isMirrored(receiverOf(callee)) && !callee.Exported():
		return c.callAsFunction(call, method)
	default:
		return ""
	}
	site, width := "", ""
	if strings.Contains(form, "@") {
		site = c.siteOf(call)
	}
	if strings.Contains(form, "#") && types.Identical(c.info.TypeOf(call.Args[0]), types.NewPointer(types.Typ[types.Uint64])) {
		width = "64"
	}
	arguments = append(arguments, rewriteAll(c, call.Args)...)
	return strings.NewReplacer("$", c.probe, "#", width, "@", site, "...", strings.Join(arguments, ", ")).Replace(form)
}

func (c *copier) siteOf(call *ast.CallExpr) string {
	m := cmp.Or(c.current.innermost(c.line(call.Pos()), "site"), &directive{})
	switch m.text {
	case "":
		c.refuse(call, "%s is a shared access with no site; name one with //probe:site", c.current.between(call.Pos(), call.End()))
	case "caller":
		return "site"
	}
	return c.qualify(module+probeDir, cmp.Or(m.text, "_"))
}
