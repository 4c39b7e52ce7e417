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
		spec.Runs, spec.Rounds, spec.Drift, spec.RunNoise, spec.Jitter = 3, 1, 0, 0, 0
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
		most := rapid.IntRange(18, 32).Draw(t, "lines")
		got := briefOf(spec.Result(), most)
		if strings.Count(got, "\n") > most || strings.Contains(got, "\x1b") || !strings.Contains(got, "7.000 ±0.0%*") {
			t.Fatalf("got:\n%s", got)
		}
		for line := range strings.SplitSeq(got, "\n") {
			if text.Width(line) > text.LineWidth {
				t.Fatalf("too wide: %s", line)
			}
		}
	})
}
