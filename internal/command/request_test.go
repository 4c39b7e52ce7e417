package command

import (
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/results"
)

func TestRangesAreExpandedOrRefused(t *testing.T) {
	for item, want := range map[string]string{
		"1..8*2":           "1 2 4 8",
		"0.1..0.9+0.4":     "0.1 0.5 0.9",
		"-0.3..0+0.1":      "-0.3 -0.2 -0.1 0",
		"0..1+.5":          "0 0.5 1",
		"1e-3..1e-1*10":    "0.001 0.01 0.1",
		"100us..10ms*10":   "100us 1000us 10000us",
		"0..1s+500ms":      "0ms 500ms 1000ms",
		"1m30s..2m+15s":    "90s 105s 120s",
		"4k..16k*2":        "4k 8k 16k",
		"10% .. 30%+10%":   "10% 20% 30%",
		"../data":          "../data",
		"main..HEAD":       "main..HEAD",
		"1234abc..5678def": "1234abc..5678def",
		"0.1..0.9":         "needs two ends and a step",
		"1ms..5ms":         "needs two ends and a step",
		"1..":              "needs two ends and a step",
		"1k..1M*2":         "one unit",
		"1ms..5ms+1":       "one unit",
		"0.9..0.1+0.1":     "backwards",
		"0.0..1*2":         "start above 0",
		"0.1..1+0":         "above 0",
		"0.0..1+1e-9":      "limit",
	} {
		values, err := expand("x", item)
		if got := strings.Join(values, " "); got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: %.60q, %v; want %q", item, got, err, want)
		}
	}
}

func TestStoredCommandsMustBeGivenAgain(t *testing.T) {
	stored := &results.Result{Header: results.Header{Plan: results.Plan{
		Programs:    &results.Programs{Rate: `(\d)`, Commands: []results.Command{{Name: "a", Run: "echo {x}", TearDown: "true"}}},
		Experiments: []results.Experiment{{Scenario: Scenario, Variants: []string{"a"}, Params: map[string][]string{"x": {"a b"}}}},
	}}}
	a, down, set := []string{"a=echo {x}"}, []string{"a=true"}, []string{"x=a b"}
	for _, c := range []struct {
		Request
		set    []string
		resume bool
		says   string
	}{
		{Request{}, nil, false, "never runs them"},
		{Request{Command: a}, nil, false, `--teardown of "a" is missing`},
		{Request{Command: a, Teardown: down}, nil, false, "give again --set 'x=a b'"},
		{Request{Command: a, Teardown: down, Duration: "(1)"}, set, false, "not read with --duration"},
		{Request{Command: []string{"a=echo {x};"}, Teardown: down}, set, true, "the very commands"},
		{Request{Command: a, Teardown: down}, []string{"x=c"}, true, "the values that the sweep began with"},
		{Request{Command: a, Teardown: down}, []string{"y=c"}, true, "only to repeat"},
		{Request{Command: a, Teardown: down, Unit: "rows"}, set, true, "leave out --unit"},
		{Request{Command: a, Teardown: down}, set, true, ""},
	} {
		asked := plan.Request{Overrides: plan.Overrides{Set: c.set}}
		p, err := c.Join(new(plan.Catalog), &asked, stored, c.resume, nil)
		if c.says == "" && (err != nil || p.Rate != `(\d)` || p.Scaled) || c.says != "" && (err == nil || !strings.Contains(err.Error(), c.says)) {
			t.Errorf("%+v: %+v, %v", c, p, err)
		}
	}
}
