package analysis

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

func said(findings []Finding) (all string) {
	for _, f := range findings {
		all += f.Text + "\n"
	}
	return all
}

// summaryOf changes a spec and then its result, with those of the functions that are not nil.
func summaryOf(spec testutil.Spec, change func(*testutil.Spec), edit func(*results.Result)) *Summary {
	if change != nil {
		change(&spec)
	}
	r := spec.Result()
	if edit != nil {
		edit(r)
	}
	return Summarize(r)
}

type rateFunc = func(results.Point, string) float64

func level(results.Point, string) float64 { return 1e7 }

// scaled multiplies a variant's rate at some numbers of workers, or at all.
func scaled(rate rateFunc, variant string, factor float64, workers ...int) rateFunc {
	return func(p results.Point, v string) float64 {
		if v == variant && (workers == nil || slices.Contains(workers, p.Workers)) {
			return factor * rate(p, v)
		}
		return rate(p, v)
	}
}

func changing(variant string, workers ...int) func(*results.Result) {
	return func(r *results.Result) {
		for i, s := range r.Series {
			if s.Variant == variant && slices.Contains(workers, s.Workers) {
				r.Series[i].Doubts = []string{changingDoubt}
			}
		}
	}
}

func missing(variant string, workers int) func(*results.Result) {
	return func(r *results.Result) {
		r.Series = slices.DeleteFunc(r.Series, func(s results.Series) bool { return s.Variant == variant && s.Workers == workers })
	}
}

// sockets loses 30% with each further socket of 18 cores, and tuned gains up to 20%.
func sockets(s *testutil.Spec) {
	s.Header = testutil.Server(1).Header
	e := s.Header.Plan.Experiments[1]
	e.Variants, e.Places, e.Counts = []string{"reread", "tuned"}, []string{"cores", "spread"}, []int{1, 4, 18, 19, 36, 37, 72, 144, 288, 432}
	s.Header.Plan.Experiments = []results.Experiment{e}
	s.Rate = func(p results.Point, variant string) float64 {
		n, used := float64(p.Workers), min(3, (p.Workers+17)/18)
		if p.Place == "spread" {
			used = min(3, p.Workers)
		}
		rate := 1e6 * min(n, 8) * math.Pow(0.7, float64(used-1)) / max(1, n/144)
		if variant == "tuned" && p.Workers > 1 {
			rate *= 1.2
		}
		return rate
	}
}

func TestFindings(t *testing.T) {
	hill := func(p results.Point, _ string) float64 {
		return map[int]float64{1: 10e6, 2: 20e6, 4: 12e6, 8: 8e6}[p.Workers]
	}
	rate := func(f rateFunc) func(*testutil.Spec) { return func(s *testutil.Spec) { s.Rate = f } }
	spins := func(rates map[string]float64) func(*testutil.Spec) {
		return func(s *testutil.Spec) {
			e := &s.Header.Plan.Experiments[0]
			e.Variants, e.Counts, e.Params["spin"] = []string{"tuned"}, []int{4}, []string{"1", "10", "100"}
			s.Rate = func(p results.Point, _ string) float64 { return rates[p.Params["spin"]] }
		}
	}
	var out strings.Builder
	for _, c := range []struct {
		name string
		spec func(*testutil.Spec)
		edit func(*results.Result)
	}{
		{name: "four sockets", spec: sockets},
		{name: "a cliff for one variant", spec: func(s *testutil.Spec) {
			sockets(s)
			s.Header.Plan.Experiments[0].Places, s.Rate = []string{"cores"}, scaled(level, "tuned", 2, 1, 4, 18)
		}},
		{name: "a hill, and tuned overtakes", spec: func(s *testutil.Spec) {
			s.Profiles, s.Rate = true, scaled(scaled(hill, "tuned", 1.5, 2, 4, 8), "tuned", 0.8, 1)
		}},
		{name: "each best somewhere", spec: rate(scaled(scaled(level, "tuned", 1.05, 4, 8), "hoisted", 1.05, 1))},
		{name: "two equal winners", spec: rate(scaled(scaled(level, "tuned", 2), "hoisted", 2))},
		{name: "the reference wins", spec: rate(scaled(scaled(level, "tuned", 0.001), "hoisted", 0.5))},
		{name: "the winner starves", spec: rate(scaled(level, "tuned", 2)), edit: func(r *results.Result) {
			for i := range r.Series {
				r.Series[i].Idle = 3 * strings.Count(r.Series[i].Variant, "tuned")
			}
		}},
		{name: "much noise", spec: func(s *testutil.Spec) { s.Rate, s.RunNoise = level, 0.2 }},
		{name: "a lead that is still changing", spec: rate(scaled(level, "tuned", 3, 2)), edit: changing("tuned", 2)},
		{name: "a reference that is still changing", spec: rate(scaled(level, "tuned", 1.05, 2)), edit: changing("reread", 2)},
		{name: "one variant, still changing far below its top", spec: func(s *testutil.Spec) {
			e := &s.Header.Plan.Experiments[0]
			e.Variants, e.Counts, s.Rate = []string{"tuned"}, []int{1, 2}, scaled(level, "tuned", 0.2, 2)
		}, edit: changing("tuned", 2)},
		{name: "a missing rival", spec: rate(scaled(level, "tuned", 2)), edit: missing("hoisted", 8)},
		{name: "a missing point", spec: rate(scaled(hill, "tuned", 2)), edit: func(r *results.Result) {
			r.Series = slices.DeleteFunc(r.Series, func(s results.Series) bool { return s.Workers == 4 })
		}},
		{name: "no progress", spec: rate(scaled(level, "tuned", 0, 8))},
		{name: "one run", spec: func(s *testutil.Spec) { s.Runs = 1 }},
		{name: "nothing", spec: func(s *testutil.Spec) { s.Runs = 0 }},
		{name: "a best setting", spec: spins(map[string]float64{"1": 1e6, "10": 3e6, "100": 2e6})},
		{name: "two best settings", spec: spins(map[string]float64{"1": 1e6, "10": 3e6, "100": 3e6})},
		{name: "a setting that is still changing", spec: spins(map[string]float64{"1": 1e6, "10": 3e6, "100": 2e6}), edit: func(r *results.Result) {
			changing("tuned", 4)(&results.Result{Series: r.Series[2*len(r.Series)/3:]})
		}},
	} {
		spec := testutil.Small(1)
		spec.Rounds, spec.Drift, spec.RunNoise, spec.Jitter = 1, 0, 0.002, 0
		spec.Header.Machine.CPUs, spec.Header.Machine.Cores = 8, 8
		fmt.Fprintf(&out, "== %s\n%s\n", c.name, said(Findings(summaryOf(spec, c.spec, c.edit))))
	}
	testutil.Golden(t, "findings.txt", out.String())
}

func TestOnlyEvidenceMakesAWinnerOrATie(t *testing.T) {
	for name, c := range map[string]struct {
		spec    func(*testutil.Spec)
		edit    func(*results.Result)
		want    Outcome
		partial bool
	}{
		"equal":          {want: Tie},
		"faster":         {spec: func(s *testutil.Spec) { s.Rate = scaled(level, "tuned", 2) }, want: Won},
		"others stalled": {spec: func(s *testutil.Spec) { s.Rate = scaled(scaled(level, "tuned", 0), "reread", 0) }, want: Won},
		"all stalled":    {spec: func(s *testutil.Spec) { s.Rate = func(results.Point, string) float64 { return 0 } }, want: Unjudged},
		"noisy":          {spec: func(s *testutil.Spec) { s.RunNoise = 0.3 }, want: Noisy},
		"two runs":       {spec: func(s *testutil.Spec) { s.Runs = 2 }, want: Unjudged},
		"still changing": {edit: changing("hoisted", 2), want: Changing},
		"missing":        {edit: missing("hoisted", 2), want: Tie, partial: true},
	} {
		spec := testutil.Small(1)
		spec.Rate = level
		s := summaryOf(spec, c.spec, c.edit)
		key := s.Curves[0].Key
		key.Workers = 2
		if lead := Leads(s)[key]; lead.Outcome != c.want || lead.Partial != c.partial {
			t.Errorf("%s: got %+v", name, lead)
		}
	}
}

// Point by point, nearly every one of these sweeps would have a winner.
func TestIdenticalVariantsRarelyProduceAWinner(t *testing.T) {
	const sweeps = 150
	claims, winners, naive := 0, 0, 0
	for seed := range uint64(sweeps) {
		spec := testutil.Server(seed)
		spec.Runs, spec.Rounds, spec.RunNoise, spec.Profiles, spec.Rate = 3+int(seed%4), 1, 0.05, false, level
		s := Summarize(spec.Result())
		if all := said(Findings(s)); strings.Contains(all, "beats") || strings.Contains(all, "trails") {
			claims++
		}
		for _, lead := range Leads(s) {
			if lead.Outcome == Won {
				winners++
			}
		}
		if sureLogRatio(surest(s.Curves[0].readings("tuned")).Ratio) > 0 {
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

func TestFlatCurvesNeitherPeakNorFall(t *testing.T) {
	const sweeps = 100
	claims, shape := 0, regexp.MustCompile(`peaks|rising|loses|costs|=\S+ (beats|trails)`)
	for seed := range uint64(sweeps) {
		spec := testutil.Small(seed)
		e := &spec.Header.Plan.Experiments[0]
		e.Params["reads"], e.Places = []string{"0", "90"}, []string{"cores", "spread"}
		spec.Runs, spec.Rounds, spec.Drift, spec.Rate = 1+int(seed%8), 1, 0.15, level
		if shape.MatchString(said(Findings(Summarize(spec.Result())))) {
			claims++
		}
	}
	if claims > sweeps/10 {
		t.Errorf("%d of %d sweeps of flat curves claimed a shape", claims, sweeps)
	}
}
