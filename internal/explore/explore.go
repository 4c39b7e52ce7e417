// Package explore is atomstress explore: it runs a package's own Go tests
// under every schedule that time allows.
//
// It has the go command build them through an overlay, in which package rewrite
// has changed every package outside the standard library. The other folders here
// are compiled into that build: sched runs the goroutines and checks for races,
// search goes through the schedules, and findings carries the result back. Each
// test gets a process of its own.
package explore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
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
	// Keep is a folder in which to leave the programs, for a debugger.
	Keep string
}

// Package is what was found in one package.
type Package struct {
	Path  string           `json:"path"`
	Tests []*findings.Test `json:"tests"`
	// Uncontrolled names what its tests are built with that the scheduler cannot see into.
	Uncontrolled []string `json:"uncontrolled,omitempty"`
	// Program is the one that was kept, which runs in Dir.
	Program string `json:"program,omitempty"`
	Dir     string `json:"dir"`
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
	programs := dir
	if config.Keep != "" {
		if programs, err = filepath.Abs(config.Keep); err == nil {
			err = os.MkdirAll(programs, 0o777)
		}
		if err != nil {
			return nil, fmt.Errorf("--keep: %w", err)
		}
	}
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
		program, err := o.compile(path, programs, config.Keep != "" && config.Replay != nil)
		if err != nil {
			return results, fmt.Errorf("%s builds, but not once it is rewritten. It may hand a type of sync, time or testing to the standard library.\n%w", path, err)
		}
		result := &Package{Path: path, Dir: byPath[path].Dir, Uncontrolled: unseen(main, byPath)}
		if config.Keep != "" {
			result.Program = program
		}
		results = append(results, result)
		for _, name := range tests {
			test, err := process{ctx, program, result.Dir, dir, config.Short}.explore(name, config.Settings)
			if err != nil {
				return results, err
			}
			if config.Replay == nil {
				demandCoverage(test, config.Settings, o.seesAccesses())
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
		case p.hasPortableBuild():
			notes = append(notes, "the assembly of "+p.path()+", whose portable Go ran in its place")
		}
	}
	return notes
}

// demandCoverage takes back the pass of a target that was hardly searched.
func demandCoverage(test *findings.Test, asked findings.Settings, racesChecked bool) {
	const leastRandom = 100
	for i := range test.Targets {
		t := &test.Targets[i]
		sampled := t.Random + t.NewProcesses
		switch {
		case t.Fault != nil || t.Obstacle != "" || t.Skipped:
		case !racesChecked:
			t.Obstacle = "Go cannot report data races on this platform; explore it on linux, darwin or windows, with a 64-bit processor"
		case t.All || t.Preemptions >= min(1, asked.Preemptions) || asked.Random > 0 && sampled >= int64(min(leastRandom, asked.Random)):
		case t.Family != "":
			t.Obstacle = "too few schedules ran for a pass; raise --time"
		default:
			t.Obstacle = fmt.Sprintf("only %s of %s ran, too few for a pass; raise --time, or explore a test with fewer goroutines and rounds",
				findings.Count(1+sampled, "schedule"), findings.Count(t.Goroutines, "goroutine"))
		}
	}
}

// DebugOrders writes, beside a program that was kept, the file that has it run
// one schedule with no limit on time, and returns that setting of the environment.
func (p *Package) DebugOrders(settings findings.Settings, schedule findings.Schedule) (string, error) {
	const forever = 365 * 24 * time.Hour
	settings.Replay, settings.Time, settings.Patience = &schedule, forever, forever
	text, _ := json.Marshal(settings)
	file := fmt.Sprintf("%s-%08x.json", p.Program, crc32.ChecksumIEEE([]byte(schedule.Target)))
	return findings.OrdersVariable + "=" + file, os.WriteFile(file, text, 0o666)
}
