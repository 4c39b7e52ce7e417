package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/internal/text"
)

func TestAServersSweepFitsOneScreen(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, test := range []struct {
		spec     testutil.Spec
		warnings int
		first    string
	}{{testutil.Server(1), 0, ": use tuned"}, {testutil.Server(1), 9, "warning"}, {testutil.Thread(1), 0, "Answer: "}} {
		test.spec.Rounds = 1
		r := test.spec.Result()
		for i := range r.Series {
			r.Series[i].Doubts = []string{fmt.Sprint("doubt number ", i%(test.warnings+1))}
		}
		var out strings.Builder
		p := presenter{app: &app{stdout: &out, stderr: &out}}
		for range test.warnings {
			p.warn(strings.Repeat("word ", 30))
		}
		dir := sweepDir{path: "atomstress-out/20260301-093000-1"}
		if err := p.present(r, time.Minute, time.Minute, dir); err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
		if openingLines+len(lines) > 40 || !strings.Contains(lines[0], test.first) || strings.Contains(out.String(), "5 more warnings") != (test.warnings > 0) {
			t.Errorf("%d lines:\n%s", len(lines), &out)
		}
		for _, line := range lines {
			if text.Width(line) > 100 {
				t.Errorf("too wide: %s", line)
			}
		}
	}
}
