package model

import (
	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/bufstate"
	"github.com/atomstress/atomstress/lwlock"
)

// claims sums the positions of the clock that were claimed.
type claims struct{ count, positions uint64 }

func (c *claims) add(from, to uint64, buffers int) {
	for at := from; at < to; at++ {
		c.count++
		c.positions += at % uint64(buffers)
	}
}

// checkClock compares an instrumented round's claims with those of a lone worker that
// made as many.
func (w *World) checkClock() {
	var got, want claims
	for _, a := range w.Actors {
		got.count += a.claims.count
		got.positions += a.claims.positions
	}
	if got.count == 0 {
		return
	}
	want.add(0, got.count, w.Buffers)
	var locks lwlock.Worker[atomics.Tuned]
	var reader bufstate.Worker[atomics.Tuned]
	locks.Init(lwlock.Config{Kernel: true})
	reader.Init(w.pool, &locks)
	passes, _ := reader.TakeActivity()
	// PostgreSQL's own fold counts one pass even if others have lapped a tiny pool meanwhile.
	miscounted := w.ClockBatch > 1 && uint64(passes) != got.count/uint64(w.Buffers)
	if got != want || miscounted {
		w.Report("B5", "%d claims on %d buffers made %d passes, and their positions add up to %d for %d", got.count, w.Buffers, passes, got.positions, want.positions)
	}
}
