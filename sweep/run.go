package sweep

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/gotest"
	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/results"
)

// run measures p in new children of each build, taking about share in all.
func (s *Session) run(ctx context.Context, p *point, share time.Duration) error {
	s.report(p)
	p.lastShare = share
	if err := s.renewCopies(); err != nil {
		return err
	}
	r := s.newRun(ctx, p)
	defer r.stop()
	return s.explain(ctx, p, r.measure(share-p.overheadCost()))
}

func (r *run) measure(within time.Duration) error {
	participants, err := r.enter()
	if err != nil {
		return err
	}
	// Steps of the golden ratio spread any number of runs evenly over a cycle.
	_, phase := math.Modf(float64(r.result.Header.Plan.Seed%1000)/1000 + float64(r.point.nextRun)*math.Phi)
	for _, i := range r.random.Perm(len(participants)) {
		if err := participants[i].Warm(phase); err != nil {
			return err
		}
	}
	series, err := harness.Run{Workers: r.point.Workers, Builds: len(r.builds), Within: within, Random: r.random, Now: r.clock.now, Outside: r.outside()}.Measure(participants)
	if err != nil {
		return err
	}
	replies, err := r.finish()
	if err != nil {
		return err
	}
	// This build goes last, so that a run in its file is in the other's too.
	n := len(r.point.variants)
	for i, b := range slices.Backward(r.builds) {
		if err := r.keep(b, series[i*n:(i+1)*n], replies); err != nil {
			return err
		}
	}
	r.point.count(series[:n])
	r.point.placed = true
	return nil
}

// enter starts the children, and returns one build's variants after the other's.
func (r *run) enter() ([]harness.Participant, error) {
	p := r.point
	participants := make([]harness.Participant, len(r.builds)*len(p.variants))
	for i, v := range p.variants {
		switch {
		case v.command != nil:
			participants[i] = harness.Participant{Instance: commandInstance{r, v}, Timing: v.timing}
		case v.benchmark != nil:
			for b := range r.builds {
				participants[b*len(p.variants)+i] = harness.Participant{Instance: benchmarkInstance{r, v, gotest.Side(b)}, Timing: v.timing}
			}
		}
	}
	if err := r.nextLayout(); err != nil {
		return nil, err
	}
	for _, b := range r.random.Perm(len(r.builds)) {
		for _, group := range p.children() {
			instances, err := r.start(r.builds[b], group, false)
			if err != nil {
				return nil, err
			}
			for i, v := range group {
				v.timing.Slice = p.sliceOf(v)
				participants[b*len(p.variants)+slices.Index(p.variants, v)] = harness.Participant{Instance: instances[i], Timing: v.timing, Load: p.loadOf(v)}
			}
		}
	}
	return participants, nil
}

// outside returns what asks the kernel about the time since it was last called.
func (r *run) outside() func() harness.Loss {
	if r.config.simulator != nil {
		return func() harness.Loss { return harness.Loss{} }
	}
	meter, own := machine.NewLoadMeter(r.point.busy), r.cpu()
	meter.Start()
	return func() (loss harness.Loss) {
		before := own
		own = r.cpu()
		loss.Share, loss.Cause = meter.Withheld(r.point.Workers, own-before)
		return loss
	}
}

// keep names one build's series and records them.
func (r *run) keep(b *build, series []results.Series, replies []harness.Reply) error {
	p := r.point
	for i := range series {
		s := &series[i]
		s.Point, s.Variant, s.Run, s.Stage = p.Point, p.variants[i].Name, p.nextRun, r.stage
		s.Cost, s.Metrics = p.variants[i].takeCost(), p.variants[i].takeMetrics(gotest.Side(slices.Index(r.builds, b)))
		if s.Timing.Unsettled {
			s.Doubts = append(s.Doubts, "unsettled")
		}
		if r.config.machine.MixesKinds(p.busy) {
			s.Doubts = append(s.Doubts, "mixed core kinds")
		}
		if s.Timing.Slice < 2*p.period && !p.variants[i].isCommand() {
			s.Doubts = append(s.Doubts, "few scheduler turns")
		}
	}
	part := &results.Result{Series: series}
	for i, reply := range replies {
		if r.children[i].build != b {
			continue
		}
		// The reference workload is always where the point says.
		job := r.children[i].job
		if !p.placed && !p.commandsOnly && reply.Placement != nil && job.Variants[len(job.Variants)-1].Name == results.Yardstick {
			reply.Placement.Point = p.Point
			part.Placements = []results.Placement{*reply.Placement}
		}
		// Memory that was meant to be local mostly is, by first touch. One warning is enough.
		if reply.Warning != "" && !r.doubtedMemory {
			r.doubtedMemory = true
			if err := r.warn(reply.Warning); err != nil {
				return err
			}
		}
	}
	return r.record(b, part)
}

// explain adds the point to an error, unless it only reflects an interruption. A
// misplacement costs only the point.
func (s *Session) explain(ctx context.Context, p *point, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if cause, ok := errors.AsType[misplacement](err); ok {
		s.leaveOut(p, cause)
		return nil
	}
	if violation, ok := errors.AsType[*Violation](err); ok {
		violation.Point = p.key
		// Whoever reads the file later must not take the rest for a clean bill.
		summary, _, _ := strings.Cut(violation.Error(), "\n")
		return errors.Join(violation, s.record(s.builds[0], &results.Result{Warnings: []results.Warning{{Text: "the sweep was stopped by " + summary}}}))
	}
	return fmt.Errorf("%v: %w", p.key, err)
}

func (s *Session) report(p *point) {
	if s.config.Progress != nil {
		s.config.Progress(Progress{p.key, s.clock.now(), max(0, s.left())})
	}
}
