package harness

import (
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/scenarios"
)

func TestRealWorkersCountEveryArrivalAndTellWritesApart(t *testing.T) {
	// No machine keeps up with this load, so the outcome does not depend on its speed.
	order := Order{Length: 5 * time.Millisecond, Load: Load{Rate: 1e10, Seed: 1}}
	for _, config := range []PoolConfig{{Workers: 1}, {Workers: 1, Rationed: true}, {Workers: 3, GoScheduled: true}} {
		writes := make([]*uint64, config.Workers)
		var wrote, checked uint64
		outcomes, err := live(config, nil, func(scenarios.Memory) scenarios.Workload {
			return scenarios.Workload{
				Start: func(w *scenarios.Worker) scenarios.Batch {
					w.Writes = new(uint64)
					writes[w.ID] = w.Writes
					ops := 0
					return func(n int) {
						ops += n
						*w.Writes = uint64(ops / 4)
					}
				},
				Check: func(ops uint64) error {
					for _, count := range writes {
						wrote += *count
					}
					checked = ops
					return nil
				},
			}
		}, order)
		if err != nil {
			t.Fatal(err)
		}
		o, due := outcomes[0], order.Load.Rate*order.Length.Seconds()
		if counted := float64(o.Response.Of("").Count()); o.Response.Sustained() || math.Abs(counted/due-1) > 0.01 {
			t.Errorf("%+v: counted %.0f of %.0f arrivals, and was behind in %d slices", config, counted, due, o.Response.Behind)
		}
		if got := o.Response.Of("write").Count(); got != wrote || checked != o.Total+1 {
			t.Errorf("%+v: counted %d of %d writes, and %d of %d operations", config, got, wrote, o.Total+1, checked)
		}
	}
}

func TestOnlyRolesThatWaitForEachOtherAreCoupled(t *testing.T) {
	config := PoolConfig{Workers: 2, GoScheduled: true, Patience: time.Minute}
	var err error
	if config.Allowed, err = machine.Affinity(); err != nil {
		config.Allowed = make([]int, runtime.NumCPU())
	}
	c, err := startPool(config, observer{Alive: func(Pulse) {}, Fail: func(err error) { t.Error(err) }})
	if err != nil {
		t.Fatal(err)
	}
	for _, waits := range []bool{false, true} {
		queue := make(chan struct{}, 1000)
		l, err := c.build("variant x", []string{"put", "take"}, func(scenarios.Memory) scenarios.Workload {
			return scenarios.Workload{Check: func(uint64) error { return nil }, Start: func(w *scenarios.Worker) scenarios.Batch {
				return func(int) {
					if w.Role == "put" {
						queue <- struct{}{}
					} else if waits {
						select {
						case <-queue:
						case <-w.Rest:
							w.Undone = 1
						}
					}
				}
			}}
		})
		if err != nil {
			t.Fatal(err)
		}
		if l.tryRolesAlone(); l.coupled != waits {
			t.Errorf("a consumer that waits: %v; coupled: %v", waits, l.coupled)
		}
	}
}
