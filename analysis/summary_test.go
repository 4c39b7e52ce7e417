package analysis

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

func TestSummaryFollowsThePlanNotTheFile(t *testing.T) {
	spec := testutil.Small(1)
	e := &spec.Header.Plan.Experiments[0]
	e.Params, e.Places, e.Mems = map[string][]string{"reads": {"90", "100"}, "hold": {"1us"}}, []string{"spread"}, []string{"1", "local"}
	r := spec.Result()
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(r.Series), func(i, j int) { r.Series[i], r.Series[j] = r.Series[j], r.Series[i] })
	var names []string
	for _, c := range Summarize(r).Curves {
		names = append(names, c.Name)
		if !slices.Equal(c.Variants, e.Variants) {
			t.Errorf("%s has variants %v", c.Name, c.Variants)
		}
		for i, p := range c.Points {
			if p.Workers != e.Counts[i] || len(p.Variants) != 3 || p.Yardstick == nil || p.Yardstick.Ratio.Known() || p.Variants[0].Ratio.Known() || p.Variants[2].Ratio.Runs != 6 {
				t.Errorf("%s has the point %+v", c.Name, p)
			}
		}
	}
	if want := []string{"lwlock reads=90 mem=1", "lwlock reads=90 mem=local", "lwlock reads=100 mem=1", "lwlock reads=100 mem=local"}; !slices.Equal(names, want) {
		t.Errorf("got curves %q", names)
	}
}

func TestNoRatioWithoutAWorkingReference(t *testing.T) {
	r := testutil.Small(1).Result()
	r.Series = slices.DeleteFunc(r.Series, func(s results.Series) bool { return s.Workers == 1 && s.Variant == "reread" })
	for _, s := range r.Series {
		if s.Workers == 2 && s.Variant == "reread" {
			clear(s.Ops)
		}
	}
	for _, p := range Summarize(r).Curves[0].Points {
		if got := p.Variant("tuned").Ratio; got.Known() != (p.Workers > 2) {
			t.Errorf("%d workers: ratio %+v", p.Workers, got)
		}
		if p.Workers == 2 && len(p.Variant("reread").Doubts) != 1 {
			t.Error("the stalled reference carries no doubt")
		}
	}
}

func TestMetricsPoolTheProfiles(t *testing.T) {
	r := testutil.Small(1).Result()
	point, cpu, none := r.Series[0].Point, uint64(5000), uint64(0)
	fast := slices.Repeat([]int64{10}, 990)
	r.Profiles = []results.Profile{
		{Point: point, Variant: "reread", Latency: testutil.Latency(fast...), Usage: &results.Usage{Ops: 100, CPUNS: &cpu, Switches: &none, WorkerFairness: 0.5},
			Counts: &results.Counts{Ops: 100, Sites: map[string]results.Tries{"attempt": {Calls: 900, Failed: 10}}, Locks: map[string]results.Tries{"a": {Calls: 2}, "b": {Calls: 1, Failed: 10}}, Spins: 40}},
		{Point: point, Variant: "reread", Latency: testutil.Latency(append(slices.Repeat([]int64{100}, 9), 200)...),
			Counts: &results.Counts{Ops: 300, Sites: map[string]results.Tries{"list-lock": {Calls: 5, Failed: 90}}, ListHolds: 4, ListHoldNS: 100, Enqueues: 2, ListLengths: 7, Parks: 100, SpinSleeps: 4}},
		{Point: point, Variant: "hoisted", Latency: testutil.Latency(10)},
		{Point: point, Variant: "hoisted", Latency: testutil.Latency(10)[:40], Counts: &results.Counts{Parks: 3}},
	}
	s := Summarize(r)
	m := s.Curves[0].Points[0].Variants[0]
	want := map[string]float64{"failed-cas": 0.25, "list-hold": 25, "spins": 0.1, "spin-sleeps": 0.01, "parks": 0.25, "list-length": 3.5,
		"p50": 10, "p99": 10, "p99.9": 100, "max": 200, "fairness": 0.5, "cpu-time": 50, "switches": 0}
	if !maps.Equal(m.Metrics, want) || m.HottestSite != "list-lock" || m.HottestLock != "b" {
		t.Errorf("got %v, site %q, lock %q", m.Metrics, m.HottestSite, m.HottestLock)
	}
	for name := range want {
		if !slices.ContainsFunc(Metrics(), func(m Metric) bool { return m.Name == name }) {
			t.Errorf("Metrics does not list %s", name)
		}
	}
	if got := s.Curves[0].Points[0].Variants[1].Metrics; len(got) != 0 || len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], "damaged") {
		t.Errorf("a damaged histogram and no operations gave %v and warnings %q", got, s.Warnings)
	}
}

func TestWaitsAreNotPooledWithWholeOperations(t *testing.T) {
	r := testutil.Small(1).Result()
	point := r.Series[0].Point
	r.Profiles = []results.Profile{
		{Point: point, Variant: "reread", Latency: testutil.Latency(200)},
		{Point: point, Variant: "reread", Latency: testutil.Latency(10), Wait: true},
		{Point: point, Variant: "hoisted", Latency: testutil.Latency(200)},
	}
	got := Summarize(r).Curves[0].Points[0].Variants
	if got[0].Latency != Wait || got[0].Metrics["max"] != 10 || got[1].Latency != OperationTime || got[2].Latency != "" {
		t.Errorf("got %+v", got)
	}
}

func TestHeadingsLeaveOutTheDefaults(t *testing.T) {
	spec := testutil.Small(1)
	spec.Header.Plan.Experiments[0].Params = map[string][]string{"reads": {"50", "90"}, "hold": {"3us"}, "think": {"200ns"}}
	c := Summarize(spec.Result()).Curves[0]
	if c.Name != "lwlock reads=50" || c.Title != "lwlock hold=3us reads=50" || Heading(c.Key) != "lwlock hold=3us" {
		t.Errorf("got %q, %q and %q", c.Name, c.Title, Heading(c.Key))
	}
}

func TestAStrayProfileIsNotDroppedInSilence(t *testing.T) {
	r := testutil.Small(1).Result()
	r.Profiles = []results.Profile{{Point: r.Series[0].Point, Variant: "Reread"}, {Variant: "reread"}}
	if got := Summarize(r).Warnings; len(got) != 1 || !strings.Contains(got[0], "match no series are left out (2 in all)") {
		t.Errorf("got %q", got)
	}
}

func FuzzLatency(f *testing.F) {
	f.Add(testutil.Latency(1, 50, 1e9))
	f.Fuzz(func(t *testing.T, encoded string) {
		var m Measurement
		damaged := m.addProfiles([]results.Profile{{Latency: testutil.Latency(7)}, {Latency: encoded}})
		if (damaged > 0) != (len(m.Metrics) == 0) || m.Metrics["p50"] > m.Metrics["max"] {
			t.Errorf("%d damaged, metrics %v", damaged, m.Metrics)
		}
	})
}
