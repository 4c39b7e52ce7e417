package sweep

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/command"
	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/plan"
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

// turnOf returns v's commands, confined to cpus, or nil if it is a workload.
func (c *Config) turnOf(p *point, v *variant, mem string, cpus []int) (*command.Turn, error) {
	programs := c.Header.Plan.Programs
	given := programs.Command(plan.BaseName(v.Name))
	if given == nil {
		return nil, nil
	}
	if mem != "local" {
		return nil, fmt.Errorf("--mem %s cannot place the memory of a command: start %s with numactl", mem, v.Name)
	}
	var list []string
	for _, cpu := range cpus {
		list = append(list, strconv.Itoa(cpu))
	}
	values := map[string]string{command.Workers: strconv.Itoa(p.Workers), command.CPUs: strings.Join(list, ",")}
	maps.Copy(values, v.Params)
	var failures [3]error
	t := &command.Turn{CPUs: cpus, Rate: programs.Rate, Limit: programs.Limit}
	t.SetUp, failures[0] = command.Fill(given.SetUp, values)
	t.Run, failures[1] = command.Fill(given.Run, values)
	t.TearDown, failures[2] = command.Fill(given.TearDown, values)
	if err := errors.Join(failures[:]...); err != nil {
		return nil, fmt.Errorf("variant %s: %w", v.Name, err)
	}
	return t, nil
}

func (v *variant) isCommand() bool { return v.turn != nil }

func (p *point) hasCommands() bool { return slices.ContainsFunc(p.variants, (*variant).isCommand) }

// commandLife is a variant that is a command. Its slice is one turn, however long.
type commandLife struct {
	*run
	variant *variant
}

func (l commandLife) Run(harness.Order) (harness.Outcome, error) {
	if err := l.hear(harness.Pulse{}); err != nil {
		return harness.Outcome{}, err
	}
	v, began, paused := l.variant, l.clock.now(), l.clock.paused
	report, err := l.take()
	took := l.clock.now() - began
	switch {
	case err != nil:
		return harness.Outcome{}, fmt.Errorf("variant %s: %w", v.Name, err)
	case l.ctx.Err() != nil:
		// The interruption is all that will be reported, so a failed tear-down is told now.
		if report.Untidy != "" && l.config.Warn != nil {
			l.config.Warn(fmt.Sprintf("variant %s: %s", v.Name, strings.Join(strings.Fields(report.Untidy), " ")))
		}
		return harness.Outcome{}, l.ctx.Err()
	case report.Cut && l.clock.now() > l.limit && report.Untidy == "" && !l.trying && took < 2*v.timing.Slice:
		return harness.Outcome{}, errOverdue
	case report.Cut && l.clock.now() > l.limit:
		return harness.Outcome{}, fmt.Errorf("variant %s hangs, or --time %v is too short for it: %w", v.Name, l.config.Budget, report.Err())
	case report.Err() != nil:
		return harness.Outcome{}, fmt.Errorf("variant %s: %w", v.Name, report.Err())
	}
	l.commandCPU, l.sliced = l.commandCPU+report.CPU, l.sliced+min(took, report.Took)
	outcome := report.Outcome()
	// The command ran on through a pause of the sweep, but far from its rivals.
	if outcome.Paused = l.clock.paused > paused; !outcome.Paused {
		v.turns++
		v.timing.Slice += (took - v.timing.Slice) / time.Duration(v.turns)
	}
	return outcome, nil
}

// take cuts the turn short at the session's limit.
func (l commandLife) take() (report command.Report, err error) {
	const tick = 500 * time.Millisecond
	ctx, cut := context.WithCancel(l.ctx)
	defer cut()
	done := make(chan struct{})
	go func() {
		defer close(done)
		report, err = l.variant.turn.Take(ctx, l.builds[0].program.path)
	}()
	for {
		waiting := time.Now()
		select {
		case <-done:
			l.clock.waited(waiting, tick, false)
			return report, err
		case <-time.After(tick):
			if l.clock.waited(waiting, tick, false); l.clock.now() > l.limit {
				cut()
			}
		}
	}
}

// tryCommand takes one turn that is not counted. It warms the caches, and shows
// whether the command works and how long it takes.
func (r *run) tryCommand(v *variant) error {
	if _, err := (commandLife{r, v}).Run(harness.Order{}); err != nil {
		return err
	}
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
	if !s.config.Elastic || s.config.Header.Plan.Programs == nil || needed <= s.left() {
		return
	}
	if s.deadline = s.clock.now() + needed; s.config.Warn != nil && s.deadline > withMargin(s.config.Budget) {
		s.config.Warn(fmt.Sprintf("the commands need about %v more for %d runs; --time sets a limit", roundUp(needed), runs))
	}
}
