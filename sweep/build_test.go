package sweep

import (
	"fmt"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

func TestAnOlderBuildMayLackAParameterAtItsDefault(t *testing.T) {
	s := scenarios.Scenario{
		Name: "s", Variants: []scenarios.Variant{{Name: "a"}, {Name: "b"}},
		Params: []scenarios.Param{scenarios.Int("old", "", 1, 0, 9), scenarios.Int("new", "", 2, 0, 9)},
	}
	older := harness.Menu{Variants: []string{"a"}, Params: []string{"old", "dropped"}}
	for _, tc := range []struct{ variant, new, refusal string }{
		{"a", "2", ""},
		{"a:old=5", "2", ""},
		{"a", "3", "its default, 2"},
		{"a:new=3", "2", "which a:new=3 sets"},
		{"b:old=5", "2", "no variant b"},
	} {
		err := servesAlike(older, s, results.Experiment{Variants: []string{tc.variant}, Params: map[string][]string{"old": {"7"}, "new": {tc.new}}})
		if (err == nil) != (tc.refusal == "") || err != nil && !strings.Contains(err.Error(), tc.refusal) {
			t.Errorf("%+v: %v", tc, err)
		}
	}
}

func TestResumeNamesWhatDiffers(t *testing.T) {
	now := results.Machine{Class: "epyc-f25", FormerClass: "epyc", Kernel: "6.1"}
	b := &build{name: "this build", offer: &harness.Offer{Tool: results.Tool{Harness: 3, Binary: "new"}}}
	for want, then := range map[string]results.Header{
		"<nil>":           {Machine: now, Tool: b.offer.Tool},
		"another version": {Machine: results.Machine{Class: "epyc", Kernel: "6.1"}, Tool: results.Tool{Harness: 1, Binary: "old"}},
		"another binary":  {Machine: results.Machine{Class: "epyc", Kernel: "6.1"}, Tool: results.Tool{Harness: 3, Binary: "old"}},
		"another kernel":  {Machine: results.Machine{Class: "epyc", Kernel: "5.4"}, Tool: b.offer.Tool},
		"another machine": {Machine: results.Machine{Class: "xeon", Kernel: "6.1"}, Tool: b.offer.Tool},
	} {
		if got := fmt.Sprint(sameSetup(then, now, b)); !strings.Contains(got, want) {
			t.Errorf("want %q, got %s", want, got)
		}
	}
}
