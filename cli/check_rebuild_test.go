package cli

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/testutil"
)

const ownProgram = `package main

import (
	"github.com/atomstress/atomstress/cli"
	"github.com/atomstress/atomstress/scenarios"
)

func main() {
	cli.Main(scenarios.Scenario{Name: "own", Params: []scenarios.Param{PARAMS}, Variants: []scenarios.Variant{{Name: "mine", Build: func(*scenarios.Env) scenarios.Workload {
		return scenarios.Workload{
			Start: func(*scenarios.Worker) scenarios.Batch { return func(n int) { scenarios.Work(n * COST).Do() } },
			Check: func(uint64) error { return nil },
		}
	}}}})
}
`

// The second commit is a thousand times slower, so that no noise can pass it.
func TestCheckRebuildsAUsersProgram(t *testing.T) {
	testutil.Long(t)
	testutil.Program(t, "git")
	dir := t.TempDir()
	run := func(program string, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), program, args...)
		var stderr strings.Builder
		cmd.Dir, cmd.Stderr = dir, &stderr
		out, err := cmd.Output()
		if code := cmd.ProcessState.ExitCode(); code != exitOK && !(len(out) > 0 && args[0] == "check") {
			t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
		}
		return string(out)
	}
	t.Setenv("GOCACHE", strings.TrimSpace(run(testutil.Program(t, "go"), "env", "GOCACHE")))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	root, rootErr := filepath.Abs("..")
	sums, sumsErr := os.ReadFile("../go.sum")
	if err := errors.Join(rootErr, sumsErr, os.WriteFile(filepath.Join(dir, "go.sum"), sums, 0o666)); err != nil {
		t.Fatal(err)
	}
	const module = "github.com/atomstress/atomstress"
	run("git", "init")
	run("go", "mod", "init", "example.com/own")
	run("go", "mod", "edit", "-require", module+"@v0.0.0", "-replace", module+"="+root)
	program := filepath.Join(t.TempDir(), "own")
	commit := func(cost, params string) {
		source := strings.NewReplacer("COST", cost, "PARAMS", params).Replace(ownProgram)
		if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte(source), 0o666); err != nil {
			t.Fatal(err)
		}
		run("go", "list", "-mod=mod", "-deps")
		run("git", "add", "main.go", "go.mod", "go.sum")
		run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", cost)
	}
	commit("10", "")
	first := strings.TrimSpace(run("git", "rev-parse", "HEAD"))
	// go run stamps no commit, so the baseline must find its own.
	run("go", "run", ".", "sweep", "own", "--workers", "1", "--runs", "3", "--time", "1s", "--no-plots", "--no-profile", "--out", "day")
	if said := run("go", "run", ".", "baseline", "save", "day"); !strings.Contains(said, first[:12]) {
		t.Fatalf("the baseline does not know its commit: %s", said)
	}
	commit("10000", `scenarios.Int("newer", "", 0, 0, 1)`)
	run("go", "build", "-buildvcs=false", "-o", program)

	var d compare.Document
	printed := run(program, "check", "--time", "4s", "--json", "--no-plots", "--out", "checked")
	if err := json.Unmarshal([]byte(printed), &d); err != nil || d.Verdict == compare.Pass || len(d.Changes) != 1 || !d.Changes[0].Rebuilt || *d.Changes[0].Change > -0.5 {
		t.Errorf("%v: %s", err, printed)
	}
	if old := readSweep(t, filepath.Join(dir, "checked", "old.jsonl")); old.Header.Tool.Commit != first {
		t.Errorf("the other build is of %q, not %q", old.Header.Tool.Commit, first)
	}
}
