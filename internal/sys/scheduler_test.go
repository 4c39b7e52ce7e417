package sys_test

import (
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/testutil"
)

func TestPeriodFollowsTheKernel(t *testing.T) {
	for _, c := range []struct {
		release       string
		cpus, threads int
		files         testutil.SysfsTree
		wantMS        int
	}{
		{"5.14.0-427.el9", 144, 2, nil, 24},
		{"5.14.0-427.el9", 144, 3, nil, 24},
		{"5.14.0-427.el9", 144, 16, nil, 64},
		{"6.1.0", 2, 2, nil, 16},
		{"6.8.0", 144, 3, nil, 12},
		{"4.18.0", 144, 4, testutil.SysfsTree{"proc/sys/kernel/sched_min_granularity_ns": "10000000"}, 48},
		{"6.12.0", 144, 3, testutil.SysfsTree{"proc/self/sched": "prio   :   120\nse.slice    :   10000000\n"}, 36},
	} {
		if got := sys.ReadSchedPolicy(sys.Root(c.files.Write(t)), c.release, c.cpus).Period(c.threads); got != time.Duration(c.wantMS)*time.Millisecond {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
