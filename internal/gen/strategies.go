package main

import (
	"bytes"
	"embed"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"text/template"

	"github.com/atomstress/atomstress/internal/strategies"
)

//go:embed *.tmpl
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{"join": strings.Join, "constant": constantOf}).ParseFS(templateFiles, "*.tmpl"))

func (files output) render(name, template string, data any) {
	var text bytes.Buffer
	if err := templates.ExecuteTemplate(&text, template, data); err != nil {
		panic(err) // Only a fault in the template can cause it.
	}
	files[name] = text.Bytes()
}

// architectures are those that have assembly.
var architectures = []struct {
	name      string
	recipe    func(strategies.Strategy) strategies.Recipe
	writeLoop func(*assembly, loop)
}{
	{"amd64", func(s strategies.Strategy) strategies.Recipe { return s.X86 }, writeAMD64},
	{"arm64", func(s strategies.Strategy) strategies.Recipe { return s.ARM }, writeARM64},
}

// writeStrategies writes the code that must name every strategy.
func writeStrategies(files output, root string) error {
	files.render("atomics/strategy_union.go", "names.tmpl", strategies.Table)
	for _, arch := range architectures {
		files.render("atomics/dispatch_"+arch.name+".go", "dispatch.tmpl", dispatchOf(arch.recipe))
	}
	found, err := findBindings(os.DirFS(root))
	for name, b := range found {
		files.render(name, "bindings.tmpl", b)
	}
	return err
}

// bindings are the functions of one package that ask for every instantiation.
type bindings struct {
	Package   string
	Functions []string
	Table     []strategies.Strategy
}

var (
	packageClause = regexp.MustCompile(`(?m)^package (\w+)`)
	eachStrategy  = regexp.MustCompile(`(?m)^//strategies:each\n(?://.*\n)*func (\w+)`)
)

// findBindings returns a file for each package that uses //strategies:each, and
// another if its tests do.
func findBindings(tree fs.FS) (map[string]*bindings, error) {
	found := map[string]*bindings{}
	return found, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case entry.IsDir() || path.Ext(name) != ".go":
			return nil
		}
		target := path.Join(path.Dir(name), "by_strategy.go")
		if strings.HasSuffix(name, "_test.go") {
			target = path.Join(path.Dir(name), "by_strategy_test.go")
		}
		text, err := fs.ReadFile(tree, name)
		for _, match := range eachStrategy.FindAllSubmatch(text, -1) {
			if found[target] == nil {
				found[target] = &bindings{Package: string(packageClause.FindSubmatch(text)[1]), Table: strategies.Table}
			}
			found[target].Functions = append(found[target].Functions, string(match[1]))
		}
		return err
	})
}
