package gobench

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// sample returns what go test printed for benchmarks that print, log and skip.
func sample(t testing.TB, name string) string {
	content, err := os.ReadFile("testdata/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestEveryFormOfARunReadsAlike(t *testing.T) {
	var want []string
	for _, name := range []string{"hash Hash/sha-256", "hash Hash/sha-512", "hash Find", "shelf Find", "shelf Print", "shelf Dots", "shelf Log"} {
		want = append(want, name+" 1", name+" 1", name+" 2", name+" 2")
	}
	for _, form := range []string{"plain", "verbose", "json"} {
		out, err := Parse([]byte(sample(t, form)))
		if err != nil {
			t.Fatalf("%s: %v", form, err)
		}
		var got []string
		for _, r := range out.Results {
			got = append(got, fmt.Sprint(strings.TrimPrefix(r.Config["pkg"], "example.com/b/"), " ", r.Name, " ", r.Procs))
			if r.Iterations != 20 || !(r.Values["ns/op"] > 0) || r.Config["cpu"] != "Some CPU" {
				t.Errorf("%s: %+v", form, r)
			}
		}
		if !slices.Equal(got, want) || len(out.Missing)+len(out.Guesses) > 0 {
			t.Fatalf("%s: %q, %q, %q", form, got, out.Missing, out.Guesses)
		}
		if v := out.Results[12].Values; v["allocs/op"] != 1 || v["B/op"] != 64 || v["hits/op"] != 0.5 {
			t.Errorf("%s: %v", form, v)
		}
	}
}

func TestFailuresAreErrors(t *testing.T) {
	const begun = "pkg: p\nBenchmarkA \t1\t5 ns/op\n"
	for _, content := range []string{
		sample(t, "fail"), sample(t, "panic"), sample(t, "exit"),
		begun + "BenchmarkB \t--- FAIL: BenchmarkB\nPASS\n",
		begun + "--- FAIL: BenchmarkB\t(0.1s)\n",
		begun + "BenchmarkB \tpanic: runtime error\n",
		begun + "fatal error: all goroutines are asleep\ngoos: linux\n" + begun + "PASS\n",
		"panic: in the first benchmark\ngoos: linux\n" + begun + "PASS\n",
		begun + "*** Test killed with quit: ran too long (11m0s).\n",
		begun + "BenchmarkB \tsignal: killed\n",
		begun + "PASS\nFAIL\tq [build failed]\n",
		`{"ImportPath":"q","Action":"build-fail"}`,
	} {
		_, err := Parse([]byte(content))
		if _, failed := errors.AsType[*Failure](err); !failed {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func TestALoggedPanicIsNotBlamed(t *testing.T) {
	if _, err := Parse([]byte(sample(t, "fail"))); err == nil || !strings.Contains(err.Error(), "--- FAIL: BenchmarkBad") {
		t.Error(err)
	}
}

func TestTextThatIsCutShortIsNoticed(t *testing.T) {
	for _, form := range []string{"plain", "verbose", "json"} {
		whole := sample(t, form)
		for cut := strings.Index(whole, "hits/op"); cut < strings.LastIndex(whole, "PASS"); cut += 37 {
			if out, err := Parse([]byte(whole[:cut])); err == nil && len(out.Missing) == 0 {
				t.Fatalf("%s passes when it ends in %q", form, whole[cut-50:cut])
			}
		}
	}
	const a, b = "BenchmarkA 1 5 ns/op\n", "BenchmarkB 1 5 ns/op\n"
	for content, cut := range map[string]bool{a + a + b: true, a + a + b + b: false, a + "BenchmarkB": true, a + "goos: linux\nBenchmarkB \t\nPASS\n": true} {
		if out, err := Parse([]byte("pkg: p\n" + content)); err != nil || (len(out.Missing) > 0) != cut {
			t.Errorf("%q: %+v, %v", content, out, err)
		}
	}
}

func TestChangedLinesAreRefused(t *testing.T) {
	for _, content := range []string{"BenchmarkA \t1\t1,5 ns/op", "BenchmarkA 1,000 5 ns/op", "   10\t5 ns/op", "12:00:01 pkg: p\n12:00:02 BenchmarkA \t1\t5 ns/op"} {
		if out, err := Parse([]byte(content)); err == nil && len(out.Missing) == 0 {
			t.Errorf("%q: %+v", content, out)
		}
	}
}

func TestSuffixes(t *testing.T) {
	for names, want := range map[string]string{
		"A-8 B/x-8":                   "A@8 B/x@8",
		"A/x-384 A/y-384":             "A/x@384 A/y@384",
		"A/x-256 B-256":               "A/x@256 B@256",
		"A/sha-256-8 A/sha-512-8":     "A/sha-256@8 A/sha-512@8",
		"A/sha-256 A/sha-256-2":       "A/sha-256@1 A/sha-256@2",
		"A/n-2 A/n-2-2 A/n-4 A/n-4-2": "A/n-2@1 A/n-2@2 A/n-4@1 A/n-4@2",
		"A/n-4 B":                     "A/n-4@1 B@1",
		"A/n A/n-64 B":                "A/n@1 A/n-64@1 B@1",
		"A/n-1 A/n-8":                 "A/n-1@1 A/n-8@1",
		"A/x A/x-4 A/y A/y-4 A/z-4":   "A/x@1 A/x@4 A/y@1 A/y@4 A/z@4",
		"A/size-65536":                "A/size-65536@1",
		"A/sha-256":                   "A/sha-256@1 (guess)",
		"A/sha-256 A/sha-512":         "A/sha-256@1 A/sha-512@1 (guess)",
		"A/md-5 A/crc-32":             "A/md-5@1 A/crc-32@1 (guess)",
		"A/n-10 A/n-1000":             "A/n-10@1 A/n-1000@1 (guess)",
		"A/x-2 A/x-4 A/y-2 A/y-4":     "A/x@2 A/x@4 A/y@2 A/y@4 (guess)",
	} {
		out, err := Parse([]byte("Benchmark" + strings.ReplaceAll(names, " ", " 1 5 ns/op\nBenchmark") + " 1 5 ns/op"))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, r := range out.Results {
			got = append(got, fmt.Sprint(r.Name, "@", r.Procs))
		}
		if len(out.Guesses) > 0 {
			got = append(got, "(guess)")
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: %q", names, got)
		}
	}
}
