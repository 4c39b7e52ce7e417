package harness

import (
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/scenarios"
)

// Life is a built workload. The lives of one crew take turns at the same addresses.
type Life struct {
	crew *Crew
	// name identifies the workload in a [Fault].
	name   string
	tenant int
	load   scenarios.Workload
	hands  []hand
	// roles gives each worker's role, or is nil.
	roles []string
	total uint64
	// solo is how long one worker took over one operation, with the others at rest.
	solo time.Duration
}

// hand is one worker's part in a life.
type hand struct {
	*scenarios.Worker
	batch scenarios.Batch
}

// Build makes a life. Roles, unless it is nil, gives each worker's role.
func (c *Crew) Build(name string, roles []string, build func(shared scenarios.Memory) scenarios.Workload) (*Life, error) {
	defer c.reportPanic()
	l := &Life{crew: c, name: name, tenant: c.lives, roles: roles, hands: make([]hand, c.Workers)}
	c.lives++
	l.enter(0)
	load := build(c.memory(c.shared))
	if load.Start == nil || load.Check == nil {
		return nil, errors.New(name + ": a workload needs both Start and Check")
	}
	l.load = load
	l.enter(0)
	c.do(func(w *worker) {
		// Padded, since a batch that gives up writes to it.
		own := &new(struct {
			scenarios.Worker
			_ [sys.LineSize]byte
		}).Worker
		own.ID, own.Memory = w.id, c.memory(w.private)
		if roles != nil {
			own.Role = roles[w.id]
		}
		l.hands[w.id] = hand{own, load.Start(own)}
	})
	if roles == nil {
		c.do(l.trySolo)
	}
	if c.Collected {
		// This waits for a collection that building set off, which is not the work's.
		debug.SetGCPercent(debug.SetGCPercent(-1))
	}
	c.current.Store(nil)
	return l, nil
}

// trySolo times an operation, which tells the watchdog what is merely slow.
func (l *Life) trySolo(w *worker) {
	if w.id == 0 {
		started := now()
		l.hands[0].batch(1)
		l.solo, l.total = now()-started, 1
	}
}

// enter gives the life its memory back, and has the watchdog watch it.
func (l *Life) enter(length time.Duration) {
	c := l.crew
	c.shared.Admit(l.tenant)
	for _, w := range c.workers {
		w.private.Admit(l.tenant)
	}
	c.current.Store(&call{l.name, l.load, length, time.Duration(c.Workers) * l.solo})
}

func (c *Crew) memory(a *sys.Arena) scenarios.Memory {
	if c.Collected {
		return sys.Collected{Arena: a, Diverted: func() { c.diverted.Store(true) }}
	}
	return a
}

// Finish checks a life, and that the workers are still where they were put.
func (l *Life) Finish() error {
	c := l.crew
	defer c.reportPanic()
	l.enter(0)
	err := l.load.Check(l.total)
	c.current.Store(nil)
	if err != nil {
		return &Fault{l.name, fmt.Sprintf("violation: %v%s", err, describe(l.load))}
	}
	return errors.Join(c.confirmSeats(), c.confirmAllowed())
}
