package main

import (
	"math"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/sweep"
)

func TestMain(m *testing.M) {
	sweep.ServeIfChild()
	m.Run()
}

func TestFourCellsHalveTheInterval(t *testing.T) {
	var cells []cell
	for _, ratio := range []float64{1, 4, 0.5, 8} {
		cells = append(cells, cell{ours: analysis.Measurement{Ratio: analysis.Estimate{Value: ratio, High: 1.21 * ratio}}})
	}
	if got := geometricMean(cells); math.Abs(got.Value-2) > 1e-9 || math.Abs(got.High-2.2) > 1e-9 {
		t.Errorf("got %+v, want 2 and up to 2.2", got)
	}
}

func TestAMissingCompilerIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := prepare(t.Context(), options{Sections: []string{"c"}}); err == nil || !strings.Contains(err.Error(), "--sections rwmutex") {
		t.Errorf("got %v", err)
	}
}

// The peers check their own shared state, and fail the sweep if it is wrong.
func TestEverySectionRuns(t *testing.T) {
	testutil.Long(t)
	testutil.Program(t, "gcc")
	if _, _, err := postgresHeaders(t.Context()); err != nil {
		testutil.Missing(t, "PostgreSQL and its headers")
	}
	o := options{
		Sections: []string{"c", "postgres", "rwmutex"}, Loops: []string{"xadd", "or", "bts", "xchg", "hoisted", "reread"}, Variants: []string{"tuned"},
		Workers: []int{2}, Reads: []int{90}, Work: []time.Duration{200}, CellTime: time.Millisecond,
	}
	var out strings.Builder
	if err := run(t.Context(), o, &out); err != nil {
		t.Fatal(err)
	}
	const rate = ` *[1-9][\d.]*[kMG]? *\|`
	if rows := regexp.MustCompile(`\| *2 *\| *\w+ *\|`+rate+rate).FindAllString(out.String(), -1); len(rows) != len(o.Loops)+2 {
		t.Errorf("%d rows have both rates:\n%s", len(rows), &out)
	}
}
