package cli

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/preset"
	"github.com/atomstress/atomstress/internal/simulated"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

func TestSweepRefusesBeforeRunning(t *testing.T) {
	t.Chdir(t.TempDir())
	m := simulated.New(t, simulated.Small, 1)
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
		"--resume nowhere --force":        "--plan",
		"--against HEAD --full --json":    "would spoil",
		"--force":                         "--out",
		"--against=":                      "empty",
		"--variants=":                     "empty",
		"--hang-after 0":                  "out of range",
		"--dry-run --against HEAD --json": "no verdict",
		"lwlock --variants sync-mutex,rwmutex --set spin=0,100":    "sync-mutex does not use it; rwmutex does not use it",
		"lwlock --variants tuned,sync-mutex:sublocks=4":            "sync-mutex does not use it",
		"lwlock --variants nimble --set wakeup=each,once":          "nimble does not use it",
		"lwlock --variants tuned:spin=1,tuned:spin=2 --set spin=3": "its own value",
		"lwlock --set preempt-for=2ms":                             "needs preempt",
		"lwlock --variants tuned,sync-mutex --sched kernel":        "--sched go",
		"--preset locks --sched kernel":                            "--sched go",
		"--json":                                                   "--against",
		"--preset ci --plan result.jsonl":                          "can't be used together",
	} {
		code, stdout, stderr := invokeOn(t, m, append([]string{"sweep"}, strings.Fields(args)...)...)
		if code != exitUsage || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("sweep %s: exit %d, stderr %q, want %q", args, code, stderr, want)
		}
	}
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("refusals left %v behind", left)
	}
}

func TestEveryPresetIsListedAndPlans(t *testing.T) {
	m := simulated.New(t, testutil.SysfsServer{Sockets: 2, Cores: 4, Threads: 2, Nodes: 1}, 1)
	listed := transcript(t, m, exitOK, "list")
	for _, preset := range preset.All() {
		if said := transcript(t, m, exitOK, "sweep --dry-run --preset "+preset.Name); !strings.Contains(said, "\nestimated time: ") || !strings.Contains(listed, preset.Purpose) {
			t.Error(said)
		}
	}
}

func TestListAndDryRun(t *testing.T) {
	m := simulated.New(t, simulated.Server, 1)
	testutil.Golden(t, "list.txt", transcript(t, m, exitOK, "list lookup"))
	testutil.Golden(t, "dry-run.txt", transcript(t, m, exitOK, "sweep fetch-add --workers 1,cpus,4cpus --precision 1% --no-plots --seed 0 --out here --dry-run"))
}

func TestASweepEndsWithWhatItCouldNotMeasure(t *testing.T) {
	m := simulated.New(t, testutil.SysfsServer{Sockets: 2, Cores: 2, Threads: 1, Nodes: 1}, 1)
	t.Chdir(t.TempDir())
	const sweep = "sweep fetch-add --variants reread,tuned --workers 2 --time 4s --no-plots "
	wantIn(t, transcript(t, m, exitCannotJudge, sweep+"--precision 0.001% --out wide"), "  tuned ", "atomstress: the time ran out with 1 of 1 point wider")
	transcript(t, m, exitCannotJudge, "sweep --resume wide --no-plots")

	m.Finish = func(_ simulated.Workload, reply *harness.Reply) { reply.Warning = "mbind is forbidden" }
	wantIn(t, transcript(t, m, exitCannotJudge, sweep+"--mem local,remote --out unbound"), "  tuned ", "atomstress: left out 1 point", "mbind is forbidden")
	transcript(t, m, exitCannotJudge, sweep+"--mem remote")
	m.Finish = func(_ simulated.Workload, reply *harness.Reply) { reply.Error = "a CPU went offline" }
	wantIn(t, transcript(t, m, exitCannotJudge, sweep+"--out offline"), "a CPU went offline", "to finish: atomstress sweep --resume offline")

	m.Finish = nil
	for dir, points := range map[string]int{"unbound": 2, "offline": 1} {
		transcript(t, m, exitOK, "sweep --no-plots --resume "+dir)
		if r := readSweep(t, dir); !r.Complete || len(r.Placements) != points {
			t.Errorf("%s has %d points, and is complete: %v", dir, len(r.Placements), r.Complete)
		}
	}
}

func TestFullAddsTheTableToAVerdict(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("old", nil, 0o666); err != nil {
		t.Fatal(err)
	}
	const sweep = "sweep fetch-add --variants reread,tuned --workers 1 --no-plots --against old"
	_, plain, _ := invokeOn(t, simulated.New(t, simulated.Small, 1), strings.Fields(sweep)...)
	_, full, _ := invokeOn(t, simulated.New(t, simulated.Small, 1), strings.Fields(sweep+" --full")...)
	if table, ends := strings.CutSuffix(full, plain); plain == "" || !ends || !strings.Contains(table, "tuned") {
		t.Errorf("without --full:\n%s\nwith it:\n%s", plain, full)
	}
}

func wantIn(t *testing.T, said string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(said, phrase) {
			t.Errorf("no %q in:\n%s", phrase, said)
		}
	}
}

func TestTheWarningsThatMatterMostAreShown(t *testing.T) {
	m := simulated.New(t, testutil.SysfsServer{Sockets: 2, Cores: 2, Threads: 1, Nodes: 1}, 1)
	testutil.SysfsTree{
		"sys/devices/system/cpu/cpu0/cpufreq/scaling_governor":            "powersave",
		"sys/devices/system/clocksource/clocksource0/current_clocksource": "hpet",
		"proc/sys/kernel/numa_balancing":                                  "1",
		"proc/sys/kernel/threads-max":                                     "130",
		"proc/loadavg":                                                    "9.00 9.00 9.00 9/100 1",
	}.WriteIn(t, m.Root())
	m.Finish = func(_ simulated.Workload, reply *harness.Reply) { reply.Warning = "memory is on another node" }
	t.Chdir(t.TempDir())
	said := transcript(t, m, exitOK, "sweep fetch-add --workers 1 --no-plots")
	wantIn(t, said, "sockets\nwarning: other load", "warning: memory is on another node", "more warning")
}

func TestAResultIsNeverOverwrittenOrResumedByMistake(t *testing.T) {
	m := simulated.New(t, simulated.Small, 1)
	t.Chdir(t.TempDir())
	const sweep = "sweep fetch-add --workers 1 --runs 1 --no-plots --out first"
	transcript(t, m, exitOK, sweep)
	sound, _ := os.ReadFile("first/result.jsonl")
	wantIn(t, transcript(t, m, exitUsage, sweep), "--force")
	wantIn(t, transcript(t, m, exitUsage, sweep+" --dry-run"), "--force")
	wantIn(t, transcript(t, m, exitUsage, "sweep --resume first --against first/result.jsonl"), "one build")
	for _, change := range []string{"lwlock", "--workers 2", "--variants tuned", "--set think=1us", "--runs 2", "--precision 1%", "--seed 0", "--label x", "--no-profile", "--sched go"} {
		wantIn(t, transcript(t, m, exitUsage, "sweep --resume first "+change), "use --plan")
	}
	m.Tool = func(_ string, tool *results.Tool) { tool.Binary = "another" }
	wantIn(t, transcript(t, m, exitUsage, "sweep --resume first"), "another binary")
	wantIn(t, transcript(t, simulated.New(t, testutil.SysfsServer{Sockets: 1, Cores: 4, Threads: 1}, 1), exitUsage, "sweep --resume first"), "another machine")
	if after, _ := os.ReadFile("first/result.jsonl"); len(sound) == 0 || !slices.Equal(after, sound) {
		t.Error("the result changed")
	}
	transcript(t, m, exitOK, sweep+" --force")
}

func TestSettingsAsVariantsAreStoredShownAndReplayed(t *testing.T) {
	const slower = "tuned:think=2us:place=spread"
	m := simulated.New(t, simulated.Small, 1)
	t.Chdir(t.TempDir())
	transcript(t, m, exitOK, "sweep lwlock --variants tuned,"+slower+" --set hold=0..1us+1us --workers 1 --slice 3ms --runs 1 --time 1s --no-plots --out first")
	wantIn(t, transcript(t, m, exitOK, "sweep --plan first --no-plots --out second"), "\n  "+slower+" ")
	r := readSweep(t, "second")
	if e := r.Header.Plan.Experiments[0]; !slices.Equal(e.Variants, []string{"tuned", slower}) || !slices.Equal(e.Params["hold"], []string{"0", "1us"}) || r.Series[0].Timing.Slice != 3*time.Millisecond {
		t.Errorf("the replay has %+v and %+v", e, r.Series[0].Timing)
	}
	for format, want := range map[string]string{"csv": ",1," + slower + ",", "bench": "/variant=" + slower + "/workers=1 ", "markdown": "| " + slower + " |"} {
		wantIn(t, transcript(t, m, exitOK, "export second --format "+format), want)
	}
	wantIn(t, transcript(t, m, exitOK, "sweep --plan second --workers 1,2 --slice 50ms --time 1m --dry-run"), "\n  slice     50ms 50ms\n")
}

func TestPlanReusesCalibrationAndSlices(t *testing.T) {
	m := simulated.New(t, simulated.Small, 1)
	t.Chdir(t.TempDir())
	transcript(t, m, exitOK, "sweep lwlock --variants tuned --workers 0.5cpus --runs 1 --no-plots --out first")
	stored := readSweep(t, "first")
	stored.Header.Plan.Calibration = 123
	for i := range stored.Series {
		stored.Series[i].Timing.Slice = 7 * time.Millisecond
	}
	var edited strings.Builder
	if err := errors.Join(results.Write(&edited, stored), os.WriteFile("first/result.jsonl", []byte(edited.String()), 0o666)); err != nil {
		t.Fatal(err)
	}
	transcript(t, m, exitOK, "sweep --plan first --no-plots --out second")
	if r := readSweep(t, "second"); r.Header.Plan.Calibration != 123 || slices.Max(r.Series[0].NS) != 7e6 {
		t.Errorf("calibration %v, slices %v", r.Header.Plan.Calibration, r.Series[0].Timing)
	}
	wantIn(t, transcript(t, m, exitOK, "sweep --plan first --dry-run --sysroot "+simulated.Server.Tree().Write(t)), "workers   192\n")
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
}
