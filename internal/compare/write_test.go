package compare

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

func written(t *testing.T, write func(io.Writer, *Comparison) error, c *Comparison) string {
	t.Helper()
	var b strings.Builder
	if err := write(&b, c); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestUsersTextStaysText(t *testing.T) {
	const name = "<b>|*\x1b[2J\n"
	s := testutil.Small(1)
	s.Header.Label, s.Header.Plan.Experiments[0].Variants[1] = name, name
	old, new := s.Result(), s.Result()
	new.Header.Machine.Kernel = name
	new.Series = slices.DeleteFunc(new.Series, func(s results.Series) bool { return s.Workers == 8 })
	c := Results(old, new, Options{})
	// Two labels, three rows, one missing point and the kernel.
	if out := written(t, WriteText, c); strings.Count(out, `<b>|*\x1b[2J\n`) != 7 || strings.Contains(out, "\x1b") {
		t.Errorf("text:\n%s", out)
	}
	if out := written(t, WriteMarkdown, c); strings.Count(out, `&lt;b&gt;\|\*`) != 7 || strings.Contains(out, "<b>") {
		t.Errorf("Markdown:\n%s", out)
	}
}

func TestJSONHasNullForNoInterval(t *testing.T) {
	s := testutil.Small(1)
	s.Runs = 1
	out := written(t, WriteJSON, Results(s.Result(), s.Result(), Options{}))
	var d Document
	if err := json.Unmarshal([]byte(out), &d); err != nil {
		t.Fatal(err)
	}
	if first := d.Changes[0]; d.Reason != "too-noisy" || first.Low != nil || *first.Change != 0 || first.Scenario != "lwlock" || !strings.Contains(out, `"only_old": []`) {
		t.Error(out)
	}
}

func TestEachFormOfAVerdict(t *testing.T) {
	old := testutil.Small(1)
	old.Header.Plan.Experiments[0].Counts = []int{1, 2}
	new := old
	new.Seed, new.Header.Machine.Governor = 2, "powersave"
	new.Rate = func(p results.Point, variant string) float64 {
		return old.Rate(p, variant) * cmp.Or(map[string]float64{"hoisted2": 0.8, "tuned1": 1.5}[fmt.Sprint(variant, p.Workers)], 1)
	}
	c := Results(old.Result(), new.Result(), Options{})
	testutil.Golden(t, "verdict.txt", written(t, WriteText, c))
	testutil.Golden(t, "verdict.md", written(t, WriteMarkdown, c))
}

func TestALargeGainThatIsNotProvedIsNotCalledTheSame(t *testing.T) {
	c := &Comparison{Threshold: 0.05, Changes: []Change{{Status: Same, Value: 0.5, High: 1.2}}}
	if out := written(t, WriteText, c); !strings.Contains(out, "\nnot slower ") || !strings.Contains(out, "0 same, 1 not slower") {
		t.Error(out)
	}
}
