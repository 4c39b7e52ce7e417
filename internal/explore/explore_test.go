package explore

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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

// judge holds each test to what its name says. In one "OfEachKind", so is each subtest.
func judge(t *testing.T, tests map[string]*findings.Test, count int) {
	t.Helper()
	if len(tests) != count {
		t.Errorf("%d tests were explored, not %d", len(tests), count)
	}
	words := map[findings.Kind]string{
		findings.Race: "Race", findings.Deadlock: "Deadlock", findings.Leak: "Leak", findings.Livelock: "Livelock", findings.Panic: "Panic", findings.Failure: "Failure",
	}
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
			if strings.HasSuffix(name, "OfEachKind") && (target.Fault == nil || target.Name == name) {
				t.Errorf("nothing was found in %s", target.Name)
			}
		}
		if !strings.HasPrefix(name, "Test"+said) {
			t.Errorf("%s was found %s:\n%s", name, said, textOf(test))
		}
	}
}

// named returns a pattern for the tests in testdata/plain that match one expression and not another, and their number.
func named(t *testing.T, with, without string) (pattern string, count int) {
	t.Helper()
	files, _ := filepath.Glob("testdata/plain/*_test.go")
	var names []string
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(`(?m)^func (Test\w+)\(t `).FindAllStringSubmatch(string(source), -1) {
			if regexp.MustCompile(with).MatchString(match[1]) && !regexp.MustCompile(without).MatchString(match[1]) {
				names = append(names, match[1])
			}
		}
	}
	return "^(" + strings.Join(names, "|") + ")$", len(names)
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
	pattern, count := named(t, "", "AtRandom|UnderStress|Stuck|Slowly|Livelock|Outcomes")
	tests := explored(t, "testdata/plain", func(c *Config) { c.Run = pattern })
	judge(t, tests, count)
	source, err := os.ReadFile("testdata/plain/faults_test.go")
	if err != nil {
		t.Fatal(err)
	}
	line := 1 + slices.IndexFunc(strings.Split(string(source), "\n"), func(line string) bool { return strings.HasSuffix(line, "// blocked here") })
	blocked := fmt.Sprintf("testdata/plain/faults_test.go:%d is blocked: Lock lock() // blocked here", line)
	mustSay(t, tests["TestDeadlockOfOrder"], "with 1 preemption:", "IS PREEMPTED before: Lock", "g2 "+blocked, "g3 "+blocked)
	mustSay(t, tests["TestDeadlockBehindSpin"], "more steps")
	mustSay(t, tests["TestRaceRightAfterGo"], "g1 reads at:", "if ran {", "g2 writes at:", "g2 was started at:")
	mustSay(t, tests["TestFailureOfABA"], "CompareAndSwap succeeds: 0 -> 1", "CompareAndSwap succeeds: 1 -> 0", "CompareAndSwap succeeds: 0 -> 5")
	mustSay(t, tests["TestPanicOfSecondClose"], "panics at:", "plain.TestPanicOfSecondClose.func1 close(done)")
	mustSay(t, tests["TestSoundLeavesAWorker"], "a worker is left idle at testdata/plain/sound_test.go:")
	mustSay(t, tests["TestSoundOnlyOnce"], "10 schedules in a new process")
	mustSay(t, tests["TestSoundWithFiles"], "not controlled in TestSoundWithFiles: os.ReadDir (I/O)")
	mustSay(t, tests["TestSoundSpinners"], "TestSoundSpinners/polling: 3 goroutines, exhaustive up to 2 preemptions")
	mustSay(t, tests["TestHinderedByACrash"], "exit status 7")
	if fault := tests["TestDeadlockBesideATicker"].Targets[0].Fault; fault != nil && len(fault.Steps) > 20 {
		t.Errorf("the ticks are not folded:\n%s", textOf(tests["TestDeadlockBesideATicker"]))
	}
	if notes := tests["TestSoundContexts"].Uncontrolled; len(notes) > 0 {
		t.Errorf("contexts are not controlled: %q", notes)
	}
}

func TestLongSchedules(t *testing.T) {
	testutil.Long(t)
	t.Parallel()
	pattern, count := named(t, "Slowly|Livelock", "Stuck")
	judge(t, explored(t, "testdata/plain", func(c *Config) { c.Run = pattern }), count)
}

// Each outcome that the programs have under Go's own scheduler must be one that explore finds.
func TestBehavesAsGoDoes(t *testing.T) {
	outcomes := func(run func()) []string {
		file := filepath.Join(t.TempDir(), "outcomes")
		t.Setenv("OUTCOMES", file)
		run()
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		return slices.Compact(slices.Sorted(strings.Lines(string(text))))
	}
	real := outcomes(func() {
		command := exec.Command(testutil.Program(t, "go"), "test", "-vet=off", "-run=Outcomes", "-count=50", "-cpu=1,4")
		command.Dir = "testdata/plain"
		if out, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	})
	found := outcomes(func() {
		judge(t, explored(t, "testdata/plain", func(c *Config) { c.Run, c.Preemptions, c.Random = "Outcomes", 2, 1500 }), 1)
	})
	for _, outcome := range real {
		if !slices.Contains(found, outcome) {
			t.Errorf("explore never found %s", outcome)
		}
	}
	// Two goroutines of three steps each can be interleaved in 6!/(3!3!) ways.
	for program, want := range map[string]int{"orders:": 20, "senders:": 6, "deadline:": 1, "misuse:": 1, "bubble:": 2, "order of cancelling:": 2} {
		if got := slices.DeleteFunc(slices.Clone(found), func(outcome string) bool { return !strings.HasPrefix(outcome, program) }); len(got) != want {
			t.Errorf("want %d outcomes, not %q", want, got)
		}
	}
}

func TestGoroutinesFromInitAndIdleWorkers(t *testing.T) {
	t.Setenv("SERVER", "1")
	tests := explored(t, "testdata/plain", func(c *Config) { c.Run, c.Leaks = "Server|LeavesAWorker", true })
	mustSay(t, tests["TestSoundWithAServerFromInit"], "ok TestSound", "not controlled in TestSoundWithAServerFromInit: goroutines")
	mustSay(t, tests["TestSoundLeavesAWorker"], "FAULT TestSoundLeavesAWorker: leak")
}

func TestWhatIsNotCoveredIsNoPass(t *testing.T) {
	t.Parallel()
	tests := explored(t, "testdata/plain", func(c *Config) { c.Run, c.Time = "Stuck", 300*time.Millisecond })
	mustSay(t, tests["TestStuckInAPipe"], "not checked", "at beyond_test.go:", "os.Pipe")
	mustSay(t, tests["TestStuckForTooLong"], "not checked", "raise --time")
	mustSay(t, tests["TestStuckWithoutStacks"], "not checked", "runtime.Stack")
}

func TestFewSchedulesAreNoPass(t *testing.T) {
	test := &findings.Test{Targets: []findings.Target{{Preemptions: 0, Random: 99}, {Preemptions: -1, Random: 100}, {Preemptions: 1}, {Preemptions: -1, All: true}}}
	asked := findings.Settings{Preemptions: 9, Random: 1000}
	demandCoverage(test, asked, true)
	for i, target := range test.Targets {
		if (target.Obstacle != "") != (i == 0) {
			t.Errorf("%+v", target)
		}
	}
	if demandCoverage(test, asked, false); test.Targets[3].Obstacle == "" {
		t.Error("a test passes with no check for races")
	}
}

func TestRandomSchedulesFindWhatTheBoundLeavesOut(t *testing.T) {
	t.Parallel()
	pattern, count := named(t, "AtRandom|Exclusion|DeadlockBehindSpin|UnderStress", "Stuck")
	judge(t, explored(t, "testdata/plain", func(c *Config) { c.Run, c.Preemptions, c.Random = pattern, -1, 5000 }), count)
}

func TestOldLanguageKeepsItsMeaning(t *testing.T) {
	t.Parallel()
	judge(t, explored(t, "testdata/old", func(*Config) {}), 2)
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
	testutil.Long(t)
	t.Parallel()
	dir := withAtomstress(t, "testdata/locks")
	before, _ := os.ReadFile(filepath.Join(dir, "go.mod"))
	judge(t, explored(t, dir, func(c *Config) { c.Run = "Deadlock|Livelock|Failure|Sound(MCS|Parking|Ticket|Mutex|RWMutex|Channel)" }), 14)
	judge(t, explored(t, dir, func(c *Config) { c.Run, c.Preemptions = "Ours|Semaphore", 1 }), 2)
	if after, _ := os.ReadFile(filepath.Join(dir, "go.mod")); string(after) != string(before) {
		t.Errorf("go.mod has become:\n%s", after)
	}
}

func TestRivals(t *testing.T) {
	testutil.Long(t)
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
