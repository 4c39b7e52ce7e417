package c2c

import (
	"math"
	"slices"
	"testing"

	"github.com/atomstress/atomstress/plots"
)

func TestHeatMapOrdersAndOutlinesTheGroups(t *testing.T) {
	matrix := invented(server(2, 32, 2), 0.1)
	matrix.set(90, 7, 1e6)
	h := matrix.Analyze().heatMap("invented figures, for a test")
	if h.High > 1e3 {
		t.Errorf("one disturbed pair stretched the scale to %v ns", h.High)
	}
	if !slices.Contains(h.Groups, plots.Group{From: 64, To: 128, Name: "socket 1"}) {
		t.Errorf("the groups are %v", h.Groups)
	}
	last, _ := h.Cell(0, 0)
	if !math.IsNaN(last) {
		t.Errorf("a CPU is %v ns from itself", last)
	}
	for _, column := range []int{1, 5, 40, 100} {
		ns, _ := h.Cell(0, column)
		if ns < 1.2*last {
			t.Errorf("column %d has %v ns after %v", column, ns, last)
		}
		last = ns
	}
}
