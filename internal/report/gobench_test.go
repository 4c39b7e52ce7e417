package report

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/results"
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

func TestRatesByHand(t *testing.T) {
	r, err := ReadBench(strings.NewReader(sample), "new.txt")
	if err != nil {
		t.Fatal(err)
	}
	s := analysis.Summarize(r)
	var got []string
	for _, p := range s.Curves[0].Points {
		for _, m := range p.Variants {
			got = append(got, fmt.Sprintf("%s %d: %.4g in %d", m.Variant, p.Workers, m.Throughput.Value, m.Throughput.Runs))
		}
	}
	if want := "mutex 1: 5e+07 in 2, mutex 4: 1e+07 in 1, ticket 4: 4e+09 in 1"; strings.Join(got, ", ") != want || len(s.Curves) != 1 {
		t.Errorf("got %q", got)
	}
	if len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], "not interleaved") || s.Header.Machine.Model != "Some CPU @ 2.60GHz" {
		t.Errorf("warnings %q on %+v", s.Warnings, s.Header.Machine)
	}
}

func TestNames(t *testing.T) {
	for name, want := range map[string]string{
		"Get-8":                          "benchmarks  8 Get",
		"Get/1024/fast/path":             "Get part1=1024 1 fast/path",
		"Get/size=1/impl=ring-2":         "Get size=1 2 ring",
		"Get/workers=16/variant=a:b=1-2": "Get GOMAXPROCS=2 16 a:b=1",
		"Get/size-65536":                 "Get  1 size-65536",
		"Get/n=1/n=2":                    "Get n=1 1 n=2",
	} {
		p, variant := pointOf([]byte(name))
		if got := fmt.Sprintf("%s %s %d %s", p.Scenario, p.Key().Params, p.Workers, variant); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean, _ := ReadBench(strings.NewReader(sample), "f")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for _, saved := range []string{"\uFEFF" + sample, strings.ReplaceAll(sample, "\n", "\r\n\r\n"), wide} {
		if got, err := ReadBench(strings.NewReader(saved), "f"); err != nil || !reflect.DeepEqual(got, clean) {
			t.Errorf("%.20q: got %+v, %v", saved, got, err)
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	r, err := ReadBench(strings.NewReader(sample+"BenchmarkTorn 100 12\nBenchmarkZero 1 0 ns/op\nBenchmarkNaN 1 NaN ns/op\nBenchmarkBytes 1 3 B/op\n"), "f")
	if err != nil || len(r.Series) != 4 || !strings.Contains(r.Warnings[1].Text, "4 benchmark lines") || !strings.Contains(r.Warnings[1].Text, "line 11") {
		t.Errorf("got %+v, %v", r, err)
	}
	if _, err := ReadBench(strings.NewReader(sample+strings.ReplaceAll(sample, "Some", "Other")), "f"); err == nil || !strings.Contains(err.Error(), "line 15: the machine changes") {
		t.Error(err)
	}
	if _, err := ReadBench(strings.NewReader("PASS\n"), "f"); !errors.Is(err, ErrNoBenchmarks) {
		t.Error(err)
	}
}

// Whatever is read must be a result that the file format takes.
func FuzzRead(f *testing.F) {
	f.Add(sample)
	f.Add("Benchmark-0 1 1e-300 ns/op\nBenchmark/=/-99999 9223372036854775807 1e300 ns/op\nBenchmark//-1 1 1 ns/op\n")
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := ReadBench(strings.NewReader(text), "f"); err == nil {
			if err := results.Write(io.Discard, r); err != nil {
				t.Error(err)
			}
		}
	})
}
