package sweep

import (
	"context"
	"fmt"
	"time"

	"github.com/atomstress/atomstress/internal/command"
	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/sys"
)

// run is the children that measure one point together, from start to check.
type run struct {
	*Session
	ctx  context.Context
	site *site
	// All children get the same seed and the same layout of memory.
	seed, layout uint64
	// piloting has the run give up as soon as the sweep cannot end in time.
	piloting  bool
	processes []*process

	starting, draining time.Duration
	slices             int
	// commandCPU is the processor time of the commands' turns.
	commandCPU time.Duration
}

func (s *Session) newRun(ctx context.Context, p *site) *run {
	return &run{Session: s, ctx: ctx, site: p, seed: s.random.Uint64(), layout: s.random.Uint64()}
}

// start builds variants that share a crew, in a new child.
func (r *run) start(b *build, variants []*variant, instrumented bool) ([]harness.Instance, error) {
	job := harness.Job{
		Scenario: r.site.Scenario, Crew: *variants[0].crew, Roles: r.site.roles,
		Instrumented: instrumented, Seed: r.seed, Calibration: r.result.Header.Plan.Calibration,
	}
	job.Crew.Layout = r.layout
	for _, v := range variants {
		job.Variants = append(job.Variants, v.Variant)
	}
	if r.site.commandsOnly {
		job.Scenario, job.Variants[0].Params = command.YardstickScenario, nil
	}
	began := r.clock.now()
	process, err := b.start(r.ctx, job, &r.clock, r.hear)
	if err != nil {
		return nil, err
	}
	r.processes, r.starting = append(r.processes, process), r.starting+r.clock.now()-began
	lives := make([]harness.Instance, len(variants))
	for i := range lives {
		lives[i] = life{r, process, i}
	}
	return lives, nil
}

// hear calls the run off if it is overdue. One that may be hung goes on, until
// the child's watchdog has said whether it is.
func (r *run) hear(pulse harness.Pulse) error {
	if pulse.Stalled {
		return nil
	}
	if r.piloting && pulse.Drain > 0 {
		if r.site.drain = pulse.Drain; r.hopeless() {
			return errOverdue
		}
	}
	if r.clock.now() > r.limit {
		return errOverdue
	}
	return nil
}

// life is one variant in one child.
type life struct {
	*run
	process *process
	index   int
}

func (l life) Run(order harness.Order) (harness.Outcome, error) {
	if err := l.hear(harness.Pulse{}); err != nil {
		return harness.Outcome{}, err
	}
	began := l.clock.now()
	reply, err := l.process.ask(harness.Request{Slice: &harness.Slice{Variant: l.index, Order: order}})
	if err != nil {
		return harness.Outcome{}, err
	}
	if reply.Outcome == nil {
		return harness.Outcome{}, fmt.Errorf("%s ran a slice and gave no outcome", l.process.build.name)
	}
	took := l.clock.now() - began
	if reply.Outcome.Paused {
		l.clock.paused += max(0, took-order.End())
		return *reply.Outcome, nil
	}
	l.sliced += max(order.End(), reply.Outcome.Time)
	l.draining, l.slices = l.draining+max(1, took-order.End()), l.slices+1
	l.site.drain = l.draining / time.Duration(l.slices)
	return *reply.Outcome, nil
}

// cpu is the processor time that the sweep and the run's children have used.
func (r *run) cpu() time.Duration {
	total := sys.ProcessUsage() + r.commandCPU
	for _, p := range r.processes {
		total += p.cpu
	}
	return total
}

// finish has every child check its workloads, and returns their replies.
func (r *run) finish() ([]harness.Reply, error) {
	began := r.clock.now()
	replies := make([]harness.Reply, len(r.processes))
	for i, p := range r.processes {
		var err error
		if replies[i], err = p.ask(harness.Request{Finish: true}); err != nil {
			return nil, err
		}
		p.stop()
	}
	// The least seen, since one stall says nothing about the next child.
	if start := (r.starting + r.clock.now() - began) / time.Duration(len(replies)); r.site.start == 0 || start < r.site.start || !r.piloting && r.site.runs == 0 {
		r.site.start = start
	}
	return replies, nil
}

func (r *run) stop() {
	for _, p := range r.processes {
		p.stop()
	}
}
