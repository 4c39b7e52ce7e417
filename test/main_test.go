// Package test uses atomstress from outside, as a user does: it builds the examples,
// holds this tree to what the last release offered, and installs the program in real systems.
//
// The slow tests run if ATOMSTRESS_LONG is set. Those that boot a machine, start
// Slurm or build a release take minutes each, and run if ATOMSTRESS_SYSTEM is set.
package test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	// The program is built by another process. This import makes a change to it void cached passes.
	_ "github.com/atomstress/atomstress/cli"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

const module = "github.com/atomstress/atomstress"

// binDir holds the program for as long as the tests run.
var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "atomstress-bin"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

var buildProgram = sync.OnceValue(func() error {
	if output, err := exec.Command("go", "build", "-o", binDir, module+"/cmd/atomstress").CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return nil
})

// atomstress returns the path of this tree's program, which is built once.
func atomstress(t *testing.T) string {
	t.Helper()
	testutil.Program(t, "go")
	if err := buildProgram(); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(binDir, "atomstress")
}

// build compiles the main package in a folder of the module in dir.
func build(t *testing.T, dir, folder string, flags ...string) (binary string) {
	t.Helper()
	binary = filepath.Join(t.TempDir(), folder+".exe")
	run(t, dir, slices.Concat([]string{testutil.Program(t, "go"), "build", "-o", binary}, flags, []string{"./" + folder})...)
	return binary
}

// anyVerdict lists the exit codes of a comparison whose outcome is up to the machine's noise.
var anyVerdict = []int{0, 1, 4}

// run returns all that a command prints in dir, and stops the test if it fails.
func run(t *testing.T, dir string, command ...string) string {
	t.Helper()
	return runExpecting(t, []int{0}, dir, command...)
}

// runExpecting is run for a command that must exit with one of codes.
func runExpecting(t *testing.T, codes []int, dir string, command ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.WaitDelay = dir, 10*time.Second
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || !slices.Contains(codes, cmd.ProcessState.ExitCode()) {
		t.Fatalf("%s: %v, want an exit code in %v\n%s", strings.Join(command, " "), err, codes, output)
	}
	return string(output)
}

func contains(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("no %q in:\n%.3000s", phrase, text)
		}
	}
}

func glob(t *testing.T, elements ...string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(elements...))
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", filepath.Join(elements...), err)
	}
	return paths
}

func readText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(data))
}

func writeText(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text+"\n"), 0o666)); err != nil {
		t.Fatal(err)
	}
}

// readResult opens a result. A failure shows any log that a script left beside it.
func readResult(t *testing.T, path string) *results.Result {
	t.Helper()
	r, err := results.ReadFile(path)
	if err != nil {
		printed, _ := os.ReadFile(path + ".log")
		t.Fatalf("%v\n%s", err, printed)
	}
	return r
}

// expectSeries checks that a result measured every variant under sched.
func expectSeries(t *testing.T, path, sched string, variants ...string) {
	t.Helper()
	r := readResult(t, path)
	for _, variant := range variants {
		if !slices.ContainsFunc(r.Series, func(s results.Series) bool {
			return s.Variant == variant && s.Sched == sched && len(s.Ops) > 0 && slices.Max(s.Ops) > 0
		}) {
			t.Errorf("%s has no operations of %s under --sched %s", path, variant, sched)
		}
	}
}
