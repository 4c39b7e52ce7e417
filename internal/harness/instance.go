package harness

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/scenarios"
)

// instance is a built workload. Those of one pool use the same addresses, one at a time.
type instance struct {
	pool *pool
	// name identifies the workload in a [fault].
	name    string
	tenant  int
	load    scenarios.Workload
	members []member
	// roles gives each worker's role, or is nil. roleNames has each once.
	roles, roleNames []string
	// coupled says that some role waits for another. It is known only in a job with a load.
	coupled bool
	total   uint64
	// allocates says that some slice has given the garbage collector work.
	allocates bool
	// timesWaits says that every worker can tell its waits from its other time.
	timesWaits bool
	// solo is how long one worker took over one operation, with the others at rest.
	solo time.Duration
	// plain, if set, runs in place of the timed loop.
	plain *plainLoop
}

// member is one worker's part in an instance.
type member struct {
	*scenarios.Worker
	batch scenarios.Batch
}

// build makes an instance. Roles, unless it is nil, gives each worker's role.
func (c *pool) build(name string, roles []string, build func(shared scenarios.Memory) scenarios.Workload) (*instance, error) {
	defer c.reportPanic()
	l := &instance{pool: c, name: name, tenant: c.instances, roles: roles, members: make([]member, c.Workers)}
	l.roleNames = slices.Compact(slices.Sorted(slices.Values(roles)))
	c.instances++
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
		l.members[w.id] = member{own, load.Start(own)}
	})
	l.timesWaits = !slices.ContainsFunc(l.members, func(m member) bool { return m.Wait == nil })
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
func (l *instance) trySolo(w *worker) {
	if w.id == 0 {
		started := now()
		l.members[0].batch(1)
		l.solo, l.total = now()-started, 1
	}
}

// enter gives the instance its memory back, and has the watchdog watch it.
func (l *instance) enter(length time.Duration) {
	c := l.pool
	c.shared.Admit(l.tenant)
	for _, w := range c.workers {
		w.private.Admit(l.tenant)
	}
	c.current.Store(&call{l.name, l.load, length, time.Duration(c.Workers) * l.solo})
}

func (c *pool) memory(a *sys.Arena) scenarios.Memory {
	if c.Collected {
		return sys.Collected{Arena: a}
	}
	return a
}

// finish checks an instance, and that the workers are still where they were put.
func (l *instance) finish() error {
	c := l.pool
	defer c.reportPanic()
	l.enter(0)
	err := l.load.Check(l.total)
	c.current.Store(nil)
	if err != nil {
		return &fault{l.name, fmt.Sprintf("violation: %v%s", err, describe(l.load))}
	}
	return errors.Join(c.confirmPins(), c.confirmAllowed())
}
