package test

import (
	"os"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
)

// need skips t unless system tests were asked for, and checks for programs.
func need(t *testing.T, programs ...string) {
	t.Helper()
	if os.Getenv("ATOMSTRESS_SYSTEM") == "" {
		t.Skip("takes minutes: set ATOMSTRESS_SYSTEM=1 to run it")
	}
	for _, program := range programs {
		testutil.Program(t, program)
	}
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
