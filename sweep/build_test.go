package sweep

import (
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
