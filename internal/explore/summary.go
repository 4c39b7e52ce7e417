package explore

import (
	"fmt"
	"io"
	"slices"

	"github.com/atomstress/atomstress/internal/explore/findings"
)

// Summary adds up the top-level tests.
type Summary struct {
	Tests, Faulty, Hindered, Skipped int
	runs                             int64
	seconds                          float64
	passed                           int
	spins, waits, partial            bool
}

// Summarize counts a test with both a fault and an obstacle as both.
func Summarize(packages []*Package) (s Summary) {
	for _, p := range packages {
		for _, test := range p.Tests {
			s.Tests++
			if test.Faulty() {
				s.Faulty++
			}
			if test.Hindered() {
				s.Hindered++
			}
			if !slices.ContainsFunc(test.Targets, func(t findings.Target) bool { return !t.Skipped }) {
				s.Skipped++
			} else if !test.Faulty() && !test.Hindered() {
				s.passed++
				s.partial = s.partial || slices.ContainsFunc(test.Targets, func(t findings.Target) bool { return !t.All || t.Draws })
			}
			s.runs, s.seconds = s.runs+test.Runs, s.seconds+test.Seconds
			s.spins, s.waits = s.spins || test.Spins, s.waits || test.Waits
		}
	}
	return s
}

// WriteText gives the verdict, and the assumptions that it rests on.
func (s Summary) WriteText(w io.Writer, settings findings.Settings) {
	fmt.Fprintf(w, "\n%s: %d passed", findings.Count(s.Tests, "test"), s.passed)
	for _, part := range []struct {
		n    int
		what string
	}{{s.Faulty, "with a fault"}, {s.Hindered, "not checked in full"}, {s.Skipped, "skipped"}} {
		if part.n > 0 {
			fmt.Fprintf(w, ", %d %s", part.n, part.what)
		}
	}
	fmt.Fprintf(w, ". Ran %s in %.1f s, with --seed %d.\n", findings.Count(s.runs, "schedule"), s.seconds, settings.Seed)
	if s.passed == 0 {
		return
	}
	if s.partial {
		fmt.Fprintln(w, "A pass holds for the schedules that its line names. To cover more, raise --time.")
	}
	if s.spins {
		fmt.Fprintf(w, "A loop that kept repeating itself was preempted only in its first rounds and at its end, if that came within %d steps.\n", findings.LongSpin)
	}
	if s.waits {
		fmt.Fprintf(w, "The clock was simulated. Waits of %v or more that a test counts on did not end early; to let them, raise --stall.\n", settings.Stall)
	}
}
