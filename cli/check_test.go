package cli

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/baseline"
	"github.com/atomstress/atomstress/internal/simulated"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

// withBaseline returns a machine that has just saved a baseline named ci, in a new
// working directory, from a sweep with some more flags.
func withBaseline(t *testing.T, flags string) *simulated.Machine {
	m := simulated.New(t, simulated.Small, 1)
	t.Chdir(t.TempDir())
	transcript(t, m, exitOK, "sweep fetch-add --variants gcc,tuned --workers 1,2 --time 5s --no-plots --no-profile --out day "+flags)
	transcript(t, m, exitOK, "baseline save day --name ci")
	return m
}

// slowTuned makes that variant of this build a fifth slower.
func slowTuned(m *simulated.Machine) {
	rate := m.Rate
	m.Rate = func(w simulated.Workload) float64 {
		if w.Name == "tuned" && w.Program == "" {
			return 0.8 * rate(w)
		}
		return rate(w)
	}
}

func TestWhatAVerdictPrints(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the golden file has paths with slashes")
	}
	m := simulated.New(t, simulated.Small, 1)
	var said string
	t.Run("in an empty folder", func(t *testing.T) {
		t.Chdir(t.TempDir())
		said = transcript(t, m, exitCannotJudge, "check --json")
		transcript(t, m, exitOK, "sweep fetch-add --variants gcc,tuned --workers 1,2 --time 5s --no-plots --no-profile --out day")
		said += transcript(t, m, exitOK, "baseline save day") + transcript(t, m, exitOK, "baseline list")
		said += transcript(t, m, exitOK, "check --no-plots --out same") + transcript(t, m, exitCannotJudge, "check --rebuild")
		slowTuned(m)
		said += transcript(t, m, exitRegression, "check --no-rebuild --markdown --no-plots --out slower")
		said += transcript(t, m, exitOK, "baseline history day same slower")
		// The simulator needs no real program, only a file of its name.
		said += transcript(t, m, exitRegression, "sweep fetch-add --variants tuned --workers 1 --against day/result.jsonl --json --no-plots --out two")
	})
	// The last digits of a number depend on the architecture.
	testutil.Golden(t, "verdicts.txt", regexp.MustCompile(`(\.\d{4})\d+`).ReplaceAllString(said, "$1"))
}

func TestNoFlagOfAVerdictIsIgnored(t *testing.T) {
	m := withBaseline(t, "")
	for line, want := range map[string]string{
		"check --force":                        "--out",
		"check --out day":                      "--force",
		"check --time 1ms":                     "too short",
		"check --time 0s":                      "out of range",
		"check --name=":                        "empty",
		"check --rebuild --absolute":           "choose one",
		"check --rate (.*)":                    "--command",
		"check --command a=true":               "no baseline has a command",
		"compare day day --out=":               "empty",
		"baseline save day --widen":            "--add",
		"baseline history day --dir baselines": "give its path",
		"sweep --threshold 5%":                 "--against",
		"sweep --unsure fail":                  "--against",
		"sweep --command a=true --markdown":    "second --command",
		"sweep --against HEAD --absolute":      "--absolute",
	} {
		wantIn(t, strings.SplitN(transcript(t, m, exitUsage, line), "\n", 2)[1], want)
	}
}

func TestCheckFindsItsBaselines(t *testing.T) {
	m := withBaseline(t, "--cpus 0")
	files, err := baseline.List("baselines")
	if err != nil {
		t.Fatal(err)
	}
	class := files[0].Class
	content, err := os.ReadFile(files[0].Path)
	if err != nil {
		t.Fatal(err)
	}
	store := func(path string, changes ...string) {
		edited := strings.NewReplacer(changes...).Replace(string(content))
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(edited), 0o666)); err != nil || edited == string(content) {
			t.Fatalf("%q changed nothing, or: %v", changes, err)
		}
	}

	// A baseline of part of the machine is replayed on that part, with its calibration.
	wantIn(t, transcript(t, m, exitOK, "check --out part"), filepath.Join("part", "compare-fetch-add.png"))
	if r, err := results.ReadFile("part"); err != nil || !r.Complete || r.Header.Machine.CPUs != 1 {
		t.Errorf("the replay: %v", err)
	}

	store("foreign/other/ci.jsonl", class, "other")
	wantIn(t, transcript(t, m, exitCannotJudge, "check --dir foreign"), "no baseline")
	wantIn(t, transcript(t, m, exitOK, "check --dir foreign --other-machine --no-plots"), "machine class: was other")

	// One from before its scenario had a parameter still meets its points.
	store("earlier/"+class+"/ci.jsonl", `"think":"0",`, "", `"think":["0"],`, "")
	wantIn(t, transcript(t, m, exitOK, "check --dir earlier --no-plots --json"), `"think": "0"`)
	transcript(t, m, exitOK, "compare earlier/"+class+"/ci.jsonl day")

	// Of several, each is checked, and the worst verdict is the exit status.
	store("baselines/"+class+"/torn.jsonl", `"complete":true`, `"complete":false`)
	wantIn(t, transcript(t, m, exitCannotJudge, "check --unsure pass --no-plots"), "No regression", "torn.jsonl is")
	transcript(t, m, exitOK, "check --name ci --no-plots")
	slowTuned(m)
	wantIn(t, transcript(t, m, exitRegression, "check --no-plots --out all"), filepath.Join("all", class, "ci", results.FileName))
}

// The commands print their rates, so no timing decides a verdict.
func TestCommandsAreJudgedAgainstTheFirst(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("commands run only on Linux")
	}
	sweep := func(code int, rate string, flags ...string) string {
		return runProgram(t, code, append([]string{"sweep", "--command", "old=echo 1000 ops/s", "--command", "same=echo 1000 ops/s", "--command", "new=echo " + rate + " ops/s",
			"--rate", "([0-9]+) ops/s", "--runs", "3", "--workers", "1", "--time", "1s", "--no-plots", "--out", t.TempDir()}, flags...)...)
	}
	wantIn(t, sweep(exitRegression, "800", "--json"), `"variant": "new"`, `"status": "slower"`, `"status": "same"`, `"label": "old"`)
	wantIn(t, sweep(exitOK, "900", "--threshold", "30%", "--markdown"), "**No regression", "| -10.0% |")
}
