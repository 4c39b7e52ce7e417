package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/results"
)

// supervisorArgument, as the only one on a command line, makes the program a supervisor.
const supervisorArgument = "sweep-supervisor"

// Invocation is one variant's commands at one point.
type Invocation struct {
	SetUp, Command, TearDown script
	// CPUs confines all three.
	CPUs []int
	// Programs gives the time limit, and how to read the output.
	Programs results.Programs
}

// Prepare fills in the placeholders of c, which is one of p's commands.
func Prepare(p *results.Programs, c *results.Command, workers int, cpus []int, params map[string]string) (*Invocation, error) {
	var list []string
	for _, cpu := range cpus {
		list = append(list, strconv.Itoa(cpu))
	}
	values := map[string]string{workersName: strconv.Itoa(workers), cpusName: strings.Join(list, ",")}
	maps.Copy(values, params)
	var failures [3]error
	in := &Invocation{CPUs: cpus, Programs: *p}
	in.SetUp, failures[0] = fill(c.SetUp, values)
	in.Command, failures[1] = fill(c.Run, values)
	in.TearDown, failures[2] = fill(c.TearDown, values)
	return in, errors.Join(failures[:]...)
}

// Run has self, a copy of this program, supervise the invocation. When ctx ends
// the command is stopped, but Run returns only after the tear-down.
func (in *Invocation) Run(ctx context.Context, self string) (report Report, err error) {
	supervisor := exec.Command(self, supervisorArgument)
	supervisor.Args[0] = os.Args[0]
	var answer, complaints strings.Builder
	supervisor.Stdout, supervisor.Stderr = &answer, &complaints
	if err := detach(supervisor); err != nil {
		return report, err
	}
	orders, err := supervisor.StdinPipe()
	if err != nil {
		return report, err
	}
	if err := supervisor.Start(); err != nil {
		return report, fmt.Errorf("cannot start the process that runs the command: %w", err)
	}
	// If the supervisor is gone, its status tells more than this error.
	_ = json.NewEncoder(orders).Encode(in)
	// The supervisor stops when its input closes, as it also does if the sweep dies.
	defer context.AfterFunc(ctx, func() { orders.Close() })()
	if err := errors.Join(supervisor.Wait(), json.Unmarshal([]byte(answer.String()), &report)); err != nil {
		return report, fmt.Errorf("the process that ran the command ended (%v), and may have left others running\n%s", supervisor.ProcessState, &complaints)
	}
	report.AllCPU = supervisor.ProcessState.UserTime() + supervisor.ProcessState.SystemTime()
	return report, nil
}

// Report is what came of an invocation.
type Report struct {
	// Took, CPU and PeakBytes are of the command alone.
	Took, CPU time.Duration
	PeakBytes uint64
	// AllCPU includes the set-up, the tear-down, and any server that they started.
	AllCPU time.Duration
	// Rate is what the command printed, or else one over Took.
	Rate float64
	// Reading says what was read from which line, and Unreadable why nothing was.
	Reading, Unreadable string
	// Failure says what went wrong up to the end of the command, and Untidy what did
	// afterwards, each with the output. Stopped reports that the sweep ended the command.
	Failure, Untidy string
	Stopped         bool
	// Paused reports that the supervisor was stopped or frozen while the command ran.
	Paused bool
}

// Problems returns every failure, or "".
func (r Report) Problems() string { return strings.TrimSpace(r.Failure + "\n" + r.Untidy) }

// AddTo counts the invocation in a run's cost.
func (r Report) AddTo(cost *results.Cost) {
	cost.Invocations++
	cost.CPU, cost.PeakBytes = cost.CPU+r.CPU, max(cost.PeakBytes, r.PeakBytes)
}

// Outcome gives the rate as whole operations and a time. The operations are those
// that the command's time holds, and the time is then moved to keep the rate exact.
func (r Report) Outcome() harness.Outcome {
	if r.Rate == 0 {
		return harness.Outcome{Time: r.Took}
	}
	const exactInJSON = 1 << 53
	ops := min(max(1, math.Round(r.Rate*r.Took.Seconds())), exactInJSON)
	return harness.Outcome{Ops: uint64(ops), Total: uint64(ops), Time: time.Duration(math.Round(1e9 * ops / r.Rate))}
}
