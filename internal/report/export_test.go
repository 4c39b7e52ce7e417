package report

import (
	"bytes"
	"encoding/csv"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/perf/benchfmt"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

const awkward = `=1+1 <b>&"|/v-1`

// steady has no noise: reread does 1M a second, and an awkwardly named variant 2M.
func steady() testutil.Spec {
	spec := testutil.Small(1)
	spec.Header.Label, spec.Header.Plan.Experiments[0].Variants = awkward, []string{"reread", awkward}
	spec.Drift, spec.RunNoise, spec.Jitter, spec.Profiles = 0, 0, 0, true
	spec.Rate = func(_ results.Point, variant string) float64 {
		if variant == awkward {
			return 2e6
		}
		return 1e6
	}
	return spec
}

func exported(t *testing.T, write func(io.Writer, *analysis.Summary) error, spec testutil.Spec) *bytes.Buffer {
	t.Helper()
	r := spec.Result()
	for _, s := range r.Series {
		for i := range s.NS {
			s.Ops[i], s.NS[i] = uint64(spec.Rate(s.Point, s.Variant)), 1e9
		}
	}
	var out bytes.Buffer
	if err := write(&out, analysis.Summarize(r)); err != nil {
		t.Fatal(err)
	}
	return &out
}

func TestCSV(t *testing.T) {
	spec := steady()
	spec.Runs = 1
	rows, err := csv.NewReader(exported(t, CSV, spec)).ReadAll()
	if err != nil || len(rows) != 1+4*3 {
		t.Fatal(len(rows), err)
	}
	for i, want := range []string{
		"scenario,params,place,sched,workers,variant,ops_per_sec,low,high,ratio,ratio_low,ratio_high",
		"lwlock,reads=90,cores,kernel,1,reread,1000000,,,1,1,1",
		"lwlock,reads=90,cores,kernel,1,'" + awkward + ",2000000,,,2,,",
		"lwlock,reads=90,cores,kernel,1,yardstick,1000000,,,,,",
	} {
		if got := strings.Join(rows[i][:12], ","); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	cells := map[string]string{}
	for i, name := range rows[0] {
		cells[name] = rows[1][i]
	}
	if cells["fairness"] != "1" || cells["parks"] != "0" || cells["cycles"] != "" || cells["p99_9_ns"] == "" || cells["hottest_site"] != "" || cells["label"][0] != '\'' {
		t.Errorf("got %v", cells)
	}
	// Only a contended point has failures, and so a hottest site.
	if site := rows[len(rows)-3][slices.Index(rows[0], "hottest_site")]; site != "list-lock" {
		t.Errorf("with the most workers, the hottest site is %q", site)
	}
}

func TestBenchHasALineForEachRun(t *testing.T) {
	units := map[string]int{}
	const name = "Sweep/scenario=lwlock/reads=90/place=cores/sched=kernel/variant==1+1%20%3Cb%3E&%22%7C%2Fv-1/workers=8"
	for reader := benchfmt.NewReader(exported(t, Bench, steady()), "f"); reader.Scan(); {
		switch record := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			t.Error(record)
		case *benchfmt.Result:
			if record.Name.String() != name {
				continue
			}
			for _, value := range record.Values {
				units[value.Unit]++
			}
			if rate, _ := record.Value("ops/s"); rate != 2e6 || record.Values[0].OrigValue != 500 {
				t.Errorf("got %+v", record.Values)
			}
		}
	}
	want := map[string]int{"sec/op": 6, "ops/s": 6}
	for unit := range strings.FieldsSeq("failed-cas/op list-hold-sec spins/op spin-sleeps/op parks/op list-length p50-sec p99-sec p99.9-sec max-sec fairness cpu-time-sec/op switches/op") {
		want[unit] = 1
	}
	if !maps.Equal(units, want) {
		t.Errorf("got %v", units)
	}
}

func TestBenchstatComparesTwoExports(t *testing.T) {
	testutil.Long(t)
	before, after := steady(), steady()
	after.Header.Label = "another"
	after.Rate = func(p results.Point, variant string) float64 { return 0.9 * before.Rate(p, variant) }
	args := []string{"tool", "-modfile=tools/go.mod", "benchstat", "-filter", "/variant:reread /workers:8 .unit:ops/s"}
	for _, spec := range []testutil.Spec{before, after} {
		path := filepath.Join(t.TempDir(), "bench.txt")
		if err := os.WriteFile(path, exported(t, Bench, spec).Bytes(), 0o666); err != nil {
			t.Fatal(err)
		}
		args = append(args, path)
	}
	benchstat := exec.Command(testutil.Program(t, "go"), args...)
	benchstat.Dir = testutil.Root(t)
	out, err := benchstat.CombinedOutput()
	if err != nil || !regexp.MustCompile(`workers=8 +1000.0k .* 900.0k .* -10.00% \(p=0.002 n=6\)`).Match(out) {
		t.Errorf("%v\n%s", err, out)
	}
}
