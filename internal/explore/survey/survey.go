// Package survey spends one test's time: it splits the test into targets, and
// searches each with ever more preemptions, and then at random. It is copied
// into users' tests, and imports only the standard library.
package survey

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/explore/findings"
	"github.com/atomstress/atomstress/internal/explore/sched"
	"github.com/atomstress/atomstress/internal/explore/search"
)

// Visit asks for one run of a test, and takes what the run learnt.
type Visit struct {
	// Target is the test or subtest to run. Subtests beside it and its parents are left out.
	Target string
	// Shallow has its own subtests listed in Parts, and not run.
	Shallow bool
	Admits  func(name string) bool

	Parts                      []Part
	Reached, Skipped, Parallel bool
	// Helpers counts the goroutines that only carry a subtest.
	Helpers int
}

// Part is a subtest, or a small program of locktest's.
type Part struct {
	Name    string
	Program bool
}

type target struct {
	findings.Target
	// steps and choices are those of its first schedule.
	steps, choices int
	parallel       bool
	// stalled says that a bound was left unfinished, so no higher one is tried.
	stalled bool
	// took is the time for the last bound.
	took time.Duration
}

func (t *target) open() bool { return t.Fault == nil && t.Obstacle == "" && !t.Skipped && !t.All }

type survey struct {
	findings.Settings
	name      string
	body      func(*Visit)
	admits    func(string) bool
	scheduler *sched.Scheduler
	start     time.Time
	targets   []*target
	// current is the target being run.
	current *target
	runs    int64
}

// Test explores a top-level test, and calls report once. If a goroutine gets
// stuck where the scheduler cannot reach it, the process then exits.
func Test(name string, settings findings.Settings, body func(*Visit), report func(*findings.Test)) {
	// Schedules make garbage fast and keep none, so the collector would never rest.
	ballast := make([]byte, 32<<20)
	defer runtime.KeepAlive(ballast)

	s := &survey{Settings: settings, name: name, body: body, admits: admitter(settings.Run), start: time.Now()}
	defer s.watch(report)()
	if s.Replay != nil {
		s.targets = []*target{s.replay(*s.Replay)}
	} else {
		s.divide()
		s.deepen(s.start.Add(s.Time * 2 / 3))
		s.sample(s.start.Add(s.Time))
	}
	report(s.findings())
}

func admitter(text string) func(string) bool {
	pattern, _ := findings.ParsePattern(text) // The command or go test has checked it.
	known := map[string]bool{}
	return func(name string) bool {
		if _, ok := known[name]; !ok {
			known[name] = pattern.Admits(name)
		}
		return known[name]
	}
}

func (s *survey) findings() *findings.Test {
	test := &findings.Test{Name: s.name, Runs: s.runs, Seconds: time.Since(s.start).Seconds(), Spins: s.scheduler.Spins, Waits: s.scheduler.Waits}
	for _, t := range s.targets {
		if t.Fault != nil || t.Family == "" || !s.faultIn(t.Family) {
			test.Targets = append(test.Targets, t.Target)
		}
	}
	test.Uncontrolled = s.scheduler.Uncontrolled()
	return test
}

// faultIn reports whether a family's lock is known to be faulty, which makes its other programs moot.
func (s *survey) faultIn(family string) bool {
	return family != "" && slices.ContainsFunc(s.targets, func(t *target) bool { return t.Family == family && t.Fault != nil })
}

// run runs one schedule of t.
func (s *survey) run(t *target, shallow bool, options sched.Options) (sched.Result, *Visit) {
	visit := &Visit{Target: t.Name, Shallow: shallow, Admits: s.admits, Reached: t.Name == s.name}
	if s.current = t; options.Limit == 0 {
		options.Limit = sched.MostSteps
	}
	result := s.scheduler.Run(options, func() { s.body(visit) })
	s.runs++
	t.Goroutines = max(1, t.Goroutines, result.Goroutines-visit.Helpers)
	return result, visit
}

// first runs a new target's first schedule, in which nobody is preempted.
func (s *survey) first(name, family string, shallow bool) (*target, []Part) {
	t := &target{Target: findings.Target{Name: name, Family: family, Preemptions: -1}}
	follower := new(search.Follower)
	result, visit := s.run(t, shallow, sched.Options{Chooser: follower})
	t.steps, t.choices, t.parallel, t.Skipped = result.Steps, follower.Choices, visit.Parallel, visit.Skipped
	switch {
	case result.Busy && family == "":
		t.Obstacle = fmt.Sprintf("it was still busy after %d steps, so it is too long or has a livelock; explore a smaller test", sched.MostSteps)
	case result.Fault != nil:
		t.Fault = result.Fault
		t.Fault.Schedule.Target = name
	case t.choices == 0:
		t.All, t.Schedules = true, 1
	}
	return t, visit.Parts
}

// divide makes a target of each subtest that can run alone, as go test -run would run it.
func (s *survey) divide() {
	s.split(s.name, "")
	failed := slices.ContainsFunc(s.targets, func(t *target) bool { return t.Fault != nil && t.Family == "" })
	if failed && s.targets[0].Name != s.name {
		// Perhaps the subtests need each other.
		if whole, _ := s.first(s.name, "", false); whole.Fault == nil {
			s.targets = []*target{whole}
		}
	}
	for _, t := range s.targets {
		if t.Fault != nil {
			s.describe(t, t.Fault.Schedule, t.Fault)
		} else if t.open() {
			if again, _ := s.run(t, false, sched.Options{Chooser: new(search.Follower)}); again.Fault != nil {
				t.Obstacle = "it passes once and then fails, as it would with go test -count=2: " + again.Fault.Message
			}
		}
	}
}

func (s *survey) split(name, family string) *target {
	t, parts := s.first(name, family, true)
	if len(parts) == 0 {
		s.targets = append(s.targets, t)
		return t
	}
	parallel := 0
	for _, part := range parts {
		family := ""
		if part.Program {
			family = name
		}
		if t.Fault == nil && t.Obstacle == "" && !s.faultIn(family) && s.split(part.Name, family).parallel {
			parallel++
		}
	}
	if t.Fault != nil || t.Obstacle != "" || parallel > 1 {
		// It needs its subtests, or they can meet each other.
		whole, _ := s.first(name, "", false)
		s.targets = append(s.targets, whole)
	}
	return t
}

// describe records a fault. The command has a new process trace it, which also
// shows that it owes nothing to earlier schedules; otherwise that is done here.
func (s *survey) describe(t *target, schedule findings.Schedule, fault *findings.Fault) {
	if t.Fault, fault.Schedule = fault, schedule; s.File == "" {
		if traced := s.replay(schedule).Fault; traced != nil {
			t.Fault = traced
		}
	}
}

func (s *survey) replay(schedule findings.Schedule) *target {
	t := &target{Target: findings.Target{Name: schedule.Target, Preemptions: -1}}
	// The search had what the program sets up on first use, and so may a later try here.
	for range min(3, 1+2*len(schedule.Detours)) {
		follower := &search.Follower{Ahead: schedule.Detours}
		result, visit := s.run(t, false, sched.Options{Chooser: follower, Seed: schedule.Seed, Trace: true})
		if t.Fault, t.Obstacle = result.Fault, ""; t.Fault != nil {
			t.Fault.Schedule, t.Fault.Preemptions = schedule, follower.Preemptions
			break
		}
		if !visit.Reached || !slices.Equal(follower.Detours, schedule.Detours) {
			t.Obstacle = "the schedule does not fit this test; it is mistyped, or the code has changed"
		}
	}
	return t
}
