package gate

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

func written(t *testing.T, write func(io.Writer, *compare.Comparison) error, c *compare.Comparison) string {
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
	c := compare.Results(old, new, compare.Options{})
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
	out := written(t, WriteJSON, compare.Results(s.Result(), s.Result(), compare.Options{}))
	var d Document
	if err := json.Unmarshal([]byte(out), &d); err != nil {
		t.Fatal(err)
	}
	if first := d.Changes[0]; d.Reason != "too-noisy" || first.Low != nil || *first.Change != 0 || first.Scenario != "lwlock" || !strings.Contains(out, `"only_old": []`) {
		t.Error(out)
	}
}

func TestTextFitsAndCallsNoLargeGainTheSame(t *testing.T) {
	long := "tuned:spin=100:wakeup=once:" + strings.Repeat("x", 120)
	old := testutil.Small(1)
	old.Header.Plan.Experiments[0].Variants[1] = long
	old.Header.Plan.Experiments[0].Params[strings.Repeat("p", 64)] = []string{strings.Repeat("v", 64)}
	new := old
	new.Seed, new.Luck = 2, 0.2
	new.Rate = func(p results.Point, variant string) float64 {
		if variant == long {
			return 1.5 * old.Rate(p, variant)
		}
		return old.Rate(p, variant)
	}
	out := written(t, WriteText, compare.Results(old.Result(), new.Result(), compare.Options{}))
	for line := range strings.SplitSeq(out, "\n") {
		var percent float64
		if fmt.Sscanf(line, "same %f", &percent); len(line) > pageWidth || percent > 5 {
			t.Errorf("the line %q", line)
		}
	}
	if !strings.Contains(out, "\nunsettled gain ") {
		t.Error(out)
	}
}
