package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/sweep"
)

// Outcome is a verdict, and the closed sweep behind it. Session is nil if nothing
// was measured, and is set even beside an error.
type Outcome struct {
	*compare.Comparison
	Session *sweep.Session
}

// TwoBuilds judges this build against config's other one.
func TwoBuilds(ctx context.Context, config sweep.Config, o compare.Options) (Outcome, error) {
	out, err := twoBuilds(ctx, config, config.Budget/4, o)
	if errors.Is(err, sweep.ErrUnlikeBuilds) {
		return Outcome{Comparison: compare.Unjudged(o, compare.CannotRebuild, "%v.", err)}, nil
	}
	return out, err
}

func twoBuilds(ctx context.Context, config sweep.Config, planned time.Duration, o compare.Options) (Outcome, error) {
	o.Interleaved = true
	return measure(ctx, config, planned, o, func(s *sweep.Session) Source { return s })
}

// againstStored is a sweep of one build, and numbers that it cannot add to.
type againstStored struct {
	*sweep.Session
	stored *results.Result
}

func (s againstStored) Old() *results.Result { return s.stored }

// measure makes config's planned runs in about so much of its budget, and keeps
// the rest for the cells that they leave open.
func measure(ctx context.Context, config sweep.Config, planned time.Duration, o compare.Options, sides func(*sweep.Session) Source) (Outcome, error) {
	// Copies of one program differ by about 1%, which only a fine threshold could notice.
	const fineThreshold = 0.03
	config.CopyForEachRun = config.Header.Plan.Programs == nil && cmp.Or(o.Threshold, compare.DefaultThreshold) < fineThreshold
	durations, err := sweep.Estimate(config)
	if err != nil {
		return Outcome{}, err
	}
	if config.Header.Plan.Precision > 0 {
		planned = config.Budget // It ends sooner once it is precise.
	}
	budget, show, settling := config.Budget, config.Progress, false
	config.Budget = min(budget, max(planned, durations.Least))
	config.Reserve = budget - config.Budget
	// How long the re-measurements will take is not known.
	config.Progress = func(at sweep.Progress) {
		if show != nil && !settling {
			show(at)
		}
	}
	session, err := sweep.Start(ctx, config)
	if err != nil {
		return Outcome{}, err
	}
	out := Outcome{Session: session}
	if err = session.Measure(ctx); err == nil {
		// A budget that was only a guess must not leave slow work without a second run.
		if spent, _ := session.Spent(); config.Elastic {
			budget = max(budget, 3*spent)
		}
		announced := 0
		settling = true
		out.Comparison, err = Settle(ctx, sides(session), o, budget, func(points int) {
			if announced == 0 || points < announced {
				announced = points
				note(config, "measuring %s again", text.Count(points, "doubtful point"))
			}
		})
	}
	if short := session.Shortfall(); err == nil && short != nil {
		out.Withhold(short)
	}
	return out, errors.Join(err, session.Close())
}

func note(config sweep.Config, format string, args ...any) {
	if config.Note != nil {
		config.Note(fmt.Sprintf(format, args...))
	}
}
