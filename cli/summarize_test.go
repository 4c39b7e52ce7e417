package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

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
		{[]string{"report", dir, "--baseline", dir}, "report.html"},
		{[]string{"report", dir, dir, "--out", "-"}, "#1 by hand and #2 by hand"},
	} {
		if code, stdout, stderr := invoke(t, test.args...); code != exitOK || !strings.Contains(stdout, test.want) || stderr != "" {
			t.Errorf("%q: exit %d, stderr %q, stdout %.500q", test.args, code, stderr, stdout)
		}
	}
	for path, want := range map[string]string{filepath.Join(dir, "lwlock.png"): "PNG", "lwlock.svg": "#2 by hand", "report.html": `id="comparison"`} {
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

func TestPresentingRefusesWithTheCause(t *testing.T) {
	dir := sweepDirHolding(t, handWritten)
	file := filepath.Join(dir, results.FileName)
	header, _, _ := strings.Cut(handWritten, "\n")
	for want, args := range map[string][]string{
		"failed-cas, list-hold": {"plot", dir, "--metric", "speed"},
		"is unavailable":        {"plot", dir, "--metric", "cycles"},
		"use --x workers":       {"plot", dir, "--x", "per-cpu"},
		"nothing to draw":       {"plot", sweepDirHolding(t, header)},
		"a second header":       {"export", sweepDirHolding(t, handWritten+handWritten)},
		"holds no result.jsonl": {"report", t.TempDir(), "--out", "-"},
		"not an HTML page":      {"report", dir, "--out", file},
	} {
		if code, stdout, stderr := invoke(t, args...); code != exitUsage || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%q: exit %d, stdout %.100q, stderr %q", args, code, stdout, stderr)
		}
	}
	if content, _ := os.ReadFile(file); string(content) != handWritten {
		t.Error("the result was overwritten")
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
