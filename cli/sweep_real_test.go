package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/lwlock"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

// asProgram makes the test binary act as atomstress with the faulty scenario.
const asProgram = "ATOMSTRESS_TEST_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" || slices.Contains(os.Args, harness.ChildArgument) {
		Main(faultyScenario())
	}
	os.Exit(m.Run())
}

// faultyScenario is sound with one worker, and with more fails as its variant says.
func faultyScenario() scenarios.Scenario {
	s := scenarios.Scenario{Name: "faulty"}
	for name, fail := range map[string]func(*lwlock.Lock) error{
		"sound":  func(*lwlock.Lock) error { fmt.Print("chatter"); return nil },
		"wrong":  func(*lwlock.Lock) error { return errors.New("the sum is off") },
		"panics": func(*lwlock.Lock) error { panic("out of cheese") },
		"fatal":  func(*lwlock.Lock) error { new(sync.Mutex).Unlock(); return nil },
		"hangs": func(l *lwlock.Lock) error {
			var w lwlock.Worker[atomics.Tuned]
			w.Init(lwlock.Config{ID: 7, Kernel: true})
			w.Acquire(l, lwlock.Exclusive)
			w.Acquire(l, lwlock.Exclusive)
			return nil
		},
	} {
		s.Variants = append(s.Variants, scenarios.Variant{Name: name, Build: func(env *scenarios.Env) scenarios.Workload {
			lock, work := scenarios.Shared[lwlock.Lock](env), scenarios.Work(10)
			var verdict error
			return scenarios.Workload{
				Start: func(w *scenarios.Worker) scenarios.Batch {
					if w.ID == 1 {
						verdict = fail(lock)
					}
					return func(n int) { (work * scenarios.Work(n)).Do() }
				},
				Check:    func(uint64) error { return verdict },
				Describe: lock.String,
			}
		}})
	}
	return s
}

// programCommand runs the test binary as the program, in a process of its own.
func programCommand(t *testing.T, args ...string) (cmd *exec.Cmd, output *strings.Builder) {
	t.Helper()
	if harness.Race() {
		t.Skip("race builds refuse to time anything")
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd, output = exec.CommandContext(t.Context(), self, args...), new(strings.Builder)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), asProgram+"=1"), output, output
	return cmd, output
}

func runProgram(t *testing.T, wantCode int, args ...string) string {
	t.Helper()
	cmd, output := programCommand(t, args...)
	if cmd.Run(); cmd.ProcessState.ExitCode() != wantCode {
		t.Fatalf("%v: %v, want exit %d\n%s", args, cmd.ProcessState, wantCode, output)
	}
	return output.String()
}

func readSweep(t *testing.T, dir string) *results.Result {
	t.Helper()
	r, err := results.ReadFile(dir)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestSweepWritesTableResultAndPlots(t *testing.T) {
	dir := t.TempDir()
	output := runProgram(t, exitOK, "sweep", "lwlock", "--variants", "reread,tuned:think=20us", "--workers", "1,3", "--runs", "2", "--time", "1s", "--out", dir, "--label", "trial")
	r := readSweep(t, dir)
	if !r.Complete || len(r.Series) != 2*3*2 || len(r.Profiles) != 2*2 || len(r.Placements) != 2 {
		t.Errorf("complete %v with %d series, %d profiles, %d placements", r.Complete, len(r.Series), len(r.Profiles), len(r.Placements))
	}
	if h := r.Header; h.Label != "trial" || h.Plan.Calibration <= 0 || len(h.Tool.Binary) != 64 {
		t.Errorf("header %+v", h)
	}
	if _, err := os.Stat(filepath.Join(dir, "lwlock.png")); err != nil || !strings.Contains(output, "\nlwlock ") || strings.Contains(output, "\x1b") {
		t.Errorf("no plot (%v), no rows, or escape codes in a pipe:\n%s", err, output)
	}
}

func TestSweepRunsBothModelsAndEveryPlacement(t *testing.T) {
	for sched, variant := range map[string]string{"kernel": "tuned", "go": "sync-rwmutex"} {
		dir := t.TempDir()
		runProgram(t, exitOK, "sweep", "lwlock", "--variants", variant, "--place", "compact,cores,spread,none",
			"--workers", "2", "--runs", "1", "--time", "200ms", "--no-profile", "--no-plots", "--out", dir)
		if r := readSweep(t, dir); len(r.Series) != 4*2 || r.Series[0].Sched != sched {
			t.Errorf("want --sched %s: %+v", sched, r.Series)
		}
	}
}

func TestFaultsExitThreeAndNameTheVariant(t *testing.T) {
	for variant, want := range map[string]string{"wrong": "the sum is off", "panics": "out of cheese", "fatal": "unlock of unlocked mutex", "hangs": "worker 7"} {
		t.Run(variant, func(t *testing.T) {
			t.Parallel()
			dir, patience := t.TempDir(), "1m"
			if variant == "hangs" {
				patience = "1s"
			}
			output := runProgram(t, exitViolation, "sweep", "faulty", "--variants", "sound,"+variant, "--workers", "1,2", "--time", "500ms", "--hang-after", patience, "--out", dir)
			if !strings.Contains(output, want) || !strings.Contains(output, "faulty") || runtime.GOOS == "linux" && !strings.Contains(output, "variant "+variant) {
				t.Errorf("the report lacks %q or the names:\n%s", want, output)
			}
			if readSweep(t, dir).Complete {
				t.Error("the result says that it is complete")
			}
		})
	}
}

func TestAgainstRefusesAStranger(t *testing.T) {
	output := runProgram(t, exitUsage, "sweep", "fetch-add", "--workers", "1", "--against", testutil.Program(t, "go"), "--out", t.TempDir())
	if !strings.Contains(output, "another build of atomstress") {
		t.Error(output)
	}
}
