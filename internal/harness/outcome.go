package harness

import (
	"math"
	"time"

	"github.com/atomstress/atomstress/results"
)

// Outcome is what all workers did in one slice.
type Outcome struct {
	// Ops operations are counted, against Time.
	Ops  uint64        `json:"ops"`
	Time time.Duration `json:"time"`
	// Timeline, Total and Stalls are sums over the workers.
	Timeline Timeline `json:"timeline"`
	Total    uint64   `json:"total"`
	Stalls   Stalls   `json:"stalls,omitzero"`
	// Idle counts the workers that finished no batch inside the window.
	Idle int `json:"idle,omitempty"`
	// Roles holds each role's part of Total, in a scenario that has roles.
	Roles map[string]uint64 `json:"roles,omitempty"`
	// Allocated says that the garbage collector has work, and Collections counts its cycles.
	Allocated   bool   `json:"allocated,omitempty"`
	Collections uint64 `json:"collections,omitempty"`

	// Sleeps and Preemptions count the workers' context switches, under --sched kernel.
	Sleeps      int64 `json:"sleeps,omitempty"`
	Preemptions int64 `json:"preemptions,omitempty"`

	// Loss and Paused are evidence of interference. None of it comes from the rate.
	Loss   Loss `json:"loss,omitzero"`
	Paused bool `json:"paused,omitempty"`

	// Profile holds what a slice that is not [Timed] recorded.
	Profile *results.Profile `json:"profile,omitempty"`
}

// Loss is a share of the workers' time that was withheld from them, and the
// doubt that names who took it.
type Loss struct {
	Share float64 `json:"share"`
	Cause string  `json:"cause"`
}

// Worse returns the greater of two losses, or l if they are equal.
func (l Loss) Worse(other Loss) Loss {
	if other.Share > l.Share {
		return other
	}
	return l
}

// Rate is in operations a second.
func (o Outcome) Rate() float64 { return float64(o.Ops) / o.Time.Seconds() }

// Combine turns the workers' tallies into an outcome.
//
// Every operation counts, so the time must include the drain, in which workers
// finish their last batch and those that have finished are idle. The time until
// the last stops is right where they queue for one thing, and the time until the
// average one stops is right where they stall apart. Between these bounds, the
// slice is charged what its operations take at the rate inside the window. That
// is exact at both extremes, and never above a rate that was really reached.
//
// After a lead the workers are in full flow at both edges of the window, and the
// window alone counts.
func Combine(order Order, tallies []Tally) Outcome {
	var o Outcome
	var sum, last time.Duration
	for i := range tallies {
		t := &tallies[i]
		for bin, ops := range t.Timeline {
			o.Timeline[bin] += ops
		}
		o.Total += t.Total
		o.Stalls.add(t.Stalls)
		if !t.Finished {
			o.Idle++
		}
		sum += t.Stopped
		if t.Total > 0 {
			last = max(last, t.Stopped)
		}
	}
	if o.Idle == len(tallies) && o.Total > 0 {
		o.Idle = 0 // The window was shorter than an operation, and starved nobody.
	}
	inside := o.Timeline.Sum(0, Bins)
	if order.Lead > 0 || o.Total == 0 {
		o.Ops, o.Time = uint64(math.Round(inside)), order.Length
		return o
	}
	atWindowRate := float64(order.Length) * float64(o.Total) / inside
	o.Ops, o.Time = o.Total, time.Duration(min(max(atWindowRate, float64(sum)/float64(len(tallies))), float64(max(last, order.Length))))
	return o
}
