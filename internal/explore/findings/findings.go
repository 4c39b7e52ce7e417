// Package findings is what the explore command and a rewritten test say to each
// other, and how that reads. It is copied into users' tests, and imports only
// the standard library.
package findings

import "time"

// Both environment variables name a file of [Settings], as JSON. A test that runs
// its own binary again passes on only the limits, with no schedule and no File.
const (
	OrdersVariable = "ATOMSTRESS_EXPLORE_ORDERS"
	LimitsVariable = "ATOMSTRESS_EXPLORE_LIMITS"
)

const (
	// RuntimeFolder is where the overlay puts the scheduler, in the user's module.
	RuntimeFolder = "atomstress-explore"
	// Prefix starts every name that the rewriter makes up.
	Prefix = "_explore_"
	// InTest is set in the number of a statement in a test file.
	InTest = 1 << 31
	// LongSpin is how many steps a loop that repeats itself has to end in.
	LongSpin = 200_000
	// Countless is the most schedules that are counted.
	Countless = 1_000_000_000_000_000
	// Misfit is the obstacle to a replay that could not take its detours.
	Misfit = "the schedule does not fit this test; it is mistyped, or the code has changed"
)

// Settings direct the search of one test.
type Settings struct {
	// Run is the user's pattern, as for go test.
	Run string
	// Time limits the search, and Preemptions and Random what it tries.
	Time                time.Duration
	Preemptions, Random int
	// Seed decides the random schedules.
	Seed uint64
	// Stall is how long a goroutine may be held up while the clock runs on.
	Stall time.Duration
	// Patience is how long a goroutine may take between two scheduling points.
	Patience time.Duration
	// Leaks makes a fault of a worker that is left idle in every schedule.
	Leaks bool
	// Replay is the one schedule to run, if not nil. Untraced leaves out its steps.
	Replay   *Schedule
	Untraced bool
	// FirstUse names a target of which to run one random schedule and no other.
	FirstUse string
	// File is where to write the [Test]. Without one it goes to the test's log.
	File string
}

// Shortening is how long to look for a shorter way to a fault.
func (s Settings) Shortening() time.Duration { return min(time.Second, s.Time/5) }

// Test is what was found in one top-level test.
type Test struct {
	Name    string   `json:"name"`
	Targets []Target `json:"targets"`
	// Uncontrolled names what was reached that the scheduler has no say in.
	Uncontrolled []string `json:"uncontrolled,omitempty"`
	// Spins says that some loop was taken for a spin, and Waits that some timer was set.
	Spins bool `json:"spins,omitempty"`
	Waits bool `json:"waits,omitempty"`
	// Runs counts every schedule that ran, repeats and unfinished bounds included.
	Runs    int64   `json:"runs"`
	Seconds float64 `json:"seconds"`
}

// Target is a test, subtest or small program that was searched by itself.
type Target struct {
	Name string `json:"name"`
	// Family is the test that a small program of locktest belongs to.
	Family     string `json:"family,omitempty"`
	Goroutines int    `json:"goroutines"`
	// Preemptions is the bound up to which every schedule was covered, or -1 for
	// none. All says that no schedule has more.
	Preemptions int  `json:"preemptions"`
	All         bool `json:"all"`
	// Schedules counts those within that bound, whether they ran or only reorder
	// independent steps of one that did. Random counts the random ones, and
	// NewProcesses those that were the first in their process.
	Schedules    int64 `json:"schedules"`
	Random       int64 `json:"random"`
	NewProcesses int64 `json:"new_processes"`
	// Draws says that random numbers or the order of a map play a part.
	Draws bool `json:"draws,omitempty"`
	// KeepsState says that a run leaves something in package-level variables, and
	// OnlyOnce that the next run in the process fails because of it.
	KeepsState bool `json:"keeps_state,omitempty"`
	OnlyOnce   bool `json:"only_once,omitempty"`
	// Unrepeatable says that the same choices did not lead to the same steps.
	Unrepeatable bool `json:"unrepeatable,omitempty"`
	// Unending says that goroutines were still running when a schedule was stopped, after the test had returned.
	Unending bool `json:"unending,omitempty"`
	Skipped  bool `json:"skipped,omitempty"`
	// Idle is where workers were left waiting for work.
	Idle  []Step `json:"idle,omitempty"`
	Fault *Fault `json:"fault,omitempty"`
	// Obstacle says why the target could not be explored, and what to do.
	Obstacle string `json:"obstacle,omitempty"`
}

// Kind is a kind of fault.
type Kind string

// A lost wakeup shows as a Deadlock or a Leak, and broken exclusion as a Race or a Failure.
const (
	Race     Kind = "data race"
	Deadlock Kind = "deadlock"
	Leak     Kind = "leak"
	Livelock Kind = "livelock"
	Panic    Kind = "panic"
	Failure  Kind = "failed check"
)

// Fault is a schedule that went wrong.
type Fault struct {
	Kind        Kind     `json:"kind"`
	Message     string   `json:"message"`
	Schedule    Schedule `json:"schedule"`
	Preemptions int      `json:"preemptions"`
	// Stacks has the two accesses of a race, or the place of a panic.
	Stacks []Stack `json:"stacks,omitempty"`
	// Steps lacks repeats, and the middle of a long schedule, which StepCount includes.
	Steps     []Step `json:"steps"`
	StepCount int    `json:"step_count"`
	// Left is where each goroutine ended up.
	Left []Step `json:"left,omitempty"`
}

// Step is one thing that a goroutine did, or the clock if Goroutine is zero.
type Step struct {
	Number     int    `json:"number,omitempty"`
	Goroutine  int    `json:"goroutine"`
	What       string `json:"what"`
	Preemption bool   `json:"preemption,omitempty"`
	File       string `json:"file,omitempty"`
	Line       int    `json:"line,omitempty"`
}

// Stack is where a goroutine did something, innermost call first.
type Stack struct {
	Goroutine int     `json:"goroutine"`
	What      string  `json:"what"`
	Frames    []Frame `json:"frames"`
}

// Frame is one call.
type Frame struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
}
