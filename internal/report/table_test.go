package report

import (
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

func printed(t *testing.T, r *results.Result) string {
	t.Helper()
	var b strings.Builder
	if err := Table(&b, analysis.Summarize(r)); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestTableByHand(t *testing.T) {
	r := &results.Result{}
	add := func(workers, run int, variant string, ops uint64, idle int, doubts ...string) {
		r.Series = append(r.Series, results.Series{Run: run, Point: results.Point{Scenario: "lock\x1b", Place: "cores", Workers: workers},
			Variant: variant, Ops: []uint64{ops}, NS: []int64{1e6}, Idle: idle, Doubts: doubts})
	}
	for run := range 6 {
		add(1, run, "reread", 1000+10*uint64(run), 0)
		add(1, run, "tuned", 1500+15*uint64(run), 0)
		add(1, run, results.Yardstick, 9000, 0)
	}
	add(64, 0, "reread", 200, 43, "throttled")
	add(64, 0, "tuned", 100, 0, "stolen time", "throttled")
	const want = `lock\x1b place=cores
operations per second; ratios to reread
workers  variant   rate  95% interval    ratio  95% interval      idle  doubts
      1  reread   1.02M  1.01M to 1.04M                              0
         tuned    1.54M  1.51M to 1.57M  1.500  1.500 to 1.500 *     0
     64  reread    200k  none                                       43  1
         tuned     100k  none            0.500  none                 0  1,2
doubt 1: throttled
doubt 2: stolen time
`
	if got := printed(t, r); !strings.HasPrefix(got, want) || !strings.Contains(got, "tuned beats reread at 1 worker") || strings.Contains(got, "\x1b") {
		t.Errorf("got:\n%s", got)
	}
}

func TestTrendsRoundsSetAsideRolesAndAllocationsAreShown(t *testing.T) {
	spec := testutil.Small(1)
	spec.Drift, spec.Luck, spec.Jitter, spec.Header.Plan.Experiments[0].Counts = 0, 0, 0, []int{1}
	r := spec.Result()
	for i := range r.Series {
		s := &r.Series[i]
		s.SetAside, s.Roles = 2, map[string]float64{"producer": float64(s.Ops[0] * 5), "consumer": float64(s.Ops[0] * 15)}
		if s.Variant == "tuned" {
			s.Doubts, s.Timing.Unsettled, s.Timing.Change = []string{"unsettled"}, true, 0.25
		}
	}
	r.Profiles = []results.Profile{{Point: r.Series[0].Point, Variant: "hoisted", Usage: &results.Usage{Ops: 10, Allocs: new(uint64(30))}}}
	got := strings.Join(strings.Fields(printed(t, r)+briefOf(r, 30)+Doubts(analysis.Summarize(r))), " ")
	for _, want := range []string{
		"unsettled trend 0.250 0 12 1", "tuned unsettled -75%", "the rate of tuned changed by -75.0%", "12 disturbed rounds set aside",
		"hoisted consumer 30.0M", "±0.0% consumer 30.0M/s ±0.0% producer 10.0M/s", "does consumer 30.0M/s and producer 10.0M/s", "allocates under hoisted (up to 3.00)",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %s", want, got)
		}
	}
}

func TestAServersTableFitsTheTerminal(t *testing.T) {
	spec := testutil.Server(1)
	spec.Rounds = 1
	got := printed(t, spec.Result())
	for line := range strings.SplitSeq(got, "\n") {
		if utf8.RuneCountInString(line) > lineWidth {
			t.Errorf("too wide: %s", line)
		}
	}
	if !strings.Contains(got, "wal-write/list-lock") {
		t.Errorf("got:\n%s", got)
	}
}

func TestCommandsQuoteAndKeepEveryAxis(t *testing.T) {
	plan := results.Plan{CPUs: "0-3", Runs: 6, Time: time.Minute, Experiments: []results.Experiment{
		{Scenario: "lwlock", Variants: []string{"reread", "my lock"}, Params: map[string][]string{"reads": {"0", "90"}}, Places: []string{"cores"}, Mems: []string{"1"}, Sched: "go", Counts: []int{1, 8}},
		{Scenario: "--force"},
	}}
	want := []string{
		"atomstress sweep lwlock --variants 'reread,my lock' --set reads=0,90 --workers 1,8 --place cores --mem 1 --sched go --cpus 0-3 --runs 6 --time 1m0s",
		"atomstress sweep --cpus 0-3 --runs 6 --time 1m0s -- --force",
	}
	if got := Commands(plan); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
