package gate

import (
	"cmp"
	"errors"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/baseline"
	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/simulated"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/sweep"
)

// simulatedCheck measures a baseline on m, and returns its check. The commit builds.
func simulatedCheck(t *testing.T, m *simulated.Machine) *Check {
	config, err := sweep.Resolve(sweep.Request{Scenarios: []string{"lwlock"}, Variants: []string{"reread", "hoisted"}, Workers: "1,2", Time: 6 * time.Second, NoProfile: true, Simulator: m})
	if err != nil {
		t.Fatal(err)
	}
	stored, err := sweep.Run(t.Context(), config)
	catalog, catalogErr := plan.NewCatalog()
	if err := errors.Join(err, catalogErr); err != nil {
		t.Fatal(err)
	}
	return &Check{
		Baseline: baseline.Stored{File: baseline.File{Path: "ci.jsonl"}, Result: stored}, Catalog: catalog,
		Replay: func() (sweep.Config, error) {
			config, err := sweep.Resolve(sweep.Request{Stored: stored, Simulator: m})
			config.Dir = t.TempDir()
			return config, err
		},
		Build: func(string) (baseline.Build, error) { return baseline.Build{Path: "old", Commit: "c0ffee"}, nil },
	}
}

func TestCheck(t *testing.T) {
	type edit func(*Check, *simulated.Machine)
	scale := func(factor float64, applies func(simulated.Workload) bool) edit {
		return func(_ *Check, m *simulated.Machine) {
			rate := m.Rate
			m.Rate = func(w simulated.Workload) float64 {
				if applies(w) {
					return factor * rate(w)
				}
				return rate(w)
			}
		}
	}
	var (
		loss       = scale(0.9, func(w simulated.Workload) bool { return w.Program == "" && w.Name == "hoisted" && w.Workers == 2 })
		hardDay    = scale(0.7, func(w simulated.Workload) bool { return w.Name == "hoisted" })
		insist     = func(c *Check, _ *simulated.Machine) { c.Rebuild = Always }
		never      = func(c *Check, _ *simulated.Machine) { c.Rebuild = Never }
		absolute   = func(c *Check, _ *simulated.Machine) { c.Options.Absolute = true }
		older      = func(c *Check, _ *simulated.Machine) { c.Baseline.Header.Tool.Harness-- }
		truncated  = func(c *Check, _ *simulated.Machine) { c.Baseline.Complete = false }
		vanished   = func(c *Check, _ *simulated.Machine) { c.Baseline.Header.Plan.Experiments[0].Variants[1] = "retired" }
		noisy      = func(_ *Check, m *simulated.Machine) { m.RunNoise = 0.5 }
		olderBuild = func(_ *Check, m *simulated.Machine) {
			m.Tool = func(program string, tool *results.Tool) {
				if program != "" {
					tool.Harness = harness.Version - 1
				}
			}
		}
		builds = func(b baseline.Build, err error) edit {
			return func(c *Check, _ *simulated.Machine) { c.Build = func(string) (baseline.Build, error) { return b, err } }
		}
		noGo    = builds(baseline.Build{}, errors.New("no go command"))
		outside = builds(baseline.Build{Path: "old", Outside: []string{"example.com/lock"}}, nil)
	)
	for name, tc := range map[string]struct {
		edits []edit
		// want is the reason, or else the verdict.
		want    string
		rebuilt bool
		mention string
	}{
		"unchanged":                       {nil, "pass", true, ""},
		"a loss":                          {[]edit{loss}, "regression", true, "1 of 4"},
		"a day that is hard on one":       {[]edit{hardDay}, "pass", true, ""},
		"noisy builds":                    {[]edit{insist, noisy}, "too-noisy", true, "--time"},
		"only the binary":                 {[]edit{noGo}, "pass", false, "no go command"},
		"only the binary, and a loss":     {[]edit{noGo, loss}, "regression", false, "no go command"},
		"a failed build that was asked":   {[]edit{noGo, insist}, "cannot-rebuild", false, "no go command"},
		"stored numbers by choice":        {[]edit{never}, "pass", false, ""},
		"raw throughput":                  {[]edit{absolute, hardDay}, "regression", false, ""},
		"code outside the commit":         {[]edit{outside}, "pass", false, "example.com/lock"},
		"that code, accepted":             {[]edit{outside, insist}, "pass", true, ""},
		"an older harness":                {[]edit{older, loss}, "regression", true, ""},
		"an older harness, and no source": {[]edit{older, noGo}, "other-harness", false, "baseline save --force"},
		"an older atomstress required":    {[]edit{older, olderBuild}, "other-harness", false, "commit the upgrade"},
		"that, with --rebuild":            {[]edit{older, olderBuild, insist}, "cannot-rebuild", false, "commit the upgrade"},
		"a truncated baseline":            {[]edit{truncated}, "incomplete", false, "ci.jsonl"},
		"a variant that is gone":          {[]edit{vanished}, "not-measured", false, "retired"},
	} {
		t.Run(name, func(t *testing.T) {
			m := simulated.New(t, simulated.Small, 1)
			check := simulatedCheck(t, m)
			for _, edit := range tc.edits {
				edit(check, m)
			}
			began := m.Elapsed
			out, err := check.Run(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			if got := cmp.Or(string(out.Reason), string(out.Verdict)); got != tc.want || out.Rebuilt != tc.rebuilt || !strings.Contains(out.Explanation, tc.mention) {
				t.Errorf("%s, rebuilt %v: %s", got, out.Rebuilt, out.Explanation)
			}
			if out.Verdict == compare.Regression && !out.Changes[0].Confirmed {
				t.Errorf("not confirmed: %+v", out.Changes[0])
			}
			// A clear verdict must not wait for the end of the budget.
			limit := check.Baseline.Header.Plan.Time * 3 / 2
			if check.Baseline.Header.Tool.Harness != harness.Version {
				limit *= 2
			}
			if out.Reason == compare.TooNoisy {
				limit = check.Baseline.Header.Plan.Time * rebuiltTimes * 21 / 20
			}
			if took := m.Elapsed - began; took > limit {
				t.Errorf("it took %v", took)
			}
		})
	}
}

func TestTheFilesOfACheckGiveItsVerdictAgain(t *testing.T) {
	m := simulated.New(t, simulated.Small, 2)
	check := simulatedCheck(t, m)
	m.RunNoise = 0.03
	out, err := check.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	old, oldErr := results.ReadFile(filepath.Join(out.Session.Dir(), sweep.OldFile))
	new, newErr := results.ReadFile(out.Session.Dir())
	if err := errors.Join(oldErr, newErr); err != nil {
		t.Fatal(err)
	}
	if again := compare.Results(old, new, compare.Options{}); !reflect.DeepEqual(again.Changes, out.Changes) || old.Header.Tool.Commit != "c0ffee" {
		t.Errorf("commit %q: %+v, and before %+v", old.Header.Tool.Commit, again.Changes, out.Changes)
	}
}
