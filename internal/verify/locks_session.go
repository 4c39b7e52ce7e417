package verify

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/torture"
	"github.com/atomstress/atomstress/internal/verify/model"
)

// session is one set of workers, which plays round after round in one world.
type session struct {
	setup   model.Setup
	random  *rand.Rand
	cpus    int
	pins    []int
	patient bool

	world   *model.World
	players []*player
}

// player is one worker's part in a round.
type player struct {
	pacer
	program []model.Call
	// cpu is where the worker began the round, or -1.
	cpu atomic.Int32
}

// run plays at least one round, and adds what happened to r.
func (s *session) run(ctx context.Context, length time.Duration, r *locksReport) error {
	procs := s.cpus
	if s.setup.Config.Kernel {
		procs = s.setup.Workers + 2 // so that only the kernel decides who runs
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(procs))

	s.world = model.New(s.setup, func(id int) model.Pacer {
		s.players = append(s.players, new(player))
		return &s.players[id].pacer
	})
	workers := startWorkers(s.setup.Workers, s.cpus, s.setup.Config.Kernel, s.pins)
	defer workers.close()
	workers.onWaking = s.noteCPU
	if workers.unpinned != "" {
		r.Unpinned, r.whyUnpinned = true, workers.unpinned
	}
	for start, everyone := time.Now(), workers.everyone(); ; {
		calls := s.deal()
		s.world.Reset()
		workers.watchdog = (&deadlockFinder{world: s.world}).watchdog()
		round, err := workers.round(ctx, everyone, s.patient, s.play)
		switch {
		case err == nil && s.world.Violation() == nil:
			s.world.CheckAtRest()
		case errors.Is(err, torture.ErrHang):
			s.world.Report("hang", "no worker has finished a call for %v", patience)
		}
		if s.world.Violation() != nil {
			r.Failure, err = s.postMortem(), nil
		}
		if r.Failure != nil || err != nil {
			s.abandon()
			return err
		}
		if r.addRound(s, round, calls); time.Since(start) >= length {
			return nil
		}
	}
}

func (s *session) play(id int) { s.world.Actors[id].Run(s.players[id].program) }

func (s *session) noteCPU(id int) {
	cpu, _, err := machine.Current()
	if err != nil {
		cpu = -1
	}
	s.players[id].cpu.Store(int32(cpu))
}

// abandon ends the workers that can still be ended.
func (s *session) abandon() {
	s.world.Halt()
	for _, a := range s.world.Actors {
		a.Rouse()
	}
}

// postMortem describes a halted world.
func (s *session) postMortem() *lockFailure {
	f := &lockFailure{Violation: *s.world.Violation(), Setup: describeSetup(s.world.Setup)}
	stopped := func(a *model.Actor) bool { return a.Finished() || a.Pulse().Asleep() }
	deadline := time.Now().Add(2 * time.Second)
	for _, a := range s.world.Actors {
		for !stopped(a) && time.Now().Before(deadline) {
			time.Sleep(100 * time.Microsecond)
		}
	}
	for id, a := range s.world.Actors {
		w := workerState{ID: id, CPU: int(s.players[id].cpu.Load()), State: "still running"}
		if stopped(a) {
			w.State, w.LastSteps = "asleep", a.LastSteps()
		}
		if a.Finished() {
			w.State = "stopped"
		}
		f.Workers = append(f.Workers, w)
	}
	return f
}
