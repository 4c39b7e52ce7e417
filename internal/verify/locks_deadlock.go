package verify

import (
	"errors"

	"github.com/atomstress/atomstress/internal/torture"
	"github.com/atomstress/atomstress/internal/verify/model"
)

// deadlockFinder finds a round that can never end, from what its workers are doing
// and not from how long they take. A worker that merely gets no CPU is neither
// asleep nor spinning, so no load on the machine can make it raise an alarm.
type deadlockFinder struct {
	world *model.World
	// pulses and spins are the last readings, or nil before the first.
	pulses []model.Pulse
	spins  []uint64
}

var errHalted = errors.New("the round has a violation")

// watchdog ends the wait for one round as soon as that has a violation.
func (d *deadlockFinder) watchdog() torture.Watchdog {
	return torture.Watchdog{Patience: patience, Progress: d.calls, Inspect: func(bool) error {
		if d.pulses == nil {
			d.record()
		} else if still, stuck := d.compare(); !still {
			d.record()
		} else if stuck {
			d.world.ReportStuck()
		}
		if d.world.Violation() != nil {
			return errHalted
		}
		return nil
	}}
}

func (d *deadlockFinder) calls() (finished uint64) {
	for _, a := range d.world.Actors {
		finished += a.Pulse().Calls
	}
	return finished
}

func (d *deadlockFinder) record() {
	d.pulses, d.spins = make([]model.Pulse, d.world.Workers), make([]uint64, d.world.Workers)
	for i, a := range d.world.Actors {
		d.pulses[i] = a.Pulse()
	}
	for i, a := range d.world.Actors {
		d.spins[i] = a.Spins()
	}
}

// compare reports whether no pulse has changed since record, and if so whether
// every unfinished worker has spent that time asleep or spinning.
//
// Spins are counted strictly between the two readings of the pulses. Two of them
// enclose a look that found the bit set. A holder would have had to release it,
// which changes its pulse, before it could itself spin, sleep or finish.
func (d *deadlockFinder) compare() (still, stuck bool) {
	free, unfinished := false, false
	for i, a := range d.world.Actors {
		if p := d.pulses[i]; !p.Finished {
			unfinished = true
			free = free || !p.Asleep() && a.Spins() < d.spins[i]+2
		}
	}
	for i, a := range d.world.Actors {
		if a.Pulse() != d.pulses[i] {
			return false, false
		}
	}
	return true, unfinished && !free
}
