// Package explore is atomstress explore: it runs a package's own Go tests
// under every schedule that time allows.
//
// It has the go command build them through an overlay, in which package rewrite
// has changed every package outside the standard library. The other folders here
// are compiled into that build: standin replaces sync, time and the like, sched
// runs the goroutines, search picks the schedules, survey divides the time, and
// findings carries the result back. Each test gets a process of its own.
package explore

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/explore/findings"
)

// Config is one use of the command.
type Config struct {
	findings.Settings
	// Dir is where the go command runs, and is empty for the working directory.
	Dir      string
	Packages []string
	Tags     string
	Short    bool
}

// Package is what was found in one package.
type Package struct {
	Path  string
	Tests []*findings.Test
	// Uncontrolled names what its tests are built with that the scheduler cannot see into.
	Uncontrolled []string
}

// Run explores the tests, and calls each with every result as it comes.
func Run(ctx context.Context, config Config, each func(*Package, *findings.Test)) ([]*Package, error) {
	pattern, err := findings.ParsePattern(config.Run)
	if err != nil {
		return nil, fmt.Errorf("--run: %w", err)
	}
	wanted := pattern.Admits
	if config.Replay != nil {
		wanted = func(test string) bool { return strings.HasPrefix(config.Replay.Target+"/", test+"/") }
	}
	dir, err := os.MkdirTemp("", "atomstress-explore")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	o, err := newOverlay(goTool{ctx, config.Dir, config.Tags}, dir)
	if err != nil {
		return nil, err
	}
	packages, err := o.list(config.Packages)
	if err != nil {
		return nil, err
	}
	byPath := map[string]*listed{}
	for _, p := range packages {
		if byPath[p.ImportPath] = p; p.Standard && !p.DepOnly {
			return nil, fmt.Errorf("%s is in the standard library, which explore does not rewrite; explore a copy of it in a module", p.path())
		}
	}
	if err := o.addPackages(packages); err != nil {
		return nil, err
	}
	var results []*Package
	for _, main := range packages {
		path := strings.TrimSuffix(main.ImportPath, ".test")
		tests := slices.DeleteFunc(slices.Clone(o.tests[path]), func(test string) bool { return !wanted(test) })
		if !main.isTestMain() || len(tests) == 0 {
			continue
		}
		program, err := o.compile(path)
		if err != nil {
			return results, fmt.Errorf("%s builds, but not once it is rewritten. It may hand a type of sync, time or testing to the standard library.\n%w", path, err)
		}
		result := &Package{Path: path, Uncontrolled: unseen(main, byPath)}
		results = append(results, result)
		for _, name := range tests {
			test, err := process{ctx, program, byPath[path].Dir, dir, config.Short}.explore(name, config.Settings)
			if err != nil {
				return results, err
			}
			result.Tests = append(result.Tests, test)
			each(result, test)
		}
	}
	if len(results) == 0 {
		return nil, errors.New("no test matches; check the packages, and --run or --replay")
	}
	return results, nil
}

// unseen names what a test program has whose use cannot be noticed as it runs.
func unseen(main *listed, byPath map[string]*listed) (notes []string) {
	for _, path := range main.Deps {
		switch p := byPath[path]; {
		case p.Standard:
		case len(p.CgoFiles) > 0:
			notes = append(notes, "the C code of "+p.path()+" (cgo)")
		case p.hasPortableTwin():
			notes = append(notes, "the assembly of "+p.path()+", whose portable Go ran in its place")
		}
	}
	return notes
}

// process is how a rewritten test program is run.
type process struct {
	ctx                   context.Context
	program, dir, scratch string
	short                 bool
}

// explore searches a test, and has each fault happen again in a process that has run nothing else.
func (p process) explore(name string, settings findings.Settings) (*findings.Test, error) {
	test, err := p.run(name, settings)
	if err != nil || settings.Replay != nil {
		return test, err
	}
	for i := range test.Targets {
		target := &test.Targets[i]
		if target.Fault == nil {
			continue
		}
		settings.Replay = &target.Fault.Schedule
		again, err := p.run(name, settings)
		if err != nil {
			return nil, err
		}
		if again.Targets[0].Fault == nil {
			target.Obstacle = fmt.Sprintf("a schedule ended in a %s that a new process did not repeat: %s\n"+
				"The test keeps state from run to run, or depends on something that is not controlled.", target.Fault.Kind, strings.TrimSpace(target.Fault.Message))
		}
		target.Fault = again.Targets[0].Fault
	}
	return test, nil
}

func (p process) run(name string, settings findings.Settings) (*findings.Test, error) {
	settings.File = filepath.Join(p.scratch, "findings.json")
	defer os.Remove(settings.File)
	command := exec.CommandContext(p.ctx, p.program, "-test.run=^"+name+"$", fmt.Sprint("-test.short=", p.short))
	var output lastBytes
	command.Dir, command.Stdout, command.Stderr, command.WaitDelay = p.dir, &output, &output, time.Second
	limits := settings
	limits.Replay, limits.File = nil, ""
	for variable, value := range map[string]findings.Settings{findings.OrdersVariable: settings, findings.LimitsVariable: limits} {
		text, _ := json.Marshal(value)
		file := filepath.Join(p.scratch, variable)
		if err := os.WriteFile(file, text, 0o600); err != nil {
			return nil, err
		}
		command.Env = append(command.Environ(), variable+"="+file)
	}
	ending := command.Run()
	if err := p.ctx.Err(); err != nil {
		return nil, err
	}
	test := &findings.Test{Name: name}
	text, err := os.ReadFile(settings.File)
	if err != nil {
		why := fmt.Sprintf("its process ended with no result (%v):\n%s", cmp.Or(ending, errors.New("exit status 0")), output.gist())
		test.Targets = []findings.Target{{Name: name, Obstacle: why}}
		return test, nil
	}
	return test, json.Unmarshal(text, test)
}

// lastBytes keeps the end of a test's output, which is the same thing over and over.
type lastBytes struct{ kept []byte }

func (l *lastBytes) Write(p []byte) (int, error) {
	const most = 1 << 20
	if l.kept = append(l.kept, p...); len(l.kept) > 2*most {
		l.kept = bytes.Clone(l.kept[len(l.kept)-most:])
	}
	return len(p), nil
}

// gist is the start of the runtime's last words, or else the last lines.
func (l *lastBytes) gist() string {
	const most = 12
	lines := strings.Split(strings.TrimSpace(string(l.kept)), "\n")
	start := slices.IndexFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, "fatal error: ") || strings.HasPrefix(line, "panic: ")
	})
	if start < 0 {
		start = max(0, len(lines)-most)
	}
	return strings.Join(lines[start:min(start+most, len(lines))], "\n")
}
