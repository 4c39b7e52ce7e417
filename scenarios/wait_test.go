package scenarios

import (
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/workload"
)

// One worker cannot wait, so the least of a few waits is nothing beside the work.
func TestAWaitHoldsNoPrivateWork(t *testing.T) {
	const work, tries = time.Millisecond, 5
	calibration, seen := workload.Calibrate(), 0
	for _, s := range Builtin() {
		env := Env{Workers: 1, GoScheduled: true, Calibration: calibration, Params: map[string]string{}}
		for _, p := range s.Params {
			if env.Params[p.Name] = p.Default; p.Name == "think" || p.Name == "hold" {
				env.Params[p.Name] = work.String()
			}
		}
		for _, v := range s.Variants {
			load, w := v.Build(&env), new(Worker)
			if load.Start(w); w.Wait == nil {
				if env.Params["think"] != "" && s.Name != "pgbench" { // A transaction's statements are part of it.
					t.Errorf("%s of %s does not time its waits", v.Name, s.Name)
				}
				continue
			}
			least, leastWhole := time.Hour, time.Hour
			for range tries {
				start := time.Now()
				least = min(least, w.Wait())
				leastWhole = min(leastWhole, time.Since(start))
			}
			if err := load.Check(tries); err != nil || least < 0 || least > leastWhole/4 {
				t.Errorf("%s of %s waited %v of %v: %v", v.Name, s.Name, least, leastWhole, err)
			}
			seen++
		}
	}
	if seen == 0 {
		t.Error("no scenario times its waits")
	}
}
