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
	"time"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/preset"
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
	output := runProgram(t, exitOK, "sweep", "--workers", "1,3", "--runs", "2", "--time", "4s", "--out", dir, "--label", "trial")
	r := readSweep(t, dir)
	const points, variantPoints = 3 * 2, (4 + 5 + 4) * 2
	if !r.Complete || len(r.Series) != (variantPoints+points)*2 || len(r.Profiles) != variantPoints || len(r.Placements) != points {
		t.Errorf("complete %v with %d series, %d profiles, %d placements", r.Complete, len(r.Series), len(r.Profiles), len(r.Placements))
	}
	if h := r.Header; h.Label != "trial" || h.Plan.Calibration <= 0 || len(h.Tool.Binary) != 64 {
		t.Errorf("header %+v", h)
	}
	for _, name := range []string{"fetch-or", "lwlock", "bufstate"} {
		if _, err := os.Stat(filepath.Join(dir, name+".png")); err != nil || !strings.Contains(output, "\n"+name+" ") {
			t.Errorf("%s lacks its plot (%v) or its rows:\n%s", name, err, output)
		}
	}
	if strings.Contains(output, "\x1b") {
		t.Error("escape codes went to a pipe")
	}
	if again := runProgram(t, exitUsage, "sweep", "--out", dir); !strings.Contains(again, "--force") || len(readSweep(t, dir).Series) != len(r.Series) {
		t.Errorf("a second sweep into the folder said: %s", again)
	}
}

func TestSweepRunsBothModelsAndEveryPlacement(t *testing.T) {
	for _, sched := range []string{"kernel", "go"} {
		dir := t.TempDir()
		runProgram(t, exitOK, "sweep", "lwlock", "--variants", "tuned,sync-rwmutex", "--sched", sched, "--place", "compact,cores,spread,none",
			"--set", "reads=0,90", "--workers", "2", "--runs", "1", "--time", "1s", "--no-profile", "--no-plots", "--out", dir)
		r := readSweep(t, dir)
		warned := slices.ContainsFunc(r.Warnings, func(w results.Warning) bool { return strings.Contains(w.Text, "hand-off") })
		if len(r.Series) != 4*2*3 || r.Series[0].Sched != sched || warned != (sched == "kernel") {
			t.Errorf("--sched %s: %d series, warnings %v", sched, len(r.Series), r.Warnings)
		}
	}
}

func TestFaultsExitThreeAndNameTheVariant(t *testing.T) {
	for variant, want := range map[string]string{"wrong": "the sum is off", "panics": "out of cheese", "fatal": "unlock of unlocked mutex", "hangs": "worker 7"} {
		t.Run(variant, func(t *testing.T) {
			dir, patience := t.TempDir(), "1m"
			if variant == "hangs" {
				patience = "2s"
			}
			output := runProgram(t, exitViolation, "sweep", "faulty", "--variants", "sound,"+variant, "--workers", "1,2", "--time", "1s", "--hang-after", patience, "--out", dir)
			if !strings.Contains(output, want) || !strings.Contains(output, "faulty") || runtime.GOOS == "linux" && !strings.Contains(output, "variant "+variant) {
				t.Errorf("the report lacks %q or the names:\n%s", want, output)
			}
			if readSweep(t, dir).Complete {
				t.Error("the result says that it is complete")
			}
		})
	}
}

func TestSweepRefusesBeforeRunning(t *testing.T) {
	t.Chdir(t.TempDir())
	for args, want := range map[string]string{
		"lwlok":                    "lwlock",
		"--variants hoistd":        "hoisted",
		"--variants reread,hoistd": "hoisted",
		"--set raeds=1":            "reads",
		"--set reads":              "name=value",
		"--set reads=101":          "0 to 100",
		"--set think=NaN":          "unit",
		"lwlock --variants rwmutex:preempt=5 --dry-run": "only the strategies",
		"--preset thraed":                 "thread",
		"--preset ci bufstate":            "fetch-add",
		"--place core":                    "compact",
		"--sched os":                      "kernel",
		"--mem 4096":                      "interleave",
		"--cpus 8191":                     "8191",
		"--workers 0":                     "out of range",
		"--workers=":                      "empty",
		"--workers 8..2":                  "backwards",
		"--workers 1..8192":               "100000",
		"--runs 0":                        "out of range",
		"--runs=-1":                       "whole number",
		"--slice 0":                       "out of range",
		"--variants tuned:place=core":     "compact",
		"--set think=1us..2us":            "needs a step",
		"--time 0":                        "out of range",
		"--time=-5s":                      "out of range",
		"--time 9999h":                    "out of range",
		"--time 1ms":                      "at least --time",
		"--precision NaN%":                "percentage",
		"--precision 1% --runs 3":         "leave out",
		"--sysroot .":                     "--dry-run",
		"--resume nowhere":                "nowhere",
		"--resume nowhere --workers 2":    "--plan",
		"--json":                          "--against",
		"--preset ci --plan result.jsonl": "can't be used together",
	} {
		code, stdout, stderr := invoke(t, append([]string{"sweep"}, strings.Fields(args)...)...)
		if code != exitUsage || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("sweep %s: exit %d, stderr %q, want %q", args, code, stderr, want)
		}
	}
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("refusals left %v behind", left)
	}
}

func TestEveryPresetPlans(t *testing.T) {
	_, listed, _ := invoke(t, "list")
	for _, preset := range preset.All() {
		code, stdout, stderr := invoke(t, "sweep", "--preset", preset.Name, "--dry-run")
		if code != exitOK || !strings.Contains(stdout, "\nestimated time: ") || !strings.Contains(listed, preset.Purpose) {
			t.Errorf("%s: exit %d\n%s%s", preset.Name, code, stdout, stderr)
		}
	}
}

func TestSettingsAsVariantsAreStoredShownAndReplayed(t *testing.T) {
	const slower = "tuned:think=2us:place=spread"
	first, second := t.TempDir(), t.TempDir()
	runProgram(t, exitOK, "sweep", "lwlock", "--variants", "tuned, "+slower, "--set", "hold=0..1us+1us", "--workers", "1", "--slice", "3ms",
		"--runs", "1", "--time", "1s", "--no-profile", "--no-plots", "--out", first)
	output := runProgram(t, exitOK, "sweep", "--plan", first, "--no-plots", "--out", second)
	r := readSweep(t, second)
	if e := r.Header.Plan.Experiments[0]; !slices.Equal(e.Variants, []string{"tuned", slower}) || !slices.Equal(e.Params["hold"], []string{"0", "1us"}) ||
		r.Series[0].Timing.Slice != 3*time.Millisecond || !strings.Contains(output, "\n  "+slower+" ") {
		t.Errorf("the replay has %+v and %+v, and said:\n%s", e, r.Series[0].Timing, output)
	}
	for format, want := range map[string]string{"csv": ",1," + slower + ",", "bench": "/variant=" + slower + "/workers=1 ", "markdown": "| " + slower + " |"} {
		if _, stdout, _ := invoke(t, "export", second, "--format", format); !strings.Contains(stdout, want) {
			t.Errorf("no %q in:\n%s", want, stdout)
		}
	}
	_, stdout, _ := invoke(t, "sweep", "--plan", second, "--workers", "1,2", "--slice", "50ms", "--time", "1m", "--dry-run")
	if !strings.Contains(stdout, "\n  slice     50ms 50ms\n  rounds    ") {
		t.Error(stdout)
	}
}

func unpackMachine(t *testing.T, name string) string {
	t.Helper()
	root := t.TempDir()
	if output, err := exec.Command(testutil.Program(t, "tar"), "-xzf", testutil.Shared(t, "topologies/"+name+".tar.gz"), "-C", root).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return root
}

func TestPlansForTheFourSocketServer(t *testing.T) {
	root := unpackMachine(t, "intel-4s-smt")
	_, stdout, _ := invoke(t, "sweep", "--dry-run", "--sysroot", root)
	_, last, _ := strings.Cut(stdout, "\nestimated time: ")
	if took, err := time.ParseDuration(strings.TrimSpace(last)); err != nil || took > 15*time.Minute || !strings.Contains(stdout, " 18 19 36 37 54 55 72 73 144 145 216 288 360 432\n") {
		t.Errorf("the default plan is:\n%s", stdout)
	}
	if _, stdout, _ := invoke(t, "sweep", "--preset", "thread", "--dry-run", "--sysroot", root); !strings.Contains(stdout, " 1 50 100 150 200 252 304 356 395 434\n") {
		t.Errorf("the thread preset is:\n%s", stdout)
	}

	dir := t.TempDir()
	runProgram(t, exitOK, "sweep", "fetch-add", "--variants", "tuned", "--workers", "1,0.5cpus", "--runs", "1", "--time", "1s", "--no-profile", "--no-plots", "--out", dir)
	if _, stdout, _ := invoke(t, "sweep", "--plan", dir, "--dry-run", "--sysroot", root); !strings.Contains(stdout, "workers   1 72\n") {
		t.Errorf("a stored plan became:\n%s", stdout)
	}
}

func TestPlanReusesCalibrationAndSlices(t *testing.T) {
	first, second := t.TempDir(), t.TempDir()
	runProgram(t, exitOK, "sweep", "lwlock", "--variants", "tuned", "--workers", "1", "--runs", "1", "--time", "300ms", "--no-profile", "--no-plots", "--out", first)
	stored := readSweep(t, first)
	stored.Header.Plan.Calibration = 123
	for i := range stored.Series {
		stored.Series[i].Timing.Slice = 7 * time.Millisecond
	}
	var edited strings.Builder
	if err := errors.Join(results.Write(&edited, stored), os.WriteFile(filepath.Join(first, "result.jsonl"), []byte(edited.String()), 0o666)); err != nil {
		t.Fatal(err)
	}
	runProgram(t, exitOK, "sweep", "--plan", first, "--no-plots", "--out", second)
	r := readSweep(t, second)
	if r.Header.Plan.Calibration != 123 || r.Series[0].Timing.Slice != 7*time.Millisecond || slices.Min(r.Series[0].NS) < 6e6 {
		t.Errorf("calibration %v, slices %v", r.Header.Plan.Calibration, r.Series[0].NS)
	}
}

func TestAgainstRefusesAStranger(t *testing.T) {
	output := runProgram(t, exitUsage, "sweep", "fetch-add", "--workers", "1", "--against", testutil.Program(t, "go"), "--out", t.TempDir())
	if !strings.Contains(output, "another build of atomstress") {
		t.Error(output)
	}
}
