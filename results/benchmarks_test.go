package results

import (
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
)

const sample = `goos: linux
goarch: amd64
pkg: example.com/locks
cpu: Some CPU @ 2.60GHz
BenchmarkLock/mutex/reads=90         	50000000	        20.00 ns/op	       0 B/op
BenchmarkLock/mutex/reads=90         	50000000	        20.00 ns/op	       0 B/op
BenchmarkLock/mutex/reads=90-4       	10000000	       100.0 ns/op
BenchmarkLock/ticket/reads=90-4      	       1	         0.2500 ns/op
PASS
ok  	example.com/locks	4.2s
`

func loadString(content string) (*Result, error) { return load(strings.NewReader(content), "f") }

// listed gives each series in a line.
func listed(r *Result) string {
	var lines []string
	for _, s := range r.Series {
		lines = append(lines, fmt.Sprintf("%s %s %d %s #%d %.4g", s.Scenario, s.Key().Params, s.Workers, s.Variant, s.Run, float64(s.NS[0])/float64(s.Ops[0])))
	}
	return strings.Join(lines, "\n")
}

func TestBenchmarksBecomeSeries(t *testing.T) {
	for content, want := range map[string]string{
		sample: `Lock pkg=example.com/locks reads=90 1 mutex #0 20
Lock pkg=example.com/locks reads=90 1 mutex #1 20
Lock pkg=example.com/locks reads=90 4 mutex #0 100
Lock pkg=example.com/locks reads=90 4 ticket #0 0.25`,
		"BenchmarkGet-8 1 5 ns/op":                          "Get  8 Get #0 5",
		"BenchmarkGet/1024/fast/path 1 5 ns/op":             "Get part1=1024 1 fast/path #0 5",
		"BenchmarkGet/size=1/impl=ring-2 1 5 ns/op":         "Get size=1 2 ring #0 5",
		"BenchmarkGet/workers=16/variant=a:b=1-2 1 5 ns/op": "Get GOMAXPROCS=2 16 a:b=1 #0 5",
		"BenchmarkGet/n=1/n=2 1 5 ns/op":                    "Get n=1 1 n=2 #0 5",
		"BenchmarkGet/yardstick-4 1 5 ns/op":                "Get  4 Get/yardstick #0 5",

		"BenchmarkSweep/scenario=s/variant=yardstick/workers=2 1 5 ns/op":         "Sweep scenario=s 2 yardstick #0 5",
		"BenchmarkGet/ring 1 5 ns/op\nBenchmarkGet/impl=ring 1 6 ns/op":           "Get  1 ring #0 5\nGet  1 BenchmarkGet/impl=ring #0 6",
		"pkg: a\nBenchmarkA 1 5 ns/op\npkg: b\nBenchmarkA 1 6 ns/op":              "A pkg=a 1 A #0 5\nA pkg=b 1 A #0 6",
		"branch: x\nBenchmarkA 1 5 ns/op\nbranch: y\nBenchmarkA 1 6 ns/op":        "A branch=x 1 A #0 5\nA branch=y 1 A #0 6",
		"seed: 1\nBenchmarkA 1 5 ns/op\nseed: 2\nBenchmarkB 1 6 ns/op":            "A  1 A #0 5\nB  1 B #0 6",
		strings.Repeat("pkg: a\nBenchmarkA 1 5 ns/op\nlog: on\nPASS\n", 2) + "\n": "A pkg=a 1 A #0 5\nA pkg=a 1 A #1 5",
	} {
		r, err := loadString(content)
		if err != nil {
			t.Errorf("%q: %v", content, err)
		} else if got := listed(r); got != want || !r.Complete || r.Warnings[0].Text != notInterleaved {
			t.Errorf("%q gave\n%s\n%v", content, got, r.Warnings)
		}
	}
}

func TestAllocationsAreKept(t *testing.T) {
	r, err := loadString("BenchmarkA 1 5 ns/op 4096 B/op 7 allocs/op 0.5 hits/op\n")
	if err != nil || len(r.Profiles) != 1 || !reflect.DeepEqual(r.Profiles[0].Usage, &Usage{Ops: 1, Allocs: new(uint64(7)), AllocBytes: new(uint64(4096))}) {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestBenchmarksAsPeopleSaveThem(t *testing.T) {
	clean, _ := loadString(sample)
	for _, saved := range []string{
		"\uFEFF" + sample, utf16(sample), zipped(sample), `{"level":"info"}` + "\n" + sample,
		strings.ReplaceAll(sample, "\n", "\r\n\r\n"), strings.ReplaceAll(sample, "\n", "\r"), strings.ReplaceAll(sample, "\n", "\n    "),
		strings.ReplaceAll(sample, "\t", "  "), strings.ReplaceAll(sample, "\n", "\x1b[0m\n\x1b[32m"),
	} {
		if got, err := loadString(saved); err != nil || !reflect.DeepEqual(got, clean) {
			t.Errorf("%.20q: got %+v, %v", saved, got, err)
		}
	}
}

func TestLoadReadsResultsToo(t *testing.T) {
	for name, content := range sameFiles {
		if got, err := loadString(content); err != nil || !reflect.DeepEqual(got, minimalResult()) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestUnusableBenchmarksLeaveItIncomplete(t *testing.T) {
	for _, line := range []string{"BenchmarkA \t100\t12", "BenchmarkA 1 0 ns/op", "BenchmarkA 0 NaN ns/op", "BenchmarkA 1 3 B/op"} {
		if r, err := loadString(sample + line); err != nil || r.Complete || len(r.Series) != 4 || !strings.Contains(r.Warnings[1].Text, "BenchmarkA, on line 11") {
			t.Errorf("%q: got %+v, %v", line, r, err)
		}
	}
	for content, says := range map[string]string{
		sample + strings.ReplaceAll(sample, "Some", "Other"): "line 15: the machine changes",
		"PASS\n":            "nor does it hold Go benchmark results",
		zipped(sample)[:90]: "cut short",
	} {
		if _, err := loadString(content); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: %v", content, err)
		}
	}
}

// Whatever is read must be a result that the file format takes.
func FuzzLoad(f *testing.F) {
	f.Add(sample)
	f.Add("Benchmark-0 1 1e-300 ns/op\nBenchmark/=/-99999 9223372036854775807 1e300 ns/op\nBenchmark//-1 1 1 ns/op\n")
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := loadString(text); err == nil {
			if err := Write(io.Discard, r); err != nil {
				t.Error(err)
			}
		}
	})
}
