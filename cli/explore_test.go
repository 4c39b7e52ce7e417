package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
)

const lostUpdate = `package counter

import (
	"sync/atomic"
	"testing"
)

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
		code, stdout, stderr := invoke(t, append([]string{"explore", "--time=1h", "--random=0"}, args...)...)
		if code != want || !strings.Contains(stdout+stderr, phrase) || strings.Contains(stdout, "\x1b") {
			t.Fatalf("%q: exit %d, want %d and %q in:\n%s%s", args, code, want, phrase, stdout, stderr)
		}
		return stdout
	}
	expect(exitUsage, "no go.mod")

	writeCounter(t, "n.Store(n.Load() + 1)")
	found := expect(exitViolation, "counter_test.go:12")
	schedule := regexp.MustCompile(`--replay '?([^' ]+)'? counter\n`).FindStringSubmatch(found)[1]
	saved := filepath.Join(t.TempDir(), "saved")
	if err := os.WriteFile(saved, []byte("\uFEFF"+schedule+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if again := expect(exitViolation, "FAULT", "--replay", saved); !strings.HasPrefix(found, again) {
		t.Errorf("found:\n%s\nreplayed:\n%s", found, again)
	}
	expect(exitOK, "ends well", "--replay", "TestCounter@")
	expect(exitUsage, "does not fit", "--replay", "TestCounter@0:99")
	expect(exitUsage, "no test matches", "--run", "Nothing")

	writeCounter(t, "n.Add(1)")
	expect(exitOK, "exhaustive up to 1 preemption", "--preemptions=1")
	writeCounter(t, "n.Subtract(1)")
	expect(exitUsage, "n.Subtract undefined")
	if entries, _ := os.ReadDir("."); len(entries) != 2 {
		t.Errorf("the module now holds %v", entries)
	}
}

func TestExploreRefusesBadFlags(t *testing.T) {
	for _, flag := range []string{"--time=0s", "--stall=-1s", "--patience=1ns", "--preemptions=-1", "--run=(", "--replay=", "--replay=Test@1", "--replay=Test@2:1,1:1"} {
		name, _, _ := strings.Cut(flag, "=")
		if code, _, stderr := invoke(t, "explore", flag); code != exitUsage || !strings.Contains(stderr, name) {
			t.Errorf("%s: exit %d, %s", flag, code, stderr)
		}
	}
}
