package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/baseline"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/results"
)

// The baselines here are so far from any real speed that no noise decides a verdict.
func TestCheckReplaysBaselines(t *testing.T) {
	host, err := machine.Read("")
	if err != nil {
		t.Fatal(err)
	}
	measured, dir, out := t.TempDir(), t.TempDir(), t.TempDir()
	runProgram(t, exitOK, "sweep", "fetch-add", "--variants", "tuned", "--workers", "1", "--cpus", strconv.Itoa(host.CPUs[0].ID),
		"--runs", "12", "--time", "500ms", "--no-plots", "--out", measured)
	save := func(name, class string, ops uint64) baseline.Saved {
		r := readSweep(t, measured)
		r.Header.Machine.Class += class
		for _, s := range r.Series {
			for i := range s.Ops {
				s.Ops[i], s.NS[i] = ops, 2e6
			}
		}
		saved, err := baseline.Save(dir, name, r, baseline.Create)
		if err != nil {
			t.Fatal(err)
		}
		return saved
	}
	check := func(code int, want string, args ...string) {
		t.Helper()
		if output := runProgram(t, code, append([]string{"check", "--dir", dir, "--absolute", "--threshold", "90%", "--unsure", "pass"}, args...)...); !strings.Contains(output, want) {
			t.Errorf("%v: want %q in\n%s", args, want, output)
		}
	}

	save("foreign", "-other", 1)
	check(exitCannotJudge, `"reason": "no-baseline"`, "--json")
	check(exitOK, "machine class: was", "--other-machine", "--out", t.TempDir(), "--no-plots")

	crawling := save("crawling", "", 1)
	check(exitOK, "crawling.jsonl", "--out", out)
	if _, err := os.Stat(filepath.Join(out, "compare-fetch-add.png")); err != nil {
		t.Error(err)
	}
	if old, new := readSweep(t, measured), readSweep(t, out); !new.Complete || new.Header.Plan.Calibration != old.Header.Plan.Calibration || new.Header.Machine.CPUs != 1 {
		t.Errorf("the replay's header is %+v", new.Header)
	}
	check(exitUsage, "--force", "--out", out)
	check(exitUsage, "too short", "--time", "1ms")
	check(exitUsage, "out of range", "--time", "0s")

	// A baseline from before its scenario had a parameter still meets its points.
	stored, err := os.ReadFile(crawling.Path)
	if err != nil {
		t.Fatal(err)
	}
	earlier, without := filepath.Join(t.TempDir(), crawling.Class, "earlier.jsonl"), strings.NewReplacer(`"think":"0",`, "", `"think":["0"],`, "").Replace(string(stored))
	if err := errors.Join(os.Mkdir(filepath.Dir(earlier), 0o777), os.WriteFile(earlier, []byte(without), 0o666)); err != nil || strings.Contains(without, "think") {
		t.Fatalf("%v: %s", err, without)
	}
	check(exitOK, "think=0", "--dir", filepath.Dir(filepath.Dir(earlier)), "--out", t.TempDir(), "--no-plots")
	runProgram(t, exitOK, "compare", earlier, crawling.Path, "--absolute")

	save("blazing", "", 1<<62)
	check(exitRegression, "crawling.jsonl", "--out", out, "--no-plots")
	readSweep(t, filepath.Join(out, crawling.Class, "blazing", results.FileName))

	if err := os.Truncate(crawling.Path, int64(crawling.Bytes-5)); err != nil {
		t.Fatal(err)
	}
	check(exitCannotJudge, "truncated", "--name", "crawling")
}
