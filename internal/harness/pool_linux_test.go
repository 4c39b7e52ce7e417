package harness

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/scenarios"
)

func TestWorkersAreOrdinaryThreads(t *testing.T) {
	const slack = 61 * time.Microsecond
	ours, err := unix.SchedGetAttr(0, 0)
	if err != nil || sys.TimerSlack() == 0 {
		t.Skip("this kernel does not show a thread's policy and timer slack")
	}
	var odd atomic.Int32
	_, err = live(CrewConfig{Workers: 64, TimerSlack: slack}, nil, func(scenarios.Memory) scenarios.Workload {
		return scenarios.Workload{
			Start: func(*scenarios.Worker) scenarios.Batch {
				return func(int) {
					if attr, err := unix.SchedGetAttr(0, 0); err != nil || attr.Policy != ours.Policy || sys.TimerSlack() != slack {
						odd.Add(1)
					}
				}
			},
			Check: func(uint64) error {
				if odd.Load() > 0 {
					return fmt.Errorf("%d batches ran under another policy or slack", odd.Load())
				}
				return nil
			},
		}
	}, Order{Length: 100 * time.Millisecond})
	if err != nil {
		t.Error(err)
	}
}
