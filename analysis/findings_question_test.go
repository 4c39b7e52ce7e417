package analysis

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/preset"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

func TestAnswers(t *testing.T) {
	base := testutil.Thread(1)
	base.Rounds, base.Jitter, base.Profiles = 1, 0, false
	flat := func(p results.Point, _ string) float64 { return base.Rate(p, "reread") }
	var out strings.Builder
	for _, c := range []struct {
		name string
		spec func(*testutil.Spec)
		edit func(*results.Result)
	}{
		{name: "a gain", spec: func(s *testutil.Spec) { s.Profiles, s.Header.Plan.Preset = true, "micro,thread" }},
		{name: "no gain", spec: func(s *testutil.Spec) { s.Rate = flat }},
		{name: "no gain, and much noise", spec: func(s *testutil.Spec) { s.Rate, s.RunNoise = flat, 0.2 }},
		{name: "no gain, and some noise", spec: func(s *testutil.Spec) { s.Rate, s.RunNoise = flat, 0.02 }},
		{name: "a noisy bias everywhere", spec: func(s *testutil.Spec) { s.Rate, s.RunNoise = scaled(flat, "gcc", 1.06), 0.07 }},
		{name: "a bias at 100 clients", spec: func(s *testutil.Spec) { s.Rate = scaled(base.Rate, "gcc", 1.06, 100) }},
		{name: "one run", spec: func(s *testutil.Spec) { s.Runs = 1 }},
		{name: "all still changing", edit: changing("reread", base.Header.Plan.Experiments[0].Counts...)},
		{name: "the heaviest load missing", spec: func(s *testutil.Spec) { s.Rate = flat }, edit: missing("gcc", 434)},
		{name: "another scenario", spec: func(s *testutil.Spec) { *s = testutil.Small(1); s.Header.Plan.Preset = "thread" }},
		{name: "the best and the worst first", spec: func(s *testutil.Spec) {
			gains := map[string]float64{"1us": 1, "2us": 0.5, "3us": 1.5, "4us": 1.2}
			s.Header = testutil.Thread(1).Header
			s.Header.Plan.Experiments[0].Params["think"] = slices.Sorted(maps.Keys(gains))
			s.Rate = func(p results.Point, variant string) float64 {
				if variant == "gcc" && p.Workers > 1 && p.Params["script"] != "select-only" {
					return 1e5 * gains[p.Params["think"]]
				}
				return 1e5
			}
		}},
		{name: "every scenario of the preset", spec: func(s *testutil.Spec) {
			*s = testutil.Small(1)
			lock := s.Header.Plan.Experiments[0]
			lock.Variants = []string{"tuned", "tuned:list=futex"}
			list := lock
			list.Scenario, list.Params = "waitlist", nil
			s.Header.Plan.Preset, s.Header.Plan.Experiments = "futex-list", []results.Experiment{lock, list}
			s.Rate = func(p results.Point, variant string) float64 {
				if p.Scenario == "waitlist" && variant == "tuned:list=futex" {
					return 2e6
				}
				return 1e6
			}
		}},
	} {
		fmt.Fprintf(&out, "== %s\n%s\n", c.name, said(answers(summaryOf(base, c.spec, c.edit))))
	}
	testutil.Golden(t, "answers.txt", out.String())
}

func TestQuestionsNameRealCounters(t *testing.T) {
	for _, p := range preset.All() {
		if p.Question == nil {
			continue
		}
		for _, name := range p.Question.Counters {
			if !slices.ContainsFunc(Metrics(), func(m Metric) bool { return m.Name == name }) {
				t.Errorf("%s names the counter %q", p.Name, name)
			}
		}
	}
}

func TestAGainIsNotHiddenByALossOnItsCurve(t *testing.T) {
	chief, lesser := bestAndWorst([]curveAnswer{
		{Finding{Text: "flat"}, 0, 0}, {Finding{Text: "worst"}, 0.01, 0.5}, {Finding{Text: "best"}, 0.1, 0.2}, {Finding{Text: "loss"}, 0, 0.3},
	})
	if len(lesser) != 2 || chief[0].Text != "best" || chief[1].Text != "worst" {
		t.Errorf("got %v, and then %v", chief, lesser)
	}
}

func TestEveryQuestionWarnsOfTwoCPUsRightAfterItsAnswer(t *testing.T) {
	for _, p := range preset.All() {
		if q := p.Question; q != nil {
			spec := testutil.Small(1)
			e := &spec.Header.Plan.Experiments[0]
			spec.Header.Plan.Preset, e.Scenario, e.Variants = p.Name, q.Scenario, []string{q.Reference, q.Proposal.Variant}
			spec.Rate = func(results.Point, string) float64 { return 1e6 }
			if found := Findings(Summarize(spec.Result())); !strings.HasPrefix(found[1].Text, "This machine") {
				t.Errorf("%s says %v", p.Name, found[:2])
			}
		}
	}
}

func TestASmallerMachineIsSaidToBeSo(t *testing.T) {
	small, large := results.Machine{CPUs: 2, Sockets: 1}, results.Machine{CPUs: 384, Sockets: 2}
	for _, c := range []struct {
		claim  preset.Published
		gained bool
		want   string
	}{
		{preset.Published{CPUs: 384}, false, "2 CPUs may be too few"},
		{preset.Published{CPUs: 384}, true, "does not predict"},
		{preset.Published{Sockets: 2}, true, "one socket"},
		{preset.Published{}, false, "2 CPUs may be too few"},
	} {
		if got := smallerMachine(small, &c.claim, c.gained); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %q, want %q", c.claim, got, c.want)
		}
		if got := smallerMachine(large, &c.claim, c.gained); got != "" {
			t.Errorf("%+v: a large machine is told %q", c.claim, got)
		}
	}
}
