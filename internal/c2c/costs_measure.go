package c2c

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"golang.org/x/perf/benchmath"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/sys"
)

// errNoCosts is what Measure returns on a platform for which there is no assembly.
var errNoCosts = errors.New("costs needs Linux on amd64 or arm64, where it can pin threads and flush cache lines; run it on such a machine")

var errDisturbed = errors.New("other programs, a CPU quota, the hypervisor or a pause disturbed too many rounds; run again on a quiet machine, and see atomstress doctor")

// fewestRounds is the least on which a figure rests when time runs out.
const fewestRounds = 11

// Measure fills in the rows.
func (c *Costs) Measure(ctx context.Context) error {
	if walks[0] == nil {
		return errNoCosts
	}
	ids := []int{c.CPU}
	for _, row := range c.Rows {
		ids = append(ids, row.Partners...)
	}
	var cpus []machine.CPU
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		cpus = append(cpus, machine.CPU{ID: id})
	}
	// Two threads spin, and each needs a processor of the Go scheduler.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	threads := startThreads(ctx, cpus)
	defer threads.close()

	regions := map[int]*region{}
	for i := range c.Rows {
		row := &c.Rows[i]
		if regions[row.Node] != nil {
			continue
		}
		r, err := mapRegion()
		if err != nil {
			return err
		}
		defer r.unmap()
		// Unbound memory goes to the node of the timed CPU, which touches it first.
		if err := machine.Bind(r.blocks, row.Node); err != nil && row.Node != c.machine.HomeNode(c.CPU) {
			row.Missing = fmt.Errorf("%w; in Docker, add --cap-add SYS_NICE", err)
		}
		regions[row.Node] = r
		threads.assign(threads.on(c.CPU), func() error { clear(r.blocks); return nil })
		threads.busy.Wait()
	}
	deadline := time.Now().Add(c.TimeLimit())
	return c.collect(func() bool { return time.Now().After(deadline) }, func(row *CostRow, partner int) (costRound, error) {
		return threads.timeRow(threads.on(c.CPU), threads.on(partner), row.State, regions[row.Node])
	})
}

// costRound is what one round found for one row.
type costRound struct {
	ns        [len(Operations)]float64
	disturbed bool
}

// collect takes a round of each row in a new order, again and again, so that a
// change in the machine falls on all rows alike. A partner of -1 is none.
func (c *Costs) collect(late func() bool, measure func(row *CostRow, partner int) (costRound, error)) error {
	for wanting := true; wanting; {
		wanting = false
		for _, i := range rand.Perm(len(c.Rows)) {
			row := &c.Rows[i]
			done, partner := len(row.rounds[0]), -1
			if row.Missing != nil || done == c.Rounds || late() {
				continue
			}
			if wanting = true; len(row.Partners) > 0 {
				partner = row.Partners[(done+row.disturbed)%len(row.Partners)]
			}
			round, err := measure(row, partner)
			if err != nil {
				return err
			}
			if round.disturbed {
				row.disturbed++
				continue
			}
			for op, ns := range round.ns {
				row.rounds[op] = append(row.rounds[op], ns)
			}
		}
	}
	for i := range c.Rows {
		row := &c.Rows[i]
		if row.Missing == nil && len(row.rounds[0]) < min(c.Rounds, fewestRounds) {
			row.Missing = errDisturbed
		}
		if row.Missing == nil {
			for op, values := range row.rounds {
				row.NS[op] = MedianOf(values)
			}
		}
	}
	return nil
}

// MedianOf gives the median of independent rounds. Its interval assumes no
// distribution, and is infinite with fewer than six.
func MedianOf(rounds []float64) analysis.Estimate {
	s := benchmath.AssumeNothing.Summary(benchmath.NewSample(slices.Clone(rounds), &benchmath.DefaultThresholds), 0.95)
	return analysis.Estimate{Value: s.Center, Low: s.Lo, High: s.Hi, Runs: len(rounds)}
}

// on returns the thread on a CPU, or nil.
func (c *pool) on(cpu int) *thread {
	if i := slices.IndexFunc(c.threads, func(t *thread) bool { return t.cpu == cpu }); i >= 0 {
		return c.threads[i]
	}
	return nil
}

// timeRow measures one round of a row. The partner may be nil.
func (c *pool) timeRow(timed, partner *thread, state State, memory *region) (round costRound, err error) {
	if c.ctx.Err() != nil {
		return round, context.Cause(c.ctx)
	}
	w := &walker{ctx: c.ctx, thread: timed, state: state, memory: memory, mail: new(mailbox)}
	paused := sys.WatchForPause()
	if partner != nil {
		c.assign(partner, func() error { return cmp.Or(w.mail.serve(c.ctx, partner), partner.inPlace()) })
	}
	c.assign(timed, func() (err error) {
		defer w.mail.request.Store(dismissed)
		for _, op := range rand.Perm(len(Operations)) {
			if round.ns[op], err = w.latency(op); err != nil {
				return err
			}
		}
		return timed.inPlace()
	})
	c.busy.Wait()
	round.disturbed = paused() || slices.ContainsFunc(round.ns[:], math.IsNaN)
	return round, context.Cause(c.ctx)
}
