package systemtest

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

// need skips t unless system tests were asked for, and checks for programs.
func need(t *testing.T, programs ...string) {
	t.Helper()
	if os.Getenv("CI") == "" && os.Getenv("ATOMSTRESS_SYSTEM") == "" {
		t.Skip("takes minutes: run it with ATOMSTRESS_SYSTEM=1 go test -timeout 40m ./test/system")
	}
	for _, program := range programs {
		testutil.Program(t, program)
	}
}

// run returns a command's output, and stops the test if the command fails.
func run(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.WaitDelay = dir, 10*time.Second
	cmd.Env = append(cmd.Environ(), env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return string(output)
}

func readText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(data))
}

func readResult(t *testing.T, dir string) *results.Result {
	t.Helper()
	r, err := results.ReadFile(dir)
	if err != nil {
		log, logErr := os.ReadFile(dir + ".log")
		t.Fatalf("%v\n%s", errors.Join(err, logErr), log)
	}
	return r
}

// ended checks the exit status and the output that a script left beside dir.
func ended(t *testing.T, dir, status string, phrases ...string) {
	t.Helper()
	log := readText(t, dir+".log")
	if got := readText(t, dir+".status"); got != status {
		t.Fatalf("exit status %s, want %s:\n%s", got, status, log)
	}
	contains(t, log, phrases...)
}

func contains(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("no %q in:\n%.3000s", phrase, text)
		}
	}
}
