package analysis_test

import (
	"fmt"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/results"
)

func ExampleSummarize() {
	// Three runs, each with one round of a millisecond for two variants.
	r := &results.Result{Complete: true}
	point := results.Point{Scenario: "counter", Workers: 8}
	for run, ops := range [][2]uint64{{1000, 1200}, {900, 1089}, {1100, 1309}} {
		for i, variant := range []string{"reread", "tuned"} {
			r.Series = append(r.Series, results.Series{Run: run, Point: point, Variant: variant, Ops: []uint64{ops[i]}, NS: []int64{1e6}})
		}
	}

	s := analysis.Summarize(r)
	ratio := s.Curves[0].Points[0].Variant("tuned").Ratio
	fmt.Printf("%.3f, from %.3f to %.3f\n", ratio.Value, ratio.Low, ratio.High)
	for _, finding := range analysis.Findings(s) {
		fmt.Println(finding.Text)
	}
	// Output:
	// 1.199, from 1.175 to 1.224
	// counter: use tuned at 8 workers: tuned beats reread by 20% (17% to 22%).
}
