package explore

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/version"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/explore/rewrite"
)

// runtimeSource is compiled into the user's tests, as a folder that only the overlay has.
//
//go:embed search findings sched survey standin
var runtimeSource embed.FS

const (
	runtimePath   = ownModule + "/internal/explore"
	runtimeFolder = "atomstress-explore"
	// runtimeLanguage is the oldest Go that compiles it.
	runtimeLanguage = "go1.25"
)

// standsFor gives the package that each folder of standin replaces parts of.
var standsFor = map[string]string{
	"atomic": "sync/atomic", "context": "context", "rand": "math/rand", "randv2": "math/rand/v2", "runtime": "runtime",
	"sync": "sync", "synctest": "testing/synctest", "testing": "testing", "time": "time",
}

// overlay is the user's build as the go command will see it. All that it writes is in dir.
type overlay struct {
	goTool
	dir     string
	env     struct{ GOMOD, GOWORK, GOMODCACHE, GOVERSION string }
	runtime rewrite.Runtime
	// Replace maps a file to the one to read in its place, or to "" to leave it out.
	Replace map[string]string
	// copies maps the folder of a module in the module cache to its copy.
	copies map[string]string
	// tests holds the names of each package's tests.
	tests map[string][]string
}

func newOverlay(tool goTool, dir string) (*overlay, error) {
	o := &overlay{goTool: tool, dir: dir, Replace: map[string]string{}, copies: map[string]string{}, tests: map[string][]string{}}
	out, err := o.run("env", "-json", "GOMOD", "GOWORK", "GOMODCACHE", "GOVERSION")
	if err == nil {
		err = json.Unmarshal(out, &o.env)
	}
	if o.env.GOWORK == "off" {
		o.env.GOWORK = ""
	}
	switch {
	case err != nil:
		return nil, err
	case version.IsValid(o.env.GOVERSION) && version.Compare(o.env.GOVERSION, runtimeLanguage) < 0:
		return nil, fmt.Errorf("explore needs %s or later, and the go command is %s", runtimeLanguage, o.env.GOVERSION)
	case o.env.GOWORK == "" && (o.env.GOMOD == "" || o.env.GOMOD == os.DevNull):
		return nil, errors.New("there is no go.mod here or above; run explore inside a Go module")
	}
	return o, o.addRuntime()
}

func (o *overlay) put(name, text string) error {
	o.Replace[name] = filepath.Join(o.dir, fmt.Sprint(len(o.Replace), "-", filepath.Base(name)))
	return os.WriteFile(o.Replace[name], []byte(text), 0o600)
}

// addRuntime puts the runtime in a main module, from where any package of the build can import it.
func (o *overlay) addRuntime() error {
	out, err := o.run("list", "-m", "-json")
	var home module
	if err == nil {
		err = json.NewDecoder(bytes.NewReader(out)).Decode(&home)
	}
	if err != nil {
		return err
	}
	// Below a folder named internal, dependencies could not import it.
	if slices.Contains(strings.Split(home.Path, "/"), "internal") {
		return fmt.Errorf("explore cannot add its scheduler to module %s, whose path is internal", home.Path)
	}
	o.runtime = rewrite.Runtime{Path: home.Path + "/" + runtimeFolder, StandIns: map[string]rewrite.StandIn{}, Bodiless: map[string]bool{}}
	for folder, original := range standsFor {
		o.runtime.StandIns[original] = rewrite.StandIn{Folder: folder, Names: map[string]bool{}}
	}
	return fs.WalkDir(runtimeSource, ".", func(name string, _ fs.DirEntry, _ error) error {
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		source, _ := runtimeSource.ReadFile(name)
		if folder, ok := strings.CutPrefix(path.Dir(name), "standin/"); ok {
			addExported(o.runtime.StandIns[standsFor[folder]].Names, source)
		}
		text := strings.ReplaceAll(string(source), runtimePath, o.runtime.Path)
		return o.put(filepath.Join(home.Dir, runtimeFolder, name), "//go:build "+runtimeLanguage+"\n\n"+text)
	})
}

func addExported(names map[string]bool, source []byte) {
	file, _ := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	ast.Inspect(file, func(n ast.Node) bool {
		var declared []*ast.Ident
		switch n := n.(type) {
		case *ast.FuncDecl:
			if n.Recv == nil {
				declared = append(declared, n.Name)
			}
		case *ast.TypeSpec:
			declared = append(declared, n.Name)
		case *ast.ValueSpec:
			declared = n.Names
		default:
			return true
		}
		for _, id := range declared {
			names[id.Name] = id.IsExported()
		}
		return false
	})
}

// addPackages rewrites every package that is not the standard library's.
func (o *overlay) addPackages(packages []*listed) error {
	exports, underTest := map[string]string{}, map[string]bool{}
	for _, p := range packages {
		if exports[p.ImportPath] = p.Export; p.ForTest != "" {
			underTest[p.ForTest], underTest[p.ForTest+"_test"] = true, true
		}
	}
	for _, p := range packages {
		if p.Standard || p.isTestMain() {
			continue
		}
		if p.Module == nil {
			return fmt.Errorf("%s is in no module; name packages, not files", p.path())
		}
		if err := o.addPackage(p, underTest[p.path()], exports); err != nil {
			return err
		}
	}
	return nil
}

func (p *listed) isTestMain() bool {
	return p.Name == "main" && strings.HasSuffix(p.ImportPath, ".test")
}

func (o *overlay) addPackage(p *listed, underTest bool, exports map[string]string) error {
	names, dropped := slices.Concat(p.GoFiles, p.CgoFiles), []string(nil)
	if p.hasPortableTwin() {
		names, dropped = p.portable()
	}
	checked, err := p.check(names, exports)
	if err != nil {
		return err
	}
	checked.UnderTest, checked.Assembly = underTest, len(p.SFiles) > 0
	texts, tests := checked.Rewrite(&o.runtime)
	o.tests[p.ForTest] = append(o.tests[p.ForTest], tests...)
	for name, source := range checked.Sources {
		if texts[name] == "" && dropped != nil {
			texts[name] = rewrite.Unconstrained(string(source))
		}
	}
	if len(texts) == 0 {
		return nil
	}
	dir, err := o.replaceable(p)
	if err != nil {
		return err
	}
	for _, name := range dropped {
		o.Replace[filepath.Join(dir, name)] = ""
	}
	for name, text := range texts {
		// A package is listed again with its tests, and its other files come out the same.
		if name = filepath.Join(dir, filepath.Base(name)); o.Replace[name] == "" {
			err = errors.Join(err, o.put(name, text))
		}
	}
	return err
}

// replaceable returns a folder of p's whose files may be overlaid. Those in the
// module cache may not, so its module is copied, and replaced in an overlaid go.mod.
func (o *overlay) replaceable(p *listed) (string, error) {
	m := p.Module
	if inCache, err := filepath.Rel(o.env.GOMODCACHE, p.Dir); err != nil || !filepath.IsLocal(inCache) || m.Main {
		return p.Dir, nil
	}
	if o.copies[m.Dir] == "" {
		o.copies[m.Dir] = filepath.Join(o.dir, "modules", fmt.Sprint(len(o.copies)))
		if err := o.copyModule(m, o.copies[m.Dir]); err != nil {
			return "", fmt.Errorf("copying %s: %w", m.Path, err)
		}
	}
	return o.copies[m.Dir] + strings.TrimPrefix(p.Dir, m.Dir), nil
}

func (o *overlay) copyModule(m *module, to string) error {
	if err := os.CopyFS(to, os.DirFS(m.Dir)); err != nil {
		return err
	}
	// An old module has no go.mod of its own.
	if err := o.copyFile(filepath.Join(to, "go.mod"), m.GoMod); err != nil {
		return err
	}
	verb, file := "mod", o.env.GOMOD
	if o.env.GOWORK != "" {
		verb, file = "work", o.env.GOWORK
	}
	if o.Replace[file] == "" {
		if err := o.copyFile(file, file); err != nil {
			return err
		}
	}
	_, err := o.run(verb, "edit", "-replace="+m.Path+"@"+m.Version+"="+to, o.Replace[file])
	return err
}

// copyFile has the go command see the text of one file in another.
func (o *overlay) copyFile(to, from string) error {
	text, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return o.put(to, string(text))
}

// compile builds the rewritten tests of one package, and returns the program.
func (o *overlay) compile(importPath string) (string, error) {
	text, _ := json.Marshal(o)
	file, program := filepath.Join(o.dir, "overlay.json"), filepath.Join(o.dir, path.Base(importPath)+".test.exe")
	if err := os.WriteFile(file, text, 0o600); err != nil {
		return "", err
	}
	_, err := o.build("test", "-c", "-vet=off", "-overlay="+file, "-o="+program, importPath)
	return program, err
}
