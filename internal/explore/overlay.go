package explore

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/explore/findings"
	"github.com/atomstress/atomstress/internal/explore/rewrite"
)

// runtimeSource is compiled into the user's tests, as a folder that only the overlay has.
//
//go:embed search findings sched
var runtimeSource embed.FS

const (
	runtimePath = ownModule + "/internal/explore"
	// runtimeLanguage is the oldest Go that compiles it.
	runtimeLanguage = "go1.25"
)

// unchecked holds the packages whose own accesses to memory are not checked for
// races: locktest looks into critical sections that a faulty lock leaves open.
var unchecked = []string{ownModule + "/locktest", ownModule + "/internal/torture"}

// racePlatforms are those for which the compiler will report accesses.
var racePlatforms = regexp.MustCompile(`^(linux/(amd64|arm64|loong64|ppc64le|riscv64|s390x)|darwin/(amd64|arm64)|(freebsd|netbsd|windows)/amd64)$`)

// overlay is the user's build as the go command will see it. All that it writes is in dir.
type overlay struct {
	goTool
	dir     string
	env     struct{ GOMOD, GOWORK, GOMODCACHE, GOVERSION, GOOS, GOARCH string }
	runtime rewrite.Runtime
	// Replace maps a file to the one to read in its place, or to "" to leave it out.
	Replace map[string]string
	// copies maps the folder of a module in the module cache to its copy.
	copies map[string]string
	// tests holds the names of each package's tests.
	tests map[string][]string
	// modules holds the path of each one that was rewritten.
	modules map[string]bool
	// runtimeDir is where the overlay has the runtime.
	runtimeDir string
	written    int
}

func newOverlay(tool goTool, dir string) (*overlay, error) {
	o := &overlay{goTool: tool, dir: dir, Replace: map[string]string{}, copies: map[string]string{}, tests: map[string][]string{}, modules: map[string]bool{}}
	out, err := o.run("env", "-json", "GOMOD", "GOWORK", "GOMODCACHE", "GOVERSION", "GOOS", "GOARCH")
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
		return nil, fmt.Errorf("this needs %s or later, and the go command is %s", runtimeLanguage, o.env.GOVERSION)
	case o.env.GOWORK == "" && (o.env.GOMOD == "" || o.env.GOMOD == os.DevNull):
		return nil, errors.New("there is no go.mod here or above; run this inside a Go module")
	}
	return o, o.addRuntime()
}

func (o *overlay) put(name, text string) error {
	o.written++
	o.Replace[name] = filepath.Join(o.dir, fmt.Sprint(o.written, "-", filepath.Base(name)))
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
		return fmt.Errorf("atomstress cannot add its scheduler to module %s, whose path is internal", home.Path)
	}
	root := home.Path + "/" + findings.RuntimeFolder
	o.runtimeDir = filepath.Join(home.Dir, findings.RuntimeFolder)
	o.runtime = rewrite.Runtime{Path: root + "/sched", Functions: map[string]bool{}, Bodiless: map[string]rewrite.Body{}, Links: map[string]string{}}
	return fs.WalkDir(runtimeSource, ".", func(name string, _ fs.DirEntry, _ error) error {
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		source, _ := runtimeSource.ReadFile(name)
		text := strings.ReplaceAll(rewrite.Unconstrained(string(source)), runtimePath, root)
		if path.Dir(name) == "sched" {
			for _, match := range exportedFunction.FindAllStringSubmatch(text, -1) {
				o.runtime.Functions[match[2]] = match[1] == "" || o.runtime.Functions[match[2]]
			}
			// The scheduler's own accesses must not be reported, as they would be wherever
			// its functions are inlined or instantiated in a rewritten package.
			text = exportedFunction.ReplaceAllString(text, "//go:noinline\n$0")
			text = strings.ReplaceAll(text, "\nfunc ", "\n//go:norace\nfunc ")
		}
		return o.put(filepath.Join(o.runtimeDir, name), "//go:build "+runtimeLanguage+"\n\n"+text)
	})
}

var exportedFunction = regexp.MustCompile(`(?m)^func (\([^)]*\) )?([A-Z]\w*)`)

// addPackages rewrites every package that is not the standard library's.
func (o *overlay) addPackages(packages []*listed) error {
	exports := map[string]string{}
	for _, p := range packages {
		exports[p.ImportPath] = p.Export
	}
	if exports["net"] == "" {
		// It is slow to link, and may need a C compiler.
		delete(o.Replace, filepath.Join(o.runtimeDir, "sched", "std_net.go"))
	}
	for _, p := range packages {
		if p.Standard || p.isTestMain() {
			continue
		}
		if p.Module == nil {
			return fmt.Errorf("%s is in no module; name packages, not files", p.path())
		}
		if err := o.addPackage(p, exports); err != nil {
			return err
		}
	}
	return nil
}

func (p *listed) isTestMain() bool {
	return p.Name == "main" && strings.HasSuffix(p.ImportPath, ".test")
}

func (o *overlay) addPackage(p *listed, exports map[string]string) error {
	names, dropped := slices.Concat(p.GoFiles, p.CgoFiles), []string(nil)
	if p.hasPortableBuild() {
		names, dropped = p.portable()
	}
	checked, err := p.check(names, exports)
	if err != nil {
		return err
	}
	checked.Unchecked, o.modules[p.Module.Path] = slices.Contains(unchecked, p.path()), true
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

func (o *overlay) seesAccesses() bool {
	return racePlatforms.MatchString(o.env.GOOS + "/" + o.env.GOARCH)
}

// compilerFlags has the compiler report each access to memory in the rewritten
// packages. The scheduler takes the reports, so no race runtime is linked.
func (o *overlay) compilerFlags(debuggable bool) (flags []string) {
	checks, plain := "", ""
	if debuggable {
		plain = "-N -l"
	}
	if o.seesAccesses() {
		checks = " -race -d=checkptr=0"
	}
	for _, module := range slices.Sorted(maps.Keys(o.modules)) {
		flags = append(flags, "-gcflags="+module+"/...="+strings.TrimSpace(plain+checks))
	}
	for _, pattern := range append([]string{path.Dir(o.runtime.Path) + "/..."}, unchecked...) {
		flags = append(flags, "-gcflags="+pattern+"=")
	}
	return flags
}

// compile builds the rewritten tests of one package into a folder, and returns the program.
func (o *overlay) compile(importPath, folder string, debuggable bool) (string, error) {
	text, _ := json.Marshal(o)
	file, program := filepath.Join(o.dir, "overlay.json"), filepath.Join(folder, strings.ReplaceAll(importPath, "/", "_")+".test")
	if o.env.GOOS == "windows" {
		program += ".exe"
	}
	if err := os.WriteFile(file, text, 0o600); err != nil {
		return "", err
	}
	args := append(o.compilerFlags(debuggable), "-c", "-vet=off", "-overlay="+file, "-o="+program)
	if folder == o.dir {
		args = append(args, "-ldflags=-w") // Nobody will debug it, and it links twice as fast.
	}
	_, err := o.build("test", append(args, importPath)...)
	return program, err
}
