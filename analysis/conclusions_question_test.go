package analysis

import (
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/preset"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

func TestAnAnswerJudgesEveryScenarioOfItsPreset(t *testing.T) {
	spec := testutil.Small(1)
	plan := &spec.Header.Plan
	lock := plan.Experiments[0]
	lock.Variants = []string{"tuned", "tuned:list=futex"}
	list := lock
	list.Scenario, list.Params = "waitlist", nil
	plan.Preset, plan.Experiments = "futex-list", []results.Experiment{lock, list}
	spec.Rate = func(p results.Point, variant string) float64 {
		if p.Scenario == "waitlist" && variant == "tuned:list=futex" {
			return 2e6
		}
		return 1e6
	}
	wantSentences(t, spec, `^Answer: in waitlist the futex .* gains`, `^Answer: in lwlock no gain`)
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
