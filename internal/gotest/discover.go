package gotest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/google/pprof/profile"
	"golang.org/x/sync/errgroup"
)

// discover runs one iteration of each of a package's benchmarks, since only running a
// function shows its sub-benchmarks.
func (s *Suite) discover(ctx context.Context, which Side, pkg string) error {
	const keptOutput = 64 << 20
	in := Invocation{ID: ID{pkg, "a benchmark"}, Side: which, Workers: runtime.GOMAXPROCS(0)}
	found, report, err := s.execute(ctx, in, &output{keep: keptOutput, several: true}, nil, []string{"-test.v", "-test.bench=" + s.options.Pattern, "-test.skip=" + s.options.Skip, "-test.benchtime=1x"})
	if err == nil && report.Paused {
		return s.discover(ctx, which, pkg)
	}
	side := &s.sides[which]
	for _, r := range found {
		name := "Benchmark" + r.Name
		if r.Procs != in.Workers { // What was taken for the suffix is part of the name.
			name += fmt.Sprint("-", r.Procs)
		}
		side.benchmarks = append(side.benchmarks, Benchmark{ID: ID{pkg, name}})
	}
	return err
}

// probeAll leaves each probe twice the CPUs that it can use.
func (s *Suite) probeAll(ctx context.Context) error {
	const mostAtOnce = 8
	probes, ctx := errgroup.WithContext(ctx)
	probes.SetLimit(min(max(1, runtime.GOMAXPROCS(0)/4), mostAtOnce))
	byPackage := map[string][]*Benchmark{}
	for i, b := range s.sides[New].benchmarks {
		byPackage[b.Package] = append(byPackage[b.Package], &s.sides[New].benchmarks[i])
	}
	// The benchmarks of one package may share a file or a port.
	for pkg, benchmarks := range byPackage {
		probes.Go(func() error {
			for _, b := range benchmarks {
				if err := s.probe(ctx, b); err != nil {
					return err
				}
			}
			trustSource(benchmarks, s.sides[New].binaries[pkg].source)
			return nil
		})
	}
	return probes.Wait()
}

// probe finds a benchmark's traits. It is parallel if its goroutines wait for one
// another, which shows however busy the machine is, or if it keeps two CPUs busy
// while the garbage collector is off.
func (s *Suite) probe(ctx context.Context, b *Benchmark) error {
	const length, busy = 5 * time.Millisecond, 1.15
	path := filepath.Join(s.sides[New].binaries[b.Package].work, "blocking.pprof")
	in := Invocation{ID: b.ID, Workers: 2, Length: length}
	report, err := s.measure(ctx, in, []string{"GOGC=off", "GOMEMLIMIT=1GiB"}, "-test.blockprofile="+path)
	switch {
	case errors.Is(err, ErrSkipped): // It cares how many processors there are.
		b.Parallel = true
		return nil
	case err != nil:
		return err
	case report.Paused:
		return s.probe(ctx, b)
	}
	b.Least, b.Allocates = report.Took, report.Metrics["B/op"] > 0
	if b.Parallel, err = waited(path); err != nil {
		return fmt.Errorf("cannot tell whether %s is parallel: %w", b.Name, err)
	}
	b.Parallel = b.Parallel || float64(report.CPU) > busy*float64(report.Took) && report.CPU-report.Took > report.Time/2
	return nil
}

// waited reports whether a block profile shows a wait in RunParallel, or in code other
// than package testing's own.
func waited(path string) (bool, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return false, err
	}
	p, err := profile.ParseData(content)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(p.Sample, func(sample *profile.Sample) bool {
		for _, location := range sample.Location {
			for _, line := range location.Line {
				name := line.Function.Name
				if pkg, _, _ := strings.Cut(name, "."); !slices.Contains([]string{"runtime", "sync", "internal/sync"}, pkg) {
					return pkg != "testing" && pkg != "runtime/pprof" || name == "testing.(*B).RunParallel"
				}
			}
		}
		return false
	}), nil
}
