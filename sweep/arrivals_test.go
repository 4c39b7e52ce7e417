package sweep_test

import (
	"bytes"
	"encoding/csv"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/command"
	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/report"
	"github.com/atomstress/atomstress/internal/simulated"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/plots"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/sweep"
)

// loaded sweeps two locks, of which reread can do 1M a second and tuned so many.
func loaded(t *testing.T, seed uint64, tuned float64, arrivals string) *results.Result {
	t.Helper()
	m := simulated.New(t, simulated.Small, seed)
	m.Drift, m.Rate = 0.002, func(w simulated.Workload) float64 {
		if w.Name == "tuned" {
			return tuned
		}
		return 1e6
	}
	dir := t.TempDir()
	c := resolve(t, m, sweep.Request{
		Scenarios: []string{"lwlock"}, Variants: []string{"reread", "tuned"}, Arrivals: strings.Split(arrivals, ","), MaxP99: 15 * time.Microsecond, Time: 20 * time.Second,
	})
	c.Dir = dir
	if _, err := sweep.Run(t.Context(), c); err != nil || m.Elapsed > 22*time.Second {
		t.Fatalf("after %v: %v", m.Elapsed, err)
	}
	r, err := results.ReadFile(dir)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestALoadIsAnAxis(t *testing.T) {
	s := analysis.Summarize(loaded(t, 1, 2e6, "1.2M,200k..600k+400k"))
	if len(s.Curves) != 0 || len(s.Loads) != 1 || len(s.Loads[0].Points) != 3 {
		t.Fatalf("%d curves, and the loads %+v", len(s.Curves), s.Loads)
	}
	for _, p := range s.Loads[0].Points[:2] {
		tail, want := p.Variant("tuned").Tail(), 2e9*math.Log(100)/(2e6-p.Load)
		if ratio := (1e6 - p.Load) / (2e6 - p.Load); math.Abs(tail.Time.Value/want-1) > 0.03 || math.Abs(tail.Ratio.Value/ratio-1) > 0.05 || !tail.Differs {
			t.Errorf("at %v: %+v, want %.0f ns and a ratio of %.3f", p.Load, tail, want, ratio)
		}
	}
	var table bytes.Buffer
	if err := report.CSV(&table, s); err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(&table).ReadAll()
	if err != nil || len(rows) != 7 {
		t.Fatalf("%d rows: %v", len(rows), err)
	}
	for _, row := range rows[1:] {
		cell := func(name string) string { return row[slices.Index(rows[0], name)] }
		overloaded := cell("arrivals") == "1200000" && cell("variant") == "reread"
		for _, name := range []string{"response_p50_ns", "response_p99_ns", "response_p99_9_ns"} {
			if (cell(name) == "") != overloaded || (cell("sustained") == "false") != overloaded {
				t.Errorf("%s of %v", name, row)
			}
		}
	}
	var brief strings.Builder
	if err := report.Brief(&brief, s, 30); err != nil {
		t.Fatal(err)
	}
	for _, phrase := range []string{"is 200k/s for reread; 1.2M/s (the highest tried) for tuned", "unsustainable at 1.2M/s for reread"} {
		if !strings.Contains(strings.Join(strings.Fields(brief.String()), " "), phrase) {
			t.Errorf("no %q in\n%s", phrase, &brief)
		}
	}
	if figures, err := plots.Draw([]*analysis.Summary{s}, plots.Options{Format: "svg"}); err != nil || len(figures) != 1 || !bytes.Contains(figures[0].Data, []byte("unsustainable")) {
		t.Errorf("%d figures: %v", len(figures), err)
	}
}

func TestAVerdictUnderALoadJudgesTheTail(t *testing.T) {
	old := loaded(t, 1, 2e6, "600k")
	// worsened makes one in so many of tuned's operations take a millisecond.
	worsened := func(every uint64) *results.Result {
		r := loaded(t, 2, 2e6, "600k")
		for _, s := range r.Series {
			if s.Variant == "tuned" {
				slow := testutil.Response(s.Response.Of("").Count()/every, func(float64) float64 { return 1e6 })
				s.Response.Times[""] = s.Response.Of("").Plus(slow.Of(""))
			}
		}
		return r
	}
	disturbed := worsened(50)
	for i := range disturbed.Series {
		disturbed.Series[i].Doubts = []string{"preempted"}
	}
	overloaded := loaded(t, 2, 5e5, "600k")
	for name, c := range map[string]struct {
		old, new *results.Result
		want     compare.Verdict
	}{
		"unchanged":               {old, loaded(t, 2, 2e6, "600k"), compare.Pass},
		"slower at the same rate": {old, loaded(t, 2, 1.5e6, "600k"), compare.Regression},
		"only the p99.9 is worse": {old, worsened(500), compare.Regression},
		"no longer sustained":     {old, overloaded, compare.Regression},
		"sustained at last":       {overloaded, old, compare.Pass},
		"never sustained":         {overloaded, loaded(t, 3, 5e5, "600k"), compare.CannotJudge},
		"overloaded at the top":   {loaded(t, 1, 2e6, "600k,3M"), loaded(t, 2, 2e6, "600k,3M"), compare.Pass},
		"disturbed now":           {old, disturbed, compare.CannotJudge},
		"disturbed then":          {disturbed, old, compare.CannotJudge},
		"another load":            {old, loaded(t, 2, 2e6, "500k"), compare.CannotJudge},
	} {
		if got := compare.Results(c.old, c.new, compare.Options{Threshold: 0.1}); got.Verdict != c.want {
			t.Errorf("%s: %s", name, got.Explanation)
		}
	}
}

func TestLoadsThatCannotBeOfferedAreRefused(t *testing.T) {
	m := simulated.New(t, simulated.Small, 1)
	for phrase, r := range map[string]sweep.Request{
		`"0" is no load`:   {Arrivals: []string{"0"}},
		`"1.5" is no load`: {Arrivals: []string{"1.5"}},
		`"5m" is no load`:  {Arrivals: []string{"1k..5m*2"}},
		"needs a step":     {Arrivals: []string{"1k..1M"}},
		"runs backwards":   {Arrivals: []string{"1M..1k*2"}},
		"give --arrivals":  {MaxP99: time.Millisecond},
		"inside a command": {Arrivals: []string{"1k"}, Commands: command.Request{Command: []string{"a=true"}}},
	} {
		r.Simulator = m
		if _, err := sweep.Resolve(r); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("want %q, got %v", phrase, err)
		}
	}
}
