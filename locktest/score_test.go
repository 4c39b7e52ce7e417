package locktest_test

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/atomstress/atomstress/locktest/internal/objects"
)

var scoreRuns = flag.Int("score", 0, "run every faulty and sound lock this many times with default settings, and print the table")

// TestScore measures how reliably and how soon Run gives the right answer:
//
//	go test ./locktest -run Score -v -score 20
func TestScore(t *testing.T) {
	if *scoreRuns <= 0 {
		t.Skip("a measurement, not a test: ask for it with -score 20")
	}
	score := func(name, verdict string, run func() (right bool)) string {
		right, times := 0, make([]time.Duration, *scoreRuns)
		for i := range times {
			start := time.Now()
			if run() {
				right++
			}
			times[i] = time.Since(start).Round(100 * time.Microsecond)
		}
		if right < len(times) {
			t.Errorf("%s: %s in only %d of %d runs", name, verdict, right, len(times))
		}
		slices.Sort(times)
		return fmt.Sprintf("| %s | %s in %d of %d | %v | %v |", name, verdict, right, len(times), times[len(times)/2], times[len(times)-1])
	}

	// A hang costs Run's whole patience, so the faults that end in one run side
	// by side, after the others. Sharing the CPUs can only lower their score.
	rows := make([]string, len(faults))
	var hangs []func()
	for i, f := range faults {
		run := func() {
			rows[i] = score(f.name, "caught", func() bool { return regexp.MustCompile(f.symptom).MatchString(f.failure(t)) })
		}
		if f.symptom[:4] == "hang" {
			hangs = append(hangs, run)
		} else {
			run()
		}
	}
	var group sync.WaitGroup
	for _, run := range hangs {
		group.Go(run)
	}
	group.Wait()
	for _, lock := range switchables {
		rows = append(rows, score(lock.name, "caught", func() bool {
			return regexp.MustCompile(lock.symptom).MatchString(failureOf(t, func() any { return lock.new(true) }, impatient))
		}), score(lock.name+", mended", "passed", func() bool { return failureOf(t, func() any { return lock.new(false) }) == "" }))
	}
	for _, object := range objects.Planted {
		rows = append(rows, score(object.Name, "caught", func() bool {
			return strings.Contains(failureOfCheck(t, object.With(objects.Gap{Faulty: true})), "not linearizable")
		}))
	}
	for _, lock := range sound {
		rows = append(rows, score(lock.name, "passed", func() bool { return failureOf(t, lock.new) == "" }))
	}
	fmt.Println("| Lock | Result | Median time | Longest |\n|---|---|---|---|")
	for _, row := range rows {
		fmt.Println(row)
	}
}
