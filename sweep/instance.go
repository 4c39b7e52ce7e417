package sweep

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/atomstress/atomstress/internal/command"
	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/sys"
)

// run is the children that measure one point together, from start to check.
type run struct {
	*Session
	ctx   context.Context
	point *point
	// All children get the same seed and the same layout of memory.
	seed, layout uint64
	// trying has the run give up as soon as the sweep cannot end in time.
	trying   bool
	children []*child

	starting, draining time.Duration
	slices             int
	// commandCPU is the processor time of the commands' invocations.
	commandCPU time.Duration
}

func (s *Session) newRun(ctx context.Context, p *point) *run {
	return &run{Session: s, ctx: ctx, point: p, seed: s.random.Uint64(), layout: s.random.Uint64()}
}

// start builds variants that share their workers, in a new child.
func (r *run) start(b *build, variants []*variant, instrumented bool) ([]harness.Instance, error) {
	job := harness.Job{
		Scenario: r.point.Scenario, Pool: *variants[0].workers, Roles: r.point.roles,
		Instrumented: instrumented, Loaded: r.point.load > 0, Seed: r.seed, Calibration: r.result.Header.Plan.Calibration,
	}
	job.Pool.Layout = r.layout
	for _, v := range variants {
		job.Variants = append(job.Variants, v.Variant)
	}
	if r.point.commandsOnly {
		job.Scenario, job.Variants[0].Params = command.YardstickScenario, nil
	}
	began := r.clock.now()
	started, err := r.startChild(b, job)
	if err != nil {
		return nil, err
	}
	started.bound = variants[0].bound
	r.children, r.starting = append(r.children, started), r.starting+r.clock.now()-began
	instances := make([]harness.Instance, len(variants))
	for i := range instances {
		instances[i] = instance{r, started, i}
	}
	return instances, nil
}

// conversation is the exchange of requests and replies with one child.
type conversation interface {
	ask(harness.Request) (harness.Reply, error)
	// stop returns once the child is gone.
	stop()
}

// child is a process, or a simulated one, that has built its job's workloads.
type child struct {
	conversation
	build *build
	job   harness.Job
	// bound is that of its variants.
	bound bool
	// cpu is the processor time that it had used at its last reply.
	cpu time.Duration
}

func (c *child) ask(request harness.Request) (harness.Reply, error) {
	reply, err := c.conversation.ask(request)
	c.cpu = max(c.cpu, reply.CPU)
	return reply, blameEnvironment(err)
}

// blameEnvironment makes a shortfall of a child's failure, unless that was a
// workload's fault or the sweep called it off.
func blameEnvironment(err error) error {
	if _, violated := errors.AsType[*Violation](err); err == nil || violated || errors.Is(err, errOverdue) || errors.Is(err, context.Canceled) {
		return err
	}
	return &Shortfall{err}
}

func (r *run) startChild(b *build, job harness.Job) (c *child, err error) {
	c = &child{build: b, job: job}
	if simulator := r.config.simulator; simulator != nil {
		c.conversation = simulatedChild{r.ctx, b, simulator.Start(b.program.path)}
		_, err = c.ask(harness.Request{Job: &job})
		return c, err
	}
	process, err := b.start(r.ctx, job, r.clock, r.hear)
	if err != nil {
		return nil, blameEnvironment(err)
	}
	c.conversation, c.cpu = process, process.startCPU
	return c, nil
}

// hear calls the run off if it is overdue. One that may be hung goes on, until
// the child's watchdog has said whether it is.
func (r *run) hear(pulse harness.Pulse) error {
	if pulse.Stalled {
		return nil
	}
	if r.trying && pulse.Drain > 0 {
		if r.point.drain = pulse.Drain; r.hopeless() {
			return errOverdue
		}
	}
	if r.clock.now() > r.limit {
		return errOverdue
	}
	return nil
}

// instance is one variant in one child.
type instance struct {
	*run
	child *child
	index int
}

func (l instance) Run(order harness.Order) (harness.Outcome, error) {
	if err := l.hear(harness.Pulse{}); err != nil {
		return harness.Outcome{}, err
	}
	began := l.clock.now()
	reply, err := l.child.ask(harness.Request{Slice: &harness.Slice{Variant: l.index, Order: order}})
	if err != nil {
		return harness.Outcome{}, err
	}
	if reply.Outcome == nil {
		return harness.Outcome{}, fmt.Errorf("%s ran a slice and gave no outcome", l.child.build.name)
	}
	took := l.clock.now() - began
	if reply.Outcome.Paused {
		l.clock.paused += max(0, took-order.End())
		return *reply.Outcome, nil
	}
	length := order.End()
	switch response := reply.Outcome.Response; {
	case order.Load.Rate > 0 && response == nil:
		return harness.Outcome{}, fmt.Errorf("%s was offered a load and gave no response times", l.child.build.name)
	case response != nil && response.Behind > 0:
		length *= 2
	}
	l.sliced += max(length, reply.Outcome.Time)
	l.draining, l.slices = l.draining+max(1, took-length), l.slices+1
	l.point.drain = l.draining / time.Duration(l.slices)
	return *reply.Outcome, nil
}

// cpu is the processor time that the sweep and the run's children have used.
func (r *run) cpu() time.Duration {
	total := sys.ProcessUsage() + r.commandCPU
	for _, p := range r.children {
		total += p.cpu
	}
	return total
}

// finish has every child check its workloads, and returns their replies.
func (r *run) finish() ([]harness.Reply, error) {
	began := r.clock.now()
	replies := make([]harness.Reply, len(r.children))
	for i, p := range r.children {
		var err error
		if replies[i], err = p.ask(harness.Request{Finish: true}); err != nil {
			return nil, err
		}
		if p.stop(); p.misplaced(replies[i]) {
			return nil, misplacement{replies[i].Warning}
		}
	}
	// The least seen, since one stall says nothing about the next child.
	if start := (r.starting + r.clock.now() - began) / time.Duration(max(1, len(replies))); r.point.start == 0 || start < r.point.start || !r.trying && r.point.runs == 0 {
		r.point.start = start
	}
	return replies, nil
}

func (r *run) stop() {
	for _, p := range r.children {
		p.stop()
	}
}
