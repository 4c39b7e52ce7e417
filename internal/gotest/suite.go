// Package gotest builds the Go benchmarks of a user's module, and runs them one at a time.
//
// It drives the ordinary test binaries through their flags, so the module needs no
// change. All that it writes goes to a temporary folder.
package gotest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/baseline"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// Options says which benchmarks to take.
type Options struct {
	// Packages holds patterns, as the go command takes them in the working directory.
	Packages []string
	results.Benchmarks
	// Stored says that the packages are those of an earlier result, and may be gone.
	Stored bool
	// HangAfter is how long a benchmark may take beyond its timed length. Zero means a minute.
	HangAfter time.Duration
	Note      func(string)
}

// ID names a benchmark.
type ID struct {
	// Name is as go test prints it, without the suffix for GOMAXPROCS.
	Package, Name string
}

// Cell returns the scenario and the variant under which a result files the benchmark.
func (id ID) Cell() (scenario, variant string) {
	function, sub, _ := strings.Cut(id.Name, "/")
	if sub == results.Yardstick {
		return function, id.Name
	}
	return function, cmp.Or(sub, function)
}

// Benchmark is one that has no sub-benchmarks. Its traits are known only in the work tree.
type Benchmark struct {
	ID
	// Parallel reports that it can use several processors, the garbage collector's aside.
	Parallel, Allocates bool
	// Least is how long the shortest invocation takes, with its set-up.
	Least time.Duration
}

// Side is the work tree, or the revision that it is compared with.
type Side int

// The sides, in the order of a sweep's builds.
const (
	New Side = iota
	Old
)

// Suite is the benchmarks of the work tree, and perhaps of one revision.
type Suite struct {
	options Options
	scratch string
	sides   [2]side
	layouts map[string]*layouts
}

type side struct {
	// where is how a message names it.
	where      string
	tool       results.Tool
	binaries   map[string]*binary
	benchmarks []Benchmark
}

// Open builds the work tree's benchmarks, and runs each for a moment to learn its traits.
func Open(ctx context.Context, o Options) (_ *Suite, err error) {
	o.HangAfter = cmp.Or(o.HangAfter, time.Minute)
	for _, flag := range [][2]string{{"--bench", o.Pattern}, {"--skip", o.Skip}} {
		if _, err := regexp.Compile(flag[1]); err != nil {
			return nil, fmt.Errorf("%s: %w", flag[0], err)
		}
	}
	s := &Suite{options: o, layouts: map[string]*layouts{}}
	if s.scratch, err = os.MkdirTemp("", "atomstress-bench-"); err != nil {
		return nil, err
	}
	commit := baseline.WorkTreeCommit(ctx)
	if err = s.load(ctx, New, ".", commit); err == nil && len(s.List(New)) > 0 {
		o.Note("planning " + text.Count(len(s.List(New)), "benchmark"))
		err = s.probeAll(ctx)
	}
	if err == nil && len(s.List(New)) == 0 && !o.Stored {
		err = fmt.Errorf("no benchmark in %s matches --bench %s and runs: name other packages, such as ./..., another pattern, or --tags",
			text.Shell(o.Packages...), text.Shell(o.Pattern))
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// AddOld builds the same packages at a commit, and returns what in them is not as it was then.
func (s *Suite) AddOld(ctx context.Context, repo baseline.Repository, commit string) (caveats []string, err error) {
	s.options.Note(fmt.Sprintf("building commit %.12s", commit))
	dir, caveats, err := repo.CheckOutHere(ctx, commit, filepath.Join(s.scratch, "old"))
	if err == nil {
		s.sides[Old].where = fmt.Sprintf(" at commit %.12s", commit)
		err = s.load(ctx, Old, dir, commit)
	}
	return caveats, err
}

// Rebuild is [Suite.AddOld] for a commit that a baseline records.
func (s *Suite) Rebuild(ctx context.Context, commit string) (b baseline.Build, err error) {
	repo, commit, err := baseline.FindStored(ctx, commit)
	if b.Path, b.Commit = commit, commit; err == nil {
		b.Caveats, err = s.AddOld(ctx, repo, b.Commit)
	}
	return b, err
}

func (s *Suite) load(ctx context.Context, which Side, dir, commit string) error {
	side, checksum := &s.sides[which], sha256.New()
	packages, err := s.listPackages(ctx, dir, which == Old || s.options.Stored)
	if err != nil {
		return fmt.Errorf("cannot list the packages%s: %w", side.where, err)
	}
	side.binaries = map[string]*binary{}
	for _, p := range packages {
		b, err := s.compile(ctx, dir, p)
		if err != nil {
			return fmt.Errorf("the tests of %s do not build%s: %w", p.ImportPath, side.where, err)
		}
		side.binaries[p.ImportPath] = b
		if err := b.describe(&side.tool, checksum); err != nil {
			return err
		}
		if err := s.discover(ctx, which, p.ImportPath); err != nil {
			return err
		}
	}
	// Equal checksums would hide from a later reader that the sides were interleaved.
	fmt.Fprint(checksum, which)
	side.tool.Commit, side.tool.Binary = commit, fmt.Sprintf("%x", checksum.Sum(nil))
	return nil
}

// Selection returns what a result must record for the same benchmarks to be found again.
func (s *Suite) Selection() results.Benchmarks { return s.options.Benchmarks }

// List returns one side's benchmarks, in go test's order. Those that skip are left out.
func (s *Suite) List(side Side) []Benchmark { return s.sides[side].benchmarks }

// Tool describes one side's test binaries.
func (s *Suite) Tool(side Side) results.Tool { return s.sides[side].tool }

// Unmatched lists the benchmarks that only one side has.
func (s *Suite) Unmatched(side Side) (only []ID) {
	for _, b := range s.List(side) {
		if !slices.ContainsFunc(s.List(1-side), func(other Benchmark) bool { return other.ID == b.ID }) {
			only = append(only, b.ID)
		}
	}
	return only
}

// Close removes the binaries and the old revision's files.
func (s *Suite) Close() error { return os.RemoveAll(s.scratch) }

// Failure is the error for a benchmark that failed, panicked or hung. It holds the output.
type Failure struct{ Report string }

func (f *Failure) Error() string { return f.Report }

// ErrSkipped is the error for an invocation that ended well, and gave no result.
var ErrSkipped = errors.New("it skips, or has another name, with this many workers")
