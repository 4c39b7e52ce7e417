package harness

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/atomstress/atomstress/internal/sys"
)

// PoolConfig says who runs where.
type PoolConfig struct {
	Workers     int  `json:"workers"`
	GoScheduled bool `json:"go_scheduled"`
	// Allowed is the CPUs to which the process was confined when it started.
	Allowed []int `json:"allowed"`
	// Pins pins each worker. It is empty if the workers float.
	Pins []Pin `json:"pins"`
	// SharedNodes is where the shared state belongs: one node, or several to
	// interleave. It is empty if the machine's nodes are unknown.
	SharedNodes []int `json:"shared_nodes"`
	// Elsewhere says that SharedNodes is not simply where the first worker runs.
	Elsewhere bool `json:"elsewhere,omitempty"`
	// Layout picks the addresses of the shared state.
	Layout uint64 `json:"layout"`
	// Collected says that the garbage collector may run.
	Collected bool `json:"collected"`
	// TimerSlack, if set, is the usual slack, which the child's threads take in place
	// of the [MonitorSlack] with which it is started.
	TimerSlack time.Duration `json:"timer_slack"`
	// Rationed says that a quota cannot keep all the workers busy.
	Rationed bool `json:"rationed,omitempty"`
	// Patience is how long nothing may progress, beyond what a slow workload
	// explains, before that is a hang.
	Patience time.Duration `json:"patience"`
	// Period is how long the scheduler takes to run every worker once.
	Period time.Duration `json:"period"`
}

// Pin is a pinned worker's CPU, and the node for its private state or -1.
type Pin struct {
	CPU    int `json:"cpu"`
	Socket int `json:"socket"`
	Node   int `json:"node"`
}

// Crowd returns the most workers that share one CPU.
func (c PoolConfig) Crowd() int {
	crowd, pinned := (c.Workers+len(c.Allowed)-1)/max(1, len(c.Allowed)), map[int]int{}
	for _, pin := range c.Pins {
		pinned[pin.CPU]++
		crowd = max(crowd, pinned[pin.CPU])
	}
	return crowd
}

// fault is a workload's failed check, panic or hang, as opposed to a failure
// of the environment.
type fault struct{ Name, What string }

func (f *fault) Error() string { return f.Name + ": " + f.What }

// observer hears from a pool while its caller waits.
type observer struct {
	// Alive is called about twice a second.
	Alive func(Pulse)
	// Fail receives a panic or a hang. The call into the pool never returns.
	Fail func(error)
}

// pool is a set of workers that lasts as long as the process. They sleep between
// tasks. Only the goroutine that started it may use it, and not again after an error.
type pool struct {
	PoolConfig
	batching
	observer  observer
	workers   []*worker
	shared    *sys.Arena
	instances int
	// goroutines is how many there were before any workload was built.
	goroutines int

	// task is what the workers do when assigned opens. The last to finish opens end.
	task       func(*worker)
	assigned   gate
	ready, end barrier
	// start is the moment at which a slice begins.
	start time.Duration

	// current is the call under way, for the watchdog.
	current atomic.Pointer[call]
	unbound atomic.Pointer[error]
}

// startPool creates the workers and returns once each is in its place, asleep.
func startPool(config PoolConfig, watcher observer) (*pool, error) {
	c := &pool{PoolConfig: config, observer: watcher, batching: batching{shortBatch(), config.Crowd() > 1}, workers: make([]*worker, config.Workers)}
	if err := c.confirmAllowed(); err != nil {
		return nil, err
	}
	if c.GoScheduled {
		for _, g := range []*gate{&c.assigned, &c.ready.gate, &c.end.gate} {
			g.cond = sync.NewCond(new(sync.Mutex))
		}
	}
	c.claimThread()
	sys.WatchForPause() // The first call starts a thread.
	for id := range c.workers {
		c.workers[id] = &worker{pool: c, id: id}
		go c.workers[id].serve()
	}
	failures := make([]error, c.Workers)
	c.do(func(w *worker) { failures[w.id] = w.settle() })
	if i := slices.IndexFunc(failures, func(err error) bool { return err != nil }); i >= 0 {
		return nil, failures[i]
	}
	watching := make(chan struct{})
	go c.watch(watching)
	<-watching
	c.goroutines = runtime.NumGoroutine()
	return c, nil
}

// claimThread gives the calling goroutine a thread of its own, under --sched kernel.
func (c *pool) claimThread() {
	if !c.GoScheduled {
		runtime.LockOSThread()
		sys.SetTimerSlack(c.TimerSlack)
	}
}

// begin has every worker start a task.
func (c *pool) begin(task func(*worker)) (wait func()) {
	c.task = task
	seen := c.end.openings.Load()
	c.assigned.open()
	return func() { c.end.wait(seen, 0) }
}

// do has every worker do a task, and waits for them.
func (c *pool) do(task func(*worker)) { c.begin(task)() }
