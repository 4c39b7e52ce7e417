// Package results is the result file format: JSON Lines that open with a
// [Header], go on with [Series] and other records, and close with an end mark.
// A baseline is the same format.
package results

import "time"

// Format is the version of the file format that this package writes.
const Format = 1

// Yardstick is the variant name of a scenario's frozen reference workload.
const Yardstick = "yardstick"

// Result is the content of one file.
type Result struct {
	Header     Header
	Series     []Series
	Profiles   []Profile
	Placements []Placement
	// Warnings holds those recorded in the file and those raised by reading it.
	Warnings []Warning
	// Complete reports whether the last record says that the sweep finished.
	Complete bool
}

// Header says what was measured, with what, and where.
type Header struct {
	Format int    `json:"format"`
	Label  string `json:"label"`
	// ID is unique to a sweep. The two files of a two-build sweep share it, and
	// their series then pair up by point, variant, run and round.
	ID string `json:"id,omitempty"`
	// Started is an RFC 3339 time in UTC.
	Started string  `json:"started,omitempty"`
	Tool    Tool    `json:"tool"`
	Machine Machine `json:"machine"`
	Plan    Plan    `json:"plan"`
	// Days describes the sweeps that were joined into a baseline, if several were.
	Days []Day `json:"days,omitempty"`
}

// Tool identifies the build that measured.
type Tool struct {
	Version string `json:"version,omitempty"`
	Commit  string `json:"commit,omitempty"`
	Go      string `json:"go,omitempty"`
	// Level is the instruction set level, such as "GOAMD64=v1".
	Level string `json:"level,omitempty"`
	// Binary is the SHA-256 of the executable.
	Binary string `json:"binary,omitempty"`
	// Harness changes whenever the method of timing does.
	Harness int `json:"harness,omitempty"`
	// Shapes maps each strategy's operations to the machine code found in them.
	Shapes map[string]string `json:"shapes,omitempty"`
	// Unavailable lists what this platform lacks, such as assembly or pinning.
	Unavailable []string `json:"unavailable,omitempty"`
}

// Day describes one of the sweeps that were joined into a baseline.
type Day struct {
	// Day is the number that its series carry.
	Day     int    `json:"day"`
	ID      string `json:"id,omitempty"`
	Started string `json:"started,omitempty"`
	Commit  string `json:"commit,omitempty"`
}

// Series is one variant at one point in one run. Element i of Ops and NS belongs
// to round i, and the run's rate is the sum of Ops over the sum of NS.
type Series struct {
	// Run numbers the fresh starts of a point. Series with the same point
	// and run were interleaved.
	Run int `json:"run"`
	Point
	Variant string   `json:"variant"`
	Ops     []uint64 `json:"ops"`
	NS      []int64  `json:"ns"`
	// Idle is how many workers finished nothing in the median slice.
	Idle int `json:"idle,omitempty"`
	// Doubts holds short phrases, such as "throttled", that qualify the figures.
	Doubts []string `json:"doubts,omitempty"`
	// Stage is zero for the planned runs and counts up for each re-measurement of
	// suspect points.
	Stage int `json:"stage,omitempty"`
	// Day tells apart the sweeps that were joined into one baseline.
	Day int `json:"day,omitempty"`

	// SetAside counts the rounds that are not in Ops and NS, because something
	// outside the workload disturbed them.
	SetAside int `json:"set_aside,omitempty"`
	// Trend is the rate in the second half of the counted time over that in the
	// first, and Ramp the same of the halves of each slice. Zero means unknown.
	Trend float64 `json:"trend,omitempty"`
	Ramp  float64 `json:"ramp,omitempty"`
	// Roles divides the operations by role, in a scenario that has roles.
	Roles map[string]float64 `json:"roles,omitempty"`
	// Timing is zero in a result of harness 1.
	Timing Timing `json:"timing,omitzero"`
	// Response is nil unless the variant was offered a load.
	Response *Response `json:"response,omitempty"`
	// Cost is zero unless the variant is a command.
	Cost Cost `json:"cost,omitzero"`
	// Metrics holds what a Go benchmark reported beside its time, by unit.
	Metrics map[string]float64 `json:"metrics,omitempty"`
}

// Cost is what the invocations of a command used in one run. It covers the
// processes that the command waited for, and not its set-up or tear-down.
type Cost struct {
	Invocations int `json:"invocations"`
	// CPU is the user and system time of them all.
	CPU time.Duration `json:"cpu_ns"`
	// PeakBytes is the largest resident size of any one process.
	PeakBytes uint64 `json:"peak_bytes"`
}

// Timing is how a variant was run, as a trial run found that it must be.
// A replay of the plan uses it again.
type Timing struct {
	// Slice is how long it ran in each round, after an uncounted Lead.
	Slice time.Duration `json:"slice_ns"`
	Lead  time.Duration `json:"lead_ns,omitempty"`
	// BenchTime is a Go benchmark's -benchtime. Its slice is the whole invocation.
	BenchTime time.Duration `json:"benchtime_ns,omitempty"`
	// Before the first round it ran for WarmUp, and for WarmUpOps operations. To
	// that each run adds its own part of Cycle, the time from stall to stall.
	WarmUp    time.Duration `json:"warm_up_ns,omitempty"`
	WarmUpOps uint64        `json:"warm_up_ops,omitempty"`
	Cycle     time.Duration `json:"cycle_ns,omitempty"`
	// Each worker then goes on for its own part of Stagger, so that they do not
	// all stall at the same moment.
	Stagger time.Duration `json:"stagger_ns,omitempty"`
	// Watched is how long the trial run followed it. A change that comes later than
	// that, and later than the end of a run, was not seen.
	Watched time.Duration `json:"watched_ns,omitempty"`
	// FlatOut is the trial run's operations a second, if the variant is to be offered a load.
	FlatOut float64 `json:"flat_out,omitempty"`
	// Change is the trial run's last rate over its first, if the rate depends on how
	// long the work has run. Unsettled says that the runs did not outlast that.
	Change    float64 `json:"change,omitempty"`
	Unsettled bool    `json:"unsettled,omitempty"`
}

// Placement is the kernel's word on where a point ran. A node of -1 is unknown.
type Placement struct {
	Point
	// CPUs and PrivateNodes give, for each worker, the CPU on which it found
	// itself and the node of its private state.
	CPUs         []int `json:"cpus"`
	PrivateNodes []int `json:"private_nodes,omitempty"`
	// SharedNodes lists the nodes that held pages of the shared state.
	SharedNodes []int `json:"shared_nodes,omitempty"`
}

// Warning is a doubt about a whole result, in a sentence.
type Warning struct {
	Text string `json:"text"`
}
