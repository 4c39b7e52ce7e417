package cli

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/compare"
)

const benchmarksBefore = `package p

import (
	"os"
	"testing"
	"time"
)

var sink []byte

func BenchmarkGet(b *testing.B) {
	b.Run("a (b|c)-2", func(b *testing.B) {
		size, err := os.ReadFile("testdata/size")
		if err != nil {
			b.Fatal(err)
		}
		for b.Loop() {
			sink = make([]byte, len(size))
		}
		b.ReportMetric(7, "hits/op")
	})
}

func BenchmarkBefore(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
		}
	})
}

func BenchmarkBackground(b *testing.B) {
	start()
	for b.Loop() {
	}
}

func start() { go func() {}() }

func BenchmarkBad(b *testing.B) {
	switch os.Getenv("BAD") {
	case "fail":
		b.Fatal("on purpose")
	case "hang":
		time.Sleep(time.Hour)
	}
	b.Skip()
}
`

func TestBenchOnAModule(t *testing.T) {
	for _, program := range []string{"go", "git"} {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
			t.Skip(err)
		}
	}
	out := filepath.Join(t.TempDir(), "out")
	t.Chdir(t.TempDir())
	write := func(name, content string) {
		os.MkdirAll(filepath.Dir(name), 0o777)
		if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	git := func(args ...string) string {
		said, err := exec.Command("git", append([]string{"-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...).CombinedOutput()
		if err != nil {
			t.Fatal(err, string(said))
		}
		return string(said)
	}
	write("go.mod", "module example.com/m\n\ngo 1.26\n")
	write("p/p_test.go", benchmarksBefore)
	write("p/testdata/size", "")
	git("init")
	git("add", ".")
	git("commit", "-m", "first")
	// Only each side's own testdata makes the new one allocate.
	write("p/testdata/size", strings.Repeat("x", 64))
	write("p/p_test.go", strings.Replace(benchmarksBefore, "Before", "After", 1))
	status := git("status", "--porcelain")

	code, stdout, stderr := invoke(t, "bench", "./...", "--skip", "Background", "--against", "HEAD", "--workers", "1", "--runs", "1", "--slice", "1ms", "--json", "--no-plots", "--out", out)
	var verdict compare.Document
	if err := json.Unmarshal([]byte(stdout), &verdict); err != nil || code != exitRegression || len(verdict.Changes) != 1 {
		t.Fatalf("exit %d, %v\n%s%s", code, err, stdout, stderr)
	}
	want := []compare.MetricChange{{Unit: "B/op", New: 64, Regression: true}, {Unit: "allocs/op", New: 1, Regression: true}, {Unit: "hits/op", Old: 7, New: 7}}
	if change := verdict.Changes[0]; change.Scenario != "BenchmarkGet" || change.Variant != "a_(b|c)-2" || !slices.Equal(change.Metrics, want) ||
		!slices.Equal(verdict.Added, []string{"BenchmarkAfter in example.com/m/p"}) || !slices.Equal(verdict.Removed, []string{"BenchmarkBefore in example.com/m/p"}) {
		t.Error(stdout)
	}
	if after := git("status", "--porcelain"); after != status {
		t.Errorf("the work tree changed:\n%s", after)
	}

	code, stdout, stderr = invoke(t, "bench", "./p", "--bench", "After|Background|Get", "--workers", "1,2,3", "--runs", "2", "--slice", "1ms", "--no-plots", "--out", out, "--force")
	if code != exitOK || strings.Count(stdout, "x at 3 workers") != 2 {
		t.Errorf("all but Get should have a curve:\n%s%s", stdout, stderr)
	}
	for _, bad := range [][]string{{"fail", "1m", "on purpose"}, {"hang", "1s", "hangs"}} {
		t.Setenv("BAD", bad[0])
		if code, _, stderr = invoke(t, "bench", "./p", "--bench", "Bad", "--hang-after", bad[1]); code != exitViolation || !strings.Contains(stderr, bad[2]) {
			t.Errorf("%s: exit %d\n%s", bad[0], code, stderr)
		}
	}
}

func TestBenchRefusals(t *testing.T) {
	for line, want := range map[string]string{
		"sweep ./...":              "atomstress bench ./...",
		"bench --json":             "--against",
		"bench --bench (":          "--bench",
		"bench --plan x --bench .": "--plan",
		"bench --slice 1ns":        "out of range",
	} {
		if code, _, stderr := invoke(t, strings.Fields(line)...); code != exitUsage || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d, %s", line, code, stderr)
		}
	}
}
