package plots

import (
	"bytes"
	"os"
	"testing"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/results"
)

func TestHistoryNamesTheDriftTheDatesAndTheLastCommit(t *testing.T) {
	const days = 40
	var h results.Header
	trend := func(variant string, drift float64) compare.Trend {
		return compare.Trend{
			Cell:  compare.Cell{Point: results.Point{Scenario: "lwlock", Workers: 2}, Variant: variant},
			Drift: analysis.Estimate{Value: drift, Low: drift - 0.01, High: drift + 0.01, Runs: days},
		}
	}
	trends := []compare.Trend{trend("steady", 1), trend("sinking", 0.8)}
	for day := range days {
		h.Days = append(h.Days, results.Day{Day: day, Started: "2026-01-02T00:00:00Z", Commit: "aaaaaaaaaa"})
		for i, t := range trends {
			trends[i].Days = append(t.Days, compare.TrendDay{Day: day, Ratio: t.Drift})
		}
	}
	h.Days[days-1].Started, h.Days[days-1].Commit = "2026-03-04T00:00:00Z", "bbbbbbbbbb"
	paths, err := WriteHistory(t.TempDir(), h, trends, "svg")
	if err != nil || len(paths) != 1 {
		t.Fatal(paths, err)
	}
	svg, err := os.ReadFile(paths[0])
	for _, want := range []string{"2 workers: drift in sinking<", "from 2026-01-02 to 2026-03-04", "40: bbbbbbb<"} {
		if !bytes.Contains(svg, []byte(want)) {
			t.Errorf("no %q in the figure (%v)", want, err)
		}
	}
}
