package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// A variant's turn in a round is its set-up, its command and its tear-down. Each
// turn has a keeper: a copy of this program that adopts whatever they start, and
// ends it all, even if the sweep has been killed.

// keeperArgument, as the only one on a command line, makes the program a keeper.
const keeperArgument = "sweep-keeper"

// Turn is one variant's commands at one point.
type Turn struct {
	SetUp, Run, TearDown Script
	// CPUs confines all three.
	CPUs []int
	// Rate and Limit are those of the plan's programs.
	Rate  string
	Limit time.Duration
}

// Report is what came of a turn.
type Report struct {
	// Took is the time of the command alone, and Rate what it printed, or else one over that.
	Took time.Duration
	Rate float64
	// CPU is the processor time of the whole turn.
	CPU time.Duration
	// Failure says what went wrong up to the end of the command, and Untidy what did
	// afterwards, each with the output. Cut reports that the turn was called off.
	Failure, Untidy string
	Cut             bool
}

// Err returns all that went wrong, or nil.
func (r Report) Err() error {
	if r.Failure+r.Untidy == "" {
		return nil
	}
	return errors.New(strings.TrimSpace(r.Failure + "\n" + r.Untidy))
}

// Take has self, a copy of this program, keep the turn. When ctx ends the turn is
// cut short, but Take returns only once it is torn down.
func (t Turn) Take(ctx context.Context, self string) (report Report, err error) {
	keeper := exec.Command(self, keeperArgument)
	keeper.Args[0] = os.Args[0]
	var answer, complaints strings.Builder
	keeper.Stdout, keeper.Stderr = &answer, &complaints
	if err := detach(keeper); err != nil {
		return report, err
	}
	orders, err := keeper.StdinPipe()
	if err != nil {
		return report, err
	}
	if err := keeper.Start(); err != nil {
		return report, fmt.Errorf("cannot start the process that runs the command: %w", err)
	}
	// If the keeper is gone, its status tells more than this error.
	_ = json.NewEncoder(orders).Encode(t)
	// The keeper stops when its input closes, as it also does if the sweep dies.
	defer context.AfterFunc(ctx, func() { orders.Close() })()
	if err := errors.Join(keeper.Wait(), json.Unmarshal([]byte(answer.String()), &report)); err != nil {
		return report, fmt.Errorf("the process that ran the command ended (%v), and may have left others running\n%s", keeper.ProcessState, &complaints)
	}
	report.CPU = keeper.ProcessState.UserTime() + keeper.ProcessState.SystemTime()
	return report, nil
}
