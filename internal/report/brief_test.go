package report

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

func briefOf(r *results.Result, lines int) string {
	var b strings.Builder
	Brief(&b, analysis.Summarize(r), lines)
	return b.String()
}

func TestBriefByHand(t *testing.T) {
	spec := testutil.Small(1)
	spec.Drift, spec.Luck, spec.Jitter = 0, 0, 0
	e := &spec.Header.Plan.Experiments[0]
	e.Variants, e.Counts = []string{"tuned", "gcc", "tuned:spin=100"}, []int{1, 2, 4}
	spec.Rate = func(p results.Point, variant string) float64 {
		if variant == "tuned:spin=100" && p.Workers > 1 {
			return 3e6
		}
		return 2e6
	}
	r := spec.Result()
	for i, s := range r.Series {
		if s.Workers == 4 && s.Variant == "tuned:spin=100" {
			r.Series[i].Doubts = []string{"unsettled"}
		}
	}
	got := briefOf(r, 30)
	const first, table = "lwlock: tuned:spin=100 beats tuned at 2 workers: +50.0% (+50.0% to +50.0%).\n", `

lwlock                1 worker      2 workers      4 workers
  tuned          2.00M/s ±0.0%  2.00M/s ±0.0%  2.00M/s ±0.0%
  gcc              1.000 ±0.0%    1.000 ±0.0%    1.000 ±0.0%
  tuned:spin=100   1.000 ±0.0%    1.500 ±0.0%*     unsettled
`
	if !strings.HasPrefix(got, first) || !strings.Contains(got, table) || strings.Contains(got, "figures") {
		t.Errorf("got:\n%s", got)
	}
	if doubts := Doubts(analysis.Summarize(r)); doubts != "unsettled at 1 of 3 points" {
		t.Error(doubts)
	}
}

func TestAnyBriefFitsAndShowsTheLargestDifference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := func(kind string, most int) (all []string) {
			stem := rapid.SampledFrom([]string{"v", strings.Repeat("long", 40), strings.Repeat("锁", 30), "\x1b"}).Draw(t, kind)
			for i := range rapid.SampledFrom([]int{2, 3, most}).Draw(t, kind+"s") {
				all = append(all, fmt.Sprint(stem, i))
			}
			return all
		}
		spec := testutil.Small(1)
		spec.Runs, spec.Rounds, spec.Drift, spec.Luck, spec.Jitter = 3, 1, 0, 0, 0
		e := &spec.Header.Plan.Experiments[0]
		e.Variants, e.Params["reads"] = names("variant", 30), names("value", 12)
		e.Counts = []int{1, 2, 3, 5, 8, 100, 8192}[:rapid.IntRange(1, 7).Draw(t, "counts")]
		variant, value := rapid.SampledFrom(e.Variants[1:]).Draw(t, "winner"), rapid.SampledFrom(e.Params["reads"]).Draw(t, "where")
		workers := rapid.SampledFrom(e.Counts).Draw(t, "workers")
		spec.Rate = func(p results.Point, v string) float64 {
			if v == variant && p.Workers == workers && p.Params["reads"] == value {
				return 7e6
			}
			return 1e6
		}
		most := rapid.IntRange(16, 32).Draw(t, "lines")
		got := briefOf(spec.Result(), most)
		if strings.Count(got, "\n") > most || strings.Contains(got, "\x1b") || !strings.Contains(got, "7.000 ±0.0%*") {
			t.Fatalf("got:\n%s", got)
		}
		for line := range strings.SplitSeq(got, "\n") {
			if text.Width(line) > lineWidth {
				t.Fatalf("too wide: %s", line)
			}
		}
	})
}
