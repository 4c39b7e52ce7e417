package model

import (
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/internal/testutil"
)

func named(t *testing.T, name string) testCase {
	t.Helper()
	c, err := caseNamed(name)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// sample returns every nth case of two workers, or under ATOMSTRESS_LONG all cases.
func sample(n int) (cases []testCase) {
	for i, c := range allCases() {
		if os.Getenv("ATOMSTRESS_LONG") != "" || len(c.Programs) == 2 && i%n == 0 {
			cases = append(cases, c)
		}
	}
	return cases
}

func TestTheRealCodeHoldsAndEveryBugIsCaught(t *testing.T) {
	r, err := explore(t.Context(), 0, sample(3))
	if err != nil {
		t.Fatal(err)
	}
	if violation, unchecked := r.Verdict(); violation != "" || unchecked != nil || len(r.Groups) == 0 || len(r.Mutations) != int(probe.LastMutation) {
		t.Fatal(r, violation, unchecked)
	}
	symptoms := map[string]string{
		"M1": "L1 L3 L7", "M2": "L1 L2 L6 L7", "M3": "L1 L2", "M4": "L7", "M5": "L4 L7", "M6": "L6 L7",
		"M7": "L6 L7", "M8": "L5 L6", "M9": "L4 L7", "M10": "L1 L2 L6 L7", "M11": "B1 B2", "M12": "B4",
		"M13": "L1", "M14": "L7", "M15": "B5", "M16": "W1 W3 B1", "M17": "W3", "M18": "W1 W2", "M19": "W1 W2",
		"M20": "L6 L7", "M21": "L7", "M22": "B4", "M23": "B4", "M24": "L8", "M25": "L7",
	}
	for _, m := range r.Mutations {
		if got := string(m.Shortest.Violation.Invariant); !strings.Contains(symptoms[m.Mutation], got) {
			t.Errorf("%s broke %s, want one of %s", m.Mutation, got, symptoms[m.Mutation])
		}
		if again, err := Replay(m.Shortest.Token); err != nil || !reflect.DeepEqual(again, m.Shortest) {
			t.Errorf("%s replays as %v, %v; want %v", m.Shortest.Token, again, err, m.Shortest)
		}
	}
}

// The bugs of the lock's word are written for no layout, so each must show in all.
func TestTheLaterLayoutsHideNoBug(t *testing.T) {
	for _, version := range []string{"+postgres-18/", "+postgres-master/"} {
		for _, m := range []probe.Mutation{
			probe.OrNotAtomic, probe.StaleRetry, probe.WriterIgnoresReaders, probe.NoSecondAttempt, probe.NoHasWaiters, probe.NoReleaseOKAfterSleep,
			probe.NoReleaseOKWhenTaken, probe.NoSleepWhenTaken, probe.ListUnlockNotAtomic, probe.WriterSharesSublocks, probe.WakeupLeavesSleepers,
			probe.ReleaseBeforeExchange, probe.ExchangeAfterWaking,
		} {
			code, script, _ := strings.Cut(witnesses[m], "/")
			c := named(t, strings.TrimSuffix(code, "+postgres-18")+version+script)
			c.Setup.Mutation = m
			if o, err := searchCase(t.Context(), c); err != nil || o.Failing == nil {
				t.Errorf("%v escaped in %s: %v", m, c.Name, err)
			}
		}
	}
}

func TestCaseNamesAreUnique(t *testing.T) {
	seen := map[string]bool{}
	for _, c := range allCases() {
		if seen[c.Name] {
			t.Errorf("two cases are named %s", c.Name)
		}
		seen[c.Name] = true
	}
}

func TestIndependentWorkersHaveMultinomialSchedules(t *testing.T) {
	// Each addition is one step, so 2, 2 and 3 of them interleave in 7!/(2!2!3!) ways.
	c := newCase(Setup{Strategy: "tuned"}, "add+add,add+add,add+add+add")
	for bound, want := range map[int]float64{unbounded: 210, 0: 6} {
		c.Preemptions = bound
		if o, err := searchCase(t.Context(), c); err != nil || o.Schedules != want {
			t.Errorf("bound %d: %v schedules, %v; want %v", bound, o.Schedules, err, want)
		}
	}
}

// Merging two states that differ would change the count of schedules.
func TestMergingStatesLosesNoSchedule(t *testing.T) {
	const options = "tuned+three-state+shared-by-add+quiet-refusal+spin-before-queue+wake-once"
	for _, c := range []struct {
		name  string
		bound int
		// brute runs every schedule in full. The rest merge only equal histories.
		brute bool
	}{
		{"tuned/x,var", unbounded, true}, {"hoisted/pin,header", 4, true}, {"tuned/x,x,s", 2, true},
		{"hoisted/read1,read1", 2, true}, {"hoisted/read2,read2,add", 1, true}, {"reread/publish,publish", 3, true},
		{"hoisted/x,x", unbounded, false}, {"reread/x,var", unbounded, false}, {"tuned/x+stray,x", unbounded, false},
		{options + "/x,s", unbounded, false}, {options + "/s,publish", 4, false}, {"tuned+shared-by-add/x,waits", unbounded, false},
		{"reread/clean,pin", unbounded, false}, {"hoisted/clean,clean", 4, false}, {"hoisted/hint+flush,hint", 4, false},
		{"hoisted/write0,read1", 3, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.name != "hoisted/x,x" {
				testutil.Long(t)
			}
			t.Parallel()
			subject := named(t, c.name)
			subject.Preemptions = c.bound
			compareCounts(t, subject, c.brute)
		})
	}
	t.Run("every case", func(t *testing.T) {
		t.Parallel()
		for _, c := range sample(20) {
			c.Preemptions = 5 - len(c.Programs)
			if c.Setup.Pages > c.Setup.Resident {
				c.Preemptions--
			}
			compareCounts(t, c, false)
		}
	})
}

func compareCounts(t *testing.T, c testCase, brute bool) {
	merged, err := searchCase(t.Context(), c)
	m := newScheduler(c)
	fingerprint := m.fingerprint
	if m.exact = true; brute {
		fingerprint = nil
	}
	exact, exactErr := m.search(t.Context(), c.Preemptions, fingerprint)
	if err != nil || exactErr != nil || merged.Schedules != exact.Schedules || exact.Schedules > math.Exp2(53) {
		t.Errorf("%s: %v schedules with merging and %v without; %v, %v", c.Name, merged.Schedules, exact.Schedules, err, exactErr)
	}
}

func TestTheFailingScheduleIsTheShortest(t *testing.T) {
	c := named(t, "tuned/x,s")
	c.Setup.Mutation = probe.WriterIgnoresReaders
	o, err := searchCase(t.Context(), c)
	// The reader loads and swaps, and so does the writer.
	if err != nil || !slices.Equal(o.Failing, []uint8{1, 1, 0, 0}) {
		t.Errorf("got %v, %v", o.Failing, err)
	}
}

func TestReplayRefusesWhatItCannotRun(t *testing.T) {
	for _, token := range []string{"", "M4", "M0:tuned/x,x:0", "M99:tuned/x,x:0", "M4:nothing:0", "M4:tuned/x,x:2", "M4:tuned/x,x:0é", "real:tuned/x,x:00000"} {
		if trace, err := Replay(token); err == nil {
			t.Errorf("%q gives %v", token, trace)
		}
	}
}

func TestAnExplorationCutShortIsNoPass(t *testing.T) {
	r, err := Explore(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	if violation, unchecked := r.Verdict(); violation != "" || r.Unfinished == 0 || len(unchecked) != 2 {
		t.Error(r, violation, unchecked)
	}
}
