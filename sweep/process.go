package sweep

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/sys"
)

const (
	// silenceLimit is how long a child may say nothing. A sound one speaks every
	// second, and reports its workload's hangs itself.
	silenceLimit = 60 * time.Second
)

// process is a running child.
type process struct {
	ctx      context.Context
	build    *build
	cmd      *exec.Cmd
	requests io.Writer
	replies  chan harness.Reply
	stderr   excerpt
	note     harness.Note
	job      harness.Job
	clock    *clock
	// pulse hears from a child that is at work, and may call the work off.
	pulse func(harness.Pulse) error
	// startCPU is the processor time that it took to build the workloads.
	startCPU time.Duration
	// frozen is set between the slices of a child that allocates. A collection under
	// way then goes on in its next slice, and neither for free nor in another's.
	frozen   bool
	stopping sync.Once
}

// start returns a child with its workers in place and its workloads built.
func (b *build) start(ctx context.Context, job harness.Job, clock *clock, pulse func(harness.Pulse) error) (*process, error) {
	p, err := b.spawn(ctx, &job.Pool)
	if err != nil {
		return nil, err
	}
	p.job, p.clock, p.pulse = job, clock, pulse
	reply, err := p.ask(harness.Request{Job: &job})
	if err != nil {
		p.stop()
		return nil, err
	}
	p.startCPU = reply.CPU
	return p, nil
}

// spawn starts a child for some workers, or with none a child that only describes itself.
func (b *build) spawn(ctx context.Context, c *harness.PoolConfig) (*process, error) {
	p := &process{ctx: ctx, build: b, cmd: exec.Command(b.program.path, harness.ChildArgument), replies: make(chan harness.Reply), clock: newClock(time.Now)}
	p.cmd.Args[0] = os.Args[0]
	p.cmd.Env, p.cmd.Stderr, p.cmd.WaitDelay = os.Environ(), &p.stderr, time.Second
	var cpus []int
	var slack time.Duration
	if c != nil {
		p.cmd.Env, cpus = append(p.cmd.Env, c.Environment()...), c.Allowed
		if c.TimerSlack > 0 {
			slack = harness.MonitorSlack
		}
	}
	requests, err := p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.requests, p.note = requests, attachNote(p.cmd)
	if err := launch(p.cmd, cpus, slack); err != nil {
		p.note.File.Close()
		return nil, cmp.Or(exhausted(err.Error()), fmt.Errorf("cannot start %s: %w", b.name, err))
	}
	go p.listen(replies)
	return p, nil
}

// listen skips lines that are not replies, such as a package's greeting.
func (p *process) listen(output io.Reader) {
	defer close(p.replies)
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, 1<<30)
	for lines.Scan() {
		var reply harness.Reply
		if text, ok := bytes.CutPrefix(lines.Bytes(), []byte(harness.ReplyMark)); ok && json.Unmarshal(text, &reply) == nil {
			p.replies <- reply
		}
	}
}

func (p *process) ask(request harness.Request) (harness.Reply, error) {
	const tick = 500 * time.Millisecond
	if p.frozen {
		sys.Freeze(p.cmd.Process, false)
	}
	// If the child is gone, the end of its replies tells more than this error.
	_ = json.NewEncoder(p.requests).Encode(request)
	ticks := time.NewTicker(tick)
	defer ticks.Stop()
	limit := silenceLimit + p.job.Pool.Patience + 3*p.job.Pool.Period
	for heard := p.clock.now(); p.clock.now()-heard < limit; {
		waiting := time.Now()
		select {
		case <-p.ctx.Done():
			return harness.Reply{}, p.ctx.Err()
		case <-ticks.C:
			p.clock.waited(waiting, tick, sys.Stopped(p.cmd.Process.Pid))
		case reply, ok := <-p.replies:
			p.clock.waited(waiting, tick, false)
			switch heard = p.clock.now(); {
			case !ok:
				return reply, p.postMortem()
			case reply.Fault:
				return reply, p.build.violation(reply.Error)
			case reply.Error != "":
				return reply, cmp.Or(exhausted(reply.Error), errors.New(reply.Error))
			case !reply.Alive:
				if p.frozen = reply.Outcome != nil && (p.frozen || reply.Outcome.Allocated); p.frozen {
					sys.Freeze(p.cmd.Process, true)
				}
				return reply, nil
			case p.pulse != nil:
				if err := p.pulse(reply.Pulse); err != nil {
					return reply, err
				}
			}
		}
	}
	variant, _ := p.variant()
	return harness.Reply{}, p.build.violation(fmt.Sprintf("%s: hang: the child process has been silent for %v", variant, limit))
}

// stop returns once the child is gone.
func (p *process) stop() {
	p.stopping.Do(func() {
		p.cmd.Process.Kill()
		p.cmd.Wait() // The status is in ProcessState.
		for range p.replies {
		}
		p.note.File.Close()
	})
}
