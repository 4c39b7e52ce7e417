package explore

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/explore/findings"
	"github.com/atomstress/atomstress/internal/explore/rewrite"
)

// RecordConfig says whose accesses to record, and on how many simulated processors.
type RecordConfig struct {
	Dir      string
	Packages []string
	Tags     string
	Short    bool
	// Bench and Run choose benchmarks and tests as for go test. An empty one chooses none.
	Bench, Run string
	Processors []int
	// Timeout is for each top-level benchmark or test.
	Timeout time.Duration
}

// Program is a package's tests, built to record their accesses. It lasts until [Record] returns.
type Program struct {
	Package, File, Arch string
	// ModuleDir holds the source of the package's module.
	ModuleDir string
	Unseen    []string

	packages []*listed
}

// Source parses and checks the package that has a file.
func (p *Program) Source(file string) (*rewrite.Package, error) {
	exports := map[string]string{}
	var home *listed
	for _, candidate := range p.packages {
		exports[candidate.ImportPath] = candidate.Export
		if !candidate.Standard && candidate.Dir == filepath.Dir(file) && slices.Contains(slices.Concat(candidate.GoFiles, candidate.CgoFiles), filepath.Base(file)) {
			home = candidate
		}
	}
	if home == nil {
		return nil, fmt.Errorf("no package has %s", file)
	}
	return home.check(slices.Concat(home.GoFiles, home.CgoFiles), exports)
}

// ErrNoMatch says that there was nothing to record.
var ErrNoMatch = errors.New("no benchmark or test matches; check the packages, and --bench or --run")

// Record builds the packages' tests as [Run] does, and calls each with every recording.
func Record(ctx context.Context, config RecordConfig, each func(p *Program, processors int, r *findings.Recording)) error {
	benchmarks, err := findings.ParsePattern(config.Bench)
	if err != nil {
		return fmt.Errorf("--bench: %w", err)
	}
	tests, err := findings.ParsePattern(config.Run)
	if err != nil {
		return fmt.Errorf("--run: %w", err)
	}
	dir, err := os.MkdirTemp("", "atomstress-sharing")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	o, err := newOverlay(goTool{ctx, config.Dir, config.Tags}, dir)
	if err != nil {
		return err
	}
	if !o.seesAccesses() {
		return fmt.Errorf("the compiler cannot report accesses to memory on %s/%s; use a 64-bit linux, darwin or windows", o.env.GOOS, o.env.GOARCH)
	}
	o.runtime.Counting = true
	packages, err := o.list(config.Packages)
	if err != nil {
		return err
	}
	byPath := map[string]*listed{}
	for _, p := range packages {
		if byPath[p.ImportPath] = p; p.Standard && !p.DepOnly {
			return fmt.Errorf("%s is in the standard library, which is not rewritten; use a copy of it in a module", p.path())
		}
	}
	if err := o.addPackages(packages); err != nil {
		return err
	}
	err = ErrNoMatch
	for _, main := range packages {
		path := strings.TrimSuffix(main.ImportPath, ".test")
		names := slices.DeleteFunc(slices.Clone(o.tests[path]), func(name string) bool {
			if isBenchmark(name) {
				return config.Bench == "" || !benchmarks.Admits(name)
			}
			return config.Run == "" || !tests.Admits(name)
		})
		if !main.isTestMain() || len(names) == 0 {
			continue
		}
		p := &Program{Package: path, Arch: o.env.GOARCH, ModuleDir: byPath[path].Module.Dir, Unseen: unseen(main, byPath), packages: packages}
		if p.File, err = o.compile(path, dir, false); err != nil {
			return fmt.Errorf("%s builds, but not once it is rewritten. It may hand a type of sync, time or testing to the standard library.\n%w", path, err)
		}
		for _, name := range names {
			for _, processors := range config.Processors {
				run := process{ctx: ctx, program: p.File, dir: byPath[path].Dir, scratch: dir, short: config.Short}
				if err := run.record(name, processors, config, func(r *findings.Recording) { each(p, processors, r) }); err != nil {
					return err
				}
			}
		}
	}
	return err
}

func isBenchmark(name string) bool { return strings.HasPrefix(name, "Benchmark") }

// record runs one top-level benchmark or test. Its last recording has no name.
func (p process) record(name string, processors int, config RecordConfig, each func(*findings.Recording)) error {
	pattern, args := config.Run, []string{"-test.run=^" + name + "$"}
	if isBenchmark(name) {
		pattern, args = config.Bench, []string{"-test.run=^$", "-test.bench=^" + name + "$", "-test.benchtime=1x"}
	}
	path := filepath.Join(p.scratch, "recordings")
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	ctx, cancel := context.WithTimeout(p.ctx, config.Timeout)
	defer cancel()
	command := exec.CommandContext(ctx, p.program, append(args, fmt.Sprint("-test.short=", p.short))...)
	var output lastBytes
	command.Dir, command.Stdout, command.Stderr, command.WaitDelay = p.dir, &output, &output, time.Second
	// One real processor and no collector give objects the same neighbours in every run.
	command.Env = append(command.Environ(), "GOMAXPROCS=1", "GOGC=off", "GOMEMLIMIT=800MiB",
		fmt.Sprint(findings.ProcessorsVariable, "=", processors), findings.PatternVariable+"="+pattern, findings.RecordingsVariable+"="+path)
	ending := command.Run()
	late := ctx.Err() != nil
	for decoder := gob.NewDecoder(bufio.NewReader(file)); p.ctx.Err() == nil; {
		r := new(findings.Recording)
		switch err := decoder.Decode(r); {
		case err == nil && r.Name == "":
			return nil
		case err == nil:
			each(r)
			continue
		case late:
			r = &findings.Recording{Name: name, Obstacle: "it had not ended after --timeout; it may wait in the kernel or the standard library, or only need longer"}
		default:
			r = &findings.Recording{Name: name, Obstacle: fmt.Sprintf("its process ended with no result (%v); check that it passes under go test:\n%s", ending, output.gist())}
		}
		each(r)
		break
	}
	return p.ctx.Err()
}
