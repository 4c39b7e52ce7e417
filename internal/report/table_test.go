package report

import (
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

// troubled has every mark and column of a table, and a name that must stay text.
func troubled() *results.Result {
	spec := testutil.Small(1)
	spec.Rounds, spec.Profiles, spec.Header.Label = 1, true, awkward
	e := &spec.Header.Plan.Experiments[0]
	e.Variants, e.Counts = []string{"reread", "tuned", "<b>|\x1b"}, []int{1, 2, 4}
	spec.Rate = func(_ results.Point, variant string) float64 {
		return map[bool]float64{false: 2e6, true: 3e6}[variant == "tuned"]
	}
	r := spec.Result()
	r.Series = slices.DeleteFunc(r.Series, func(s results.Series) bool { return s.Workers == 1 && s.Variant == e.Variants[2] })
	r.Profiles = slices.DeleteFunc(r.Profiles, func(p results.Profile) bool { return p.Variant == e.Variants[2] })
	for i := range r.Series {
		switch s := &r.Series[i]; {
		case s.Workers == 4 && s.Variant == "reread":
			s.Doubts, s.Timing.Unsettled, s.Timing.Change = []string{"unsettled"}, true, 0.25
		case s.Workers == 2 && s.Variant == "tuned":
			s.Doubts, s.Idle, s.SetAside = []string{"throttled"}, 1, 2
		}
	}
	for i := range r.Profiles {
		p := &r.Profiles[i]
		p.Wait, p.Counts.Locks, p.Usage.Allocs = p.Variant == "reread", nil, new(p.Usage.Ops*uint64(strings.Count(p.Variant, "tuned")))
	}
	return r
}

func withRoles() *results.Result {
	spec := testutil.Small(1)
	spec.Rounds, spec.Header.Plan.Experiments = 1, []results.Experiment{{Scenario: "queue", Variants: []string{"ring"}, Places: []string{"cores"}, Counts: []int{2}}}
	r := spec.Result()
	for i, s := range r.Series {
		r.Series[i].Roles = map[string]float64{"producer": float64(s.Ops[0]) / 4, "consumer": float64(s.Ops[0]) * 3 / 4}
	}
	r.Profiles = []results.Profile{{Point: r.Series[0].Point, Variant: "ring", RoleLatency: map[string]string{"producer": testutil.Latency(90, 200)}}}
	return r
}

// timedCommands print 10 ms and 30 ms, and the slower takes 80 MB.
func timedCommands() *results.Result {
	r := &results.Result{Complete: true}
	r.Header.Plan.Programs = &results.Programs{Duration: `(\S+) ms`}
	for run := range 3 {
		for i, variant := range []string{"quick", "tardy"} {
			r.Series = append(r.Series, results.Series{
				Run: run, Point: results.Point{Scenario: "command", Workers: 1}, Variant: variant, Ops: []uint64{1}, NS: []int64{int64(1+2*i) * 1e7},
				Cost: results.Cost{Invocations: 2, CPU: 8 * time.Millisecond, PeakBytes: uint64(1+79*i) * 1e6},
			})
		}
	}
	return r
}

func TestTablesAgainstGoldenFiles(t *testing.T) {
	brief := func(w io.Writer, s *analysis.Summary) error { return Brief(w, s, 30) }
	doubts := func(w io.Writer, s *analysis.Summary) error { _, err := io.WriteString(w, Doubts(s)+"\n"); return err }
	for name, r := range map[string]*results.Result{"troubled.txt": troubled(), "roles.txt": withRoles(), "commands.txt": timedCommands()} {
		var out strings.Builder
		for _, write := range []func(io.Writer, *analysis.Summary) error{brief, doubts, Table, Markdown, CSV} {
			if err := write(&out, analysis.Summarize(r)); err != nil {
				t.Fatal(err)
			}
			out.WriteString("========\n")
		}
		testutil.Golden(t, name, out.String())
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
	if got := sweepCommands(plan); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
