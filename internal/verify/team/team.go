// Package team runs many short rounds on workers that start each one together.
package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/atomstress/atomstress/internal/machine"
)

// ErrHang reports a round in which the remaining workers never finished.
var ErrHang = errors.New("hang")

// Team is a set of workers, asleep between rounds.
type Team struct {
	// Patience is how long a round may go without any worker finishing.
	Patience time.Duration
	// Overlap covers the rounds in which the whole team took part.
	Overlap Overlap

	cpus  int
	tasks []chan func()
	done  chan struct{}
}

// New starts workers. With cpus they are threads, pinned to those in turn, and
// without they are plain goroutines.
func New(workers int, cpus []int) (*Team, error) {
	t := &Team{Patience: time.Minute, cpus: cmp.Or(len(cpus), runtime.NumCPU()), done: make(chan struct{}, workers)}
	started := make(chan error)
	for id := range workers {
		tasks := make(chan func(), 1)
		t.tasks = append(t.tasks, tasks)
		go func() {
			started <- pin(id, cpus)
			for task := range tasks {
				task()
				t.done <- struct{}{}
			}
		}()
		if err := <-started; err != nil {
			t.Close()
			return nil, err
		}
	}
	return t, nil
}

func pin(id int, cpus []int) error {
	if len(cpus) == 0 {
		return nil
	}
	runtime.LockOSThread() // For good, so that the pinned thread ends with its worker.
	cpu := cpus[id%len(cpus)]
	if err := machine.Pin(cpu); err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("pin worker %d to CPU %d: %w", id, cpu, err)
	}
	return nil
}

// Run calls f on each of the listed workers, with its place in the list, and
// waits for them all. After an error the team can only be closed.
func (t *Team) Run(ctx context.Context, members []int, f func(rank int)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	lineup := NewLineup(len(members), min(t.cpus, runtime.GOMAXPROCS(0)))
	for rank, id := range members {
		t.tasks[id] <- func() { lineup.Run(rank, func() { f(rank) }) }
	}
	// Patience is spent in ticks, so that a suspended process loses only one.
	const ticksOfPatience = 10
	tick := time.NewTicker(t.Patience / ticksOfPatience)
	defer tick.Stop()
	for left, idle := len(members), 0; left > 0; {
		select {
		case <-t.done:
			left, idle = left-1, 0
		case <-ctx.Done():
			return ctx.Err()
		case <-tick.C:
			if idle++; idle == ticksOfPatience {
				return fmt.Errorf("%w: %d of %d workers were still in a short round after %v", ErrHang, left, len(members), t.Patience)
			}
		}
	}
	if len(members) == len(t.tasks) {
		t.Overlap.Add(lineup)
	}
	return nil
}

// Close ends each worker once it is idle.
func (t *Team) Close() {
	for _, tasks := range t.tasks {
		close(tasks)
	}
}
