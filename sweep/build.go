package sweep

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

// ErrUnlikeBuilds is the error for another build that would not time the plan as this one does.
var ErrUnlikeBuilds = errors.New("the other build cannot be measured beside this one")

// build is one of the binaries that a sweep measures, and its file of results.
type build struct {
	name    string
	program *program
	offer   *harness.Offer
	// program was made at copied, for stage. copyCost is the least that making one has taken.
	copied, copyCost time.Duration
	stage            int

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
	if s.config.simulator == nil && sys.BuiltInNestedCheckout() {
		s.builds[0].offer.Tool.Commit = "" // It is the outer repository's.
	}
	if s.config.benchmarks != nil {
		s.addBenchmarkBuilds()
		return nil
	}
	if s.config.Against == "" {
		return nil
	}
	if err := s.addBuild(ctx, s.config.Against, s.config.Against, OldFile); err != nil {
		return fmt.Errorf("--against needs another build of atomstress: %w", err)
	}
	if err := timeAlike(s.builds[0].offer, s.builds[1].offer, s.config.Header.Plan, s.config.catalog); err != nil {
		return fmt.Errorf("%w: %w", ErrUnlikeBuilds, err)
	}
	if s.config.AgainstCommit != "" {
		s.builds[1].offer.Tool.Commit = s.config.AgainstCommit
	}
	return nil
}

// renewCopies gives the next run new copies of the programs. Where a copy's pages lie
// in memory changes its speed by up to 2%, which would be a bias if all runs shared
// one, and is only noise if they do not. Copying gets a small part of the time, but
// a re-measurement never shares a copy with the runs that called for it.
func (s *Session) renewCopies() error {
	const timesItsCost = 25
	for _, b := range s.builds {
		began := s.clock.now()
		due := s.config.CopyForEachRun || b.stage != s.stage || began-b.copied >= timesItsCost*b.copyCost
		if !due || s.config.simulator != nil || s.config.benchmarks != nil {
			continue
		}
		if err := b.program.renew(); err != nil {
			return fmt.Errorf("cannot make a new copy of %s: %w", b.name, err)
		}
		b.copied, b.stage = s.clock.now(), s.stage
		b.copyCost = min(cmp.Or(b.copyCost, b.copied-began), b.copied-began)
	}
	return nil
}

// sameSetup says why a sweep that began with then cannot go on with b.
func sameSetup(then results.Header, now results.Machine, b *build) error {
	switch was := then.Machine; {
	case !was.SameClass(now):
		return fmt.Errorf("it was measured on another machine (%s, and this is %s)", was.Class, now.Class)
	case then.Tool.Harness != b.offer.Tool.Harness:
		return fmt.Errorf("it was measured by another version of atomstress (harness %d, and this is %d), and only that binary can finish it", then.Tool.Harness, b.offer.Tool.Harness)
	case then.Tool.Binary != b.offer.Tool.Binary:
		return fmt.Errorf("it was measured by another binary than %s, and only that one can finish it", b.name)
	case was.Kernel != now.Kernel:
		return fmt.Errorf("it was measured on another kernel (%s, and this is %s)", was.Kernel, now.Kernel)
	case was.Microcode != now.Microcode:
		return fmt.Errorf("it was measured with other microcode (%s, and this is %s)", was.Microcode, now.Microcode)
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
// reference workloads may differ, since neither is judged against one.
func timeAlike(ours, theirs *harness.Offer, p results.Plan, offered plan.Catalog) error {
	if ours.Tool.Harness != theirs.Tool.Harness {
		return fmt.Errorf("its harness is version %d and this one's is %d, and they give equal code unequal figures. "+
			"For a program of your own, commit the upgrade of atomstress by itself, and measure the baseline again at that commit or give it to --against. "+
			"For atomstress itself, give --against a git revision and not a binary", theirs.Tool.Harness, ours.Tool.Harness)
	}
	if offersLoad(p) && !theirs.Loads {
		return errors.New("it is from before --arrivals; leave that out, or name a later build")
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
