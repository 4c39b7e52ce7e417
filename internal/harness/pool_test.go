package harness

import (
	"cmp"
	"errors"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/scenarios"
)

// live builds a workload in a new pool, runs its slices and checks it.
func live(config PoolConfig, roles []string, build func(scenarios.Memory) scenarios.Workload, orders ...Order) ([]Outcome, error) {
	var err error
	if config.Allowed, err = machine.Affinity(); err != nil {
		config.Allowed = make([]int, runtime.NumCPU())
	}
	config.Patience = cmp.Or(config.Patience, time.Minute)
	ended := make(chan error, config.Workers+2)
	outcomes := make([]Outcome, len(orders))
	go func() {
		c, err := startPool(config, observer{Alive: func(Pulse) {}, Fail: func(err error) { ended <- err }})
		var built *instance
		if err == nil {
			built, err = c.build("variant x", roles, build)
		}
		for i := 0; i < len(orders) && err == nil; i++ {
			outcomes[i], err = built.Run(orders[i])
		}
		if err == nil {
			err = built.finish()
		}
		ended <- err
	}()
	return outcomes, <-ended
}

func TestOneInstanceAccountsForEveryOperation(t *testing.T) {
	const length = 5 * time.Millisecond
	orders := []Order{{Length: length}, {Lead: length, Length: length}, {Length: length, Mode: Metered}, {Length: length, Mode: Clocked},
		{Length: length, Stagger: length}, {Length: length, Solo: true}}
	for _, goScheduled := range []bool{false, true} {
		for _, workers := range []int{1, 2, 33} {
			var done, checked atomic.Uint64
			var calls atomic.Int32
			outcomes, err := live(PoolConfig{Workers: workers, GoScheduled: goScheduled}, nil, func(scenarios.Memory) scenarios.Workload {
				calls.Add(1)
				return scenarios.Workload{
					Start: func(*scenarios.Worker) scenarios.Batch {
						calls.Add(1)
						return func(n int) { done.Add(uint64(n)); spin(n) }
					},
					Check: func(ops uint64) error { calls.Add(1); checked.Store(ops); return nil },
				}
			}, orders...)
			if err != nil {
				t.Fatal(err)
			}
			total := uint64(1) // The one that is tried alone.
			for i, o := range outcomes {
				if total += o.Total; o.Ops > o.Total || o.Time <= 0 || (o.Profile != nil) != (orders[i].Mode != Timed) {
					t.Errorf("%+v gave %d of %d operations in %v, and the profile %v", orders[i], o.Ops, o.Total, o.Time, o.Profile)
				}
			}
			if total != done.Load() || total != checked.Load() || int(calls.Load()) != workers+2 {
				t.Errorf("%d workers did %d operations; %d were counted and %d checked, in %d calls", workers, done.Load(), total, checked.Load(), calls.Load())
			}
		}
	}
}

func TestRolesMayWaitForEachOther(t *testing.T) {
	roles := []string{"producer", "consumer", "consumer"}
	outcomes, err := live(PoolConfig{Workers: 3, GoScheduled: true}, roles, func(scenarios.Memory) scenarios.Workload {
		items := make(chan int)
		return scenarios.Workload{Check: func(uint64) error { return nil }, Start: func(w *scenarios.Worker) scenarios.Batch {
			in, out := items, items
			if w.Role == "producer" {
				in = nil
			} else {
				out = nil
			}
			return func(n int) {
				for ; n > 0; n-- {
					select {
					case out <- n:
					case <-in:
					case <-w.Rest:
						w.Undone = n
						return
					}
				}
			}
		}}
	}, Order{Length: 50 * time.Millisecond}, Order{Length: 50 * time.Millisecond, Mode: Clocked}, Order{Length: 5 * time.Millisecond, Solo: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range outcomes {
		if o.Roles["producer"] != o.Roles["consumer"] || 2*o.Roles["producer"] != o.Total {
			t.Errorf("of %d operations, the roles did %v", o.Total, o.Roles)
		}
	}
	if waits := outcomes[1].Profile.RoleLatency; len(waits) != 2 {
		t.Errorf("waits were kept for %d roles", len(waits))
	}
}

// Like threads that share a CPU, these workers all finish together, and long after
// the patience has run out.
func TestSlowIsNotHung(t *testing.T) {
	const workers, alone = 40, 50 * time.Millisecond
	var calls atomic.Int32
	_, err := live(PoolConfig{Workers: workers, GoScheduled: true, Patience: 200 * time.Millisecond}, nil, func(scenarios.Memory) scenarios.Workload {
		return scenarios.Workload{Check: func(uint64) error { return nil }, Start: func(*scenarios.Worker) scenarios.Batch {
			return func(int) { time.Sleep(alone * time.Duration(min(1+(calls.Add(1)-1)*workers, workers/2))) }
		}}
	}, Order{Length: 100 * time.Millisecond})
	if err != nil {
		t.Error(err)
	}
}

func spin(n int) {
	for range n {
		now()
	}
}

func TestFaultsNameTheWorkload(t *testing.T) {
	idle := func(*scenarios.Worker) scenarios.Batch { return spin }
	sound := func(uint64) error { return nil }
	describe := func() string { return "the state" }
	for want, load := range map[string]scenarios.Workload{
		"violation: wrong sum\nthe state": {Start: idle, Check: func(uint64) error { return errors.New("wrong sum") }, Describe: describe},
		"panic: in Start":                 {Start: func(*scenarios.Worker) scenarios.Batch { panic("in Start") }, Check: sound},
		"panic: in Check":                 {Start: idle, Check: func(uint64) error { panic("in Check") }},
		"stuck: [1]\nthe state": {Check: sound, Describe: describe, Start: func(w *scenarios.Worker) scenarios.Batch {
			if w.ID == 1 {
				select {}
			}
			return spin
		}},
	} {
		patience := time.Minute
		if strings.HasPrefix(want, "stuck") {
			patience = 2 * time.Second
		}
		_, err := live(PoolConfig{Workers: 2, GoScheduled: true, Patience: patience}, nil, func(scenarios.Memory) scenarios.Workload { return load }, Order{Length: time.Millisecond})
		if fault, ok := errors.AsType[*fault](err); !ok || fault.Name != "variant x" || !strings.Contains(fault.What, want) {
			t.Errorf("got %v, want a fault with %q", err, want)
		}
	}
}

func TestMovedWorkerIsAnError(t *testing.T) {
	c := &pool{PoolConfig: PoolConfig{Pins: []Pin{{CPU: 4}, {CPU: 5}}}, workers: []*worker{{cpu: 4}, {cpu: 0}}}
	if err := c.confirmPins(); err == nil || !strings.Contains(err.Error(), "worker 1 was pinned to CPU 5 but ran on CPU 0") {
		t.Errorf("got %v", err)
	}
}
