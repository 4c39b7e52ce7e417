package compare_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

// factors scales throughput. The key "" stands for the whole machine.
type factors map[string]float64

func (f factors) applyTo(s testutil.Spec) testutil.Spec {
	rate := s.Rate
	s.Rate = func(p results.Point, variant string) float64 {
		scaled := rate(p, variant)
		for _, key := range []string{"", variant, fmt.Sprint("@", p.Workers), fmt.Sprint(variant, "@", p.Workers)} {
			if factor, ok := f[key]; ok {
				scaled *= factor
			}
		}
		return scaled
	}
	return s
}

func fourVariants(seed uint64) testutil.Spec {
	s := testutil.Small(seed)
	s.Header.Plan.Experiments[0].Variants = []string{"a", "b", "c", "d"}
	s.Header.Plan.Experiments[0].Params = map[string][]string{"hold": {"200ns"}}
	s.Runs, s.Drift = 8, 0.01
	return s
}

func variantsWith(c *compare.Comparison, status compare.Status) string {
	var names []string
	for _, change := range c.Changes {
		if change.Status == status {
			names = append(names, change.Variant)
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), "")
}

func outcomeOf(c *compare.Comparison) string {
	if c.Reason != "" {
		return string(c.Reason)
	}
	return string(c.Verdict)
}

func wordsOf(c *compare.Comparison) string { return c.Explanation + strings.Join(c.Notes, " ") }

func TestCompareAttributesChanges(t *testing.T) {
	for _, tc := range []struct {
		name           string
		change         factors
		options        compare.Options
		slower, faster string
		machineChanged bool
		// open means that the machine could as well be the cause.
		open bool
	}{
		{name: "nothing"},
		{name: "one variant", change: factors{"c": 0.9}, slower: "c"},
		{name: "the reference", change: factors{"a": 0.9}, slower: "a"},
		{name: "one point", change: factors{"b@4": 0.9}, slower: "b"},
		{name: "within the threshold", change: factors{"c": 0.98}},
		{name: "past a tighter threshold", change: factors{"c": 0.96}, options: compare.Options{Threshold: 0.02}, slower: "c"},
		{name: "a gain is not the others' loss", change: factors{"a": 1.3, "b": 1.3, "c": 1.3}, faster: "abc"},
		{name: "all variants", change: factors{"a": 0.9, "b": 0.9, "c": 0.9, "d": 0.9}, slower: "abcd"},
		{name: "a slow day", change: factors{"": 0.7}, machineChanged: true},
		{name: "a slow day, absolutely", change: factors{"": 0.7}, options: compare.Options{Absolute: true}, slower: "abcd", machineChanged: true},
		{name: "one variant on a slow day", change: factors{"": 0.7, "b": 0.9}, slower: "b", machineChanged: true},
		{name: "two variants on a slow day", change: factors{"": 0.7, "b": 0.9, "c": 0.9}, open: true, machineChanged: true},
		{name: "two variants on a steady day", change: factors{"b": 0.9, "c": 0.9}, slower: "bc"},
		{name: "all variants under contention", change: factors{"a@4": 0.9, "b@4": 0.9, "c@4": 0.9, "d@4": 0.9}, slower: "abcd"},
		{name: "all variants on a slow day", change: factors{"": 0.55, "yardstick": 1.3}, open: true, machineChanged: true},
		{name: "a slow day that is harder on two variants", change: factors{"": 0.7, "b": 0.935, "c": 0.935}, open: true, machineChanged: true},
		{name: "two CPUs became one core", change: factors{"@2": 2.3, "b@2": 0.85}, open: true, machineChanged: true},
		{name: "one variant on a fast day", change: factors{"": 1.4, "b": 0.9}, slower: "b", machineChanged: true},
		{name: "only the yardstick gains", change: factors{"yardstick": 1.3}, open: true, machineChanged: true},
		{name: "only the yardstick loses", change: factors{"yardstick": 0.7}, machineChanged: true},
		{name: "the reference lost more than the variants", change: factors{"": 0.9, "yardstick": 0.7}, open: true, machineChanged: true},
		{name: "a small move excuses no collapse", change: factors{"": 0.5, "yardstick": 1.84}, slower: "abcd", machineChanged: true},
		{name: "dearer sharing hits unlike code unalike", change: factors{"@2": 0.4, "a@2": 0.8, "b@2": 0.8}, open: true, machineChanged: true},
		{name: "one variant while sharing is dearer", change: factors{"@2": 0.4, "a@2": 0.7, "b@2": 0.8}, open: true, machineChanged: true},
		{name: "a variant that stops working", change: factors{"d": 1e-15}, slower: "d"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := compare.Results(fourVariants(1).Result(), tc.change.applyTo(fourVariants(2)).Result(), tc.options)
			want := compare.Pass
			if tc.slower != "" {
				want = compare.Regression
			} else if tc.open {
				want = compare.CannotJudge
			}
			if slower, faster := variantsWith(c, compare.Slower), variantsWith(c, compare.Faster); c.Verdict != want || slower != tc.slower || faster != tc.faster {
				t.Errorf("slower %q, faster %q: %s", slower, faster, c.Explanation)
			}
			if strings.Contains(wordsOf(c), "the machine changed") != tc.machineChanged {
				t.Errorf("notes: %q", c.Notes)
			}
			if tc.slower != "" && c.Changes[0].Status != compare.Slower {
				t.Errorf("the first change is %+v", c.Changes[0])
			}
		})
	}
}

func TestATrendThatTheControlSharesIsNoDoubt(t *testing.T) {
	ramped := func(seed uint64, variants ...string) *results.Result {
		r := fourVariants(seed).Result()
		for i := range r.Series {
			s := &r.Series[i]
			if s.Trend = 1 + 0.001*float64((i*i+int(seed))%7); slices.Contains(variants, s.Variant) {
				s.Trend += 0.1
			}
			s.Ramp = s.Trend
		}
		return r
	}
	for name, tc := range map[string]struct {
		old, new []string
		paired   bool
		want     compare.Verdict
	}{
		"its own":           {nil, []string{"b"}, false, compare.CannotJudge},
		"the yardstick's":   {nil, []string{"b", results.Yardstick}, false, compare.Pass},
		"one of two builds": {nil, []string{"b"}, true, compare.CannotJudge},
		"both builds":       {[]string{"b"}, []string{"b"}, true, compare.Pass},
	} {
		if c := compare.Results(ramped(1, tc.old...), ramped(2, tc.new...), compare.Options{Interleaved: tc.paired}); c.Verdict != tc.want {
			t.Errorf("%s: %s", name, c.Explanation)
		}
	}
}

func TestOnlyALastingTrendEndsTheMeasuring(t *testing.T) {
	for firstRun, want := range map[int]compare.Need{0: compare.NoNeed, 20: compare.Open} {
		s := fourVariants(1)
		s.Runs = 40
		old, new := s.Result(), s.Result()
		for i := range new.Series {
			s := &new.Series[i]
			if s.Trend, s.Ramp = 1+0.001*float64(i%7), 1; s.Variant == "b" && s.Run >= firstRun {
				s.Trend += 0.3
			}
		}
		if got := compare.Results(old, new, compare.Options{Interleaved: true}).Changes[0]; !got.StillChanging || got.Need != want {
			t.Errorf("a trend from run %d: %+v", firstRun, got)
		}
	}
}

func TestRunsThatAgreeByChanceAtANoisyPointProveNoLoss(t *testing.T) {
	for noise, want := range map[float64]compare.Verdict{0.002: compare.Regression, 0.2: compare.CannotJudge} {
		old, new := &results.Result{Complete: true}, &results.Result{Complete: true}
		for run := range 12 {
			for _, variant := range []string{"a", "b", "c", "d"} {
				ratio := 1 + noise*float64(run%3-1)
				if variant == "d" {
					ratio = 0.91 + 0.002*float64(run%3-1)
				}
				s := results.Series{Point: results.Point{Workers: 4}, Variant: variant, Run: run, Ops: []uint64{1e6}, NS: []int64{1e7}}
				old.Series = append(old.Series, s)
				s.Ops = []uint64{uint64(1e6 * ratio)}
				new.Series = append(new.Series, s)
			}
		}
		if c := compare.Results(old, new, compare.Options{Interleaved: true}); c.Verdict != want {
			t.Errorf("beside noise of %v: %s", noise, c.Explanation)
		}
	}
}

func TestCompareCannotJudge(t *testing.T) {
	keep := func(r *results.Result, wanted func(results.Series) bool) {
		r.Series = slices.DeleteFunc(r.Series, func(s results.Series) bool { return !wanted(s) })
	}
	fewerWorkers := func(_, new *results.Result) { keep(new, func(s results.Series) bool { return s.Workers < 8 }) }
	newKernel := func(_, new *results.Result) { new.Header.Machine.Kernel = "7.1" }
	otherClass := func(_, new *results.Result) { new.Header.Machine.Class = "other" }
	otherLevel := func(old, new *results.Result) {
		old.Header.Tool.Level, new.Header.Tool.Level = "GOARM64=v8.0", "GOARM64=v8.1"
	}
	unsettled := func(_, new *results.Result) {
		for i, s := range new.Series {
			if s.Variant == "b" && s.Run > 1 {
				new.Series[i].Doubts = []string{"unsettled"}
			}
		}
	}
	otherYardstick := func(_, new *results.Result) { new.Header.Plan.Experiments[0].Yardstick = "synthetic-2" }
	for _, tc := range []struct {
		name          string
		change        factors
		edit          func(old, new *results.Result)
		options       compare.Options
		want, mention string
	}{
		{name: "empty baseline", edit: func(old, _ *results.Result) { old.Series = nil }, want: "no-baseline"},
		{name: "empty result", edit: func(_, new *results.Result) { new.Series = nil }, want: "no-common-point"},
		{name: "only yardsticks", edit: func(old, _ *results.Result) {
			keep(old, func(s results.Series) bool { return s.Variant == results.Yardstick })
		}, want: "no-common-point"},
		{name: "disjoint", edit: func(old, new *results.Result) {
			keep(old, func(s results.Series) bool { return s.Workers < 4 })
			keep(new, func(s results.Series) bool { return s.Workers >= 4 })
		}, want: "no-common-point"},
		{name: "a variant has vanished", edit: func(_, new *results.Result) { keep(new, func(s results.Series) bool { return s.Variant != "c" }) }, want: "not-measured", mention: "c at lwlock"},
		{name: "a point has vanished", edit: fewerWorkers, want: "not-measured", mention: "workers=8"},
		{name: "a loss beside what has vanished", change: factors{"a": 0.8}, edit: fewerWorkers, want: "regression"},
		{name: "a new point", edit: func(old, new *results.Result) { fewerWorkers(new, old) }, want: "pass"},
		{name: "another class has other worker counts", edit: func(old, new *results.Result) {
			otherClass(old, new)
			fewerWorkers(old, new)
		}, options: compare.Options{OtherMachine: true}, want: "pass"},
		{name: "both builds lack what the baseline has", edit: func(old, new *results.Result) {
			fewerWorkers(old, new)
			fewerWorkers(new, old)
		}, options: compare.Options{Interleaved: true, Baseline: fourVariants(3).Result()}, want: "not-measured"},
		{name: "the new side has no reference", edit: func(_, new *results.Result) {
			keep(new, func(s results.Series) bool { return s.Variant != results.Yardstick })
		}, want: "no-reference"},
		{name: "a time against a rate", edit: func(old, new *results.Result) {
			old.Header.Plan.Programs, new.Header.Plan.Programs = &results.Programs{}, &results.Programs{Duration: "(.*)"}
		}, want: "no-common-point", mention: "patterns"},
		{name: "a prefix that only one side read", change: factors{"a": 500}, edit: func(old, new *results.Result) {
			old.Header.Plan.Programs, new.Header.Plan.Programs = &results.Programs{Rate: "(.*)"}, &results.Programs{Rate: "(.*)", Scaled: true}
		}, want: "no-common-point", mention: "prefix"},
		{name: "truncated baseline", edit: func(old, _ *results.Result) { old.Complete = false }, want: "incomplete", mention: "old"},
		{name: "interrupted sweep", edit: func(_, new *results.Result) { new.Complete = false }, want: "incomplete", mention: "new"},
		{name: "another class", edit: otherClass, want: "other-machine-class", mention: "--other-machine"},
		{name: "another class anyway", edit: otherClass, options: compare.Options{OtherMachine: true}, want: "pass"},
		{name: "another harness", edit: func(_, new *results.Result) { new.Header.Tool.Harness = 2 }, want: "other-harness", mention: "sweep --plan OLD"},
		{name: "fine calibrations of a slower machine", change: factors{"": 0.9}, edit: func(old, new *results.Result) {
			old.Header.Tool.Harness, old.Header.Plan.Calibration = 2, 1003.7
			new.Header.Tool.Harness, new.Header.Plan.Calibration = 2, 901.2
		}, want: "pass"},
		{name: "new kernel, same speed", edit: newKernel, want: "pass"},
		{name: "new kernel, slower", change: factors{"": 0.8}, edit: newKernel, want: "machine-changed", mention: "--absolute"},
		{name: "new kernel, absolutely", change: factors{"": 0.8}, edit: newKernel, options: compare.Options{Absolute: true}, want: "regression"},
		{name: "new microcode, slower", change: factors{"": 0.8}, edit: func(_, new *results.Result) { new.Header.Machine.Microcode = "0x2" }, want: "machine-changed"},
		{name: "another calibration", change: factors{"a": 0.8}, edit: func(_, new *results.Result) { new.Header.Plan.Calibration = 900 }, want: "other-calibration", mention: "--plan"},
		{name: "another calibration, unused", edit: func(old, new *results.Result) {
			new.Header.Plan.Calibration = 900
			old.Series[0].Params["hold"], new.Series[0].Params["hold"] = "0", "0" // the series of a curve share one map
		}, want: "pass", mention: "--plan"},
		{name: "another yardstick", change: factors{"yardstick": 3}, edit: otherYardstick, want: "no-reference", mention: "--absolute"},
		{name: "another yardstick, absolutely", edit: otherYardstick, options: compare.Options{Absolute: true}, want: "pass"},
		{name: "another yardstick, all slower", change: factors{"": 0.8}, edit: otherYardstick, want: "no-reference"},
		{name: "another yardstick, one slower", change: factors{"b": 0.8}, edit: otherYardstick, want: "regression"},
		{name: "one process preempted throughout", edit: func(_, new *results.Result) { clear(new.Series[0].Ops) }, want: "pass"},
		{name: "a fast day is no cover for noise", change: factors{"": 2}, edit: func(_, new *results.Result) {
			for _, s := range new.Series {
				for i := range s.Ops {
					if s.Variant == "a" && s.Run%2 == 0 {
						s.Ops[i] = s.Ops[i] * 8 / 10
					}
				}
			}
		}, want: "too-noisy"},
		{name: "another level", change: factors{"b": 0.8}, edit: otherLevel, want: "other-level", mention: "GOARM64=v8.0 and the new one GOARM64=v8.1"},
		{name: "another level, no slower", edit: otherLevel, want: "pass"},
		{name: "unsettled, and slower", change: factors{"b": 0.8}, edit: unsettled, want: "too-noisy", mention: "still changing"},
		{name: "unsettled, and the same", edit: unsettled, want: "too-noisy", mention: "still changing"},
		{name: "unsettled beside a loss", change: factors{"a": 0.8}, edit: unsettled, want: "regression"},
		{name: "another class hides a shared loss", change: factors{"": 2 * 0.73, "yardstick": 1 / 0.73}, edit: otherClass, options: compare.Options{OtherMachine: true}, want: "too-noisy"},
		{name: "a fast day could hide a shared loss", change: factors{"yardstick": 1 / 0.73}, edit: func(_, _ *results.Result) {}, want: "too-noisy", mention: "change in the machine"},
		{name: "one program is judged like any two", change: factors{"b": 0.9}, edit: func(old, new *results.Result) {
			old.Header.Tool.Binary, new.Header.Tool.Binary = "same", "same"
		}, options: compare.Options{Interleaved: true}, want: "regression"},
		{name: "one process", edit: func(_, new *results.Result) { keep(new, func(s results.Series) bool { return s.Run == 0 }) }, want: "too-noisy", mention: "--time"},
		{name: "one round", edit: func(_, new *results.Result) {
			for i, s := range new.Series {
				new.Series[i].Ops, new.Series[i].NS = s.Ops[:1], s.NS[:1]
			}
		}, options: compare.Options{Threshold: 0.1}, want: "pass"},
		{name: "some empty rounds", edit: func(_, new *results.Result) {
			for i, s := range new.Series {
				s.Ops[i%len(s.Ops)] = 0
			}
		}, want: "pass"},
		{name: "nothing ever finished", edit: func(old, new *results.Result) {
			for _, s := range slices.Concat(old.Series, new.Series) {
				clear(s.Ops)
			}
		}, options: compare.Options{Absolute: true}, want: "too-noisy"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			old, new := fourVariants(1).Result(), tc.change.applyTo(fourVariants(2)).Result()
			tc.edit(old, new)
			c := compare.Results(old, new, tc.options)
			if outcomeOf(c) != tc.want || !strings.Contains(wordsOf(c), tc.mention) {
				t.Errorf("%s: %s", outcomeOf(c), wordsOf(c))
			}
			if c.Verdict == compare.Pass && c.Visible() > c.Threshold {
				t.Errorf("it could see only %g: %s", c.Visible(), c.Explanation)
			}
			for _, change := range c.Changes {
				if !(change.Low <= change.Value && change.Value <= change.High) {
					t.Fatalf("the interval does not hold its estimate: %+v", change)
				}
			}
		})
	}
}

func TestCompareListsWhatDiffers(t *testing.T) {
	before, after := fourVariants(1), fourVariants(2)
	before.Header.Tool.Shapes = map[string]string{"tuned or": "one instruction"}
	after.Header.Tool = results.Tool{Go: "go1.27", Shapes: map[string]string{"tuned or": "a loop"}}
	after.Header.Machine.Quota = 1.5
	after.Header.Plan.Experiments[0].Counts = []int{1, 2, 4, 16}
	c := compare.Results(before.Result(), after.Result(), compare.Options{})
	want := []compare.Difference{
		{Name: "CPU quota", Old: "none", New: "1.5 CPUs"},
		{Name: "Go version", Old: "unknown", New: "go1.27"},
		{Name: "shape of tuned or", Old: "one instruction", New: "a loop"},
	}
	if !slices.Equal(c.Differences, want) {
		t.Errorf("differences %v, want %v", c.Differences, want)
	}
	if len(c.Changes) != 12 || len(c.OnlyOld) != 4 || c.OnlyOld[0].Workers != 8 || len(c.OnlyNew) != 4 || c.OnlyNew[0].Workers != 16 {
		t.Errorf("%d changes, only old %v, only new %v", len(c.Changes), c.OnlyOld, c.OnlyNew)
	}
}

func TestCompareResultWithItself(t *testing.T) {
	r := fourVariants(1).Result()
	r.Header.ID = "same"
	for _, o := range []compare.Options{{}, {Interleaved: true}} {
		c := compare.Results(r, r, o)
		if c.Paired != o.Interleaved || c.Count(compare.Same) != 16 || c.Changes[0].Value != 0 {
			t.Errorf("%+v: %s", o, c.Explanation)
		}
	}
}

func TestComparePairsTwoBuilds(t *testing.T) {
	// The same seed gives both builds the same wild drift, which pairing removes.
	before := fourVariants(1)
	before.Drift, before.Header.ID = 0.5, "one sweep"
	after := factors{"": 0.97}.applyTo(before)
	after.Header.Tool.Binary = "other"
	c := compare.Results(before.Result(), after.Result(), compare.Options{Threshold: 0.01})
	if !c.Paired || c.Count(compare.Slower) != 16 || math.Abs(c.Changes[0].Value+0.03) > 1e-3 {
		t.Errorf("%s %+v", c.Explanation, c.Changes[0])
	}
}

// later returns r with the series of more, at a stage or on a day of their own.
func later(r, more *results.Result, stage, day int) *results.Result {
	joined := *r
	joined.Series = slices.Clone(r.Series)
	for _, s := range more.Series {
		s.Stage, s.Day = stage, day
		joined.Series = append(joined.Series, s)
	}
	return &joined
}

func TestOnlyRunsAfterTheAccusationConfirmIt(t *testing.T) {
	for name, tc := range map[string]struct {
		// b is the speed of that variant in each stage.
		b         []float64
		want      compare.Status
		confirmed bool
	}{
		"never measured again":                {[]float64{0.7}, compare.Slower, false},
		"a loss that came back":               {[]float64{0.7, 0.7}, compare.Slower, true},
		"a loss that did not":                 {[]float64{0.7, 1}, compare.Same, false},
		"accused only by the last stage":      {[]float64{0.97, 0.8}, compare.Slower, false},
		"accused late, and then not repeated": {[]float64{0.97, 0.8, 1}, compare.Same, false},
		"accused late, and then repeated":     {[]float64{0.97, 0.8, 0.8}, compare.Slower, true},
	} {
		for _, paired := range []bool{false, true} {
			old, new := &results.Result{Complete: true}, &results.Result{Complete: true}
			for stage, b := range tc.b {
				before, after := fourVariants(uint64(2*stage)), factors{"b@1": b}.applyTo(fourVariants(uint64(2*stage+1)))
				before.Runs, after.Runs = 30, 30
				old, new = later(old, before.Result(), stage, 0), later(new, after.Result(), stage, 0)
			}
			c := compare.Results(old, new, compare.Options{Interleaved: paired})
			got := c.Changes[slices.IndexFunc(c.Changes, func(c compare.Change) bool { return c.Variant == "b" && c.Workers == 1 })]
			if got.Status != tc.want || got.Confirmed != tc.confirmed || (got.Need == compare.Suspect) != (tc.want == compare.Slower && !tc.confirmed) {
				t.Errorf("%s, paired %v: %+v", name, paired, got)
			}
		}
	}
}

func TestCompareLearnsTheSpreadBetweenDays(t *testing.T) {
	day := func(seed uint64, factor float64) *results.Result {
		return factors{"b": factor}.applyTo(fourVariants(seed)).Result()
	}
	today := day(9, 0.92)
	if c := compare.Results(day(1, 1), today, compare.Options{}); c.Verdict != compare.Regression {
		t.Errorf("against one day: %s", c.Explanation)
	}
	c := compare.Results(later(later(day(1, 1), day(2, 0.93), 0, 1), day(3, 1.07), 0, 2), today, compare.Options{})
	if variantsWith(c, compare.Unsure) != "b" || !math.IsInf(c.Changes[0].More, 1) || !strings.Contains(c.Explanation, "--against") {
		t.Errorf("against days that differ as much: %s %+v", c.Explanation, c.Changes[0])
	}
}

func TestCompareAdvisesEnoughTime(t *testing.T) {
	before, after := fourVariants(1), fourVariants(2)
	before.RunNoise, after.RunNoise = 0.03, 0.03
	c := compare.Results(before.Result(), after.Result(), compare.Options{})
	if c.Reason != compare.TooNoisy {
		t.Fatal(c.Explanation)
	}
	more := slices.MaxFunc(c.Changes, func(a, b compare.Change) int { return int(a.More - b.More) }).More
	before.Runs, after.Runs = before.Runs*int(more), after.Runs*int(more)
	if c := compare.Results(before.Result(), after.Result(), compare.Options{}); c.Verdict != compare.Pass {
		t.Errorf("after %g times as much: %s", more, c.Explanation)
	}
}

func TestCompareSeesStallsInAFewRounds(t *testing.T) {
	for _, o := range []compare.Options{{}, {Interleaved: true}} {
		old, new := fourVariants(1).Result(), fourVariants(2).Result()
		for _, s := range new.Series {
			if s.Variant == "b" {
				clear(s.Ops[:len(s.Ops)/5])
			}
		}
		if c := compare.Results(old, new, o); variantsWith(c, compare.Slower) != "b" || math.Abs(c.Changes[0].Value+0.2) > 0.02 {
			t.Errorf("%+v: %s %+v", o, c.Explanation, c.Changes[0])
		}
	}
}

func TestCompareSeesALossInAFewRuns(t *testing.T) {
	spec := fourVariants(2)
	spec.Runs = 60
	new := spec.Result()
	for _, s := range new.Series {
		if s.Variant == "b" && s.Run%6 == 0 {
			clear(s.Ops[:len(s.Ops)/2])
		}
	}
	if c := compare.Results(fourVariants(1).Result(), new, compare.Options{}); c.Verdict == compare.Pass {
		t.Error(c.Explanation)
	}
}

// days joins a day for each factor of the variant b at four workers.
func days(levels ...float64) *results.Result {
	r := &results.Result{Header: fourVariants(0).Header, Complete: true}
	for day, factor := range levels {
		r = later(r, factors{"": 1 + 0.02*float64(day%2), "b@4": factor}.applyTo(fourVariants(uint64(day))).Result(), 0, day)
	}
	return r
}

func TestLimitsNameWhatStoredNumbersCannotJudge(t *testing.T) {
	for want, r := range map[string]*results.Result{"[2 4 8]": days(1), "[]": days(1, 1, 1), "[4]": days(1, 0.93, 1.07)} {
		workers := []int{}
		for _, limit := range compare.Limits(r, compare.Options{}) {
			workers = append(workers, limit.Workers)
		}
		if fmt.Sprint(workers) != want {
			t.Errorf("want %s, got %v", want, compare.Limits(r, compare.Options{}))
		}
	}
}

func TestTrendsShowADriftUnderTheThreshold(t *testing.T) {
	for _, trend := range compare.Trends(days(1, 0.99, 0.98, 0.97, 0.96, 0.95, 0.94, 0.93)) {
		want := 1.0
		if trend.Variant == "b" && trend.Workers == 4 {
			want = 0.93
		}
		if math.Abs(trend.Drift.Value-want) > 0.01 || math.Abs(trend.Days[7].Ratio.Value-want) > 0.015 || want < 1 && !trend.Drifts() {
			t.Errorf("%v: drift %+v", trend.Cell, trend.Drift)
		}
	}
}

func ExampleResults() {
	measure := func(ops uint64) *results.Result {
		r := &results.Result{Complete: true}
		point := results.Point{Scenario: "lwlock", Place: "cores", Sched: "kernel", Workers: 8}
		for run := range 6 {
			r.Series = append(r.Series,
				results.Series{Run: run, Point: point, Variant: "tuned", Ops: []uint64{ops + uint64(run)}, NS: []int64{2e6}},
				results.Series{Run: run, Point: point, Variant: results.Yardstick, Ops: []uint64{5000}, NS: []int64{2e6}})
		}
		return r
	}
	c := compare.Results(measure(10000), measure(9000), compare.Options{})
	worst := c.Changes[0]
	fmt.Printf("%s: %v is %s, %.0f%%\n", c.Verdict, worst.Cell, worst.Status, 100*worst.Value)
	// Output: regression: tuned at lwlock place=cores sched=kernel workers=8 is slower, -10%
}

func TestACommandMustPassOnItsOwnRate(t *testing.T) {
	commands := func(seed uint64) testutil.Spec {
		s := fourVariants(seed)
		s.Header.Plan.Experiments[0].Variants = []string{"a", "b:size=2"}
		s.Header.Plan.Programs = &results.Programs{Commands: []results.Command{{Name: "a"}, {Name: "b"}}}
		return s
	}
	for _, tc := range []struct {
		b, reference float64
		want         compare.Verdict
		// shown is the change in b's rows.
		shown float64
	}{
		{1, 1, compare.Pass, 0}, {2, 1, compare.Pass, 1}, {1, 0.7, compare.Pass, 0},
		{0.5, 1, compare.Regression, -0.5}, {0.5, 0.7, compare.Regression, -0.5},
		{0.9, 0.7, compare.CannotJudge, -0.1}, {0.9, 0.9, compare.CannotJudge, -0.1}, {1, 1.4, compare.CannotJudge, 1/1.4 - 1},
	} {
		c := compare.Results(commands(1).Result(), factors{"b:size=2": tc.b, "yardstick": tc.reference}.applyTo(commands(2)).Result(), compare.Options{})
		if c.Verdict != tc.want || strings.Contains(wordsOf(c), "--rebuild") {
			t.Errorf("%+v: %s", tc, wordsOf(c))
		}
		for _, row := range c.Changes {
			if row.Variant == "a" && (row.Status == compare.Slower || row.Status == compare.Faster) || row.Variant != "a" && math.Abs(row.Value-tc.shown) > 0.04 {
				t.Errorf("%+v: %+v", tc, row)
			}
		}
	}
}

func TestARiseInHeapUseIsNamed(t *testing.T) {
	using := func(ops uint64, allocs ...uint64) *results.Result {
		r := fourVariants(1).Result()
		for _, n := range allocs {
			r.Profiles = append(r.Profiles, results.Profile{Point: r.Series[0].Point, Variant: "a", Usage: &results.Usage{Ops: ops, Allocs: &n}})
		}
		return r
	}
	for _, tc := range []struct {
		old, new *results.Result
		want     string
	}{
		{using(1, 0, 0), using(1, 7, 7), "from 0 to 7 in a"},
		{using(1, 2), using(1, 3), "from 2 to 3 in a"},
		{using(1, 7), using(1, 0), ""},
		{using(1, 1000), using(1, 1001), ""},
		{using(1, 2, 3), using(1, 3, 4), ""},
		{using(1e6, 0), using(1e6, 40), ""},
		{using(1), using(1, 7), ""},
	} {
		c := compare.Results(tc.old, tc.new, compare.Options{})
		if words := wordsOf(c); strings.Contains(words, "rose") != (tc.want != "") || !strings.Contains(words, tc.want) {
			t.Errorf("want %q in %s", tc.want, words)
		}
	}
}

// Counting allocations stands in for timing.
func TestWorkGrowsWithTheNumberOfVariantsAndNotItsSquare(t *testing.T) {
	work := func(variants int) float64 {
		s := fourVariants(1)
		s.Rounds, s.Header.Plan.Experiments[0].Counts = 1, []int{2}
		for i := range variants {
			s.Header.Plan.Experiments[0].Variants = append(s.Header.Plan.Experiments[0].Variants, fmt.Sprint(i))
		}
		r := s.Result()
		return testing.AllocsPerRun(1, func() { compare.Results(r, r, compare.Options{}) })
	}
	if few, many := work(100), work(400); many > 5*few {
		t.Errorf("%g allocations grew to %g", few, many)
	}
}
