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

	// Loss and Paused are evidence of interference. None of it comes from the rate.
	Loss   Loss `json:"loss,omitzero"`
	Paused bool `json:"paused,omitempty"`

	// Response is nil unless the slice had a [Load].
	Response *results.Response `json:"response,omitempty"`
	// Profile holds what a slice that is not [Timed] recorded.
	Profile *results.Profile `json:"profile,omitempty"`
}

// Loss is a share of the workers' time that was withheld from them, and the
// doubt that names who took it. It is the root mean square over workers or CPUs:
// one worker that is kept from its CPU can hold up all the rest, and a plain mean
// would hide it among hundreds.
type Loss struct {
	Share float64 `json:"share"`
	Cause string  `json:"cause"`
}

// worse returns the greater of two losses, or l if they are equal.
func (l Loss) worse(other Loss) Loss {
	if other.Share > l.Share {
		return other
	}
	return l
}

// Rate is in operations a second.
func (o Outcome) Rate() float64 { return float64(o.Ops) / o.Time.Seconds() }

// combine turns the workers' tallies into an outcome.
//
// Workers stop at different moments, and every operation counts. If they queue for
// one thing, the right time is until the last of them stops. If they stall apart,
// it is until the average one stops. So we estimate the elapsed time from their
// rate inside the window, and keep it between those two. That is exact in both
// cases, and never above a rate that was really reached.
//
// After a lead the workers are in full flow at both edges of the window, and the
// window alone counts.
func combine(order Order, tallies []tally) Outcome {
	var o Outcome
	var sum, last, stoodStill time.Duration
	var inside float64
	// Those that share a CPU and never sleep hold each other up, and are done only when it is.
	doneOn := map[int]time.Duration{}
	for i := range tallies {
		if t := &tallies[i]; t.busyOn > 0 {
			doneOn[t.busyOn] = max(doneOn[t.busyOn], t.stopped)
		}
	}
	for i := range tallies {
		t := &tallies[i]
		for bin, ops := range t.timeline {
			o.Timeline[bin] += ops
		}
		o.Total, inside = o.Total+t.total, inside+t.inside
		o.Stalls.add(t.stalls)
		stoodStill += t.stoodStill
		if !t.finished {
			o.Idle++
		}
		sum += max(t.stopped, doneOn[t.busyOn])
		if t.total > 0 {
			last = max(last, t.stopped)
		}
	}
	if o.Idle == len(tallies) && o.Total > 0 {
		o.Idle = 0 // The window was shorter than an operation, and starved nobody.
	}
	if order.Lead > 0 || o.Total == 0 {
		o.Ops, o.Time = uint64(math.Round(inside)), max(1, order.Length-stoodStill/time.Duration(len(tallies)))
		return o
	}
	atWindowRate := float64(order.Length) * float64(o.Total) / inside
	o.Ops, o.Time = o.Total, time.Duration(min(max(atWindowRate, float64(sum)/float64(len(tallies))), float64(max(last, order.Length))))
	return o
}
