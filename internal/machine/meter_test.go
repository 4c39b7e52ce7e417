package machine

import (
	"math"
	"testing"
	"time"
)

func TestOnlyOthersAreBlamedForLostTime(t *testing.T) {
	// One second on four CPUs is 400 ticks.
	for name, c := range map[string]struct {
		counters
		workers int
		own     time.Duration
		share   float64
		cause   string
	}{
		"our own oversubscription": {counters{busy: 400, total: 400}, 64, 4 * time.Second, 0, ""},
		"our own sleeping":         {counters{busy: 100, total: 400}, 4, time.Second, 0, ""},
		"others on spare CPUs":     {counters{busy: 400, total: 400}, 2, 2 * time.Second, 0, ""},
		"others on our CPUs":       {counters{busy: 400, total: 400}, 4, 2 * time.Second, 0.43, "preempted"},
		"the hypervisor":           {counters{busy: 319, stolen: 81, total: 400}, 4, 3190 * time.Millisecond, 0.2, "stolen time"},
		"the quota":                {counters{throttled: 1, busy: 100, total: 400}, 4, time.Second, 1, "throttled"},
	} {
		if share, cause := c.withheld(4, c.workers, c.own, time.Second); math.Abs(share-c.share) > 0.001 || share > 0 && cause != c.cause {
			t.Errorf("%s: %v for %q", name, share, cause)
		}
	}
}
