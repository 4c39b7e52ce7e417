package probe

import (
	"math"
	"testing"
	"time"
)

// holdFor makes a hold that seems to have taken d.
func holdFor(p *Probe, d time.Duration) {
	p.BeginHold(new(uint32))
	p.holdStart -= d
	p.EndHold()
}

// Each worker enqueues, which is quick, and then walks the list. The holds last
// hours so that real time counts for nothing.
func TestHoldTimeIsRightWhenEachOfManyWorkersHoldsTwice(t *testing.T) {
	for _, c := range []struct {
		workers   int
		tolerance float64
	}{{384, 0.35}, {1536, 0.2}} { // Both are over six standard deviations.
		probes := make([]*Probe, c.workers)
		for i := range probes {
			probes[i] = new(Probe)
			probes[i].Init("tuned", nil)
			holdFor(probes[i], time.Hour)
			holdFor(probes[i], 3*time.Hour)
		}
		sum := Sum(0, probes)
		if ratio := float64(sum.ListHoldNS) / float64(sum.ListHolds) / float64(2*time.Hour); math.Abs(ratio-1) > c.tolerance {
			t.Errorf("with %d workers, a hold reads as %.2f of its true mean", c.workers, ratio)
		}
	}
}

func TestALoneHoldIsTimed(t *testing.T) {
	for phase := range uint64(holdsPerTiming) {
		p := &Probe{holdPhase: phase}
		holdFor(p, time.Hour)
		if got := time.Duration(Sum(0, []*Probe{p}).ListHoldNS); got.Round(time.Hour) != time.Hour {
			t.Errorf("at phase %d, an hour reads as %v", phase, got)
		}
	}
}
