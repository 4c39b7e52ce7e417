package harness

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/atomstress/atomstress/internal/sys"
)

// This file runs workloads, one slice at a time, on a fixed set of workers.
//
// The workers sleep between tasks. In a slice they all start at an agreed moment,
// and each watches the clock itself until the time is up.

// CrewConfig says who runs where.
type CrewConfig struct {
	Workers     int  `json:"workers"`
	GoScheduled bool `json:"go_scheduled"`
	// Allowed is the CPUs to which the process was confined when it started.
	Allowed []int `json:"allowed"`
	// Seats pins each worker. It is empty if the workers float.
	Seats []Seat `json:"seats"`
	// SharedNodes is where the shared state belongs: one node, or several to
	// interleave. It is empty if the machine's nodes are unknown.
	SharedNodes []int `json:"shared_nodes"`
	// Layout picks the addresses of the shared state.
	Layout uint64 `json:"layout"`
	// Collected says that the garbage collector may run.
	Collected bool `json:"collected"`
	// TimerSlack, if set, is what each thread of the crew gives itself, in place
	// of the long one with which the process was started.
	TimerSlack time.Duration `json:"timer_slack"`
	// Patience is how long nothing may progress, beyond what a slow workload
	// explains, before that is a hang.
	Patience time.Duration `json:"patience"`
	// Turn is how long the scheduler takes to run every worker once.
	Turn time.Duration `json:"turn"`
}

// Seat is a pinned worker's CPU, and the node for its private state or -1.
type Seat struct {
	CPU    int `json:"cpu"`
	Socket int `json:"socket"`
	Node   int `json:"node"`
}

// Crowd returns the most workers that must take turns on one CPU.
func (c CrewConfig) Crowd() int {
	crowd, seated := (c.Workers+len(c.Allowed)-1)/max(1, len(c.Allowed)), map[int]int{}
	for _, seat := range c.Seats {
		seated[seat.CPU]++
		crowd = max(crowd, seated[seat.CPU])
	}
	return crowd
}

// Fault is a workload's failed check, panic or hang, as opposed to a failure
// of the environment.
type Fault struct{ Name, What string }

func (f *Fault) Error() string { return f.Name + ": " + f.What }

// Observer hears from a crew while its caller waits.
type Observer struct {
	// Alive is called about twice a second.
	Alive func(Pulse)
	// Fail receives a panic or a hang. The call into the crew never returns.
	Fail func(error)
}

// Crew is a set of workers that lasts as long as the process. Only the goroutine
// that started it may use it, and not again after an error.
type Crew struct {
	CrewConfig
	observer       Observer
	oversubscribed bool
	batch          time.Duration
	workers        []*worker
	shared         *sys.Arena
	lives          int

	// task is what the workers do when begin opens. The last to finish opens end.
	task       func(*worker)
	begin      gate
	ready, end barrier
	// start is the moment at which a slice begins.
	start time.Duration

	// current is the call under way, for the watchdog.
	current  atomic.Pointer[call]
	unbound  atomic.Pointer[error]
	diverted atomic.Bool
}

// StartCrew creates the workers and returns once each is in its place, asleep.
func StartCrew(config CrewConfig, observer Observer) (*Crew, error) {
	c := &Crew{CrewConfig: config, observer: observer, oversubscribed: config.Crowd() > 1, batch: batchTime(), workers: make([]*worker, config.Workers)}
	if err := c.confirmAllowed(); err != nil {
		return nil, err
	}
	if c.GoScheduled {
		for _, g := range []*gate{&c.begin, &c.ready.gate, &c.end.gate} {
			g.cond = sync.NewCond(new(sync.Mutex))
		}
	}
	c.claimThread()
	for id := range c.workers {
		c.workers[id] = &worker{crew: c, id: id}
		go c.workers[id].serve()
	}
	failures := make([]error, c.Workers)
	c.do(func(w *worker) { failures[w.id] = w.takeSeat() })
	if i := slices.IndexFunc(failures, func(err error) bool { return err != nil }); i >= 0 {
		return nil, failures[i]
	}
	watching := make(chan struct{})
	go c.watch(watching)
	<-watching
	return c, nil
}

// claimThread gives the calling goroutine a thread of its own, under --sched kernel.
func (c *Crew) claimThread() {
	if !c.GoScheduled {
		runtime.LockOSThread()
		sys.SetTimerSlack(c.TimerSlack)
	}
}

// do has every worker do a task, and waits for them.
func (c *Crew) do(task func(*worker)) {
	c.task = task
	seen := c.end.openings.Load()
	c.begin.open()
	c.end.wait(seen, 0)
}
