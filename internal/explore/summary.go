package explore

import (
	"fmt"
	"io"
	"time"

	"github.com/atomstress/atomstress/internal/explore/findings"
	"github.com/atomstress/atomstress/internal/explore/sched"
)

// Summary adds up the top-level tests.
type Summary struct {
	Tests, Faulty, Hindered int
	runs                    int64
	seconds                 float64
	spins, waits            bool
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
			s.runs, s.seconds = s.runs+test.Runs, s.seconds+test.Seconds
			s.spins, s.waits = s.spins || test.Spins, s.waits || test.Waits
		}
	}
	return s
}

// WriteText gives the verdict, and the assumptions that it rests on.
func (s Summary) WriteText(w io.Writer, stall time.Duration) {
	verdict := "No fault in"
	if s.Faulty > 0 {
		verdict = fmt.Sprint("A fault in ", s.Faulty, " of")
	}
	fmt.Fprintf(w, "\n%s %s", verdict, findings.Count(s.Tests, "test"))
	if s.Hindered > 0 {
		fmt.Fprintf(w, ", of which %d could not be explored in full", s.Hindered)
	}
	fmt.Fprintf(w, ". Ran %s in %.1f s.\n", findings.Count(s.runs, "schedule"), s.seconds)
	fmt.Fprintln(w, "This assumes sequential consistency, and plain reads are no scheduling points: run go test -race too.")
	if s.spins {
		fmt.Fprintf(w, "A loop that kept repeating itself was preempted only in its first turns and at its end, if that came within %d steps.\n", sched.LongSpin)
	}
	if s.waits {
		fmt.Fprintf(w, "The clock was simulated. A wait of %v or more did not end early while a goroutine could run (--stall).\n", stall)
	}
}
