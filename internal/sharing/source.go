package sharing

import (
	"cmp"
	"debug/elf"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/explore"
	"github.com/atomstress/atomstress/internal/explore/findings"
	"github.com/atomstress/atomstress/internal/explore/rewrite"
)

// source finds names for the addresses and lines of one program.
type source struct {
	program *explore.Program
	sizes   types.Sizes
	// symbols is in order of address, and anchor the address that they give [findings.Recording.Anchor].
	symbols []symbol
	anchor  uint64
	// packages has each file's, or nil if that cannot be read.
	packages map[string]*rewrite.Package
	mentions map[location][]mention
}

// symbol is a package-level variable.
type symbol struct {
	address, size uint64
	name          string
}

// location is a line of source. caller is set if it is in a dependency.
type location struct {
	file   string
	line   int
	caller string
}

// variable is what an expression refers to.
type variable struct {
	name string
	// within is the struct that has it at offset, if the source tells.
	within       string
	offset, size int64
	// element is the type that would be padded, which repeats every stride bytes.
	element string
	stride  int64
}

// mention is a variable on a line of source, and what the line does to it.
type mention struct {
	variable
	operated, assigned bool
}

// newSource has no symbols unless the program is in ELF. Package-level variables then stay where they were.
func newSource(p *explore.Program) *source {
	s := &source{program: p, sizes: types.SizesFor("gc", p.Arch), packages: map[string]*rewrite.Package{}, mentions: map[location][]mention{}}
	file, err := elf.Open(p.File)
	if err != nil {
		return s
	}
	defer file.Close()
	symbols, _ := file.Symbols()
	for _, one := range symbols {
		if elf.ST_TYPE(one.Info) != elf.STT_OBJECT || one.Size == 0 {
			continue
		}
		if strings.HasSuffix(one.Name, "/"+findings.RuntimeFolder+"/sched.counting") {
			s.anchor = one.Value
		}
		s.symbols = append(s.symbols, symbol{one.Value, one.Size, one.Name[strings.LastIndexByte(one.Name, '/')+1:]})
	}
	slices.SortFunc(s.symbols, func(a, b symbol) int { return cmp.Compare(a.address, b.address) })
	return s
}

// symbolAt returns the variable that holds an address of a process, with its own address there.
func (s *source) symbolAt(address, anchor uint64) (symbol, bool) {
	loaded := anchor - s.anchor
	i, _ := slices.BinarySearchFunc(s.symbols, address-loaded+1, func(one symbol, past uint64) int { return cmp.Compare(one.address, past) })
	if s.anchor == 0 || i == 0 {
		return symbol{}, false
	}
	found := s.symbols[i-1]
	found.address += loaded
	return found, address < found.address+found.size
}

func (s *source) locate(frames []findings.Frame) location {
	if len(frames) == 0 {
		return location{file: "(the standard library)"}
	}
	at := location{file: filepath.FromSlash(frames[0].File), line: frames[0].Line}
	own := slices.IndexFunc(frames, func(f findings.Frame) bool {
		return strings.HasPrefix(f.File, filepath.ToSlash(s.program.ModuleDir)+"/")
	})
	if own > 0 {
		at.caller = fmt.Sprint(filepath.Base(frames[own].File), ":", frames[own].Line)
	}
	return at
}

// variableAt picks the variable of a line that best fits an access at an offset of its object.
func (s *source) variableAt(at location, how findings.How, offset int64) (best variable) {
	if _, known := s.mentions[at]; !known {
		s.mentions[at] = s.read(at)
	}
	most := 0
	for _, m := range s.mentions[at] {
		score := 1
		if operated := how&(findings.Atomic|findings.Inside) != 0; operated == m.operated && (operated || m.assigned == (how&findings.Exclusive != 0)) {
			score += 4
		}
		if m.stride > 0 && offset%m.stride >= m.offset && offset%m.stride < m.offset+m.size {
			score += 2
		}
		if m.element != "" || strings.HasPrefix(m.name, "*") {
			score++
		}
		if score > most {
			best, most = m.variable, score
		}
	}
	return best
}

// read lists the variables that a line mentions.
func (s *source) read(at location) (mentions []mention) {
	p, known := s.packages[at.file]
	if !known {
		p, _ = s.program.Source(at.file) // Without it, a finding has only its lines and offsets.
		s.packages[at.file] = p
	}
	if p == nil {
		return nil
	}
	i := slices.IndexFunc(p.Files, func(f *ast.File) bool { return p.Fset.File(f.Pos()).Name() == at.file })
	// What a node says of its operands is known before they are visited.
	operated, assigned, partOf := map[ast.Expr]bool{}, map[ast.Expr]bool{}, map[ast.Expr]bool{}
	add := func(e ast.Expr, v variable, operation bool) {
		if v.name != "" && !partOf[e] {
			mentions = append(mentions, mention{v, operation || operated[e], assigned[e]})
			// A map or channel is itself read on the way to what it refers to.
			if t := p.Info.TypeOf(e); operated[e] && (is[*types.Map](t) || is[*types.Chan](t)) {
				mentions = append(mentions, mention{variable: v})
			}
		}
	}
	ast.Inspect(p.Files[i], func(n ast.Node) bool {
		if n == nil || p.Fset.Position(n.Pos()).Line > at.line || p.Fset.Position(n.End()).Line < at.line {
			return false
		}
		switch n := n.(type) {
		case *ast.AssignStmt:
			for _, target := range n.Lhs {
				assigned[ast.Unparen(target)] = true
			}
		case *ast.IncDecStmt:
			assigned[ast.Unparen(n.X)] = true
		case *ast.SendStmt:
			operated[n.Chan] = true
		case *ast.UnaryExpr:
			operated[ast.Unparen(n.X)] = n.Op == token.AND || n.Op == token.ARROW
		case *ast.CallExpr:
			if f, ok := n.Fun.(*ast.SelectorExpr); ok && len(n.Args) > 0 && isOfSync(p.Info.Uses[f.Sel]) && p.Info.TypeOf(f.X) == nil {
				operated[n.Args[0]] = true
			}
		case *ast.SelectorExpr:
			method := isOfSync(p.Info.Uses[n.Sel]) && p.Info.TypeOf(n.X) != nil
			add(n, s.variableOf(p, n), method)
			partOf[n.Sel], partOf[n.X] = true, is[*types.Struct](p.Info.TypeOf(n.X))
		case *ast.IndexExpr:
			add(n, s.variableOf(p, n), false)
			operated[n.X], partOf[n.X] = is[*types.Map](p.Info.TypeOf(n.X)), is[*types.Array](p.Info.TypeOf(n.X))
		case *ast.StarExpr, *ast.Ident:
			add(n.(ast.Expr), s.variableOf(p, n.(ast.Expr)), false)
		}
		return true
	})
	return mentions
}

func isOfSync(o types.Object) bool {
	_, isFunc := o.(*types.Func)
	return isFunc && o.Pkg() != nil && (o.Pkg().Path() == "sync" || o.Pkg().Path() == "sync/atomic")
}

func is[T types.Type](t types.Type) bool {
	if t == nil {
		return false
	}
	_, ok := t.Underlying().(T)
	return ok
}

func pointee(t types.Type) types.Type {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

// variableOf describes a field, an element, a variable or, for a method of sync's, its receiver.
func (s *source) variableOf(p *rewrite.Package, e ast.Expr) (v variable) {
	t := p.Info.TypeOf(e)
	if t == nil || p.Info.Types[e].IsType() || p.Info.Types[e].Value != nil {
		return v
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		return s.selected(p, e)
	case *ast.IndexExpr:
		if of := p.Info.TypeOf(e.X); of != nil && (is[*types.Slice](of) || is[*types.Array](pointee(of))) {
			array := cmp.Or(s.variableOf(p, e.X).name, types.ExprString(e.X))
			return variable{name: array + "[]", size: s.sizeOf(t), stride: s.sizeOf(t), element: "each element of " + array}
		}
	case *ast.StarExpr:
		return variable{name: types.ExprString(e), size: s.sizeOf(t)}
	case *ast.Ident:
		if _, ok := p.Info.Uses[e].(*types.Var); ok {
			return variable{name: e.Name, size: s.sizeOf(t)}
		}
	}
	return v
}

func (s *source) selected(p *rewrite.Package, e *ast.SelectorExpr) (v variable) {
	member, owner := p.Info.Uses[e.Sel], p.Info.TypeOf(e.X)
	if _, isVariable := member.(*types.Var); owner == nil && isVariable {
		return variable{name: types.ExprString(e), size: s.sizeOf(member.Type())}
	} else if owner == nil || !isVariable && !isOfSync(member) {
		return v
	}
	_, path, _ := types.LookupFieldOrMethod(owner, true, member.Pkg(), member.Name())
	if isOfSync(member) && len(path) > 0 {
		path = path[:len(path)-1]
	}
	if len(path) == 0 {
		return s.variableOf(p, e.X)
	}
	if _, nested := ast.Unparen(e.X).(*ast.SelectorExpr); nested && is[*types.Struct](owner) {
		v = s.variableOf(p, e.X)
	}
	for _, index := range path {
		if v.element == "" || is[*types.Pointer](owner) {
			name := types.ExprString(e.X)
			if named, ok := types.Unalias(pointee(owner)).(*types.Named); ok {
				name = named.Obj().Name()
			}
			v = variable{name: name, within: name, element: name, stride: s.sizeOf(pointee(owner))}
		}
		fields, ok := pointee(owner).Underlying().(*types.Struct)
		if !ok {
			return variable{}
		}
		before := slices.Collect(fields.Fields())[:index+1]
		if slices.ContainsFunc(before, func(f *types.Var) bool { return isGeneric(f.Type()) }) {
			v.within = ""
		} else {
			v.offset += s.sizes.Offsetsof(before)[index]
		}
		owner = fields.Field(index).Type()
		v.name, v.size = v.name+"."+fields.Field(index).Name(), s.sizeOf(owner)
	}
	return v
}

// sizeOf returns zero for a size that depends on a type parameter.
func (s *source) sizeOf(t types.Type) int64 {
	if _, isTuple := t.(*types.Tuple); isTuple || isGeneric(t) {
		return 0
	}
	return s.sizes.Sizeof(t)
}

func isGeneric(t types.Type) bool {
	if _, ok := types.Unalias(t).(*types.TypeParam); ok {
		return true
	}
	switch t := t.Underlying().(type) {
	case *types.Array:
		return isGeneric(t.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return isGeneric(f.Type()) })
	}
	return false
}
