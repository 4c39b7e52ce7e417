package sweep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/command"
	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/results"
)

// checkPrograms refuses commands that the user did not give.
func (c *Config) checkPrograms() error {
	switch programs := c.Header.Plan.Programs; {
	case programs == nil:
	case !programs.Given:
		return errors.New("the plan's commands come from a stored result, and those are never run: give them again")
	case c.Against != "":
		return errors.New("two builds of atomstress would run the same commands: to compare two builds of a program, give each a --command")
	}
	return nil
}

// commandVariant is what a sweep keeps of a variant that is a shell command.
type commandVariant struct {
	*command.Invocation
	// timed counts the invocations whose mean length is the variant's slice.
	timed int
	// cost is that of the run in hand.
	cost results.Cost
}

// commandOf returns v's commands, confined to cpus, or nil if it is a workload.
func (c *Config) commandOf(p *point, v *variant, mem string, cpus []int) (*commandVariant, error) {
	programs := c.Header.Plan.Programs
	given := programs.Command(plan.BaseName(v.Name))
	if given == nil {
		return nil, nil
	}
	if mem != "local" {
		return nil, fmt.Errorf("--mem %s cannot place the memory of a command: start %s with numactl", mem, v.Name)
	}
	invocation, err := command.Prepare(programs, given, p.Workers, cpus, v.Params)
	if err != nil {
		return nil, fmt.Errorf("variant %s: %w", v.Name, err)
	}
	return &commandVariant{Invocation: invocation}, nil
}

// isCommand reports whether each slice of v is a process of its own.
func (v *variant) isCommand() bool { return v.command != nil || v.benchmark != nil }

// takeCost returns what v's commands have used since it was last called.
func (v *variant) takeCost() (cost results.Cost) {
	if v.command != nil {
		cost, v.command.cost = v.command.cost, cost
	}
	return cost
}

func (p *point) hasCommands() bool { return slices.ContainsFunc(p.variants, (*variant).isCommand) }

// commandInstance is a variant that is a command. Its slice is one invocation, however long.
type commandInstance struct {
	*run
	variant *variant
}

func (in commandInstance) Run(harness.Order) (harness.Outcome, error) {
	if err := in.hear(harness.Pulse{}); err != nil {
		return harness.Outcome{}, err
	}
	v, began, paused := in.variant, in.clock.now(), in.clock.paused
	report, err := in.invoke()
	took := in.clock.now() - began
	switch {
	case err != nil:
		return harness.Outcome{}, fmt.Errorf("variant %s: %w", v.Name, err)
	case in.ctx.Err() != nil:
		// The interruption is all that will be reported, so a failed tear-down is told now.
		if report.Untidy != "" && in.config.Warn != nil {
			in.config.Warn(fmt.Sprintf("variant %s: %s", v.Name, strings.Join(strings.Fields(report.Untidy), " ")))
		}
		return harness.Outcome{}, in.ctx.Err()
	case report.Stopped && in.clock.now() > in.limit && report.Untidy == "" && !in.trying && took < 2*v.timing.Slice:
		return harness.Outcome{}, errOverdue
	case report.Stopped && in.clock.now() > in.limit:
		return harness.Outcome{}, fmt.Errorf("variant %s hangs, or --time %v is too short for it: %s", v.Name, in.config.Budget, report.Problems())
	case report.Problems() != "":
		return harness.Outcome{}, &Violation{Report: fmt.Sprintf("variant %s: %s", v.Name, report.Problems())}
	case report.Unreadable != "":
		return harness.Outcome{}, fmt.Errorf("variant %s: %s", v.Name, report.Unreadable)
	}
	in.commandCPU, in.sliced = in.commandCPU+report.AllCPU, in.sliced+min(took, report.Took)
	outcome := report.Outcome()
	// The command ran on through a pause of the sweep, but far from its rivals.
	if outcome.Paused = report.Paused || in.clock.paused > paused; outcome.Paused {
		return outcome, nil
	}
	if report.Reading != "" && in.config.Note != nil && v.command.timed == 0 && !in.hasTimed(v.Name) {
		in.config.Note(v.Name + ": " + report.Reading)
	}
	report.AddTo(&v.command.cost)
	v.command.timed++
	v.timing.Slice += (took - v.timing.Slice) / time.Duration(v.command.timed)
	return outcome, nil
}

// hasTimed reports whether the named command has run at any point.
func (s *Session) hasTimed(name string) bool {
	return slices.ContainsFunc(s.points, func(p *point) bool {
		return slices.ContainsFunc(p.variants, func(v *variant) bool { return v.Name == name && v.command.timed > 0 })
	})
}

// invoke stops the command at the session's limit.
func (in commandInstance) invoke() (report command.Report, err error) {
	const tick = 500 * time.Millisecond
	ctx, cut := context.WithCancel(in.ctx)
	defer cut()
	done := make(chan struct{})
	go func() {
		defer close(done)
		report, err = in.variant.command.Run(ctx, in.builds[0].program.path)
	}()
	for {
		waiting := time.Now()
		select {
		case <-done:
			in.clock.waited(waiting, tick, false)
			return report, err
		case <-time.After(tick):
			if in.clock.waited(waiting, tick, false); in.clock.now() > in.limit {
				cut()
			}
		}
	}
}

// tryCommand runs a command once without counting it. That warms the caches, and shows
// whether the command works and how long it takes.
func (r *run) tryCommand(v *variant) error {
	if _, err := (commandInstance{r, v}).Run(harness.Order{}); err != nil {
		return err
	}
	v.takeCost()
	if v.tried = true; !r.hopeless() {
		return nil
	}
	// So that the refusal can name a time, the untried commands are taken to be as slow.
	for _, p := range r.points {
		for _, other := range p.variants {
			if other.isCommand() && other.timing.Slice == 0 {
				other.timing.Slice = v.timing.Slice
			}
		}
	}
	return errOverdue
}

// makeRoomForCommands lengthens a budget that was guessed before their times were known.
func (s *Session) makeRoomForCommands(runs int) {
	needed := totalCost(s.points, runs)
	if !s.config.Elastic || !slices.ContainsFunc(s.points, (*point).hasCommands) || needed <= s.left() {
		return
	}
	if s.deadline = s.clock.now() + needed; s.config.Warn != nil && s.deadline > withMargin(s.config.Budget+s.config.Reserve) {
		s.config.Warn(fmt.Sprintf("the trial runs show a need for about %v more for %d runs; --time sets a limit", roundUp(needed), runs))
	}
}
