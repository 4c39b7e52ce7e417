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

// Settings direct the search of one test.
type Settings struct {
	// Run is the user's pattern, as for go test.
	Run string
	// Time limits the search, and Preemptions and Random what it tries.
	Time                time.Duration
	Preemptions, Random int
	// Stall is how long a goroutine may be held up while the clock runs on.
	Stall time.Duration
	// Patience is how long a goroutine may take between two scheduling points.
	Patience time.Duration
	// Replay is the one schedule to run, if not nil.
	Replay *Schedule
	// File is where to write the [Test]. Without one it goes to the test's log.
	File string
}

// Test is what was found in one top-level test.
type Test struct {
	Name    string
	Targets []Target
	// Uncontrolled names what was reached that the scheduler has no say in.
	Uncontrolled []string
	// Spins says that some loop was taken for a spin, and Waits that some timer was set.
	Spins, Waits bool
	// Runs counts every schedule that ran, repeats and unfinished bounds included.
	Runs    int64
	Seconds float64
}

// Target is a test, subtest or small program that was searched by itself.
type Target struct {
	Name string
	// Family is the test that a small program of locktest belongs to.
	Family     string
	Goroutines int
	// Preemptions is the bound up to which every schedule ran, or -1 for none.
	// All says that no schedule has more.
	Preemptions int
	All         bool
	// Schedules counts those within that bound, and Random the random ones.
	Schedules, Random int64
	// Unrepeatable says that the same choices did not lead to the same steps.
	Unrepeatable bool
	Skipped      bool
	Fault        *Fault
	// Obstacle says why the target could not be explored.
	Obstacle string
}

// Kind is a kind of fault.
type Kind string

// A lost wakeup shows as a Deadlock, and broken exclusion as a Failure.
const (
	Deadlock Kind = "deadlock"
	Livelock Kind = "livelock"
	Panic    Kind = "panic"
	Failure  Kind = "failed check"
)

// Fault is a schedule that went wrong.
type Fault struct {
	Kind        Kind
	Message     string
	Schedule    Schedule
	Preemptions int
	// Steps lacks the middle of a long schedule. Left is where each goroutine ended up.
	Steps, Left []Step
}

// Step is one thing that a goroutine did, or the clock if Goroutine is zero.
type Step struct {
	Number    int
	Goroutine int
	What      string
	File      string
	Line      int
}
