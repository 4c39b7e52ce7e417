package testing

import (
	"cmp"
	"encoding/json"
	"flag"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/atomstress/atomstress/internal/explore/findings"
	"github.com/atomstress/atomstress/internal/explore/sched"
	"github.com/atomstress/atomstress/internal/explore/survey"
)

// visit is one run of a top-level test.
type visit struct {
	*survey.Visit
	// failure is the first from a goroutine outside the scheduler.
	failure atomic.Pointer[string]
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
	if settingsErr != nil {
		real.Fatalf("this test was built by atomstress explore, and runs only under it: %s: %v", findings.LimitsVariable, settingsErr)
	}
	s := settings
	if s.File == "" {
		s.Run = flag.Lookup("test.run").Value.String()
	}
	body := func(shared *survey.Visit) {
		v := &visit{Visit: shared}
		(&T{T: real, visit: v, name: real.Name()}).run(test)
		if message := v.failure.Load(); message != nil {
			sched.Current().Fail(findings.Failure, *message)
		}
	}
	survey.Test(real.Name(), s, body, func(found *findings.Test) {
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
