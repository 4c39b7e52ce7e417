package cli

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/explore"
	"github.com/atomstress/atomstress/internal/explore/findings"
	"github.com/atomstress/atomstress/internal/testutil"
)

const lostUpdate = `package counter

import (
	"sync/atomic"
	"syscall"
	"testing"
)

var _ = syscall.Exit

func TestCounter(t *testing.T) {
	var n atomic.Int32
	done := make(chan bool)
	for range 2 {
		go func() { ADD; done <- true }()
	}
	<-done
	<-done
	if n.Load() != 2 {
		t.Error("lost \x1b[2J one")
	}
}
`

func writeCounter(t *testing.T, add string) {
	t.Helper()
	for name, text := range map[string]string{"go.mod": "module counter\n\ngo 1.25\n", "counter_test.go": strings.Replace(lostUpdate, "ADD", add, 1)} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestExploreFindsReplaysAndPasses(t *testing.T) {
	testutil.Program(t, "go")
	t.Chdir(t.TempDir())
	expect := func(want int, phrase string, args ...string) string {
		t.Helper()
		code, stdout, stderr := invoke(t, append([]string{"explore", "--time=1h"}, args...)...)
		if code != want || !strings.Contains(stdout+stderr, phrase) || strings.Contains(stdout, "\x1b") {
			t.Fatalf("%q: exit %d, want %d and %q in:\n%s%s", args, code, want, phrase, stdout, stderr)
		}
		return stdout
	}
	expect(exitUsage, "no go.mod")

	writeCounter(t, "n.Store(n.Load() + 1)")
	found := expect(exitViolation, "counter_test.go:15")
	schedule := regexp.MustCompile(`--replay '?([^' ]+)'? counter\n`).FindStringSubmatch(found)[1]
	saved := filepath.Join(t.TempDir(), "saved")
	if err := os.WriteFile(saved, []byte("\uFEFF"+schedule+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if again := expect(exitViolation, "FAULT", "--replay", saved); !strings.HasPrefix(found, again) {
		t.Errorf("found:\n%s\nreplayed:\n%s", found, again)
	}
	kept := t.TempDir()
	debugging := expect(exitViolation, "dlv exec", "--replay", schedule, "--keep", kept)
	orders, _ := filepath.Glob(filepath.Join(kept, "*.json"))
	programs, _ := filepath.Glob(filepath.Join(kept, "*.test"))
	if len(orders) != 1 || len(programs) != 1 || !strings.Contains(debugging, orders[0]) {
		t.Fatalf("kept %q and %q:\n%s", orders, programs, debugging)
	}
	alone := exec.Command(programs[0])
	alone.Env = append(os.Environ(), findings.OrdersVariable+"="+orders[0])
	if out, err := alone.CombinedOutput(); err == nil || !strings.Contains(string(out), "FAULT TestCounter") {
		t.Errorf("the program that was kept: %v:\n%s", err, out)
	}
	expect(exitUsage, "does not fit", "--replay", "TestCounter@1.1=99")
	expect(exitUsage, "no test matches", "--run", "Nothing")

	writeCounter(t, "n.Add(1)")
	var report struct {
		Seed     int
		Packages []explore.Package
	}
	printed := expect(exitOK, `"preemptions": 1`, "--preemptions=1", "--random=3", "--seed=7", "--json")
	if err := json.Unmarshal([]byte(printed), &report); err != nil || report.Seed != 7 || report.Packages[0].Tests[0].Targets[0].Random != 3 {
		t.Errorf("%v in:\n%s", err, printed)
	}
	writeCounter(t, "syscall.Exit(0)")
	expect(exitCannotJudge, "not checked")
	writeCounter(t, "n.Subtract(1)")
	expect(exitUsage, "n.Subtract undefined")
	if entries, _ := os.ReadDir("."); len(entries) != 2 {
		t.Errorf("the module now holds %v", entries)
	}
}

func TestExploreRefusesBadFlags(t *testing.T) {
	for _, flag := range []string{"--time=0s", "--stall=-1s", "--patience=1ns", "--preemptions=-1", "--run=(", "--replay=", "--replay=Test@1", "--replay=Test@2:1", "--keep="} {
		name, _, _ := strings.Cut(flag, "=")
		if code, _, stderr := invoke(t, "explore", flag); code != exitUsage || !strings.Contains(stderr, name) {
			t.Errorf("%s: exit %d, %s", flag, code, stderr)
		}
	}
}
