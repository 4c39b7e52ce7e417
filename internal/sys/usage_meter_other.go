//go:build !linux

package sys

import "time"

// Meter reads nothing on this platform.
type Meter struct{}

// ThreadMeter returns a meter for the calling thread.
func ThreadMeter() *Meter { return &Meter{} }

// ProcessMeter returns a meter for the whole process.
func ProcessMeter() *Meter { return &Meter{} }

// Read returns the totals so far.
func (*Meter) Read() Usage { return Usage{} }

// Thread cannot tell here.
func Thread() (_ Service, known bool) { return Service{}, false }

// ProcessUsage cannot tell here.
func ProcessUsage() time.Duration { return 0 }

// Close releases the counters.
func (*Meter) Close() {}
