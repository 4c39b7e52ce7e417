package analysis

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/preset"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

func concluded(spec testutil.Spec) string {
	return strings.Join(Conclusions(Summarize(spec.Result())), "\n")
}

func wantSentences(t *testing.T, spec testutil.Spec, patterns ...string) {
	t.Helper()
	got := concluded(spec)
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(got) {
			t.Errorf("no %s in:\n%s", pattern, got)
		}
	}
}

// Point by point, nearly every one of these sweeps would have a winner.
func TestIdenticalVariantsRarelyProduceAWinner(t *testing.T) {
	const sweeps = 300
	claims, winners, naive := 0, 0, 0
	for seed := range uint64(sweeps) {
		spec := testutil.Server(seed)
		spec.Runs, spec.Rounds, spec.Luck, spec.Profiles = 3+int(seed%4), 1, 0.05, false
		spec.Rate = func(results.Point, string) float64 { return 1e7 }
		s := Summarize(spec.Result())
		if said := strings.Join(Conclusions(s), " "); strings.Contains(said, "beats") || strings.Contains(said, "trails") {
			claims++
		}
		for _, lead := range Leads(s) {
			if len(lead.Variants) == 1 {
				winners++
			}
		}
		if sureLogRatio(surestReading(s.Curves[0].readings("tuned")).Ratio) > 0 {
			naive++
		}
	}
	if winners > sweeps/50 {
		t.Errorf("%d points had a winner over all the others", winners)
	}
	if claims > sweeps/50 || naive < sweeps/3 {
		t.Errorf("%d of %d sweeps named a winner; one curve's 95%% intervals alone would have in %d", claims, sweeps, naive)
	}
}

func TestConclusionsNameThePeakTheFallAndTheWinner(t *testing.T) {
	spec := testutil.Small(1)
	spec.Profiles, spec.Drift, spec.Luck, spec.Jitter = true, 0, 0, 0
	spec.Rate = func(p results.Point, variant string) float64 {
		rate := map[int]float64{1: 10e6, 2: 20e6, 4: 12e6, 8: 7.9e6}[p.Workers]
		switch variant {
		case results.Yardstick:
			return 1e9
		case "hoisted":
			return 1.005 * rate
		case "tuned":
			return map[int]float64{1: 0.8, 2: 1.1, 4: 1.2, 8: 1.5}[p.Workers] * rate
		}
		return rate
	}
	wantSentences(t, spec,
		`^lwlock peaks at 2 workers, with 22.0M operations/s\.$`,
		`^lwlock: from 2 to 8 workers (reread|hoisted) falls by 60%, with a rise in .*parks per operation .*hottest site is list-lock\.$`,
		`^lwlock: tuned beats reread at 2 to 8 workers, most clearly at 8: \+50.0% \(\+50.0% to \+50.0%\), but trails reread at 1 worker: -20.0%`,
		`^lwlock: no difference from reread could be seen for hoisted \(typically ±0\.0%\)\.$`)
	spec.Runs = 1
	wantSentences(t, spec, `hoisted and tuned cannot be judged against reread; that takes 3 runs`)
	spec.Runs = 0
	wantSentences(t, spec, `^Nothing was measured\.$`)
}

func TestThreadAnswer(t *testing.T) {
	base := testutil.Thread(1)
	base.Rounds, base.Jitter, base.Profiles = 1, 0, false
	wantSentences(t, base,
		`^Answer: .* gains \+1[45]\.\d% \(\+1\d\.\d% to \+1\d\.\d%\) at (304|356|395|434) clients, [23]\.\d per hardware thread\.$`,
		`one worker: held within 2%`, `select-only: held within 2%`, `^Published, not measured here: up to \+15% .* on 4 sockets \(72 cores, 144 threads\)\.$`)

	counted := base
	counted.Profiles, counted.Header.Plan.Preset = true, "micro,thread"
	wantSentences(t, counted, `^At \d+ clients in .*, the patch takes failed CAS per operation from [\d.]+ to [\d.]+ and wait-list bit hold time from`)

	flat := base
	flat.Rate = func(p results.Point, _ string) float64 { return base.Rate(p, "reread") }
	wantSentences(t, flat, `^Answer: .* no gain .* could be seen; .* at 434 clients`)

	noisy := flat
	noisy.Luck = 0.2
	wantSentences(t, noisy, `one worker: too noisy to tell`, `select-only: too noisy to tell`)

	noisy.Luck = 0.02
	wantSentences(t, noisy, `select-only: averaged within 2%, .* but too noisy to tell point by point`)

	noisy.Luck = 0.07
	noisy.Rate = func(_ results.Point, variant string) float64 {
		return map[bool]float64{false: 1e5, true: 1.06e5}[variant == "gcc"]
	}
	wantSentences(t, noisy, `select-only: FAILED with \+\d\.\d% .* on average`)

	biased := base
	biased.Rate = func(p results.Point, variant string) float64 {
		if variant == "gcc" && p.Workers == 100 && p.Params["script"] == "select-only" {
			return 1.06 * base.Rate(p, variant)
		}
		return base.Rate(p, variant)
	}
	wantSentences(t, biased, `one worker: held`, `select-only: FAILED with \+[56]\.\d% .* at 100 clients`)

	single := base
	single.Runs = 1
	wantSentences(t, single, `^Answer: .* too few runs .*\(no interval\)`, `one worker: too noisy`)

	other := testutil.Small(1)
	other.Header.Plan.Preset = "thread"
	wantSentences(t, other, `^Answer: none`, `select-only: not measured`)
}

func TestFlatCurvesNeitherPeakNorFall(t *testing.T) {
	claims := 0
	const sweeps = 100
	for seed := range uint64(sweeps) {
		spec := testutil.Small(seed)
		spec.Header.Plan.Experiments[0].Params["reads"] = []string{"0", "50", "90"}
		spec.Runs, spec.Rounds, spec.Drift = 1+int(seed%8), 1, 0.15
		spec.Rate = func(results.Point, string) float64 { return 1e7 }
		if regexp.MustCompile(`peaks|rising|falls|does best`).MatchString(concluded(spec)) {
			claims++
		}
	}
	if claims > sweeps/10 {
		t.Errorf("%d of %d sweeps of flat curves claimed a shape", claims, sweeps)
	}
}

func TestTheBestSettingIsNamedOnlyIfItStandsAlone(t *testing.T) {
	spec := testutil.Small(1)
	e := &spec.Header.Plan.Experiments[0]
	e.Variants, e.Counts, e.Params["spin"] = []string{"tuned"}, []int{4}, []string{"1", "10", "100"}
	rates := map[string]float64{"1": 1e6, "10": 3e6, "100": 2e6}
	spec.Rate = func(p results.Point, _ string) float64 { return rates[p.Params["spin"]] }
	wantSentences(t, spec, `^lwlock: with 4 workers, tuned does best at spin=10: [23]\.\d+M operations/s, against .* at spin=1\.$`)
	rates["100"] = 3e6
	wantSentences(t, spec, `^lwlock: with 4 workers, tuned at spin=100? reaches .*; spin=100? may be as fast\.$`)
}

// unsettle marks a variant's series at some numbers of workers.
func unsettle(r *results.Result, variant string, workers ...int) *Summary {
	for i, s := range r.Series {
		if s.Variant == variant && slices.Contains(workers, s.Workers) {
			r.Series[i].Doubts = []string{"unsettled"}
		}
	}
	return Summarize(r)
}

func TestNothingRestsOnAnUnsettledRate(t *testing.T) {
	spec := testutil.Small(1)
	spec.Rate = func(p results.Point, variant string) float64 {
		if variant == "tuned" && p.Workers == 2 {
			return 3e6
		}
		return 1e6
	}
	key := Summarize(spec.Result()).Curves[0].Key
	key.Workers = 2
	if lead := Leads(Summarize(spec.Result()))[key]; !slices.Equal(lead.Variants, []string{"tuned"}) || lead.Margin.Value < 2.9 || lead.Margin.Value > 3.1 {
		t.Errorf("while all is settled, the lead is %+v", lead)
	}
	for variant, claims := range map[string]string{"tuned": `beats|peaks|falls`, "reread": `beats`} {
		s := unsettle(spec.Result(), variant, 2)
		said := strings.Join(Conclusions(s), "\n")
		if regexp.MustCompile(claims).MatchString(said) || !strings.Contains(said, "unsettled for "+variant+" at 2 workers") ||
			s.Curves[0].Points[1].Variant("tuned").Differs || len(Leads(s)[key].Variants) > 0 {
			t.Errorf("with %s unsettled:\n%s", variant, said)
		}
	}
	thread := testutil.Thread(1)
	thread.Rounds = 1
	said := strings.Join(Conclusions(unsettle(thread.Result(), "reread", thread.Header.Plan.Experiments[0].Counts...)), "\n")
	if !strings.Contains(said, "cannot be judged") || !strings.Contains(said, "select-only: unsettled") || strings.Contains(said, ") gains") {
		t.Error(said)
	}
}

func TestManyAnswersOpenWithTheBestAndTheWorst(t *testing.T) {
	spec := testutil.Thread(1)
	spec.Rounds, spec.Profiles = 1, false
	gains := map[string]float64{"1us": 1, "2us": 0.5, "3us": 1.5, "4us": 1.2}
	spec.Header.Plan.Experiments[0].Params["think"] = slices.Sorted(maps.Keys(gains))
	spec.Rate = func(p results.Point, variant string) float64 {
		if variant == "gcc" && p.Workers > 1 && p.Params["script"] != "select-only" {
			return 1e5 * gains[p.Params["think"]]
		}
		return 1e5
	}
	found := Findings(Summarize(spec.Result()))
	for i, want := range []string{"think=3us", "think=2us", "control", "control", "Published", "think=4us", "think=1us"} {
		if !strings.Contains(found[i].Text, want) {
			t.Errorf("finding %d lacks %s: %s", i, want, found[i].Text)
		}
	}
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
