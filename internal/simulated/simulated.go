// Package simulated is a computer for tests of sweeps: it has any topology, a clock
// that moves only as work is done, and workloads whose true rates the test chooses.
// Nothing that it reports was measured.
package simulated

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

// Two computers to simulate.
var (
	Small  = testutil.SysfsServer{Sockets: 1, Cores: 2, Threads: 1, Nodes: 1}
	Server = testutil.SysfsServer{Sockets: 2, Cores: 96, Threads: 2, Nodes: 1}
)

// Machine is a sweep.Simulator. A test may change its fields between sweeps.
type Machine struct {
	// Rate is a workload's true operations per second.
	Rate func(Workload) float64
	// Wait is how long its operations wait, in a slice that records that.
	Wait func(Workload) time.Duration
	// Finish, if set, may spoil a workload's last reply with a fault or a warning.
	Finish func(Workload, *harness.Reply)
	// Tool, if set, may change what a program says of itself.
	Tool func(program string, tool *results.Tool)
	// Extra holds the scenarios that programs offer beside the built-in ones.
	Extra []scenarios.Scenario

	// The noises are standard deviations of the logarithm of a rate. Drift moves all
	// the workloads of a run together. RunNoise is each one's own for a whole run,
	// and SliceNoise its own for one slice.
	Drift, RunNoise, SliceNoise float64
	// StartCost is the time to start a child, and Drain the time that a slice takes
	// beyond its length.
	StartCost, Drain func(workers int) time.Duration

	// Elapsed is the clock, and Children counts those that were given a job.
	Elapsed  time.Duration
	Children int

	root   string
	random *rand.Rand
}

// Workload is one variant in one child.
type Workload struct {
	// Program is the path of the other build, or empty for this one.
	Program  string
	Scenario string
	harness.Variant
	Workers     int
	GoScheduled bool
}

// New returns a quiet computer on which all variants are equally fast. The same
// seed always gives the same sweeps.
func New(t testing.TB, shape testutil.SysfsServer, seed uint64) *Machine {
	return &Machine{
		Rate:  func(w Workload) float64 { return 40e6 / math.Sqrt(float64(w.Workers)) },
		Wait:  func(w Workload) time.Duration { return time.Duration(w.Workers) * time.Microsecond },
		Drift: 0.02, RunNoise: 0.003, SliceNoise: 0.01,
		StartCost: func(workers int) time.Duration {
			return 8*time.Millisecond + time.Duration(workers)*200*time.Microsecond
		},
		Drain: func(workers int) time.Duration {
			return 100*time.Microsecond + time.Duration(workers)*5*time.Microsecond
		},
		root:   shape.Tree().Write(t),
		random: rand.New(rand.NewPCG(seed, 1)),
	}
}

// Root is the folder that holds the machine's sys and proc.
func (m *Machine) Root() string { return m.root }

// Now is the start of the year 2000, plus Elapsed.
func (m *Machine) Now() time.Time { return time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).Add(m.Elapsed) }

// Seed draws a sweep's seed.
func (m *Machine) Seed() uint64 { return uint64(m.random.Uint32()) }

// Start returns a child of a program.
func (m *Machine) Start(program string) func(harness.Request) harness.Reply {
	return (&child{Machine: m, program: program}).answer
}

type child struct {
	*Machine
	program   string
	workloads []Workload
	// speeds holds each workload's noise for this run.
	speeds []float64
}

func (c *child) answer(request harness.Request) (reply harness.Reply) {
	switch {
	case request.Describe:
		return c.describe()
	case request.Job != nil:
		c.build(*request.Job)
	case request.Slice != nil:
		reply.Outcome = c.run(*request.Slice)
	case request.Finish:
		reply.Placement = &results.Placement{}
		for _, w := range c.workloads {
			if c.Finish != nil {
				c.Finish(w, &reply)
			}
		}
	}
	return reply
}

func (c *child) describe() harness.Reply {
	catalog, err := plan.NewCatalog(c.Extra...)
	if err != nil {
		return harness.Reply{Error: err.Error()}
	}
	offer := &harness.Offer{Tool: results.Tool{Version: "simulated", Harness: harness.Version, Binary: "simulated" + c.program}, Scenarios: map[string]harness.Menu{}, Loads: true}
	for _, s := range catalog {
		offer.Scenarios[s.Name] = harness.Menu{Variants: plan.VariantNames(s), Params: plan.ParamNames(s), Yardstick: s.Yardstick.Name}
	}
	if c.Tool != nil {
		c.Tool(c.program, &offer.Tool)
	}
	return harness.Reply{Offer: offer}
}

func (c *child) build(job harness.Job) {
	c.Children++
	c.Elapsed += c.StartCost(job.Pool.Workers)
	// The children of a run share its seed.
	drift := c.Drift * rand.New(rand.NewPCG(job.Seed, 2)).NormFloat64()
	for _, v := range job.Variants {
		c.workloads = append(c.workloads, Workload{c.program, job.Scenario, v, job.Pool.Workers, job.Pool.GoScheduled})
		c.speeds = append(c.speeds, math.Exp(drift+c.RunNoise*c.random.NormFloat64()))
	}
}

func (c *child) run(slice harness.Slice) *harness.Outcome {
	w := c.workloads[slice.Variant]
	c.Elapsed += slice.End() + c.Drain(w.Workers)
	ops := math.Round(c.Rate(w) * c.speeds[slice.Variant] * math.Exp(c.SliceNoise*c.random.NormFloat64()) * slice.Length.Seconds())
	o := &harness.Outcome{Ops: uint64(ops), Total: uint64(ops), Time: slice.Length}
	for bin := range o.Timeline {
		o.Timeline[bin] = ops / harness.Bins
	}
	if load := slice.Load.Rate; load > 0 {
		// Each worker is a queue with exponential service, whose response times are exponential too.
		rate := ops / slice.Length.Seconds()
		mean := 1e9 * float64(w.Workers) / max(rate-load, float64(w.Workers)/slice.Length.Seconds())
		o.Ops = uint64(min(load, rate) * slice.Length.Seconds())
		o.Response = testutil.Response(uint64(load*slice.Length.Seconds()), func(share float64) float64 { return -mean * math.Log1p(-share) })
		if load >= rate {
			o.Response.Behind, c.Elapsed = 1, c.Elapsed+slice.End()
		}
	}
	switch slice.Mode {
	case harness.Metered:
		o.Profile = &results.Profile{Usage: &results.Usage{Ops: o.Ops, WorkerFairness: 1}}
	case harness.Clocked:
		o.Profile = &results.Profile{Wait: true, Latency: testutil.Latency(int64(c.Wait(w)))}
	}
	return o
}
