package model

import (
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/internal/torture"
)

// Trace is one schedule, step by step.
type Trace struct {
	// Token names the mutation, the case and the schedule, for [Replay].
	Token    string   `json:"token"`
	Programs []string `json:"programs"`
	Steps    []string `json:"steps"`
	// Given is how many of the steps the schedule named.
	Given int `json:"given_steps"`
	// Violation is nil if the schedule broke no invariant.
	Violation *Violation `json:"violation,omitempty"`
}

func (t *Trace) String() string {
	var b strings.Builder
	for _, program := range t.Programs {
		fmt.Fprintln(&b, program)
	}
	for i, step := range t.Steps {
		if i == t.Given {
			fmt.Fprintln(&b, "      The schedule ends here, so each worker now goes on for as long as it can.")
		}
		fmt.Fprintf(&b, "%4d  %s\n", i+1, step)
	}
	return b.String()
}

// Verdict returns the violation. A deliberate bug that did not show is no pass.
func (t *Trace) Verdict() (violation string, unchecked []torture.Gap) {
	if t.Violation != nil {
		return t.Violation.String(), nil
	}
	if code, _, _ := strings.Cut(t.Token, ":"); code != realCode {
		unchecked = []torture.Gap{{Cause: "this schedule does not show the deliberate bug " + code, Remedy: "take its schedule from verify --explore"}}
	}
	return "", unchecked
}

const realCode = "real"

// Replay runs the schedule that a token names. If that stops short, the programs are
// run to their end, so that the checks at rest are made.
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

func follow(c testCase, schedule []uint8) (*Trace, error) {
	t := &Trace{Token: realCode, Given: len(schedule)}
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
	m := newScheduler(c)
	defer m.close()
	m.restart()
	var worker uint8
	for i, movable := 0, m.movable(); i < len(schedule) || movable != 0; i++ {
		if i < len(schedule) {
			worker = schedule[i]
		} else if movable&(1<<worker) == 0 {
			worker = uint8(bits.TrailingZeros8(movable))
		}
		if movable&(1<<worker) == 0 {
			return nil, fmt.Errorf("step %d names no worker that can move; the schedule is mistyped or from another build", i+1)
		}
		movable = m.step(int(worker))
		what := "is about to take its next step"
		if m.last.At != nil {
			what = m.world.describe(m.last)
		}
		t.Token += strconv.Itoa(int(worker))
		t.Steps = append(t.Steps, fmt.Sprintf("worker %d  %s", worker, what))
	}
	t.Violation = m.world.Violation()
	return t, nil
}
