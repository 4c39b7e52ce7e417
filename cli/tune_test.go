package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/simulated"
	"github.com/atomstress/atomstress/internal/testutil"
)

func TestTunePrintsItsAnswer(t *testing.T) {
	m := simulated.New(t, simulated.Small, 1)
	m.Drift, m.RunNoise, m.SliceNoise = 0, 0, 0
	m.Rate = func(w simulated.Workload) float64 {
		return map[string]float64{"0": 1e7, "10": 2e7, "100": 1.5e7}[w.Params["spin"]]
	}
	m.Wait = func(simulated.Workload) time.Duration { return 200 }
	const tune = "tune lwlock --set spin=0,10,100 --set reads=0 --place spread --time 5s"
	testutil.Golden(t, "tune.txt", transcript(t, m, exitOK, tune)+transcript(t, m, exitCannotJudge, tune+" --max-p99 100ns --json"))
}

func TestTuneRefusesBeforeRunning(t *testing.T) {
	m := simulated.New(t, simulated.Small, 1)
	for args, want := range map[string]string{
		"--set spin=5":                                      "nothing to tune",
		"--set spun=1,2":                                    "spin",
		"--set spin=1,2 --workers 1,2":                      "one count",
		"--set spin=1,2 --time 0":                           "out of range",
		"--set spin=1,2 --time=-1s":                         "out of range",
		"--set spin=1,2 --time 500ms":                       "tuning at this point needs at least --time",
		"--set spin=1,2 --max-p99 0x":                       "neither a time",
		"--set spin=1,2 --min-fairness 2":                   "out of range",
		"--set spin=1,2 --variant=":                         "empty",
		"--set spin=0,2 --variant sync-mutex":               "does not use it",
		"--set preempt-for=1ms,2ms":                         "needs preempt",
		"--set reads=0,50 --set spin=9 --variant rwmutex":   "does not use it",
		"--set reads=0,50 --sched kernel --variant rwmutex": "--sched go",
	} {
		if said := transcript(t, m, exitUsage, "tune lwlock "+args); !strings.Contains(said[strings.Index(said, "--- stderr"):], want) {
			t.Errorf("want %q:\n%s", want, said)
		}
	}
	if m.Children > 0 {
		t.Error("something was measured")
	}
}
