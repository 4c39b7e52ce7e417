package cli

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/testutil"
)

// commandSweep has one point, and writes to out.
func commandSweep(runs string, args ...string) []string {
	return append([]string{"sweep", "--workers", "1", "--runs", runs, "--slice", "1ms", "--no-plots", "--out", "out"}, args...)
}

func wordsOf(path string) []string {
	content, _ := os.ReadFile(path)
	return strings.Fields(string(content))
}

func wantAll(t *testing.T, output string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(output, phrase) {
			t.Errorf("no %q in:\n%s", phrase, output)
		}
	}
}

// strays leaves a background process and a daemon, and notes them in pids.
const strays = `sleep 600 & echo $! >>pids; (setsid sleep 600 & echo $! >>pids); `

func straysAreGone(t *testing.T) bool {
	pids := wordsOf("pids")
	if len(pids) == 0 {
		t.Fatal("nothing was started")
	}
	return !slices.ContainsFunc(pids, func(pid string) bool {
		state, _ := processState("/proc/" + pid + "/stat")
		return state != ""
	})
}

func TestCommandsAreInterleavedOnTheirCPUs(t *testing.T) {
	t.Chdir(t.TempDir())
	allowed, err := machine.Affinity()
	if err != nil {
		t.Fatal(err)
	}
	cpu := fmt.Sprint(allowed[len(allowed)-1])
	args := commandSweep("8", "--cpus", cpu, "--seed", "1", "--rate", `rate (\S+)`, "--set", "x=$(exit);", "--time", "1s")
	rates := map[string]float64{"a": 0.00125, "b": 3.5e15}
	for _, name := range []string{"a", "b"} {
		note := func(step string) string {
			return fmt.Sprintf(`%s=echo %[1]s:%s:{workers}:{cpus}:{x}:$(grep Cpus_allowed_list /proc/self/status | cut -f2) >>log`, name, step)
		}
		args = append(args, "--setup", note("up"), "--teardown", note("down"), "--command", note("run")+fmt.Sprint("; echo rate 1; echo >&2 rate ", rates[name]))
	}
	wantAll(t, runProgram(t, exitOK, args...), `a: read 0.00125 a second from "rate 0.00125", the last of 2 lines`)

	var order string
	for steps := range slices.Chunk(wordsOf("log"), 3) {
		name := steps[0][:1]
		for i, step := range []string{"up", "run", "down"} {
			if want := strings.Join([]string{name, step, "1", cpu, "$(exit);", cpu}, ":"); steps[i] != want {
				t.Fatalf("got %s, want %s", steps[i], want)
			}
		}
		order += name
	}
	if !regexp.MustCompile(`^(ab|ba)*(abba|baab)(ab|ba)*$`).MatchString(order) {
		t.Errorf("the commands were not in shuffled rounds: %s", order)
	}
	point := analysis.Summarize(readSweep(t, "out")).Curves[0].Points[0]
	for name, want := range rates {
		if got := point.Variant(name).Throughput; got.Runs != 8 || math.Abs(got.Value/want-1) > 1e-5 {
			t.Errorf("%s: %+v, want %g", name, got, want)
		}
	}
}

func TestAFailedCommandIsResumed(t *testing.T) {
	t.Chdir(t.TempDir())
	commands := []string{"--command", "a=test -e mended || ! grep -qs '\"series\"' out/*.jsonl"}
	wantAll(t, runProgram(t, exitViolation, commandSweep("3", append(commands, "--time", "1s")...)...), "exit status 1", "--resume out --command")
	os.WriteFile("mended", nil, 0o666)
	wantAll(t, runProgram(t, exitUsage, "sweep", "--resume", "out"), "never runs them")
	runProgram(t, exitOK, append([]string{"sweep", "--resume", "out", "--no-plots"}, commands...)...)
	r := readSweep(t, "out")
	if s := r.Series[0]; !r.Complete || len(r.Series) != 3*2 || s.Ops[0] != 1 || s.Cost.Invocations < len(s.Ops) || s.Cost.PeakBytes == 0 || r.Header.Plan.Experiments[0].Unit != "runs" {
		t.Errorf("%d series, the first %+v, in %s", len(r.Series), s, r.Header.Plan.Experiments[0].Unit)
	}
}

func TestAPrintedTimeIsNoRate(t *testing.T) {
	t.Chdir(t.TempDir())
	wantAll(t, runProgram(t, exitUsage, commandSweep("2", "--command", "a=echo 30 ns/op", "--rate", `(\d+)`)...), "variant a", "is a time", "--duration")
}

func TestInterruptedCommandIsTornDown(t *testing.T) {
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: exitInterrupted, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Chdir(t.TempDir())
			cmd, output := programCommand(t, "sweep", "--setup", "a=trap '' TERM; "+strays, "--command", "a=echo $$ >>pids; exec sleep 600", "--teardown", "a=sleep 0.1; echo down >downs")
			cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			eventually(t, "the command", func() bool { return len(wordsOf("pids")) == 3 })
			syscall.Kill(-cmd.Process.Pid, signal) // As a terminal does.
			if cmd.Wait(); signal == syscall.SIGKILL {
				eventually(t, "the end of the strays", func() bool { return straysAreGone(t) })
			}
			if cmd.ProcessState.ExitCode() != code || !straysAreGone(t) || len(wordsOf("downs")) != 1 {
				t.Errorf("%v, strays gone %v, %v\n%s", cmd.ProcessState, straysAreGone(t), wordsOf("downs"), output)
			}
		})
	}
}

func TestSlowCommandsAreRefusedWithinTheBudget(t *testing.T) {
	testutil.Long(t)
	t.Parallel() // It mostly waits.
	wantAll(t, runProgram(t, exitUsage, commandSweep("50", "--command", "a=sleep 0.3", "--time", "3s", "--out", t.TempDir())...), "needs about --time")
	wantAll(t, runProgram(t, exitUsage, commandSweep("1", "--command", "a=echo begun; sleep 600", "--time", "100ms", "--out", t.TempDir())...), "--time 100ms is too short", "\n  begun")
}

func TestCheckFailsACommandThatGotSlower(t *testing.T) {
	testutil.Long(t)
	t.Chdir(t.TempDir())
	commands := []string{"--command", "a=echo 100", "--command", "b=cat rate"}
	os.WriteFile("rate", []byte("200"), 0o666)
	runProgram(t, exitOK, commandSweep("12", append(commands, "--rate", `(\d+)`, "--time", "2s")...)...)
	runProgram(t, exitOK, "baseline", "save", "out")
	wantAll(t, runProgram(t, exitUsage, "check", "--command", "c=true"), "no baseline has a command named c")
	os.WriteFile("rate", []byte("2"), 0o666)
	runProgram(t, exitRegression, append([]string{"check", "--no-plots", "--time", "8s"}, commands...)...)
}

func TestBadCommandFlagsAreRefused(t *testing.T) {
	for args, says := range map[string]string{
		"--command true":                                "NAME='COMMAND'",
		"--command a=":                                  "NAME='COMMAND'",
		"--command a=x --command a=y":                   "twice",
		"--command yardstick=x":                         "already taken",
		"--command a=x --setup b=y":                     "no --command has that name",
		"--rate (1)":                                    "add --command",
		"--command a=x --rate (":                        "missing closing",
		"--command a=x --rate 1":                        "has no group",
		"--command a=x --rate (1) --duration (1)":       "give one of them",
		"--command a=x --decimal ,":                     "add --rate",
		"--command a=x --rate (1) --decimal x":          "neither a point",
		"--command a=x --sched go":                      "leave out --sched",
		"--command a=x --set-up a=x":                    "unknown flag",
		"--command a={n} --set n=1 --variants a:n=1..3": "not a range",
		"--command a=x --set n=1":                       "no command has {n}",
		"--command a={workers} --set workers=1":         "choose it with --workers",
		"--command a=x --mem interleave":                "numactl",
		"--command a=x --against HEAD":                  "give each a --command",
		"--command a=x --preset ci":                     "leave out --preset",
		"lwlock --command a=x":                          "give --rate",
		"lwlock --command tuned=x --rate (1)":           "already taken",
		"--command a=$(({n})) --set n=1,x":              "not a whole number",
		"--command a={n} --set n=1..9 --variants a:m=1": "unknown command setting",
	} {
		if code, _, stderr := invoke(t, append([]string{"sweep", "--dry-run"}, strings.Fields(args)...)...); code != exitUsage || !strings.Contains(stderr, says) {
			t.Errorf("%s: exit %d, %s", args, code, stderr)
		}
	}
}

// runExample runs the shell block of a section of docs/programs.md, shortened by
// the replacements, and returns the first point that it wrote to out.
func runExample(t *testing.T, section, path, out string, replacements ...string) analysis.Point {
	program, _ := programCommand(t)
	page, err := os.ReadFile(filepath.Join(testutil.Root(t), "docs", "programs.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, below, _ := strings.Cut(string(page), "\n## "+section+"\n")
	block := func(language string) string {
		_, rest, _ := strings.Cut(below, "```"+language+"\n")
		code, _, _ := strings.Cut(rest, "```")
		return code
	}
	script := block("sh")
	for pair := range slices.Chunk(append(replacements, "--workers 1,cpus --runs 6", "--workers 2 --runs 2 --no-plots"), 2) {
		wantAll(t, script, pair[0])
		script = strings.ReplaceAll(script, pair[0], pair[1])
	}
	// Another user cannot enter t.TempDir or the test's own folder, and a socket needs a short path.
	dir, err := os.MkdirTemp("", "programs")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	binary, err := os.ReadFile(program.Path)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string][]byte{"atomstress": binary, "mutex.c": []byte(block("c"))} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	// The example's first server is outside the sweep, and would outlive a failure.
	shell := exec.Command("sh", "-ec", "trap 'if [ -e large/postmaster.pid ]; then pg_ctl -D large stop; fi' EXIT\n"+script)
	shell.Env = []string{asProgram + "=1", "HOME=" + dir, "PATH=" + dir + ":" + path + ":" + os.Getenv("PATH")}
	if err := testutil.Unprivileged(shell, dir); err != nil {
		t.Fatal(err)
	}
	if output, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if left, _ := filepath.Glob(filepath.Join(dir, "*", "postmaster.pid")); len(left) > 0 {
		t.Errorf("a server was not stopped: %v", left)
	}
	return analysis.Summarize(readSweep(t, filepath.Join(dir, out))).Curves[0].Points[0]
}

func TestPostgreSQLExample(t *testing.T) {
	testutil.Long(t)
	bin, err := testutil.PostgresBinDir()
	if err != nil {
		testutil.Missing(t, "PostgreSQL's server and pgbench")
	}
	point := runExample(t, "Two PostgreSQL servers", bin, "buffers", "-s 5", "-s 1", "-T 5", "-t 500")
	if ratio := point.Variant("small").Ratio; ratio.Runs != 2 || !(ratio.Value > 0) {
		t.Errorf("%+v", ratio)
	}
}

func TestCLockExample(t *testing.T) {
	testutil.Long(t)
	point := runExample(t, "A C lock beside ours", filepath.Dir(testutil.Program(t, "gcc")), "locks", "--out", "--time 2s --out")
	if ratio := point.Variant("pthread").Ratio; ratio.Runs != 2 || !(ratio.Value > 0) {
		t.Errorf("%+v", ratio)
	}
}
