package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

const (
	// mirroredHarness is the version of the method that c/harness.h follows.
	// A sweep refuses the peers once the harness has moved on.
	mirroredHarness = 2
	// mostPeerWorkers is MOST_WORKERS in c/harness.h.
	mostPeerWorkers = 1024
)

// peer is a program that runs slices on request. Each of Start, Turn and Stop
// is a format for a line of input, which a line of output answers.
type peer struct {
	// Command is followed by the settings, unless Start takes them.
	Command []string
	Env     []string
	// Start takes the settings and Turn the order for a slice.
	Start, Turn, Stop string
}

// standIn answers a sweep for a peer.
type standIn struct {
	peer    peer
	running *runningPeer
}

func (s *standIn) answer(request harness.Request) (reply harness.Reply, err error) {
	switch {
	case request.Describe:
		var c plan.Catalog
		c, err = plan.NewCatalog()
		reply.Offer = harness.Describe(c)
		reply.Offer.Tool.Harness, reply.Offer.Quiet = mirroredHarness, false
	case request.Job != nil:
		s.running, err = s.peer.start(settingsOf(*request.Job))
	case request.Slice != nil:
		var seen peerSlice
		seen, err = s.running.turn(request.Slice.Order)
		if err == nil {
			reply.Outcome, err = seen.outcome(request.Slice.Order)
		}
		s.running.cpu += seen.CPU
		reply.CPU = s.running.cpu
	case request.Finish:
		err = s.running.stop()
	default:
		err = errors.New("a peer cannot answer this request")
	}
	return reply, err
}

// middle is the lower median, or zero.
func middle[T int | int64 | float64](values []T) T {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[(len(values)-1)/2]
}

// harnessSettings is what c/harness.h is told of a point.
type harnessSettings struct {
	reads, hold, think int
	cpus               []int
}

func settingsOf(job harness.Job) harnessSettings {
	var s harnessSettings
	if job.Scenario == "lwlock" {
		e := scenarios.Env{Params: job.Variants[0].Params, Calibration: job.Calibration}
		s.reads, s.hold, s.think = e.Int("reads"), int(e.Work("hold")), int(e.Work("think"))
	}
	for _, seat := range job.Crew.Seats {
		s.cpus = append(s.cpus, seat.CPU)
	}
	return s
}

func (s harnessSettings) String() string {
	text := fmt.Sprint(s.reads, s.hold, s.think)
	for _, cpu := range s.cpus {
		text += " " + strconv.Itoa(cpu)
	}
	return text
}

// peerSlice is what lead_turn in c/harness.h prints.
type peerSlice struct {
	Workers []struct {
		Inside  float64
		Total   uint64
		Stopped time.Duration
	}
	// Tally and Other are sums over the peer's life, and the rest over the slice.
	Tally, Other        float64
	Sleeps, Preemptions int64
	CPU                 time.Duration
	// Latencies has pairs of nanoseconds and a count.
	Latencies [][2]int64
}

// outcome counts a peer's slice by the arithmetic that counts ours.
func (p peerSlice) outcome(order harness.Order) (*harness.Outcome, error) {
	tallies := make([]harness.Tally, len(p.Workers))
	for i, w := range p.Workers {
		tallies[i] = harness.Tally{Total: w.Total, Stopped: w.Stopped, Finished: w.Inside > 0}
		for bin := range tallies[i].Timeline {
			tallies[i].Timeline[bin] = w.Inside / harness.Bins
		}
	}
	o := harness.Combine(order, tallies)
	if o.Sleeps, o.Preemptions = p.Sleeps, p.Preemptions; order.Mode != harness.Clocked {
		return &o, nil
	}
	latency := newHistogram()
	for _, bin := range p.Latencies {
		if err := latency.RecordValues(bin[0], bin[1]); err != nil {
			return nil, err
		}
	}
	encoded, err := latency.Encode(hdr.V2CompressedEncodingCookieBase)
	o.Profile = &results.Profile{Latency: string(encoded)}
	return &o, err
}

// runningPeer ends when its input closes, as it does if this process is killed.
type runningPeer struct {
	peer
	cmd        *exec.Cmd
	in         io.WriteCloser
	out        *bufio.Reader
	complaints strings.Builder
	// cpu is the processor time that its workers have had in slices.
	cpu time.Duration
}

// start returns a peer whose workers are in place.
func (p peer) start(s harnessSettings) (_ *runningPeer, err error) {
	r := &runningPeer{peer: p, cmd: exec.Command(p.Command[0], p.Command[1:]...)}
	r.cmd.Env, r.cmd.Stderr = p.Env, &r.complaints
	if p.Start == "" {
		r.cmd.Args = append(r.cmd.Args, s.String())
	}
	if r.in, err = r.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := r.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	r.out = bufio.NewReader(out)
	if err := r.cmd.Start(); err != nil {
		return nil, err
	}
	if p.Start != "" {
		if _, err := r.ask(fmt.Sprintf(p.Start, s)); err != nil {
			return nil, err
		}
	}
	_, err = r.turn(harness.Order{Length: 100 * time.Microsecond})
	return r, err
}

func (r *runningPeer) ask(line string) (string, error) {
	// If the peer is gone, the end of its output tells more than this error.
	_, _ = fmt.Fprintln(r.in, line)
	answer, err := r.out.ReadString('\n')
	if err != nil {
		err = r.cmd.Wait()
		return "", fmt.Errorf("the peer ended (%v): %s", err, strings.TrimSpace(r.complaints.String()))
	}
	return answer, nil
}

func (r *runningPeer) turn(o harness.Order) (seen peerSlice, err error) {
	clocked := 0
	if o.Mode == harness.Clocked {
		clocked = 1
	}
	answer, err := r.ask(fmt.Sprintf(r.Turn, fmt.Sprint(o.Lead.Nanoseconds(), o.Length.Nanoseconds(), clocked)))
	if err != nil {
		return seen, err
	}
	if err := json.Unmarshal([]byte(answer), &seen); err != nil || len(seen.Workers) == 0 {
		return seen, fmt.Errorf("asked for a slice, the peer answered %q", answer)
	}
	return seen, nil
}

// stop returns once the workers are gone, so that they cannot disturb the next.
func (r *runningPeer) stop() error {
	if r.Stop != "" {
		if _, err := r.ask(r.Stop); err != nil {
			return err
		}
	}
	return errors.Join(r.in.Close(), r.cmd.Wait())
}
