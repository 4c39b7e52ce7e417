package explore

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/explore/rewrite"
)

// listed is what go list says of a package.
type listed struct {
	// ImportPath ends in a bracket for a package as it is compiled for a test.
	ImportPath, Name, Dir, Export, ForTest string
	GoFiles, CgoFiles, SFiles              []string
	IgnoredGoFiles                         []string
	Deps                                   []string
	ImportMap                              map[string]string
	Standard, DepOnly                      bool
	Module                                 *module
}

type module struct {
	Path, Version, Dir, GoMod, GoVersion string
	Main                                 bool
}

// path is the one that the package is imported by.
func (p *listed) path() string {
	path, _, _ := strings.Cut(p.ImportPath, " ")
	return path
}

// goTool runs the go command as the user would in a directory.
type goTool struct {
	ctx       context.Context
	dir, tags string
}

func (g goTool) run(args ...string) ([]byte, error) {
	command := exec.CommandContext(g.ctx, "go", args...)
	var complaints bytes.Buffer
	command.Dir, command.Stderr = g.dir, &complaints
	out, err := command.Output()
	switch {
	case g.ctx.Err() != nil:
		return nil, g.ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("atomstress builds your tests, so it needs the go command on the PATH")
	case err != nil:
		return nil, fmt.Errorf("go %s failed:\n%s", args[0], strings.TrimSpace(complaints.String()+string(out)))
	}
	return out, nil
}

// build runs a go command that compiles. Trimmed paths would leave a schedule without its source.
func (g goTool) build(verb string, args ...string) ([]byte, error) {
	flags := []string{verb, "-trimpath=false", "-race=false", "-cover=false"}
	if g.tags != "" {
		flags = append(flags, "-tags="+g.tags)
	}
	return g.run(append(flags, args...)...)
}

// list compiles the packages and their tests as they are, and lists them after all that they import.
func (g goTool) list(patterns []string) (packages []*listed, err error) {
	const fields = "ImportPath,Name,Dir,Export,ForTest,GoFiles,CgoFiles,SFiles,IgnoredGoFiles,Deps,ImportMap,Standard,DepOnly,Module"
	out, err := g.build("list", append([]string{"-deps", "-test", "-export", "-json=" + fields, "--"}, patterns...)...)
	for decoder := json.NewDecoder(bytes.NewReader(out)); err == nil && decoder.More(); {
		packages = append(packages, new(listed))
		err = decoder.Decode(packages[len(packages)-1])
	}
	return packages, err
}

// ownModule's assembly has a version in Go, which its race build uses.
const ownModule = "github.com/atomstress/atomstress"

func (p *listed) hasPortableBuild() bool {
	return len(p.SFiles) > 0 && (p.path() == ownModule+"/atomics" || p.path() == ownModule+"/internal/cpu")
}

// portable returns the files of p's portable build, and those that it leaves out.
func (p *listed) portable() (kept, dropped []string) {
	raceBuild := build.Default
	raceBuild.BuildTags = []string{"race"}
	for _, name := range slices.Concat(p.GoFiles, p.IgnoredGoFiles, p.SFiles) {
		matches, _ := raceBuild.MatchFile(p.Dir, name)
		switch {
		case strings.HasSuffix(name, "_test.go"):
			if slices.Contains(p.GoFiles, name) {
				kept = append(kept, name)
			}
		case matches:
			kept = append(kept, name)
		default:
			dropped = append(dropped, name)
		}
	}
	return kept, dropped
}

// check parses files of p and finds their types. The compiler has accepted them,
// so the only errors are about names from C, which need no rewriting.
func (p *listed) check(names []string, exports map[string]string) (*rewrite.Package, error) {
	checked := &rewrite.Package{Fset: token.NewFileSet(), Info: rewrite.NewInfo(), Sources: map[string][]byte{}}
	for _, name := range names {
		name = filepath.Join(p.Dir, name)
		source, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		file, err := parser.ParseFile(checked.Fset, name, source, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		checked.Files, checked.Sources[name] = append(checked.Files, file), source
	}
	var first error
	config := types.Config{
		FakeImportC: true,
		GoVersion:   "go" + cmp.Or(p.Module.GoVersion, "1.16"),
		Error:       func(err error) { first = cmp.Or(first, err) },
		Importer: importer.ForCompiler(checked.Fset, "gc", func(path string) (io.ReadCloser, error) {
			return os.Open(exports[cmp.Or(p.ImportMap[path], path)])
		}),
	}
	config.Check(p.path(), checked.Fset, checked.Files, checked.Info)
	if first != nil && len(p.CgoFiles) == 0 {
		return nil, fmt.Errorf("cannot read %s; if your Go is newer than this atomstress's (%s), install atomstress again: %w", p.path(), runtime.Version(), first)
	}
	return checked, nil
}
