package harness

import (
	"sync/atomic"

	"github.com/atomstress/atomstress/internal/sys"
)

type worker struct {
	_       [sys.LineSize]byte
	id      int
	pool    *pool
	private *sys.Arena
	// progress counts batches and instances in the private arena, on the worker's node.
	progress *atomic.Uint32
	// busy is set during a task.
	busy atomic.Bool
	// times counts its reads and its writes in the last slice with a load.
	times *[2]buckets
	// cpu is where the last task ended.
	cpu int
	_   [sys.LineSize]byte
}

func (w *worker) serve() {
	c := w.pool
	defer c.reportPanic()
	c.claimThread()
	for tasks := uint32(0); ; tasks++ {
		c.assigned.wait(tasks, 0)
		w.busy.Store(true)
		c.task(w)
		w.busy.Store(false)
		w.cpu = currentCPU()
		if c.end.isLast(c.Workers) {
			c.end.open()
		}
	}
}
