package command

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/results"
)

// invoke runs c in a new directory, with the test binary as its supervisor.
func invoke(t *testing.T, p results.Programs, c results.Command) Report {
	t.Helper()
	t.Chdir(t.TempDir())
	cpus, err := machine.Affinity()
	if err != nil {
		t.Fatal(err)
	}
	in, err := Prepare(&p, &c, 1, cpus, nil)
	if err != nil {
		t.Fatal(err)
	}
	report, err := in.Run(t.Context(), "/proc/self/exe")
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestFailuresAreShownAndLeaveNothing(t *testing.T) {
	const strays = `sleep 600 & echo $! >>pids; (setsid sleep 600 & echo $! >>pids)`
	for says, c := range map[string]results.Command{
		"the command failed with exit status 7": {Run: "echo last words; exit 7"},
		"the command was ended by a signal":     {Run: "echo last words; kill -9 0"},
		"the end of its output":                 {Run: "yes last words | head -n 9999; false"},
		"no line that matches":                  {Run: "echo last words"},
		"the set-up failed":                     {SetUp: "; echo last words; false", Run: "rm pids"},
		"the tear-down failed":                  {Run: "echo rate 5", TearDown: "; echo last words; false"},
	} {
		c.SetUp, c.TearDown = strays+c.SetUp, "touch down"+c.TearDown
		r := invoke(t, results.Programs{Rate: `rate (\d+)`, Limit: time.Minute}, c)
		if all := r.Problems() + r.Unreadable; !strings.Contains(all, says) || !strings.Contains(all, "\n  last words") {
			t.Errorf("no %q in %+v", says, r)
		}
		pids, _ := os.ReadFile("pids")
		if _, err := os.Stat("down"); err != nil || len(strings.Fields(string(pids))) != 2 {
			t.Errorf("%s: %v, and the set-up started %q", says, err, pids)
		}
		for _, pid := range strings.Fields(string(pids)) {
			if _, err := os.Stat("/proc/" + pid); err == nil {
				t.Errorf("%s: process %s is left", says, pid)
			}
		}
	}
}

func TestAHangIsEnded(t *testing.T) {
	if r := invoke(t, results.Programs{Limit: 50 * time.Millisecond}, results.Command{Run: "sleep 600"}); !strings.Contains(r.Failure, "raise --hang-after") {
		t.Errorf("%+v", r)
	}
}

func TestTheCostIsOfTheCommandAlone(t *testing.T) {
	const large, size = "dd if=/dev/zero of=/dev/null bs=32M count=1", 32 << 20
	p := results.Programs{Limit: time.Minute}
	if r := invoke(t, p, results.Command{Run: large + "; true"}); r.Problems() != "" || r.PeakBytes < size || r.PeakBytes > 2*size || r.CPU <= 0 || r.CPU > r.AllCPU {
		t.Errorf("%+v", r)
	}
	// The supervisor, a Go program, is larger than this.
	if r := invoke(t, p, results.Command{SetUp: large, Run: "true"}); r.PeakBytes == 0 || r.PeakBytes > 5<<20 {
		t.Errorf("%+v", r)
	}
}

func TestAPauseIsReported(t *testing.T) {
	const pause = `kill -STOP $PPID; while cut -d' ' -f3 /proc/$PPID/task/*/stat | grep -qv T; do sleep 0.01; done; kill -CONT $PPID`
	for run, want := range map[string]bool{pause: true, "sleep 0.01": false} {
		if r := invoke(t, results.Programs{Limit: time.Minute}, results.Command{Run: run}); r.Problems() != "" || r.Paused != want {
			t.Errorf("%s: %+v", run, r)
		}
	}
}

func TestTheShellIsAnOrdinaryOne(t *testing.T) {
	const ordinary = `test $# = 0 && test ! -e /proc/$$/fd/3 && test "$(cut -d' ' -f5 /proc/$$/stat)" = $$ && ! env | grep ATOMSTRESS_PID`
	if r := invoke(t, results.Programs{Limit: time.Minute}, results.Command{Run: ordinary}); r.Problems() != "" {
		t.Error(r.Problems())
	}
}
