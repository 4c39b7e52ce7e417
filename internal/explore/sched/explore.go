package sched

import (
	"cmp"
	"encoding/json"
	"flag"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/atomstress/atomstress/internal/explore/findings"
)

// visit asks for one run of a top-level test, and takes what the run learnt.
type visit struct {
	// target is the test or subtest to run. Subtests beside it and its parents are left out.
	target string
	// shallow has its own subtests listed in parts, and not run.
	shallow bool
	admits  func(name string) bool

	parts                            []part
	reached, skipped, parallel, done bool
	// helpers counts the goroutines that only carry a subtest.
	helpers int
	// failure is the first from a stray.
	failure atomic.Pointer[string]
	// leftovers undo what the test did to its process, in reverse order.
	leftovers []func()
}

// part is a subtest, or a small program of locktest's.
type part struct {
	name    string
	program bool
}

// settings is read before TestMain can start a process.
var settings, settingsErr = readSettings()

func readSettings() (s findings.Settings, err error) {
	defer os.Unsetenv(findings.OrdersVariable)
	text, err := os.ReadFile(cmp.Or(os.Getenv(findings.OrdersVariable), os.Getenv(findings.LimitsVariable)))
	if err == nil {
		err = json.Unmarshal(text, &s)
	}
	return s, err
}

// Explore is the body of every rewritten top-level test.
func Explore(real *testing.T, test func(*T)) {
	if counting != nil {
		counting.countTest(real, test)
		return
	}
	if settingsErr != nil {
		real.Fatalf("this test was built by atomstress explore, and runs only under it: %s: %v", findings.LimitsVariable, settingsErr)
	}
	s := settings
	if s.File == "" && s.Replay == nil {
		s.Run = flag.Lookup("test.run").Value.String()
	}
	body := func(v *visit) {
		g := scheduled()
		defer func() {
			v.done = true
			g.touch(g.w.objects.of(unsafe.Pointer(v)), true)
			if g.log("the test returns"); v.failure.Load() != nil {
				g.blame(findings.Failure, *v.failure.Load())
			}
		}()
		(&T{T: real, visit: v, name: real.Name()}).run(test)
	}
	surveyTest(real.Name(), s, body, func(found *findings.Test) {
		if s.File != "" {
			text, _ := json.Marshal(found)
			if err := os.WriteFile(s.File, text, 0o600); err != nil {
				real.Error(err)
			}
			return
		}
		var text strings.Builder
		found.WriteText(&text, func(s findings.Schedule) string { return "atomstress explore --replay '" + s.String() + "'" })
		if real.Log(text.String()); found.Faulty() || found.Hindered() {
			real.Fail()
		}
	})
}
