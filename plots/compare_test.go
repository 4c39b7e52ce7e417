package plots

import (
	"bytes"
	"testing"

	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

func TestComparisonRingsEachRegression(t *testing.T) {
	for _, tc := range []struct {
		name   string
		counts []int
		runs   int
		factor float64
		rings  int
	}{
		{"unchanged", []int{1, 2, 4}, 6, 1, 0},
		{"slower", []int{1, 2, 4}, 6, 0.8, 3},
		{"stopped, at a single point", []int{2}, 6, 1e-15, 1},
		{"no intervals", []int{1, 2}, 1, 0.8, 0},
	} {
		old, new := testutil.Small(1), testutil.Small(2)
		new.Runs, new.Header.Plan.Experiments[0].Counts = tc.runs, tc.counts
		new.Rate = func(p results.Point, variant string) float64 {
			if variant == "tuned" {
				return tc.factor * old.Rate(p, variant)
			}
			return old.Rate(p, variant)
		}
		figures, err := DrawComparison(compare.Results(old.Result(), new.Result(), compare.Options{}), "svg")
		if err != nil || len(figures) != 1 || figures[0].Name != "compare-lwlock.svg" {
			t.Fatalf("%s: %d figures, %v", tc.name, len(figures), err)
		}
		svg := figures[0].Data
		if rings := bytes.Count(svg, []byte("stroke:#C00000;stroke-width:2.4")); rings != tc.rings || bytes.Contains(svg, []byte("NaN")) {
			t.Errorf("%s: %d rings, want %d and no NaN", tc.name, rings, tc.rings)
		}
	}
}
