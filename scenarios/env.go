package scenarios

import (
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/workload"
)

// Env is what a variant is built from.
type Env struct {
	Workers int
	// GoScheduled is true under --sched go and false under --sched kernel.
	GoScheduled bool
	// Seed is the same for every variant of a round.
	Seed uint64
	// Instrumented asks for a workload that counts. Such a slice is not timed.
	Instrumented bool
	// Params holds a valid value for each of the scenario's parameters.
	Params map[string]string
	// Calibration is the units of [Work] that stand for a microsecond.
	Calibration float64
	// Memory backs [Shared].
	Memory Memory
	// Roles gives the number of workers in each of the scenario's roles.
	Roles map[string]int
}

// Worker is what one worker is built from.
type Worker struct {
	// ID counts from zero.
	ID int
	// Memory backs [Private].
	Memory Memory
	// Role is the name of the worker's role, if the scenario has roles.
	Role string
	// Rest, in a scenario with roles, is closed when the other workers begin to
	// stop. A batch that waits for one of them must then give up: it sets Undone
	// to the number of its operations that it did not do, and returns.
	// Each slice has a new channel.
	Rest   <-chan struct{}
	Undone int
	// Wait may be set by Start. It performs one operation, as a batch of one does,
	// and returns how long that waited, without its hold and think time. If it is
	// not set, latencies are those of whole operations.
	Wait func() time.Duration
	// Writes may be set by Start, to where the worker counts those of its operations that
	// write. Under --arrivals, reads and writes then each get their own response times.
	Writes *uint64
}

// Memory is storage that the harness has placed. Nil stands for the Go heap,
// which suits a test of a scenario.
type Memory interface {
	// Alloc returns size zero bytes that share no cache line with any others.
	Alloc(size int) unsafe.Pointer
}

// Work returns the named duration parameter as private work.
func (e *Env) Work(name string) Work {
	return Work(workload.Units(e.Duration(name), e.Calibration))
}

// Work is an amount of calibrated computation that touches no memory.
type Work int

// Do performs the work.
func (w Work) Do() { workload.Work(int(w)) }

// Shared returns a zero T on cache lines of its own, on the node that --mem
// chose. It lasts as long as the workload.
//
// The garbage collector cannot see that memory. So where the collector may run,
// as it does for every variant but the built-in ones, a T that holds pointers
// comes from the Go heap instead, and lies on the node that first touched it.
func Shared[T any](e *Env) *T { return &SharedSlice[T](e, 1)[0] }

// SharedSlice is [Shared] for n adjacent values.
func SharedSlice[T any](e *Env, n int) []T { return allocate[T](e.Memory, n) }

// Private returns a zero T on cache lines of its own, on the worker's node.
// Whatever a batch writes, other than shared state, belongs here. It lasts as
// long as [Shared] memory.
func Private[T any](w *Worker) *T { return &PrivateSlice[T](w, 1)[0] }

// PrivateSlice is [Private] for n adjacent values.
func PrivateSlice[T any](w *Worker, n int) []T { return allocate[T](w.Memory, n) }

func allocate[T any](memory Memory, n int) []T {
	if memory == nil {
		return make([]T, n)
	}
	return sys.Make[T](memory, n)
}
