package baseline

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/results"
)

// program is a main package, and the way in which it is built.
type program struct {
	pkg, module  string
	dependencies []string
	// flags and env shape the machine code, so another commit gets them too.
	flags, env []string
	// profile is the file that guided its optimization, if one did.
	profile string
	// stamped reports that it records a commit.
	stamped bool
}

// running describes this program, if the go command is at hand to build it.
func running() (program, error) {
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Path == "" || info.Path == "command-line-arguments" {
		return program{}, errors.New("this program does not record its package; build or run it by its directory, as in go run ./cmd/NAME, and not by its files")
	}
	if _, err := exec.LookPath("go"); err != nil {
		return program{}, errors.New("the go command is not on the PATH; install the Go toolchain, or build the old commit elsewhere and give it to sweep --against")
	}
	return describe(info), nil
}

func describe(info *debug.BuildInfo) program {
	// The empty setting keeps out an experiment that only the environment asks for.
	p := program{pkg: info.Path, module: info.Main.Path, env: []string{"GOEXPERIMENT="}}
	for _, dependency := range info.Deps {
		p.dependencies = append(p.dependencies, dependency.Path)
	}
	for _, s := range info.Settings {
		switch setting := s.Key + "=" + s.Value; {
		case s.Key == "-pgo":
			p.profile = s.Value
		case s.Key == "vcs":
			p.stamped = true
		case strings.HasPrefix(s.Key, "-") && setting != "-buildmode=exe" && setting != "-compiler=gc":
			p.flags = append(p.flags, setting)
		case strings.HasPrefix(s.Key, "GO") || strings.HasPrefix(s.Key, "CGO_"):
			p.env = append(p.env, setting)
		}
	}
	return p
}

func (p program) goCommand(ctx context.Context, dir, verb string, args ...string) (string, error) {
	return execute(ctx, dir, p.env, "go", slices.Concat([]string{verb}, p.flags, args)...)
}

// MeasuredCommit returns the commit of the build that a result names: its stamp if
// that can be believed, or else what the work tree proves.
func MeasuredCommit(ctx context.Context, tool results.Tool) (string, error) {
	switch {
	case CheckStored(tool.Commit) == nil && !sys.InNestedCheckout(".") && !sys.BuiltInNestedCheckout():
		return tool.Commit, nil
	case tool.Binary == "":
		return "", errors.New("the result does not say which program measured it")
	}
	p, err := running()
	if err != nil {
		return "", err
	}
	return p.commit(ctx, tool.Binary)
}

// commit returns HEAD, if the sources are as committed and build to a checksum.
func (p program) commit(ctx context.Context, checksum string) (string, error) {
	listed, err := p.goCommand(ctx, ".", "list", "-f", "{{.Dir}}", p.pkg)
	if err != nil {
		return "", errors.New("the program's source is not in this directory's module")
	}
	dir := strings.TrimSpace(listed)
	repo, err := OpenRepository(ctx, dir)
	if err != nil {
		return "", err
	}
	if file, err := p.uncommitted(ctx, repo); err != nil {
		return "", err
	} else if file != "" {
		return "", fmt.Errorf("%s has uncommitted changes", file)
	}
	fresh, err := os.Executable()
	if err != nil || !goRunPath.MatchString(filepath.ToSlash(fresh)) {
		scratch, err := os.MkdirTemp("", "atomstress-")
		if err != nil {
			return "", err
		}
		defer os.RemoveAll(scratch)
		fresh = filepath.Join(scratch, "program")
		profile := cmp.Or(p.profile, "off")
		if profile == "default.pgo" { // -trimpath keeps only the file's name.
			profile = "auto"
		}
		if _, err := p.goCommand(ctx, ".", "build", fmt.Sprint("-buildvcs=", p.stamped), "-pgo="+profile, "-o", fresh, p.pkg); err != nil {
			return "", err
		}
	}
	if sum, err := fileChecksum(fresh); err != nil {
		return "", err
	} else if sum != checksum {
		return "", errors.New("HEAD does not build to the program that measured it")
	}
	return repo.Resolve(ctx, "HEAD")
}

// goRunPath matches where go run keeps a program that it has just built.
var goRunPath = regexp.MustCompile(`/(go-build\d+/b\d+/exe|[0-9a-f]{64}-d)/[^/]+$`)

// uncommitted returns a source of the program that is not as committed, if any.
// Results and baselines in the work tree do not count.
func (p program) uncommitted(ctx context.Context, repo Repository) (string, error) {
	const sources = `{{.Dir}}{{"\n"}}{{range .EmbedFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`
	listed, err := p.goCommand(ctx, ".", "list", "-deps", "-f", "{{if not .Standard}}"+sources+"{{end}}", p.pkg)
	if err != nil {
		return "", err
	}
	used := map[string]bool{}
	for path := range strings.Lines(listed) {
		// git names its work tree without links.
		if real, err := filepath.EvalSymlinks(strings.TrimSpace(path)); err == nil {
			used[real] = true
		}
	}
	status, err := repo.git(ctx, "--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
	for entry := range strings.SplitSeq(status, "\x00") {
		name := entry[min(len("XY "), len(entry)):]
		path := filepath.Join(string(repo), name)
		compiled := slices.Contains([]string{".go", ".s", ".c", ".h", ".syso", ".pgo"}, filepath.Ext(name)) && !strings.HasSuffix(name, "_test.go")
		if base := filepath.Base(name); name != "" && (used[path] || compiled && used[filepath.Dir(path)] || base == "go.mod" || base == "go.work") {
			return name, nil
		}
	}
	return "", err
}

func fileChecksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}
