package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
)

// A directive is a comment that tells gen how to copy the code beside it. It stands
// at the end of a statement's first line, on the line above, or in a doc comment.
//
// On a function or a statement:
//
//	//probe:site SITE        its atomic operations are counted at probe.SITE; the innermost applies
//	//probe:site caller      they are counted at the site of the call
//
// On a statement:
//
//	//probe:touch SITE PTR   a plain access to *PTR follows, at which a checker may switch workers
//	//probe:guarded          plain accesses follow that need no such step: a lock keeps others off
//	//probe:before CODE      the copy runs CODE first; in it, $ is the worker's probe
//	//probe:after CODE       or afterwards
//	//bug:NAME skip          with that deliberate bug switched on, the statement is left out
//	//bug:NAME instead CODE  or replaced
//	//bug:NAME before CODE   or preceded
//	//bug:NAME after CODE    or followed
//	//bug:NAME if CONDITION  or, being an if or a for, has this condition
//
// Touch and guarded hold to the end of their block, except that a guarded at the
// end of a line holds for its statement alone.
//
// On a declaration:
//
//	//probe:shared           workers share this type, so a plain access to it needs touch or guarded
//	//probe:fixed            but not to this field, which never changes while they run
//	//probe:guarded          so for all of this function; if it is not generic, a call of it is a plain access
//	//probe:exempt           this function is no part of a protocol, and its accesses are not checked
//	//probe:copy             copy this, and what it uses
//	//probe:replaced         do not, since package instrumented has its own
//	//probe:field FIELD      the copy of this struct has one more field
type directive struct {
	verb, text string
	// bug is the name of the bug, if it is one.
	bug string
	// first and last are the lines to which it applies.
	first, last int
	inDoc       bool
}

// innermost returns the last directive with one of the verbs that applies to a line, or nil.
func (d *declaration) innermost(line int, verbs ...string) *directive {
	for _, m := range slices.Backward(d.directives) {
		if m.first <= line && line <= m.last && slices.Contains(verbs, m.verb) {
			return &m
		}
	}
	return nil
}

// probeName stands for the worker's probe until the code is copied.
const probeName = "PROBE"

// expand returns a file with the code that its directives add. Every line keeps its number.
func expand(name, text string) (string, []directive, error) {
	if !strings.Contains(text, "//probe:") && !strings.Contains(text, "//bug:") {
		return text, nil, nil
	}
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, name, text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return "", nil, err
	}
	lines := files.File(file.Pos())
	targets := targetsOf(file, lines)
	// Added code may use these. To import one twice is an error that does no harm.
	edits := []insertion{{at: file.Name.End(), text: `; import ("runtime"; "sync/atomic"; "unsafe"; "` + module + `atomics")`}}
	var directives []directive
	for _, group := range file.Comments {
		for _, comment := range group.List {
			m, ok := parseDirective(comment.Text)
			if !ok {
				continue
			}
			m.first = lines.Line(comment.Pos())
			trailing := strings.TrimSpace(text[lines.Offset(lines.LineStart(m.first)):lines.Offset(comment.Pos())]) != ""
			if !trailing {
				m.first = lines.Line(group.End()) + 1
			}
			t := targets[m.first]
			added, ok := t.apply(m)
			if !ok {
				return "", nil, fmt.Errorf("%v: %s is unknown, or does not suit the code beside it; see internal/gen/directives.go", files.Position(comment.Pos()), comment.Text)
			}
			_, m.inDoc = t.node.(ast.Decl)
			if m.last = lines.Line(t.node.End()); !m.inDoc && (m.verb == "touch" || m.verb == "guarded" && !trailing) {
				m.last = lines.Line(t.block.End())
			}
			directives, edits = append(directives, m), append(edits, added...)
		}
	}
	slices.SortStableFunc(edits, func(a, b insertion) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.order, b.order)) })
	for _, e := range slices.Backward(edits) {
		text = text[:lines.Offset(e.at)] + strings.ReplaceAll(e.text, "$.", probeName+".") + text[lines.Offset(e.at):]
	}
	return text, directives, nil
}

func parseDirective(comment string) (m directive, ok bool) {
	rest, ok := strings.CutPrefix(comment, "//probe:")
	if bug, isBug := strings.CutPrefix(comment, "//bug:"); isBug {
		m.bug, rest, _ = strings.Cut(bug, " ")
		ok = true
	}
	m.verb, m.text, _ = strings.Cut(rest, " ")
	return m, ok
}

// target is a declaration, field or statement, with what encloses it.
type target struct{ node, block, declaration ast.Node }

// targetsOf returns the outermost target that begins on each line.
func targetsOf(file *ast.File, lines *token.File) map[int]target {
	targets := map[int]target{}
	ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n.(type) {
		case ast.Decl, ast.Stmt, *ast.Field:
			if _, taken := targets[lines.Line(n.Pos())]; !taken {
				targets[lines.Line(n.Pos())] = target{n, stack[len(stack)-1], append(stack, n)[1]}
			}
		}
		return true
	})
	return targets
}

// insertion is text to add. Of those at one position, the lower order comes first.
type insertion struct {
	at    token.Pos
	text  string
	order int
}

// apply returns what m adds to t, and whether it suits t.
func (t target) apply(m directive) (_ []insertion, ok bool) {
	switch n := t.node.(type) {
	case *ast.FuncDecl:
		return nil, m.bug == "" && slices.Contains([]string{"site", "guarded", "exempt", "copy", "replaced"}, m.verb)
	case *ast.Field:
		return nil, m.bug == "" && m.verb == "fixed"
	case *ast.GenDecl:
		if spec, ok := n.Specs[0].(*ast.TypeSpec); ok && m.bug == "" {
			if fields, ok := spec.Type.(*ast.StructType); ok && m.verb == "field" {
				return []insertion{{at: fields.Fields.Opening + 1, text: m.text + ";"}}, true
			}
			return nil, m.verb == "shared" || m.verb == "copy"
		}
	case ast.Stmt:
		switch t.block.(type) {
		case *ast.BlockStmt, *ast.CaseClause:
			return t.applyToStatement(m)
		}
	}
	return nil, false
}

func (t target) applyToStatement(m directive) (_ []insertion, ok bool) {
	code := m.text
	if m.bug != "" {
		code = fmt.Sprintf("if %s { %s }", t.switchFor(m.bug), code)
	}
	// wrap lies inside whatever else comes before or after n.
	wrap := func(n ast.Node, open, close string) ([]insertion, bool) {
		return []insertion{{n.Pos(), open, 1}, {n.End(), close, -1}}, m.bug != ""
	}
	switch m.verb {
	case "site", "guarded":
		return nil, m.bug == ""
	case "touch":
		site, pointer, ok := strings.Cut(m.text, " ")
		return []insertion{{at: t.node.Pos(), text: fmt.Sprintf("$.Touch(probe.%s, unsafe.Pointer(%s)); ", site, pointer)}}, ok && m.bug == ""
	case "before":
		return []insertion{{at: t.node.Pos(), text: code + "; "}}, true
	case "after":
		return []insertion{{at: t.node.End(), text: "; " + code}}, true
	case "skip":
		return wrap(t.node, "if !("+t.switchFor(m.bug)+") { ", " }")
	case "instead":
		return wrap(t.node, code+" else { ", " }")
	case "if":
		var condition ast.Expr
		switch n := t.node.(type) {
		case *ast.IfStmt:
			condition = n.Cond
		case *ast.ForStmt:
			condition = n.Cond
		}
		if condition != nil {
			return wrap(condition, fmt.Sprintf("%[1]s && (%[2]s) || !(%[1]s) && (", t.switchFor(m.bug), m.text), ")")
		}
	}
	return nil, false
}

// switchFor returns the condition under which a bug is on. A worker's probe switches
// the bugs of generic code. RWMutex has no workers, so its copy has a field.
func (t target) switchFor(bug string) string {
	if f, ok := t.declaration.(*ast.FuncDecl); ok && f.Recv != nil {
		if pointer, ok := f.Recv.List[0].Type.(*ast.StarExpr); ok {
			if _, plain := pointer.X.(*ast.Ident); plain {
				return fmt.Sprintf("m.bug == %q", bug)
			}
		}
	}
	return "$.Mutation == probe." + bug
}
