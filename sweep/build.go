package sweep

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

// build is one of the binaries that a sweep measures, and its file of results.
type build struct {
	name    string
	program *program
	offer   *harness.Offer

	file   string
	writer *results.Writer
	result *results.Result
}

func (s *Session) openBuilds(ctx context.Context) error {
	self, err := ownPath()
	if err != nil {
		return fmt.Errorf("cannot find this program's own file: %w", err)
	}
	if err := s.addBuild(ctx, "this build", self, results.FileName); err != nil {
		return err
	}
	if s.config.Against == "" {
		return nil
	}
	if err := s.addBuild(ctx, s.config.Against, s.config.Against, OldFile); err != nil {
		return fmt.Errorf("--against needs another build of atomstress: %w", err)
	}
	if err := timeAlike(s.builds[0].offer, s.builds[1].offer, s.config.Header.Plan, s.config.catalog); err != nil {
		return fmt.Errorf("cannot compare with %s: %w", s.config.Against, err)
	}
	return nil
}

func (s *Session) addBuild(ctx context.Context, name, path, file string) error {
	if s.config.simulator != nil {
		s.addSimulatedBuild(name, path, file)
		return nil
	}
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer source.Close()
	if info, err := source.Stat(); err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a program", name)
	}
	// Children run a private copy, which no rebuild of the original can reach.
	checksum := sha256.New()
	b := &build{name: name, file: file}
	if b.program, err = copyProgram(io.TeeReader(source, checksum)); err != nil {
		return fmt.Errorf("cannot keep a copy of %s: %w", name, err)
	}
	s.builds = append(s.builds, b)
	if b.offer, err = b.describe(ctx); err != nil {
		return err
	}
	b.offer.Tool.Binary = fmt.Sprintf("%x", checksum.Sum(nil))
	if b.offer.Race {
		return fmt.Errorf("%s has the race detector, under which timings mean nothing: build it without -race", name)
	}
	return nil
}

func (b *build) describe(ctx context.Context) (*harness.Offer, error) {
	process, err := b.spawn(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer process.stop()
	reply, err := process.ask(harness.Request{Describe: true})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err == nil && reply.Offer == nil {
		err = errors.New("its answer names no build")
	}
	if err != nil {
		// Not wrapped: whatever went wrong, it was no workload's violation.
		return nil, fmt.Errorf("%s does not answer as atomstress does: %v", b.name, err)
	}
	return reply.Offer, nil
}

// timeAlike refuses two builds that would not time the plan in the same way. Their
// yardsticks may differ, since neither is judged against one.
func timeAlike(ours, theirs *harness.Offer, p results.Plan, offered plan.Catalog) error {
	if ours.Tool.Harness != theirs.Tool.Harness {
		return fmt.Errorf("its harness is version %d and this one's is %d, and they give equal code unequal figures. "+
			"Give --against the older one's git revision and not its binary: atomstress's own scenarios then run under the newer harness. "+
			"For a program of your own, build the old commit with this version of atomstress", theirs.Tool.Harness, ours.Tool.Harness)
	}
	for _, e := range p.Experiments {
		menu, ok := theirs.Scenarios[e.Scenario]
		if !ok {
			return fmt.Errorf("it has no scenario %s; name only scenarios that both have", e.Scenario)
		}
		scenario, err := offered.Find(e.Scenario)
		if err != nil {
			return err
		}
		if err := servesAlike(menu, scenario, e); err != nil {
			return err
		}
	}
	return nil
}

// servesAlike lets a build lack a parameter that is left at its default, which
// is what the scenario did before it had the parameter.
func servesAlike(menu harness.Menu, s scenarios.Scenario, e results.Experiment) error {
	lacked := slices.DeleteFunc(slices.Clone(s.Params), func(p scenarios.Param) bool { return slices.Contains(menu.Params, p.Name) })
	for _, variant := range e.Variants {
		if base := plan.BaseName(variant); !slices.Contains(menu.Variants, base) {
			return fmt.Errorf("its %s has no variant %s; name those that both have with --variants", e.Scenario, base)
		}
		setting, err := plan.ParseVariant(s, variant)
		if err != nil {
			return err
		}
		for _, p := range lacked {
			if _, set := setting.Params[p.Name]; set {
				return fmt.Errorf("its %s has no parameter %s, which %s sets; leave out that variant", e.Scenario, p.Name, variant)
			}
		}
	}
	for _, p := range lacked {
		usual, _ := p.Parse(p.Default)
		if slices.ContainsFunc(e.Params[p.Name], func(value string) bool { return value != usual }) {
			return fmt.Errorf("its %s has no parameter %s; leave that at its default, %s", e.Scenario, p.Name, usual)
		}
	}
	return nil
}
