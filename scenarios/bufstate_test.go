package scenarios

import (
	"math"
	"slices"
	"testing"
)

func TestTheHitRateWaitsForThePoolToSettle(t *testing.T) {
	all := Builtin()
	s := all[slices.IndexFunc(all, func(s Scenario) bool { return s.Name == "bufstate" })]
	const visits = 20_000
	for _, c := range []struct {
		misses, buffers string
		// want is NaN where there must be no rate.
		want float64
	}{{"25", "64", 0.75}, {"100", "64", 0}, {"0", "64", math.NaN()}, {"25", "1024", math.NaN()}, {"25", "4096", math.NaN()}} {
		// Each visit that is not meant to miss goes to the hot page, which the clock never takes.
		env := testEnv(s, 1, map[string]string{"misses": c.misses, "buffers": c.buffers, "skew": "100", "think": "0", "postgres": "master"})
		env.Instrumented = true
		load := s.Variants[0].Build(env)
		load.Start(&Worker{})(visits)
		counts := load.Counts()
		got := float64(counts.PageHits) / float64(counts.PageHits+counts.PageMisses)
		if math.IsNaN(got) != math.IsNaN(c.want) || math.Abs(got-c.want) > 0.02 {
			t.Errorf("%+v: %d hits and %d misses", c, counts.PageHits, counts.PageMisses)
		}
	}
}
