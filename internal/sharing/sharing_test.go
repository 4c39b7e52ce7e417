package sharing

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/explore"
	"github.com/atomstress/atomstress/internal/explore/findings"
	"github.com/atomstress/atomstress/internal/testutil"
)

func countShapes(t *testing.T, workers int) *Report {
	t.Helper()
	testutil.Program(t, "go")
	config := explore.RecordConfig{Dir: "testdata/shapes", Bench: ".", Run: "Sums", Processors: []int{workers}, Timeout: time.Hour}
	report, err := Run(t.Context(), config, func(Benchmark) {})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestShapesAgreeWithArithmetic(t *testing.T) { checkShapes(t, 16, countShapes(t, 16)) }

func TestShapesRepeatOnALargeMachine(t *testing.T) {
	testutil.Long(t)
	first := countShapes(t, 384)
	if checkShapes(t, 384, first); !reflect.DeepEqual(first, countShapes(t, 384)) {
		t.Error("a second run counted otherwise")
	}
}

func checkShapes(t *testing.T, workers int, report *Report) {
	w := float64(workers)
	// A shape with no variable must draw no finding. The first finding is on the line that ends in its comment.
	type shape struct {
		transfers, remaining float64
		kind                 Kind
		variable, comment    string
		offset               int64
		remark               string
	}
	shapes := map[string]shape{
		"BenchmarkLayout/stripes": {1, 0, False, "stripe.n", "stripes", 0, "8 to a line, each written by another worker"},
		"BenchmarkLayout/padded":  {},
		"BenchmarkLayout/pinned":  {},
		"BenchmarkLayout/pairs":   {0, 0, False, "lines[me].n", "pairs", 0, "only on 128-byte lines, 1.00 more"},
		"BenchmarkLayout/edge":    {0, 0, False, "edge.head", "edge", 120, "only at another alignment"},
		// Every reader misses after each write, which takes the line back from them.
		"BenchmarkLayout/globals":  {1, 0, False, "shapes.requests", "globals", 0, "The linker"},
		"BenchmarkLayout/bytes":    {1, 0, False, "flags[]", "bytes", 0, ""},
		"BenchmarkShared/add":      {1, 0, True, "padded.v", "add", 0, fmt.Sprint("written by ", workers)},
		"BenchmarkShared/load":     {},
		"BenchmarkShared/readers":  {2, 0, True, "padded.v", "readers", 0, ""},
		"BenchmarkShared/needless": {1, 0, True, "padded.v", "needless", 0, "the value already there"},
		"BenchmarkShared/batched":  {1.0 / 16, 0, True, "padded.v", "batched", 0, ""},
		// A try that fails, one that succeeds, the count and the unlock.
		"BenchmarkShared/mutex": {4, 1, True, "guarded.Mutex", "mutex", 0, ""},
		// A worker keeps the line only if none of the others chose its word since.
		"BenchmarkShared/random":  {1 - math.Pow(0.75, w-1)/4, 0, True, "padded.v", "random", 0, ""},
		"BenchmarkShared/channel": {2, 0, True, "jobs", "channel", 0, ""},
		// Only the last to lock still has the line when it reads the map's pointer.
		"BenchmarkShared/table":  {3 - 1/w, 0, True, "table.RWMutex", "table", 0, "written on one line with table.m"},
		"TestSumsInSubtests":     {4000, 0, False, "sums[]", "subtests", 0, "4 to a line"},
		"BenchmarkShared/unseen": {remark: "Not seen: the locks and counters inside package log"},
		"BenchmarkPrivate/own":   {},
		"BenchmarkPrivate/pool":  {},
		"BenchmarkByHand/N":      {1, 0, False, "sum[]", "sums", 0, "The allocator"},
		"BenchmarkByHand/Loop":   {1, 0, True, "jobs", "", 0, "written by 2 workers"},
		// Each worker's Done remains.
		"TestSums": {100 * w, w, False, "sum[]", "sums", 0, "in all"},
	}
	source, err := os.ReadFile("testdata/shapes/shapes_test.go")
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(string(source), "\n")
	if len(report.Benchmarks) != len(shapes) {
		t.Errorf("%d benchmarks were counted, not %d", len(report.Benchmarks), len(shapes))
	}
	for _, b := range report.Benchmarks {
		want := shapes[b.Name]
		// Of four neighbours allocated one by one, the first or last may be alone on its line.
		slack := 0.01 * want.transfers
		if want.comment == "sums" {
			slack = 2 * want.transfers / w
		}
		sound := math.Abs(b.PerOperation-want.transfers) <= slack && (len(b.Findings) == 0) == (want.variable == "") && strings.Contains(b.Text(), want.remark)
		if sound && want.variable != "" {
			f := b.Findings[0]
			sound = f.Kind == want.kind && f.Variable == want.variable && f.Sites[0].Offset == want.offset && math.Abs(f.Remaining-want.remaining) <= slack &&
				slices.ContainsFunc(f.Sites, func(s Site) bool { return strings.HasSuffix(strings.TrimSpace(lines[s.Line-1]), want.comment) })
		}
		if !sound {
			t.Errorf("want %+v, got %v:\n%s", want, b.PerOperation, b.Text())
		}
	}
	var uncounted []string
	for _, u := range report.Uncounted {
		uncounted = append(uncounted, fmt.Sprintf("%s|%s|%s|%s", u.Name, u.Failure, u.Obstacle, u.Skipped))
	}
	if want := []string{
		"BenchmarkUncounted/serial|||it starts no goroutine", "BenchmarkUncounted/skips|||it called Skip",
		"BenchmarkUncounted/fails|failed: wrong sum||", "BenchmarkUncounted/panics|panic: out of stripes||",
	}; !slices.Equal(uncounted, want) {
		t.Errorf("not counted: %q, want %q", uncounted, want)
	}
	paths, err := Draw(t.TempDir(), report.Benchmarks[:1])
	if err != nil || len(paths) != 2 {
		t.Errorf("drew %q, %v; want a curve and its lines", paths, err)
	}
}

func TestReplayAgreesWithASetOfHolders(t *testing.T) {
	const workers = 5
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		r := &findings.Recording{Blocks: []findings.Block{{Address: 1 << 20, Size: 1024}}, Stacks: [][]findings.Frame{nil}, WarmUp: random.IntN(30)}
		want, holders, written := 0, map[uint32]map[uint16]bool{}, map[uint32]bool{}
		for i := range 60 {
			a := findings.Access{Offset: random.Uint32N(256) * 4, Processor: uint16(random.IntN(workers)), Size: 1}
			a.Size += uint8(random.Uint32N(lineSize - a.Offset%lineSize))
			line := a.Offset / lineSize
			if holders[line] == nil {
				holders[line] = map[uint16]bool{}
			}
			misses := !holders[line][a.Processor] && written[line]
			if holders[line][a.Processor] = true; random.IntN(3) == 0 {
				a.How, misses = findings.Exclusive, len(holders[line]) > 1
				holders[line], written[line] = map[uint16]bool{a.Processor: true}, i >= r.WarmUp
			}
			if r.Accesses = append(r.Accesses, a); misses && i >= r.WarmUp {
				want++
			}
		}
		m := newModel(r, workers, &source{})
		if got := m.replay(m.lines(lineSize, 0), event.writes, nil); got != want {
			t.Fatalf("%d transfers, want %d, of %+v", got, want, r)
		}
	}
}

func TestCompare(t *testing.T) {
	report := func(transfers ...float64) *Report {
		b := Benchmark{Name: "BenchmarkGet", Workers: 8}
		for i, n := range transfers {
			b.PerOperation += n
			b.Findings = append(b.Findings, Finding{Kind: True, Variable: fmt.Sprint("v", i), PerOperation: n, Sites: []Site{{File: "get.go", Line: i}}})
		}
		return &Report{Benchmarks: []Benchmark{b}}
	}
	for _, c := range []struct {
		before, after *Report
		want          string
	}{
		{report(2), report(2.08), "ok"},
		{report(2), report(1), "ok"},
		{report(), report(0.002), "ok"},
		{report(), report(0.01), "REGRESSION"},
		{report(2), report(2, 0.2), "transfers\n              0.20  true sharing  get.go:1  v1"},
		{&Report{}, report(1), "not judged"},
		{report(1), &Report{}, "not judged"},
	} {
		if got := compare(c.before, c.after, 0.05).Text(); !strings.Contains(got, c.want) {
			t.Errorf("want %q in:\n%s", c.want, got)
		}
	}
}
