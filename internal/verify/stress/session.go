package stress

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/verify/program"
	"github.com/atomstress/atomstress/internal/verify/team"
)

// session is one team of workers, which plays round after round in one world.
type session struct {
	setup  program.Setup
	random *rand.Rand
	cpus   int
	pins   []int

	world    *program.World
	workers  []*worker
	lineup   *team.Lineup
	departed atomic.Int32
	ended    chan struct{}
	unpinned atomic.Bool
}

type worker struct {
	pacer
	program []program.Call
	start   chan struct{}
	// cpu is where the worker began the round, or -1.
	cpu atomic.Int32
}

// run plays at least one round, and adds what happened to r.
func (s *session) run(ctx context.Context, length time.Duration, r *Report) error {
	procs := s.cpus
	if s.setup.Config.Kernel {
		procs = s.setup.Workers + 2 // so that only the kernel decides who runs
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(procs))

	s.ended = make(chan struct{}, 1)
	s.world = program.New(s.setup, func(int) program.Pacer {
		s.workers = append(s.workers, &worker{start: make(chan struct{}, 1)})
		return &s.workers[len(s.workers)-1].pacer
	})
	for id, w := range s.workers {
		go s.serve(id)
		defer close(w.start)
	}
	dog := newWatchdog(s.world)
	defer dog.ticker.Stop()

	for start := time.Now(); ; {
		calls := s.deal()
		s.world.Reset()
		s.lineup = team.NewLineup(len(s.workers), s.cpus)
		s.departed.Store(0)
		for _, w := range s.workers {
			w.start <- struct{}{}
		}
		if err := dog.await(ctx, s.ended); err != nil {
			s.abandon()
			return err
		}
		if s.world.Violation() == nil {
			s.world.CheckAtRest()
		}
		if s.world.Violation() != nil {
			r.Failure = s.postMortem()
			s.abandon()
			return nil
		}
		r.addRound(s, calls)
		if time.Since(start) >= length {
			return ctx.Err()
		}
	}
}

func (s *session) serve(id int) {
	w := s.workers[id]
	if s.setup.Config.Kernel {
		runtime.LockOSThread() // never undone, so the pinned thread ends with the worker
		if s.pins == nil || machine.Pin(s.pins[id]) != nil {
			s.unpinned.Store(true)
		}
	}
	for range w.start {
		cpu, _, err := machine.Current()
		if err != nil {
			cpu = -1
		}
		w.cpu.Store(int32(cpu))
		s.lineup.Run(id, func() { s.world.Actors[id].Run(w.program) })
		if s.departed.Add(1) == int32(len(s.workers)) {
			s.ended <- struct{}{}
		}
	}
}

// abandon ends the workers that can still be ended.
func (s *session) abandon() {
	s.world.Halt()
	for _, a := range s.world.Actors {
		a.Rouse()
	}
}

// postMortem describes a halted world.
func (s *session) postMortem() *Failure {
	f := &Failure{Violation: *s.world.Violation(), Setup: describe(s.world.Setup)}
	stopped := func(a *program.Actor) bool { return a.Finished() || a.Pulse().Asleep() }
	deadline := time.Now().Add(2 * time.Second)
	for _, a := range s.world.Actors {
		for !stopped(a) && time.Now().Before(deadline) {
			time.Sleep(100 * time.Microsecond)
		}
	}
	for id, a := range s.world.Actors {
		w := WorkerState{ID: id, CPU: int(s.workers[id].cpu.Load()), State: "still running"}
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
