package gotest

import (
	"bytes"
	"cmp"
	"context"
	"debug/buildinfo"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/atomstress/atomstress/results"
)

// listedPackage is what go list says of one.
type listedPackage struct {
	ImportPath, Name, Dir     string
	Module                    struct{ Main bool }
	TestGoFiles, XTestGoFiles []string
	Error                     *struct{ Err string }
}

func (s *Suite) goCommand(ctx context.Context, dir, verb string, args ...string) (stdout, stderr string, err error) {
	if s.options.Tags != "" {
		args = append([]string{"-tags=" + s.options.Tags}, args...)
	}
	cmd := exec.CommandContext(ctx, "go", append([]string{verb}, args...)...)
	var out, complaints strings.Builder
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &complaints
	if cmd.Env = append(cmd.Environ(), "GOTMPDIR="+s.scratch); dir != "." {
		cmd.Env = append(cmd.Env, "GOWORK=") // The user's would lead back to today's files.
	}
	switch err = cmd.Run(); {
	case ctx.Err() != nil:
		err = ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		err = errors.New("the go command is not on the PATH; install it")
	case err != nil:
		err = fmt.Errorf("%.4000s", cmp.Or(strings.TrimSpace(complaints.String()+out.String()), err.Error()))
	}
	return out.String(), complaints.String(), err
}

// listPackages returns those whose tests mention a benchmark.
func (s *Suite) listPackages(ctx context.Context, dir string, mayBeGone bool) (found []listedPackage, err error) {
	args := []string{"-e", "-json=ImportPath,Name,Dir,Module,TestGoFiles,XTestGoFiles,Error", "--"}
	here, err := os.Getwd()
	for _, pattern := range s.options.Packages {
		// A full path would name today's files for the old revision too.
		if relative, err := filepath.Rel(here, pattern); err == nil {
			pattern = "." + string(filepath.Separator) + relative
		}
		args = append(args, pattern)
	}
	out, _, listErr := s.goCommand(ctx, dir, "list", args...)
	if err = cmp.Or(err, listErr); err != nil {
		return nil, err
	}
	for list := json.NewDecoder(strings.NewReader(out)); list.More(); {
		var p listedPackage
		if err := list.Decode(&p); err != nil {
			return nil, err
		}
		tests := slices.Concat(p.TestGoFiles, p.XTestGoFiles)
		switch {
		case p.Error != nil && (!mayBeGone || len(tests) > 0):
			return nil, errors.New(p.Error.Err)
		case p.ImportPath == "command-line-arguments":
			return nil, errors.New("name packages, such as . or ./..., and not files")
		case slices.ContainsFunc(tests, func(name string) bool {
			source, err := os.ReadFile(filepath.Join(p.Dir, name))
			return err != nil || bytes.Contains(source, []byte("func Benchmark"))
		}):
			found = append(found, p)
		}
	}
	return found, nil
}

// binary is one package's tests on one side.
type binary struct {
	source listedPackage
	// work is the folder that holds the executables.
	work string
	// link is the go command's call of the linker, made in linkDir. Its inputs
	// never change, so a new layout needs no compiler and sees no later edit of the source.
	link    []string
	linkDir string
}

// path gives the executable of a layout. Zero is the one that go test would run.
func (b *binary) path(layout int) string {
	name := fmt.Sprintf("%s.%d.test", filepath.Base(b.source.Dir), layout)
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(b.work, name)
}

var (
	workLine = regexp.MustCompile(`(?m)^WORK=(.*?)\r?$`)
	linkLine = regexp.MustCompile(`(?m)^(?:GOROOT\w*=(?:'[^']*'|\S*) )*(.* -importcfg .*importcfg\.link.*?)\r?$`)
	// go test -x writes a word as a Go string if it holds a space or the like.
	printedWord = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\S+`)
)

func (s *Suite) compile(ctx context.Context, dir string, p listedPackage) (b *binary, err error) {
	b = &binary{source: p, linkDir: dir}
	if b.work, err = os.MkdirTemp(s.scratch, "binaries-"); err != nil {
		return nil, err
	}
	args, err := shiftHeap(ctx, p, b.work)
	if err != nil {
		return nil, err
	}
	args = append(args, "-c", "-vet=off", "-o", b.path(0), p.ImportPath)
	_, trace, err := s.goCommand(ctx, dir, "test", append([]string{"-x", "-work"}, args...)...)
	if err != nil {
		// Again, for the compiler's complaints without the trace.
		_, _, plain := s.goCommand(ctx, dir, "test", args...)
		return nil, cmp.Or(plain, err)
	}
	work, link := workLine.FindStringSubmatch(trace), linkLine.FindStringSubmatch(trace)
	if work == nil || link == nil {
		return nil, errors.New("go test -x did not show how it links them; leave -n and -json out of GOFLAGS")
	}
	for _, word := range printedWord.FindAllString(link[1], -1) {
		if plain, err := strconv.Unquote(word); err == nil {
			word = plain
		}
		b.link = append(b.link, strings.ReplaceAll(word, "$WORK", work[1]))
	}
	if slices.Contains(b.link, "-race") {
		return nil, errors.New("timings mean nothing under the race detector: take -race out of GOFLAGS")
	}
	return b, nil
}

// describe adds the binary to a checksum, and says in tool how it was built.
func (b *binary) describe(tool *results.Tool, checksum io.Writer) error {
	content, err := os.ReadFile(b.path(0))
	if err != nil {
		return err
	}
	info, err := buildinfo.Read(bytes.NewReader(content))
	if err != nil {
		return err
	}
	tool.Go = info.GoVersion
	for _, setting := range info.Settings {
		if setting.Key == "GO"+strings.ToUpper(runtime.GOARCH) {
			tool.Level = setting.Key + "=" + setting.Value
		}
	}
	_, err = checksum.Write(content)
	return err
}

// layouts is the span of a package's layouts that are on disk.
type layouts struct{ oldest, newest int }

// Layout returns the number of a package's executables whose functions lie in a random
// order, and that comes after a given one. Benchmarks share layouts, which saves
// linking, but none need meet one twice, which would make its runs seem too steady.
func (s *Suite) Layout(ctx context.Context, pkg string, after int, seed uint64) (int, error) {
	const kept = 24
	l := cmp.Or(s.layouts[pkg], &layouts{oldest: 1})
	if s.layouts[pkg] = l; after < l.newest {
		return max(after+1, l.oldest), nil
	}
	// Nothing is measured meanwhile, so a large machine links several at once.
	var links errgroup.Group
	for range min(max(1, runtime.GOMAXPROCS(0)/4), kept/3) {
		l.newest++
		for _, side := range s.sides {
			if b, layout := side.binaries[pkg], l.newest; b != nil {
				links.Go(func() error { return b.relink(ctx, layout, seed) })
				if layout > kept {
					os.Remove(b.path(layout - kept)) // Close removes what is left.
				}
			}
		}
	}
	l.oldest = max(1, l.newest-kept+1)
	return after + 1, links.Wait()
}

func (b *binary) relink(ctx context.Context, layout int, seed uint64) error {
	last := len(b.link) - 1
	own := []string{"-s", "-w", "-o", b.path(layout), fmt.Sprint("-randlayout=", int64(uint32(seed)>>1)<<32|int64(layout))}
	cmd := exec.CommandContext(ctx, b.link[0], slices.Concat(b.link[1:last], own, b.link[last:])...)
	cmd.Dir = b.linkDir
	if out, err := cmd.CombinedOutput(); err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("cannot link with -randlayout, which takes Go 1.23 and room in %s: %w\n%.1000s", os.TempDir(), err, out))
	}
	return nil
}
