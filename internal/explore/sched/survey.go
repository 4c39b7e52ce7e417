package sched

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/explore/findings"
)

// target is a test, subtest or small program that is searched by itself.
type target struct {
	findings.Target
	// steps and choices are those of its first schedule, and tail is how far the later ones are followed.
	steps, choices, tail int
	// course is equal for two runs that did the same.
	course   uint64
	parallel bool
	// stalled says that a bound was left unfinished, so no higher one is tried.
	stalled bool
	// took and runs are what the last bound cost.
	took time.Duration
	runs int64
	// source decides its random schedules, which have taken sampled so far.
	source  *rand.Rand
	sampled time.Duration
	tries   int
	// probed holds the statements whose timeouts have been tried for being watchdogs.
	probed map[uint32]bool
	// idleBirths has the go statement of each worker in Idle.
	idleBirths []uint32
	// For each go statement, ended says that all its goroutines ended in some
	// schedule, and idled has a schedule in which one was left idle.
	ended map[uint32]bool
	idled map[uint32]findings.Schedule
}

// open reports whether more schedules in this process could show more.
func (t *target) open() bool {
	return t.Fault == nil && t.Obstacle != tooLong && !t.Skipped && !t.OnlyOnce && (!t.All || t.Draws)
}

// survey spends one test's time: it splits the test into targets, and searches
// each with ever more preemptions, and then at random.
type survey struct {
	findings.Settings
	name       string
	body       func(*visit)
	admits     func(string) bool
	scheduler  *scheduler
	start, end time.Time
	targets    []*target
	// current is the target being run.
	current *target
	runs    int64
}

// surveyTest explores a top-level test, and calls report once. If a goroutine
// gets stuck where the scheduler cannot reach it, the process then exits.
func surveyTest(name string, settings findings.Settings, body func(*visit), report func(*findings.Test)) {
	s := &survey{
		Settings: settings, name: name, body: body, admits: admitter(settings.Run),
		start: time.Now(), end: time.Now().Add(settings.Time),
	}
	defer s.watch(report)()
	switch {
	case s.Replay != nil:
		s.targets = []*target{s.replay(*s.Replay)}
	case s.FirstUse != "":
		s.targets = []*target{s.firstUse(s.FirstUse)}
	default:
		// Schedules make garbage fast and keep none, so the collector would never rest.
		defer runtime.KeepAlive(make([]byte, 32<<20))
		s.divide()
		left := time.Until(s.end)
		if slices.ContainsFunc(s.targets, func(t *target) bool { return t.KeepsState }) {
			left -= left / 3 // for new processes
		}
		end := time.Now().Add(left)
		s.deepen(end.Add(-left / 2))
		s.sample(end)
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
	test := &findings.Test{Name: s.name, Runs: s.runs, Seconds: time.Since(s.start).Seconds(), Spins: s.scheduler.spins, Waits: s.scheduler.waits}
	for _, t := range s.targets {
		if t.Fault != nil || t.Family == "" || !s.faultIn(t.Family) {
			test.Targets = append(test.Targets, t.Target)
		}
	}
	test.Uncontrolled = s.scheduler.beyondControl()
	return test
}

// faultIn reports whether a family's subject is known to be faulty, which makes its other programs moot.
func (s *survey) faultIn(family string) bool {
	return family != "" && slices.ContainsFunc(s.targets, func(t *target) bool { return t.Family == family && t.Fault != nil })
}

func (s *survey) newTarget(name, family string) *target {
	return &target{
		Target: findings.Target{Name: name, Family: family, Preemptions: -1}, tail: firstTail,
		source: rand.New(rand.NewPCG(s.Seed, uint64(crc32.ChecksumIEEE([]byte(name))))),
		probed: map[uint32]bool{}, ended: map[uint32]bool{}, idled: map[uint32]findings.Schedule{},
	}
}

// run runs one schedule of t. It is taken for a livelock once it is far longer than the first.
func (s *survey) run(t *target, shallow bool, o options) (result, *visit) {
	v := &visit{target: t.Name, shallow: shallow, admits: s.admits, reached: t.Name == s.name}
	s.current, o.tail, o.leaks = t, t.tail, o.leaks || s.Leaks
	if o.limit == 0 && t.steps > 0 {
		o.limit = 10*longSpin + 20*t.steps
	}
	o.limit = min(cmp.Or(o.limit, mostSteps), mostSteps)
	if o.deadline.IsZero() {
		o.deadline = s.end
	}
	r := s.scheduler.run(o, func() { s.body(v) })
	for _, undo := range slices.Backward(v.leftovers) {
		undo()
	}
	if s.runs++; r.fault != nil {
		r.fault.Schedule = findings.Schedule{Target: t.Name, Detours: r.taken, Seed: o.seed, Timeouts: len(r.early) > 0, Leaks: r.fault.Kind == findings.Leak && o.leaks}
		if r.fault.Preemptions = r.preemptions; r.fault.Kind == findings.Livelock {
			r.fault.Schedule.Steps = o.limit
		}
	}
	if r.busy && s.Replay == nil && t.Family == "" && (t.steps == 0 || 20*t.steps > o.limit) {
		r.fault, r.unfinished = nil, tooLong
	}
	t.Goroutines = max(1, t.Goroutines, len(s.scheduler.world.all)-v.helpers)
	if t.Draws, t.KeepsState, t.Unending = t.Draws || r.drew, t.KeepsState || r.wroteGlobal, t.Unending || r.cut; r.unchecked {
		t.stalled = true
		t.Obstacle = fmt.Sprintf("it starts over %d goroutines, too many to check for data races; explore a smaller test", mostChecked)
	}
	return r, v
}

// first runs a new target's first schedule, in which nobody is preempted.
func (s *survey) first(name, family string, shallow bool) (*target, []part) {
	t := s.newTarget(name, family)
	r, v := s.run(t, shallow, options{share: s.Time / 4})
	t.steps, t.choices, t.course, t.parallel, t.Skipped = r.steps, r.choices, r.course(), v.parallel, v.skipped || r.skipped
	if r.cut {
		t.tail = shortTail
	}
	if t.Fault = r.fault; r.unfinished != "" {
		t.Obstacle, t.stalled = r.unfinished, true
	} else if r.fault == nil {
		s.noteIdlers(t, r, 0)
	}
	return t, v.parts
}

func (r result) course() uint64 { return mix(r.print, uint64(r.accesses)) }

// divide makes a target of each subtest that can run alone, as go test -run would run it.
func (s *survey) divide() {
	s.split(s.name, "")
	failed := slices.ContainsFunc(s.targets, func(t *target) bool { return t.Fault != nil && t.Family == "" })
	if failed && s.targets[0].Name != s.name {
		// Perhaps the subtests need each other.
		if whole, _ := s.first(s.name, "", false); whole.Fault == nil && whole.Obstacle == "" {
			s.targets = []*target{whole}
		}
	}
	for _, t := range s.targets {
		if t.Fault != nil {
			s.describe(t, t.Fault)
		} else if t.open() && t.Obstacle == "" {
			s.repeat(t)
		}
	}
}

// repeat runs the first schedule again, to see whether the test keeps state from run to run.
func (s *survey) repeat(t *target) {
	tail := t.tail
	t.tail = firstTail
	r, _ := s.run(t, false, options{timeouts: true})
	t.tail, t.OnlyOnce = tail, r.fault != nil
	if r.unfinished == "" {
		t.KeepsState = t.KeepsState || t.OnlyOnce || r.course() != t.course
	}
	if t.choices == 0 && r.choices == 0 {
		t.All, t.Schedules, t.KeepsState, t.OnlyOnce = true, 1, t.OnlyOnce && t.Draws, t.OnlyOnce && t.Draws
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
		if part.program {
			family = name
		}
		if t.Fault == nil && t.Obstacle == "" && !s.faultIn(family) && s.split(part.name, family).parallel {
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
func (s *survey) describe(t *target, fault *findings.Fault) {
	if t.Fault, t.Obstacle = fault, ""; s.File == "" {
		s.end = time.Now().Add(s.Time)
		if traced := s.replay(fault.Schedule).Fault; traced != nil {
			t.Fault = traced
		}
	}
}

func following(s findings.Schedule, deadline time.Time, tracing bool) options {
	return options{detours: s.Detours, seed: s.Seed, limit: s.Steps, leaks: s.Leaks, timeouts: s.Timeouts, deadline: deadline, tracing: tracing}
}

func (s *survey) replay(schedule findings.Schedule) *target {
	t := s.newTarget(schedule.Target, "")
	for i := 0; schedule.Warm && i < 2; i++ {
		if r, _ := s.run(t, false, options{}); r.fault != nil {
			t.Obstacle = "the test fails when it is run twice in one process"
			return t
		}
	}
	r, v := s.run(t, false, following(schedule, time.Time{}, !s.Untraced))
	switch fits := v.reached && slices.Equal(r.taken, schedule.Detours); {
	case r.fault != nil && (fits || len(r.early) == 0): // Otherwise the timeout may be a watchdog.
		t.Fault = r.fault
		t.Fault.Schedule.Warm = schedule.Warm
	case r.unfinished != "":
		t.Obstacle = r.unfinished
	case !fits:
		t.Obstacle = findings.Misfit
	}
	return t
}

// firstUse runs one random schedule in a process that has run no other.
func (s *survey) firstUse(name string) *target {
	const choices = 20 // a guess
	t := s.newTarget(name, "")
	r, _ := s.run(t, false, options{chooser: newSampler(&s.scheduler.world, t.source, choices), seed: t.newSeed()})
	if t.Fault = r.fault; r.unfinished == "" {
		t.NewProcesses = 1
	}
	return t
}

func (t *target) newSeed() int { return 1 + t.source.IntN(1<<20) }
