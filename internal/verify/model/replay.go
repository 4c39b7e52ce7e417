package model

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/internal/verify/program"
)

// Trace is one schedule, step by step.
type Trace struct {
	// Token names the mutation, the case and the schedule, for [Replay].
	Token    string   `json:"token"`
	Programs []string `json:"programs"`
	Steps    []string `json:"steps"`
	// Violation is nil if the schedule broke no invariant.
	Violation *program.Violation `json:"violation,omitempty"`
}

func (t *Trace) String() string {
	var b strings.Builder
	for _, program := range t.Programs {
		fmt.Fprintln(&b, program)
	}
	for i, step := range t.Steps {
		fmt.Fprintf(&b, "%4d  %s\n", i+1, step)
	}
	if t.Violation == nil {
		return b.String() + "No invariant is violated."
	}
	return b.String() + t.Violation.String()
}

const realCode = "real"

// Replay runs exactly the schedule that a token names.
func Replay(token string) (*Trace, error) {
	parts := strings.Split(token, ":")
	if len(parts) != 3 {
		return nil, errors.New("a schedule has the form CODE:CASE:WORKERS, as verify --explore prints it")
	}
	c, err := caseNamed(parts[1])
	if err != nil {
		return nil, err
	}
	if parts[0] != realCode {
		n, err := strconv.ParseUint(strings.TrimPrefix(parts[0], "M"), 10, 8)
		if c.Setup.Mutation = probe.Mutation(n); err != nil || n == 0 || c.Setup.Mutation > probe.LastMutation {
			return nil, fmt.Errorf("%q is neither %s nor one of M1 to %v", parts[0], realCode, probe.LastMutation)
		}
	}
	schedule := []uint8(parts[2])
	for i := range schedule {
		schedule[i] -= '0'
	}
	return follow(c, schedule)
}

func follow(c Case, schedule []uint8) (*Trace, error) {
	t := &Trace{Token: realCode}
	if c.Setup.Mutation != 0 {
		t.Token = c.Setup.Mutation.String()
	}
	t.Token += ":" + c.Name + ":"
	for id, program := range c.Programs {
		var calls []string
		for _, call := range program {
			calls = append(calls, call.String())
		}
		t.Programs = append(t.Programs, fmt.Sprintf("worker %d: %s", id, strings.Join(calls, "; ")))
	}
	m := newMachine(c)
	defer m.close()
	m.restart()
	movable := m.movable()
	for i, worker := range schedule {
		if movable&(1<<worker) == 0 {
			return nil, fmt.Errorf("step %d names no worker that can move; the schedule is mistyped or from another build", i+1)
		}
		movable = m.step(int(worker))
		what := "is about to take its next step"
		if m.last.At != nil {
			what = m.world.Describe(m.last)
		}
		t.Token += strconv.Itoa(int(worker))
		t.Steps = append(t.Steps, fmt.Sprintf("worker %d  %s", worker, what))
	}
	t.Violation = m.world.Violation()
	return t, nil
}
