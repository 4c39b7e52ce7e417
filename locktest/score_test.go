package locktest_test

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/locktest/internal/objects"
)

var scoreRuns = flag.Int("score", 0, "run every faulty and sound subject this many times with default settings, and print the table")

// TestScore measures how reliably and how soon the right answer comes:
//
//	go test ./locktest -run Score -v -score 20
func TestScore(t *testing.T) {
	if *scoreRuns <= 0 {
		t.Skip("a measurement, not a test: ask for it with -score 20")
	}
	table := text.NewTable(text.Left("Subject"), text.Left("Result"), text.Right("Median time"), text.Right("Longest"))
	score := func(name, symptom string, failure func() string) {
		t.Run(name, func(t *testing.T) {
			verdict, right, times := "caught", 0, make([]time.Duration, *scoreRuns)
			if symptom == "" {
				verdict, symptom = "passed", "^$"
			}
			for i := range times {
				start := time.Now()
				if got := failure(); regexp.MustCompile(symptom).MatchString(got) {
					right++
				} else if got != "" {
					t.Error(got)
				}
				times[i] = time.Since(start).Round(100 * time.Microsecond)
			}
			slices.Sort(times)
			table.Add(name, fmt.Sprintf("%s in %d of %d", verdict, right, len(times)), times[len(times)/2].String(), times[len(times)-1].String())
		})
	}
	for _, f := range faults {
		score(f.name, f.symptom, func() string { return f.failure(t, impatient) })
	}
	for _, lock := range switchables {
		score(lock.name, lock.symptom, func() string { return failureOf(t, func() any { return lock.new(true) }, impatient) })
		score(lock.name+", mended", "", func() string { return failureOf(t, func() any { return lock.new(false) }) })
	}
	for _, lock := range sound {
		score(lock.name, "", func() string { return failureOf(t, lock.new) })
	}
	for _, object := range objects.Planted {
		score(object.Name, "not linearizable", func() string { return failureOfCheck(t, object.With(objects.Gap{Faulty: true})) })
	}
	fmt.Print(table.Markdown())
}
