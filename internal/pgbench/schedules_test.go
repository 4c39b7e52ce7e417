package pgbench

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"testing"

	"github.com/atomstress/atomstress/internal/explore/search"
	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/internal/lock/instrumented"
	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/lwlock"
)

// play is a small program for each client, and what must hold after every step.
type play struct {
	programs    []func(*ClientInstrumented)
	ringWords   int
	preemptions int
	invariant   func(db *DatabaseInstrumented, next []probe.Access) error
}

// stepper runs one client as a coroutine, a shared access at a time.
type stepper struct {
	jostler
	resume func() (struct{}, bool)
	yield  func(struct{}) bool
	next   *probe.Access
	// ready, if set, holds the client back.
	ready func() bool
	done  bool
}

var errAbandoned = errors.New("the schedule has ended")

func (s *stepper) Before(next probe.Access) {
	if *s.next = next; !s.yield(struct{}{}) {
		panic(errAbandoned)
	}
	*s.next, s.ready = probe.Access{}, nil
}

func (s *stepper) Park(site probe.Site, semaphore *lock.Semaphore) {
	s.ready = func() bool { return semaphore.Value() > 0 }
	s.Before(probe.Access{Site: site, Op: probe.Take})
}

func (s *stepper) Spin(word *uint32, busy uint32) bool {
	s.ready = func() bool { return *word&busy == 0 }
	return false
}

func (s *stepper) start(program func()) (stop func()) {
	s.resume, stop = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			if cause := recover(); cause != nil && cause != errAbandoned {
				panic(cause)
			}
		}()
		s.yield = yield
		program()
		s.done = true
	})
	s.resume()
	return stop
}

// explore runs every schedule within the play's bound, or as far as the first fault.
func (p play) explore(t *testing.T, version Version, bug probe.Mutation) (fault error) {
	db := NewInstrumented(Config{Version: version, Clients: len(p.programs)}, nil)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	found, err := search.Systematic{Preemptions: p.preemptions, Run: func(cursor *search.Cursor) bool {
		if fault = p.run(db, bug, cursor); fault != nil {
			stop()
		}
		return fault != nil
	}}.Search(ctx)
	if fault == nil && (err != nil || found.Schedules < 100) {
		t.Fatalf("%v schedules ran: %v", found.Schedules, err)
	}
	t.Logf("%v schedules: %v", found.Schedules, fault)
	return fault
}

func (p play) run(db *DatabaseInstrumented, bug probe.Mutation, cursor *search.Cursor) error {
	n := len(p.programs)
	db.log, db.procs, *db.xids = newLog(nil, p.ringWords), newProcArray(nil, n), xidState{}
	db.procs.denseXids = make([]uint32, n)
	clear(db.backends)
	steppers, next := make([]stepper, n), make([]probe.Access, n)
	for id, program := range p.programs {
		locks, client := new(instrumented.LockWorker), new(ClientInstrumented)
		locks.Probe = new(probe.Probe)
		locks.Probe.Init("tuned", nil)
		locks.Probe.Observer, locks.Probe.Mutation, steppers[id].next = &steppers[id], bug, &next[id]
		locks.Init(lwlock.Config{ID: id, Kernel: true, Postgres18: true, PostgresMaster: db.config.Version == Master})
		client.Init(db, id, locks)
		defer steppers[id].start(func() { program(client) })()
	}
	var moves []search.Move
	for last := search.Move(-1); ; {
		moves = moves[:0]
		for id := range steppers {
			if s := &steppers[id]; !s.done && (s.ready == nil || s.ready()) {
				moves = append(moves, search.Move(id))
			}
		}
		if len(moves) == 0 {
			break
		}
		free := len(moves)
		if i := slices.Index(moves, last); i >= 0 {
			moves[0], moves[i], free = last, moves[0], 1
		}
		last = cursor.Choose(moves, free)
		steppers[last].resume()
		if err := p.invariant(db, next); err != nil {
			return err
		}
	}
	for id, c := range db.clients {
		if !steppers[id].done {
			return fmt.Errorf("client %d is stuck", id)
		} else if f := c.fault; f.format != "" {
			return fmt.Errorf(f.format, f.first, f.second)
		}
	}
	return nil
}
