package explore

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/explore/findings"
	"github.com/atomstress/atomstress/internal/testutil"
)

// explored runs the tests in dir. Counts limit it and not time, so a busy machine covers as much.
func explored(t *testing.T, dir string, change func(*Config)) map[string]*findings.Test {
	t.Helper()
	testutil.Program(t, "go")
	config := Config{Dir: dir, Settings: findings.Settings{Time: time.Hour, Preemptions: 2, Random: 10, Stall: time.Millisecond, Patience: time.Minute}}
	change(&config)
	tests := map[string]*findings.Test{}
	if _, err := Run(t.Context(), config, func(_ *Package, test *findings.Test) { tests[test.Name] = test }); err != nil {
		t.Fatal(err)
	}
	return tests
}

func textOf(test *findings.Test) string {
	var text strings.Builder
	test.WriteText(&text, findings.Schedule.String)
	return text.String()
}

// judge holds each test to what its name says.
func judge(t *testing.T, tests map[string]*findings.Test, count int) {
	t.Helper()
	if len(tests) != count {
		t.Errorf("%d tests were explored, not %d", len(tests), count)
	}
	words := map[findings.Kind]string{findings.Deadlock: "Deadlock", findings.Livelock: "Livelock", findings.Panic: "Panic", findings.Failure: "Failure"}
	for name, test := range tests {
		said := "Sound"
		for _, target := range test.Targets {
			switch {
			case target.Fault != nil:
				said = words[target.Fault.Kind]
			case target.Obstacle != "":
				said = "Hindered"
			case target.Unrepeatable:
				said = "Unrepeatable"
			}
		}
		if !strings.HasPrefix(name, "Test"+said) {
			t.Errorf("%s was found %s:\n%s", name, said, textOf(test))
		}
	}
}

func mustSay(t *testing.T, test *findings.Test, phrases ...string) {
	t.Helper()
	text := strings.Join(strings.Fields(textOf(test)), " ")
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("no %q in:\n%s", phrase, textOf(test))
		}
	}
}

func TestOrdinaryTests(t *testing.T) {
	t.Parallel()
	tests := explored(t, "testdata/plain", func(c *Config) { c.Run = "Sound|Deadlock[^U]|Livelock|Panic|Failure|Hindered" })
	judge(t, tests, 39)
	source, err := os.ReadFile("testdata/plain/faults_test.go")
	if err != nil {
		t.Fatal(err)
	}
	line := 1 + slices.IndexFunc(strings.Split(string(source), "\n"), func(line string) bool { return strings.HasSuffix(line, "// blocked here") })
	blocked := fmt.Sprintf("testdata/plain/faults_test.go:%d is blocked: Lock lock() // blocked here", line)
	mustSay(t, tests["TestDeadlockOfOrder"], "with 1 preemption:", "g2 "+blocked, "g3 "+blocked)
	mustSay(t, tests["TestDeadlockBehindSpin"], "more steps")
	mustSay(t, tests["TestSoundWithFiles"], "not controlled in TestSoundWithFiles: os.ReadDir (I/O)")
	mustSay(t, tests["TestSoundSpinners"], "TestSoundSpinners/polling: 3 goroutines, exhaustive up to 2 preemptions")
	mustSay(t, tests["TestHinderedByExit"], "exit status 7")
	if notes := tests["TestSoundContexts"].Uncontrolled; len(notes) > 0 {
		t.Errorf("contexts are not controlled: %q", notes)
	}
}

// The test counts for itself the orders that it sees.
func TestExhaustiveMeansEveryOrder(t *testing.T) {
	file := filepath.Join(t.TempDir(), "orders")
	t.Setenv("ORDERS", file)
	t.Setenv("SERVER", "1")
	tests := explored(t, "testdata/plain", func(c *Config) { c.Run, c.Preemptions, c.Random = "EveryOrder|Server", 99, 0 })
	if orders, _ := os.ReadFile(file); string(orders) != "20" || !tests["TestSoundEveryOrder"].Targets[0].All {
		t.Errorf("%s orders of 20 in:\n%s", orders, textOf(tests["TestSoundEveryOrder"]))
	}
	judge(t, tests, 2)
	mustSay(t, tests["TestSoundWithAServerFromInit"], "not controlled in TestSoundWithAServerFromInit: goroutines")
}

func TestBlockingBeyondTheSchedulerIsNamed(t *testing.T) {
	t.Parallel()
	tests := explored(t, "testdata/plain", func(c *Config) { c.Run, c.Patience = "Stuck", time.Second })
	mustSay(t, tests["TestStuckInAPipe"], "not explored", "at beyond_test.go:", "io.Pipe")
}

func TestRandomSchedulesFindWhatTheBoundLeavesOut(t *testing.T) {
	t.Parallel()
	judge(t, explored(t, "testdata/plain", func(c *Config) { c.Run, c.Preemptions, c.Random = "Exclusion|DeadlockBehindSpin|Stress", 0, 1e6 }), 3)
}

func TestOldLanguageKeepsItsMeaning(t *testing.T) {
	t.Parallel()
	judge(t, explored(t, "testdata/old", func(*Config) {}), 1)
}

// withAtomstress makes a module of the tests in a folder, with this module's requirements.
func withAtomstress(t *testing.T, tests string) string {
	t.Helper()
	dir, root := t.TempDir(), testutil.Root(t)
	if err := os.CopyFS(dir, os.DirFS(tests)); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(root, name))
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), text, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	edit := exec.Command(testutil.Program(t, "go"), "mod", "edit", "-module=example.com/locks", "-require="+ownModule+"@v0.0.0", "-replace="+ownModule+"="+root)
	edit.Dir = dir
	if out, err := edit.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return dir
}

func TestLocksThroughLocktest(t *testing.T) {
	t.Parallel()
	dir := withAtomstress(t, "testdata/locks")
	before, _ := os.ReadFile(filepath.Join(dir, "go.mod"))
	judge(t, explored(t, dir, func(c *Config) { c.Run = "Deadlock|Livelock|Failure|Sound(MCS|Parking|Ticket|Mutex|RWMutex|Channel)" }), 14)
	judge(t, explored(t, dir, func(c *Config) { c.Run, c.Preemptions = "Ours|Semaphore", 1 }), 2)
	if after, _ := os.ReadFile(filepath.Join(dir, "go.mod")); string(after) != string(before) {
		t.Errorf("go.mod has become:\n%s", after)
	}
}

func TestSharedCases(t *testing.T) {
	dir := withAtomstress(t, testutil.Shared(t, "cases/faulty-locks"))
	t.Setenv("CASE_CHILD", "1") // so that they call locktest.Run in this process
	tests := explored(t, dir, func(c *Config) {
		c.Run, c.Preemptions = "NarrowLostWakeup|BlockingTry|WakeOneReader|CancelledWaiter/faulty", 2
	})
	for name, test := range tests {
		for _, target := range test.Targets {
			if (target.Fault != nil) != strings.HasPrefix(target.Name, name+"/faulty") || target.Obstacle != "" {
				t.Fatalf("%s is misjudged:\n%s", target.Name, textOf(test))
			}
		}
	}
	if len(tests) != 4 {
		t.Errorf("%d cases were explored", len(tests))
	}
}

func TestRivals(t *testing.T) {
	t.Parallel()
	tests := explored(t, testutil.Root(t), func(c *Config) {
		c.Packages, c.Run, c.Preemptions = []string{"./rivals"}, "^Test(TTAS|Ticket|MCS|ParkingMCS|CNA)$", 1
	})
	if len(tests) != 5 {
		t.Errorf("%d rivals were explored", len(tests))
	}
	for _, test := range tests {
		if test.Faulty() || test.Hindered() {
			t.Error(textOf(test))
		}
	}
}
