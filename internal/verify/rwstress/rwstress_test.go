package rwstress

import (
	"strings"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/explore"
	"github.com/atomstress/atomstress/internal/explore/findings"
	"github.com/atomstress/atomstress/internal/lock/instrumented"
	"github.com/atomstress/atomstress/internal/testutil"
)

func TestTheLockAndItsSoundTwinPass(t *testing.T) {
	c := Config{Time: 300 * time.Millisecond, Seed: 1}
	for _, run := range []func() (*Report, error){
		func() (*Report, error) { return Run(t.Context(), c) },
		func() (*Report, error) {
			return c.stress(t.Context(), time.Minute, func() lock { return instrumented.NewRWMutex("") })
		},
	} {
		if r, err := run(); err != nil || r.Fault != "" || r.Acquisitions == 0 {
			t.Errorf("%+v, %v", r, err)
		}
	}
}

func TestTheStressCatchesEveryBug(t *testing.T) {
	t.Parallel()
	r, err := Broken(t.Context(), Config{Time: 30 * time.Second, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	if t.Logf("%+v", r); !r.Passed() || len(r.Bugs) != len(instrumented.RWBugs) {
		t.Error("a bug escaped")
	}
}

func TestExploringFindsEveryBugAndNothingElse(t *testing.T) {
	t.Parallel()
	testutil.Program(t, "go")
	settings := findings.Settings{Time: time.Hour, Preemptions: 2, Random: 10, Stall: time.Millisecond, Patience: time.Minute}
	found := 0
	_, err := explore.Run(t.Context(), explore.Config{Dir: "twin", Settings: settings}, func(_ *explore.Package, test *findings.Test) {
		var text strings.Builder
		test.WriteText(&text, findings.Schedule.String)
		if test.Hindered() || test.Name == "TestSound" && test.Faulty() {
			t.Error(text.String())
		}
		for _, target := range test.Targets {
			if t.Log(target.Name, ": fault found: ", target.Fault != nil); target.Fault != nil {
				found++
			}
		}
	})
	if err != nil || found != len(instrumented.RWBugs) {
		t.Errorf("%d faults for %d bugs; error %v", found, len(instrumented.RWBugs), err)
	}
}
