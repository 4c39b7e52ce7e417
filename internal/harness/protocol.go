package harness

import (
	"time"

	"github.com/atomstress/atomstress/results"
)

// ChildArgument, as the first on a command line, makes the program a child.
const ChildArgument = "sweep-child"

// ReplyMark starts the line of each reply, and tells it from whatever else the
// program prints.
const ReplyMark = "atomstress-reply "

// Request has exactly one field set.
type Request struct {
	// Describe asks for an Offer. Its form never changes, so that any two
	// builds can learn whether they agree on the rest.
	Describe bool `json:"describe,omitempty"`
	// Job starts the workers and builds the workloads. It comes before the rest.
	Job   *Job   `json:"job,omitempty"`
	Slice *Slice `json:"slice,omitempty"`
	// Finish checks every workload, and asks for the Placement.
	Finish bool `json:"finish,omitempty"`
}

// Job is what one child measures.
type Job struct {
	Scenario string     `json:"scenario"`
	Variants []Variant  `json:"variants"`
	Pool     PoolConfig `json:"pool"`
	// Roles gives each worker's role, in a scenario that has roles.
	Roles        []string `json:"roles,omitempty"`
	Instrumented bool     `json:"instrumented,omitempty"`
	Seed         uint64   `json:"seed"`
	Calibration  float64  `json:"calibration"`
	// Loaded says that slices may have a [Load].
	Loaded bool `json:"loaded,omitempty"`
}

// Variant is one workload of a job.
type Variant struct {
	// Name is as the user typed it, and Base is the scenario's own name for it.
	Name string `json:"name"`
	Base string `json:"base"`
	// A child ignores a parameter that it does not know, and defaults one that is
	// missing, so that builds from different commits can meet.
	Params map[string]string `json:"params"`
}

// Slice asks for one slice of the job's variant with that index.
type Slice struct {
	Variant int `json:"variant"`
	Order
}

// Reply answers a request, or, with Alive, says that the answer is yet to come.
type Reply struct {
	Alive bool  `json:"alive,omitempty"`
	Pulse Pulse `json:"pulse,omitzero"`
	// Error is a failure of the environment, or with Fault one of the workload.
	Error string `json:"error,omitempty"`
	Fault bool   `json:"fault,omitempty"`

	Offer     *Offer             `json:"offer,omitempty"`
	Outcome   *Outcome           `json:"outcome,omitempty"`
	Placement *results.Placement `json:"placement,omitempty"`
	Warning   string             `json:"warning,omitempty"`
	// CPU is the processor time that the child has used so far.
	CPU time.Duration `json:"cpu,omitempty"`
}

// Offer is what a build is and what it can measure.
type Offer struct {
	Tool      results.Tool    `json:"tool"`
	Race      bool            `json:"race,omitempty"`
	Scenarios map[string]Menu `json:"scenarios"`
	// Loads says that it heeds the [Load] of an order.
	Loads bool `json:"loads,omitempty"`
}

// Menu is what a build can measure of one scenario.
type Menu struct {
	Variants  []string `json:"variants"`
	Params    []string `json:"params"`
	Yardstick string   `json:"yardstick"`
}
