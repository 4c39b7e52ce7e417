package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/simulated"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

const handWritten = `{"kind":"header","format":1,"label":"by hand","tool":{},"machine":{},"plan":{}}
{"kind":"series","run":0,"scenario":"lwlock","params":{"reads":"90"},"place":"cores","sched":"kernel","workers":8,"variant":"hoisted","ops":[80000,82000],"ns":[2000000,2000000]}
{"kind":"end","complete":true}
`

// sweepDirHolding returns a new directory whose result file has the content.
func sweepDirHolding(t testing.TB, content string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, results.FileName), []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestAHandWrittenResultPlotsExportsAndReports(t *testing.T) {
	dir := sweepDirHolding(t, handWritten)
	t.Chdir(t.TempDir())
	for _, test := range []struct {
		args []string
		want string
	}{
		{[]string{"plot", dir}, filepath.Join(dir, "lwlock.png")},
		{[]string{"plot", dir, dir, "--format", "svg"}, "lwlock.svg"},
		{[]string{"export", dir}, "\nlwlock,reads=90,cores,kernel,8,hoisted,40500000,,,"},
		{[]string{"export", dir, "--format", "bench"}, "workers=8 1 24.69135802 ns/op 4.05e+07 ops/s"},
		{[]string{"export", dir, "--format", "markdown"}, "| 8 | hoisted | 40.5M | none |"},
		{[]string{"export", dir, "--format", "table"}, "lwlock reaches 40.5M operations/s with 8 workers."},
		{[]string{"report", dir}, "report.html"},
		{[]string{"report", dir, dir, "--out", "-"}, "#1 by hand and #2 by hand"},
	} {
		if code, stdout, stderr := invoke(t, test.args...); code != exitOK || !strings.Contains(stdout, test.want) || stderr != "" {
			t.Errorf("%q: exit %d, stderr %q, stdout %.500q", test.args, code, stderr, stdout)
		}
	}
	for path, want := range map[string]string{filepath.Join(dir, "lwlock.png"): "PNG", "lwlock.svg": "#2 by hand", "report.html": `id="tables"`} {
		if content, err := os.ReadFile(path); !bytes.Contains(content, []byte(want)) {
			t.Errorf("%s lacks %s: %v", path, want, err)
		}
	}
}

func TestGoBenchmarksAndStandardInput(t *testing.T) {
	t.Chdir(t.TempDir())
	const benchmarks = "goos: linux\nBenchmarkLock/mutex 100 20 ns/op\nBenchmarkLock/mutex-2 100 50 ns/op\n"
	for name, content := range map[string]string{"old.txt": benchmarks, "result": handWritten, "prose": "hello\n"} {
		if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	for _, test := range []struct{ args, stdin, stdout, stderr string }{
		{"plot old.txt", "prose", "Lock.png", "not interleaved"},
		{"report - --out -", "old.txt", "not interleaved", "not interleaved"},
		{"export -", "old.txt", "\nLock,,,,2,mutex,20000000,", "not interleaved"},
		{"export -", "result", "hoisted,40500000", ""},
		{"export -", "prose", "", "standard input: line 1"},
		{"export old.txt --out result", "prose", "", "is a result"},
	} {
		var err error
		if os.Stdin, err = os.Open(test.stdin); err != nil {
			t.Fatal(err)
		}
		code, stdout, stderr := invoke(t, strings.Fields(test.args)...)
		os.Stdin.Close()
		if (code == exitOK) != (test.stdout != "") || !strings.Contains(stdout, test.stdout) || !strings.Contains(stderr, test.stderr) {
			t.Errorf("%s: exit %d, stdout %.200q, stderr %q", test.args, code, stdout, stderr)
		}
	}
}

func TestTheFirstInterruptEndsAWaitForInput(t *testing.T) {
	for _, command := range []string{"plot", "export", "report"} {
		silent, writer, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		defer writer.Close()
		defer silent.Close()
		ctx, interrupt := context.WithCancelCause(t.Context())
		go func() {
			// This is more than a pipe holds, so the command has begun to read.
			writer.Write(bytes.Repeat([]byte("\n"), 1<<20))
			interrupt(exitError{code: exitInterrupted})
		}()
		if code := run(ctx, []string{command, fmt.Sprint("/dev/fd/", silent.Fd())}, io.Discard, io.Discard, nil); code != exitInterrupted {
			t.Errorf("%s: exit %d", command, code)
		}
	}
}

func TestATornResultIsShownWithWarnings(t *testing.T) {
	code, stdout, stderr := invoke(t, "export", sweepDirHolding(t, handWritten[:len(handWritten)-5]))
	if code != exitOK || !strings.Contains(stdout, "40500000") || !strings.Contains(stderr, "line 3") || !strings.Contains(stderr, "did not finish") {
		t.Errorf("exit %d, stdout %q, stderr %q", code, stdout, stderr)
	}
}

// writeResult stores a made-up result in the current directory.
func writeResult(t *testing.T, name string, r *results.Result) {
	t.Helper()
	var content bytes.Buffer
	if err := errors.Join(results.Write(&content, r), os.WriteFile(name, content.Bytes(), 0o666)); err != nil {
		t.Fatal(err)
	}
}

func TestTheScreenOfAServer(t *testing.T) {
	t.Chdir(t.TempDir())
	server, thread := testutil.Server(1), testutil.Thread(1)
	server.Rounds, thread.Rounds = 1, 1
	for i := range server.Header.Plan.Experiments {
		e := &server.Header.Plan.Experiments[i]
		e.Counts = slices.Insert(slices.Clone(e.Counts), slices.Index(e.Counts, 18)+1, 19)
	}
	writeResult(t, "server", server.Result())
	writeResult(t, "thread", thread.Result())
	testutil.Golden(t, "export-brief.txt", transcript(t, nil, exitOK, "export server --format brief")+transcript(t, nil, exitOK, "export thread --format brief"))
}

func TestPresentingExitsZeroOnlyIfAllWasDone(t *testing.T) {
	t.Chdir(t.TempDir())
	spec := testutil.Small(1)
	spec.Rounds, spec.Header.Plan.Experiments[0].Counts = 1, []int{1}
	for name, edit := range map[string]func(*testutil.Spec){
		"sound":      func(*testutil.Spec) {},
		"profiled":   func(s *testutil.Spec) { s.Profiles = true },
		"unprofiled": func(s *testutil.Spec) { s.Header.Plan.NoProfile = true },
		"empty":      func(s *testutil.Spec) { s.Runs = 0 },
		"cpuless":    func(s *testutil.Spec) { s.Header.Machine = results.Machine{} },
		"noisy":      func(s *testutil.Spec) { s.RunNoise = 0.3 },
		"slower": func(s *testutil.Spec) {
			s.Rate = func(p results.Point, variant string) float64 {
				return spec.Rate(p, variant) / float64(1+strings.Count(variant, "tuned"))
			}
		},
	} {
		own := spec
		own.Header.Label = name
		edit(&own)
		writeResult(t, name, own.Result())
	}
	m := simulated.New(t, testutil.SysfsServer{Sockets: 1, Cores: 2, Threads: 1}, 1)
	m.Finish = func(_ simulated.Workload, reply *harness.Reply) {
		reply.Error, reply.Fault = "the count is wrong", true
	}
	transcript(t, m, exitViolation, "sweep fetch-add --workers 1 --out failed")

	var all strings.Builder
	for _, c := range []struct {
		code int
		line string
	}{
		{exitUsage, "plot sound --metric speed"},
		{exitUsage, "plot cpuless --x per-cpu"},
		{exitUsage, "plot sound --overlay"},
		{exitUsage, "plot sound --variants="},
		{exitUsage, "plot sound --out -"},
		{exitUsage, "export sound --out profiled"},
		{exitUsage, "report sound --out profiled"},
		{exitUsage, "report sound --threshold 5% --absolute"},
		{exitUsage, "report sound --force --out -"},
		{exitUsage, "report sound --baseline="},
		{exitCannotJudge, "plot profiled --metric cycles"},
		{exitCannotJudge, "plot unprofiled --metric p99"},
		{exitCannotJudge, "plot profiled unprofiled --metric parks --format svg"},
		{exitCannotJudge, "plot empty"},
		{exitCannotJudge, "export empty --format brief"},
		{exitCannotJudge, "report empty"},
		{exitOK, "report sound --baseline sound"},
		{exitRegression, "report noisy slower --baseline sound"},
		{exitCannotJudge, "report noisy --baseline sound"},
		{exitOK, "report noisy --baseline sound --unsure pass"},
		{exitViolation, "export failed --out failed.csv"},
		{exitViolation, "plot failed"},
		{exitViolation, "report failed"},
	} {
		// What the verdicts and the sweep say is tested beside them.
		if said := transcript(t, nil, c.code, c.line); !strings.Contains(c.line, "--baseline sound") && c.code != exitViolation {
			all.WriteString(said)
		}
	}
	testutil.Golden(t, "export-refusals.txt", all.String())
	if _, err := results.ReadFile("profiled"); err != nil {
		t.Errorf("a result was overwritten: %v", err)
	}
}

// BenchmarkPresent times whole commands on a result of the default size for 144 CPUs.
func BenchmarkPresent(b *testing.B) {
	var content strings.Builder
	if err := results.Write(&content, testutil.Server(1).Result()); err != nil {
		b.Fatal(err)
	}
	dir := sweepDirHolding(b, content.String())
	for _, args := range [][]string{{"plot", dir}, {"report", dir, "--out", filepath.Join(dir, "report.html")}, {"export", dir}, {"compare", dir, dir, "--unsure", "pass"}} {
		b.Run(args[0], func(b *testing.B) {
			for b.Loop() {
				if code := run(b.Context(), args, io.Discard, os.Stderr, nil); code != exitOK {
					b.Fatalf("exit %d", code)
				}
			}
		})
	}
}
