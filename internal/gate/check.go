package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/baseline"
	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/gotest"
	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/sweep"
)

// Rebuild says when a check builds the baseline's commit.
type Rebuild int

// The choices.
const (
	// IfPossible falls back on stored numbers, and Always cannot judge instead.
	IfPossible Rebuild = iota
	Always
	Never
)

// Without a budget, a check may take so many times its baseline's own time. It stops
// once it has a verdict, and two builds can always use more runs to reach one.
const rebuiltTimes, storedTimes = 6, 2

// Check judges this build against a baseline.
type Check struct {
	Baseline baseline.Stored
	Options  compare.Options
	Rebuild  Rebuild
	// Catalog is the scenarios that this build offers.
	Catalog plan.Catalog
	// Replay returns the sweep that repeats the baseline's plan.
	Replay func() (sweep.Config, error)
	// Build builds this program at a stored commit.
	Build func(commit string) (baseline.Build, error)
}

// Run interleaves this build with the baseline's commit, which shows a change on any
// day. Only if that cannot be done does it compare with the stored numbers.
func (c Check) Run(ctx context.Context) (Outcome, error) {
	if verdict := c.unfit(); verdict != nil {
		return Outcome{Comparison: verdict}, nil
	}
	config, err := c.Replay()
	if err != nil {
		return Outcome{}, err
	}
	config.Header.Plan.Precision = 0 // The verdict decides how many runs there are.
	note(config, "checking %s; %s", c.Baseline.Path, machine.Using(config.Header.Machine))
	if c.Rebuild == Never || c.Rebuild == IfPossible && (c.Options.Absolute || config.Header.Plan.Programs != nil) {
		return c.byStoredNumbers(ctx, config)
	}
	build, obstacle := c.build()
	if _, failed := errors.AsType[*gotest.Failure](obstacle); failed {
		return Outcome{}, obstacle
	}
	if obstacle == nil {
		out, err := c.byBuilds(ctx, config, build)
		if !errors.Is(err, sweep.ErrUnlikeBuilds) {
			return out, err
		}
		obstacle = err
	}
	switch {
	case ctx.Err() != nil:
		return Outcome{}, ctx.Err()
	case c.Rebuild == Always:
		return Outcome{Comparison: compare.Unjudged(c.Options, compare.CannotRebuild, "the baseline could not be rebuilt: %v.", obstacle)}, nil
	}
	out, err := c.byStoredNumbers(ctx, config)
	if err == nil {
		out.Explanation += fmt.Sprintf(" Only stored numbers were at hand, as the baseline could not be rebuilt: %v.", obstacle)
	}
	return out, err
}

// unfit returns the verdict on a baseline that cannot be measured again, or nil.
func (c Check) unfit() *compare.Comparison {
	const remedy = "Restore it, or replace the baseline with atomstress baseline save --force."
	b := c.Baseline
	switch {
	case len(b.Series) == 0 || len(b.Header.Plan.Experiments) == 0:
		return compare.Unjudged(c.Options, compare.NoBaseline, "%s holds no sweep. %s", b.Path, remedy)
	case !b.Complete:
		return compare.Unjudged(c.Options, compare.Incomplete, "%s is truncated. %s", b.Path, remedy)
	}
	if b.Header.Plan.Benchmarks != nil {
		return nil // The verdict says which are gone.
	}
	for _, e := range b.Header.Plan.Experiments {
		s, err := c.Catalog.Find(e.Scenario)
		for _, variant := range e.Variants {
			name := plan.BaseName(variant)
			if b.Header.Plan.Programs.Command(name) == nil && (err != nil || !slices.Contains(plan.VariantNames(s), name)) {
				return compare.Unjudged(c.Options, compare.NotMeasured, "%s measures %s in %s, which this build lacks. %s", b.Path, name, e.Scenario, remedy)
			}
		}
	}
	return nil
}

func (c Check) build() (baseline.Build, error) {
	if c.Baseline.Header.Plan.Programs != nil {
		return baseline.Build{}, errors.New("it measures commands, which are not built from its commit; leave out --rebuild")
	}
	build, err := c.Build(c.Baseline.Header.Tool.Commit)
	// The user's own code would be compared with itself, which nobody asked for.
	if err == nil && len(build.Outside) > 0 && c.Rebuild == IfPossible {
		err = fmt.Errorf("its commit does not hold %s, so a change there would go unseen; --rebuild accepts that", text.List(build.Outside))
	}
	return build, err
}

func (c Check) byBuilds(ctx context.Context, config sweep.Config, build baseline.Build) (Outcome, error) {
	config.Against, config.AgainstCommit = build.Path, build.Commit
	allow(&config, rebuiltTimes)
	note(config, "interleaving with commit %.12s for at most %v", build.Commit, config.Budget)
	c.Options.Baseline = c.Baseline.Result
	// The planned runs are kept short: the time is better spent on the cells that they leave open.
	// Under another harness the baseline's slice lengths must be found again, which takes longer.
	planned := config.Budget / 4
	if own := c.Baseline.Header.Plan.Time; own > 0 && c.Baseline.Header.Tool.Harness == harness.Version {
		planned = min(planned, own/3)
	}
	out, err := twoBuilds(ctx, config, planned, c.Options)
	if err == nil {
		out.Notes = append(out.Notes, build.Caveats...)
	}
	return out, err
}

func (c Check) byStoredNumbers(ctx context.Context, config sweep.Config) (Outcome, error) {
	if was := c.Baseline.Header.Tool.Harness; was != harness.Version {
		return Outcome{Comparison: compare.Unjudged(c.Options, compare.OtherHarness, "%s", compare.HarnessesDiffer(was, harness.Version))}, nil
	}
	allow(&config, storedTimes)
	note(config, "comparing with stored numbers for at most %v", config.Budget)
	return measure(ctx, config, config.Budget/3, c.Options, func(s *sweep.Session) Source { return againstStored{s, c.Baseline.Result} })
}

// allow multiplies a budget that the user did not give.
func allow(config *sweep.Config, times time.Duration) {
	if config.Elastic {
		config.Budget *= times
	}
}
