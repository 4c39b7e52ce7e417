package sys

import (
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atomstress/atomstress/internal/workload"
)

func TestThreadMeterSeesWorkAndSleep(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	meter := ThreadMeter()
	defer meter.Close()
	before := meter.Read()
	workload.Work(1e6)
	time.Sleep(time.Millisecond)
	cost := meter.Read().Since(before)
	if *cost.CPUNS == 0 || *cost.Switches == 0 {
		t.Errorf("work and a sleep cost %d ns and %d switches", *cost.CPUNS, *cost.Switches)
	}
	if cost.Cycles != nil && *cost.Cycles == 0 {
		t.Error("cycles are available, yet zero")
	}
}

// A software event takes the hardware events' path on machines that have none.
func TestCounterAdvances(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	c := openCounter(unix.PERF_TYPE_SOFTWARE, unix.PERF_COUNT_SW_TASK_CLOCK, []int{0}, 0)
	if c == nil {
		t.Skip("the kernel refuses perf events")
	}
	defer c.close()
	before := *c.read()
	workload.Work(1e6)
	if after := *c.read(); after <= before {
		t.Errorf("the counter went from %d to %d", before, after)
	}
}

func TestUnavailableNeverBecomesZero(t *testing.T) {
	sum := Usage{CPUNS: new(uint64(2)), Cycles: new(uint64(5))}.Plus(Usage{CPUNS: new(uint64(3))})
	if *sum.CPUNS != 5 || sum.Cycles != nil {
		t.Errorf("got %d ns and cycles %v", *sum.CPUNS, sum.Cycles)
	}
}
