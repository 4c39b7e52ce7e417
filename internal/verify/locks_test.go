package verify

import (
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/bufstate"
	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/internal/verify/model"
	"github.com/atomstress/atomstress/lwlock"
)

func TestRealCodePasses(t *testing.T) {
	r, err := checkLocks(t.Context(), Config{Time: 200 * time.Millisecond, Seed: 1})
	if err != nil || r.Failure != nil {
		t.Fatal(err, r)
	}
	for _, c := range r.Strategies {
		if c.Timed.Calls == 0 || c.Delayed.Calls == 0 {
			t.Errorf("not covered: %+v", c)
		}
	}
	if r.Rounds["kernel"] == 0 || r.Rounds["go"] == 0 || r.Oversubscribed == 0 {
		t.Errorf("rounds %v, of which %d oversubscribed", r.Rounds, r.Oversubscribed)
	}
}

func TestStressCatchesEveryMutation(t *testing.T) {
	if !atomics.Assembly {
		t.Skip("the race detector may be on, and would object first")
	}
	for m := probe.Mutation(1); m <= probe.LastMutation; m++ {
		// These take thousands of rounds, and package model's tests catch them at once.
		if slow := m == probe.UnlockAndUnpinSignalsNobody || m == probe.CleanupWithoutRecount || m == probe.ExchangeAfterWaking; slow && os.Getenv("ATOMSTRESS_LONG") == "" {
			continue
		}
		bug, err := huntLockBug(t.Context(), Config{Time: 2 * time.Minute, Seed: 1}, m)
		if f := bug.Failure; err != nil || f == nil || f.Statement == "" || f.Invariant == "hang" || len(f.Workers) < 2 ||
			!slices.ContainsFunc(f.Workers, func(w workerState) bool { return len(w.LastSteps) > 1 }) {
			t.Errorf("%v is reported as %v, %v", m, f, err)
		}
	}
}

func TestFourHundredWorkersOverlap(t *testing.T) {
	r := newLocksReport()
	// These are goroutines that yield between steps, so no load on the machine can keep them apart.
	for r.Overlap[1].Most+r.Overlap[2].Most < 200 && r.rounds() < 200 {
		s := newSession(Config{Workers: 400, Seed: r.rounds()}, plans(true), 0)
		if err := s.run(t.Context(), 0, r); err != nil || r.Failure != nil {
			t.Fatal(err, r.Failure)
		}
	}
	if r.rounds() == 200 || !strings.Contains(r.String(), "With up to 400 workers") {
		t.Error(r)
	}
}

func TestEverySetupMeetsEverySizeAcrossSockets(t *testing.T) {
	c := Config{CPUs: make([]int, 384)}
	for i := range c.CPUs {
		c.CPUs[i] = i
	}
	plans := plans(true, false)
	for i := range plans {
		var few, all, more bool
		for pass := range 4 {
			s := newSession(c, plans, pass*len(plans)+i)
			n := s.setup.Workers
			few, all, more = few || n <= 4, all || n == 384, more || n > 384
			if s.setup.Config.Kernel && (len(s.pins) != n || s.pins[1] != (s.pins[0]+1)%384) {
				t.Errorf("%d workers are pinned to %v", n, s.pins)
			}
		}
		if !few || !all || !more {
			t.Errorf("%+v: few %t, all %t, oversubscribed %t", plans[i], few, all, more)
		}
	}
}

// gate stands for a kernel that gives a worker no CPU at one site.
type gate struct {
	site          probe.Site
	reached, open chan struct{}
}

func (g *gate) Step(next probe.Access) {
	if g.reached != nil && next.Site == g.site {
		close(g.reached)
		g.reached = nil
		<-g.open
	}
}
func (*gate) Did(probe.Access)          {}
func (*gate) Mark(uint64)               {}
func (*gate) Spin(*uint32, uint32) bool { return true }
func (*gate) Park(*lock.Semaphore)      {}

func TestADescheduledHolderIsNotAHang(t *testing.T) {
	for _, c := range []struct {
		call model.Kind
		site probe.Site
	}{{model.Acquire, probe.Release}, {model.Publish, probe.ListUnlock}} {
		reached, open := make(chan struct{}), make(chan struct{})
		gates := []*gate{{c.site, reached, open}, {}}
		world := model.New(model.Setup{Strategy: "tuned", Instrumented: true, Workers: 2}, func(id int) model.Pacer { return gates[id] })
		world.Reset()
		finished := make(chan struct{})
		for id, a := range world.Actors {
			go func() {
				a.Run([]model.Call{{Kind: c.call, Mode: lwlock.Exclusive}})
				finished <- struct{}{}
			}()
			if id == 0 {
				<-reached
			}
		}
		dog, rival := &deadlockFinder{world: world}, world.Actors[1]
		for readings := 0; readings < 10; {
			dog.record()
			spins := rival.Spins()
			time.Sleep(2 * time.Millisecond)
			if _, stuck := dog.compare(); stuck {
				t.Fatalf("a false alarm with the holder stopped before %v", c.site)
			}
			if rival.Pulse().Asleep() || rival.Spins() > spins+2 {
				readings++
			}
		}
		close(open)
		<-finished
		<-finished
		if world.CheckAtRest(); world.Violation() != nil {
			t.Error(world.Violation())
		}
	}
}

// jammer sets the header lock behind a worker's back as it goes to take it.
type jammer struct{ gate }

func (*jammer) Step(next probe.Access) {
	if next.Site == probe.LockHeader {
		atomic.OrUint32((*uint32)(next.At), uint32(bufstate.Locked))
	}
}

func TestASpinBitWithNoHolderIsFound(t *testing.T) {
	// A fetch-or that is a load and a store writes on every iteration of its spin.
	for _, m := range []probe.Mutation{0, probe.OrNotAtomic} {
		setup := model.Setup{Strategy: "hoisted", Instrumented: true, Mutation: m, Workers: 1, Buffers: 1, Pages: 1, Resident: 1}
		world := model.New(setup, func(int) model.Pacer { return new(jammer) })
		world.Reset()
		go world.Actors[0].Run([]model.Call{{Kind: model.Header}})
		err := (&deadlockFinder{world: world}).watchdog().Await(t.Context(), nil)
		if v := world.Violation(); err != errHalted || v.Invariant != "B1" {
			t.Errorf("%v: got %v, %v", m, v, err)
		}
	}
}
