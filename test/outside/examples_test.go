// Package outside_test uses atomstress as another module does.
package outside_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

func examples(t *testing.T) string { return filepath.Join(testutil.Root(t), "examples") }

// run returns a program's output, and fails t unless it exits with one of codes.
func run(t *testing.T, dir string, codes []int, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || !slices.Contains(codes, cmd.ProcessState.ExitCode()) {
		t.Fatalf("%s %s: %v, want an exit code in %v\n%s", program, strings.Join(args, " "), err, codes, output)
	}
	return string(output)
}

var (
	success = []int{0}
	// Which verdict comes is up to the machine's noise.
	anyVerdict = []int{0, 1, 4}
)

func build(t *testing.T, name string, flags ...string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("builds a program")
	}
	binary := filepath.Join(t.TempDir(), name+".exe")
	run(t, examples(t), success, testutil.Program(t, "go"), slices.Concat([]string{"build", "-o", binary}, flags, []string{"./" + name})...)
	return binary
}

func source(t *testing.T, name string) []byte {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(examples(t), name, "main.go"))
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// expectSeries checks that a result has every variant, and only under sched.
func expectSeries(t *testing.T, path, sched string, variants ...string) {
	t.Helper()
	r, err := results.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, variant := range variants {
		if !slices.ContainsFunc(r.Series, func(s results.Series) bool { return s.Variant == variant && s.Sched == sched && len(s.Ops) > 0 }) {
			t.Errorf("%s has no series of %s under --sched %s", path, variant, sched)
		}
	}
}

func expectText(t *testing.T, output string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(output, want) {
			t.Errorf("no %q in:\n%s", want, output)
		}
	}
}

func TestExamplesAreShort(t *testing.T) {
	for name, limit := range map[string]int{"counter": 40, "addlock": 15} {
		if lines := bytes.Count(source(t, name), []byte("\n")); lines > limit {
			t.Errorf("%s/main.go has %d lines, and the manual promises at most %d", name, lines, limit)
		}
	}
}

func TestOwnScenarioGetsEveryCommand(t *testing.T) {
	counter, dir := build(t, "counter"), t.TempDir()
	sweep := []string{"sweep", "counter", "--workers=1,2", "--time=1s"}
	expectText(t, run(t, dir, success, counter, "list"), "Increment one counter")

	run(t, dir, success, counter, append(sweep, "--place=compact", "--out=first")...)
	expectSeries(t, filepath.Join(dir, "first"), "kernel", "add", "cas", results.Yardstick)
	if plot, _ := os.ReadFile(filepath.Join(dir, "first", "counter.png")); !bytes.HasPrefix(plot, []byte("\x89PNG")) {
		t.Error("the sweep drew no counter.png")
	}

	run(t, dir, success, counter, "baseline", "save", "first")
	expectText(t, run(t, dir, anyVerdict, counter, "check", "--time=2s", "--json"), `"counter"`, `"cas"`)

	other := build(t, "counter", "-ldflags=-s")
	expectText(t, run(t, dir, anyVerdict, counter, append(sweep, "--against", other, "--out=both", "--json")...), `"counter"`, `"cas"`)
	expectSeries(t, filepath.Join(dir, "both", "old.jsonl"), "kernel", "add", "cas")
}

func TestFaultInOwnScenarioIsNamed(t *testing.T) {
	dir := t.TempDir()
	broken := bytes.Replace(source(t, "counter"), []byte("batch := func(n int) {"),
		[]byte(`batch := func(n int) { if name == "cas" { panic("user's fault") }`), 1)
	overlay := `{"Replace": {"counter/main.go": "` + filepath.ToSlash(filepath.Join(dir, "main.go")) + `"}}`
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "main.go"), broken, 0o600), os.WriteFile(filepath.Join(dir, "overlay.json"), []byte(overlay), 0o600)); err != nil {
		t.Fatal(err)
	}
	counter := build(t, "counter", "-overlay", filepath.Join(dir, "overlay.json"))
	expectText(t, run(t, dir, []int{3}, counter, "sweep", "counter", "--workers=2", "--time=1s"), "counter", "variant cas", "user's fault")
}

func TestOwnLockJoinsTheLWLockScenario(t *testing.T) {
	addlock, dir := build(t, "addlock"), t.TempDir()
	run(t, dir, success, addlock, "sweep", "lwlock", "--workers=1,2", "--time=1s", "--out=locks", "--no-plots")
	expectSeries(t, filepath.Join(dir, "locks"), "go", "sync-rwmutex", "rwmutex", "ticket")
}

func TestExamplesPassVetAndTheirTests(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a test")
	}
	tool := testutil.Program(t, "go")
	run(t, examples(t), success, tool, "vet", "./...")
	expectText(t, run(t, examples(t), success, tool, "test", "-count=1", "-v", "./ticket"), "locktest: no fault")
}
