package analysis

import (
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/measure/preset"
	"github.com/atomstress/atomstress/internal/testing/synth"
	"github.com/atomstress/atomstress/results"
)

func TestAnAnswerJudgesEveryScenarioOfItsPreset(t *testing.T) {
	spec := synth.Small(1)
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
