package verify

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/torture"
)

// patience is the standstill that counts as a hang, where nothing better can tell.
const patience = 3 * time.Minute

// workers sleep between rounds.
type workers struct {
	// watchdog awaits each round. With no Progress, that is the workers who have finished.
	watchdog torture.Watchdog
	// onWaking, if set, is called by each worker before the common start of a round.
	onWaking func(id int)
	// unpinned says why some thread could not be kept on its CPU, or is empty.
	unpinned string

	cpus  int
	tasks []chan func()
}

// startWorkers starts threads, pinned to the CPUs of pins in turn, or else plain goroutines.
func startWorkers(n, cpus int, threads bool, pins []int) *workers {
	w := &workers{watchdog: torture.Watchdog{Patience: patience}, cpus: cpus}
	var started sync.WaitGroup
	var first sync.Once
	for id := range n {
		tasks := make(chan func(), 1)
		w.tasks = append(w.tasks, tasks)
		started.Add(1)
		go func() {
			if threads {
				runtime.LockOSThread() // For good, so that the pinned thread ends with its worker.
			}
			if threads && len(pins) > 0 {
				if err := machine.Pin(pins[id%len(pins)]); err != nil {
					first.Do(func() { w.unpinned = fmt.Sprintf("CPU %d: %v", pins[id%len(pins)], err) })
				}
			}
			started.Done()
			for task := range tasks {
				task()
			}
		}()
	}
	started.Wait()
	return w
}

// everyone lists the workers.
func (w *workers) everyone() []int {
	ids := make([]int, len(w.tasks))
	for id := range ids {
		ids[id] = id
	}
	return ids
}

// round calls f on each of the listed workers, with its place in the list, and waits
// for them all. After an error they can only be closed.
func (w *workers) round(ctx context.Context, members []int, patient bool, f func(rank int)) (*torture.Round, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	round, watchdog := torture.NewRound(len(members), w.cpus, patient), w.watchdog
	for rank, id := range members {
		w.tasks[id] <- func() {
			if w.onWaking != nil {
				w.onWaking(id)
			}
			round.Run(rank, func() { f(rank) })
		}
	}
	if watchdog.Progress == nil {
		watchdog.Progress = round.Finished
	}
	return round, watchdog.Await(ctx, round.Done())
}

// close ends each worker once it is idle.
func (w *workers) close() {
	for _, tasks := range w.tasks {
		close(tasks)
	}
}
